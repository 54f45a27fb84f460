//! Runs core code, and raises its refusals as the package's classes.

use pyo3::prelude::*;

/// Runs core code, without the GIL if it is `long`, and raises its refusal as the package's class.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    long: bool,
    work: impl Send + FnOnce() -> guarded_edits::Result<T>,
) -> PyResult<T> {
    let guarded = || guarded_edits::host::catching(work);
    (if long { py.detach(guarded) } else { guarded() }).map_err(|error| raise(py, &error))
}

pub(crate) fn raise(py: Python<'_>, error: &guarded_edits::Error) -> PyErr {
    let made = py
        .import("guarded_edits._errors")
        .and_then(|errors| errors.call_method1("from_json", guarded_edits::host::describe(error)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
