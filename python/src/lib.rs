//! The private native module under the `guarded_edits` package. It converts values and errors.

mod edits;
mod errors;
mod result;
mod store;
mod strings;
mod values;
mod workspace;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use guarded_edits::host;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::edits::{apply_guarded_text_edits, edit_text};
    use crate::errors::run;
    #[pymodule_export]
    use crate::result::{EditResult, restore_result};
    #[pymodule_export]
    use crate::store::{Cancel, Store, Tools};
    use crate::values::{self, ANY_EDIT, MIXED};
    #[pymodule_export]
    use crate::workspace::Files;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn read_text(
        py: Python<'_>,
        function: &str,
        text: &Bound<'_, PyAny>,
        arguments: &Bound<'_, PyAny>,
    ) -> PyResult<String> {
        let (text, arguments) = (values::text(text, "text")?, values::convert(arguments, ANY_EDIT)?);
        // A pattern can take long to compile, however short the text, and a rebase has its texts as arguments.
        run(py, text.is_long() || matches!(function, "find_text" | "rebase_edits"), || {
            host::read_text(function, text.check()?, &arguments)
        })
    }

    #[pyfunction]
    fn edits_between(
        py: Python<'_>,
        old: &Bound<'_, PyAny>,
        new: &Bound<'_, PyAny>,
        options: &Bound<'_, PyAny>,
    ) -> PyResult<String> {
        let (old, new, options) =
            (values::text(old, "old")?, values::text(new, "new")?, values::convert(options, MIXED)?);
        run(py, true, || host::edits_between(old.check()?, new.check()?, &options))
    }

    #[pyfunction]
    fn differences(py: Python<'_>, old: &str, new: &str) -> PyResult<String> {
        run(py, true, || Ok(host::differences(old, new)))
    }

    #[pyfunction]
    fn parse_edits(py: Python<'_>, raw: &Bound<'_, PyAny>) -> PyResult<String> {
        let raw = values::convert_edits(raw, MIXED)?;
        run(py, false, || host::parse_edits(&raw))
    }

    #[pyfunction]
    fn edit_schema(py: Python<'_>, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        let arguments = values::convert(arguments, MIXED)?;
        run(py, false, || host::edit_schema(&arguments))
    }

    #[pyfunction]
    fn sandboxed(ui: &str) -> String {
        host::sandboxed(ui)
    }

    #[pyfunction]
    fn inherited_locks() -> Vec<i32> {
        host::inherited_locks()
    }

    #[pyfunction]
    fn types() -> String {
        host::types()
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| guarded_edits::run_command(arguments))
    }
}
