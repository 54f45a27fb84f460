//! The handles under `AppStore` and `Toolbox`. Every call releases the GIL.

use guarded_edits::host;
use guarded_edits::store::AppStore;
use guarded_edits::tools::Toolbox;
use pyo3::prelude::*;

use crate::errors::run;
use crate::values::{self, ANY_EDIT, GUARDED, MIXED};
use crate::workspace::Files;

#[pyclass(frozen, module = "guarded_edits._native")]
pub(crate) struct Store(AppStore);

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, arguments: &Bound<'_, PyAny>) -> PyResult<Self> {
        let arguments = values::convert(arguments, MIXED)?;
        run(py, true, || host::open_store(&arguments)).map(Self)
    }

    #[getter]
    fn location(&self) -> &str {
        self.0.location()
    }

    fn call(&self, py: Python<'_>, method: &str, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        let arguments = values::convert(arguments, MIXED)?;
        run(py, true, || host::call_store(&self.0, method, &arguments))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "guarded_edits._native")]
pub(crate) struct Tools(Toolbox);

#[pymethods]
impl Tools {
    #[new]
    fn new(
        py: Python<'_>,
        store: Option<&Bound<'_, PyAny>>,
        files: Option<&Bound<'_, PyAny>>,
        options: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let store =
            store.map(|store| store.cast::<Store>().map(|store| store.get().0.clone())).transpose().ok();
        let files =
            files.map(|files| files.cast::<Files>().map(|files| files.get().0.clone())).transpose().ok();
        let options = values::convert(options, MIXED)?;
        run(py, false, || {
            host::toolbox(
                store.ok_or_else(host::not_a_store)?,
                files.ok_or_else(host::not_a_workspace)?,
                &options,
            )
        })
        .map(Self)
    }

    fn definitions(&self, py: Python<'_>, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        let arguments = values::convert(arguments, MIXED)?;
        run(py, false, || host::definitions(&self.0, &arguments))
    }

    fn call(
        &self,
        py: Python<'_>,
        name: &Bound<'_, PyAny>,
        arguments: &Bound<'_, PyAny>,
        call_id: &Bound<'_, PyAny>,
        as_text: bool,
        cancel: Option<&Cancel>,
    ) -> PyResult<String> {
        let fields = if name.eq("apply_guarded_text_edits")? {
            GUARDED
        } else if name.eq("edit_file")? {
            ANY_EDIT
        } else {
            MIXED
        };
        let [name, arguments, call_id] =
            [name, arguments, call_id].map(|value| values::convert(value, fields));
        let sent = [name?, arguments?, call_id?];
        run(py, true, || {
            Ok(host::call_tool(&self.0, sent.each_ref(), as_text, cancel.map(|cancel| &cancel.0)))
        })
    }

    fn set_under_way(&self, is_under_way: bool) {
        host::set_under_way(&self.0, is_under_way);
    }

    #[staticmethod]
    fn speaks_text(name: &str) -> bool {
        host::speaks_text(name)
    }

    #[staticmethod]
    fn writes(name: &Bound<'_, PyAny>) -> bool {
        name.extract().is_ok_and(host::writes)
    }
}

#[pyclass(frozen, module = "guarded_edits._native")]
pub(crate) struct Cancel(host::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(host::Cancel::default())
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}
