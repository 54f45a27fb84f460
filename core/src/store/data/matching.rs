//! The `match` of a list: conditions on an item's fields.

use std::cmp::Ordering;

use serde_json::Value;

use super::fields::{Fields, is_same};
use crate::text::quote::quote;
use crate::{Error, Result};

/// Takes a field's value and the operand.
type Test = fn(&Value, &Value) -> bool;

const OPERATORS: [(&str, Test); 9] = [
    ("eq", is_same),
    ("ne", |value, operand| !is_same(value, operand)),
    ("lt", |value, operand| order(value, operand).is_some_and(Ordering::is_lt)),
    ("lte", |value, operand| order(value, operand).is_some_and(Ordering::is_le)),
    ("gt", |value, operand| order(value, operand).is_some_and(Ordering::is_gt)),
    ("gte", |value, operand| order(value, operand).is_some_and(Ordering::is_ge)),
    ("contains", |value, operand| text(value).to_lowercase().contains(&text(operand).to_lowercase())),
    ("prefix", |value, operand| text(value).starts_with(&text(operand))),
    ("exists", |value, operand| *operand == !value.is_null()),
];

pub(super) struct Conditions(Vec<(String, Test, Value)>);

impl Conditions {
    pub(super) fn new(sent: &Fields) -> Result<Self> {
        let (entries, mut conditions) = (sent.entries(), Vec::new());
        for (key, _) in entries.iter() {
            let operators = match entries.value(key) {
                Value::Object(operators) => operators,
                value => [("eq".to_owned(), value)].into_iter().collect(),
            };
            for (name, operand) in operators {
                let refuse = |rest: String| {
                    Error::invalid(format!("In `match`, {} of {} {rest}.", quote(&name), quote(key)))
                };
                let Some(&(_, test)) = OPERATORS.iter().find(|(own, _)| *own == name) else {
                    return Err(refuse(format!(
                        "is no operator. Use {}",
                        OPERATORS.map(|(name, _)| name).join(", ")
                    )));
                };
                if name == "exists" && !operand.is_boolean() {
                    return Err(refuse("takes true or false".to_owned()));
                }
                conditions.push((key.to_owned(), test, operand));
            }
        }
        Ok(Self(conditions))
    }

    pub(super) fn are_met_by(&self, fields: &Fields) -> bool {
        let entries = fields.entries();
        self.0.iter().all(|(key, test, operand)| test(&entries.value(key), operand))
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => Vec::from_iter(values.iter().map(text)).join(","),
        other => other.to_string(),
    }
}

/// The operand decides whether numbers or texts are compared. A field that is absent has no order.
fn order(value: &Value, operand: &Value) -> Option<Ordering> {
    match operand.as_f64() {
        _ if value.is_null() => None,
        Some(number) => value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?.partial_cmp(&number),
        None => Some(text(value).cmp(&text(operand))),
    }
}
