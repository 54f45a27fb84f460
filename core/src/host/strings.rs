//! Admits a host's wide strings, which unlike Rust's may hold lone surrogates.

use crate::text::Text;

/// Units tested at once, without a branch, so that the test runs as vector code.
const BLOCK: usize = 256;

fn has_surrogate<T: Copy>(units: &[T], is_surrogate: impl Fn(T) -> bool) -> bool {
    units.chunks(BLOCK).any(|block| block.iter().fold(false, |found, &unit| found | is_surrogate(unit)))
}

/// A Python string of two bytes a code point, in which even paired surrogates are lone ones.
pub fn ucs2(units: &[u16]) -> Option<Text<'_>> {
    (!has_surrogate(units, |unit| unit & 0xF800 == 0xD800)).then_some(Text::Ucs2(units))
}

/// A Python string of four bytes a code point.
pub fn utf32(units: &[u32]) -> Option<Text<'_>> {
    (!has_surrogate(units, |unit| unit & !0x7FF == 0xD800)).then_some(Text::Utf32(units))
}

/// A JavaScript string.
pub fn utf16(units: &[u16]) -> Option<Text<'_>> {
    let (high, low) = (|unit: u16| unit & 0xFC00 == 0xD800, |unit: u16| unit & 0xFC00 == 0xDC00);
    ucs2(units).or_else(|| {
        let unpaired = units
            .iter()
            .zip(&units[1..])
            .fold(false, |found, (&unit, &next)| found | (high(unit) != low(next)));
        (!unpaired && !low(units[0]) && !high(units[units.len() - 1])).then_some(Text::Utf16(units))
    })
}
