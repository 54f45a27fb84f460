"""Round trips and time behind a delay, beside deepagents' own sandbox tools. It runs in `make frameworks`' environment."""

import os
import shutil
import statistics
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from deepagents.backends import LocalShellBackend
from deepagents.backends.sandbox import BaseSandbox
from guarded_edits import Workspace
from guarded_edits.deepagents import SandboxFiles, WorkspaceBackend

DELAY = 0.05
ROUNDS = 7
# It is given the round's number.
Work: TypeAlias = Callable[[int], object]


class Distant(BaseSandbox):
    """The three primitives that a provider implements, each one round trip."""

    id = "distant"

    def __init__(self, root: Path) -> None:
        self._shell = LocalShellBackend(root, virtual_mode=False, env={"PATH": os.defpath})
        self.trips = 0

    def _trip(self) -> LocalShellBackend:
        self.trips += 1
        time.sleep(DELAY)
        return self._shell

    def execute(self, command: str, *, timeout: int | None = None) -> Any:
        return self._trip().execute(command)

    def upload_files(self, files: list[tuple[str, bytes]]) -> Any:
        return self._trip().upload_files(files)

    def download_files(self, paths: list[str]) -> Any:
        return self._trip().download_files(paths)


def fill(root: Path) -> list[str]:
    """Copies 5,000 of Python's own files and its packages', and marks 50 that have 5 to 30 KB."""
    sources = [
        path
        for name in ["stdlib", "purelib"]
        for path in sorted(Path(sysconfig.get_path(name)).rglob("*.py"))
    ]
    marked: list[str] = []
    for number, source in enumerate(sources[:5000]):
        (root / str(number // 50)).mkdir(exist_ok=True)
        copy = Path(shutil.copyfile(source, root / str(number // 50) / f"{number}.py"))
        if len(marked) < 50 and 5000 < copy.stat().st_size < 30_000:
            copy.write_bytes(copy.read_bytes() + b"# the mark: 0\n" + b"# a rare one\n" * (len(marked) < 5))
            marked.append(str(copy))
    return marked


def measured(sandbox: Distant, work: Work) -> str:
    times, sandbox.trips = [], 0
    for number in range(ROUNDS):
        start = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - start)
    return f"{sandbox.trips / ROUNDS:.3g} | {1000 * statistics.median(times):,.0f}"


def rows(sandbox: Distant, root: Path, is_ours: bool) -> dict[str, str]:
    marked, workspace = fill(root), Workspace.remote(SandboxFiles(sandbox))
    tools: Any = WorkspaceBackend(sandbox) if is_ours else sandbox

    def checked(result: Any, fails: bool = False) -> Any:
        assert bool(result.error) == fails, result
        return result

    def edit_all(number: int) -> None:
        edit = {"old_string": f"mark: {number}", "new_string": f"mark: {number + 1}"}
        if is_ours:
            workspace.apply([{"op": "edit", "path": path, "edits": [edit]} for path in marked])
        else:
            for path in marked:
                checked(tools.edit(path, **edit))

    def search(query: str, count: int) -> Work:
        def work(_number: int) -> None:
            assert len(checked(tools.grep(query, str(root))).matches) == count

        return work

    def checkpoint(number: int) -> None:
        Path(marked[1]).write_text(str(number))
        workspace.checkpoint()

    works: dict[str, Work] = {
        "read a file": lambda _: checked(tools.read(marked[0])),
        "edit 50 files": edit_all,
        "edit a file": lambda n: checked(
            tools.edit(marked[0], f"mark: {ROUNDS + n}", f"mark: {ROUNDS + n + 1}")
        ),
        "an edit that misses": lambda _: checked(tools.edit(marked[0], "the mork", "x"), fails=True),
        "search 5,000 files, of which 5 match": search("# a rare one", 5),
        "the same, of which 50 match": search("the mark:", 50),
    }
    results = {name: measured(sandbox, work) for name, work in works.items()}
    if is_ours:
        workspace.checkpoint()
        results["a later checkpoint"] = measured(sandbox, checkpoint)
    return results


if __name__ == "__main__":
    tables = []
    for is_ours in (True, False):
        with tempfile.TemporaryDirectory() as folder:
            tables.append(rows(Distant(Path(folder)), Path(folder), is_ours))
    print("| | Our round trips | ms | Their round trips | ms |\n| --- | ---: | ---: | ---: | ---: |")
    for name, ours in tables[0].items():
        print(f"| {name} | {ours} | {tables[1].get(name, ' | ')} |")
