//! Removes every version of some files from the history.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, ErrorKind};

use super::format::rewritten;
use super::record::{FileHeader, Header, Side};
use crate::Result;
use crate::fs::journal::phase;
use crate::fs::tree::is_within;
use crate::text::hash::sha256;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::paths::policy::PathAccess;
use crate::workspace::paths::resolve::{FollowLink, Form};
use crate::workspace::refusals::{self, refused, unless_refused};
use crate::workspace::results::PurgedHistory;

impl WorkspaceInner {
    pub(crate) fn purge_history(&self, sent: &str) -> Result<PurgedHistory> {
        if self.is_read_only {
            return Err(refused(sent, "cannot be purged: this workspace is read-only."));
        }
        // A path that is denied now may well be the one to purge.
        let open = Self { policy: self.policy.without_denials().into(), ..self.clone() };
        let place = |last| open.resolve_with(sent, PathAccess::Read, (last, Form::Any)).map(|at| at.path);
        let mut places = BTreeSet::from([place(FollowLink::Itself)?]);
        places.extend(unless_refused(place(FollowLink::Target))?);
        let mut lock = self.lock()?;
        let changes: Vec<_> = lock.index().with_files().collect();
        let is_purged = |places: &BTreeSet<String>, file: &FileHeader| {
            file.paths().into_iter().flatten().any(|path| is_within(path, |place| places.contains(place)))
        };
        let history: &dyn HistoryReader = &*lock;
        let mut files = Vec::new();
        for &change in &changes {
            files.extend(
                history.record_index(change)?.into_iter().flat_map(|record_index| record_index.header.files),
            );
        }
        // Follows moves and copies, which have the same text.
        let mut hashes = HashSet::new();
        for path in &places {
            hashes.extend(self.files.read_to_compare(path)?.map(|file| sha256(&file.bytes)));
        }
        loop {
            hashes.remove(&sha256(b""));
            let is_copy = |file: &FileHeader| {
                file.before.is_none() && file.hash_on(Side::After).is_some_and(|hash| hashes.contains(hash))
            };
            let own: Vec<_> =
                files.extract_if(.., |file| is_purged(&places, file) || is_copy(file)).collect();
            if own.is_empty() {
                break;
            }
            hashes.extend(own.iter().flat_map(FileHeader::hashes).flatten().map(str::to_owned));
            places.extend(own.iter().flat_map(FileHeader::paths).flatten().map(str::to_owned));
        }
        let (mut paths, mut count) = (BTreeSet::new(), 0);
        #[cfg(feature = "tools")]
        {
            // A shell's copies are known only to the checkpoints.
            paths.extend(self.purge_checkpoints(&places, hashes.into_iter())?);
            places.extend(paths.iter().cloned());
        }
        for change in changes {
            let mut purge = || -> io::Result<()> {
                let mut source = lock.open(change)?;
                let stored = match Header::read(&mut source) {
                    // A damaged record may contain the text, and is useless anyway.
                    Err(error) if error.kind() == ErrorKind::InvalidData => {
                        Header { change, is_purged: true, ..Header::default() }.write(&[phase::DONE], &[])?
                    }
                    read => {
                        let (marks, mut header) = read?;
                        let files: Vec<_> =
                            header.files.iter().filter(|file| is_purged(&places, file)).collect();
                        if files.is_empty() {
                            return Ok(());
                        }
                        paths.extend(
                            files.into_iter().flat_map(FileHeader::paths).flatten().map(str::to_owned),
                        );
                        // Warnings may quote a line.
                        header.warnings.clear();
                        header.is_purged = true;
                        rewritten(&marks, header, &mut source, |file| !is_purged(&places, file))?
                    }
                };
                drop(source);
                count += 1;
                lock.rewrite(change, stored)
            };
            match purge() {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(refusals::io("finish purging", sent, &error));
                }
                _ => {}
            }
        }
        self.reads.clear();
        // Suggestions and proposals quote files.
        #[cfg(feature = "tools")]
        self.history.evict_blobs().map_err(|error| refusals::io("finish purging", sent, &error))?;
        Ok(PurgedHistory { paths: paths.into_iter().collect(), changes: count })
    }
}
