//! Reads a JavaScript string in the width that V8 keeps it, which is one plain copy.
//!
//! napi's `String` would convert it to UTF-8, and turn a lone surrogate into U+FFFD on the way.

use guarded_edits::host::{self, Text};
use napi::bindgen_prelude::{FromNapiValue, Latin1String, Utf16String};
use napi::{JsString, JsValue};

pub(crate) enum Copied {
    Narrow(Latin1String),
    Wide(Utf16String),
}

impl Copied {
    /// `is_wide` says whether any character is above U+00FF, which JavaScript can tell for free.
    pub(crate) fn new(string: JsString<'_>, is_wide: bool) -> napi::Result<Self> {
        let unknown = string.to_unknown();
        if is_wide {
            Utf16String::from_unknown(unknown).map(Self::Wide)
        } else {
            Latin1String::from_unknown(unknown).map(Self::Narrow)
        }
    }

    /// `None` if it has a lone surrogate.
    pub(crate) fn check(&self) -> Option<Text<'_>> {
        match self {
            Self::Wide(units) => host::utf16(units),
            Self::Narrow(_) => Some(self.checked()),
        }
    }

    /// For a string that has passed [`Self::check`] before.
    pub(crate) fn checked(&self) -> Text<'_> {
        match self {
            Self::Narrow(units) if units.is_ascii() => Text::Ascii(units),
            Self::Narrow(units) => Text::Latin1(units),
            Self::Wide(units) => Text::Utf16(units),
        }
    }
}
