//! A string borrowed as its host keeps it, so that nothing is converted to plan an edit.

use std::ops::Range;

/// Valid Unicode text in one of the encodings that Rust, CPython and V8 use.
///
/// A *position* is an index into its code units, whatever their width.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// Bytes below 128.
    Ascii(&'a [u8]),
    /// UTF-8.
    Utf8(&'a str),
    /// One byte for each code point.
    Latin1(&'a [u8]),
    /// Two bytes for each code point: no surrogates.
    Ucs2(&'a [u16]),
    /// UTF-16 whose surrogates are all paired.
    Utf16(&'a [u16]),
    /// Four bytes for each code point.
    Utf32(&'a [u32]),
}

impl<'a> Text<'a> {
    /// The number of code units.
    pub fn units(self) -> usize {
        match self {
            Self::Ascii(units) | Self::Latin1(units) => units.len(),
            Self::Utf8(text) => text.len(),
            Self::Ucs2(units) | Self::Utf16(units) => units.len(),
            Self::Utf32(units) => units.len(),
        }
    }

    /// The text between two positions, both on character boundaries.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Ascii(units) => Self::Ascii(&units[range]),
            Self::Utf8(text) => Self::Utf8(&text[range]),
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Utf16(units) => Self::Utf16(&units[range]),
            Self::Utf32(units) => Self::Utf32(&units[range]),
        }
    }

    #[inline]
    pub(crate) fn equals(self, other: &str) -> bool {
        match self {
            Self::Ascii(units) => units == other.as_bytes(),
            Self::Utf8(text) => text == other,
            Self::Latin1(units) => units.iter().map(|&unit| char::from(unit)).eq(other.chars()),
            Self::Ucs2(units) | Self::Utf16(units) => units.iter().copied().eq(other.encode_utf16()),
            Self::Utf32(units) => units.iter().copied().eq(other.chars().map(u32::from)),
        }
    }
}
