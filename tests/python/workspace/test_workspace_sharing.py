"""Every kind of writer at once on one file: nothing is lost, and no reader sees half of it."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import Workspace
from support import COMMAND, node, output, python, refusal, swap
from trees import STATE, fill, texts

IN_PYTHON = """
import sys, guarded_edits
root, path, name, count = sys.argv[1:]
workspace = guarded_edits.Workspace(root, timeout=120, allow_outside_links=True)
for n in range(int(count)):
    workspace.edit_file(path, [{"old_string": "END", "new_string": f"{name}-{n} END"}])
"""
IN_NODE = """
import { Workspace } from "guarded-edits";
const [root, path, name, count] = process.argv.slice(1);
const workspace = await Workspace.open(root, { timeout: 120, allow_outside_links: true });
const add = (_, n) => workspace.editFile({ path, edits: [{ old_string: "END", new_string: `${name}-${n} END` }] });
await Promise.all(Array.from({ length: Number(count) }, add));
"""


def apply_write(path, word):
    edits = json.dumps(swap("END", f"{word} END"))
    subprocess.run([*COMMAND, "apply", path, "-", "--write"], input=edits, text=True, check=True)


@pytest.mark.parametrize("has_twin", [False, True], ids=["renamed over", "hard link"])
def test_threads_processes_nested_roots_both_hosts_and_the_command(tmp_path, sized, has_twin):
    root, count = fill(tmp_path / "root", {"sub/deep/a": "END"}), sized(60, 2000)
    places = [(python, IN_PYTHON, root, "sub/deep/a"), (python, IN_PYTHON, root / "sub", "deep/a")]
    places += [(node, IN_NODE, root, "sub/deep/a"), (node, IN_NODE, root / "sub/deep", "a")]
    if has_twin:
        os.link(root / "sub/deep/a", fill(tmp_path / "elsewhere", {}) / "twin")
        places.append((python, IN_PYTHON, tmp_path / "elsewhere", "twin"))
    writers = [start(code, at, path, f"p{n}", count) for n, (start, code, at, path) in enumerate(places)]
    workspace = Workspace(root, timeout=120, allow_outside_links=True)
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(apply_write, root / "sub/deep/a", f"c-{n}") for n in range(60)]
        calls += [
            pool.submit(workspace.edit_file, "sub/deep/a", swap("END", f"t-{n} END")) for n in range(count)
        ]
        while not has_twin and not all(call.done() for call in calls):
            assert (root / "sub/deep/a").read_text().endswith("END")
        [call.result() for call in calls]
    list(map(output, writers))
    wanted = [f"{name}-{n}" for name in ["t", *(f"p{n}" for n in range(len(places)))] for n in range(count)]
    assert sorted(texts(workspace)["sub/deep/a"].split()) == sorted(
        [*wanted, *(f"c-{n}" for n in range(60)), "END"]
    )
    assert workspace.history(limit=1).history[0].change == 3 * count


def test_the_command_leaves_nothing_beside_the_file(tmp_path):
    apply_write(fill(tmp_path, {"a": "END"}) / "a", "x")
    assert os.listdir(tmp_path) == ["a"]


def test_stale_readers_all_land_by_rebase(holding):
    workspace = holding({"a": "".join(f"line {n}\n" for n in range(40))})
    seen = [workspace.read_file("a", start_line=n + 1, end_line=n + 1) for n in range(40)]

    def double(window):
        edits = [window.replace_with(window.text * 2)]
        workspace.edit_file("a", edits, expected_sha256=window.sha256, on_conflict="rebase")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(double, seen))
    assert texts(workspace) == {"a": "".join(f"line {n}\n" * 2 for n in range(40))}


def test_a_held_root_stops_writers_above_and_below_but_not_beside(tmp_path):
    root = fill(tmp_path / "root", {"one/sub/a": "", "two/a": ""})
    holds, release = threading.Event(), threading.Event()
    holder = Workspace(root / "one", check=lambda *_: (holds.set(), release.wait(), None)[2])
    with ThreadPoolExecutor() as pool:
        held = pool.submit(holder.write_file, "b", "")
        try:
            holds.wait()
            for place in [root, root / "one", root / "one/sub"]:
                refusal("store_busy", Workspace(place, timeout=0.05).write_file, "c", "")
                assert Workspace(place, timeout=0).list_files().total > 0
            Workspace(root / "two", timeout=0).write_file("c", "")
        finally:
            release.set()
        assert held.result().change == 1
    assert not (root / STATE).exists()
