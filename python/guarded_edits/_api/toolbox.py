"""The library's operations as tools for a model."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from .._host import call
from .._record import load
from .._types.edits import OnConflict, RangeEdit, StringEdit, Unit
from .._types.loading import arguments_of, load_edit
from .._types.results import ToolReply
from .store import AppStore
from .workspace import Workspace

Format: TypeAlias = Literal["mcp", "anthropic", "openai", "openai-chat", "gemini"]
Arguments: TypeAlias = Mapping[str, Any] | str | None


class Toolbox:
    """The tools for a model: their definitions, and a call that never raises a refusal.

    It has the tools for a `store`'s apps and a `workspace`'s files; without a workspace,
    the text tools too. It remembers what it has shown of each file, so give each
    conversation its own.

    Args:
        tools: The names of those to offer. A provider's tool, such as `apply_patch` or
            `str_replace_based_edit_tool`, is offered only if it is named.
        read_only: Leave out those that write.
        actor: Overrides what the model sends, as `on_conflict` does.
        apply_suggestions: The causes whose suggestions are applied at once, such as "whitespace".
        max_characters: The most of a file, a list or a search in one answer.
        allow_secrets: Globs of the files that the tools may show though they may hold secrets.
        follow_links: Whether they take a path that leads through a symlink.
        unit: What the app tools' offsets count.
    """

    __module__ = "guarded_edits"

    def __init__(
        self,
        store: AppStore | None = None,
        *,
        tools: Iterable[str] | None = None,
        read_only: bool = False,
        actor: str | None = None,
        on_conflict: OnConflict | None = None,
        workspace: Workspace | None = None,
        apply_suggestions: Iterable[str] = (),
        max_characters: int = 30_000,
        unit: Unit = "codepoint",
        allow_secrets: Iterable[str] = (),
        follow_links: bool = True,
    ) -> None:
        options = {
            name: value
            for name, value in arguments_of(locals()).items()
            if name not in ("store", "workspace")
        }
        self._handle = call(
            "new_toolbox",
            store._handle if isinstance(store, AppStore) else store,
            workspace._handle if isinstance(workspace, Workspace) else workspace,
            options,
        )
        self._workspace, self._options = workspace, options

    def definitions(self, format: Format = "mcp") -> list[dict[str, Any]]:
        """Return the tools as that provider's API takes them."""
        return list(call("definitions", self._handle, {"format": format}))

    def call(self, name: str, arguments: Arguments = None) -> dict[str, Any]:
        """Run a tool on a dict or JSON text. The answer has `ok`, false for a refusal."""
        return dict(call("call_tool", self._handle, name, arguments))

    async def acall(self, name: str, arguments: Arguments = None) -> dict[str, Any]:
        """Run a tool as `call` does, on a thread, so that the event loop goes on.

        If the task is cancelled, a write that has not begun to commit is not made.
        """
        return dict(await self._run("call_tool", name, arguments, None))

    def reply(self, name: str, arguments: Arguments = None, *, call_id: str | None = None) -> ToolReply:
        """Run a tool, and return what the model should read: `text` and `is_error`.

        With the id that its provider gave the call, a resend is applied once.
        """
        return load(ToolReply, call("reply_tool", self._handle, name, arguments, call_id)[0])

    async def areply(
        self, name: str, arguments: Arguments = None, *, call_id: str | None = None
    ) -> ToolReply:
        """Run a tool as `reply` does, on a thread, and give up as `acall` does."""
        return load(ToolReply, (await self._run("reply_tool", name, arguments, call_id))[0])

    async def _run(self, method: str, name: str, arguments: Arguments, call_id: str | None) -> Any:
        from .threads import off_the_loop

        writes, tool_call = call("traits", name)["writes"], call("begin_call", self._handle)
        try:
            return await off_the_loop(
                lambda: call(method, self._handle, name, arguments, call_id, tool_call), writes
            )
        finally:
            call("end_call", tool_call)

    def __repr__(self) -> str:
        return f"Toolbox(tools={[tool['name'] for tool in self.definitions('gemini')]})"


def edit_schema(format: Format = "mcp") -> dict[str, Any]:
    """Return the JSON Schema of a list of RANGE and STRING edits, for a tool of your own."""
    return dict(call("edit_schema", {"format": format}))


def parse_edits(raw: object) -> list[RangeEdit | StringEdit]:
    """Read edits as models send them, ready for `edit_text`.

    `raw` is a list, one edit or `{"edits": [...]}`, or any of these as JSON text.
    """
    return [load_edit(fields) for fields in call("parse_edits", raw)]
