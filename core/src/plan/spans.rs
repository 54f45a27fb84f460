//! The rules for intents that name a span: valid offsets, no overlap, and a guard that holds.

use std::borrow::Cow;
use std::ops::Range;

use crate::Unit;
use crate::change::ChangeSet;
use crate::edit::intent::{Miss, SpanIntent};
use crate::error::MAX_PROBLEMS;
use crate::sort::sort_by_numbers;
use crate::text::Text;
use crate::text::offsets::{BadOffset, Offset};

/// The change set of the valid intents, and the index and miss of each other one, in reporting order.
pub(super) fn place(
    text: Text<'_>,
    intents: &[SpanIntent<'_>],
    unit: Unit,
) -> (ChangeSet, Vec<(usize, Miss)>) {
    let (mut edits, start) = (Cow::from(intents), |edit: &SpanIntent<'_>| edit.locator.offsets.start);
    if !edits.is_sorted_by_key(start) {
        sort_by_numbers(edits.to_mut(), |edit| [start(edit).0, 0]);
    }
    // Only spans that overlap or run backwards need their offsets sorted first.
    let offsets = edits.iter().flat_map(|edit| [edit.locator.offsets.start, edit.locator.offsets.end]);
    let mut tangled = (!offsets.clone().is_sorted())
        .then(|| text.positions(&offsets.collect::<Vec<_>>(), unit).into_iter());
    let mut walker = text.walker(unit);
    let mut position = |offset| tangled.as_mut().and_then(Iterator::next).unwrap_or_else(|| walker(offset));

    let inserted = edits.iter().map(|edit| edit.replacement.len()).sum();
    let mut change = ChangeSet::with_capacity(edits.len(), inserted);
    let mut misses = Vec::new();
    // The first edit with the latest start so far, and the one that reaches furthest.
    let (mut latest, mut furthest) = (None, (0, 0));
    for edit in edits.iter() {
        let (index, offsets) = (edit.index, &edit.locator.offsets);
        let span = match locate(offsets, [position(offsets.start), position(offsets.end)]) {
            Ok(span) => span,
            Err(miss) => {
                misses.push((index, miss));
                continue;
            }
        };
        let clash = match (latest, furthest) {
            (Some((start, other)), _) if start == span.start => {
                Some((index, Miss::SharedStart { with: other }))
            }
            (_, (end, other)) if span.start < end => {
                Some((index.max(other), Miss::Overlap { with: index.min(other) }))
            }
            _ => None,
        };
        if latest.is_none_or(|(start, _)| start != span.start) {
            latest = Some((span.start, index));
        }
        if span.end > furthest.0 {
            furthest = (span.end, index);
        }
        misses.extend(clash);
        // Overlapping spans could each be the whole text, so only those that will be shown are read.
        if clash.is_some() && misses.len() > MAX_PROBLEMS {
            continue;
        }
        if !edit.locator.holds(text.slice(span.clone())) {
            misses.push((index, Miss::Guard));
        } else if clash.is_none() {
            change.push(span, edit.replacement, index);
        }
    }
    if !misses.is_empty() {
        sort_by_numbers(&mut misses, |&(index, miss)| [index, rank(miss).into()]);
        misses.dedup_by_key(|&mut (index, _)| index);
        sort_by_numbers(&mut misses, |&(_, miss)| [rank(miss).into(), 0]);
    }
    (change, misses)
}

#[inline]
fn locate(offsets: &Range<Offset>, ends: [Result<usize, BadOffset>; 2]) -> Result<Range<usize>, Miss> {
    match ends {
        _ if offsets.start > offsets.end => Err(Miss::Backwards),
        [Ok(start), Ok(end)] => Ok(start..end),
        [Err(bad), _] => Err(Miss::Offset(offsets.start, bad)),
        [_, Err(bad)] => Err(Miss::Offset(offsets.end, bad)),
    }
}

/// Bad ranges are reported first, then overlaps, then guards.
fn rank(miss: Miss) -> u8 {
    match miss {
        Miss::Backwards | Miss::Offset(..) => 0,
        Miss::SharedStart { .. } | Miss::Overlap { .. } => 1,
        _ => 2,
    }
}
