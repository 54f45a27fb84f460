"""Tools for the tool runner of Anthropic's SDK. Install `guarded-edits[anthropic]`."""

from dataclasses import dataclass
from typing import Any

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError

from ._adapting.calls import Files, toolbox_of
from ._api.toolbox import Toolbox
from ._types.results import ToolReply

__all__ = ["async_memory", "async_text_editor", "async_tools", "memory", "text_editor", "tools"]

_EDITOR = {"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}
_MEMORY = {"type": "memory_20250818", "name": "memory"}
# Claude was trained on these, and takes them by their type, with no schema.
_BUILT_IN = {tool["name"]: tool for tool in [_EDITOR, _MEMORY]}


def text_editor(files: Files) -> BetaBuiltinFunctionTool:
    """Return Claude's text editor tool for a root, a workspace or a toolbox."""
    return _Tool(toolbox_of(files, _EDITOR["name"]), _EDITOR)


def async_text_editor(files: Files) -> BetaAsyncBuiltinFunctionTool:
    """The same, for `AsyncAnthropic`."""
    return _AsyncTool(toolbox_of(files, _EDITOR["name"]), _EDITOR)


def memory(files: Files) -> BetaBuiltinFunctionTool:
    """Return Claude's memory tool, whose `/memories` is the folder `memories`, for a root, a workspace or a toolbox."""
    return _Tool(toolbox_of(files, _MEMORY["name"]), _MEMORY)


def async_memory(files: Files) -> BetaAsyncBuiltinFunctionTool:
    """The same, for `AsyncAnthropic`."""
    return _AsyncTool(toolbox_of(files, _MEMORY["name"]), _MEMORY)


def tools(toolbox: Toolbox) -> list[BetaBuiltinFunctionTool]:
    """Return all of a toolbox's tools, for `client.beta.messages.tool_runner(tools=...)`."""
    return [_Tool(toolbox, _BUILT_IN.get(tool["name"], tool)) for tool in toolbox.definitions("anthropic")]


def async_tools(toolbox: Toolbox) -> list[BetaAsyncBuiltinFunctionTool]:
    """The same, for `AsyncAnthropic`."""
    return [_AsyncTool(toolbox, tool.to_dict()) for tool in tools(toolbox)]


@dataclass
class _Defined:
    toolbox: Toolbox
    definition: Any

    def to_dict(self) -> Any:
        return dict(self.definition)


class _Tool(_Defined, BetaBuiltinFunctionTool):
    def call(self, input: Any) -> str:
        return _text(self.toolbox.reply(self.name, input))


class _AsyncTool(_Defined, BetaAsyncBuiltinFunctionTool):
    async def call(self, input: Any) -> str:
        return _text(await self.toolbox.areply(self.name, input))


def _text(reply: ToolReply) -> str:
    if reply.is_error:
        raise ToolError(reply.text)
    return reply.text
