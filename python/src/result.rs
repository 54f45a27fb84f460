//! `EditResult`: the new text, and the change from which everything else is worked out on demand.

use std::sync::OnceLock;

use guarded_edits::host::{self, ChangeSet, Text, Value};
use guarded_edits::{EditOptions, Unit};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};

use crate::errors::run;
use crate::strings::Borrowed;
use crate::values::{self, options};

/// The edited text, with its hashes, its diff and its inverse.
///
/// It keeps the original text alive; keep only `text` if that is all you need.
#[pyclass(frozen, module = "guarded_edits")]
pub(crate) struct EditResult {
    /// The new text.
    #[pyo3(get)]
    text: Py<PyString>,
    original: Py<PyAny>,
    change: ChangeSet,
    unit: Unit,
    hashes: OnceLock<[String; 2]>,
    applied: PyOnceLock<Py<PyAny>>,
}

/// A splice in a pickle: start, end, new text, edit.
type Pickled = (usize, usize, String, usize);

impl EditResult {
    pub(crate) fn new(
        object: &Bound<'_, PyAny>,
        original: Borrowed<'_>,
        change: ChangeSet,
        unit: Unit,
    ) -> PyResult<Self> {
        let text = original.edited(object.py(), &change)?.unbind();
        Ok(Self {
            text,
            original: object.clone().unbind(),
            change,
            unit,
            hashes: OnceLock::new(),
            applied: PyOnceLock::new(),
        })
    }

    fn derive<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(Text<'_>, &ChangeSet) -> guarded_edits::Result<T>,
    ) -> PyResult<T> {
        let (original, change) = (values::text(self.original.bind(py), "text")?, &self.change);
        run(py, original.is_long() || change.inserted().len() > 1 << 17, || work(original.checked(), change))
    }

    fn hashes(&self, py: Python<'_>) -> PyResult<&[String; 2]> {
        if let Some(hashes) = self.hashes.get() {
            return Ok(hashes);
        }
        let hashes = self.derive(py, |original, change| Ok(change.hashes(original)))?;
        Ok(self.hashes.get_or_init(|| hashes))
    }
}

/// Calls the package's Python side, which has the record classes and the notebook views.
fn helper<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
    argument: impl IntoPyObject<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import(format!("guarded_edits.{module}"))?.call_method1(name, (argument,))
}

#[pymethods]
impl EditResult {
    /// Each changed span of the new text, in order, with the index of the edit that made it.
    #[getter]
    fn applied(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        let unit = self.unit;
        self.applied.get_or_try_init(py, || {
            let json = self.derive(py, |original, change| Ok(host::applied(original, change, unit)))?;
            Ok(helper(py, "_types.loading", "applied_from_json", json)?.unbind())
        })
    }

    /// The SHA-256 of the original's UTF-8, in lower-case hex; worked out on first read.
    #[getter]
    fn original_sha256(&self, py: Python<'_>) -> PyResult<&str> {
        Ok(&self.hashes(py)?[0])
    }

    /// The SHA-256 of the new text's UTF-8, in lower-case hex; worked out on first read.
    #[getter]
    fn result_sha256(&self, py: Python<'_>) -> PyResult<&str> {
        Ok(&self.hashes(py)?[1])
    }

    /// Return a unified diff that `git apply` and `patch` accept; empty if nothing changed.
    #[pyo3(signature = (*, path = None, context = None), text_signature = "($self, *, path='text', context=3)")]
    fn diff(
        &self,
        py: Python<'_>,
        path: Option<&Bound<'_, PyAny>>,
        context: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<String> {
        let options = options(py, &[("path", path), ("context", context)])?;
        self.derive(py, |original, change| Ok(host::diff(original, change, &options)))
    }

    /// Return guarded edits, in the call's unit, that turn `text` back into the original.
    fn inverse<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let unit = self.unit;
        helper(
            py,
            "_types.loading",
            "edits_from_json",
            self.derive(py, |original, change| Ok(host::inverse(original, change, unit)))?,
        )
    }

    /// Return where an offset of the original, such as a cursor's, ends up in `text`.
    fn map_offset(&self, py: Python<'_>, offset: &Bound<'_, PyAny>) -> PyResult<usize> {
        let fields =
            [("offset", values::convert(offset, &[])?), ("unit", Value::Text(host::name_of(self.unit)))];
        let arguments = Value::Object(fields.map(|(name, value)| (name.to_owned(), value)).into());
        self.derive(py, |original, change| host::map_offset(original, change, &arguments))
    }

    /// Return `text`, `applied` and both hashes as plain data.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(py);
        dict.set_item("text", &self.text)?;
        dict.set_item("applied", helper(py, "_record", "plain", self.applied(py)?)?)?;
        dict.set_item("original_sha256", self.original_sha256(py)?)?;
        dict.set_item("result_sha256", self.result_sha256(py)?)?;
        Ok(dict)
    }

    fn __eq__(&self, other: &Self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.text.bind(py).as_any().eq(&other.text)?
            && self.original.bind(py).eq(&other.original)?
            && self.applied(py)?.bind(py).eq(other.applied(py)?)?)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.text.bind(py).hash()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (text, applied) =
            (helper(py, "_record", "brief", &self.text)?, helper(py, "_record", "brief", self.applied(py)?)?);
        Ok(format!("EditResult(text={text}, applied={applied})"))
    }

    fn _repr_html_<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        helper(py, "_display.notebook", "diff", self.diff(py, None, None)?)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, pyo3::types::PyTuple>)> {
        let splices: Vec<Pickled> =
            self.change.splices().map(|s| (s.old.start, s.old.end, s.new.to_owned(), s.edit)).collect();
        let unit = host::name_of(self.unit);
        Ok((
            py.import("guarded_edits._native")?.getattr("restore_result")?,
            (&self.original, splices, unit).into_pyobject(py)?,
        ))
    }
}

#[pyfunction]
pub(crate) fn restore_result(
    text: &Bound<'_, PyAny>,
    splices: Vec<Pickled>,
    unit: &Bound<'_, PyAny>,
) -> PyResult<EditResult> {
    let original = values::text(text, "text")?;
    let length = run(text.py(), false, || original.check())?.units();
    let (mut change, mut from) = (ChangeSet::default(), 0);
    for (start, end, new, edit) in splices {
        if ![from, start, end, length].is_sorted() {
            return Err(PyValueError::new_err("This pickled EditResult is damaged."));
        }
        change.push(start..end, &new, edit);
        from = end;
    }
    EditResult::new(text, original, change, options::<EditOptions>(text.py(), &[("unit", Some(unit))])?.unit)
}
