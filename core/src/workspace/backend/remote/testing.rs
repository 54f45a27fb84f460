//! Hosts for the conformance suite.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, from_value, json};

use super::{Callbacks, Methods, Remote};
use crate::fs::tree::{join, locked};
use crate::workspace::backend::FileSystem;

fn hosted(
    has: Methods,
    answer: impl Fn(&str, Value) -> Value + Send + Sync + 'static,
) -> Arc<dyn FileSystem> {
    let ask = move |question: String| {
        let (method, argument, _): (String, Value, String) = serde_json::from_str(&question).unwrap();
        Some(json!({ "value": answer(&method, argument) }).to_string())
    };
    Arc::new(Remote::new(Callbacks::new(has, ask).into()))
}

#[cfg(unix)]
pub(in crate::workspace::backend) fn behind_a_shell(folder: &std::path::Path) -> Arc<dyn FileSystem> {
    let folder = folder.to_owned();
    hosted(Methods { run: true, ..Methods::default() }, move |_, command| {
        let mut shell = std::process::Command::new("sh");
        let done = shell.args(["-c", command.as_str().unwrap()]).current_dir(&folder).output().unwrap();
        json!([done.status.code(), BASE64_STANDARD.encode(done.stdout)])
    })
}

pub(in crate::workspace::backend) fn in_a_map() -> Arc<dyn FileSystem> {
    let files = Mutex::new(BTreeMap::<String, String>::new());
    let has = Methods { read: true, write: true, remove: true, list: true, ..Methods::default() };
    hosted(has, move |method, argument| {
        let mut files = locked(&files);
        let paths = || from_value::<Vec<String>>(argument.clone()).unwrap();
        match method {
            "read" => return paths().iter().map(|path| json!(files.get(path))).collect(),
            "write" => files.extend(from_value::<Vec<(String, String)>>(argument).unwrap()),
            "remove" => paths().iter().for_each(|path| drop(files.remove(path))),
            _ => {
                let prefix = join(argument.as_str().unwrap(), "");
                let inside = files.iter().filter(|(path, _)| path.starts_with(&prefix));
                return inside
                    .map(|(path, data)| json!([path, BASE64_STANDARD.decode(data).unwrap().len()]))
                    .collect();
            }
        }
        Value::Null
    })
}
