"""What a model sends and reads for a large edit, beside string edits; and the time of an outline.

The scripted model makes no mistake either way. It reads no more than it needs, and its old texts are as short as can be.
"""

import ast
import json
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from costs import ROOT
from files import Rows
from guarded_edits import Toolbox, Workspace, outline
from timing import race

STDLIB = Path(sysconfig.get_path("stdlib"))
LANGUAGES = ROOT / "build" / "languages" / "new"


class Model:
    def __init__(self, files: Mapping[str, str]) -> None:
        self.workspace, self.characters = Workspace.in_memory(files), 0
        self.toolbox = Toolbox(workspace=self.workspace)

    def call(self, tool: str, is_refused: bool = False, **arguments: object) -> Any:
        reply = self.toolbox.reply(tool, arguments)
        assert reply.is_error == is_refused, reply.text
        self.characters += len(tool) + len(json.dumps(arguments)) + len(reply.text)
        return reply.data


def rename(model: Model, is_by_strings: bool, old: str, new: str) -> None:
    if is_by_strings:
        for file in model.call("search_files", query=old, files_only=True)["files"]:
            edits = [{"old_string": old, "new_string": new, "replace_all": True}]
            model.call("edit_file", path=file["path"], edits=edits)
    else:
        model.call("replace_in_files", is_refused=True, query=old, replacement=new)
        count = model.workspace.search_files(old).total
        model.call("replace_in_files", query=old, replacement=new, expected_count=count)


def move(model: Model, is_by_strings: bool, path: str, symbol: str) -> None:
    """Both ways first find the symbol by a search."""
    model.call("search_files", query=f"{symbol}(", path=path)
    if is_by_strings:
        text = model.call("read_file", path=path, symbol=symbol)["text"]
        model.call("write_file", path="moved.py", text=text)
        model.call("edit_file", path=path, edits=[{"old_string": text, "new_string": ""}])
    else:
        model.call("move_lines", path=path, symbol=symbol, to="moved.py")


def rewrite(model: Model, is_by_strings: bool, path: str, symbol: str) -> None:
    old = model.call("read_file", path=path, symbol=symbol)["text"]
    place = {"old_string": old} if is_by_strings else {"symbol": symbol}
    model.call("edit_file", path=path, edits=[{**place, "new_string": ast.unparse(ast.parse(old)) + "\n"}])


def characters(_: object) -> Rows:
    files = {path.name: path.read_text("utf-8") for path in (STDLIB / "asyncio").glob("*.py")}
    tasks = {
        "renaming `CancelledError` in asyncio": (rename, "CancelledError", "Cancelled"),
        "moving `staggered_race` to a new file": (move, "staggered.py", "staggered_race"),
        "rewriting `wait_for`": (rewrite, "tasks.py", "wait_for"),
    }
    for name, (task, *arguments) in tasks.items():
        models = {"string edits": Model(files), "ours": Model(files)}
        for way, model in models.items():
            task(model, way == "string edits", *arguments)
        assert models["ours"].workspace.files() == models["string edits"].workspace.files() != files
        yield name, {way: model.characters for way, model in models.items()}


def outlines(_: object) -> Rows:
    """The check's time is that of a dry run with it, less that of one without."""
    folders = {
        "py": STDLIB,
        "ts": ROOT / "build/syntax/typescript",
        "go": LANGUAGES / "Go",
        "rs": LANGUAGES / "Rust",
    }
    for extension, folder in (folders | {"java": LANGUAGES / "Java", "rb": LANGUAGES / "Ruby"}).items():
        large = [path for path in folder.resolve().rglob(f"*.{extension}") if path.stat().st_size > 100_000]
        path = min(sorted(large), key=lambda path: abs(path.read_bytes().count(b"\n") - 5000))
        text = path.read_text("utf-8")
        checked, plain = (Workspace.in_memory({path.name: text}, syntax=own) for own in ("warn", "off"))
        edits = [{"start": len(text), "end": len(text), "expected": "", "replacement": "\n"}]
        contenders = {
            "checked": lambda _, own=checked, name=path.name, edits=edits: own.edit_file(
                name, edits, dry_run=True
            ),
            "plain": lambda _, own=plain, name=path.name, edits=edits: own.edit_file(
                name, edits, dry_run=True
            ),
            "outline": lambda text, name=path.name: outline(text, name),
        }
        times = race(text, contenders, same=lambda _: None)
        yield (
            f"{path.name}, {text.count(chr(10)):,} lines",
            {"check": times["checked"] - times["plain"], "outline": times["outline"]},
        )
