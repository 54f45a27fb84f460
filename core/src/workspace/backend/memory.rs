//! The file system in memory.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::Mutex;

use super::{Capabilities, EntryKind, FileSystem, Visitor, WalkControl};
use crate::fs::journal::{Journal, phase};
use crate::fs::steps::{Applied, Failure, Outcome, Steps};
use crate::fs::tree::{Bytes, FileData, FileKind, Stat, ancestors, join, locked, split};

/// A folder has no bytes.
type Tree = BTreeMap<String, Option<Bytes>>;

#[derive(Default)]
pub(crate) struct Memory(Mutex<Tree>);

impl Memory {
    /// Adds a file and its folders.
    pub(crate) fn put(&self, path: &str, bytes: Vec<u8>) {
        let mut tree = locked(&self.0);
        tree.extend(ancestors(path).map(|folder| (folder.to_owned(), None)));
        tree.insert(path.to_owned(), Some(bytes.into()));
    }

    pub(crate) fn files(&self) -> Vec<(String, Bytes)> {
        locked(&self.0).iter().filter_map(|(path, bytes)| Some((path.clone(), bytes.clone()?))).collect()
    }
}

fn under<'t>(tree: &'t Tree, folder: &str) -> impl Iterator<Item = (&'t String, &'t Option<Bytes>)> {
    let prefix = join(folder, "");
    tree.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
}

impl FileSystem for Memory {
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    fn stat(&self, paths: &[&str]) -> Vec<io::Result<Stat>> {
        let stat = |bytes: &Option<Bytes>| match bytes {
            Some(bytes) => Stat { kind: FileKind::File, size: bytes.len() as u64, shared_id: None },
            None => Stat { kind: FileKind::Folder, ..Stat::default() },
        };
        paths.iter().map(|&path| Ok(locked(&self.0).get(path).map(stat).unwrap_or_default())).collect()
    }

    fn read(&self, paths: &[&str]) -> Vec<io::Result<Option<FileData>>> {
        let file = |bytes| FileData { bytes, ..FileData::default() };
        paths.iter().map(|&path| Ok(locked(&self.0).get(path).cloned().flatten().map(file))).collect()
    }

    fn walk(&self, folder: &str, visit: Visitor<'_>) -> io::Result<()> {
        let entries: Vec<_> =
            under(&locked(&self.0), folder).map(|(path, bytes)| (path.clone(), bytes.is_none())).collect();
        let mut entered = HashSet::from([folder]);
        for (path, is_folder) in &entries {
            if entered.contains(split(path).0) {
                match visit(path, Ok(if *is_folder { EntryKind::Folder } else { EntryKind::File })) {
                    WalkControl::Stop => break,
                    WalkControl::Continue if *is_folder => _ = entered.insert(path),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn apply(&self, steps: &Steps, journal: Journal) -> Applied {
        Applied { outcome: apply(&mut locked(&self.0), steps, journal), is_clean: true }
    }
}

fn apply(tree: &mut Tree, steps: &Steps, mut journal: Journal) -> Outcome<()> {
    let sources = || steps.files.iter().filter_map(|step| step.from.as_ref());
    let freed: HashSet<_> = sources().chain(&steps.removed_folders).collect();
    for step in &steps.files {
        let has_old_bytes =
            |path: &&String| matches!(tree.get(*path), Some(Some(now)) if **now == step.before());
        let taken = step.to.as_ref().filter(|path| tree.contains_key(*path) && !freed.contains(path));
        if let Some(path) = step.from.as_ref().filter(|path| !has_old_bytes(path)).or(taken) {
            return Err(Failure::changed(path));
        }
    }
    journal.set_phase(phase::DONE)?;
    sources().for_each(|path| _ = tree.remove(path));
    for folder in steps.removed_folders.iter().rev() {
        if under(tree, folder).next().is_none() {
            tree.remove(folder);
        }
    }
    tree.extend(steps.made_folders.iter().map(|folder| (folder.clone(), None)));
    tree.extend(
        steps
            .files
            .iter()
            .filter_map(|step| Some((step.to.clone()?, step.contents.clone().map(|bytes| bytes.after)))),
    );
    Ok(())
}
