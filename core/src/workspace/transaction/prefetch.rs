//! Fetches the files of a change in batches.

use std::collections::BTreeSet;
use std::path::Path;

use super::Transaction;
use crate::fs::tree::{FileKind, Stat, ancestors};
use crate::limits;
use crate::workspace::backend::Wanted;
use crate::workspace::paths::policy::is_plain;
use crate::workspace::paths::resolve::git_signs;

/// Each prefix of a path is kept, which takes quadratic space.
const MOST_PATH_BYTES: usize = 256;

impl Transaction<'_> {
    /// Stats what resolving each source and destination will ask for, and reads the sources. Whatever is left out
    /// or fails here is fetched again when it is used, and reported then.
    pub(crate) fn prefetch<'p>(&mut self, paths: impl Iterator<Item = [Option<&'p str>; 2]>) {
        let (files, policy) = (&*self.inner.files, &self.inner.policy);
        if files.capabilities().is_remote {
            let likely: BTreeSet<_> =
                paths.flatten().flatten().filter_map(|sent| self.inner.likely_path(sent)).collect();
            let signs: BTreeSet<_> = likely.iter().flat_map(|path| git_signs(path)).collect();
            let [likely, probes] =
                [&likely, &signs].map(|paths| Vec::from_iter(paths.iter().map(String::as_str)));
            files.prefetch(Wanted::Files { files: &likely, probes: &probes });
            // These fetch what is still missing in one more batch each.
            return drop((files.stat(&likely), files.read(&likely)));
        }
        let plain = |sent: &'p str| {
            let path = files
                .root()
                .and_then(|root| Path::new(sent).strip_prefix(root).ok()?.to_str())
                .unwrap_or(sent);
            Some(path)
                .filter(|path| path.len() <= MOST_PATH_BYTES && is_plain(path) && !policy.hides(path, false))
        };
        let (mut sources, mut wanted) = (BTreeSet::new(), BTreeSet::new());
        for [from, to] in
            paths.map(|paths| paths.map(|sent| plain(sent?).filter(|path| !self.has_read(path))))
        {
            sources.extend(from);
            for path in from.into_iter().chain(to) {
                let folders = ancestors(path).rev();
                // `HEAD` is the first sign of a git directory.
                wanted.extend(
                    folders
                        .flat_map(|folder| [folder.to_owned(), format!("{folder}/HEAD")])
                        .chain([path.to_owned()]),
                );
            }
        }
        let wanted =
            Vec::from_iter(wanted.iter().map(String::as_str).filter(|&path| !self.stats.contains_key(path)));
        let stats = wanted.iter().zip(files.stat(&wanted));
        self.stats.extend(stats.filter_map(|(&path, stat)| Some((path.to_owned(), stat.ok()?))));
        let mut room = limits::CHANGE_BYTES.saturating_sub(self.bytes) as u64;
        // A file with several hard links is read only once it is locked.
        sources.retain(|&path| match self.stats.get(path) {
            Some(&Stat { kind: FileKind::File, size, shared_id: None })
                if !self.prefetched.contains_key(path) =>
            {
                room.checked_sub(size).map(|left| room = left).is_some()
            }
            _ => false,
        });
        let sources = Vec::from_iter(sources);
        let reads = sources.iter().zip(files.read(&sources));
        self.prefetched.extend(reads.filter_map(|(&path, read)| Some((path.to_owned(), read.ok()??))));
    }
}
