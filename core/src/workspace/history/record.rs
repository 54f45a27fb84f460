//! The record of a change: first its commit's journal, then its history.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::change::{BeforeAfter, ChangeSet};
use crate::fs::steps::{FileStep, Steps};
use crate::fs::tree::{Attributes, Bytes};
use crate::idempotency::Fingerprint;
use crate::workspace::git_diff::git_mode;
use crate::workspace::results::{ChangedFile, FileAction};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) format: u32,
    pub(crate) change: u64,
    pub(crate) token: String,
    /// Milliseconds since 1970.
    pub(crate) written_at: i64,
    pub(crate) actor: Option<String>,
    pub(crate) command: Option<(String, Fingerprint)>,
    pub(crate) undoes: Option<u64>,
    /// The id of the named conversation that made it, and of the proposal that it commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) proposal: Option<String>,
    pub(crate) files: Vec<FileHeader>,
    pub(crate) made_folders: Vec<String>,
    pub(crate) removed_folders: Vec<String>,
    /// The attributes of those folders, unless they get the defaults.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) folders: BTreeMap<String, Attributes>,
    pub(crate) warnings: Vec<String>,
    /// Whether a purge has removed files from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_purged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Before, Self::After];

    pub(crate) fn other(self) -> Self {
        if self == Self::Before { Self::After } else { Self::Before }
    }
}

impl<T> std::ops::Index<Side> for BeforeAfter<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        if side == Side::Before { &self.before } else { &self.after }
    }
}

/// A file before or after a change.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileVersion {
    pub(crate) path: String,
    pub(crate) sha256: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FileHeader {
    pub(crate) before: Option<FileVersion>,
    pub(crate) after: Option<FileVersion>,
    pub(crate) is_link: bool,
    pub(crate) mode: Option<u32>,
    pub(crate) new_mode: Option<u32>,
    /// Whether its splices are the spans that the edits named, rather than a computed diff.
    pub(crate) is_exact: bool,
    /// Of a file that is restored, deleted or moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) attributes: Option<Attributes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<Base>,
    /// The sizes of its two parts of the body, and their checksum.
    pub(crate) stored: [u64; 2],
    #[serde(default)]
    pub(crate) checksum: u32,
}

/// The change that produced a file's old bytes, and the first of that chain, which has a full copy.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Base {
    pub(crate) change: u64,
    pub(crate) first: u64,
}

/// A file's bytes before and after, empty where it is absent.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub(crate) bytes: BeforeAfter<Bytes>,
    /// The spans that edits named, in a UTF-8 file's bytes.
    pub(crate) exact: Option<ChangeSet>,
}

pub(crate) struct Record {
    pub(crate) header: Header,
    /// In a record that was read back, none for a file whose bytes are not stored.
    pub(crate) contents: Vec<Option<Contents>>,
}

impl FileHeader {
    fn on(&self, side: Side) -> Option<&FileVersion> {
        if side == Side::Before { &self.before } else { &self.after }.as_ref()
    }

    pub(crate) fn path_on(&self, side: Side) -> Option<&str> {
        self.on(side).map(|version| &*version.path)
    }

    pub(crate) fn hash_on(&self, side: Side) -> Option<&str> {
        self.on(side).map(|version| &*version.sha256)
    }

    pub(crate) fn side_with(&self, sha256: &str) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self.hash_on(side) == Some(sha256))
    }

    pub(crate) fn paths(&self) -> [Option<&str>; 2] {
        Side::BOTH.map(|side| self.path_on(side))
    }

    pub(crate) fn hashes(&self) -> [Option<&str>; 2] {
        Side::BOTH.map(|side| self.hash_on(side))
    }

    pub(crate) fn path(&self) -> &str {
        self.path_on(Side::After).or(self.path_on(Side::Before)).unwrap_or_default()
    }

    pub(crate) fn git_modes(&self) -> [&'static str; 2] {
        [self.mode, self.new_mode.or(self.mode)].map(|mode| git_mode(mode, self.is_link))
    }

    pub(crate) fn keeps_bytes(&self) -> bool {
        self.hash_on(Side::Before) == self.hash_on(Side::After)
    }

    pub(crate) fn summary(&self) -> ChangedFile {
        let (action, moved_from) = match self.paths() {
            [None, _] => (FileAction::Created, None),
            [_, None] => (FileAction::Deleted, None),
            [from, to] if from == to => (FileAction::Edited, None),
            [from, _] => (FileAction::Moved, from.map(str::to_owned)),
        };
        ChangedFile {
            path: self.path().to_owned(),
            action,
            sha256: self.hash_on(Side::After).map(str::to_owned),
            moved_from,
        }
    }
}

impl Header {
    /// The id by which a retry finds this change. Without a `command_id`, `outcome_unknown` hands out the token.
    pub(crate) fn command_id(&self) -> &str {
        self.command.as_ref().map_or(&self.token, |(id, _)| id)
    }
}

impl Record {
    pub(crate) fn files(&self) -> impl Iterator<Item = (&FileHeader, &Option<Contents>)> {
        self.header.files.iter().zip(&self.contents)
    }

    pub(crate) fn steps(&self) -> Steps {
        let step = |(file, contents): (&FileHeader, &Option<Contents>)| {
            let [from, to] = file.paths().map(|path| path.map(str::to_owned));
            FileStep {
                from,
                to,
                contents: contents.as_ref().map(|contents| contents.bytes.clone()),
                is_link: file.is_link,
                mode: file.mode,
                new_mode: file.new_mode,
                attributes: file.attributes.clone(),
            }
        };
        Steps {
            token: self.header.token.clone(),
            files: self.files().map(step).collect(),
            made_folders: self.header.made_folders.clone(),
            removed_folders: self.header.removed_folders.clone(),
            folders: self.header.folders.clone(),
            aside_folder: None,
        }
    }
}
