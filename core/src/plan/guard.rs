//! Turns the unguarded replacements that linters and compilers give into guarded edits.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::change::ChangeSet;
use crate::change::context::guarded_edits;
use crate::diagnose::Fact;
use crate::error::MAX_PROBLEMS;
use crate::messages::{MessageTerms, sentence};
use crate::text::Text;
use crate::text::offsets::Offset;
use crate::{Error, Problem, Reason, Result, TextEdit, Unit, limits};

/// Replaces `start..end` of a text, with nothing to show that it is the right text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TextSplice {
    /// Offset in the text, from 0.
    pub start: usize,
    /// Offset after the span; `start` to insert.
    pub end: usize,
    /// The literal new text.
    pub replacement: String,
}

impl TextSplice {
    /// The splice that replaces these offsets.
    pub fn new(offsets: Range<usize>, replacement: impl Into<String>) -> Self {
        Self { start: offsets.start, end: offsets.end, replacement: replacement.into() }
    }
}

/// What becomes of a splice that overlaps one before it in the list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Overlaps {
    /// The call is refused.
    #[default]
    Refuse,
    /// It is left out.
    Skip,
}

/// Options of [`guard_edits`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SpliceOptions {
    /// What offsets count, in and out.
    pub unit: Unit,
    /// What becomes of a splice that overlaps one before it in the list. Default: refuse.
    pub overlaps: Overlaps,
}

/// What [`guard_edits`] returns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GuardedSplices {
    /// The guarded edits, by offset.
    pub edits: Vec<TextEdit>,
    /// The places in the input of the splices that were left out.
    pub skipped: Vec<usize>,
}

/// Guarded edits that make `splices` to `text`. Insertions at one place keep their order, and go
/// before a replacement that starts there.
///
/// # Errors
/// A bad range, or an overlap that is not to be skipped.
pub fn guard_edits(text: &str, splices: &[TextSplice], options: &SpliceOptions) -> Result<GuardedSplices> {
    let (source, unit) = (Text::Utf8(text), options.unit);
    limits::check_text("The text", source)?;
    limits::check_count("splices", splices.len(), limits::EDITS)?;
    let offsets = |index: usize| Offset(splices[index].start)..Offset(splices[index].end);
    let ends: Vec<_> = splices.iter().flat_map(|splice| [splice.start, splice.end].map(Offset)).collect();
    let positions = source.positions(&ends, unit);
    let spans = (0..splices.len()).map(|index| {
        let bad =
            |end: usize| positions[end].map_err(|bad| Fact::BadOffset(ends[end], bad.explain(source, unit)));
        match splices[index].start <= splices[index].end {
            true => bad(2 * index).and_then(|start| Ok(start..bad(2 * index + 1)?)),
            false => Err(Fact::Backwards(offsets(index))),
        }
        .map_err(|fact| sentence(&fact, &MessageTerms::OWN))
    });
    let arranged = Arranged::new(valid_spans(spans)?);
    if options.overlaps == Overlaps::Refuse {
        arranged.refuse_overlaps(|index, with| {
            let overlap = Fact::Overlap { span: offsets(index), with, other: offsets(with) };
            format!("{} Or set `overlaps` to \"skip\".", sentence(&overlap, &MessageTerms::OWN))
        })?;
    }
    let change = arranged.change(text, |index| &splices[index].replacement)?;
    let skipped = arranged.overlapping.iter().map(|&(index, _)| index).collect();
    Ok(GuardedSplices { edits: guarded_edits(text, &change, unit), skipped })
}

/// Collects the spans, or fails with a refusal that lists the first few bad ones.
pub(super) fn valid_spans(
    spans: impl Iterator<Item = Result<Range<usize>, String>>,
) -> Result<Vec<Range<usize>>> {
    let (mut valid, mut problems) = (Vec::new(), Vec::new());
    for (index, span) in spans.enumerate() {
        match span {
            Ok(span) => valid.push(span),
            Err(message) => problems.push(Problem::new(index, Reason::InvalidRange, message)),
        }
        // Each explanation costs a pass over the text, so stop early.
        if problems.len() == MAX_PROBLEMS {
            break;
        }
    }
    let count = problems.len();
    if count == 0 { Ok(valid) } else { Err(Error::of_edits(problems, count)) }
}

/// Spans sorted by position, without those that overlap one earlier in the input.
pub(super) struct Arranged {
    /// For each start and end, the input indices of the splices with that span.
    kept: BTreeMap<(usize, usize), Vec<usize>>,
    /// Each splice that is left out, and one that it overlaps.
    overlapping: Vec<(usize, usize)>,
}

impl Arranged {
    pub(super) fn new(spans: Vec<Range<usize>>) -> Self {
        let mut arranged = Self { kept: BTreeMap::new(), overlapping: Vec::new() };
        for (index, span) in spans.into_iter().enumerate() {
            match arranged.kept.range(..(span.end, 0)).next_back() {
                Some((&(_, end), others)) if end > span.start => {
                    arranged.overlapping.push((index, others[0]))
                }
                _ => arranged.kept.entry((span.start, span.end)).or_default().push(index),
            }
        }
        arranged
    }

    pub(super) fn refuse_overlaps(&self, explain: impl Fn(usize, usize) -> String) -> Result<()> {
        let problem = |&(index, with): &_| Problem::new(index, Reason::Overlap, explain(index, with));
        let problems: Vec<_> = self.overlapping.iter().take(MAX_PROBLEMS).map(problem).collect();
        if problems.is_empty() { Ok(()) } else { Err(Error::of_edits(problems, self.overlapping.len())) }
    }

    pub(super) fn change<'a>(&self, text: &str, new: impl Fn(usize) -> &'a str) -> Result<ChangeSet> {
        let inserted = self.kept.values().flatten().map(|&index| new(index).len()).sum();
        limits::check_bytes("The edited text", inserted, limits::TEXT_BYTES)?;
        let (mut change, mut latest) = (ChangeSet::default(), None);
        for (&(start, end), indices) in &self.kept {
            for &index in indices {
                match latest.replace(start) == Some(start) {
                    true => change.extend_last(end, new(index), index),
                    false => change.push(start..end, new(index), index),
                }
            }
        }
        change.check_result(Text::Utf8(text), limits::TEXT_BYTES)?;
        Ok(change)
    }
}
