"""A toolbox's tools for Pydantic AI. Install `guarded-edits[pydantic-ai]`."""

from typing import Any

from pydantic_ai import Tool
from pydantic_ai.exceptions import ToolFailed

from ._toolbox import Toolbox, as_text

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[Tool[Any]]:
    """Return the tools, for `Agent(model, tools=tools(toolbox))`."""
    # This format has no free-form object, which some of Pydantic AI's providers would empty.
    return [_tool(toolbox, definition) for definition in toolbox.definitions("gemini")]


def _tool(toolbox: Toolbox, definition: dict[str, Any]) -> Tool[Any]:
    async def invoke(**arguments: Any) -> str:
        answer = await toolbox.acall(definition["name"], arguments)
        if not answer["ok"]:
            # ModelRetry would end the run at the second refusal.
            raise ToolFailed(as_text(answer))
        return as_text(answer)

    tool = Tool.from_schema(invoke, definition["name"], definition["description"], definition["parameters"])
    # Pydantic AI itself turns down arguments that are not JSON, and by default ends the run the second time.
    tool.max_retries = 20
    return tool
