"""Checkpoints beside a shadow git repository, on copies of the installed Python packages and of Cargo's sources."""

import functools
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from costs import ROOT
from files import Rows
from guarded_edits import Workspace

SIZES = (5_000, 50_000)
SOURCES = [
    Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry", "src"),
    ROOT / "build" / "frameworks" / "lib",
    ROOT / ".venv" / "lib",
]
FIRST = """
import sys, time
from guarded_edits import Workspace
start = time.perf_counter()
Workspace(sys.argv[1]).checkpoint()
print(time.perf_counter() - start, open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def real_files() -> Iterator[Path]:
    """Without those over our size limit, which git would store and we would not, or that bring ignore rules."""
    for folder, folders, names in itertools.chain.from_iterable(map(os.walk, SOURCES)):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", ".git"))
        paths = [Path(folder, name) for name in sorted(names) if not name.endswith("ignore")]
        yield from (path for path in paths if not path.is_symlink() and path.stat().st_size <= 16 << 20)


def on_disk(folder: Path) -> float:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*")) / 1e3


def seconds(work: Callable[[], object]) -> float:
    os.sync()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@functools.cache
def measured(size: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        root, shadow, state = (
            Path(folder, "root"),
            Path(folder, "shadow"),
            Path(folder, "root", ".guarded-edits"),
        )
        copies = []
        for source in itertools.islice(real_files(), size):
            copies.append(
                root / source.relative_to(next(own for own in SOURCES if source.is_relative_to(own)))
            )
            copies[-1].parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copies[-1])
        subprocess.run(["git", "init", "-q", "--bare", shadow], check=True)
        environment = {**os.environ, "GIT_DIR": str(shadow), "GIT_WORK_TREE": str(root)}

        def run(command: str) -> object:
            return subprocess.run(
                command, shell=True, cwd=root, env=environment, check=True, capture_output=True
            )

        # git reads a file again while its time is that of the index.
        time.sleep(1.1)
        git = functools.partial(run, "git add -A && git write-tree")
        theirs = seconds(git)
        os.sync()
        ours, peak = map(float, subprocess.check_output([sys.executable, "-c", FIRST, root]).split())
        first = {"ours": on_disk(state), "git": on_disk(shadow)}
        later = {
            "ours": Workspace(root).checkpoint,
            "git": git,
            "our command": functools.partial(run, f"{sys.executable} -m guarded_edits checkpoint"),
        }
        samples: dict[str, list[float]] = {name: [] for name in later}
        sources, changed = [path for path in copies if path.suffix in (".rs", ".py")], 0
        for turn in range(9):
            for names in (["ours", "git"], ["our command"]):
                for path in sources[turn + len(names) * 9 :: len(sources) // 5][:5]:
                    changed += path.write_bytes(path.read_bytes() + b"\n")
                for name in names:
                    samples[name].append(seconds(later[name]))
        git()
        return {
            "first": {"ours": ours * 1e6, "git": theirs * 1e6},
            "later": {name: statistics.median(times) * 1e6 for name, times in samples.items()},
            "size": first,
            "growth": {
                "ours": on_disk(state) - first["ours"],
                "git": on_disk(shadow) - first["git"],
                "the changed files": changed / 1e3,
            },
            "memory": {"ours": peak / 1e3, "200 MB": 200},
            "tree": {"files": len(copies), "MB": sum(path.stat().st_size for path in copies) / 1e6},
        }


def section(name: str) -> Callable[[Mapping[str, Any]], Rows]:
    def rows(loaded: Mapping[str, Any]) -> Rows:
        for own in map(measured, SIZES):
            yield f"{own['tree']['files']:,} files, {own['tree']['MB']:,.0f} MB", own[name]

    return rows
