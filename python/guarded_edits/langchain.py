"""A toolbox's tools for LangChain and LangGraph. Install `guarded-edits[langchain]`."""

from typing import Any

from langchain_core.tools import BaseTool, ToolException

from ._api.adapting import ashown, shown
from ._api.toolbox import Toolbox
from ._types.results import ToolReply

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[BaseTool]:
    """Return the tools, for `create_agent(model, tools(toolbox))` or `bind_tools`."""
    return [
        _Tool(
            toolbox=toolbox,
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["inputSchema"],
        )
        for tool in toolbox.definitions("mcp")
    ]


class _Tool(BaseTool):
    toolbox: Toolbox
    # Only a handled ToolException reaches the model as an error and lets the run go on.
    handle_tool_error: bool = True

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        # LangChain injects a call's id only into a Pydantic schema.
        return (), {"arguments": tool_input, "call_id": tool_call_id}

    def _run(self, arguments: str | dict[str, Any], call_id: str | None = None) -> str:
        return _text(shown(self.toolbox, self.name, arguments, call_id))

    async def _arun(self, arguments: str | dict[str, Any], call_id: str | None = None) -> str:
        return _text(await ashown(self.toolbox, self.name, arguments, call_id))


def _text(reply: ToolReply) -> str:
    if reply.is_error:
        raise ToolException(reply.text)
    return reply.text
