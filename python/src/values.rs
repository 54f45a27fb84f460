//! Python objects as the core's values. Nothing is judged here: the core names what is wrong.

use guarded_edits::host::{self, Excess, Value};
use guarded_edits::limits;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyIterator, PyList, PyMapping, PySequence, PyString,
};

use crate::errors::{raise, run};
use crate::strings::Borrowed;

/// The attributes that are read from an edit which is no mapping.
pub(crate) type EditFields = &'static [&'static str];
pub(crate) const GUARDED: EditFields = &["start", "end", "expected", "replacement"];
pub(crate) const MIXED: EditFields =
    &["old_string", "new_string", "replace_all", "offset", "length", "expect_hash"];

pub(crate) const ANY_EDIT: EditFields = &[
    "start",
    "end",
    "expected",
    "replacement",
    "old_string",
    "new_string",
    "replace_all",
    "offset",
    "length",
    "expect_hash",
    "symbol",
    "start_line",
    "end_line",
];

/// Deep enough for the deepest manifest inside a request.
const DEEPEST: usize = limits::MANIFEST_DEPTH + 4;

pub(crate) fn convert(object: &Bound<'_, PyAny>, fields: EditFields) -> PyResult<Value<'static>> {
    Converter { fields, too_deep: false }.value(object, 0, Wanted::Other)
}

pub(crate) fn convert_edits(edits: &Bound<'_, PyAny>, fields: EditFields) -> PyResult<Value<'static>> {
    Converter { fields, too_deep: false }.value(edits, 0, Wanted::Edits)
}

pub(crate) fn options<T: Default + Send + host::Options>(
    py: Python<'_>,
    sent: &[(&str, Option<&Bound<'_, PyAny>>)],
) -> PyResult<T> {
    let given = sent
        .iter()
        .filter_map(|&(name, value)| Some(convert(value?, &[]).map(|value| (name.to_owned(), value))));
    let fields = given.collect::<PyResult<Vec<_>>>()?;
    if fields.is_empty() { Ok(T::default()) } else { run(py, false, || T::read(&Value::Object(fields))) }
}

/// A string argument's own buffer.
pub(crate) fn text<'a>(object: &'a Bound<'_, PyAny>, argument: &'static str) -> PyResult<Borrowed<'a>> {
    match object.cast::<PyString>() {
        Ok(string) => Borrowed::new(string, argument),
        Err(_) => Err(raise(object.py(), &host::not_text(argument, &convert(object, &[])?))),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// Any iterable. Elsewhere only a sequence is a list: in a manifest, a set would not come back as one.
    List,
    /// The same, of objects that may have an edit's attributes.
    Edits,
    /// The same, of mappings whose fields are read as a call's own are.
    Operations,
    /// A string or an `os.PathLike`.
    Path,
    /// Any iterable of those.
    Paths,
    Other,
}

struct Converter {
    fields: EditFields,
    /// Once set, nothing more is entered: a cycle could otherwise branch without end.
    too_deep: bool,
}

impl Converter {
    fn value(&mut self, object: &Bound<'_, PyAny>, depth: usize, wanted: Wanted) -> PyResult<Value<'static>> {
        if let Some(scalar) = scalar(object)? {
            return Ok(scalar);
        }
        self.too_deep |= depth > DEEPEST;
        if self.too_deep {
            return Ok(Value::Excess(Excess::Depth));
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            return self.object(dict.copy()?.into_iter(), depth, wanted);
        } else if object.is_exact_instance_of::<PyList>() {
            return self.list(object, depth, wanted);
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            return self.object(mapping.keys()?.into_iter().zip(mapping.values()?), depth, wanted);
        } else if let Some(edit) =
            if wanted == Wanted::Edits { self.attributes(object, depth)? } else { None }
        {
            return Ok(edit);
        } else if matches!(wanted, Wanted::Path | Wanted::Paths) && object.hasattr("__fspath__")? {
            return self.value(&object.call_method0("__fspath__")?, depth, Wanted::Other);
        }
        let is_iterable =
            || !matches!(wanted, Wanted::Other | Wanted::Path) && depth <= 1 && object.try_iter().is_ok();
        let is_bytes = object.is_instance_of::<PyBytes>() || object.is_instance_of::<PyByteArray>();
        if !is_bytes
            && (object.cast::<PySequence>().is_ok() || object.cast::<PyIterator>().is_ok() || is_iterable())
        {
            return self.list(object, depth, wanted);
        }
        // NumPy's integers, say.
        match object.call_method0(intern!(object.py(), "__index__")) {
            Ok(whole) if whole.is_instance_of::<PyInt>() => integer(&whole),
            _ => Ok(Value::Foreign(format!("a value of type {}", object.get_type().name()?))),
        }
    }

    fn list(&mut self, object: &Bound<'_, PyAny>, depth: usize, wanted: Wanted) -> PyResult<Value<'static>> {
        if object.len().is_ok_and(|length| length > limits::EDITS) {
            return Ok(Value::Excess(Excess::Items));
        }
        let items =
            object.try_iter()?.take(limits::EDITS + 1).map(|item| self.value(&item?, depth + 1, wanted));
        let items = items.collect::<PyResult<Vec<_>>>()?;
        Ok(if items.len() > limits::EDITS { Value::Excess(Excess::Items) } else { Value::List(items) })
    }

    fn object<'py>(
        &mut self,
        items: impl Iterator<Item = (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
        depth: usize,
        wanted: Wanted,
    ) -> PyResult<Value<'static>> {
        let mut fields = Vec::new();
        for (key, value) in items {
            let Some(Value::Text(key)) = scalar(&key)? else {
                return Ok(Value::Foreign(format!(
                    "a mapping with the key {}",
                    key.repr()?.to_string_lossy()
                )));
            };
            let wanted = match &*key {
                _ if depth > 0 && wanted != Wanted::Operations => Wanted::Other,
                "edits" | "splices" => Wanted::Edits,
                "operations" => Wanted::Operations,
                "offsets" | "clear" | "hunks" | "tools" | "text_edits" | "apply_suggestions" => Wanted::List,
                "path" | "to" => Wanted::Path,
                "paths" => Wanted::Paths,
                _ => Wanted::Other,
            };
            let value = self.value(&value, depth + 1, wanted)?;
            fields.push((key, value));
        }
        Ok(Value::Object(fields))
    }

    fn attributes(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Option<Value<'static>>> {
        let mut fields = Vec::new();
        for &name in self.fields {
            if let Some(value) = object.getattr_opt(name)? {
                fields.push((name.to_owned(), self.value(&value, depth + 1, Wanted::Other)?));
            }
        }
        Ok((!fields.is_empty()).then_some(Value::Object(fields)))
    }
}

fn scalar(object: &Bound<'_, PyAny>) -> PyResult<Option<Value<'static>>> {
    Ok(Some(if let Ok(string) = object.cast::<PyString>() {
        Borrowed::new(string, "")?.to_value()
    } else if object.is_none() {
        Value::Null
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Value::Bool(flag.is_true())
    } else if object.is_instance_of::<PyInt>() {
        integer(object)?
    } else if let Ok(float) = object.cast::<PyFloat>() {
        let spelling = format!("{:?}", float.value());
        if float.value().is_finite() { Value::Number(spelling) } else { Value::Foreign(spelling) }
    } else {
        return Ok(None);
    }))
}

fn integer(object: &Bound<'_, PyAny>) -> PyResult<Value<'static>> {
    if let Ok(count) = object.extract() {
        return Ok(Value::Count(count));
    }
    // Python refuses to spell an integer of thousands of digits.
    let digits = object
        .py()
        .get_type::<PyInt>()
        .call_method1("__repr__", (object,))
        .and_then(|digits| digits.extract());
    Ok(digits.map_or_else(|_| Value::Foreign("an integer too long to write".to_owned()), Value::Number))
}
