//! A change to one file, as hunks that a person can accept one by one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::git_diff::{REGULAR, binary_files, git_header};
use super::results::FileAction;
use crate::change::ChangeSet;
use crate::change::text_diff::by_lines;
use crate::change::unified::{Replaced, each_hunk, file_names, replaced_lines};
use crate::text::quote::quote;
use crate::{DiffOptions, Error, Result};

/// One part of a change, which is accepted or rejected as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffHunk {
    /// What `hunks` picks it by.
    pub id: String,
    /// Its lines of the unified diff. For a move or a new mode, the lines that say so.
    pub diff: String,
}

/// What a change would do to one file, or to one text of an app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileDiff {
    /// Where it is after the change, or is until it is deleted.
    pub path: String,
    /// What becomes of it.
    pub action: FileAction,
    /// The parts of its change. Creating or deleting it is one.
    pub hunks: Vec<DiffHunk>,
    /// Where it is now, if it moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Its text now, if it has one that changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_text: Option<String>,
    /// Its text as it would be, if it has one that changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_text: Option<String>,
    /// The SHA-256 of a file's bytes now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_sha256: Option<String>,
    /// The SHA-256 that they would have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_sha256: Option<String>,
    /// Its mode as git writes it, unless that is 100644.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_mode: Option<String>,
    /// The mode that it would have, in the same way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_mode: Option<String>,
}

/// What was accepted of one file's change.
pub(crate) struct Accepted<'a> {
    pub(crate) file: &'a FileDiff,
    /// Whether the hunk for the file itself is: the one that creates, deletes or moves it, or sets its mode.
    pub(crate) has_file_hunk: bool,
    /// The other hunks, as a change to `old_text`.
    pub(crate) change: ChangeSet,
}

/// A person's choice among the hunks of a change.
pub(crate) struct Choice<'a> {
    pub(crate) accepted: Vec<Accepted<'a>>,
    pub(crate) rejected: Vec<(&'a FileDiff, &'a DiffHunk)>,
}

impl FileDiff {
    /// A file with these paths and texts before and after, and no hunks yet.
    pub(crate) fn new(paths: [Option<&str>; 2], [old_text, new_text]: [Option<String>; 2]) -> Self {
        let action = match paths {
            [None, _] => FileAction::Created,
            [_, None] => FileAction::Deleted,
            [from, to] if from == to => FileAction::Edited,
            _ => FileAction::Moved,
        };
        Self {
            path: paths[1].or(paths[0]).unwrap_or_default().to_owned(),
            action,
            hunks: Vec::new(),
            moved_from: paths[0].filter(|_| action == FileAction::Moved).map(str::to_owned),
            old_text,
            new_text,
            old_sha256: None,
            new_sha256: None,
            old_mode: None,
            new_mode: None,
        }
    }

    pub(crate) fn paths(&self) -> [Option<&str>; 2] {
        let path = Some(&*self.path);
        match self.action {
            FileAction::Created => [None, path],
            FileAction::Deleted => [path, None],
            FileAction::Edited => [path, path],
            FileAction::Moved => [self.moved_from.as_deref().or(path), path],
        }
    }

    pub(super) fn modes(&self) -> [&str; 2] {
        [&self.old_mode, &self.new_mode].map(|mode| mode.as_deref().unwrap_or(REGULAR))
    }

    /// Whether its bytes change in a way that its texts do not show.
    pub(super) fn is_binary(&self) -> bool {
        self.old_sha256 != self.new_sha256 && self.old_text == self.new_text
    }

    /// Returns its diff, and calls `visit` on each hunk with the lines that it replaces; none for the file's own hunk.
    fn render(&self, mut visit: impl FnMut(DiffHunk, Option<&[Replaced]>)) -> String {
        let paths @ [from, to] = self.paths();
        let hunk = |diff: &str| {
            // An id depends on its hunk, so one from another proposal picks nothing that was not shown.
            let unshown = self.new_sha256.as_deref().filter(|_| self.is_binary()).unwrap_or_default();
            let seed = twox_hash::XxHash3_64::oneshot([&self.path, unshown].concat().as_bytes());
            let id =
                format!("h{:012x}", twox_hash::XxHash3_64::oneshot_with_seed(seed, diff.as_bytes()) >> 16);
            DiffHunk { id, diff: diff.to_owned() }
        };
        let mut diff = git_header(paths, self.modes());
        if self.is_binary() {
            diff += &binary_files(from.unwrap_or(&self.path), &self.path);
        }
        let [old, new] = [&self.old_text, &self.new_text].map(|text| text.as_deref().unwrap_or_default());
        let (replaced, stays) = (replaced_lines(old, &by_lines(old, new)), from.and(to).is_some());
        if replaced.is_empty() || stays && (from != to || self.old_mode != self.new_mode) {
            visit(hunk(&diff), None);
        }
        diff.extend((!replaced.is_empty()).then(|| file_names(paths)));
        each_hunk(old, &replaced, DiffOptions::default().context, |text, lines| {
            diff += text;
            visit(hunk(text), stays.then_some(lines));
        });
        diff
    }

    /// Fills in the hunks of these files, and returns their diff.
    pub(crate) fn add_hunks(files: &mut [Self]) -> String {
        let add = |file: &mut Self| {
            let mut hunks = Vec::new();
            let diff = file.render(|hunk, _| hunks.push(hunk));
            file.hunks = hunks;
            diff
        };
        files.iter_mut().map(add).collect()
    }

    /// Splits the files' hunks by whether `ids` has them; without `ids` all are accepted. The files come from outside,
    /// so they must still give exactly the `diff` and the hunks that were shown.
    pub(crate) fn choose<'a>(files: &'a [Self], diff: &str, ids: Option<&[String]>) -> Result<Choice<'a>> {
        let picked = ids.map(|ids| ids.iter().map(String::as_str).collect::<std::collections::HashSet<_>>());
        let (mut unknown, mut rendered) = (picked.clone().unwrap_or_default(), String::new());
        let (mut choice, mut is_intact) = (Choice { accepted: Vec::new(), rejected: Vec::new() }, true);
        for file in files {
            let (mut own, mut shown) =
                (Accepted { file, has_file_hunk: false, change: ChangeSet::default() }, file.hunks.iter());
            rendered += &file.render(|hunk, lines| {
                let Some(hunk) = shown.next().filter(|shown| **shown == hunk) else {
                    return is_intact = false;
                };
                unknown.remove(&*hunk.id);
                match lines {
                    _ if picked.as_ref().is_some_and(|ids| !ids.contains(&*hunk.id)) => {
                        choice.rejected.push((file, hunk))
                    }
                    Some(lines) => {
                        lines.iter().for_each(|part| own.change.push(part.start..part.end, &part.new, 0))
                    }
                    None => own.has_file_hunk = true,
                }
            });
            is_intact &= shown.next().is_none();
            choice.accepted.extend((own.has_file_hunk || own.change.splices().len() > 0).then_some(own));
        }
        if !is_intact || rendered != diff {
            return Err(Error::invalid(
                "This proposal was altered: its texts no longer give its diff. Prepare the call again.",
            ));
        }
        unknown.into_iter().min().map_or(Ok(choice), |id| {
            Err(Error::invalid(format!(
                "`hunks` has {}, which is not the `id` of a hunk of this diff. A file may have changed since its hunks were shown.",
                quote(id)
            )))
        })
    }
}
