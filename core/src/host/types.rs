//! Describes the methods, the tools and their types, for scripts/generate_types.py.

use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::errors::class_of;
use super::methods::{self, UnitOptions};
use crate::tools::catalog;
use crate::tools::schema::Describe;
use crate::tools::tool::Needs;
use crate::{
    AppliedEdit, DiffOptions, EditOptions, GuardOptions, LineEdit, Problem, RangeEdit, Reason, StringEdit,
    SymbolEdit, TextEdit,
};

/// As JSON: each method's and tool's request and result, the schemas that those refer to, and each reason's class.
pub fn types() -> String {
    let mut requests = SchemaSettings::draft2020_12().into_generator();
    let mut results = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut signature = |name: &str, (request, result): (Describe, Describe)| {
        let also_required = catalog::find(name).map_or(&[][..], |tool| tool.also_required);
        json!({ "name": name, "request": request(&mut requests), "result": result(&mut results), "also_required": also_required })
    };
    let methods: Vec<_> =
        methods::all().filter_map(|method| Some(signature(method.name, method.signature?()))).collect();
    // An MCP server alone has a viewer. A tool's request is described by its definition.
    let tools = catalog::tools().filter(|tool| tool.needs != Needs::Viewer);
    let tools: Map<_, _> =
        tools.map(|tool| (tool.name.to_owned(), (tool.handler.result)(&mut results).into())).collect();
    // The two edit functions take a host's own string, and so have no signature.
    requests.subschema_for::<(GuardOptions, EditOptions, UnitOptions, DiffOptions)>();
    results.subschema_for::<(
        TextEdit,
        RangeEdit,
        StringEdit,
        LineEdit,
        SymbolEdit,
        AppliedEdit,
        Problem,
        crate::tools::Proposal,
    )>();
    let results = results.take_definitions(true);
    let reasons =
        results["Reason"]["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["const"]);
    let class =
        |name: &Value| Some((name.as_str()?.to_owned(), class_of(Reason::deserialize(name).ok()?).into()));
    let classes: Map<_, _> = reasons.filter_map(class).collect();
    json!({ "methods": methods, "tools": tools, "requests": requests.take_definitions(true), "results": results, "classes": classes })
        .to_string()
}
