//! Reads one object of arguments into two types: a request, and the options that go with it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use super::failure::Failure;
use super::names::{Mode, field_for, is_remark};
use super::value::Value;
use crate::{Error, Result};

/// Serde's `flatten` would do this, but hides the fields' types from the reader.
pub(crate) struct With<R, O>(pub(crate) R, pub(crate) O);

impl<R: DeserializeOwned, O: DeserializeOwned> With<R, O> {
    /// The arguments that are `R`'s, and those that are `O`'s.
    pub(super) fn split<'a>(arguments: &Value<'a>, mode: Mode) -> Result<[Value<'a>; 2]> {
        let sent = match arguments.expand().unwrap_or_else(|| arguments.clone()) {
            Value::Object(sent) => sent,
            other => return Ok([other, Value::Null]),
        };
        let (own, optional) = (fields_of::<R>(), fields_of::<O>());
        let (options, request): (Vec<_>, Vec<_>) =
            sent.into_iter().partition(|(key, _)| field_for(key, optional, mode).is_some());
        match request.iter().find(|(key, _)| field_for(key, own, mode).is_none() && !is_remark(key, mode)) {
            Some((key, _)) => Err(Error::invalid(Failure::unknown(key, &[own, optional].concat()))),
            None => Ok([request, options].map(Value::Object)),
        }
    }
}

impl<R: JsonSchema, O: JsonSchema> JsonSchema for With<R, O> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}With", R::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let (mut schema, mut options) = (R::json_schema(generator), O::json_schema(generator));
        if let (Some(serde_json::Value::Object(fields)), Some(serde_json::Value::Object(more))) =
            (schema.get_mut("properties"), options.remove("properties"))
        {
            fields.extend(more);
        }
        schema
    }
}

/// The names of a struct's fields, captured from its call to `deserialize_struct`.
fn fields_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut fields: &[&str] = &[];
    let _ = T::deserialize(FieldNames(&mut fields));
    fields
}

struct FieldNames<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only names are read"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
