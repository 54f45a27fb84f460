//! A call's arguments, and the ways in which a method reads them.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::errors::{binding_bug, not_text};
use super::handle::Handle;
use crate::input::{self, Excess, Mode, Value};
use crate::text::Text;
use crate::{Result, limits};

/// One argument, in whichever form is cheapest for the host to give.
pub enum Argument<'a> {
    /// JSON text, not yet checked.
    Json(&'a str),
    /// A value converted from the host's objects.
    Value(Value<'a>),
    /// A well-formed string, in the host's own encoding.
    Text(Text<'a>),
    /// An object that an earlier call returned.
    Handle(&'a Handle),
}

/// An options struct that can be read from a host's object.
pub trait Options: DeserializeOwned {
    /// Reads it, refusing unknown fields and wrong types.
    fn read(options: &Value<'_>) -> Result<Self> {
        input::read(options, Mode::Strict)
    }
}

impl<T: DeserializeOwned> Options for T {}

/// The arguments of one call, by position. One that is left out reads as null.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a [Argument<'a>]);

impl<'a> Arguments<'a> {
    pub(super) fn value(self, index: usize) -> Result<Cow<'a, Value<'a>>> {
        Ok(Cow::Owned(match self.0.get(index) {
            Some(Argument::Value(value)) => return Ok(Cow::Borrowed(value)),
            Some(Argument::Json(json)) => Value::from_json(json, "The arguments' text")?,
            Some(Argument::Text(text)) if text.units() > limits::TEXT_BYTES => Value::Excess(Excess::Bytes),
            Some(Argument::Text(text)) => Value::Text(text.to_str().into_owned()),
            Some(Argument::Handle(_)) => Value::Foreign("an object of this library".to_owned()),
            None => Value::Null,
        }))
    }

    pub(super) fn read<T: Options>(self, index: usize) -> Result<T> {
        T::read(&*self.value(index)?)
    }

    /// A user's text, borrowed. A refusal calls it `name`.
    pub(super) fn text(self, index: usize, name: &str) -> Result<Text<'a>> {
        match self.0.get(index) {
            Some(Argument::Text(text)) => Ok(*text),
            _ => Err(not_text(name, &*self.value(index)?)),
        }
    }

    /// A short string in any form, or `None` for null. A refusal calls it `name`.
    pub(super) fn string(self, index: usize, name: &str) -> Result<Option<String>> {
        let value = self.value(index)?;
        match value.expand().unwrap_or_else(|| value.into_owned()) {
            Value::Text(text) => Ok(Some(text)),
            Value::Null => Ok(None),
            other => Err(not_text(name, &other)),
        }
    }

    /// JSON that the package wrote itself, and so needs no helpful refusal.
    pub(super) fn trusted<T: DeserializeOwned>(self, index: usize) -> Result<T> {
        let json = if let Some(Argument::Json(json)) = self.0.get(index) { json } else { "" };
        serde_json::from_str(json).map_err(|error| binding_bug(&format!("JSON that cannot be read: {error}")))
    }

    pub(super) fn handle(self, index: usize) -> Option<&'a Handle> {
        if let Some(Argument::Handle(handle)) = self.0.get(index) { Some(handle) } else { None }
    }

    pub(super) fn is_null(self, index: usize) -> bool {
        matches!(self.string(index, ""), Ok(None))
    }
}
