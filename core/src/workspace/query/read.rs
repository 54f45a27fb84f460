//! Reads a file, and the history.

use super::requests::{ListChanges, ReadFile};
use crate::fs::tree::Bytes;
use crate::idempotency::timestamp;
use crate::text::hash::sha256;
use crate::workspace::history::record::{FileHeader, Header};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::notebook::Notebook;
use crate::workspace::paths::hard_links::DeniedFiles;
use crate::workspace::paths::policy::PathAccess;
use crate::workspace::results::{ChangeDiff, ChangeEntry, ChangeHistory, FileWindow};
use crate::{Result, WindowOptions, read_window, syntax};

impl WorkspaceInner {
    /// The latest change, after waiting for or recovering any unfinished commit. A user without access to the history
    /// can still read files.
    pub(crate) fn latest_change(&self) -> Result<u64> {
        if self.history.is_available() { Ok(self.read_history()?.index().last()) } else { Ok(0) }
    }

    pub(crate) fn read_file(&self, request: &ReadFile) -> Result<FileWindow> {
        let latest = self.latest_change()?;
        let at = self.resolve(&request.path, PathAccess::Read)?;
        let ReadFile { path: sent, offset, length, start_line, end_line, node, symbol, cell, unit } =
            request.clone().for_file(&at.path);
        self.expect_file(&sent, &at, true)?;
        let bytes = self.read(&sent, &at, None, &DeniedFiles::default())?.bytes;
        let mut text = self.encodings.text(&at.path, &bytes)?;
        if let Some(cell) = cell {
            let notebook = Notebook::parse(&text)?;
            text = notebook.source(notebook.find(&cell)?)?.into();
        }
        let mut options = WindowOptions { offset, length, start_line, end_line, node, unit };
        if let Some(name) = symbol {
            options = syntax::symbols(&at.path, &text)?.window(&name, options)?;
        }
        Ok(FileWindow {
            window: read_window(&text, &options)?,
            path: at.path,
            sha256: self.remember_read(&bytes, latest),
        })
    }

    /// Keeps bytes that were read after the change `latest`, so that an edit can be rebased from them. Returns their hash.
    pub(super) fn remember_read(&self, bytes: &Bytes, latest: u64) -> String {
        let sha256 = sha256(bytes);
        self.reads.put(&sha256, (bytes.clone(), latest), bytes.len());
        sha256
    }

    pub(crate) fn history(&self, request: &ListChanges) -> Result<ChangeHistory> {
        let history = self.read_history()?;
        let place = request
            .path
            .as_deref()
            .map(|sent| self.resolve(sent, PathAccess::Read))
            .transpose()?
            .map(|at| at.path);
        let mut places: Vec<_> = place.into_iter().filter(|place| !place.is_empty()).collect();
        let mut entries = Vec::new();
        for record_index in
            history.index().changes().rev().filter_map(|change| history.record_index(change).transpose())
        {
            if Some(entries.len()) == request.limit {
                break;
            }
            let header = record_index?.header;
            self.remember_token(&header);
            let Header { change, actor, written_at, files, undoes, .. } = header;
            let files: Vec<_> = files.into_iter().filter(|file| self.shows(file)).collect();
            let is_wanted = places.is_empty()
                || files
                    .iter()
                    .flat_map(FileHeader::paths)
                    .flatten()
                    .any(|path| places.iter().any(|place| is_within(path, place)));
            // Follow a moved file back to its earlier name.
            for file in &files {
                if let [Some(from), Some(to)] = file.paths() {
                    places.iter_mut().filter(|place| *place == to).for_each(|place| from.clone_into(place));
                }
            }
            if is_wanted && request.before.is_none_or(|before| change < before) {
                let files = files.iter().map(FileHeader::summary).collect();
                entries.push(ChangeEntry { change, actor, updated_at: timestamp(written_at), files, undoes });
            }
        }
        Ok(ChangeHistory { history: entries })
    }

    pub(crate) fn diff_change(&self, change: u64) -> Result<ChangeDiff> {
        let history = self.read_history()?;
        self.expect_same_history(&*history, change)?;
        Ok(ChangeDiff { change, diff: self.diff(&history.record(change)?) })
    }
}

fn is_within(path: &str, place: &str) -> bool {
    path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
