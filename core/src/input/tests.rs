//! The shapes that a request may have, beyond those that today's requests use.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Mode, Value, read};
use crate::Result;

#[derive(Debug, PartialEq, Deserialize)]
struct Path(String);

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
enum Operation {
    Move {
        path: Path,
        to: Path,
    },
    Delete {
        path: Path,
        #[serde(default)]
        force: bool,
    },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Cell {
    Index(u32),
    Id(String),
}

#[derive(Debug, PartialEq, Deserialize)]
enum Limit {
    None,
    Lines(u8),
}

#[derive(Debug, PartialEq, Deserialize)]
struct Sender {
    actor: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    view_range: (i32, i64),
    encodings: BTreeMap<String, Path>,
    operations: Vec<Operation>,
    cells: Vec<Option<Cell>>,
    limits: [Limit; 2],
    weight: f32,
    #[serde(flatten)]
    sender: Sender,
}

fn parse<T: DeserializeOwned>(json: &str, mode: Mode) -> Result<T> {
    read(&Value::from_json(json, "The test")?, mode)
}

const SENT: &str = r#"{"view_range": [1, -1], "encodings": {"*.txt": "latin1"}, "actor": "me", "weight": -0.5,
    "operations": [{"op": "move", "path": "a", "to": "b"}, {"path": "c", "op": "delete"}],
    "cells": [3, "intro", null], "limits": ["None", {"Lines": 9}]}"#;

#[test]
fn every_shape_reads_as_serde_json_reads_it() {
    for mode in [Mode::Strict, Mode::Lenient] {
        assert_eq!(parse::<Request>(SENT, mode).unwrap(), serde_json::from_str(SENT).unwrap());
    }
}

#[test]
fn a_models_spellings_are_read_in_them_too() {
    let sent = SENT
        .replace("[1, -1]", r#"["1", -1.0]"#)
        .replace(r#""op": "delete""#, r#""op": "delete", "force": null"#);
    assert_eq!(parse::<Request>(&sent, Mode::Lenient).unwrap(), serde_json::from_str(SENT).unwrap());
    assert!(parse::<Request>(&sent, Mode::Strict).is_err());
}

#[test]
fn what_is_wrong_in_them_is_named() {
    for (right, wrong, named) in [
        ("[1, -1]", "[1, 1.5]", "`view_range[1]` must be a whole number"),
        ("[1, -1]", "[1, 2, 3]", "length 3"),
        (r#""latin1""#, "7", "`*.txt` must be a string"),
        (r#""latin1""#, r#""a", "*.txt": "b""#, "sent twice"),
        (r#""move""#, r#""mv""#, r#""mv" is not one of "move", "delete""#),
        (r#""to""#, r#""too""#, "the nearest is `to`"),
        (r#""b""#, r#""\ud800""#, "lone surrogate"),
        (r#""Lines": 9"#, r#""Lines": 300"#, "300"),
        (r#""actor""#, r#""actors""#, "actors"),
    ] {
        let refusal = parse::<Request>(&SENT.replace(right, wrong), Mode::Strict).unwrap_err();
        assert!(refusal.message().contains(named), "{refusal}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let refusal =
        parse::<serde_json::Value>(&("[".repeat(100) + &"]".repeat(100)), Mode::Strict).unwrap_err();
    assert_eq!(refusal.reason(), crate::Reason::LimitExceeded);
}
