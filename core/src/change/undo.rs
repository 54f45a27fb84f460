//! Reverts a write while keeping later ones. The store and the workspace both undo this way.

use std::collections::HashMap;
use std::ops::Range;

use super::context::guarded_edits;
use super::endings::with_lf;
use super::splices::ChangeSet;
use super::text_diff::between;
use crate::{Result, Unit};

/// Maps each undone write to its undo, ignoring undos that were themselves undone. `undos` pairs each undo
/// with the write that it took back, newest first.
pub(crate) fn undone_by(undos: impl Iterator<Item = (u64, u64)>) -> HashMap<u64, u64> {
    let mut undone = HashMap::new();
    for (undo, target) in undos {
        if !undone.contains_key(&undo) {
            undone.entry(target).or_insert(undo);
        }
    }
    undone
}

/// A change set that reverts a write in the current text.
pub(crate) struct Reverted {
    pub(crate) change: ChangeSet,
    /// Whether its spans are those that the write's edits named, so that a later rebase may trust them.
    #[cfg_attr(not(feature = "store"), expect(dead_code, reason = "only the store records it"))]
    pub(crate) is_exact: bool,
}

/// Reverts, in `now`, the write that turned `before` into `after`. None if later writes conflict with it.
///
/// `exact` is the inverse of the write's edits, if they named spans. `rebase` moves a change set from `after` to `now`.
pub(crate) fn revert(
    (before, after, now): (&str, &str, &str),
    exact: Option<ChangeSet>,
    mut rebase: impl FnMut(&ChangeSet) -> Result<Option<ChangeSet>>,
) -> Result<Option<Reverted>> {
    let has_exact = exact.is_some();
    for (rank, inverse) in inverses(before, after, exact).iter().enumerate() {
        if let Some(change) = rebase(inverse)?.and_then(|rebased| fitted([after, now], inverse, &rebased)) {
            return Ok(Some(Reverted { change, is_exact: has_exact && rank == 0 }));
        }
    }
    Ok(None)
}

/// Change sets that each turn `after` into `before`, in the order to try them. `exact` inverts the spans that the edits
/// named: it is the most reliable, but includes context that later writes may have touched.
fn inverses(before: &str, after: &str, named: Option<ChangeSet>) -> Vec<ChangeSet> {
    let fine = between(after, before);
    // A bare insertion has no text by which to find its place after a save, so also try it with context.
    let mut framed = ChangeSet::default();
    for edit in guarded_edits(after, &fine, Unit::Utf8) {
        framed.push(edit.start..edit.end, &edit.replacement, 0);
    }
    named.map(|named| with_bare_insertions(after, &named)).into_iter().chain([fine, framed]).collect()
}

/// Strips the context from splices that only add text at one edge, so they conflict with later insertions there.
fn with_bare_insertions(text: &str, change: &ChangeSet) -> ChangeSet {
    let mut bare = ChangeSet::default();
    for splice in change.splices() {
        let (old, kept) = (splice.old.clone(), text.get(splice.old).unwrap_or_default());
        match (splice.new.strip_prefix(kept), splice.new.strip_suffix(kept)) {
            (Some(added), _) => bare.push(old.end..old.end, added, 0),
            (_, Some(added)) => bare.push(old.start..old.start, added, 0),
            _ => bare.push(old, splice.new, 0),
        }
    }
    bare
}

/// Adapts a rebased inverse to the current text's line endings. None if it would restore lines next to lines that were
/// reindented since, or after new text on the same line, since they would land outside their block.
fn fitted([then, now]: [&str; 2], inverse: &ChangeSet, rebased: &ChangeSet) -> Option<ChangeSet> {
    let mut fitted = ChangeSet::default();
    for (own, splice) in inverse.splices().zip(rebased.splices()) {
        if !splice.new.contains('\n') {
            fitted.push(splice.old, splice.new, 0);
            continue;
        }
        let [(margins_then, crlf_then), (margins_now, crlf_now)] =
            [(then, &own.old), (now, &splice.old)].map(|(text, span)| surroundings(text, span));
        let is_indented_anew = |(then, now): (&&str, &&str)| then != now && then.trim() == now.trim();
        let margin = |line: &str| line.len() - line.trim_start().len();
        let [lead_then, lead_now] = [&then[..own.old.start], &now[..splice.old.start]]
            .map(|text| text.rsplit('\n').next().unwrap_or_default());
        if lead_then != lead_now && (lead_then.trim().is_empty() || margin(lead_then) != margin(lead_now))
            || margins_then
                .iter()
                .zip(&margins_now)
                .any(|pair| margin(pair.0) != margin(pair.1) && is_indented_anew(pair))
        {
            return None;
        }
        let new = match crlf_then.zip(crlf_now) {
            Some((false, true)) => with_lf(splice.new).replace('\n', "\r\n").into(),
            Some((true, false)) => with_lf(splice.new),
            _ => splice.new.into(),
        };
        fitted.push(splice.old, &new, 0);
    }
    (inverse.splices().len() == rebased.splices().len()).then_some(fitted)
}

/// The non-blank lines before a span, at its start and at its end; and whether the nearest line break is a CRLF.
fn surroundings<'t>(text: &'t str, span: &Range<usize>) -> ([&'t str; 3], Option<bool>) {
    let start_of = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let filled = |line: &&str| !line.trim().is_empty();
    let from = |at: usize| text[start_of(at)..].lines().find(filled).unwrap_or_default();
    let before = text[..start_of(span.start)].lines().rfind(filled).unwrap_or_default();
    let end = text[span.start..].find('\n').map(|end| span.start + end).or(text[..span.start].rfind('\n'));
    ([before, from(span.start), from(span.end)], end.map(|end| text[..end].ends_with('\r')))
}
