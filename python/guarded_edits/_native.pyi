from collections.abc import Callable, Iterable
from typing import Any, final

from ._record import Rows
from ._types.edits import LineEndings, TextEdit, Unit
from ._types.loading import EditLike, GuardedEditLike
from ._types.results import AppliedEdit

__all__ = [
    "VERSION",
    "EditResult",
    "Handle",
    "apply_guarded_text_edits",
    "call",
    "callback",
    "edit_text",
    "restore_result",
    "run_command",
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
        """Return where an offset of the original, such as a cursor's, ends up in `text`."""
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
class Handle: ...

def call(method: str, *arguments: object) -> str | Handle: ...
def callback(function: Callable[[str], str]) -> Handle: ...
def restore_result(text: str, splices: list[tuple[int, int, str, int]], unit: str) -> EditResult: ...
def types() -> str: ...
def run_command(arguments: list[str]) -> int: ...
