"""Edits, and what the text functions return."""

import json
from collections.abc import Iterator, KeysView, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from ._record import Record, Rows, load, load_rows

Unit: TypeAlias = Literal["codepoint", "utf16", "utf8"]
Found = TypeVar("Found", bound="FindResult")


class _HasReplacement(Protocol):
    @property
    def replacement(self) -> str: ...


class _HasNewString(Protocol):
    @property
    def new_string(self) -> str: ...


GuardedEditLike: TypeAlias = Mapping[str, object] | _HasReplacement
EditLike: TypeAlias = Mapping[str, object] | _HasNewString


@dataclass(frozen=True, eq=False, repr=False)
class TextEdit(Record):
    """Replace `start:end` of the original text, if that slice is exactly `expected`."""

    start: int
    end: int
    expected: str
    replacement: str


@dataclass(frozen=True, eq=False, repr=False)
class RangeEdit(Record):
    """Replace a span of the original text, if its SHA-256 starts with `expect_hash`."""

    offset: int
    length: int
    expect_hash: str
    new_string: str


@dataclass(frozen=True, eq=False, repr=False)
class StringEdit(Record):
    """Replace the one exact match of `old_string`, or with `replace_all` every match."""

    old_string: str
    new_string: str
    replace_all: bool = False

    def keys(self) -> KeysView[str]:
        """Return the names of the fields; `replace_all` only if it is set, as in JSON."""
        return {name: None for name in vars(self) if name != "replace_all" or self.replace_all}.keys()


@dataclass(frozen=True, eq=False, repr=False)
class AppliedEdit(Record):
    """A changed span of the new text, and the place in the input of the edit that made it."""

    index: int
    result_start: int
    result_end: int


@dataclass(frozen=True, eq=False, repr=False)
class TextWindow(Record):
    """A part of a text: `returned` long at `offset`, of `total`. `next_offset` is None at the end."""

    text: str
    offset: int
    returned: int
    hash: str
    total: int
    next_offset: int | None
    start_line: int
    end_line: int

    def replace_with(self, new: str) -> RangeEdit:
        """Return the edit that replaces this window with `new`."""
        return RangeEdit(self.offset, self.returned, self.hash, new)

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.window(self)


@dataclass(frozen=True, eq=False, repr=False)
class TextMatch(Record):
    """One match. `line` and `column` count from 1; `context` is the match within its line."""

    offset: int
    length: int
    end: int
    text: str
    hash: str
    line: int
    column: int
    context: str

    def replace_with(self, new: str) -> RangeEdit:
        """Return the edit that replaces this match with `new`."""
        return RangeEdit(self.offset, self.length, self.hash, new)


@dataclass(frozen=True, eq=False, repr=False)
class FindResult(Record):
    """The first `matches` of a search, of `total`. Iterating gives the matches."""

    total: int
    matches: Rows[TextMatch]

    def __iter__(self) -> Iterator[TextMatch]:
        return iter(self.matches)

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.table(self.matches, self.total)


@dataclass(frozen=True, eq=False, repr=False)
class Candidate(Record):
    """A place that an edit could mean, with the edit that changes that place alone."""

    line: int
    column: int
    edit: Any


@dataclass(frozen=True, eq=False, repr=False)
class Problem(Record):
    """One failing edit of a refused call.

    `sent` is its old text and `found` the text that is really there, or the nearest.
    `suggestion`, if not None, is a whole edit to send in its place, in the same form:
    a `TextEdit`, `RangeEdit` or `StringEdit`. `matches` are the places to choose from
    where the choice is yours.
    """

    index: int
    reason: str
    message: str
    cause: str | None
    found: str | None
    suggestion: Any
    matches: Rows[Candidate]
    sent: str | None


def load_edit(fields: dict[str, Any]) -> Any:
    kind = TextEdit if "start" in fields else RangeEdit if "offset" in fields else StringEdit
    return kind(**fields)


def load_problem(fields: dict[str, Any]) -> Problem:
    matches = [{**match, "edit": load_edit(match["edit"])} for match in fields["matches"]]
    suggestion = fields["suggestion"] and load_edit(fields["suggestion"])
    return load(Problem, {**fields, "suggestion": suggestion, "matches": load_rows(Candidate, matches)})


def load_found(kind: type[Found], fields: dict[str, Any]) -> Found:
    return load(kind, {**fields, "matches": load_rows(TextMatch, fields["matches"])})


def applied_from_json(text: str) -> Rows[AppliedEdit]:
    return load_rows(AppliedEdit, json.loads(text))


def edits_from_json(text: str) -> list[TextEdit]:
    return [load(TextEdit, fields) for fields in json.loads(text)]
