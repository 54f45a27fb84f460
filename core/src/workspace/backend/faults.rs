//! Fails each call to the file system in turn. A workspace must then give the right answer or `io_error`.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::conformance::{disk, in_memory_history, on_disk_history, tree, workspace};
use super::memory::Memory;
use super::{Capabilities, EntryKind, FileSystem, Visitor, WalkControl};
use crate::fs::journal::Journal;
use crate::fs::steps::{Applied, Failure, Outcome, Steps};
use crate::fs::tree::{Attributes, FileData, Stat, locked};
use crate::idempotency::WriteOrigin;
use crate::workspace::ChangeReceipt;
use crate::workspace::handle::Workspace;
use crate::workspace::ops::patch::ApplyPatch;
use crate::workspace::options::WriteOptions;
use crate::workspace::transaction::Transaction;
use crate::workspace::transaction::commit::header;
use crate::workspace::transaction::replay::Resend;
use crate::{Reason, Result};

/// Each path of a batch, and each folder of a walk, counts as a call.
struct Faulty {
    files: Arc<dyn FileSystem>,
    calls: AtomicUsize,
    failing: Mutex<std::ops::Range<usize>>,
    /// The size of each batch of reads.
    reads: Mutex<Vec<usize>>,
}

impl Faulty {
    fn new(files: Arc<dyn FileSystem>) -> Arc<Self> {
        Arc::new(Self { files, calls: 0.into(), failing: Mutex::default(), reads: Mutex::default() })
    }

    /// The error's kind is the one that is most easily mistaken for a missing file.
    fn call(&self) -> io::Result<()> {
        match locked(&self.failing).contains(&self.calls.fetch_add(1, SeqCst)) {
            true => Err(io::Error::new(ErrorKind::NotFound, "injected")),
            false => Ok(()),
        }
    }
}

impl FileSystem for Faulty {
    fn capabilities(&self) -> Capabilities {
        self.files.capabilities()
    }

    fn stat(&self, paths: &[&str]) -> Vec<io::Result<Stat>> {
        self.files.stat(paths).into_iter().map(|stat| self.call().and(stat)).collect()
    }

    fn read(&self, paths: &[&str]) -> Vec<io::Result<Option<FileData>>> {
        locked(&self.reads).push(paths.len());
        self.files.read(paths).into_iter().map(|read| self.call().and(read)).collect()
    }

    fn attributes(&self, path: &str) -> io::Result<Option<Attributes>> {
        self.call().and_then(|()| self.files.attributes(path))
    }

    fn walk(&self, folder: &str, visit: Visitor<'_>) -> io::Result<()> {
        self.call()?;
        self.files.walk(folder, &|path, entry| {
            let is_folder = matches!(entry, Ok(EntryKind::Folder));
            match visit(path, entry) {
                WalkControl::Continue if is_folder => match self.call() {
                    Ok(()) => WalkControl::Continue,
                    Err(error) if visit(path, Err(error.kind().into())) == WalkControl::Stop => {
                        WalkControl::Stop
                    }
                    Err(_) => WalkControl::Skip,
                },
                control => control,
            }
        })
    }

    fn apply(&self, steps: &Steps, journal: Journal) -> Applied {
        match self.call() {
            Ok(()) => self.files.apply(steps, journal),
            Err(error) => Applied { outcome: Err(Failure::io(steps.files[0].path(), error)), is_clean: true },
        }
    }

    fn recover(&self, steps: &Steps, journal: Journal) -> Outcome<bool> {
        self.files.recover(steps, journal)
    }
}

fn start() -> Vec<(&'static str, String)> {
    let small = [
        (".gitignore", "*.log\n"),
        ("a.txt", "needle a\n"),
        ("b.log", "needle\n"),
        ("e\u{301}.txt", "needle\n"),
        ("src/.gitignore", "!kept.log\n"),
        ("src/kept.log", "needle\n"),
        ("src/deep/c.txt", "needle c\n"),
        ("bare/HEAD", ""),
        ("bare/objects/o", ""),
        ("bare/refs/r", ""),
        ("db", "SQLite format 3\0"),
        ("db-wal", "log"),
        ("private/key", "needle\n"),
    ];
    small
        .into_iter()
        .map(|(path, text)| (path, text.to_owned()))
        .chain([("long.txt", "line\n".repeat(200) + "end\n")])
        .collect()
}

