"""What the store's methods return."""

from collections.abc import Iterator, KeysView
from dataclasses import dataclass
from typing import Any, Literal

from ._record import Record, Rows
from ._text_types import FindResult, TextWindow


@dataclass(frozen=True, eq=False, repr=False)
class Receipt(Record):
    """What a write did.

    `size` and `prev_size` count code points in the slot that was edited, else in `ui`.
    `applied` is the number of edits. `replayed` says that an earlier call with this
    `command_id` made the version. `rebased_from` is the version that the edits were
    made against, if they were carried over later ones. `diff` is set on a dry run.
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

    def keys(self) -> KeysView[str]:
        """Return the names of the fields; `diff` only on a dry run, as in JSON."""
        return {name: None for name in vars(self) if name != "diff" or self.diff is not None}.keys()

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.receipt(self)


@dataclass(frozen=True, eq=False, repr=False)
class AppWindow(TextWindow):
    """A window of one of an app's text slots, at `version`."""

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class AppManifest(Record):
    """An app's manifest at `version`; None if it has none."""

    name: str
    version: int
    manifest: dict[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class App(Record):
    """A whole app at `version`."""

    name: str
    version: int
    description: str
    ui: str
    manifest: dict[str, Any] | None
    skill: str | None


@dataclass(frozen=True, eq=False, repr=False)
class AppMatches(FindResult):
    """What a search of an app found at `version`."""

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class AppSummary(Record):
    """One app in a list. `size` is that of `ui`; `updated_at` is ISO 8601 in UTC."""

    name: str
    version: int
    description: str
    size: int
    updated_at: str


@dataclass(frozen=True, eq=False, repr=False)
class AppList(Record):
    """A page of `apps`, by name, of `total`. Iterating gives the apps."""

    total: int
    apps: Rows[AppSummary]

    def __iter__(self) -> Iterator[AppSummary]:
        return iter(self.apps)

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.table(self.apps, self.total)


@dataclass(frozen=True, eq=False, repr=False)
class HistoryEntry(Record):
    """One version. `size` is that of `ui`; `updated_at` is ISO 8601 in UTC."""

    version: int
    action: Literal["save", "edit", "restore", "delete"]
    actor: str | None
    size: int
    updated_at: str


@dataclass(frozen=True, eq=False, repr=False)
class History(Record):
    """A page of an app's versions, newest first. Iterating gives the versions."""

    name: str
    history: Rows[HistoryEntry]

    def __iter__(self) -> Iterator[HistoryEntry]:
        return iter(self.history)

    def _repr_html_(self) -> str:
        return self.history._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class AppDiff(Record):
    """How one slot differs between two versions, as a unified diff."""

    name: str
    from_version: int
    to_version: int
    diff: str

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.diff(self.diff)


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Record):
    """The outcome of checking `versions` versions. Each of `problems` is a sentence."""

    ok: bool
    problems: Rows[str]
    versions: int


@dataclass(frozen=True, eq=False, repr=False)
class AppPreview(Record):
    """An app's `ui`, which a notebook shows running in a sandboxed frame."""

    name: str
    version: int
    ui: str

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.preview(self)
