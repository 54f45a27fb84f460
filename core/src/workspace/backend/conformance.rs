//! What every [`FileSystem`] must do. To test a new one, add a line to `conform!` at the end.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::disk::Disk;
use super::disk_history::DiskHistory;
use super::history::History;
use super::memory::Memory;
use super::memory_history::MemoryHistory;
use super::state_dir::Location;
use super::{EntryKind, FileSystem, WalkControl};
use crate::StringEdit;
use crate::change::BeforeAfter;
use crate::fs::journal::Journal;
use crate::fs::root::Root;
use crate::fs::steps::{FileStep, Outcome, Steps};
use crate::fs::tree::FileKind;
use crate::workspace::handle::Workspace;
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::ops::EditFile;
use crate::workspace::{Durability, WorkspaceOptions};

type Files = Arc<dyn FileSystem>;

pub(super) fn disk(folder: &Path) -> Files {
    Arc::new(Disk { root: Root::open(folder).unwrap(), flushes: false })
}

pub(super) fn in_memory_history() -> Arc<dyn History> {
    Arc::new(MemoryHistory::new(Duration::ZERO, WorkspaceOptions::default().bounds()))
}

pub(super) fn on_disk_history(folder: &Path) -> Arc<dyn History> {
    let root = Root::open(folder).unwrap();
    let location = Location::new(&root, None).unwrap();
    let options =
        WorkspaceOptions { sync: Durability::Normal, timeout: Duration::from_secs(60), ..Default::default() };
    Arc::new(DiskHistory::new(root, location, &options))
}

pub(super) fn workspace(files: &Files, history: Arc<dyn History>, deny: &[String]) -> Workspace {
    let inner = WorkspaceInner::new(files.clone(), history, None, &Default::default()).unwrap();
    Workspace::of(inner.deny(deny).unwrap(), None)
}

/// An empty path means that there is no file on that side.
fn step(from: &str, to: &str, before: &str, after: &str) -> FileStep {
    let [from, to] = [from, to].map(|path| Some(path.to_owned()).filter(|path| !path.is_empty()));
    let [before, after] = [before, after].map(|text| Arc::new(Vec::from(text)));
    FileStep { from, to, contents: Some(BeforeAfter { before, after }), ..FileStep::default() }
}

fn apply(files: &Files, steps: Vec<FileStep>, made: &[&str], removed: &[&str]) -> Outcome<()> {
    let [made_folders, removed_folders] =
        [made, removed].map(|paths| paths.iter().map(|&path| path.to_owned()).collect());
    let steps =
        Steps { token: Steps::new_token(), files: steps, made_folders, removed_folders, ..Steps::default() };
    let applied = files.apply(&steps, Journal::new(steps.files.len()));
    assert!(applied.is_clean);
    applied.outcome
}

/// Every entry but a history's, as `path=text` or `path/`.
pub(super) fn tree(files: &Files) -> String {
    files.forget();
    let show = |path: &str, kind: std::io::Result<_>| {
        let text =
            || String::from_utf8(files.read(&[path]).remove(0).unwrap().unwrap().bytes.to_vec()).unwrap();
        Ok(match kind.unwrap() {
            _ if path == ".guarded-edits" => (WalkControl::Skip, None),
            EntryKind::Folder => (WalkControl::Continue, Some(format!("{path}/"))),
            _ => (WalkControl::Continue, Some(format!("{path}={}", text()))),
        })
    };
    let mut entries = files.collect("", show).unwrap();
    entries.sort();
    entries.join(" ")
}

const START: &str = "a=1 d.e=4 d/ d/b=22 d/e/ d/e/c=";

fn fill(files: &Files) {
    let steps =
        [("a", "1"), ("d/b", "22"), ("d/e/c", ""), ("d.e", "4")].map(|(path, text)| step("", path, "", text));
    apply(files, steps.into(), &["d", "d/e"], &[]).unwrap();
    assert_eq!(tree(files), START);
}

