"""What a saved conversation and a preview cost."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from files import Rows, filled, mean_times
from guarded_edits import Toolbox, Workspace
from python_store import small_edit
from timing import race

FRAME = 1e6 / 60


def editing(toolbox: Toolbox) -> Callable[[str, str], object]:
    def edit(old: str, new: str) -> None:
        assert not toolbox.reply(
            "edit_file", {"path": "0.html", "old_string": old, "new_string": new}
        ).is_error

    toolbox.reply("read_file", {"path": "0.html"})
    return edit


def named(loaded: Mapping[str, Any]) -> Rows:
    for sync in ("full", "normal"):
        for size in (3_000, 30_000):
            with tempfile.TemporaryDirectory() as folder:
                editors = {}
                for name, conversation in {"unnamed": None, "named": "one"}.items():
                    filled(root := Path(folder, name), loaded["app"], 1, size)
                    editors[name] = editing(
                        Toolbox(workspace=Workspace(root, sync=sync), conversation=conversation)
                    )
                yield f"{size // 1000} KB at {sync}", mean_times(editors, 300)


def length(loaded: Mapping[str, Any]) -> Rows:
    """Both conversations read and edit the same 100 files, by turns, so only their lengths differ."""
    with tempfile.TemporaryDirectory() as folder:
        filled(root := Path(folder, "root"), loaded["app"], 100, 3_000)
        workspace, versions = Workspace(root, sync="normal"), [0] * 100

        def pair(toolbox: Toolbox, number: int) -> None:
            versions[number % 100] += 1
            old, new = small_edit(versions[number % 100])
            path = f"{number % 100}.html"
            toolbox.reply("read_file", {"path": path})
            edit = {"path": path, "old_string": old, "new_string": new}
            assert not toolbox.reply("edit_file", edit, call_id=str(number)).is_error

        counts = {"call 200": 100, "call 20,000": 10_000}
        for name, count in reversed(counts.items()):
            toolbox = Toolbox(workspace=workspace, conversation=name)
            for number in range(count):
                pair(toolbox, number)
        for row, is_new in {"in one toolbox": False, "each in a new toolbox": True}.items():
            toolboxes = {name: Toolbox(workspace=workspace, conversation=name) for name in counts}
            samples: dict[str, list[float]] = {name: [] for name in counts}
            for number in range(100):
                for name in counts:
                    start = time.perf_counter()
                    toolbox = Toolbox(workspace=workspace, conversation=name) if is_new else toolboxes[name]
                    pair(toolbox, 20_000 + 100 * is_new + number)
                    samples[name].append(1e6 * (time.perf_counter() - start))
            yield (
                f"a read and an edit, {row}",
                {name: statistics.median(times) for name, times in samples.items()},
            )


def state_size(loaded: Mapping[str, Any]) -> Rows:
    paths = [f"packages/shop/src/components/component_{number}.html" for number in range(100)]
    workspace = Workspace.in_memory({path: path + loaded["app"][:3000] for path in paths})
    for row, lines in {"each whole": {}, "a part of each": {"start_line": 5, "end_line": 9}}.items():
        toolbox = Toolbox(workspace=workspace)
        for path in paths:
            assert toolbox.call("read_file", {"path": path, **lines})["ok"]
        yield row, {"ours": len(json.dumps(toolbox.state())) / 1000, "20 KB": 20}


def previews(loaded: Mapping[str, Any]) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        [file] = filled(Path(folder, "root"), loaded["app"], 1, 100_000)
        toolbox, text = Toolbox(workspace=Workspace(file.parent), max_characters=1_000_000), file.read_text()
        toolbox.reply("read_file", {"path": file.name})
        old, new = small_edit(1)
        calls = {
            "an edit to it": (
                "edit_file",
                {"path": file.name, "edits": [{"old_string": old, "new_string": new * 20}]},
            ),
            "all of it, as a new file": ("write_file", {"path": "new.html", "text": text}),
            "all of it, over itself with a change": (
                "write_file",
                {"path": file.name, "text": text.replace(old, new)},
            ),
        }
        for row, (tool, arguments) in calls.items():
            partial = json.dumps(arguments)[:-10]
            times = race(partial, {"ours": lambda sent, tool=tool: toolbox.preview(tool, sent).files[0].path})
            yield row, {**times, "a tenth of a frame at 60 Hz": FRAME / 10}
