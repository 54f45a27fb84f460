//! The one way into the core, and the one way back out.

use std::cell::Cell;

use guarded_edits::host::{self, Argument, Callback, Returned, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::errors::run;
use crate::strings::Borrowed;
use crate::values::{self, ANY_EDIT, EditFields, GUARDED, MIXED};

thread_local! {
    /// What a callback raised, such as `KeyboardInterrupt`. It is raised again once the core has left the files in order.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// An object of the core.
#[pyclass(frozen, module = "guarded_edits._native")]
pub(crate) struct Handle(host::Handle);

/// An argument as it is taken under the GIL. A string is checked later, once the GIL may have been released.
enum Sent<'a> {
    Text(Borrowed<'a>),
    Other(Argument<'a>),
}

/// Runs one of the core's methods. It returns JSON text, or a handle.
#[pyfunction]
#[pyo3(signature = (method, *arguments))]
pub(crate) fn call(py: Python<'_>, method: &str, arguments: &Bound<'_, PyTuple>) -> PyResult<Py<PyAny>> {
    let arguments = arguments.as_slice();
    // Only a toolbox is followed by a name.
    let tool = match arguments {
        [owner, name, ..] if owner.is_instance_of::<Handle>() => name.extract().ok(),
        _ => None,
    };
    let fields = edit_fields(tool.unwrap_or(method));
    let convert = if method == "parse_edits" { values::convert_edits } else { values::convert };
    let mut sent = Vec::with_capacity(arguments.len());
    for argument in arguments {
        sent.push(if let Ok(text) = argument.cast::<PyString>() {
            Sent::Text(Borrowed::new(text, "")?)
        } else if let Ok(handle) = argument.cast::<Handle>() {
            Sent::Other(Argument::Handle(&handle.get().0))
        } else {
            Sent::Other(Argument::Value(convert(argument, fields)?))
        });
    }
    let is_long =
        !host::is_quick(method) || sent.iter().any(|sent| matches!(sent, Sent::Text(text) if text.is_long()));
    let checked = |sent| match sent {
        Sent::Text(text) => text.check().map_or(Argument::Value(Value::BrokenText), Argument::Text),
        Sent::Other(argument) => argument,
    };
    let outcome = run(py, is_long, || host::call(method, &sent.into_iter().map(checked).collect::<Vec<_>>()));
    match RAISED.take().map_or(outcome, Err)? {
        Returned::Json(json) => json.into_py_any(py),
        Returned::Handle(handle) => Handle(handle).into_py_any(py),
    }
}

/// An edit may be any object, with attributes besides its own, so only those of the forms that the call takes are read.
fn edit_fields(method_or_tool: &str) -> EditFields {
    match method_or_tool {
        "apply_guarded_text_edits" => GUARDED,
        "edit_app" | "parse_edits" => MIXED,
        _ => ANY_EDIT,
    }
}

/// Wraps a function from JSON text to JSON text, for the core to call from any thread.
#[pyfunction]
pub(crate) fn callback(function: Py<PyAny>) -> Handle {
    let call = move |json| {
        let answer = Python::try_attach(|py| function.call1(py, (json,))?.extract::<String>(py))?;
        answer.map_err(|raised| RAISED.set(Some(raised))).ok()
    };
    Handle(host::Handle::Callback(Callback::new(call)))
}
