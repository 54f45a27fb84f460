"""A toolbox's tools for the OpenAI Agents SDK. Install `guarded-edits[openai-agents]`."""

from typing import Any

from agents import FunctionTool, Tool

from ._toolbox import Toolbox, as_text

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[Tool]:
    """Return the tools, for `Agent(name=..., tools=tools(toolbox))`."""
    return [_tool(toolbox, definition) for definition in toolbox.definitions("openai")]


def _tool(toolbox: Toolbox, definition: dict[str, Any]) -> FunctionTool:
    # A refusal is returned, since raising it would end the run.
    async def invoke(context: object, arguments: str) -> str:
        return as_text(await toolbox.acall(definition["name"], arguments))

    return FunctionTool(
        name=definition["name"],
        description=definition["description"],
        params_json_schema=definition["parameters"],
        on_invoke_tool=invoke,
    )
