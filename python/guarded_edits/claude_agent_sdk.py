"""A toolbox's tools for the Claude Agent SDK. Install `guarded-edits[claude-agent-sdk]`."""

from typing import Any

from claude_agent_sdk import SdkMcpTool, ToolAnnotations, tool

from ._api.toolbox import Toolbox

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[SdkMcpTool[Any]]:
    """Return the tools, for `create_sdk_mcp_server("files", tools=tools(toolbox))`."""
    return [_tool(toolbox, definition) for definition in toolbox.definitions("mcp")]


def _tool(toolbox: Toolbox, definition: dict[str, Any]) -> SdkMcpTool[Any]:
    annotations = ToolAnnotations.model_validate(definition["annotations"])

    schema = definition["inputSchema"]
    description = definition["description"] + f" Required: {', '.join(schema['required'])}." * bool(
        schema["required"]
    )

    @tool(definition["name"], description, _lenient(schema), annotations)
    async def invoke(arguments: dict[str, Any]) -> dict[str, Any]:
        reply = await toolbox.areply(definition["name"], arguments)
        return {"content": [{"type": "text", "text": reply.text}], "is_error": reply.is_error}

    return invoke


def _lenient(schema: dict[str, Any]) -> dict[str, Any]:
    """The SDK refuses what the schema does not allow, and the toolbox takes more, such as other tools' names."""
    fields = {
        name: field if field["type"] == "string" else {"anyOf": [field, {}]}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": fields}
