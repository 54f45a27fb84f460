//! The case files that all three languages read.

use std::collections::HashMap;

use guarded_edits::host::{self, Options, Text};
use guarded_edits::{Result, apply_guarded_text_edits, edit_text};
use serde_json::value::RawValue;
use serde_json::{Value, from_str, json, to_value};

type Case = HashMap<String, Box<RawValue>>;

fn field(case: &Case, name: &str) -> Value {
    case.get(name).map_or(Value::Null, |raw| from_str(raw.get()).unwrap())
}

fn run(case: &Case, edits: &str) -> Result<Value> {
    let (text, options) = (field(case, "text"), field(case, "options").to_string());
    let (text, edits, options) = (text.as_str().unwrap(), sent(edits), sent(&options));
    let mut arguments = field(case, "arguments");
    let json = match field(case, "call").as_str().unwrap() {
        "apply_guarded_text_edits" => {
            return Ok(json!(apply_guarded_text_edits(
                text,
                &host::guarded_edits(edits)?,
                &Options::read(&options)?
            )?));
        }
        "edit_text" => {
            return Ok(json!(edit_text(text, &host::mixed_edits(edits)?, &Options::read(&options)?)?));
        }
        "edits_between" => {
            host::edits_between(Text::Utf8(text), Text::Utf8(arguments["new"].as_str().unwrap()), &options)?
        }
        "read_window" => host::read_text("read_window", Text::Utf8(text), &options)?,
        name => {
            if name == "find_text" {
                arguments["options"] = field(case, "options");
            }
            host::read_text(name, Text::Utf8(text), &sent(&arguments.to_string()))?
        }
    };
    Ok(from_str(&json).unwrap())
}

fn sent(json: &str) -> host::Value<'_> {
    host::Value::from_json(json, "The case").unwrap()
}

/// The parts of the outcome that the case states, in the case's own shape.
fn observe(case: &Case) -> Value {
    let (outcome, expected) = match run(case, case.get("edits").map_or("null", |raw| raw.get())) {
        Ok(result) => (result, field(case, "result")),
        Err(error) => {
            let mut refusal = to_value(&error).unwrap();
            refusal["cause"] = refusal["problems"][0]["cause"].clone();
            if error.index().is_some() && error.problems().iter().all(|problem| problem.suggestion.is_some())
            {
                let mut edits = field(case, "edits");
                error.problems().iter().for_each(|problem| edits[problem.index] = json!(problem.suggestion));
                refusal["after_retry"] = run(case, &edits.to_string())
                    .map_or_else(|again| json!(again), |result| result["text"].clone());
            }
            (refusal, field(case, "refusal"))
        }
    };
    expected.as_object().map_or(outcome.clone(), |fields| {
        fields.keys().map(|key| (key.clone(), outcome[key].clone())).collect()
    })
}

#[test]
fn every_case_has_its_outcome() {
    let mut wrong = Vec::new();
    for file in ["rules", "field", "corrections", "reading", "nodes", "endings"] {
        let cases: Vec<Case> =
            from_str(&std::fs::read_to_string(format!("../tests/cases/{file}.json")).unwrap()).unwrap();
        assert!(!cases.is_empty());
        for case in cases {
            let (expected, observed) = (
                field(&case, if case.contains_key("result") { "result" } else { "refusal" }),
                observe(&case),
            );
            if observed != expected {
                wrong.push(format!("{}\n  expected {expected}\n  observed {observed}", case["name"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_suggestion_is_right_or_absent() {
    for file in ["suggestions", "readings"] {
        let json = std::fs::read_to_string(format!("../tests/cases/refusals/{file}.json")).unwrap();
        for case in from_str::<Vec<Case>>(&json).unwrap() {
            let (name, error) = (&case["name"], run(&case, case["edits"].get()).unwrap_err());
            let problem = &error.problems()[0];
            assert_ne!(problem.cause, Some(guarded_edits::Cause::AlreadyApplied), "{name}");
            if problem.suggestion.is_some() || case.contains_key("must") {
                let result = run(&case, &json!([problem.suggestion]).to_string()).unwrap();
                assert!(field(&case, "right").as_array().unwrap().contains(&result["text"]), "{name}");
            }
        }
    }
}
