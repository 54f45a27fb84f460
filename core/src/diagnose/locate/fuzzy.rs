//! Fuzzy search: finds the spans of a normalized text that are closest to a needle, in about linear time.

use std::ops::Range;

use super::distance::distances;
use crate::change::text_diff::fine_hunks;
use crate::sort::sort_by_numbers;
use crate::text::offsets::{ceil_boundary, floor_boundary};

/// How many promising regions get an exact edit distance.
const REGIONS: usize = 16;
/// Edit distance is quadratic, so a longer needle is located by a probe from each of its ends.
const EXACT_BYTES: usize = 768;
const PROBE_BYTES: usize = 192;

#[derive(Clone, Debug)]
pub(super) struct Near {
    pub(crate) span: Range<usize>,
    /// The edit distance from the needle, in bytes.
    pub(crate) distance: usize,
}

/// Distinct matches that differ from `needle` in at most half its bytes, closest first. The span that starts at `hint`
/// is always measured, however many others look more promising.
pub(crate) fn nearest(text: &str, needle: &str, hint: Option<usize>) -> Vec<Near> {
    if needle.len() < 3 || text.len() < needle.len() / 2 {
        return Vec::new();
    }
    let ends = promising_ends(text.as_bytes(), needle.as_bytes())
        .into_iter()
        .chain(ends_by_quarters(text.as_bytes(), needle.as_bytes()))
        .chain(hint.map(|at| at + needle.len()));
    let mut ends: Vec<_> = ends.collect();
    ends.sort_unstable();
    ends.dedup();
    let mut places: Vec<Near> = ends.into_iter().flat_map(|end| measure(text, needle, end)).collect();
    places.retain(|near| 2 * near.distance <= needle.len() && !near.span.is_empty());
    sort_by_numbers(&mut places, |near| [near.distance, near.span.start]);
    let mut distinct: Vec<Near> = Vec::new();
    for place in places {
        let apart = |other: &Near| {
            other.span.start.abs_diff(place.span.start).min(other.span.end.abs_diff(place.span.end)) > 2
        };
        if distinct.iter().all(apart) {
            distinct.push(place);
        }
    }
    distinct
}

/// Where the needle would end, given each exact match of a rare quarter of it. This helps in a repetitive text, where
/// more windows look promising than are measured.
fn ends_by_quarters(text: &[u8], needle: &[u8]) -> Vec<usize> {
    let size = needle.len().div_ceil(4);
    let ends = |(number, quarter): (usize, &[u8])| {
        let starts = memchr::memmem::find_iter(text, quarter).take(REGIONS / 2 + 1);
        let ends: Vec<_> = starts.map(|at| at + needle.len() - number * size).collect();
        if ends.len() > REGIONS / 2 { Vec::new() } else { ends }
    };
    needle.chunks(size).enumerate().flat_map(ends).collect()
}

/// The ends of the needle-sized windows that contain the most of the needle's n-grams.
fn promising_ends(text: &[u8], needle: &[u8]) -> Vec<usize> {
    let gram = (needle.len().ilog2() as usize).saturating_sub(1).clamp(2, 8);
    let bits = (needle.len().ilog2() + 6).clamp(12, 24);
    let slots = |bytes| {
        <[u8]>::iter(bytes).scan(0u64, move |recent, &byte| {
            *recent = *recent << 8 | u64::from(byte);
            Some(((*recent << (64 - 8 * gram)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize)
        })
    };
    let mut known = vec![0u8; 1 << bits];
    slots(needle).for_each(|slot| known[slot] = 1);
    let hits: Vec<u8> = slots(text).map(|slot| known[slot]).collect();

    let mut best: Vec<(usize, usize)> = Vec::new();
    let (stride, mut count) = (needle.len().div_ceil(2), 0);
    for from in (0..hits.len()).step_by(stride) {
        let mut peak = (0, 0);
        for at in from..hits.len().min(from + stride) {
            count += usize::from(hits[at]);
            count -= at.checked_sub(needle.len()).map_or(0, |left| usize::from(hits[left]));
            peak = if count > peak.0 { (count, at + 1) } else { peak };
        }
        if peak.0 > best.get(REGIONS - 1).map_or(0, |worst| worst.0) {
            best.insert(best.partition_point(|other| other.0 >= peak.0), peak);
            best.truncate(REGIONS);
        }
    }
    let top = best.first().map_or(0, |peak| peak.0);
    best.into_iter().filter(|peak| 2 * peak.0 >= top).map(|peak| peak.1).collect()
}

/// The best match that ends near `end`, and the runner-up there.
fn measure(text: &str, needle: &str, end: usize) -> Vec<Near> {
    let (bytes, pattern, slack) = (text.as_bytes(), needle.as_bytes(), needle.len() / 2 + 8);
    let window = end.saturating_sub(needle.len() + slack).min(text.len())..text.len().min(end + slack);
    let whole = |span: Range<usize>| floor_boundary(text, span.start)..ceil_boundary(text, span.end);
    if needle.len() > EXACT_BYTES {
        let tail_from = end.saturating_sub(slack + PROBE_BYTES).min(window.end);
        let tail = distances(&pattern[pattern.len() - PROBE_BYTES..], &bytes[tail_from..window.end]);
        let end = tail_from + lowest(&tail, end - tail_from);
        let head_to = end.min(end.saturating_sub(needle.len()) + slack + PROBE_BYTES).max(window.start);
        let span = whole(
            start_of(&pattern[..PROBE_BYTES], bytes, window.start..head_to, end.saturating_sub(needle.len()))
                ..end,
        );
        let Some(found) = text.get(span.clone()) else { return Vec::new() };
        let distance = fine_hunks(needle, found).iter().map(|hunk| hunk.old.len().max(hunk.new.len())).sum();
        return vec![Near { span, distance }];
    }
    let scores = distances(pattern, &bytes[window.clone()]);
    let best = lowest(&scores, end - window.start);
    // Moving a match's end costs about one edit a byte, so an end that costs much less belongs to another match.
    let rivals = (0..scores.len()).filter(|&at| at.abs_diff(best) > 2 * (scores[at] - scores[best]) + 2);
    let ends = [best]
        .into_iter()
        .chain(rivals.min_by_key(|&at| scores[at]))
        .filter(|&at| 2 * scores[at] <= needle.len());
    let place = |at: usize| {
        let end = window.start + at;
        let start = start_of(pattern, bytes, window.start..end, end.saturating_sub(needle.len()));
        Near { span: whole(start..end), distance: scores[at] }
    };
    ends.map(place).collect()
}

/// Where in `window` the best match of `pattern` starts.
fn start_of(pattern: &[u8], text: &[u8], window: Range<usize>, expected: usize) -> usize {
    let reversed = |bytes: &[u8]| bytes.iter().rev().copied().collect::<Vec<_>>();
    let scores = distances(&reversed(pattern), &reversed(&text[window.clone()]));
    window.end - lowest(&scores, window.end.saturating_sub(expected))
}

/// The index of the lowest score; of equals, the one closest to `expected`.
fn lowest(scores: &[usize], expected: usize) -> usize {
    (0..scores.len()).min_by_key(|&at| (scores[at], at.abs_diff(expected))).unwrap_or(0)
}
