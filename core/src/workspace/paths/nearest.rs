//! Refuses a path that is missing or outside the root, and suggests the nearest ones that exist.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::policy::PathAccess;
use super::resolve::{Resolved, probe};
use crate::fs::tree::{FileKind, split};
use crate::text::quote::{cut, quote_path};
use crate::workspace::backend::{EntryKind, Purpose, WalkControl, Wanted};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::refusals::{about, refused};
use crate::{Error, Reason, Result};

/// How many paths are compared with a missing one to find the nearest.
const MOST_COMPARED: usize = 20_000;

impl WorkspaceInner {
    pub(super) fn outside(&self, sent: &str) -> Error {
        let root = self.files.root().map(|root| format!(" {}", quote_path(&root.to_string_lossy())));
        let hint =
            self.match_by_suffix(sent).map(|path| format!(" The nearest path is {}.", quote_path(&path)));
        let (root, hint) = (root.unwrap_or_default(), hint.unwrap_or_default());
        refused(
            sent,
            format_args!(
                "leads outside the root{root}.{hint} Send a path from the root, to a file under it."
            ),
        )
    }

    /// A suffix of an outside path that fits under the root, as when a model assumes that the root is `/workspace`.
    fn match_by_suffix(&self, sent: &str) -> Option<String> {
        self.files.prefetch(Wanted::Tree { folder: "", purpose: Purpose::Hint });
        let rests =
            sent.match_indices('/').map(|(at, _)| &sent[at + 1..]).filter(|_| sent.starts_with(['/', '.']));
        // This only adds a hint to a refusal, so a path that fails is skipped.
        let places = rests
            .filter(|rest| !rest.starts_with(['/', '.']))
            .take(32)
            .filter_map(|rest| self.resolve(rest, PathAccess::Read).ok());
        let is_near = |at: &Resolved| {
            at.kind != FileKind::Absent || at.new_from > 0 && !at.path[at.new_from..].contains('/')
        };
        places.filter(is_near).min_by_key(|at| at.kind == FileKind::Absent).map(|at| at.path)
    }

    pub(crate) fn not_found(&self, sent: &str, at: &Resolved, has_hint: bool) -> Error {
        // The file is known to be missing, so a failed walk costs only the hint.
        let nearest = if has_hint { self.nearest(&at.path).unwrap_or_default() } else { Vec::new() };
        let hint = match (&at.obstacle, &nearest[..]) {
            (Some(file), _) => format!("{} is a file, not a folder.", quote_path(file)),
            (None, []) => "No path is like it: list what there is, or create it.".to_owned(),
            (None, [path]) => format!("The nearest path is {path}."),
            (None, paths) => format!("The nearest paths are {}.", paths.join(", ")),
        };
        about(Reason::FileNotFound, sent, format_args!("does not exist. {hint}"))
    }

    /// Up to three paths whose names, and then whose folders, are most like those of `path`.
    pub(crate) fn nearest(&self, path: &str) -> Result<Vec<String>> {
        let (sent, path) = (path, &path.replace('\\', "/"));
        let parts = |path: &str| [split(path).0, split(path).1].map(|part| cut(part, 200).to_lowercase());
        let ([folder, name], compared) = (parts(path), AtomicUsize::new(0));
        let compare = |other: &str, kind| {
            let [other_folder, other_name] = parts(other);
            let likeness = strsim::normalized_damerau_levenshtein(&name, &other_name);
            let score = || 3.0 * likeness + strsim::normalized_levenshtein(&folder, &other_folder);
            let is_near = kind != EntryKind::Special && likeness >= 0.65 && other != sent;
            let goes_on = compared.fetch_add(1, Ordering::Relaxed) < MOST_COMPARED;
            (
                if goes_on { WalkControl::Continue } else { WalkControl::Stop },
                is_near.then(|| (score(), quote_path(other))),
            )
        };
        let (mut found, own) = (self.collect_visible("", compare)?, split(path).0);
        if compared.swap(0, Ordering::Relaxed) > MOST_COMPARED
            && !own.is_empty()
            && probe(own, &|path| self.files.kind(path))? == FileKind::Folder
        {
            found.extend(self.collect_visible(own, compare)?);
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        found.dedup();
        Ok(found.into_iter().take(3).map(|(_, path)| path).collect())
    }
}
