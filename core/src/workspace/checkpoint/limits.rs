//! The refusals of a root that is too large.

use foldhash::HashMap;

use crate::text::quote::quote_path;
use crate::{Error, Reason};

pub(super) fn over_budget<'p>(budget: u64, sizes: impl Iterator<Item = (&'p str, u64)>) -> Error {
    too_large(&format!("{budget} bytes once compressed, which is `checkpoint_bytes`"), sizes)
}

/// Names the folders under the root that have the most of what was seen.
pub(super) fn too_large<'p>(limit: &str, sizes: impl Iterator<Item = (&'p str, u64)>) -> Error {
    let mut folders = HashMap::<_, (u64, u64)>::default();
    for (path, size) in sizes.filter(|(path, _)| !path.starts_with('/')) {
        let (count, bytes) = folders.entry(path.split_once('/').map_or(".", |(first, _)| first)).or_default();
        (*count, *bytes) = (*count + 1, *bytes + size);
    }
    let mut folders = Vec::from_iter(folders);
    // A file takes a block of the disk however small it is.
    folders.sort_unstable_by_key(|&(name, (count, bytes))| (std::cmp::Reverse(bytes + count * 4096), name));
    let named = folders
        .iter()
        .take(5)
        .map(|(name, (count, bytes))| format!("{} ({count} paths, {} MiB)", quote_path(name), bytes >> 20));
    let message = format!(
        "The root is over the limit for a checkpoint: {limit}. The largest folders so far are {}. Add some to `.gitignore` or to `deny`, or choose a smaller root.",
        named.collect::<Vec<_>>().join(", ")
    );
    Error::unchanged(Reason::LimitExceeded, message)
}
