from collections.abc import Iterable
from pathlib import Path
from typing import Any, final

from typing_extensions import Self

from ._edits import LineEndings, TextEdit, Unit
from ._loading import EditLike, GuardedEditLike
from ._record import Rows
from ._results import AppliedEdit

__all__ = [
    "VERSION",
    "Cancel",
    "EditResult",
    "Files",
    "Store",
    "Tools",
    "apply_guarded_text_edits",
    "differences",
    "edit_schema",
    "edit_text",
    "edits_between",
    "inherited_locks",
    "parse_edits",
    "read_text",
    "restore_result",
    "run_command",
    "sandboxed",
    "types",
]

VERSION: str

@final
class EditResult:
    """The edited text, with its hashes, its diff and its inverse."""

    @property
    def text(self) -> str:
        """The new text."""
    @property
    def applied(self) -> Rows[AppliedEdit]:
        """Each changed span of the new text, in order."""
    @property
    def original_sha256(self) -> str:
        """The SHA-256 of the original's UTF-8, in lower-case hex."""
    @property
    def result_sha256(self) -> str:
        """The SHA-256 of the new text's UTF-8, in lower-case hex."""
    def diff(self, *, path: str = "text", context: int = 3) -> str:
        """Return a unified diff that `git apply` and `patch` accept."""
    def inverse(self) -> list[TextEdit]:
        """Return guarded edits that turn `text` back into the original."""
    def map_offset(self, offset: int) -> int:
        """Return where an offset of the original, such as a cursor's, stands in `text`."""
    def to_dict(self) -> dict[str, Any]:
        """Return `text`, `applied` and both hashes as plain data."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

def apply_guarded_text_edits(
    text: str,
    edits: Iterable[GuardedEditLike],
    *,
    unit: Unit = "codepoint",
    expected_sha256: str | None = None,
) -> EditResult:
    """Apply all of the edits or none. Their offsets address the original text."""

def edit_text(
    text: str, edits: Iterable[EditLike], *, unit: Unit = "codepoint", line_endings: LineEndings = "exact"
) -> EditResult:
    """Apply RANGE edits and then STRING edits, all or none."""

@final
class Store:
    def __new__(cls, arguments: object) -> Self: ...
    @property
    def location(self) -> str: ...
    def call(self, method: str, arguments: object) -> str: ...
    def close(self) -> None: ...

@final
class Files:
    def __new__(cls, is_in_memory: bool, arguments: object, check: object) -> Self: ...
    @property
    def root(self) -> Path | None: ...
    def call(self, method: str, arguments: object) -> str: ...
    def files(self) -> str: ...
    def close(self) -> None: ...

@final
class Tools:
    def __new__(cls, store: object, files: object, options: object) -> Self: ...
    def definitions(self, arguments: object) -> str: ...
    def call(
        self, name: object, arguments: object, call_id: object, as_text: bool, cancel: Cancel | None
    ) -> str: ...
    def set_under_way(self, is_under_way: bool) -> None: ...
    @staticmethod
    def speaks_text(name: str) -> bool: ...
    @staticmethod
    def writes(name: object) -> bool: ...

@final
class Cancel:
    def __new__(cls) -> Self: ...
    def cancel(self) -> None: ...

def read_text(function: str, text: object, arguments: object) -> str: ...
def edits_between(old: object, new: object, options: object) -> str: ...
def differences(old: str, new: str) -> str: ...
def parse_edits(raw: object) -> str: ...
def edit_schema(arguments: object) -> str: ...
def restore_result(text: str, splices: list[tuple[int, int, str, int]], unit: str) -> EditResult: ...
def sandboxed(ui: str) -> str: ...
def inherited_locks() -> list[int]: ...
def types() -> str: ...
def run_command(arguments: list[str]) -> int: ...
