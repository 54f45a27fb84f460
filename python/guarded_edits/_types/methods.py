"""The methods of the results in `results.py`. Each class here is the base of its namesake there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._record import Record
from .edits import RangeEdit, TextEdit


class TextWindow(Record):
    def replace_with(self, new: str) -> RangeEdit:
        """Return the edit that replaces this window with `new`."""
        return RangeEdit(self["offset"], self["returned"], self["hash"], new)

    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.window(vars(self))


class TextMatch(Record):
    def replace_with(self, new: str) -> RangeEdit:
        """Return the edit that replaces this match with `new`."""
        return RangeEdit(self["offset"], self["length"], self["hash"], new)


class Receipt(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.receipt(self.to_dict())


class AppDiff(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.diff(self["diff"])


class ChangeReceipt(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.change(self.to_dict())


class ChangeDiff(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.file_diffs(self["diff"])


class Checkpoint(Record):
    def _cells(self) -> dict[str, Any]:
        return {**vars(self), "skipped": len(self["skipped"])}


class CheckpointDiff(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.checkpoint_diff(self.to_dict())


class Proposal(Record):
    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.proposal(self.to_dict())


class ChangeEntry(Record):
    def _cells(self) -> dict[str, Any]:
        return {**vars(self), "files": ", ".join(f"{file.action} {file.path}" for file in self["files"][:20])}


class GuardedSplices(list[TextEdit]):
    """The list of edits that `guard_edits` returns.

    Attributes:
        skipped: The places in the input of the splices that were left out.
    """

    __module__ = "guarded_edits"
    skipped: Sequence[int] = ()


@dataclass(frozen=True, eq=False, repr=False)
class AppPreview(Record):
    """An app's `ui`, which a notebook shows running in a sandboxed frame."""

    name: str
    version: int
    ui: str
    page: str

    def _repr_html_(self) -> str:
        from .._display import notebook

        return notebook.preview(self.name, self.version, self.page)


class ImportedApps(list[str]):
    """The names of the apps that an import read. `skipped` has the files and folders that it passed over."""

    def __init__(self, apps: list[str], skipped: list[str]) -> None:
        super().__init__(apps)
        self.skipped = skipped

    def __repr__(self) -> str:
        return super().__repr__() + (f", and passed over {self.skipped!r}" if self.skipped else "")
