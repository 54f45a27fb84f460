"""The workspace, beside plain code with the same durability, and beside ripgrep."""

import functools
import itertools
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from guarded_edits import Workspace
from python_store import marked, small_edit

Rows: TypeAlias = Iterator[tuple[str, dict[str, float]]]
TURNS = 6
# Each row's files, their size in characters, and the changes that a contender makes in a turn.
EDITS = {"30 KB": (1, 30_000, 200), "1 MB": (1, 1_000_000, 30), "100 files of 30 KB": (100, 30_000, 4)}


def flush(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    os.fsync(handle)
    os.close(handle)


def plain_edit(paths: list[Path], old: str, new: str, *, flushes: bool) -> None:
    """Reads, replaces, and renames a new file over each. It keeps no history, and a crash can leave half."""
    for path in paths:
        text = path.read_bytes().decode()
        assert text.count(old) == 1
        with open(f"{path}.new", "wb") as file:
            file.write(text.replace(old, new).encode())
            if flushes:
                file.flush()
                os.fsync(file.fileno())
        os.replace(f"{path}.new", path)
    if flushes:
        flush(paths[0].parent)


def filled(folder: Path, text: str, count: int, size: int) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{number}.html" for number in range(count)]
    for path in paths:
        path.write_bytes(marked((text * (size // len(text) + 1))[:size]).encode())
    return paths


def edit_with(workspace: Workspace, paths: list[Path]) -> Callable[[str, str], object]:
    return lambda old, new: workspace.apply(
        [
            {"op": "edit", "path": path.name, "edits": [{"old_string": old, "new_string": new}]}
            for path in paths
        ]
    )


def mean_times(editors: Mapping[str, Callable[[str, str], object]], changes: int) -> dict[str, float]:
    totals = dict.fromkeys(editors, 0.0)
    for turn in range(TURNS):
        for name, edit in editors.items():
            # What one leaves unflushed is not for the next to pay.
            os.sync()
            start = time.perf_counter()
            for version in range(1 + turn * changes, 1 + (turn + 1) * changes):
                edit(*small_edit(version))
            totals[name] += time.perf_counter() - start
    return {name: 1e6 * total / (TURNS * changes) for name, total in totals.items()}


def edits(workloads: Mapping[str, Any]) -> Rows:
    for (name, (count, size, changes)), sync in itertools.product(EDITS.items(), ["full", "normal"]):
        with tempfile.TemporaryDirectory() as folder:
            ours, plain = (filled(Path(folder, own), workloads["app"], count, size) for own in "ab")
            editors = {
                "plain": functools.partial(plain_edit, plain, flushes=sync == "full"),
                "ours": edit_with(Workspace(ours[0].parent, sync=sync), ours),
            }
            yield f"{name}, {sync}", mean_times(editors, changes)
            assert ours[-1].read_bytes() == plain[-1].read_bytes()


def opening(workloads: Mapping[str, Any]) -> Rows:
    def open_and_edit(paths: list[Path], old: str, new: str) -> None:
        edit_with(Workspace(paths[0].parent), paths)(old, new)

    with tempfile.TemporaryDirectory() as folder:
        names = ["alone", "among 100,000 files", "after 5,000 changes"]
        paths = {name: filled(Path(folder, name), workloads["app"], 1, 30_000) for name in names}
        for number in range(100_000):
            place = Path(folder, names[1], str(number % 1000))
            place.mkdir(exist_ok=True)
            (place / str(number)).touch()
        busy = Workspace(Path(folder, names[2]), sync="normal")
        for number in range(5000):
            busy.write_file(f"others/{number}", "")
        yield "30 KB", mean_times({name: functools.partial(open_and_edit, paths[name]) for name in names}, 30)


def searches(_: object) -> Rows:
    if not shutil.which("rg"):
        return
    # The installed Python packages, out of reach of this repository's ignore files.
    folder = tempfile.TemporaryDirectory()
    workspace = Workspace(shutil.copytree(sysconfig.get_path("purelib"), Path(folder.name, "tree")))
    for name, query, options, flags in [
        ("a rare word", "guarded_edits", {}, ["-F"]),
        ("a common word", "return", {}, ["-F"]),
        ("either case", "timeout", {"ignore_case": True}, ["-Fi"]),
        ("a pattern", r"def \w+_async\(", {"regex": True}, []),
    ]:
        command = ["rg", "--no-config", "--hidden", "--count-matches", *flags, query, "."]
        contenders = {
            "ripgrep": functools.partial(subprocess.check_output, command, cwd=workspace.root),
            "ours": functools.partial(workspace.search_files, query, **options),
        }
        samples: dict[str, list[float]] = {who: [] for who in contenders}
        for who in [*contenders] * 7:
            start = time.perf_counter()
            contenders[who]()
            samples[who].append(1e6 * (time.perf_counter() - start))
        yield name, {who: statistics.median(times) for who, times in samples.items()}
    folder.cleanup()
