//! The private native module under the `guarded_edits` package. It converts values and errors.

mod call;
mod edits;
mod errors;
mod result;
mod strings;
mod values;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::{Handle, call, callback};
    #[pymodule_export]
    use crate::edits::{apply_guarded_text_edits, edit_text};
    #[pymodule_export]
    use crate::result::{EditResult, restore_result};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn types() -> String {
        guarded_edits::host::types()
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| guarded_edits::run_command(arguments))
    }
}
