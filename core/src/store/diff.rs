//! A slot as a file: its name in an export, and its diff.

use super::Slot;
use super::state::{State, TEXTS};
use crate::change::Change;
use crate::change::between::line_hunks;
use crate::change::unified::unified;
use crate::{DiffOptions, json};

/// The file of each of an app's texts.
pub(super) const FILES: [&str; TEXTS] = ["ui.html", "manifest.json", "SKILL.md", "description.txt"];

/// A slot's path in an export, so that a diff applies to one.
pub(super) fn file_path(name: &str, slot: Slot) -> String {
    format!("{name}/{}", FILES[slot as usize])
}

pub(super) fn slot_diff(name: &str, slot: Slot, old: &State, new: &State, context: usize) -> String {
    let [old, new] = [old, new].map(|state| match slot {
        Slot::Manifest => std::borrow::Cow::Owned(json::pretty(state.text(slot))),
        _ => state.text(slot).into(),
    });
    let mut change = Change::default();
    line_hunks(&old, &new).into_iter().for_each(|hunk| change.push(hunk.old, &new[hunk.new], 0));
    unified(&old, &change, &DiffOptions { path: file_path(name, slot), context })
}
