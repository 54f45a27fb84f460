//! The handle under `Workspace`. Every call releases the GIL, and takes it again for a `check`.

use std::path::Path;

use guarded_edits::host;
use guarded_edits::workspace::{Check, Workspace};
use pyo3::prelude::*;

use crate::errors::run;
use crate::values::{self, ANY_EDIT};

#[pyclass(frozen, module = "guarded_edits._native")]
pub(crate) struct Files(pub(crate) Workspace);

#[pymethods]
impl Files {
    #[new]
    fn new(
        py: Python<'_>,
        is_in_memory: bool,
        arguments: &Bound<'_, PyAny>,
        check: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let arguments = values::convert(arguments, &[])?;
        let check = check.map(|check| {
            Check::new(move |path, old, new| {
                let verdict = Python::try_attach(|py| check.call1(py, (path, old, new))?.extract(py));
                verdict.and_then(Result::ok).unwrap_or_else(|| Some("it was interrupted.".to_owned()))
            })
        });
        let open = if is_in_memory { host::workspace_in_memory } else { host::open_workspace };
        run(py, true, || open(&arguments, check)).map(Self)
    }

    #[getter]
    fn root(&self) -> Option<&Path> {
        self.0.root()
    }

    fn call(&self, py: Python<'_>, method: &str, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        let arguments = values::convert(arguments, ANY_EDIT)?;
        run(py, true, || host::call_workspace(&self.0, method, &arguments))
    }

    fn files(&self, py: Python<'_>) -> PyResult<String> {
        run(py, true, || host::files(&self.0))
    }

    fn close(&self) {
        self.0.close();
    }
}
