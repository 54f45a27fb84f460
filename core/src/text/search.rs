//! Exact substring search over code units of any width.

use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::{Finder, FinderBuilder};

use super::Text;
use super::offsets::Unit;

/// A code unit of UTF-8, UTF-16 or UTF-32.
pub(crate) trait CodeUnit: bytemuck::Pod {
    /// The unit in which an offset equals an index into a slice of these.
    const UNIT: Unit;
    fn append(text: &str, units: &mut Vec<Self>);
    /// Views code units, which must be whole characters, as a text.
    fn text(units: &[Self]) -> Text<'_>;

    fn encode(text: &str) -> Vec<Self> {
        let mut units = Vec::with_capacity(text.len());
        Self::append(text, &mut units);
        units
    }
}

impl CodeUnit for u8 {
    const UNIT: Unit = Unit::Utf8;

    fn append(text: &str, units: &mut Vec<Self>) {
        units.extend_from_slice(text.as_bytes());
    }

    fn text(units: &[Self]) -> Text<'_> {
        Text::Utf8(simdutf8::basic::from_utf8(units).expect("edits keep characters whole"))
    }
}

impl CodeUnit for u16 {
    const UNIT: Unit = Unit::Utf16;

    fn append(text: &str, units: &mut Vec<Self>) {
        units.extend(text.encode_utf16());
    }

    fn text(units: &[Self]) -> Text<'_> {
        Text::Utf16(units)
    }
}

impl CodeUnit for u32 {
    const UNIT: Unit = Unit::Codepoint;

    fn append(text: &str, units: &mut Vec<Self>) {
        units.extend(text.chars().map(u32::from));
    }

    fn text(units: &[Self]) -> Text<'_> {
        Text::Utf32(units)
    }
}

/// Byte frequencies in a sample of the text. memchr scans for the needle's two rarest bytes, and its built-in table
/// misjudges markup and the zero bytes of wide text.
struct SampledRanks([u16; 256]);

impl SampledRanks {
    const RUNS: usize = 16;
    const RUN_BYTES: usize = 96;

    fn new(text: &[u8]) -> Self {
        let mut counts = [0; 256];
        for part in text.chunks(text.len().div_ceil(Self::RUNS).max(Self::RUN_BYTES)) {
            part.iter().take(Self::RUN_BYTES).for_each(|&byte| counts[usize::from(byte)] += 1);
        }
        Self(counts)
    }
}

impl HeuristicFrequencyRank for SampledRanks {
    fn rank(&self, byte: u8) -> u8 {
        // Above 250, memchr would turn its fast scan off.
        self.0[usize::from(byte)].min(250) as u8
    }
}

/// A non-empty text to look for.
pub(crate) struct Needle<'a> {
    finder: Finder<'a>,
    units: usize,
}

impl<'a> Needle<'a> {
    /// `haystack` is the text to be searched, or a similar one. It is only sampled.
    pub(crate) fn new<T: CodeUnit>(units: &'a [T], haystack: &[T]) -> Self {
        let (bytes, sample) = (bytemuck::cast_slice(units), bytemuck::cast_slice::<T, u8>(haystack));
        let finder = match sample.len() {
            ..16_384 => Finder::new(bytes),
            _ => FinderBuilder::new().build_forward_with_ranker(SampledRanks::new(sample), bytes),
        };
        Self { finder, units: units.len() }
    }

    /// Every match, including overlapping ones.
    pub(crate) fn overlapping<T: CodeUnit>(&self, haystack: &[T]) -> impl Iterator<Item = usize> {
        std::iter::successors(self.find(haystack, 0), move |at| self.find(haystack, at + 1))
    }

    /// Matches from left to right, without overlap.
    pub(crate) fn disjoint<T: CodeUnit>(&self, haystack: &[T]) -> impl Iterator<Item = usize> {
        std::iter::successors(self.find(haystack, 0), move |at| self.find(haystack, at + self.units))
    }

    fn find<T: CodeUnit>(&self, haystack: &[T], mut from: usize) -> Option<usize> {
        let width = size_of::<T>();
        loop {
            let byte = self.finder.find(bytemuck::cast_slice(haystack.get(from..)?))?;
            if byte % width == 0 {
                return Some(from + byte / width);
            }
            from += byte / width + 1;
        }
    }
}

/// The starts of the first `limit` occurrences of `needle`, which must not be empty. They may overlap.
pub(crate) fn occurrences(text: &str, needle: &str, limit: usize) -> Vec<usize> {
    Needle::new(needle.as_bytes(), text.as_bytes()).overlapping(text.as_bytes()).take(limit).collect()
}

/// The length in bytes of the common prefix, rounded down to a character boundary.
pub(crate) fn common_prefix(a: &str, b: &str) -> usize {
    let (left, right) = (a.as_bytes(), b.as_bytes());
    let blocks = left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0);
    let skipped = 32 * blocks.take_while(|(x, y)| x == y).count();
    let rest = left[skipped..].iter().zip(&right[skipped..]).take_while(|(x, y)| x == y).count();
    super::offsets::floor_boundary(a, skipped + rest)
}

/// The length in bytes of the common suffix, rounded down to a character boundary.
pub(crate) fn common_suffix(a: &str, b: &str) -> usize {
    let (left, right) = (a.as_bytes(), b.as_bytes());
    let blocks = left.as_rchunks::<32>().1.iter().rev().zip(right.as_rchunks::<32>().1.iter().rev());
    let skipped = 32 * blocks.take_while(|(x, y)| x == y).count();
    let rest = left[..a.len() - skipped].iter().rev().zip(right[..b.len() - skipped].iter().rev());
    let shared = skipped + rest.take_while(|(x, y)| x == y).count();
    a.len() - super::offsets::ceil_boundary(a, a.len() - shared)
}

/// As [`common_ends`], for bytes or tokens.
pub(crate) fn common_slice_ends<T: PartialEq>(a: &[T], b: &[T]) -> (usize, usize) {
    let prefix = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let tails = a[prefix..].iter().rev().zip(b[prefix..].iter().rev());
    (prefix, tails.take_while(|(x, y)| x == y).count())
}

/// The lengths of the common prefix and of the common suffix of what remains.
pub(crate) fn common_ends(a: &str, b: &str) -> (usize, usize) {
    let prefix = common_prefix(a, b);
    (prefix, common_suffix(&a[prefix..], &b[prefix..]))
}
