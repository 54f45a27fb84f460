"""A toolbox's tools for LangChain and LangGraph. Install `guarded-edits[langchain]`."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException

from ._adapting.approval import Approve, checked
from ._adapting.calls import Shown, shown, tool_call
from ._adapting.graph import Step
from ._api.toolbox import Toolbox

__all__ = ["tools"]

# One agent may have the tools of several toolboxes, and all their calls keep their order.
_OFFERED: set[str] = set()


def tools(toolbox: Toolbox, *, approve: Approve = False) -> list[BaseTool]:
    """Return the tools, for `create_agent(model, tools(toolbox))` or `bind_tools`.

    With `approve`, a write interrupts the graph with its diff. Resume with True, False,
    or `{"hunks": ..., "note": ...}`.
    """
    definitions = toolbox.definitions("mcp")
    _OFFERED.update(tool["name"] for tool in definitions)
    return [
        _Tool(
            toolbox=toolbox,
            approve=checked(approve),
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["inputSchema"],
        )
        for tool in definitions
    ]


class _Tool(BaseTool):
    toolbox: Toolbox
    approve: Approve
    # Only a handled ToolException reaches the model as an error and lets the run go on.
    handle_tool_error: bool = True

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        # LangChain injects a call's id only into a Pydantic schema.
        return (), {"arguments": tool_input, "call_id": tool_call_id or ""}

    def _run(self, arguments: str | dict[str, Any], call_id: str, config: RunnableConfig) -> str:
        step = Step(config, _OFFERED, call_id)
        call = tool_call(self.toolbox, self.name, arguments, step.origin)
        with step.running():
            if self.approve and call.run("call_writes"):
                return _text(shown(self.name, step.approved(call, self.approve)))
            step.wait()
            return _text(Shown(*call.run("show_tool")))

    async def _arun(self, arguments: str | dict[str, Any], call_id: str, config: RunnableConfig) -> str:
        step = Step(config, _OFFERED, call_id)
        call = tool_call(self.toolbox, self.name, arguments, step.origin)
        with step.running():
            if self.approve and call.run("call_writes"):
                return _text(shown(self.name, await step.aapproved(call, self.approve)))
            await step.await_earlier()
            return _text(Shown(*await call.arun("show_tool")))


def _text(reply: Shown) -> str:
    if reply.is_error:
        raise ToolException(reply.text)
    return reply.text