fn stat_answers_each_path_in_order(files: &Files) {
    use FileKind::{Absent, File, Folder};
    let stats = files.stat(&["d/b", "none", "d", "a/under", "none/under", "d/e/c", "d/b"]);
    let found = Vec::from_iter(stats.into_iter().map(Result::unwrap).map(|stat| (stat.kind, stat.size)));
    assert_eq!(found, [(File, 2), (Absent, 0), (Folder, 0), (Absent, 0), (Absent, 0), (File, 0), (File, 2)]);
    assert!(files.stat(&[]).is_empty());
}

fn list_gives_one_folders_entries_with_their_stamps(files: &Files) {
    let mut entries = files.list("d").unwrap();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let found = Vec::from_iter(entries.into_iter().map(|(path, entry)| (path, entry.unwrap())));
    let own = |path: &str, kind| (path.to_owned(), (kind, files.stamp(path).unwrap().unwrap()));
    assert_eq!(found, [own("d/b", EntryKind::File), own("d/e", EntryKind::Folder)]);
    assert_eq!((found[0].1.1.size, files.stamp("a/under").unwrap()), (2, None));
    assert!(files.list("none").unwrap().is_empty());
}

fn read_gives_none_where_there_is_no_file(files: &Files) {
    let reads = files.read(&["d/b", "none", "d", "a/under", "d/e/c"]);
    let found = Vec::from_iter(reads.into_iter().map(|read| read.unwrap().map(|file| file.bytes.to_vec())));
    assert_eq!(found, [Some(b"22".to_vec()), None, None, None, Some(Vec::new())]);
    assert!(files.read(&[]).is_empty());
}

fn scan_replaces_the_buffer(files: &Files) {
    let (long, mut buffer) = ("x".repeat(200_000), b"left over".to_vec());
    apply(files, vec![step("", "long", "", &long)], &[], &[]).unwrap();
    for (path, text) in [("long", &*long), ("a", "1")] {
        assert_eq!(files.scan(path, &mut buffer, &|_| true).unwrap().kind, FileKind::File);
        assert_eq!(buffer, text.as_bytes());
    }
    assert_eq!(files.scan("none", &mut buffer, &|_| true).unwrap().kind, FileKind::Absent);
}

fn walk_keeps_to_its_folder_and_obeys_the_visitor(files: &Files) {
    let walk = |folder, control| {
        let mut paths = files.collect(folder, |path, _| Ok((control, Some(path.to_owned())))).unwrap();
        paths.sort();
        paths
    };
    assert_eq!(walk("d", WalkControl::Continue), ["d/b", "d/e", "d/e/c"]);
    assert_eq!(walk("", WalkControl::Skip), ["a", "d", "d.e"]);
    assert!(walk("", WalkControl::Stop).iter().all(|path| !path.contains('/')));
    assert!(
        ["none", "a", "a/under"].into_iter().all(|folder| walk(folder, WalkControl::Continue).is_empty())
    );
}

fn apply_edits_moves_and_deletes_at_once(files: &Files) {
    let steps = vec![
        step("a", "d/b", "1", "one"),
        step("d/b", "a", "22", "22"),
        step("d/e/c", "", "", ""),
        step("", "d/e", "", "5"),
        step("d.e", "n/m", "4", "4"),
    ];
    apply(files, steps, &["n"], &["d/e"]).unwrap();
    assert_eq!(tree(files), "a=22 d/ d/b=one d/e=5 n/ n/m=4");
}

fn apply_keeps_a_folder_that_is_not_empty(files: &Files) {
    apply(files, vec![step("d/e/c", "", "", "")], &[], &["d", "d/e"]).unwrap();
    assert_eq!(tree(files), "a=1 d.e=4 d/ d/b=22");
}

fn apply_changes_nothing_unless_every_file_is_as_expected(files: &Files) {
    let stale = [
        step("d/b", "d/b", "old", "new"),
        step("d/b", "", "old", ""),
        step("d/b", "x", "old", "old"),
        step("none", "", "", ""),
        step("", "d/b", "", "new"),
    ];
    // Bare callbacks show a folder only in a list, which the transaction has checked and a commit does not repeat.
    let can = files.capabilities();
    let over_a_folder = (!can.is_remote || can.attributes).then(|| step("", "d/e", "", "new"));
    for stale in stale.into_iter().chain(over_a_folder) {
        let path = stale.path().to_owned();
        let failure =
            apply(files, vec![step("a", "a", "1", "2"), step("", "n/m", "", "3"), stale], &["n"], &[])
                .unwrap_err();
        assert_eq!((failure.path, failure.error.is_none(), tree(files)), (path, true, START.to_owned()));
    }
}