/// Each request with the reason for which it is refused, if it is.
fn scenario() -> Vec<(&'static str, Value, Option<Reason>)> {
    let edit = |path: &str, old: &str, new: &str| json!({"op": "edit", "path": path, "edits": [{"old_string": old, "new_string": new}]});
    let write = |path: &str| json!([{"op": "write", "path": path, "text": "new"}]);
    let patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-needle a\n+needle A\n*** Delete File: src/kept.log\n*** Add File: new/n.txt\n+n\n*** End Patch";
    vec![
        ("read", json!({"path": "src/deep/c.txt"}), None),
        ("read", json!({"path": "\u{E9}.txt"}), None),
        ("read", json!({"path": "twin"}), Some(Reason::PathRefused)),
        ("list", json!({}), None),
        ("list", json!({"path": "src", "limit": 2}), None),
        ("search", json!({"query": "needle"}), None),
        ("apply", json!([edit("long.txt", "end", "END"), edit("src/deep/c.txt", " c", " C")]), None),
        ("call", json!([edit("long.txt", "END", "END more")]), None),
        ("call", json!([edit("long.txt", "END", "END more")]), None),
        ("apply", write("a.txt"), Some(Reason::ExpectedSha256Required)),
        ("apply", write("\u{E9}.txt"), Some(Reason::ExpectedSha256Required)),
        ("apply", write("bare/config"), Some(Reason::PathRefused)),
        ("apply", json!([{"op": "delete", "path": "db"}]), Some(Reason::PathRefused)),
        ("apply", json!([{"op": "delete", "path": "db-wal"}]), Some(Reason::PathRefused)),
        ("apply", json!([{"op": "move", "path": "a.txt", "to": "b.log"}]), Some(Reason::AlreadyExists)),
        ("patch", json!("--- a/lang.txt\n+++ b/lang.txt\n@@ -0,0 +1 @@\n+x\n"), Some(Reason::FileNotFound)),
        ("patch", json!(patch), None),
        ("apply", json!([{"op": "move", "path": "src", "to": "lib"}]), None),
        ("apply", json!([{"op": "delete", "path": "a.txt"}]), None),
        ("diff", json!(2), None),
        ("undo", json!(4), None),
        ("undo", json!(5), None),
        ("undo", json!(3), None),
        ("undo", json!(2), None),
        ("purge", json!("a.txt"), None),
    ]
}

fn send(workspace: &Workspace, method: &str, request: &Value) -> Result<Value> {
    fn parsed<T: serde::de::DeserializeOwned>(request: &Value) -> T {
        serde_json::from_value(request.clone()).unwrap()
    }
    let options = WriteOptions::default();
    Ok(match method {
        "read" => json!(workspace.read_file(&parsed(request))?),
        "list" => json!(workspace.list_files(&parsed(request))?),
        "search" => json!(workspace.search_files(&parsed(request))?),
        "apply" => json!(workspace.apply(&parsed::<Vec<_>>(request), &options)?),
        "patch" => json!(workspace.apply_patch(&ApplyPatch::new(parsed::<String>(request)), &options)?),
        "diff" => json!(workspace.diff_change(parsed(request))?),
        "undo" => json!(workspace.undo(parsed(request), &options)?),
        "purge" => json!(workspace.purge_history(&parsed::<String>(request))?),
        // A model's call, which counts as a resend only while its result is in the files.
        _ => {
            let (inner, id) = (workspace.inner()?, Some("call".to_owned()));
            let header = header(WriteOrigin::new(&id, &None)?, request);
            let resend = Resend::Call { was_warned: &|_| true, is_local: true };
            let plan =
                |transaction: &mut Transaction<'_>| transaction.perform_all(&parsed::<Vec<_>>(request));
            let (record, replayed) = inner.write_then(header, false, resend, plan, |_, _| {})?;
            json!(ChangeReceipt { replayed, ..inner.receipt(&record) })
        }
    })
}

