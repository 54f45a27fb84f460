//! Learns of the tree by `read` and `list`. There a folder is only the start of its files' paths.

use std::io;

use super::callbacks::Callbacks;
use super::known::{Entry, Known};
use crate::fs::tree::{FileKind, ancestors, is_within};
use crate::text::quote::quote_path;

/// With more folders than this to list, one list of the root takes their place.
const MOST_LISTS: usize = 3;

pub(super) struct Plain<'a> {
    pub(super) callbacks: &'a Callbacks,
    pub(super) known: &'a mut Known,
}

impl Plain<'_> {
    fn add_folders_above(&mut self, path: &str) {
        ancestors(path).for_each(|folder| _ = self.known.add(folder, Entry::of(FileKind::Folder, 0)));
    }

    /// Reads files. `others` are only asked for as files, so they count as absent if they are none.
    pub(super) fn files(&mut self, files: &[&str], others: &[&str]) -> io::Result<()> {
        let paths = [files, others].concat();
        for (number, (&path, file)) in paths.iter().zip(self.callbacks.read(&paths, "")?).enumerate() {
            match file {
                Some(bytes) => {
                    self.add_folders_above(path);
                    self.known.add_contents(path, bytes);
                }
                None if number < files.len() => drop(self.known.not_files.insert(path.to_owned())),
                None => drop(self.known.add(path, Entry::default())),
            }
        }
        Ok(())
    }

    /// Finds out what is at each path.
    pub(super) fn kinds(&mut self, paths: &[&str]) -> io::Result<()> {
        let mut tops: Vec<_> = paths.iter().filter_map(|path| path.split('/').next()).collect();
        tops.sort_unstable();
        tops.dedup();
        if tops.len() > MOST_LISTS {
            return self.tree("");
        }
        tops.iter().try_for_each(|top| self.tree(top))?;
        // One with nothing under it may be a file.
        tops.retain(|top| self.known.entry(top).is_none());
        let unread: Vec<_> =
            tops.iter().copied().filter(|top| !self.known.not_files.contains(*top)).collect();
        self.files(&unread, &[])?;
        tops.iter().for_each(|top| _ = self.known.add(top, Entry::default()));
        Ok(())
    }

    pub(super) fn tree(&mut self, folder: &str) -> io::Result<()> {
        for (sent, size) in self.callbacks.list(folder)? {
            let path = sent.strip_prefix("./").unwrap_or(&sent);
            if !path.starts_with(folder) || path.split('/').any(|name| matches!(name, "" | "." | "..")) {
                let message = format!(
                    "`list` of {} gave {}, which is no path under it from the root",
                    quote_path(folder),
                    quote_path(&sent)
                );
                return Err(io::Error::other(message));
            } else if is_within(path, |place| place == folder) {
                self.add_folders_above(path);
                self.known.add(path, Entry::of(FileKind::File, size));
                for above in ancestors(path).take_while(|above| above.len() > folder.len()) {
                    self.known.listed.insert(above.to_owned());
                }
            }
        }
        self.known.listed.insert(folder.to_owned());
        Ok(())
    }
}
