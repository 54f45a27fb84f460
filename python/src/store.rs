//! The handles under `AppStore` and `Toolbox`. Every call releases the GIL.

use guarded_edits::host::{self, Options};
use guarded_edits::store::AppStore;
use guarded_edits::tools::{Toolbox, ToolboxOptions};
use pyo3::prelude::*;

use crate::errors::run;
use crate::values::{self, GUARDED, MIXED};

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
    fn new(py: Python<'_>, store: Option<&Bound<'_, PyAny>>, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        let store = store.map(|store| store.cast::<Store>().map(|store| store.get().0.clone())).transpose();
        let (store, options) = (store.ok(), values::convert(options, MIXED)?);
        run(py, false, || Toolbox::new(store.ok_or_else(host::not_a_store)?, ToolboxOptions::read(&options)?))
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
        cancel: Option<&Cancel>,
    ) -> PyResult<String> {
        let fields = if name.eq("apply_guarded_text_edits")? { GUARDED } else { MIXED };
        let (name, arguments) = (values::convert(name, fields)?, values::convert(arguments, fields)?);
        run(py, true, || Ok(host::call_tool(&self.0, &name, &arguments, cancel.map(|cancel| &cancel.0))))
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
