//! A tool as each provider takes it.

use serde_json::{Value, json};

use super::{Format, input, of_request, of_result, output};
use crate::Unit;
use crate::tools::tool::{Needs, Tool};

/// The MCP resource that shows what `open_app` gives.
pub(crate) const LOADER: &str = "ui://guarded-edits/app";

pub(crate) fn definition(tool: &Tool, format: Format, unit: Unit) -> Value {
    let Tool { name, access, description, .. } = tool;
    let mut request = of_request(tool.handler.request);
    if let Some(fields) = request.get_mut("properties").and_then(Value::as_object_mut) {
        fields.retain(|field, _| !tool.unlisted.contains(&field.as_str()));
    }
    let mut input = input(request, tool.also_required, format);
    if let Some(length) = input.pointer_mut("/properties/length/description").filter(|_| *name == "get_app") {
        *length = format!("How many {}.", unit.plural()).into();
    }
    let mut defined = match format {
        // Its answer is plain text. Only a hint that is not the default is worth its tokens.
        Format::Mcp if tool.replies_in_text => {
            let hints = match access.writes() {
                true => json!({ "openWorldHint": false }),
                false => json!({ "readOnlyHint": true, "openWorldHint": false }),
            };
            json!({ "name": name, "description": description, "inputSchema": input, "annotations": hints })
        }
        Format::Mcp => json!({
            "name": name,
            "description": description,
            "inputSchema": input,
            "outputSchema": { "type": "object", "anyOf": [output(&of_result(tool.handler.result)), refusal()], "required": ["ok"] },
            // A repeated write fails its version check or is replayed, so none acts twice.
            "annotations": {
                "readOnlyHint": !access.writes(),
                "destructiveHint": access.writes(),
                "idempotentHint": true,
                "openWorldHint": false,
            },
        }),
        Format::Anthropic => json!({ "name": name, "description": description, "input_schema": input }),
        Format::Openai => {
            json!({ "type": "function", "name": name, "description": description, "parameters": input, "strict": true })
        }
        Format::OpenaiChat => {
            json!({ "type": "function", "function": { "name": name, "description": description, "parameters": input, "strict": true } })
        }
        Format::Gemini => json!({ "name": name, "description": description, "parameters": input }),
    };
    if tool.needs == Needs::Viewer {
        // The flat key is the older one, which some hosts still read.
        defined["_meta"] = json!({ "ui": { "resourceUri": LOADER }, "ui/resourceUri": LOADER });
    }
    defined
}

/// Some clients check a refusal against the output schema too.
fn refusal() -> Value {
    let problem = json!({
        "type": "object",
        "properties": {
            "index": { "type": "integer" },
            "message": { "type": "string" },
            "cause": { "type": ["string", "null"] },
            "found": { "type": ["string", "null"] },
            "suggestion": { "type": ["object", "null"] },
            "matches": { "type": "array" },
        },
        "required": ["index", "reason", "message"],
    });
    json!({
        "type": "object",
        "properties": {
            "ok": { "const": false },
            "reason": { "type": "string" },
            "note": { "type": "string" },
            "problems": { "type": "array", "items": problem },
        },
        "required": ["ok", "reason", "note"],
    })
}
