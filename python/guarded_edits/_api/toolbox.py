"""The library's operations as tools for a model."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from .._host import call
from .._record import load
from .._types.edits import OnConflict, RangeEdit, StringEdit, Unit
from .._types.loading import arguments_of, load_edit, load_proposal
from .._types.results import Proposal, ToolReply
from .store import AppStore
from .tool_call import ToolCall
from .workspace import Workspace

Format: TypeAlias = Literal["mcp", "anthropic", "openai", "openai-chat", "gemini"]
Arguments: TypeAlias = Mapping[str, Any] | str | None


class Toolbox:
    """The tools for a model: their definitions, and a call that never raises a refusal.

    It has the tools for a `store`'s apps and a `workspace`'s files; without a workspace,
    the text tools too. It keeps a conversation: what one model has seen and done.

    Args:
        conversation: Any name, under which the conversation is saved. Toolboxes with the
            same name are one conversation, in any process.
        state: What `state()` gave, or its JSON text, to go on from there.
        tools: The names of those to offer. A provider's tool, such as `apply_patch` or
            `str_replace_based_edit_tool`, is offered only if it is named.
        data: Also offer the `data_*` tools and `app_errors`.
        apps: The only apps that the tools may use, with the collections that those reach.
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
        data: bool = False,
        apps: Iterable[str] | None = None,
        read_only: bool = False,
        actor: str | None = None,
        on_conflict: OnConflict | None = None,
        workspace: Workspace | None = None,
        apply_suggestions: Iterable[str] = (),
        max_characters: int = 30_000,
        unit: Unit = "codepoint",
        allow_secrets: Iterable[str] = (),
        follow_links: bool = True,
        conversation: str | None = None,
        state: Mapping[str, Any] | str | None = None,
    ) -> None:
        options = {
            name: value
            for name, value in arguments_of(locals()).items()
            if name not in ("store", "workspace", "state")
        }
        self._handle = call(
            "new_toolbox",
            store._handle if isinstance(store, AppStore) else store,
            workspace._handle if isinstance(workspace, Workspace) else workspace,
            options,
            state,
        )
        self._workspace, self._options = workspace, {**options, "state": state}

    def definitions(self, format: Format = "mcp") -> list[dict[str, Any]]:
        """Return the tools as that provider's API takes them."""
        return list(call("definitions", self._handle, {"format": format}))

    def call(self, name: str, arguments: Arguments = None, *, call_id: str | None = None) -> dict[str, Any]:
        """Run a tool on a dict or JSON text. The answer has `ok`, false for a refusal.

        With the id that its provider gave the call, a resend is applied once.
        """
        return dict(self._call(name, arguments, call_id).run("call_tool"))

    async def acall(
        self, name: str, arguments: Arguments = None, *, call_id: str | None = None
    ) -> dict[str, Any]:
        """Run a tool as `call` does, on a thread, after the conversation's earlier calls.

        If the task is cancelled, a write that has not begun to commit is not made.
        """
        return dict(await self._call(name, arguments, call_id).arun("call_tool"))

    def reply(self, name: str, arguments: Arguments = None, *, call_id: str | None = None) -> ToolReply:
        """Run a tool as `call` does, and return what the model should read."""
        return load(ToolReply, self._call(name, arguments, call_id).run("reply_tool"))

    async def areply(
        self, name: str, arguments: Arguments = None, *, call_id: str | None = None
    ) -> ToolReply:
        """Run a tool as `acall` does, and return what the model should read."""
        return load(ToolReply, await self._call(name, arguments, call_id).arun("reply_tool"))

    def prepare(self, name: str, arguments: Arguments = None, *, call_id: str | None = None) -> Proposal:
        """Work out what a call would write, and write nothing. No lock is held afterwards."""
        return load_proposal(self._call(name, arguments, call_id).run("prepare"))

    async def aprepare(
        self, name: str, arguments: Arguments = None, *, call_id: str | None = None
    ) -> Proposal:
        """Do as `prepare` does, on a thread."""
        return load_proposal(await self._call(name, arguments, call_id).arun("prepare"))

    def commit(
        self,
        proposal: Proposal | Mapping[str, Any],
        *,
        hunks: Iterable[str] | None = None,
        note: str | None = None,
    ) -> ToolReply:
        """Write a proposal, or its `to_dict()`, as it was shown. A second commit changes nothing.

        Args:
            hunks: The ids of the hunks to write. An empty list rejects them all.
            note: The person's word to the model.
        """
        tool_call, *more = self._commit(proposal, hunks, note)
        return load(ToolReply, tool_call.run("commit", *more))

    async def acommit(
        self,
        proposal: Proposal | Mapping[str, Any],
        *,
        hunks: Iterable[str] | None = None,
        note: str | None = None,
    ) -> ToolReply:
        """Do as `commit` does, on a thread."""
        tool_call, *more = self._commit(proposal, hunks, note)
        return load(ToolReply, await tool_call.arun("commit", *more))

    def preview(self, name: str, partial_arguments: str) -> Proposal:
        """Return a proposal for the JSON text that has streamed in so far. It cannot be committed."""
        return load_proposal(self._call(name, partial_arguments, None).run("preview"))

    def state(self) -> dict[str, Any]:
        """Return the conversation as small JSON, for the `state` of a toolbox on another machine."""
        return dict(call("toolbox_state", self._handle))

    def _call(self, name: str, arguments: Arguments, call_id: str | None) -> ToolCall:
        return ToolCall(self._handle, name, arguments, {"call_id": call_id})

    def _commit(self, proposal: object, hunks: object, note: object) -> tuple[ToolCall, object, object]:
        fields = proposal.to_dict() if isinstance(proposal, Proposal) else proposal
        tool = fields.get("tool") if isinstance(fields, Mapping) else None
        return self._call(str(tool), None, None), fields, {"hunks": hunks, "note": note}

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
