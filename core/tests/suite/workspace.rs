//! The workspace's case file, on both back ends.

use std::collections::BTreeMap;
use std::path::Path;

use guarded_edits::host::{self, Argument, Handle, Returned};
use guarded_edits::workspace::Workspace;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Case {
    name: String,
    files: BTreeMap<String, String>,
    encoding: Option<String>,
    options: Option<serde_json::Value>,
    call: String,
    arguments: serde_json::Value,
    after: Option<BTreeMap<String, String>>,
    refusal: Option<String>,
}

impl Case {
    fn saved(&self, files: &BTreeMap<String, String>) -> BTreeMap<String, Vec<u8>> {
        let bytes = |text: &str| match self.encoding.as_deref() {
            None => text.into(),
            Some("utf-16-le") => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(_) => text.chars().map(|c| if c == '€' { 0x80 } else { u8::try_from(c).unwrap() }).collect(),
        };
        files.iter().map(|(path, text)| (path.clone(), bytes(text))).collect()
    }

    /// Makes the call, and gives the files that it should leave.
    fn run(&self, workspace: &Workspace) -> &BTreeMap<String, String> {
        let (workspace, request) = (Handle::Workspace(workspace.clone()), self.arguments.to_string());
        let outcome = host::call(&self.call, &[Argument::Handle(&workspace), Argument::Json(&request)]);
        assert_eq!(outcome.err().map(|error| host::name_of(error.reason())), self.refusal, "{}", self.name);
        self.after.as_ref().unwrap_or(&self.files)
    }
}

fn open(method: &str, arguments: &str) -> Workspace {
    match host::call(method, &[Argument::Json(arguments)]).unwrap() {
        Returned::Handle(Handle::Workspace(workspace)) => workspace,
        _ => panic!("no workspace"),
    }
}

fn cases() -> Vec<Case> {
    let cases: Vec<Case> =
        serde_json::from_slice(&std::fs::read("../tests/cases/workspace/files.json").unwrap()).unwrap();
    assert!(!cases.is_empty());
    cases
}

fn files_under(folder: &Path, prefix: &str) -> BTreeMap<String, Vec<u8>> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        match format!("{prefix}{}", path.file_name().unwrap().display()) {
            name if name == ".guarded-edits" => BTreeMap::new(),
            name if path.is_dir() => files_under(&path, &format!("{name}/")),
            name => [(name, std::fs::read(path).unwrap())].into(),
        }
    };
    folder.read_dir().unwrap().flat_map(read).collect()
}

#[test]
fn every_case_has_its_outcome_on_disk() {
    for case in cases() {
        let root = tempfile::tempdir().unwrap();
        for (path, bytes) in case.saved(&case.files) {
            std::fs::create_dir_all(root.path().join(&path).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(path), bytes).unwrap();
        }
        let arguments = json!({"root": root.path(), "options": case.options}).to_string();
        let after = case.run(&open("open_workspace", &arguments));
        assert_eq!(files_under(root.path(), ""), case.saved(after), "{}", case.name);
    }
}

#[test]
fn every_case_has_its_outcome_in_memory() {
    // A file starts as text here, so only `encodings` can give it other bytes than UTF-8.
    for case in cases().iter().filter(|case| case.encoding.is_some() == case.options.is_some()) {
        let arguments = json!({"files": case.files, "options": case.options}).to_string();
        let workspace = open("workspace_in_memory", &arguments);
        assert_eq!(case.run(&workspace), &workspace.files().unwrap(), "{}", case.name);
    }
}
