//! The case files that all three languages read.

use std::collections::HashMap;

use guarded_edits::host::{self, Argument, Options, Returned, Text};
use guarded_edits::{Result, apply_guarded_text_edits, edit_text};
use serde_json::value::RawValue;
use serde_json::{Value, from_str, json, to_value};

type Case = HashMap<String, Box<RawValue>>;

fn field(case: &Case, name: &str) -> Value {
    case.get(name).map_or(Value::Null, |raw| from_str(raw.get()).unwrap())
}

fn run(case: &Case, edits: &str) -> Result<Value> {
    let (text, options) = (field(case, "text"), field(case, "options").to_string());
    let (text, mut arguments) = (text.as_str().unwrap(), field(case, "arguments"));
    let name = field(case, "call");
    let call = |rest: Vec<Argument<'_>>| {
        let arguments: Vec<_> = [Argument::Text(Text::Utf8(text))].into_iter().chain(rest).collect();
        let Returned::Json(json) = host::call(name.as_str().unwrap(), &arguments)? else {
            panic!("a handle")
        };
        Ok(from_str(&json).unwrap())
    };
    match name.as_str().unwrap() {
        "apply_guarded_text_edits" => Ok(json!(apply_guarded_text_edits(
            text,
            &host::guarded_edits(sent(edits))?,
            &Options::read(&sent(&options))?
        )?)),
        "edit_text" => {
            Ok(json!(edit_text(text, &host::mixed_edits(sent(edits))?, &Options::read(&sent(&options))?)?))
        }
        "edits_between" => call(vec![
            Argument::Text(Text::Utf8(arguments["new"].as_str().unwrap())),
            Argument::Json(&options),
        ]),
        "read_window" => call(vec![Argument::Json(&options)]),
        name => {
            if name == "find_text" {
                arguments["options"] = field(case, "options");
            }
            call(vec![Argument::Json(&arguments.to_string())])
        }
    }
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
