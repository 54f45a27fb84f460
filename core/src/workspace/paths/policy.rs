//! Which paths are off limits. Names are compared as the most lenient file system would, ignoring case, Unicode form
//! and invisible characters.

use unicode_normalization::UnicodeNormalization;

use super::globs::Globs;
use crate::Result;
use crate::fs::names::windows_flaw;
use crate::fs::steps::{OWN_PREFIX, is_token};
use crate::text::quote::{is_invisible, quote};
use crate::workspace::refusals::refused;

const REPOSITORIES: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// What a call does to a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathAccess {
    Read,
    Write,
}

pub(crate) struct Policy {
    deny: Globs,
    /// A `state_dir` that lies under the root, folded.
    state: Option<String>,
}

impl Policy {
    pub(crate) fn new(state: Option<&str>) -> Self {
        Self { deny: Globs::default(), state: state.map(fold) }
    }

    pub(crate) fn denying<'a>(&self, globs: impl Iterator<Item = &'a String>) -> Result<Self> {
        Ok(Self { deny: Globs::new("deny", globs.map(|glob| fold(glob)))?, state: self.state.clone() })
    }

    pub(crate) fn without_denials(&self) -> Self {
        Self { deny: Globs::default(), state: self.state.clone() }
    }

    pub(super) fn denies_any(&self) -> bool {
        !self.deny.is_empty()
    }

    pub(crate) fn denies(&self, path: &str, is_folder: bool) -> bool {
        self.denies_any() && self.deny.cover(&fold(path), is_folder)
    }

    /// Whether a list leaves it out.
    pub(crate) fn hides(&self, path: &str, is_folder: bool) -> bool {
        self.objection(path, is_folder, PathAccess::Write).is_some()
    }

    /// Refuses `sent`, which leads to or through `path`, if that is off limits.
    pub(crate) fn check(&self, sent: &str, path: &str, is_folder: bool, usage: PathAccess) -> Result<()> {
        self.objection(path, is_folder, usage).map_or(Ok(()), |objection| Err(refused(sent, objection)))
    }

    fn objection(&self, path: &str, is_folder: bool, usage: PathAccess) -> Option<&'static str> {
        let path = fold(path);
        let in_state = |state: &String| {
            path.strip_prefix(state).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if path.split('/').any(is_own) || self.state.as_ref().is_some_and(in_state) {
            Some("is part of the workspace's own state. `history` and `diff_change` show what that holds.")
        } else if usage == PathAccess::Write && path.split('/').any(|name| REPOSITORIES.contains(&name)) {
            Some(
                "is inside a repository's own folder, such as `.git`, which only its own program may write to.",
            )
        } else {
            self.deny.cover(&path, is_folder).then_some("is denied in this workspace. Leave it alone.")
        }
    }
}

fn fold(path: &str) -> String {
    match path.is_ascii() {
        true => path.to_ascii_lowercase(),
        false => path
            .chars()
            .filter(|&c| !is_invisible(c))
            .flat_map(char::to_uppercase)
            .flat_map(char::to_lowercase)
            .nfc()
            .collect(),
    }
}

/// A state folder, at any depth since roots can nest, or a commit's temporary file.
fn is_own(name: &str) -> bool {
    name.strip_prefix(OWN_PREFIX)
        .is_some_and(|rest| rest.is_empty() || rest.split('-').nth(1).is_some_and(is_token))
}

/// Whether a journal may name this path. Anyone can put a journal into a repository.
pub(crate) fn is_plain(path: &str) -> bool {
    let is_odd = |name: &str| {
        matches!(name, "" | "." | "..")
            || REPOSITORIES.contains(&name)
            || is_own(name)
            || cfg!(windows) && windows_flaw(name).is_some()
    };
    !fold(path).split('/').any(is_odd)
}

/// Why a new name is refused, if it is far more likely a mistake than intended.
pub(super) fn unlikely_name(name: &str) -> Option<String> {
    let cause = match name.as_bytes() {
        b"~" | b"$HOME" => "that is not expanded",
        b"file:" => "it is part of a URI",
        [b' ', ..] | [.., b' '] | [b'"', .., b'"'] | [b'`', .., b'`'] | [b'\'', .., b'\''] => {
            "it has a space or quotes around it"
        }
        [letter, b':'] if letter.is_ascii_alphabetic() => "a drive lies outside the root",
        [b'*', b'*', ..] | [.., b'*'] => "it has stars around it",
        _ if has_remark(name) => "a remark or a date follows its extension",
        _ if name.contains('\\') => "folders are separated by `/`",
        _ if name.contains(char::is_control) => "it has a control character",
        _ => return None,
    };
    Some(format!("would make the name {}: {cause}. Send a plain path from the root.", quote(name)))
}

fn has_remark(name: &str) -> bool {
    let is_extension = |word: &str| word.len() <= 5 && word.starts_with(char::is_lowercase);
    let has_extension = |name: &str| name.rsplit_once('.').is_some_and(|(_, last)| is_extension(last));
    name.split_once(' ').is_some_and(|(first, rest)| {
        has_extension(first) && !has_extension(rest) && rest.starts_with([' ', '(', '#'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_names_only_plain_paths() {
        for path in ["", "/a", "a/../b", "a//b", ".git/config", "a/.G\u{200C}IT/x", ".guarded-edits/index"] {
            assert!(!is_plain(path), "{path}");
        }
        assert!(["a", "a/b.txt", ".gitignore", ".guarded-edits.toml"].into_iter().all(is_plain));
    }
}
