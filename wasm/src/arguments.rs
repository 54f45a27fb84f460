//! A call's arguments, by their places.

use guarded_edits::Result;
use guarded_edits::host::{self, ChangeSet, Options, Text, Value};

pub(crate) struct Arguments(pub(crate) Vec<Vec<u16>>);

impl Arguments {
    /// A user's text, which a refusal calls `name`.
    pub(crate) fn text(&self, place: usize, name: &str) -> Result<Text<'_>> {
        host::utf16(&self.0[place]).ok_or_else(|| host::not_text(name, &Value::BrokenText))
    }

    /// A string of the package's own making, which is well formed.
    pub(crate) fn string(&self, place: usize) -> String {
        String::from_utf16_lossy(&self.0[place])
    }

    pub(crate) fn flag(&self, place: usize) -> bool {
        self.string(place) == "true"
    }

    pub(crate) fn with_value<T>(&self, place: usize, work: impl FnOnce(Value<'_>) -> Result<T>) -> Result<T> {
        work(value(&self.string(place))?)
    }

    pub(crate) fn options<T: Options>(&self, place: usize) -> Result<T> {
        self.with_value(place, |options| T::read(&options))
    }

    /// From its spans, and its new text after them.
    pub(crate) fn change(&self, place: usize) -> ChangeSet {
        let spans: Vec<_> = self.0[place].iter().map(|&unit| unit as u8).collect();
        host::packed::change(&spans, &self.string(place + 1))
    }
}

pub(crate) fn value(json: &str) -> Result<Value<'_>> {
    Value::from_json(json, "The arguments' text")
}
