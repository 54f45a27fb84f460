"""A toolbox's tools for LangChain and LangGraph. Install `guarded-edits[langchain]`."""

from typing import Any

from langchain_core.tools import BaseTool, ToolException

from ._toolbox import Toolbox, as_text

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[BaseTool]:
    """Return the tools, for `create_agent(model, tools(toolbox))` or `bind_tools`."""
    return [
        _Tool(
            toolbox=toolbox,
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["input_schema"],
        )
        for tool in toolbox.definitions("anthropic")
    ]


class _Tool(BaseTool):
    toolbox: Toolbox
    # Only a handled ToolException reaches the model as an error and lets the run go on.
    handle_tool_error: bool = True

    def _run(self, /, **arguments: Any) -> str:
        return _shown(self.toolbox.call(self.name, arguments))

    async def _arun(self, /, **arguments: Any) -> str:
        return _shown(await self.toolbox.acall(self.name, arguments))


def _shown(answer: dict[str, Any]) -> str:
    if not answer["ok"]:
        raise ToolException(as_text(answer))
    return as_text(answer)
