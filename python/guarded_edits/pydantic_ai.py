"""A toolbox's tools for Pydantic AI. Install `guarded-edits[pydantic-ai]`."""

from typing import Any

from pydantic_ai import ApprovalRequired, RunContext, Tool
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse

from ._adapting.approval import Approval, Approve, checked, decision_in, summary
from ._adapting.calls import Shown, shown, tool_call
from ._adapting.names import recent
from ._adapting.pydantic_sandbox import SandboxFiles
from ._api.tool_call import Origin, ToolCall
from ._api.toolbox import Toolbox

__all__ = ["SandboxFiles", "tools"]


def tools(toolbox: Toolbox, *, approve: Approve = False) -> list[Tool[Any]]:
    """Return the tools, for `Agent(model, tools=tools(toolbox))`.

    With `approve`, a write is deferred, with its diff in the request's `metadata`. The
    results' `metadata` may give `hunks` and a `note`.
    """
    # This format has no free-form object, which some of Pydantic AI's providers would empty.
    return [_tool(toolbox, definition, checked(approve)) for definition in toolbox.definitions("gemini")]


def _tool(toolbox: Toolbox, definition: dict[str, Any], approve: Approve) -> Tool[Any]:
    name = definition["name"]

    async def invoke(context: RunContext[Any], /, **arguments: Any) -> str:
        call = tool_call(toolbox, name, arguments, _origin(context))
        if approve and call.run("call_writes"):
            reply = await _approved(call, approve, context)
        else:
            reply = Shown(*await call.arun("show_tool"))
        if reply.is_error:
            # ModelRetry would end the run at the second refusal.
            raise ToolFailed(reply.text)
        return reply.text

    # A tool that may write runs alone, so a turn's calls keep their order.
    may_write = tool_call(toolbox, name, {}, {}).run("call_writes")
    tool = Tool.from_schema(
        invoke,
        name,
        definition["description"],
        definition["parameters"],
        takes_ctx=True,
        sequential=may_write,
    )
    # A strict model would fill in every optional field.
    tool.strict = False
    # Pydantic AI itself turns down arguments that are not JSON, and by default ends the run the second time.
    tool.max_retries = 20
    return tool


def _origin(context: RunContext[Any]) -> Origin:
    turns = [message for message in context.messages if isinstance(message, ModelResponse)]
    calls = recent(call.tool_call_id for turn in turns for call in turn.tool_calls)
    turn = f"{turns[-1].timestamp.timestamp()} {calls[-1:]}" if turns else None
    return {
        "call_id": context.tool_call_id,
        "conversation": context.conversation_id,
        "turn": turn,
        "calls": calls,
    }


async def _approved(call: ToolCall, approve: Approve, context: RunContext[Any]) -> Shown:
    approval = Approval(call, approve, f"{call.origin['turn']} {context.tool_call_id}")
    if context.tool_call_approved:
        return shown(call.name, await approval.finish(decision_in(context.tool_call_metadata)))
    if proposal := await approval.question():
        raise ApprovalRequired(metadata=summary(proposal))
    return shown(call.name, await approval.finish(None))
