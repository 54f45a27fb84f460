"""The core's one error type, as a class for each family of reasons."""

import json
from collections.abc import Mapping
from typing import Any

from ._record import Rows, plain
from ._types.loading import load_problem
from ._types.results import Problem


class GuardedEditsError(Exception):
    """A refused call. Its message says what to send next.

    Attributes:
        reason: Why, as a stable name such as "no_match".
        index: The first failing edit's place in the input, or None.
        problems: The first 20 failing edits, each with any suggestion.
        problem_count: How many edits failed in all.
        current_version: The app's version now, on a conflict or for a deleted app.
        item: On a conflict over an item, that item as it is now.
        diff: On a conflict, what changed since the expected version.
        patch: For a patch, all of it with the suggestions in place, if every problem has one.
        command_id: When the outcome is unknown, the id that makes resending safe.
    """

    __module__ = "guarded_edits"

    def __init__(self, message: str = "", details: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self._details = {"ok": False, "reason": "internal_error", "note": message, **(details or {})}
        self._brief = message
        self.reason: str = self._details["reason"]
        self.index: int | None = self._details.get("index")
        self.problems: Rows[Problem] = Rows(map(load_problem, self._details.get("problems", ())))
        self.problem_count: int = self._details.get("problem_count", 0)
        self.current_version: int | None = self._details.get("current_version")
        self.item: dict[str, Any] | None = self._details.get("item")
        self.diff: str | None = self._details.get("diff")
        self.patch: str | None = self._details.get("patch")
        self.command_id: str | None = self._details.get("command_id")

    def to_dict(self) -> dict[str, Any]:
        """Return the refusal as plain data, as a tool would answer it."""
        return dict(plain(self._details))

    def _repr_html_(self) -> str:
        from ._display import notebook

        return notebook.refusal(self._details, self._brief)

    def _render_traceback_(self) -> list[str]:
        """IPython calls this for an exception that nobody caught."""
        from ._display import uncaught

        return uncaught.render(self)


class InvalidInputError(GuardedEditsError, ValueError):
    """The request is malformed, has a bad range or an overlap, or is over a limit."""

    __module__ = "guarded_edits"


class GuardMismatchError(GuardedEditsError):
    """The text is not what an edit's guard says it is."""

    __module__ = "guarded_edits"


class MatchError(GuardedEditsError):
    """An `old_string` or a `node` does not name exactly one place."""

    __module__ = "guarded_edits"


class ConflictError(GuardedEditsError):
    """The request is at odds with what is stored."""

    __module__ = "guarded_edits"


class NotFoundError(GuardedEditsError, LookupError):
    """There is no such app, version, file or change."""

    __module__ = "guarded_edits"


class StoreError(GuardedEditsError):
    """The store is locked, unreachable, damaged or too new; a commit's reply was lost; or the disk failed."""

    __module__ = "guarded_edits"


def from_json(class_name: str, text: str, brief: str) -> GuardedEditsError:
    """Make the exception that the native module raises."""
    details = json.loads(text)
    error: GuardedEditsError = globals()[class_name](details["note"], details)
    error._brief = brief
    return error
