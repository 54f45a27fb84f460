"""A toolbox's tools for the OpenAI Agents SDK. Install `guarded-edits[openai-agents]`."""

from typing import Any

from agents import ApplyPatchOperation, ApplyPatchResult, ApplyPatchTool, FunctionTool, Tool
from agents.tool_context import ToolContext

from ._api.adapting import Files, ashown, toolbox_of
from ._api.toolbox import Toolbox

__all__ = ["apply_patch_tool", "tools"]


def tools(toolbox: Toolbox) -> list[Tool]:
    """Return the tools, for `Agent(name=..., tools=tools(toolbox))`."""
    return [_tool(toolbox, definition) for definition in toolbox.definitions("openai")]


def _tool(toolbox: Toolbox, definition: dict[str, Any]) -> FunctionTool:
    # A refusal is returned, since raising it would end the run.
    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        return (await ashown(toolbox, definition["name"], arguments, context.tool_call_id)).text

    return FunctionTool(
        name=definition["name"],
        description=definition["description"],
        params_json_schema=definition["parameters"],
        on_invoke_tool=invoke,
    )


def apply_patch_tool(files: Files, **options: Any) -> ApplyPatchTool:
    """Return OpenAI's own `apply_patch` tool for a root, a workspace or a toolbox. `options` are `ApplyPatchTool`'s."""
    return ApplyPatchTool(_Editor(toolbox_of(files, "apply_patch")), **options)


class _Editor:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    async def update_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        sent = {field: getattr(operation, field) for field in ["type", "path", "diff", "move_to"]}
        reply = await self._toolbox.areply("apply_patch", {"operation": sent}, call_id=operation.call_id)
        return ApplyPatchResult("failed" if reply.is_error else "completed", reply.text)

    create_file = delete_file = update_file
