//! Converts between offsets, which callers count in a [`Unit`], and positions in a [`Text`].
//!
//! A position is a plain index into the text's own code units. An [`Offset`] cannot index anything, and only this
//! module turns one into a position.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Text;

/// What offsets and sizes count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
pub enum Unit {
    #[default]
    Codepoint,
    Utf16,
    Utf8,
}

impl Unit {
    pub(crate) const ALL: [Self; 3] = [Self::Codepoint, Self::Utf16, Self::Utf8];

    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Codepoint => "code points",
            Self::Utf16 => "UTF-16 units",
            Self::Utf8 => "UTF-8 bytes",
        }
    }
}

/// A place in a text, as a caller counts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Offset(pub(crate) usize);

impl Offset {
    /// Saturates, so a span that overflows ends past any text.
    pub(crate) fn span(self, length: usize) -> Range<Self> {
        self..Self(self.0.saturating_add(length))
    }

    pub(crate) fn shifted(self, by: isize) -> Option<Self> {
        self.0.checked_add_signed(by).map(Self)
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Why an offset has no position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadOffset {
    PastEnd,
    InsideCharacter,
}

impl BadOffset {
    /// The end of a sentence about the offset.
    pub(crate) fn explain(self, text: Text<'_>, unit: Unit) -> String {
        match self {
            Self::PastEnd => {
                format!("is past the end of the text, which has {} {}", text.measure(unit), unit.plural())
            }
            Self::InsideCharacter => format!("is inside a character when counted in {}", unit.plural()),
        }
    }
}

/// How far a walk got: the position, and the count of units behind it.
#[derive(Clone, Copy, Default)]
struct Progress {
    position: usize,
    offset: usize,
}

impl Text<'_> {
    /// The text's size in `unit`.
    pub(crate) fn measure(self, unit: Unit) -> usize {
        match (self, unit) {
            (Self::Utf8(text), Unit::Codepoint) => bytecount::num_chars(text.as_bytes()),
            _ => self.walk(Progress::default(), usize::MAX, unit).offset,
        }
    }

    pub(crate) fn position(self, Offset(offset): Offset, unit: Unit) -> Result<usize, BadOffset> {
        self.arrive(self.walk(Progress::default(), offset, unit), offset)
    }

    /// The positions of one span, if its offsets are valid.
    pub(crate) fn span(self, offsets: &Range<Offset>, unit: Unit) -> Option<Range<usize>> {
        let ends = self.positions(&[offsets.start, offsets.end], unit);
        Some(ends[0].ok()?..ends[1].ok()?).filter(|span| span.start <= span.end)
    }

    pub(crate) fn offsets(self, span: Range<usize>, unit: Unit) -> Range<Offset> {
        Offset(self.slice(0..span.start).measure(unit)).span(self.slice(span).measure(unit))
    }

    /// A converter from offsets to positions that makes one pass over the text. The offsets must not decrease.
    #[inline]
    pub(crate) fn walker(self, unit: Unit) -> impl FnMut(Offset) -> Result<usize, BadOffset> {
        let mut progress = Progress::default();
        move |Offset(offset)| {
            progress = self.walk(progress, offset, unit);
            self.arrive(progress, offset)
        }
    }

    /// The positions of `offsets`, in the order given, from one pass over the text.
    pub(crate) fn positions(self, offsets: &[Offset], unit: Unit) -> Vec<Result<usize, BadOffset>> {
        let mut next = self.walker(unit);
        if offsets.is_sorted() {
            return offsets.iter().map(|&offset| next(offset)).collect();
        }
        let mut order: Vec<usize> = (0..offsets.len()).collect();
        order.sort_unstable_by_key(|&index| offsets[index]);
        let mut positions = vec![Err(BadOffset::PastEnd); offsets.len()];
        for index in order {
            positions[index] = next(offsets[index]);
        }
        positions
    }

    #[inline]
    fn arrive(self, progress: Progress, offset: usize) -> Result<usize, BadOffset> {
        if progress.offset == offset {
            Ok(progress.position)
        } else if progress.position == self.units() {
            Err(BadOffset::PastEnd)
        } else {
            Err(BadOffset::InsideCharacter)
        }
    }

    /// Advances to the last character boundary at or before `offset`.
    #[inline]
    fn walk(self, from: Progress, offset: usize, unit: Unit) -> Progress {
        let lead = |byte: u8| u8::from(byte & 0xC0 != 0x80);
        let low = |unit: u16| unit & 0xFC00 == 0xDC00;
        let direct = |position| Progress { position, offset: position };
        let clamped = offset.min(self.units());
        match (self, unit) {
            (Self::Ascii(_), _)
            | (Self::Latin1(_) | Self::Ucs2(_), Unit::Codepoint | Unit::Utf16)
            | (Self::Utf32(_), Unit::Codepoint) => direct(clamped),
            (Self::Utf8(text), Unit::Utf8) => direct(floor_boundary(text, clamped)),
            (Self::Utf16(units), Unit::Utf16) => {
                direct(clamped - usize::from(units.get(clamped).is_some_and(|&unit| low(unit))))
            }
            (Self::Utf8(text), Unit::Codepoint) => sum_to(text.as_bytes(), from, offset, lead),
            (Self::Utf8(text), Unit::Utf16) => {
                sum_to(text.as_bytes(), from, offset, |b| lead(b) + u8::from(b >= 0xF0))
            }
            (Self::Latin1(units), Unit::Utf8) => sum_to(units, from, offset, |byte| 1 + (byte >> 7)),
            (Self::Utf16(units), Unit::Codepoint) => sum_to(units, from, offset, |unit| u8::from(!low(unit))),
            (Self::Ucs2(units) | Self::Utf16(units), Unit::Utf8) => sum_to(units, from, offset, |unit| {
                let high = u8::from(unit & 0xFC00 == 0xD800);
                (1 + u8::from(unit >= 0x80) + u8::from(unit >= 0x800) + high) * u8::from(!low(unit))
            }),
            (Self::Utf32(units), Unit::Utf16) => {
                sum_to(units, from, offset, |code| 1 + u8::from(code > 0xFFFF))
            }
            (Self::Utf32(units), Unit::Utf8) => sum_to(units, from, offset, |code| {
                1 + u8::from(code >= 0x80) + u8::from(code >= 0x800) + u8::from(code > 0xFFFF)
            }),
        }
    }
}

/// Adds up weights while they fit in `target`. A character's first unit carries its whole
/// weight, so the walk always stops on a boundary.
fn sum_to<T: Copy>(units: &[T], from: Progress, target: usize, weight: impl Fn(T) -> u8 + Copy) -> Progress {
    crate::text::cpu::vectorized(
        #[inline(always)]
        || {
            let coarse = sum_blocks::<T, 512>(units, from, target, weight);
            let fine = sum_blocks::<T, 32>(units, coarse, target, weight);
            sum_blocks::<T, 1>(units, fine, target, weight)
        },
    )
}

#[inline(always)]
fn sum_blocks<T: Copy, const N: usize>(
    units: &[T],
    mut at: Progress,
    target: usize,
    weight: impl Fn(T) -> u8,
) -> Progress {
    // A block rarely weighs less than a third of its length, so a nearer target skips the attempt.
    while target - at.offset >= N / 3
        && let Some(block) = units[at.position..].first_chunk::<N>()
    {
        let sum = usize::from(block.iter().fold(0u16, |sum, &unit| sum.wrapping_add(weight(unit).into())));
        if sum > target - at.offset {
            break;
        }
        at = Progress { position: at.position + N, offset: at.offset + sum };
    }
    at
}

pub(crate) fn floor_boundary(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

pub(crate) fn ceil_boundary(text: &str, at: usize) -> usize {
    (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

/// The size of a Rust string in `unit`.
pub(crate) fn size(text: &str, unit: Unit) -> usize {
    Text::Utf8(text).measure(unit)
}