fn capabilities_are_kept(files: &Files) {
    let can = files.capabilities();
    apply(files, vec![FileStep { mode: Some(0o750), ..step("", "run", "", "") }], &[], &[]).unwrap();
    let mode = can.attributes.then_some(0o750);
    assert_eq!(files.read(&["run"]).remove(0).unwrap().unwrap().mode, mode);
    assert_eq!(files.attributes("run").unwrap().map(|attributes| attributes.mode), mode);
    assert_eq!(files.attributes("none").unwrap(), None);
    if can.symlinks {
        apply(files, vec![FileStep { is_link: true, ..step("", "link", "", "d") }], &[], &[]).unwrap();
        assert_eq!(files.kind("link").unwrap(), FileKind::Link("d".into()));
        assert_eq!(files.kind("link/b").unwrap(), FileKind::Absent);
        assert_eq!(tree(files), format!("{START} link=d run="));
    }
    if let Some(root) = files.root().filter(|_| can.hard_links) {
        std::fs::hard_link(root.join("a"), root.join("twin")).unwrap();
        let ids =
            Vec::from_iter(files.stat(&["a", "twin", "d/b"]).into_iter().map(|stat| stat.unwrap().shared_id));
        assert!(ids[0].is_some() && ids[0] == ids[1] && ids[2].is_none());
    }
}

fn works_with_either_history(files: &Files) {
    let folder = tempfile::tempdir().unwrap();
    let folder = files.root().unwrap_or(folder.path());
    for history in [in_memory_history(), on_disk_history(folder)] {
        let (workspace, options) = (workspace(files, history, &[]), Default::default());
        workspace.edit_file(EditFile::new("a", [StringEdit::new("1", "2")]), &options).unwrap();
        assert_eq!(tree(files), START.replace('1', "2"));
        assert_eq!(workspace.undo(None, &options).unwrap().change, 2);
        assert_eq!(tree(files), START);
    }
    // Without its index, the history must learn from the journal that the last change took effect.
    std::fs::remove_file(folder.join(".guarded-edits/index")).unwrap();
    let history =
        workspace(files, on_disk_history(folder), &[]).history(&Default::default()).unwrap().history;
    let undoes = BTreeMap::from_iter(history.iter().map(|entry| (entry.change, entry.undoes)));
    assert_eq!(undoes, [(1, None), (2, Some(1))].into());
}

/// `$new` makes an empty file system, and may use the temporary folder that it is given.
macro_rules! conform {
    ($name:ident, $new:expr) => {
        conform!($name, $new, stat_answers_each_path_in_order list_gives_one_folders_entries_with_their_stamps
            read_gives_none_where_there_is_no_file
            scan_replaces_the_buffer walk_keeps_to_its_folder_and_obeys_the_visitor
            apply_edits_moves_and_deletes_at_once apply_keeps_a_folder_that_is_not_empty
            apply_changes_nothing_unless_every_file_is_as_expected capabilities_are_kept
            works_with_either_history);
    };
    ($name:ident, $new:expr, $($test:ident)+) => {
        mod $name {
            use super::*;
            $(#[test]
            fn $test() {
                let (folder, new): (_, fn(&Path) -> Files) = (tempfile::tempdir().unwrap(), $new);
                let files = new(folder.path());
                fill(&files);
                super::$test(&files);
            })+
        }
    };
}

conform!(on_disk, disk);
conform!(in_memory, |_| Arc::new(Memory::default()));
#[cfg(all(feature = "host", unix))]
conform!(behind_a_shell, |folder| crate::workspace::backend::remote::testing::behind_a_shell(folder));
#[cfg(feature = "host")]
conform!(behind_callbacks, |_| crate::workspace::backend::remote::testing::in_a_map());
