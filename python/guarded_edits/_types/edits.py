"""The edit forms and the choices. Generated from the Rust types by `make generate`. Do not edit."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .._record import Record

Unit: TypeAlias = Literal["codepoint", "utf16", "utf8"]
Slot: TypeAlias = Literal["ui", "manifest", "skill"]
OnConflict: TypeAlias = Literal["fail", "rebase"]
LineEndings: TypeAlias = Literal["exact", "document"]
PatchFormat: TypeAlias = Literal["v4a", "unified", "search_replace"]


@dataclass(frozen=True, eq=False, repr=False)
class TextEdit(Record):
    """Replaces `start..end` of the original text, if that span is exactly `expected`.

    Attributes:
        start: Offset in the original text, from 0.
        end: Offset after the span; `start` to insert.
        expected: The span's exact text; empty to insert.
        replacement: The literal new text.
    """

    start: int
    end: int
    expected: str
    replacement: str


@dataclass(frozen=True, eq=False, repr=False)
class RangeEdit(Record):
    """Replaces a span of the original text, if its hash matches.

    Attributes:
        offset: Where the span starts.
        length: Its size.
        expect_hash: The first 12 to 64 hex digits of its SHA-256.
        new_string: The literal new text.
    """

    offset: int
    length: int
    expect_hash: str
    new_string: str


@dataclass(frozen=True, eq=False, repr=False)
class StringEdit(Record):
    """Replaces the one exact match of a string, or all of them.

    Attributes:
        old_string: The text to replace; not empty.
        new_string: The literal new text.
        replace_all: Replace every match, from left to right.
    """

    old_string: str
    new_string: str
    replace_all: bool = False

    _optional = ("replace_all",)


@dataclass(frozen=True, eq=False, repr=False)
class LineEdit(Record):
    """Replaces whole lines of a file.

    Attributes:
        start_line: The first line, from 1.
        end_line: The last line, included.
        new_string: The new lines; empty to delete.
    """

    start_line: int
    end_line: int
    new_string: str


@dataclass(frozen=True, eq=False, repr=False)
class SymbolEdit(Record):
    """Replaces the lines of a file's symbol.

    Attributes:
        symbol: Its name in the outline, or the last parts of that.
        new_string: The new lines; empty to delete.
    """

    symbol: str
    new_string: str
