//! Fits a list of files into an answer, so that one large folder pushes no other out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A file, or a folder with its slash and all the paths under it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry<'a> {
    pub(crate) path: &'a str,
    pub(crate) under: &'a [&'a str],
    /// Whether it is a folder whose own entries are listed too.
    pub(super) is_open: bool,
}

/// What an answer may still take.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(crate) lines: usize,
    pub(crate) characters: usize,
}

impl Room {
    /// Takes room for these, if there is enough.
    fn take<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry<'a>>) -> bool {
        let left = entries.into_iter().try_fold(*self, |Self { lines, characters }, entry| {
            let size = entry.path.len() + if entry.under.is_empty() { 1 } else { " (100000 files)\n".len() };
            Some(Self { lines: lines.checked_sub(1)?, characters: characters.checked_sub(size)? })
        });
        left.map(|left| *self = left).is_some()
    }
}

/// The entries that sorted `paths` make after their first `from` bytes.
fn children<'a>(paths: &'a [&'a str], from: usize) -> Vec<Entry<'a>> {
    let head = |path: &'a str| path[from..].find('/').map_or(path, |end| &path[..=from + end]);
    let entry = |same: &'a [&'a str]| {
        let path = head(same[0]);
        Entry { path, under: if path.ends_with('/') { same } else { &[] }, is_open: false }
    };
    paths.chunk_by(|a, b| head(a) == head(b)).map(entry).collect()
}

/// The entries by path, and whether some of the first level are left out. Folders are opened from the smallest on,
/// as long as there is room and no deeper than `levels`.
pub(super) fn fitted<'a>(
    paths: &'a [&'a str],
    from: usize,
    levels: usize,
    mut room: Room,
) -> (Vec<Entry<'a>>, bool) {
    let mut first = children(paths, from);
    let all = first.len();
    first.sort_by_key(|entry| entry.under.is_empty());
    first.truncate(first.iter().take_while(|&entry| room.take([entry])).count().max(1));
    let is_cut = first.len() < all;
    let mut waiting: BinaryHeap<_> =
        first.into_iter().map(|entry| Reverse((entry.under.len(), 1, entry))).collect();
    let mut entries = Vec::new();
    while let Some(Reverse((size, level, mut entry))) = waiting.pop() {
        let inside = if size > 0 && level < levels && !is_cut {
            children(entry.under, entry.path.len())
        } else {
            Vec::new()
        };
        entry.is_open = !inside.is_empty() && room.take(&inside);
        waiting.extend(
            inside
                .into_iter()
                .filter(|_| entry.is_open)
                .map(|own| Reverse((own.under.len(), level + 1, own))),
        );
        entries.push(entry);
    }
    entries.sort_unstable();
    (entries, is_cut)
}
