"""A toolbox's tools for the Claude Agent SDK. Install `guarded-edits[claude-agent-sdk]`."""

import re
import uuid
from typing import Any

from claude_agent_sdk import (
    HookContext,
    HookJSONOutput,
    HookMatcher,
    SdkMcpTool,
    ToolAnnotations,
    create_sdk_mcp_server,
    tool,
)

from ._adapting.approval import Approval, Approve, checked, decision_in, summary
from ._adapting.calls import tool_call
from ._api.tool_call import Origin
from ._api.toolbox import Toolbox
from ._record import load
from ._types.results import ToolReply

__all__ = ["options", "tools"]

# What the hook and `can_use_tool` add to a call's input.
_ADDED = ("hook", "proposal", "decision")
_MOST_CALLS = 10_000
# A tool is told nothing of its call. So the hook keeps that here, under a name that a model cannot guess.
_HOOKED: dict[str, Origin] = {}


def options(toolbox: Toolbox, *, approve: Approve = False, name: str = "files") -> dict[str, Any]:
    """Return `mcp_servers` and `hooks`, for `ClaudeAgentOptions(**options(toolbox))`.

    Each session and sub-agent is a conversation. With `approve`, a write goes to
    `can_use_tool`, with its diff in `input["proposal"]`. The input that this allows may
    add a `"decision"` with `hunks` and a `note`.
    """
    prefix = f"mcp__{name}__"

    async def before(event: Any, call_id: str | None, context: HookContext) -> HookJSONOutput:
        origin: Origin = {
            "call_id": event["tool_use_id"],
            "conversation": event["session_id"],
            "agent": event.get("agent_id"),
        }
        _HOOKED[key := uuid.uuid4().hex] = origin
        if len(_HOOKED) > _MOST_CALLS:
            del _HOOKED[next(iter(_HOOKED))]
        sent = _as_sent(event["tool_input"])
        output: Any = {"hookEventName": "PreToolUse", "updatedInput": sent | {"hook": key}}
        call = tool_call(toolbox, event["tool_name"].removeprefix(prefix), sent, origin)
        if approve and call.run("call_writes"):
            output["permissionDecision"] = "allow"
            if proposal := await Approval(call, approve, event["tool_use_id"]).question():
                output |= {"permissionDecision": "ask", "permissionDecisionReason": proposal.diff}
                output["updatedInput"]["proposal"] = summary(proposal)
        return {"hookSpecificOutput": output}

    return {
        "mcp_servers": {name: create_sdk_mcp_server(name, tools=tools(toolbox, approve=approve))},
        "hooks": {"PreToolUse": [HookMatcher(f"^{re.escape(prefix)}", [before])]},
    }


def tools(toolbox: Toolbox, *, approve: Approve = False) -> list[SdkMcpTool[Any]]:
    """Return the tools, for `create_sdk_mcp_server("files", tools=tools(toolbox))`.

    They are one conversation, and refuse a write that needs approval, unless the hook of `options` runs too.
    """
    return [_tool(toolbox, definition, checked(approve)) for definition in toolbox.definitions("mcp")]


def _as_sent(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in _ADDED}


def _tool(toolbox: Toolbox, definition: dict[str, Any], approve: Approve) -> SdkMcpTool[Any]:
    annotations = ToolAnnotations.model_validate(definition["annotations"])

    schema = definition["inputSchema"]
    description = definition["description"] + f" Required: {', '.join(schema['required'])}." * bool(
        schema["required"]
    )

    @tool(definition["name"], description, _lenient(schema), annotations)
    async def invoke(arguments: dict[str, Any]) -> dict[str, Any]:
        origin = _HOOKED.pop(str(arguments.get("hook")), Origin())
        call = tool_call(toolbox, definition["name"], _as_sent(arguments), origin)
        if approve and call.run("call_writes"):
            decision = decision_in(arguments.get("decision")) if origin and "proposal" in arguments else None
            reply = await Approval(call, approve, origin.get("call_id") or "").finish(decision)
        else:
            reply = load(ToolReply, await call.arun("reply_tool"))
        return {"content": [{"type": "text", "text": reply.text}], "is_error": reply.is_error}

    return invoke


def _lenient(schema: dict[str, Any]) -> dict[str, Any]:
    """The SDK refuses what the schema does not allow, and the toolbox takes more, such as other tools' names."""
    fields = {
        name: field if field["type"] == "string" else {"anyOf": [field, {}]}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": fields}
