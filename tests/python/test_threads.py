"""One result, workspace, toolbox and store under many threads. `make platforms` runs it without the GIL too."""

import hashlib
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

from guarded_edits import AppStore, GuardedEditsError, Toolbox, Workspace, apply_guarded_text_edits, edit_text
from support import swap

THREADS = 8


def together(work):
    start = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(lambda index: (start.wait(), work(index))[1], range(THREADS)))


def test_importing_it_leaves_the_gil_as_the_build_has_it():
    assert getattr(sys, "_is_gil_enabled", lambda: True)() != bool(
        sysconfig.get_config_var("Py_GIL_DISABLED")
    )


def test_a_results_lazy_parts_are_the_same_for_all():
    for round in range(200):
        text = f"{round} é🐙 " * 500 + "old"
        result = edit_text(text, swap("old", "new"))
        seen = together(lambda _, made=result: (made.result_sha256, made.applied[0].result_end, made.text))
        new = text[:-3] + "new"
        assert seen == [(hashlib.sha256(new.encode()).hexdigest(), len(new), new)] * THREADS


def test_edits_that_another_thread_changes_meanwhile_apply_or_are_refused():
    edits = [{"start": 0, "end": 1, "expected": "a", "replacement": "b"}]

    def work(index):
        texts = set()
        for round in range(5000):
            if index == 0:
                edits[0]["replacement"] = "bc"[round % 2] * 40
                edits.append({"start": 1, "end": 1, "expected": "", "replacement": ""})
                edits.pop()
                continue
            try:
                texts.add(apply_guarded_text_edits("a", edits).text)
            except GuardedEditsError:
                continue
        return texts

    assert set() < set().union(*together(work)) <= {"b", "b" * 40, "c" * 40}


def test_no_write_is_lost(tmp_path):
    marks = "".join(f"<{writer}:0>\n" for writer in range(THREADS))
    (tmp_path / "a").write_text(marks)
    store, tools = (
        AppStore(tmp_path / "a.db", timeout=60),
        Toolbox(workspace=Workspace(tmp_path, check=lambda *_: None, timeout=60)),
    )
    store.save_app("a", ui=marks)

    def write(writer):
        version = 1
        for step in range(25):
            edits = swap(f"<{writer}:{step}>", f"<{writer}:{step + 1}>")
            version = store.edit_app("a", edits, expected_version=version, on_conflict="rebase").version
            assert tools.call("edit_file", {"path": "a", "edits": edits})["ok"]

    together(write)
    assert store.load_app("a").ui == (tmp_path / "a").read_text() == marks.replace(":0", ":25")
