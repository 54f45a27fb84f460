"""What the functions and the store return. Generated from the Rust types by `make generate`. Do not edit."""

from dataclasses import dataclass
from typing import Any, Literal

from . import _methods
from ._record import Page, Record, Rows


@dataclass(frozen=True, eq=False, repr=False)
class AppliedEdit(Record):
    """Where an edit's new text stands in the result.

    Attributes:
        index: The edit's place in the input.
        result_start: Where its new text starts.
        result_end: Where its new text ends.
    """

    index: int
    result_start: int
    result_end: int


@dataclass(frozen=True, eq=False, repr=False)
class Candidate(Record):
    """One place that an edit could mean.

    Attributes:
        line: Its line, from 1.
        column: Its column in code points, from 1.
        edit: The edit that changes this place alone.
    """

    line: int
    column: int
    edit: Any


@dataclass(frozen=True, eq=False, repr=False)
class Problem(Record):
    """One failing edit.

    Attributes:
        index: The edit's place in the input.
        reason: Why it failed.
        message: What is wrong, and where.
        cause: How what was sent differs from the text, if that is known.
        found: The text that is really there, or the nearest to what was sent.
        suggestion: The edit to send in this one's place. It is never applied for the caller.
        matches: The places to choose from, where the choice is the caller's.
        sent: The old text that was sent, for showing beside `found`.
    """

    index: int
    reason: str
    message: str
    cause: str | None
    found: str | None
    suggestion: Any
    matches: Rows[Candidate]
    sent: str | None

    _lists = (("matches", Candidate),)


@dataclass(frozen=True, eq=False, repr=False)
class TextMatch(_methods.TextMatch):
    """One match.

    Attributes:
        offset: Where it starts.
        length: Its size.
        end: Where it ends.
        text: The matched text.
        hash: The first 12 hex digits of its SHA-256.
        line: Its line, from 1.
        column: Its column, from 1.
        context: The match within its line, cut where that is long.
    """

    offset: int
    length: int
    end: int
    text: str
    hash: str
    line: int
    column: int
    context: str


@dataclass(frozen=True, eq=False, repr=False)
class FindResult(Page[TextMatch]):
    """What a search found.

    Attributes:
        total: How many matches there are, also beyond the limit.
        matches: The first of them.
    """

    total: int
    matches: Rows[TextMatch]

    _lists = (("matches", TextMatch),)


@dataclass(frozen=True, eq=False, repr=False)
class AppSummary(Record):
    """One app in a list.

    Attributes:
        name: The app.
        version: Its latest version.
        description: What it is for.
        size: The size of `ui` in code points.
        updated_at: When it was written, as ISO 8601 in UTC.
    """

    name: str
    version: int
    description: str
    size: int
    updated_at: str


@dataclass(frozen=True, eq=False, repr=False)
class AppList(Page[AppSummary]):
    """A page of apps.

    Attributes:
        total: How many apps there are in all.
        apps: The page, by name.
    """

    total: int
    apps: Rows[AppSummary]

    _lists = (("apps", AppSummary),)


@dataclass(frozen=True, eq=False, repr=False)
class TextWindow(_methods.TextWindow):
    """A part of a text.

    Attributes:
        text: The part itself.
        offset: Where it starts.
        returned: Its size.
        hash: The first 12 hex digits of its SHA-256.
        total: The size of the whole text.
        next_offset: Where to read on; none at the end.
        start_line: The line of its first character.
        end_line: The line of its last character.
    """

    text: str
    offset: int
    returned: int
    hash: str
    total: int
    next_offset: int | None
    start_line: int
    end_line: int


@dataclass(frozen=True, eq=False, repr=False)
class AppWindow(TextWindow):
    """A window of a text slot.

    Attributes:
        name: The app.
        version: The version that was read.
    """

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class AppManifest(Record):
    """An app's manifest.

    Attributes:
        name: The app.
        version: The version that was read.
        manifest: The manifest, if the app has one.
    """

    name: str
    version: int
    manifest: dict[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class AppMatches(FindResult):
    """What a search of an app found.

    Attributes:
        name: The app.
        version: The version that was read.
    """

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class Receipt(_methods.Receipt):
    """What a write did.

    Attributes:
        ok: Always true; a refusal has false.
        name: The app.
        version: The version that was written, or on a dry run would be.
        created: Whether the app was absent or deleted before.
        size: Code points in the slot that was edited, else in `ui`.
        prev_size: The same before the write; none on create.
        applied: How many edits were applied.
        manifest_action: What became of the manifest.
        replayed: Whether this repeats the receipt of an earlier call with the same `command_id`.
        rebased_from: The version that the edits were made against, if they were carried over later
            ones.
        note: Anything that the caller may not expect.
        diff: On a dry run, what would change.
    """

    ok: bool
    name: str
    version: int
    created: bool
    size: int
    prev_size: int | None
    applied: int
    manifest_action: Literal["inherited", "replaced", "cleared"]
    replayed: bool
    rebased_from: int | None
    note: str | None
    diff: str | None = None

    _optional = ("diff",)


@dataclass(frozen=True, eq=False, repr=False)
class HistoryEntry(Record):
    """One version in a history.

    Attributes:
        version: Its number.
        action: What made it.
        actor: Who made it.
        size: The size of `ui` in code points.
        updated_at: When it was written, as ISO 8601 in UTC.
    """

    version: int
    action: Literal["save", "edit", "restore", "delete"]
    actor: str | None
    size: int
    updated_at: str


@dataclass(frozen=True, eq=False, repr=False)
class History(Page[HistoryEntry]):
    """A page of an app's versions.

    Attributes:
        name: The app.
        history: The page, newest first.
    """

    name: str
    history: Rows[HistoryEntry]

    _lists = (("history", HistoryEntry),)


@dataclass(frozen=True, eq=False, repr=False)
class AppDiff(_methods.AppDiff):
    """How a slot differs between two versions.

    Attributes:
        name: The app.
        from_version: The old side.
        to_version: The new side.
        diff: A unified diff; empty if they are equal.
    """

    name: str
    from_version: int
    to_version: int
    diff: str


@dataclass(frozen=True, eq=False, repr=False)
class App(Record):
    """A whole app.

    Attributes:
        name: The app.
        version: The version that was read.
        description: What it is for; may be empty.
        ui: Its HTML source.
        manifest: Its manifest, if it has one.
        skill: Its Markdown instructions, if it has any.
    """

    name: str
    version: int
    description: str
    ui: str
    manifest: dict[str, Any] | None
    skill: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Record):
    """The outcome of checking a whole store.

    Attributes:
        ok: Whether every version was rebuilt and matched its checksums.
        problems: What is wrong, and where.
        versions: How many versions were checked.
    """

    ok: bool
    problems: Rows[str]
    versions: int

    _lists = (("problems", None),)
