//! The ways to take a write back, for an undo that must be carried over later ones.

use super::between::between;
use super::context::guarded_edits;
use super::splices::Change;
use crate::Unit;

/// Changes that each turn `after` into `before`, in the order to try them. `named` undoes the spans
/// that edits named: those are surest, but take in context that later work may have touched.
pub(crate) fn inverses(before: &str, after: &str, named: Option<Change>) -> Vec<Change> {
    let fine = between(after, before);
    // A bare insertion has no text of its own by which to know its place after a save.
    let mut framed = Change::default();
    for edit in guarded_edits(after, &fine, Unit::Utf8) {
        framed.push(edit.start..edit.end, &edit.replacement, 0);
    }
    named.map(|named| with_bare_insertions(after, &named)).into_iter().chain([fine, framed]).collect()
}

/// Text that comes back at the edge of its context must meet what was inserted there since, as a bare insertion does.
fn with_bare_insertions(text: &str, change: &Change) -> Change {
    let mut bare = Change::default();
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
