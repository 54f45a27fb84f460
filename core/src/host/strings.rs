//! Checks a host's wide strings, which unlike Rust's may hold lone surrogates.

use crate::text::Text;
use crate::text::cpu::vectorized;

/// Does not stop at the first one, since a loop without an early exit is vectorised.
#[inline(always)]
fn has_surrogate<T: Copy + Ord>(units: &[T], distance: impl Fn(T) -> T, range: T) -> bool {
    vectorized(
        #[inline(always)]
        || units.iter().fold(range, |least, &unit| least.min(distance(unit))) < range,
    )
}

/// A Python string of two bytes a code point, in which even paired surrogates are lone ones.
pub fn ucs2(units: &[u16]) -> Option<Text<'_>> {
    (!has_surrogate(units, |unit| unit ^ 0xD800, 0x800)).then_some(Text::Ucs2(units))
}

/// A Python string of four bytes a code point.
pub fn utf32(units: &[u32]) -> Option<Text<'_>> {
    (!has_surrogate(units, |unit| unit ^ 0xD800, 0x800)).then_some(Text::Utf32(units))
}

/// A JavaScript string.
pub fn utf16(units: &[u16]) -> Option<Text<'_>> {
    let (high, low) = (|unit: u16| unit & 0xFC00 == 0xD800, |unit: u16| unit & 0xFC00 == 0xDC00);
    let (Some(&first), Some(&last)) = (units.first(), units.last()) else { return Some(Text::Ucs2(units)) };
    let (pairs, unpaired) = vectorized(
        #[inline(always)]
        || {
            let halves = units
                .iter()
                .zip(&units[1..])
                .map(|(&unit, &next)| (u16::from(high(unit)), u16::from(low(next))));
            halves.fold((0, 0), |(pairs, unpaired), (high, low)| (pairs | high, unpaired | high ^ low))
        },
    );
    (unpaired == 0 && !low(first) && !high(last)).then_some(if pairs == 0 {
        Text::Ucs2(units)
    } else {
        Text::Utf16(units)
    })
}
