"""The library's operations as tools for a model."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from . import _native
from ._edits import OnConflict, RangeEdit, StringEdit
from ._loading import load_edit
from ._store import AppStore

Format: TypeAlias = Literal["mcp", "anthropic", "openai", "openai-chat", "gemini"]
Arguments: TypeAlias = Mapping[str, Any] | str | None


class Toolbox:
    """The tools for a model: their definitions, and a call that never raises a refusal.

    Without a `store` it has the text tools only. `tools` picks a subset by name, and
    `read_only` leaves out those that write. `actor` and `on_conflict`, if set, override
    what the model sends.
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
    ) -> None:
        options = {"tools": tools, "read_only": read_only, "actor": actor, "on_conflict": on_conflict}
        self._tools = _native.Tools(store._store if isinstance(store, AppStore) else store, options)

    def definitions(self, format: Format = "mcp") -> list[dict[str, Any]]:
        """Return the tools as that provider's API takes them."""
        return list(json.loads(self._tools.definitions({"format": format})))

    def call(self, name: str, arguments: Arguments = None) -> dict[str, Any]:
        """Run a tool on a dict or JSON text. The answer has `ok`, false for a refusal."""
        return dict(json.loads(self._tools.call(name, arguments, None)))

    async def acall(self, name: str, arguments: Arguments = None) -> dict[str, Any]:
        """Run a tool as `call` does, on a thread, so that the event loop goes on.

        If the task is cancelled, a write that has not begun to commit is not made.
        """
        from ._threads import off_the_loop

        cancel, writes = _native.Cancel(), self._tools.writes(name)
        try:
            return dict(
                json.loads(await off_the_loop(lambda: self._tools.call(name, arguments, cancel), writes))
            )
        finally:
            cancel.cancel()

    def __repr__(self) -> str:
        return f"Toolbox(tools={[tool['name'] for tool in self.definitions('gemini')]})"


def edit_schema(format: Format = "mcp") -> dict[str, Any]:
    """Return the JSON Schema of a list of RANGE and STRING edits, for a tool of your own."""
    return dict(json.loads(_native.edit_schema({"format": format})))


def parse_edits(raw: object) -> list[RangeEdit | StringEdit]:
    """Read edits as models send them, ready for `edit_text`.

    `raw` is a list, one edit or `{"edits": [...]}`, or any of these as JSON text.
    """
    return [load_edit(fields) for fields in json.loads(_native.parse_edits(raw))]


def as_text(answer: dict[str, Any]) -> str:
    """An answer as a framework shows it to the model, with its text unescaped for copying."""
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
