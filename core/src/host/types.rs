//! Describes the operations and their types, for scripts/generate_types.py.

use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::calls::class_of;
use crate::tools::{Handler, OPERATIONS, Toolset};
use crate::{
    AppliedEdit, DiffOptions, EditOptions, GuardOptions, Problem, RangeEdit, Reason, StringEdit, TextEdit,
};

/// As JSON: each operation's request and result, the schemas that those refer to, and each reason's class.
pub fn types() -> String {
    let mut requests = SchemaSettings::draft2020_12().into_generator();
    let mut results = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut signature = |handler: &Handler| json!({ "request": (handler.request)(&mut requests), "result": (handler.result)(&mut results) });
    let operations: Vec<_> = OPERATIONS
        .iter()
        .filter(|operation| operation.tool.as_ref().is_none_or(|tool| tool.toolset != Toolset::Shown))
        .map(|operation| {
            json!({
                "name": operation.name,
                "method": operation.method.as_ref().map(&mut signature),
                "tool": operation.tool.as_ref().map(|tool| signature(&tool.handler)),
                "also_required": operation.tool.as_ref().map(|tool| tool.also_required),
            })
        })
        .collect();
    // The two edit functions take a host's own string, and so are in no row.
    requests.subschema_for::<(GuardOptions, EditOptions, DiffOptions)>();
    results
        .subschema_for::<(TextEdit, RangeEdit, StringEdit, AppliedEdit, Problem, crate::tools::ToolReply)>();
    let results = results.take_definitions(true);
    let reasons =
        results["Reason"]["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["const"]);
    let class =
        |name: &Value| Some((name.as_str()?.to_owned(), class_of(Reason::deserialize(name).ok()?).into()));
    let classes: Map<_, _> = reasons.filter_map(class).collect();
    json!({ "operations": operations, "requests": requests.take_definitions(true), "results": results, "classes": classes })
        .to_string()
}
