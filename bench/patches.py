"""Patches, beside `git apply` and the OpenAI Agents SDK's `apply_diff`."""

import difflib
import itertools
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from files import Rows, mean_times
from guarded_edits import Workspace
from timing import race
from workloads import page, with_lines_changed


def _there_and_back(apply: Callable[[str], object], patches: list[str]) -> Callable[..., object]:
    turns = itertools.cycle(patches)
    return lambda *_: apply(next(turns))


def _unified(old: dict[str, str], new: dict[str, str]) -> str:
    sides = (
        (old[name].splitlines(True), new[name].splitlines(True), f"a/{name}", f"b/{name}") for name in old
    )
    return "".join(line for side in sides for line in difflib.unified_diff(*side))


def on_disk(_: object) -> Rows:
    """Git's time includes starting it, as any caller's would. It never flushes, and keeps no history."""
    for size, sync in itertools.product([5_000, 30_000], ["full", "normal"]):
        old = {f"part{n % 10}/{n}.html": page(size, seed=n).rpartition("\n")[0] + "\n" for n in range(100)}
        new = {name: with_lines_changed(text, 2) for name, text in old.items()}
        patches = [_unified(old, new), _unified(new, old)]
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "a"), Path(folder, "b")
            for root, (name, text) in itertools.product([ours, theirs], old.items()):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(text.encode())

            def git_apply(patch: str, root: Path = theirs) -> None:
                subprocess.run(["git", "apply"], input=patch.encode(), cwd=root, check=True)

            appliers = {"ours": Workspace(ours, sync=sync).apply_patch, "`git apply`": git_apply}
            editors = {name: _there_and_back(apply, patches) for name, apply in appliers.items()}
            # Each turn starts with a flush, and git is quicker to replace a file that the disk has not seen yet.
            for pace, changes in {"four in a row": 4, "at rest": 1}.items():
                yield f"100 files of {size // 1000} KB, {sync}, {pace}", mean_times(editors, changes)
            for edit in editors.values():
                edit()
            assert all((root / name).read_text() == new[name] for root in [ours, theirs] for name in new)


def in_memory(workloads: Mapping[str, Any]) -> Rows:
    """Ours also hashes both texts, writes a diff and keeps the history."""
    from agents import apply_diff

    for workload in workloads["v4a"]:
        workspace, texts = Workspace.in_memory({"a.html": workload["text"]}), [workload["text"]]

        def ours(hunks: str, workspace: Workspace = workspace) -> None:
            workspace.apply_patch(f"*** Begin Patch\n*** Update File: a.html\n{hunks}*** End Patch")

        def theirs(hunks: str, texts: list[str] = texts) -> None:
            texts[0] = apply_diff(texts[0], hunks)

        appliers = {"ours": ours, "`apply_diff`": theirs}
        contenders = {name: _there_and_back(apply, workload["patches"]) for name, apply in appliers.items()}
        yield workload["name"], race(workload["text"], contenders)
        for _ in range(2):
            assert workspace.files()["a.html"] == texts[0]
            [contender() for contender in contenders.values()]
