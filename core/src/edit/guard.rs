//! The rules for edits that name a span: valid offsets, no overlap, and a guard that holds.

use std::ops::Range;

use crate::change::Change;
use crate::error::MAX_PROBLEMS;
use crate::text::Text;
use crate::text::hash::has_hash;
use crate::text::offsets::BadOffset;
use crate::{RangeEdit, TextEdit, Unit};

/// A guarded or RANGE edit.
pub(crate) trait Guarded {
    fn offsets(&self) -> Range<usize>;
    fn holds(&self, span: Text<'_>) -> bool;
    fn replacement(&self) -> &str;
}

impl<S: AsRef<str>> Guarded for TextEdit<S> {
    fn offsets(&self) -> Range<usize> {
        self.start..self.end
    }

    fn holds(&self, span: Text<'_>) -> bool {
        span.equals(self.expected.as_ref())
    }

    fn replacement(&self) -> &str {
        self.replacement.as_ref()
    }
}

impl Guarded for RangeEdit {
    fn offsets(&self) -> Range<usize> {
        self.offset..self.offset.saturating_add(self.length)
    }

    fn holds(&self, span: Text<'_>) -> bool {
        has_hash(span, &self.expect_hash)
    }

    fn replacement(&self) -> &str {
        &self.new_string
    }
}

/// The rule that an edit breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Backwards,
    Offset(usize, BadOffset),
    SharedStart { with: usize },
    Overlap { with: usize },
    Guard,
}

impl Fault {
    /// Bad ranges are reported first, then overlaps, then guards.
    fn rank(self) -> u8 {
        match self {
            Self::Backwards | Self::Offset(..) => 0,
            Self::SharedStart { .. } | Self::Overlap { .. } => 1,
            Self::Guard => 2,
        }
    }
}

/// The change that the sound edits make, and the fault of each of the others.
pub(crate) struct Checked {
    pub(crate) change: Change,
    /// By input index, in the order in which they are reported.
    pub(crate) faults: Vec<(usize, Fault)>,
}

/// Checks edits, each given with its index in the input, in rising order of that index.
pub(crate) fn check<'e, G: Guarded + 'e>(
    text: Text<'_>,
    edits: impl Iterator<Item = (usize, &'e G)>,
    unit: Unit,
) -> Checked {
    let mut edits: Vec<_> = edits.collect();
    edits.sort_by_key(|(_, edit)| edit.offsets().start);
    let mut offsets = Vec::with_capacity(2 * edits.len());
    edits.iter().for_each(|(_, edit)| offsets.extend([edit.offsets().start, edit.offsets().end]));
    let positions = text.positions(&offsets, unit);

    let inserted = edits.iter().map(|(_, edit)| edit.replacement().len()).sum();
    let mut change = Change::with_capacity(edits.len(), inserted);
    let mut faults = Vec::new();
    // The first edit with the latest start so far, and the one that reaches furthest.
    let (mut latest, mut furthest) = (None, (0, 0));
    for (&(index, edit), ends) in edits.iter().zip(positions.as_chunks::<2>().0) {
        let span = match locate(edit.offsets(), *ends) {
            Ok(span) => span,
            Err(fault) => {
                faults.push((index, fault));
                continue;
            }
        };
        let clash = match (latest, furthest) {
            (Some((start, other)), _) if start == span.start => {
                Some((index, Fault::SharedStart { with: other }))
            }
            (_, (end, other)) if span.start < end => {
                Some((index.max(other), Fault::Overlap { with: index.min(other) }))
            }
            _ => None,
        };
        if latest.is_none_or(|(start, _)| start != span.start) {
            latest = Some((span.start, index));
        }
        if span.end > furthest.0 {
            furthest = (span.end, index);
        }
        faults.extend(clash);
        // Overlapping spans could each be the whole text, so only those that will be shown are read.
        if clash.is_some() && faults.len() > MAX_PROBLEMS {
            continue;
        }
        if !edit.holds(text.slice(span.clone())) {
            faults.push((index, Fault::Guard));
        } else if clash.is_none() {
            change.push(span, edit.replacement(), index);
        }
    }
    if !faults.is_empty() {
        faults.sort_by_key(|&(index, fault)| (index, fault.rank()));
        faults.dedup_by_key(|&mut (index, _)| index);
        faults.sort_by_key(|&(_, fault)| fault.rank());
    }
    Checked { change, faults }
}

#[inline]
fn locate(offsets: Range<usize>, ends: [Result<usize, BadOffset>; 2]) -> Result<Range<usize>, Fault> {
    match ends {
        _ if offsets.start > offsets.end => Err(Fault::Backwards),
        [Ok(start), Ok(end)] => Ok(start..end),
        [Err(bad), _] => Err(Fault::Offset(offsets.start, bad)),
        [_, Err(bad)] => Err(Fault::Offset(offsets.end, bad)),
    }
}

/// The positions of one span, if its offsets are valid.
pub(crate) fn span_of(text: &str, offsets: Range<usize>, unit: Unit) -> Option<Range<usize>> {
    let ends = Text::Utf8(text).positions(&[offsets.start, offsets.end], unit);
    locate(offsets, [ends[0], ends[1]]).ok()
}
