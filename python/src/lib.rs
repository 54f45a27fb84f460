//! The private native module under the `guarded_edits` package. It converts values and errors.

mod edits;
mod result;
mod store;
mod strings;
mod values;

use pyo3::prelude::*;

/// Runs core code, without the GIL if it is `long`, and raises its refusal as the package's class.
fn run<T: Send>(
    py: Python<'_>,
    long: bool,
    work: impl Send + FnOnce() -> guarded_edits::Result<T>,
) -> PyResult<T> {
    let guarded = || guarded_edits::host::catching(work);
    (if long { py.detach(guarded) } else { guarded() }).map_err(|error| raise(py, &error))
}

fn raise(py: Python<'_>, error: &guarded_edits::Error) -> PyErr {
    let made = py
        .import("guarded_edits._errors")
        .and_then(|errors| errors.call_method1("from_json", guarded_edits::host::describe(error)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use guarded_edits::host;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::edits::{apply_guarded_text_edits, edit_text};
    #[pymodule_export]
    use crate::result::{EditResult, restore_result};
    use crate::run;
    #[pymodule_export]
    use crate::store::{Cancel, Store, Tools};
    use crate::strings::Borrowed;
    use crate::values::{self, MIXED};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn read_text(
        py: Python<'_>,
        function: &str,
        text: &Bound<'_, PyAny>,
        arguments: &Bound<'_, PyAny>,
    ) -> PyResult<String> {
        let (text, arguments) = (Borrowed::new(text, "text")?, values::convert(arguments, MIXED)?);
        // A pattern can take long to compile, however short the text.
        run(py, text.is_long() || function == "find_text", || {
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
            (Borrowed::new(old, "old")?, Borrowed::new(new, "new")?, values::convert(options, MIXED)?);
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
    fn types() -> String {
        host::types()
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| guarded_edits::run_command(arguments))
    }
}
