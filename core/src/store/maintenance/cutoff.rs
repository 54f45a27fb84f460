//! Parses `older_than`, a prune's cutoff time, from an age, a date or a timestamp.

use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

const FORMS: &str = "`older_than` must be an age of 0 or more, with its unit if it is text, such as \"30d\" or \"3600s\", \
                     a date such as \"2026-01-31\", or a time with its zone such as \"2026-01-31T12:00:00Z\".";

pub(crate) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SystemTime>, D::Error> {
    let time = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(None),
        Value::Number(seconds) => seconds.as_f64().and_then(ago).ok_or(FORMS),
        Value::String(text) => parse(&text),
        _ => Err(FORMS),
    };
    time.map(Some).map_err(D::Error::custom)
}

/// A date means its start in UTC. A bare number as text is refused: it could be a year, or days.
pub(crate) fn parse(text: &str) -> Result<SystemTime, &'static str> {
    if text.ends_with(['m', 'M']) && !text.starts_with('P') {
        return Err("In `older_than`, \"m\" could be minutes or months. Write \"min\" or \"mo\".");
    }
    let before_now = |age: Span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(age).ok();
    let of_age = || text.parse().ok().filter(|age: &Span| !age.is_negative()).and_then(before_now);
    let of_date = || {
        text.parse::<civil::Date>()
            .ok()
            .filter(|date| date.to_string() == text)?
            .to_zoned_datetime(TimeZone::UTC)
            .ok()
    };
    let time = text.parse().ok().or_else(|| Some(of_date().or_else(of_age)?.timestamp()));
    time.and_then(|time: Timestamp| time.max(Timestamp::UNIX_EPOCH).try_into().ok()).ok_or(FORMS)
}

fn ago(seconds: f64) -> Option<SystemTime> {
    let age = Duration::try_from_secs_f64(seconds).ok()?;
    Some(SystemTime::now().checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH))
}
