//! What refusals promise: their edits apply, they never point at a copy, and they read well.

use fastrand::Rng;
use guarded_edits::*;
use serde_json::{Value, json};

use crate::support::*;

const PIECES: [&str; 26] = [
    "alpha", "beta", "gamma", "x", "1", " ", " ", "\n", "\n", "\r\n", "\t", "    ", "'", "’", "\"", "\\",
    "\\n", "&amp;", "&", "é", "e\u{301}", "\u{200b}", "\u{a0}", "語", "🐙", "(",
];

fn prose(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn spoil(way: u8, text: &str) -> String {
    match way {
        0 => text.replace("\r\n", "\n"),
        1 => text.replace('\t', "  ").replace("    ", "\t"),
        2 => text.replace('’', "'").replace(['\u{200b}', '\u{a0}'], ""),
        3 => text.replace("e\u{301}", "é").replace("&amp;", "&"),
        4 => json!(text).to_string().trim_matches('"').to_owned(),
        5 => text.split_inclusive('\n').zip(1..).map(|(line, number)| format!("{number}: {line}")).collect(),
        6 => text.replacen("beta", "bet", 1),
        _ => text.to_owned(),
    }
}

fn spoiled_edit(rng: &mut Rng, text: &str, is_guarded: bool) -> Value {
    let ends = cuts(rng, text, 2);
    let old: String = text[ends[0]..ends[1]].chars().take(rng.usize(1..40)).collect();
    let inner = cuts(rng, &old, 2);
    let (way, new) = (rng.u8(..9), [&old[..inner[0]], &prose(rng, 3), &old[inner[1]..]].concat());
    let (start, length) =
        (size(&text[..ends[0]], UNITS[rng.usize(..3)]) + rng.usize(..2), size(&old, Unit::Codepoint));
    match is_guarded {
        true => {
            json!({"start": start, "end": start + length, "expected": spoil(way, &old), "replacement": spoil(way, &new)})
        }
        false if old.is_empty() || rng.u8(..4) == 0 => {
            json!({"offset": start, "length": length, "expect_hash": sha256(&old), "new_string": new})
        }
        false => {
            json!({"old_string": spoil(way, &old), "new_string": spoil(way, &new), "replace_all": rng.u8(..8) == 0})
        }
    }
}

fn run(text: &str, edits: &[Value]) -> Result<String> {
    Ok(match edits[0].get("start") {
        Some(_) => apply_guarded_text_edits(
            text,
            &serde_json::from_value::<Vec<TextEdit>>(edits.into()).unwrap(),
            &Default::default(),
        )?
        .into_text(),
        None => {
            edit_text(text, &tools::parse_edits(&json!(edits).to_string())?, &Default::default())?.into_text()
        }
    })
}

#[test]
fn every_suggestion_and_every_match_applies() {
    let offered = std::sync::atomic::AtomicUsize::new(0);
    each_seed(30_000, |rng| {
        let (text, is_guarded) = (prose(rng, 60), rng.bool());
        let edits: Vec<Value> = (0..rng.usize(1..4)).map(|_| spoiled_edit(rng, &text, is_guarded)).collect();
        let Err(error) = run(&text, &edits) else { return };
        assert!(error.message().starts_with("Nothing was changed") && error.message().len() < 4000);
        let mut fixed = edits.clone();
        for problem in error.problems() {
            for edit in problem.matches.iter().map(|place| &place.edit).chain(&problem.suggestion) {
                let mut retry = edits.clone();
                retry[problem.index] = json!(edit);
                let again = run(&text, &retry).err();
                // A STRING edit is fixed against the text that the suggestions before it give.
                let is_alone = error.problem_count() == 1;
                let fails_again =
                    again.iter().flat_map(Error::problems).any(|other| other.index == problem.index);
                assert!(!is_alone || !fails_again, "{text:?} {edits:?}\n{error}\n{again:?}");
                offered.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            }
            fixed[problem.index] = json!(problem.suggestion);
        }
        if fixed.iter().all(Value::is_object) {
            assert!(run(&text, &fixed).is_ok(), "{text:?} {edits:?}\n{error}\n{:?}", run(&text, &fixed));
        }
    });
    assert!(offered.into_inner() > 10_000);
}

#[test]
fn an_edit_sent_twice_is_never_steered_to_a_copy() {
    each_seed(10_000, |rng| {
        let block = format!("x{}y", prose(rng, 6));
        let before = prose(rng, 5);
        let text = [&*before, &block, &prose(rng, 3), &block, &prose(rng, 3)].concat();
        let (start, length, new) =
            (size(&before, Unit::Codepoint), size(&block, Unit::Codepoint), prose(rng, 3));
        for edit in [
            json!({"start": start, "end": start + length, "expected": block, "replacement": new}),
            json!({"offset": start, "length": length, "expect_hash": sha256(&block), "new_string": new}),
        ] {
            let edits = [edit];
            if let Err(error) = run(&run(&text, &edits).unwrap(), &edits) {
                assert_eq!(error.problems()[0].suggestion, None, "{text:?} {edits:?}\n{error}");
            }
        }
    });
}

#[test]
fn a_huge_refusal_stays_short_and_whole() {
    let text = "\u{1}🐙".repeat(50_000);
    let edits: Vec<Value> = (0..30).map(|more| json!({"old_string": "\u{1}🐙".repeat(2000 + more) + "?", "new_string": "\u{2}".repeat(9000)})).collect();
    let error = run(&text, &edits).unwrap_err();
    assert_eq!((error.problems().len(), error.problem_count()), (20, 30));
    assert!(
        error.message().len() < 4000
            && error.message().contains("Edit 0:")
            && !error.message().contains('\u{1}')
    );
}

#[test]
fn messages_read_well() {
    let mut messages = String::new();
    for file in ["rules", "field", "corrections"] {
        let json = std::fs::read_to_string(format!("../tests/cases/{file}.json")).unwrap();
        for case in
            json.lines().filter_map(|line| serde_json::from_str::<Value>(line.trim_end_matches(',')).ok())
        {
            let arguments = json!({"text": case["text"], "edits": case["edits"]}).to_string();
            let note = match case["call"].as_str() {
                _ if case.get("refusal").is_none() || case.get("options").is_some() => continue,
                // A model's names are read in any case and without underscores.
                _ if case["name"] == "a misspelt field" => continue,
                Some("edit_text") => run(case["text"].as_str().unwrap(), case["edits"].as_array().unwrap())
                    .unwrap_err()
                    .to_string(),
                _ => {
                    let answer = tools::Toolbox::new(None, Default::default())
                        .unwrap()
                        .call("apply_guarded_text_edits", &arguments);
                    serde_json::from_str::<Value>(&answer.json).unwrap()["note"].as_str().unwrap().to_owned()
                }
            };
            messages += &format!("# {}\n{note}\n\n", case["name"].as_str().unwrap());
        }
    }
    insta::assert_snapshot!(messages);
}
