//! A tool as each provider takes it.

use serde_json::{Value, json};

use super::{Format, input, of_request, of_result, output};
use crate::Unit;
use crate::tools::handler::{Access, Operation, Tool, Toolset};

/// The MCP resource that shows what `open_app` gives.
pub(crate) const LOADER: &str = "ui://guarded-edits/app";

pub(crate) fn definition(operation: &Operation, tool: &Tool, format: Format, unit: Unit) -> Value {
    let (Operation { name, access, .. }, description) = (operation, tool.description);
    let mut input = input(of_request(tool.handler.request), tool.also_required, format);
    if let Some(length) = input.pointer_mut("/properties/length/description").filter(|_| *name == "get_app") {
        *length = format!("How many {}.", unit.plural()).into();
    }
    let mut defined = match format {
        // Its answer is plain text. Only a hint that is not the default is worth its tokens.
        Format::Mcp if tool.toolset.speaks_text() => {
            let hints = match access {
                Access::Write => json!({ "openWorldHint": false }),
                _ => json!({ "readOnlyHint": true, "openWorldHint": false }),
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
    if tool.toolset == Toolset::Shown {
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
