//! The reader's error type, which also rewords serde's own errors.

use std::fmt;

use serde::de;

use crate::Error;
use crate::text::quote::{cut, nearest, quote};

#[derive(Debug)]
pub(super) enum Failure {
    /// A sentence about one value. The enclosing list adds which item it is in.
    Flaw(String),
    Refusal(Error),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flaw(message) => message.fmt(formatter),
            Self::Refusal(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Failure {}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Flaw(message.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Flaw(format!("`{field}` is missing or null, and is required."))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::unknown(field, known)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::twice(field)
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::Flaw(format!("{} is not one of \"{}\".", quote(variant), known.join("\", \"")))
    }

    fn invalid_type(sent: de::Unexpected<'_>, wanted: &dyn de::Expected) -> Self {
        Self::Flaw(format!("A value must be {wanted}, not {}.", cut(&sent.to_string(), 200)))
    }
}

impl Failure {
    pub(super) fn unknown(field: &str, known: &[&str]) -> Self {
        let near = nearest(field, known.iter().copied())
            .map(|near| format!("; the nearest is `{near}`"))
            .unwrap_or_default();
        let known = known.join(", ");
        Self::Flaw(format!("{} is not a field here{near}. The fields are {known}.", quote(field)))
    }

    pub(super) fn twice(key: &str) -> Self {
        Self::Flaw(format!("`{}` is sent twice. Send it once.", cut(key, 200)))
    }
}
