//! Presents a slot as a file, for exports and diffs.

use std::borrow::Cow;

use super::Slot;
use super::history::state::{State, TEXTS};
use crate::change::text_diff::by_lines;
use crate::change::unified::unified;
use crate::fs::names::windows_flaw;
use crate::{DiffOptions, json};

/// The file name for each of an app's texts.
pub(super) const FILES: [&str; TEXTS] = ["ui.html", "manifest.json", "SKILL.md", "description.txt"];

/// An app's folder in an export. Names that Windows reserves, like `con`, get a `_`, which no app name has.
pub(super) fn folder_name(name: &str) -> String {
    if windows_flaw(name).is_some() { format!("{name}_") } else { name.to_owned() }
}

/// A slot's path in an export. Diffs use it too, so that they apply to an export.
pub(super) fn file_path(name: &str, slot: Slot) -> String {
    format!("{}/{}", folder_name(name), FILES[slot as usize])
}

/// A slot's text as it is exported: the manifest is pretty-printed.
pub(super) fn file_text(state: &State, slot: Slot) -> Cow<'_, str> {
    match slot {
        Slot::Manifest => json::pretty(state.text(slot)).into(),
        _ => state.text(slot).into(),
    }
}

pub(super) fn slot_diff(name: &str, slot: Slot, old: &State, new: &State) -> String {
    let (old, new) = (file_text(old, slot), file_text(new, slot));
    let options = DiffOptions { path: file_path(name, slot), ..DiffOptions::default() };
    unified(&old, &by_lines(&old, &new), &options)
}
