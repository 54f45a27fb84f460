//! Reads the files that may have changed, and stores their new contents.

use std::io::{self, ErrorKind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashSet;

use super::catalog::failed;
use super::limits::over_budget;
use super::packs::OpenBlock;
use super::requests::SkipReason;
use super::scanner::{Scanner, in_parallel};
use super::state::{File, Hash, Metadata, State, hash};
use crate::fs::tree::{Bytes, locked};
use crate::workspace::refusals::if_accessible;
use crate::{Result, limits};

/// Adjacent files are alike, and so compress well together.
const SHARE: usize = 64;
const READS_OF_A_CHANGING_FILE: usize = 3;

impl Scanner<'_> {
    /// Takes each path with its size.
    pub(super) fn read_all<'p>(&self, files: &'p [(String, u64)]) -> Result<Vec<(&'p str, State)>> {
        let (done, stored, budget) =
            (AtomicU64::new(0), Mutex::<HashSet<Hash>>::default(), self.inner.checkpoint_bytes);
        in_parallel(files, SHARE, |own| {
            let (mut states, mut open) = (Vec::new(), OpenBlock::default());
            for (path, _) in own {
                let (state, bytes) = if_accessible(path, self.read(path))?
                    .unwrap_or((State::Skipped(SkipReason::Unreadable), Bytes::default()));
                match self.pack.zip(state.file()) {
                    Some((pack, _)) if pack.bytes() > budget => {
                        return Err(over_budget(budget, files.iter().map(|(path, size)| (&**path, *size))));
                    }
                    Some((pack, File { hash, .. }))
                        if !self.catalog.places.contains_key(hash) && locked(&stored).insert(*hash) =>
                    {
                        pack.add(&mut open, *hash, &bytes).map_err(failed)?
                    }
                    _ => {}
                }
                states.push((&**path, state));
                self.inner
                    .progress
                    .iter()
                    .for_each(|progress| progress.0(done.fetch_add(1, Relaxed) + 1, files.len() as u64));
            }
            self.pack.map_or(Ok(()), |pack| pack.close(&mut open)).map_err(failed).map(|()| states)
        })
    }

    /// Only bytes that were all in the file at one moment count.
    fn read(&self, path: &str) -> io::Result<(State, Bytes)> {
        let (files, without) = (&self.inner.files, |state| Ok((state, Bytes::default())));
        let read = || match files.read(&[path]).remove(0) {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Ok(None),
            read => read,
        };
        for _ in 0..READS_OF_A_CHANGING_FILE {
            let Some(stamp) = files.stamp(path)? else { return without(State::Absent) };
            if stamp.size > limits::CHECKPOINT_FILE_BYTES as u64 {
                return without(State::Skipped(SkipReason::TooLarge));
            }
            let is_settled = stamp.settles_at < crate::clock::now();
            let Some(file) = read()?.filter(|file| file.bytes.len() <= limits::CHECKPOINT_FILE_BYTES) else {
                continue;
            };
            let attributes = if file.is_link { None } else { files.attributes(path)? };
            if (is_settled || read()?.is_some_and(|again| again.bytes == file.bytes))
                && files.stamp(path)?.as_ref() == Some(&stamp)
            {
                let metadata = Metadata { stamp: stamp.value, attributes };
                return Ok((
                    State::File(File {
                        hash: hash(&file.bytes),
                        is_link: file.is_link,
                        birth: stamp.birth,
                        metadata,
                    }),
                    file.bytes,
                ));
            }
        }
        without(State::Skipped(SkipReason::InUse))
    }
}