/// `new` sets up the files in a temporary folder.
fn fail_each_call(new: fn(&Path) -> Arc<dyn FileSystem>, is_history_on_disk: bool) {
    let open = |folder: &Path| {
        let faulty = Faulty::new(new(folder));
        let files: Arc<dyn FileSystem> = faulty.clone();
        let history = if is_history_on_disk { on_disk_history(folder) } else { in_memory_history() };
        // On disk, "twin" is denied only as a hard link to a denied file.
        let deny =
            ["private", if files.capabilities().hard_links { "none" } else { "twin" }].map(str::to_owned);
        (faulty, workspace(&files, history, &deny))
    };
    let outcome = |result: Result<Value>| result.map_err(|refusal| refusal.reason());
    let folder = tempfile::tempdir().unwrap();
    let (faulty, clean) = open(folder.path());
    let (mut expected, mut most_calls) = (Vec::new(), 0);
    for (method, request, reason) in scenario() {
        let before = tree(&faulty.files);
        faulty.calls.store(0, SeqCst);
        let result = outcome(send(&clean, method, &request));
        assert_eq!(result.as_ref().err(), reason.as_ref(), "{method} {request}");
        most_calls = most_calls.max(faulty.calls.load(SeqCst));
        expected.push((before, result, tree(&faulty.files)));
    }
    let mut refused = 0;
    // One failure; two, which also defeats a retry; and an outage.
    for failing in (0..most_calls).flat_map(|first| [first..first + 1, first..first + 2, first..usize::MAX]) {
        let folder = tempfile::tempdir().unwrap();
        let (faulty, workspace) = open(folder.path());
        for ((method, request, _), (before, right, after)) in scenario().iter().zip(&expected) {
            let context = format!("calls {failing:?} of {method} {request}");
            faulty.calls.store(0, SeqCst);
            *locked(&faulty.failing) = failing.clone();
            let mut result = send(&workspace, method, request);
            *locked(&faulty.failing) = 0..0;
            let is_reported = match &result {
                Err(refusal) if refusal.reason() == Reason::IoError => {
                    assert!(refusal.problems()[0].path.is_some(), "{context}: {refusal}");
                    true
                }
                Ok(found) => found["note"].as_str().is_some_and(|note| note.starts_with("Left out: ")),
                Err(_) => false,
            };
            if is_reported {
                assert_eq!(&tree(&faulty.files), before, "{context}");
                refused += 1;
                result = send(&workspace, method, request);
            }
            assert_eq!((&outcome(result), &tree(&faulty.files)), (right, after), "{context}");
        }
    }
    assert!(refused > most_calls, "{refused}");
}

fn memory(_: &Path) -> Arc<dyn FileSystem> {
    let memory = Memory::default();
    start().into_iter().for_each(|(path, text)| memory.put(path, text.into()));
    Arc::new(memory)
}

#[test]
fn in_memory() {
    fail_each_call(memory, false);
}

#[test]
fn on_disk() {
    let new = |folder: &Path| {
        for (path, text) in start() {
            std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            std::fs::write(folder.join(path), text).unwrap();
        }
        std::fs::hard_link(folder.join("private/key"), folder.join("twin")).unwrap();
        disk(folder)
    };
    fail_each_call(new, true);
}

#[test]
fn a_change_reads_its_files_in_one_batch() {
    let faulty = Faulty::new(memory(Path::new("")));
    let files: Arc<dyn FileSystem> = faulty.clone();
    let workspace = workspace(&files, in_memory_history(), &[]);
    let patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-needle a\n+A\n*** Delete File: src/kept.log\n*** End Patch";
    let deletes = json!([{"op": "delete", "path": "b.log"}, {"op": "delete", "path": "long.txt"}]);
    let folder_move = json!([{"op": "move", "path": "src", "to": "lib"}]);
    for (method, request) in
        [("patch", json!(patch)), ("apply", deletes), ("apply", folder_move), ("undo", json!(3))]
    {
        send(&workspace, method, &request).unwrap();
        let batches = Vec::from_iter(locked(&faulty.reads).drain(..).filter(|&size| size > 0));
        assert_eq!(batches, [2], "{method} {request}");
    }
}
