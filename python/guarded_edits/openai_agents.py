"""A toolbox's tools for the OpenAI Agents SDK. Install `guarded-edits[openai-agents]`."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    FunctionTool,
    RunContextWrapper,
    RunResult,
    RunResultStreaming,
    RunState,
    Tool,
    ToolApprovalItem,
)
from agents.tool_context import ToolContext

from ._adapting.approval import Approval, Approve, checked
from ._adapting.calls import Files, Shown, shown, tool_call, toolbox_of
from ._adapting.names import name_of
from ._adapting.openai_sandbox import SandboxFiles
from ._api.threads import off_the_loop
from ._api.tool_call import Origin, ToolCall
from ._api.toolbox import Toolbox
from ._types.results import Proposal

__all__ = ["SandboxFiles", "apply_patch_tool", "decide", "proposal", "tools"]

_Run = RunResult | RunResultStreaming | RunState[Any, Any]
_NAMED = "guarded-edits conversation "


def tools(toolbox: Toolbox, *, approve: Approve = False) -> list[Tool]:
    """Return the tools, for `Agent(name=..., tools=tools(toolbox))`.

    With `approve`, a write interrupts the run, and `proposal` gives its diff.
    """
    return [_function_tool(toolbox, tool, checked(approve)) for tool in toolbox.definitions("openai")]


def apply_patch_tool(files: Files, *, approve: Approve = False, **options: Any) -> ApplyPatchTool:
    """Return OpenAI's own `apply_patch` tool for a root, a workspace or a toolbox. `options` are `ApplyPatchTool`'s."""
    editor = _Editor(toolbox_of(files, "apply_patch"), "apply_patch", checked(approve))
    asking: dict[str, Any] = {"needs_approval": editor} if approve else {}
    return ApplyPatchTool(editor, **asking, **options)


def proposal(run: _Run, interruption: ToolApprovalItem) -> Proposal | None:
    """Return what an interruption of this result or state would write; None if it is not one of these tools'."""
    approval = _approval_of(run, interruption)
    held = approval and approval.held()
    return held.proposal if held else None


def decide(
    run: _Run, interruption: ToolApprovalItem, *, hunks: list[str] | None = None, note: str | None = None
) -> None:
    """Pick some hunks, or add a note. That is committed if you then approve the interruption."""
    if not (approval := _approval_of(run, interruption)):
        raise ValueError("This interruption is not from one of these tools.")
    approval.call.run("choose_hunks", approval.id, {"hunks": hunks, "note": note})


def _approval_of(run: _Run, interruption: ToolApprovalItem) -> Approval | None:
    state = run if isinstance(run, RunState) else run.to_state()
    # An agent that runs as another's tool has a state of its own.
    while nested := state._find_nested_approval_state(interruption):
        state, interruption = nested
    item: Any = interruption.raw_item
    fields = item if isinstance(item, dict) else item.model_dump()
    tool = next((tool for tool in interruption.agent.tools if tool.name == interruption.name), None)
    if state._context and isinstance(ours := getattr(tool, "needs_approval", None), _Adapted):
        return ours.approval(
            state._context, fields.get("operation") or fields["arguments"], fields["call_id"]
        )
    return None


def _calls(context: RunContextWrapper[Any]) -> list[str]:
    """Those in the run's input, and then its own."""
    items: list[Any] = context.turn_input
    return [*(item["call_id"] for item in items if item.get("call_id")), *context._tool_invocations]


def _conversation(context: RunContextWrapper[Any], call_id: str) -> str:
    """A tool is told of no session, so its first call names it. A saved run keeps that name among its approvals."""
    for key in context._approvals:
        if isinstance(key, str) and key.startswith(_NAMED):
            return key.removeprefix(_NAMED)
    items: list[Any] = context.turn_input
    prompt = next((item.get("content") for item in items if item.get("role") == "user"), None)
    context._get_or_create_approval_entry(_NAMED + (name := name_of(prompt, [*_calls(context), call_id][0])))
    return name


_LOCKS: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


@contextlib.asynccontextmanager
async def _in_order(context: RunContextWrapper[Any]) -> AsyncIterator[str]:
    """With approval each call has several steps, which keep their order. Gives a name for the turn."""
    # The SDK registers all calls of a turn before it runs the first.
    turn = name_of(_calls(context), "turn")
    async with _LOCKS.setdefault(id(context._approvals), asyncio.Lock()):
        yield turn


@dataclass
class _Adapted:
    """One tool. Calling this says whether a call of it needs approval."""

    toolbox: Toolbox
    name: str
    approve: Approve

    def call(
        self, context: RunContextWrapper[Any], sent: Any, call_id: str, turn: str | None = None
    ) -> ToolCall:
        # The provider may keep the earlier messages itself, so a run that seems new may not be.
        origin: Origin = {
            "conversation": _conversation(context, call_id),
            "is_inferred": True,
            "may_be_renamed": True,
            "calls": _calls(context),
        }
        return tool_call(
            self.toolbox, self.name, self.arguments(sent), origin | {"call_id": call_id, "turn": turn}
        )

    def arguments(self, sent: Any) -> object:
        return sent

    def approval(
        self, context: RunContextWrapper[Any], sent: Any, call_id: str, turn: str | None = None
    ) -> Approval:
        return Approval(self.call(context, sent, call_id, turn), self.approve, call_id)

    async def __call__(self, context: RunContextWrapper[Any], sent: Any, call_id: str) -> bool:
        async with _in_order(context) as turn:
            approval = self.approval(context, sent, call_id, turn)
            return bool(approval.call.run("call_writes") and await approval.question())

    async def run(self, context: RunContextWrapper[Any], sent: Any, call_id: str) -> Shown:
        if not self.approve:
            return Shown(*await self.call(context, sent, call_id).arun("show_tool"))
        async with _in_order(context) as turn:
            call = self.call(context, sent, call_id, turn)
            if not call.run("call_writes"):
                return Shown(*await call.arun("show_tool"))
            approval = Approval(call, self.approve, call_id)
            # After `always_approve`, even a call that was never made counts as approved.
            if context.is_tool_approved(self.name, turn) and not await off_the_loop(
                approval.held, may_wait=True
            ):
                return Shown(*await call.arun("show_tool"))
            return shown(
                self.name, await approval.finish({} if context.is_tool_approved(self.name, call_id) else None)
            )


def _function_tool(toolbox: Toolbox, definition: dict[str, Any], approve: Approve) -> FunctionTool:
    adapted = _Adapted(toolbox, definition["name"], approve)

    # A refusal is returned, since raising it would end the run.
    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        return (await adapted.run(context, arguments, context.tool_call_id)).text

    return FunctionTool(
        name=definition["name"],
        description=definition["description"],
        params_json_schema=definition["parameters"],
        on_invoke_tool=invoke,
        needs_approval=adapted if approve else False,
    )


class _Editor(_Adapted):
    def arguments(self, sent: Any) -> object:
        field_of = sent.get if isinstance(sent, dict) else functools.partial(getattr, sent)
        return {"operation": {name: field_of(name) for name in ["type", "path", "diff", "move_to"]}}

    async def update_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        reply = await self.run(
            operation.ctx_wrapper or RunContextWrapper(None), operation, operation.call_id or ""
        )
        return ApplyPatchResult("failed" if reply.is_error else "completed", reply.text)

    create_file = delete_file = update_file
