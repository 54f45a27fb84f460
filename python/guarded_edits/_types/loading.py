"""What goes into the core as arguments and edits, and records for the edits that come out."""

import json
import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

from .._record import Rows, load
from .edits import LineEdit, RangeEdit, StringEdit, TextEdit
from .results import AppliedEdit, Problem, Proposal, ToolReply


class _HasReplacement(Protocol):
    @property
    def replacement(self) -> str: ...


class _HasNewString(Protocol):
    @property
    def new_string(self) -> str: ...


GuardedEditLike: TypeAlias = Mapping[str, object] | _HasReplacement
EditLike: TypeAlias = Mapping[str, object] | _HasNewString
Location: TypeAlias = str | os.PathLike[str]


def spelled(location: object) -> object:
    return os.fspath(location) if isinstance(location, os.PathLike) else location


def arguments_of(parameters: dict[str, Any]) -> dict[str, Any]:
    """Each method's parameters are its request's fields, so it passes its `locals()`."""
    return {name: value for name, value in parameters.items() if value is not None and name != "self"}


def load_edit(fields: dict[str, Any]) -> Any:
    kinds = {"start": TextEdit, "offset": RangeEdit, "start_line": LineEdit, "old_string": StringEdit}
    return next(kind for field, kind in kinds.items() if field in fields)(**fields)


def load_problem(fields: dict[str, Any]) -> Problem:
    matches = [{**match, "edit": load_edit(match["edit"])} for match in fields["matches"]]
    # A patch's suggestion is a hunk, as text.
    suggestion = (
        load_edit(fields["suggestion"]) if isinstance(fields["suggestion"], dict) else fields["suggestion"]
    )
    return load(Problem, {**fields, "suggestion": suggestion, "matches": matches})


def load_proposal(fields: dict[str, Any]) -> Proposal:
    return load(Proposal, {**fields, "reply": fields["reply"] and load(ToolReply, fields["reply"])})


def applied_from_json(text: str) -> Rows[AppliedEdit]:
    return Rows([load(AppliedEdit, fields) for fields in json.loads(text)])


def edits_from_json(text: str) -> list[TextEdit]:
    return [load(TextEdit, fields) for fields in json.loads(text)]
