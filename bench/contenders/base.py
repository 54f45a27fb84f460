"""What the mishaps ask of a contender."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

# The one file that the tools work on.
FILE = "notes.txt"
# A tool's name and its arguments.
Call: TypeAlias = tuple[str, Any]
Hook: TypeAlias = Callable[[], object]


@dataclass
class Contender(ABC):
    root: Path
    # From `save`, maybe in another process.
    saved: Any = None
    # With this, each write waits for approval. It is called during the wait, and then the answer is yes.
    while_waiting: Hook | None = None
    # With this, the files are in a sandbox. It is called before each round trip.
    before_trip: Hook | None = None

    is_local_only = False

    @abstractmethod
    def read(self) -> Call: ...

    @abstractmethod
    def overwrite(self, text: str) -> Call: ...

    @abstractmethod
    def edit(self, old: str, new: str) -> Call: ...

    @abstractmethod
    def turn(self, call: Call) -> None:
        """The user speaks, and the model makes this call and answers."""

    @abstractmethod
    def mark(self) -> Hook | None:
        """Gives the way back to this moment, if there is any."""

    def save(self) -> Any:
        """What the framework keeps of the conversation."""
        return None

    def close(self) -> None:
        return None


def no_way_back(names: Iterable[str]) -> None:
    """Fails once a release has one, so that the table cannot go on denying it."""
    found = [name for name in names if re.search("undo|rewind|revert|restore|checkpoint|snapshot", name)]
    assert not found, found


def hunk(old: str, new: str) -> str:
    lines = difflib.ndiff(old.splitlines(), new.splitlines())
    return "@@\n" + "".join(f"{line[0]}{line[2:]}\n" for line in lines if line[0] != "?")


class Patches:
    """The calls of an `apply_patch` tool."""

    def overwrite(self, text: str) -> Call:
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return "apply_patch", {"patch": f"*** Begin Patch\n*** Add File: {FILE}\n{added}*** End Patch"}

    def edit(self, old: str, new: str) -> Call:
        update = f"*** Update File: {FILE}\n{hunk(old, new)}"
        return "apply_patch", {"patch": f"*** Begin Patch\n{update}*** End Patch"}


class EditorCommands:
    """The calls of Claude's text editor, which its memory tool shares."""

    tool, path = "str_replace_based_edit_tool", FILE

    def read(self) -> Call:
        return self.tool, {"command": "view", "path": self.path}

    def overwrite(self, text: str) -> Call:
        return self.tool, {"command": "create", "path": self.path, "file_text": text}

    def edit(self, old: str, new: str) -> Call:
        return self.tool, {"command": "str_replace", "path": self.path, "old_str": old, "new_str": new}
