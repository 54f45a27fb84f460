//! Turns a finished transaction into the record that is checked, committed and kept.

use std::collections::BTreeSet;

use super::{PendingFile, Transaction};
use crate::Result;
use crate::change::BeforeAfter;
use crate::fs::tree::{FileKind, ancestors};
use crate::text::Text;
use crate::workspace::history::record::{Contents, FileHeader, FileVersion, Header, Record};
use crate::workspace::refusals;

impl Transaction<'_> {
    /// `header` says who made the change and when.
    pub(super) fn into_record(mut self, mut header: Header) -> Result<Record> {
        (0..self.entries.len())
            .filter(|&entry| self.entries[entry].new_mode.is_some())
            .try_for_each(|entry| self.expect_no_outside_link(entry))?;
        let mut folders: BTreeSet<_> = self.made_folders.keys().map(String::as_str).collect();
        for path in
            self.at.keys().filter(|path| !self.origins.contains_key(*path)).chain(self.made_folders.keys())
        {
            folders.extend(ancestors(path));
        }
        let folders = Vec::from_iter(folders);
        for (&folder, stat) in folders.iter().zip(self.inner.files.stat(&folders)) {
            if stat.map_err(|error| refusals::io("access", folder, &error))?.kind != FileKind::Folder {
                header.made_folders.push(folder.to_owned());
                header.folders.extend(
                    self.made_folders.get(folder).cloned().flatten().map(|own| (folder.to_owned(), own)),
                );
            }
        }
        for folder in self.removed_folders.iter().filter(|folder| !self.has_files_under(folder)) {
            header.removed_folders.push(folder.clone());
            header.folders.extend(self.attributes(folder)?.map(|own| (folder.clone(), own)));
        }
        for entry in 0..self.entries.len() {
            if let PendingFile { from: from @ Some(path), to, .. } = &self.entries[entry]
                && from != to
            {
                self.entries[entry].found.attributes = self.attributes(path)?;
            }
        }
        header.conversation = self.author.map(|author| author.id);
        (header.warnings, header.undoes) = (self.warnings, self.undoes);
        let is_changed = |entry: &PendingFile| {
            entry.from != entry.to || entry.to.is_some() && (entry.is_edited() || entry.new_mode.is_some())
        };
        let (files, contents) =
            self.entries.into_iter().filter(is_changed).map(PendingFile::into_record).unzip();
        Ok(Record { header: Header { files, ..header }, contents })
    }
}

impl PendingFile {
    fn into_record(mut self) -> (FileHeader, Option<Contents>) {
        let edited = self.edited.take().filter(|_| self.to.is_some());
        let exact = self.exact.filter(|_| edited.is_some());
        let text = || simdutf8::basic::from_utf8(&self.original.bytes).ok();
        let hashes = match (&exact, &edited) {
            // One pass computes both hashes almost as fast as one.
            (Some(change), _) if self.original.sha256.get().is_none() => {
                text().map(|text| change.hashes(Text::Utf8(text)))
            }
            _ => None,
        };
        let [before, after] = hashes.unwrap_or_else(|| {
            [&self.original, edited.as_ref().unwrap_or(&self.original)]
                .map(|content| content.sha256().to_owned())
        });
        let after_bytes = self.to.as_ref().map(|_| edited.as_ref().unwrap_or(&self.original).bytes.clone());
        let header = FileHeader {
            before: self.from.map(|path| FileVersion { path, sha256: before }),
            after: self.to.map(|path| FileVersion { path, sha256: after }),
            is_link: self.found.is_link,
            mode: self.found.mode,
            new_mode: self.new_mode,
            attributes: self.found.attributes,
            ..FileHeader::default()
        };
        let bytes = BeforeAfter { before: self.original.bytes, after: after_bytes.unwrap_or_default() };
        (header, Some(Contents { bytes, exact }))
    }
}
