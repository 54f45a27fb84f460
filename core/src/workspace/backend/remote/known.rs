//! What one call has learnt of the remote tree.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};

use foldhash::{HashMap, HashSet};

use super::shell::has_sum;
use crate::fs::tree::{Attributes, Birth, Bytes, FileId, FileKind, join, split};

/// The names that a listing for a search has too, since they decide what is ignored.
pub(super) const IGNORE_FILES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];

pub(super) const EXCLUDES: &str = ".git/info/exclude";

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub(super) kind: FileKind,
    pub(super) size: u64,
    pub(super) attributes: Option<Attributes>,
    pub(super) birth: Option<Birth>,
    pub(super) shared_id: Option<FileId>,
    /// Its checksum, as the other side has computed it.
    pub(super) sum: Option<String>,
    /// Why it cannot be read or listed.
    pub(super) flaw: Option<ErrorKind>,
}

impl Entry {
    pub(super) fn of(kind: FileKind, size: u64) -> Self {
        Self { kind, size, ..Self::default() }
    }
}

/// How a tree is listed.
#[derive(Clone, Default)]
pub(super) enum Listing {
    #[default]
    All,
    WithSums,
    /// Of the files, only those that have one of these literals.
    Narrowed(Vec<Vec<u8>>),
}

#[derive(Default)]
pub(super) struct Known {
    /// The first thing that was seen at each path, which may be that it is absent.
    pub(super) entries: BTreeMap<String, Entry>,
    /// The folders whose entries are all known, as far as `listing` goes.
    pub(super) listed: HashSet<String>,
    pub(super) listing: Listing,
    pub(super) contents: HashMap<String, Bytes>,
    /// Where `read` found no file. There may be a folder.
    pub(super) not_files: HashSet<String>,
    /// The files that will be read, in order, and the batches of those whose contents are held.
    pub(super) upcoming: Vec<String>,
    pub(super) batches: VecDeque<Vec<String>>,
    /// The root's path, as a command sees it.
    pub(super) root: Option<String>,
    /// When the first command ran, by the other side's clock.
    pub(super) time: Option<i64>,
    /// Set once a command's output has been cut short.
    pub(super) is_output_limited: bool,
}

impl Known {
    /// None if that is not known yet.
    pub(super) fn entry(&self, path: &str) -> Option<io::Result<Entry>> {
        let (folder, name) = split(path);
        let own = self.entries.get(path);
        if path.is_empty() || own.is_some_and(|own| own.kind != FileKind::Absent) {
            return Some(Ok(own.cloned().unwrap_or(Entry::of(FileKind::Folder, 0))));
        }
        let is_listed = || {
            self.listed.contains(folder)
                && (!matches!(self.listing, Listing::Narrowed(_))
                    || name == ".git"
                    || IGNORE_FILES.contains(&name))
        };
        match self.entry(folder) {
            Some(Err(error)) => Some(Err(error)),
            Some(Ok(Entry { kind: FileKind::Folder, flaw: Some(flaw), .. })) => Some(Err(flaw.into())),
            Some(Ok(above)) if above.kind != FileKind::Folder => Some(Ok(Entry::default())),
            _ => (own.is_some() || is_listed()).then(|| Ok(Entry::default())),
        }
    }

    pub(super) fn add(&mut self, path: &str, entry: Entry) -> &mut Entry {
        self.entries.entry(path.to_owned()).or_insert(entry)
    }

    pub(super) fn add_contents(&mut self, path: &str, bytes: Vec<u8>) {
        let entry = self.add(path, Entry::of(FileKind::File, 0));
        // It may have been written since it was listed.
        entry.sum.take_if(|sum| !has_sum(&bytes, sum));
        entry.size = bytes.len() as u64;
        self.contents.insert(path.to_owned(), bytes.into());
    }

    /// Whether reading this path needs a round trip.
    pub(super) fn lacks_contents(&self, path: &str) -> bool {
        let is_readable = |entry: Entry| {
            entry.kind == FileKind::File
                && entry.flaw.is_none()
                && entry.size <= crate::limits::FILE_BYTES as u64
        };
        !self.contents.contains_key(path)
            && !self.not_files.contains(path)
            && self.entry(path).is_none_or(|entry| entry.is_ok_and(is_readable))
    }

    pub(super) fn children(&self, folder: &str) -> Vec<(String, Entry)> {
        let (prefix, mut children) = (join(folder, ""), Vec::new());
        let mut from = format!("{prefix}\0");
        while let Some((path, entry)) =
            self.entries.range(from..).next().filter(|(path, _)| path.starts_with(&prefix))
        {
            from = match path[prefix.len()..].find('/') {
                // `0` follows the slash, so this skips all of that folder.
                Some(end) => format!("{}0", &path[..prefix.len() + end]),
                None => {
                    children.extend((entry.kind != FileKind::Absent).then(|| (path.clone(), entry.clone())));
                    format!("{path}\0")
                }
            };
        }
        children
    }
}
