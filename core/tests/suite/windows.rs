//! What Windows does in its own way, for files, stores and the command. `make platforms` runs it under Wine.
#![cfg(all(windows, feature = "cli"))]

use std::fs::{self, File};
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use guarded_edits::store::{AppStore, EditApp, LoadApp, PurgeApp, SaveApp};
use guarded_edits::workspace::*;
use guarded_edits::{Reason, Result, StringEdit};
use tempfile::TempDir;

const SHARE_READ: u32 = 1;

fn holding(files: &[(&str, &str)], options: &WorkspaceOptions) -> (Workspace, TempDir) {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    (Workspace::open(root.path(), options).unwrap(), root)
}

fn swap(path: &str, old: &str, new: &str) -> Operation {
    Operation::Edit(EditFile::new(path, [StringEdit::new(old, new)]))
}

fn apply(workspace: &Workspace, operations: &[Operation]) -> Result<ChangeReceipt> {
    workspace.apply(operations, &WriteOptions::default())
}

fn text(root: &TempDir, path: &str) -> String {
    fs::read_to_string(root.path().join(path)).unwrap()
}

fn names(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name != ".guarded-edits").collect();
    names.sort();
    names
}

fn command(folder: &Path, arguments: &[&str], input: &str) -> Output {
    let program = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/command.exe");
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn a_file_is_reached_by_its_drive_and_by_either_slash() {
    let (workspace, root) = holding(&[("src/a.txt", "0")], &Default::default());
    let absolute = root.path().join("src").join("a.txt").into_os_string().into_string().unwrap();
    let spellings = [
        r"src\a.txt".to_owned(),
        r".\src\..\src/a.txt".to_owned(),
        absolute.replace('\\', "/"),
        absolute.to_lowercase(),
        format!(r"\\?\{absolute}"),
        absolute,
    ];
    for (count, path) in spellings.iter().enumerate() {
        let receipt = apply(&workspace, &[swap(path, &count.to_string(), &(count + 1).to_string())]);
        assert_eq!(
            receipt.map(|receipt| receipt.files[0].path.clone()),
            Ok("src/a.txt".to_owned()),
            "{path}"
        );
    }
    let listed = workspace.list_files(&ListFiles::default()).unwrap().files;
    assert_eq!((&*listed[0].path, &*text(&root, "src/a.txt")), ("src/a.txt", "6"));
}

#[test]
fn other_places_devices_and_streams_are_refused() {
    let (workspace, root) = holding(&[("a.txt", "x")], &Default::default());
    let outside = [r"..\b.txt", r"C:\b.txt", r"\b.txt", "C:b.txt", r"Q:\b.txt", r"\\.\NUL"];
    let aliases = [
        "NUL",
        "con.txt",
        r"sub\COM1",
        "a.txt.",
        "a.txt ",
        "a.txt:stream",
        "a.txt::$DATA",
        "GUARDE~1/x",
        "b?.txt",
    ];
    for path in outside.into_iter().chain(aliases) {
        let refusal = workspace.write_file(WriteFile::new(path, "y"), &Default::default()).unwrap_err();
        assert_eq!(refusal.reason(), Reason::PathRefused, "{path}");
    }
    assert_eq!((names(root.path()), &*text(&root, "a.txt")), (vec!["a.txt".to_owned()], "x"));
}

#[test]
fn two_spellings_of_one_name_are_one_file() {
    let mut options = WorkspaceOptions::default();
    options.deny = vec!["secret.txt".to_owned()];
    let (workspace, root) =
        holding(&[("Src/Notes.txt", "one two"), ("secret.txt", "s"), (".git/config", "c")], &options);
    apply(&workspace, &[swap("Src/Notes.txt", "one", "1"), swap("SRC/notes.TXT", "two", "2")]).unwrap();
    apply(&workspace, &[swap("src/NOTES.txt", "2", "2.")]).unwrap();
    assert_eq!(
        (names(&root.path().join("Src")), &*text(&root, "Src/Notes.txt")),
        (vec!["Notes.txt".to_owned()], "1 2.")
    );
    for (path, old) in [("SECRET.txt", "s"), (".GIT/config", "c")] {
        assert_eq!(apply(&workspace, &[swap(path, old, "x")]).unwrap_err().reason(), Reason::PathRefused);
    }
    let twins = ["new.txt", "NEW.txt"].map(|path| Operation::Write(WriteFile::new(path, path)));
    assert!(apply(&workspace, &twins).is_err() && !root.path().join("new.txt").exists());

    apply(&workspace, &[Operation::Move(MoveFile::new("Src/Notes.txt", "Src/notes.txt"))]).unwrap();
    assert_eq!(names(&root.path().join("Src")), ["notes.txt"]);
    workspace.undo(None, &Default::default()).unwrap();
    assert_eq!(names(&root.path().join("Src")), ["Notes.txt"]);
}

#[test]
fn a_file_that_is_held_open_stops_the_whole_change_until_it_is_let_go() {
    let (workspace, root) = holding(&[("a.txt", "a"), ("b.txt", "b")], &Default::default());
    let change = [swap("a.txt", "a", "A"), swap("b.txt", "b", "B")];
    let held = File::options().read(true).share_mode(SHARE_READ).open(root.path().join("b.txt")).unwrap();
    let refusal = apply(&workspace, &change).unwrap_err();
    assert!(refusal.message().contains("holds it open"), "{refusal}");
    assert_eq!(
        (text(&root, "a.txt") + &text(&root, "b.txt"), names(root.path()).len()),
        ("ab".to_owned(), 2)
    );
    std::thread::scope(|scope| {
        // As a virus scanner does.
        scope.spawn(move || (std::thread::sleep(Duration::from_millis(50)), drop(held)));
        apply(&workspace, &change).unwrap();
    });
    assert_eq!(text(&root, "a.txt") + &text(&root, "b.txt"), "AB");
}

#[test]
fn processes_take_turns_on_a_file_and_on_a_store() {
    let marks: String = (0..4).map(|writer| format!("<{writer}:0>\r\n")).collect();
    let (_, root) = holding(&[("a.txt", &marks)], &Default::default());
    let store = AppStore::open(root.path().join("a.db").to_str().unwrap(), &Default::default()).unwrap();
    store.save_app(&SaveApp { name: "a".into(), ui: Some(marks.clone()), ..Default::default() }).unwrap();
    let write = |writer: usize| {
        (0..5).fold(1, |version, step| {
            let edits = serde_json::json!([{"old_string": format!("<{writer}:{step}>"), "new_string": format!("<{writer}:{}>", step + 1)}]);
            let on_file = serde_json::json!({"path": "a.txt", "edits": edits});
            let on_app = serde_json::json!({"app": "a", "edits": edits, "expected_version": version, "on_conflict": "rebase",
                "command_id": format!("{writer}-{step}")});
            let done = command(root.path(), &["call", "edit_file", "--root", "."], &on_file.to_string());
            assert!(done.status.success(), "{done:?}");
            let done = command(root.path(), &["call", "edit_app", "--store", r".\a.db"], &on_app.to_string());
            assert!(done.status.success(), "{done:?}");
            serde_json::from_slice::<serde_json::Value>(&done.stdout).unwrap()["version"].as_u64().unwrap()
        })
    };
    std::thread::scope(|scope| (0..4).for_each(|writer| _ = scope.spawn(move || write(writer))));
    let app = store.load_app(&LoadApp { name: "a".into(), version: None }).unwrap();
    assert_eq!([app.ui, text(&root, "a.txt")], [(); 2].map(|()| marks.replace(":0", ":5")));
}

#[test]
fn the_command_edits_patches_and_undoes() {
    let (_, root) = holding(&[("é 🐙/a.txt", "one\r\ntwo\r\n")], &Default::default());
    let run = |arguments: &[&str], input| {
        let done = command(root.path(), arguments, input);
        assert!(done.status.success(), "{done:?}");
        text(&root, "é 🐙/a.txt")
    };
    assert_eq!(
        run(&["apply", r"é 🐙\a.txt", "-", "--write"], r#"{"old_string": "one", "new_string": "1"}"#),
        "1\r\ntwo\r\n"
    );
    assert_eq!(
        run(&["patch"], "--- a/é 🐙/a.txt\n+++ b/é 🐙/a.txt\n@@ -1,2 +1,2 @@\n 1\n-two\n+2\n"),
        "1\r\n2\r\n"
    );
    assert_eq!(run(&["undo"], ""), "1\r\ntwo\r\n");
}

#[test]
fn a_store_opens_by_a_uri_and_is_exported_backed_up_and_purged() {
    let folder = tempfile::tempdir().unwrap();
    let uri = format!("file:///{}", folder.path().join("a.db").to_str().unwrap().replace('\\', "/"));
    let store = AppStore::open(&uri, &Default::default()).unwrap();
    store.save_app(&SaveApp { name: "con".into(), ui: Some("x".into()), ..Default::default() }).unwrap();
    let edits = vec![StringEdit::new("x", "s3cret").into()];
    store
        .edit_app(&EditApp { app: "con".into(), edits, expected_version: Some(1), ..Default::default() })
        .unwrap();
    store.export_apps(folder.path().join("out"), &Default::default()).unwrap();
    assert_eq!(store.import_apps(folder.path().join("out"), &Default::default()).unwrap().apps, ["con"]);
    assert_eq!(store.backup(folder.path().join("b.db")).unwrap(), ["con"]);
    let mut purge = PurgeApp::default();
    (purge.name, purge.expected_version) = ("con".into(), Some(2));
    store.purge_app(&purge).unwrap();
    store.close();
    let has_secret =
        |name| fs::read(folder.path().join(name)).unwrap().windows(6).any(|bytes| bytes == b"s3cret");
    assert_eq!(
        (names(folder.path()), ["a.db", "b.db"].map(has_secret)),
        (["a.db", "b.db", "out"].map(String::from).into(), [false, true])
    );
}
