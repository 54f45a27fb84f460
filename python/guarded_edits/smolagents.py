"""A toolbox's tools for smolagents. Install `guarded-edits[smolagents]`."""

from typing import Any

from smolagents import Tool  # type: ignore[import-untyped]

from ._api.toolbox import Toolbox

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[Tool]:
    """Return the tools, for `ToolCallingAgent(tools(toolbox), model)` or a `CodeAgent`."""
    return [_Tool(toolbox, definition) for definition in toolbox.definitions("gemini")]


class _Tool(Tool):  # type: ignore[misc]
    output_type = "string"
    skip_forward_signature_validation = True

    def __init__(self, toolbox: Toolbox, definition: dict[str, Any]) -> None:
        super().__init__()
        self._toolbox, self.name, self.description = toolbox, definition["name"], definition["description"]
        schema = definition["parameters"]
        self.inputs = {
            name: {
                "description": _fields(field),
                **field,
                **({} if name in schema["required"] else {"nullable": True}),
            }
            for name, field in schema["properties"].items()
        }

    def forward(self, *positional: Any, **named: Any) -> str:
        reply = self._toolbox.reply(self.name, dict(zip(self.inputs, positional, strict=False)) | named)
        if reply.is_error:
            # Code that a CodeAgent wrote must not go on as if the edit was made.
            raise ValueError(reply.text)
        return reply.text


def _fields(schema: dict[str, Any]) -> str:
    """A CodeAgent is shown only an argument's description, and not the schema of its items."""
    names = ", ".join(schema.get("items", {}).get("properties", []))
    return names and f"Objects with {names}."
