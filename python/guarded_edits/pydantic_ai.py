"""A toolbox's tools for Pydantic AI. Install `guarded-edits[pydantic-ai]`."""

from typing import Any

from pydantic_ai import RunContext, Tool
from pydantic_ai.exceptions import ToolFailed

from ._api.adapting import ashown
from ._api.toolbox import Toolbox

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[Tool[Any]]:
    """Return the tools, for `Agent(model, tools=tools(toolbox))`."""
    # This format has no free-form object, which some of Pydantic AI's providers would empty.
    return [_tool(toolbox, definition) for definition in toolbox.definitions("gemini")]


def _tool(toolbox: Toolbox, definition: dict[str, Any]) -> Tool[Any]:
    async def invoke(context: RunContext[Any], /, **arguments: Any) -> str:
        reply = await ashown(toolbox, definition["name"], arguments, context.tool_call_id)
        if reply.is_error:
            # ModelRetry would end the run at the second refusal.
            raise ToolFailed(reply.text)
        return reply.text

    tool = Tool.from_schema(
        invoke, definition["name"], definition["description"], definition["parameters"], takes_ctx=True
    )
    # A strict model would fill in every optional field.
    tool.strict = False
    # Pydantic AI itself turns down arguments that are not JSON, and by default ends the run the second time.
    tool.max_retries = 20
    return tool
