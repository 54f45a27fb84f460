"""The workspace's history: what it costs, what it keeps longest, what an undo brings back, and what can be purged."""

import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from guarded_edits import Toolbox, Workspace
from support import needs, output, python, refusal, swap
from trees import STATE, fill, noise, texts, tree

NOBODY = 65534


def save(workspace, path, text):
    if workspace.root:
        fill(workspace.root, {path: text})
    else:
        workspace.write_file(path, text, expected_sha256=workspace.read_file(path).sha256)


def numbers(workspace):
    return [entry.change for entry in workspace.history()]


def test_a_thousand_small_edits_take_little_room(tmp_path):
    text = noise(200_000)
    workspace, lines = Workspace(fill(tmp_path, {"a": text}), sync="normal"), text.splitlines()
    for n in range(1000):
        workspace.edit_file("a", swap(lines[n * 5], f"edit {n}"))
    assert sum(path.stat().st_size for path in (tmp_path / STATE).iterdir()) < 5_000_000
    (tmp_path / "a").unlink()
    for n in [0, 255, 256, 257, 999]:
        assert f"-{lines[n * 5]}\n+edit {n}\n" in workspace.diff_change(n + 1).diff


@pytest.mark.parametrize("bounds", [dict(history_changes=7), dict(history_bytes=25_000)], ids=str)
@pytest.mark.parametrize("holding", ["disk", "memory"], indirect=True)
def test_every_change_that_is_kept_can_be_read(holding, bounds):
    rng, diffs = random.Random(1), {}
    workspace = holding({name: noise(2000, name) for name in "abc"}, **bounds)
    for n in range(300):
        path, way = rng.choice(sorted(texts(workspace))), rng.randrange(10)
        line = rng.choice(texts(workspace)[path].splitlines())
        if way == 0:
            receipt = workspace.move_file(path, f"moved{n}")
        elif way == 1:
            receipt = workspace.apply(
                [dict(op="delete", path=path), dict(op="write", path=f"new{n}", text=noise(2000, n))]
            )
        elif way == 2:
            save(workspace, path, texts(workspace)[path] + f"saved {n}.\n")
            continue
        else:
            receipt = workspace.edit_file(path, swap(line, f"edit {n}."))
        diffs[receipt.change] = receipt.diff
        if workspace.root and n % 7 == 0:
            (workspace.root / STATE / "index").unlink()
        for change in diffs.keys() & numbers(workspace):
            assert workspace.diff_change(change).diff == diffs[change]
    assert 1 < len(numbers(workspace)) < 40
    assert not workspace.root or len(os.listdir(workspace.root / STATE)) < 40


def test_an_only_copy_is_dropped_last(holding):
    workspace = holding({"thesis": "only copy", "a": ""}, history_bytes=100_000, history_changes=10)
    workspace.delete_file("thesis")
    for n in range(30):
        workspace.write_file(f"big{n}", noise(20_000, n))
    assert numbers(workspace)[-1] == 1
    workspace.undo(1)
    assert texts(workspace)["thesis"] == "only copy"


def test_only_copies_do_not_crowd_out_the_latest_work(holding):
    workspace = holding({str(n): "x" for n in range(20)}, history_changes=10)
    for n in range(20):
        workspace.delete_file(str(n))
    for n in range(8):
        workspace.write_file(f"new{n}", "")
    assert numbers(workspace)[:5] == [28, 27, 26, 25, 24]


def test_no_search_finds_anything_in_the_history(tmp_path):
    workspace = Workspace(fill(tmp_path, {"old.py": "old é 🐙\n" + noise(100_000), "b": "old"}))
    workspace.edit_file("old.py", swap("old", "older"), actor="old", command_id="old")
    workspace.move_file("old.py", "c"), workspace.delete_file("b")
    for locale in ["C", "C.UTF-8"]:
        command = ["grep", "-rlE", "[[:alnum:]]|é|🐙", STATE]
        assert subprocess.run(command, cwd=tmp_path, env={**os.environ, "LC_ALL": locale}).returncode == 1


def test_the_latest_change_is_undone_without_its_base(tmp_path):
    text = "one\ntwo\n" + noise(2000)
    workspace = Workspace(fill(tmp_path, {"a": text}))
    workspace.edit_file("a", swap("one", "1")), workspace.edit_file("a", swap("two", "2"))
    fill(tmp_path / STATE, {"1.change": "damaged"})
    workspace.undo()
    assert texts(workspace)["a"] == text.replace("one", "1")


def test_a_purge_takes_a_file_out_under_all_its_names(holding):
    other = "one\n" + noise(2000)
    workspace = holding({"keys": "sk-1\n" + noise(2000, 1), "other": other})
    workspace.apply(
        [
            dict(op="edit", path=path, edits=swap(*words))
            for path, words in [("keys", ("sk-1", "sk-2")), ("other", ("one", "1"))]
        ]
    )
    workspace.move_file("keys", "d/.env"), workspace.edit_file("d/.env", swap("sk-2", "sk-3"))
    seen = workspace.read_file("d/.env").sha256
    (
        workspace.edit_file("other", swap("1\n" + other[4:44], "2\n" + other[4:44])),
        workspace.delete_file("d/.env"),
    )
    assert workspace.purge_history("d").to_dict() == {"paths": ["d/.env", "keys"], "changes": 4}
    assert not any("sk-" in workspace.diff_change(change).diff for change in numbers(workspace))
    assert workspace.purge_history("keys").changes == 0
    assert "purged" in str(refusal("change_not_found", workspace.undo, 5))
    workspace.undo(4)
    assert "purged" in workspace.undo(1).warnings[0]
    assert texts(workspace) == {"other": other}
    workspace.write_file("d/.env", "new")
    assert refusal("file_changed", workspace.delete_file, "d/.env", expected_sha256=seen).diff is None


def test_a_denied_path_can_be_purged(tmp_path):
    Workspace(fill(tmp_path, {".env": "sk-1"})).delete_file(".env")
    refusal("path_refused", Workspace(tmp_path, read_only=True).purge_history, ".env")
    assert Workspace(tmp_path, deny=[".env"]).purge_history(".env").changes == 1
    assert Workspace(tmp_path).diff_change(1).diff == ""


@pytest.mark.parametrize(
    ("old", "new", "saved"),
    [
        ("backup()\ndrop()", "TODO", "start()\nif sure:\n    TODO\n    end()\n"),
        ("backup()\ndrop()", "TODO", "start()\nif sure: TODO\nend()\n"),
        ("backup()\ndrop()", "TODO", "start()\n# TODO\nend()\n"),
        ("drop()\n", "", "if sure:\n    start()\n    backup()\n    end()\n"),
    ],
)
def test_an_undo_brings_no_line_back_outside_its_block(holding, old, new, saved):
    workspace = holding({"a": "start()\nbackup()\ndrop()\nend()\n"})
    workspace.edit_file("a", swap(old, new))
    save(workspace, "a", saved)
    refusal("file_changed", workspace.undo, 1)


@pytest.mark.parametrize(("then", "now"), [("\n", "\r\n"), ("\r\n", "\n")], ids=repr)
def test_an_undo_takes_the_endings_that_the_file_has_now(tmp_path, then, now):
    workspace = Workspace(fill(tmp_path, {"a": "one\ntwo\nthree\nfour\n".replace("\n", then)}))
    workspace.edit_file("a", swap("two\nthree", "X"))
    save(workspace, "a", "one\nX\nfour\n".replace("\n", now))
    workspace.undo()
    assert texts(workspace)["a"] == "one\ntwo\nthree\nfour\n".replace("\n", now)


def test_an_undo_that_finds_nothing_is_not_used_up(tmp_path):
    workspace = Workspace(fill(tmp_path, {"a": "x"}))
    workspace.write_file("b", ""), workspace.edit_file("a", swap("x", "X"))
    save(workspace, "a", "x")
    assert "send 1" in str(refusal("file_changed", workspace.undo))
    save(workspace, "a", "X")
    workspace.undo()
    assert texts(workspace) == {"a": "x", "b": ""}


def facts(root):
    def of(path):
        status = path.stat()
        return (
            status.st_mode,
            status.st_uid,
            status.st_gid,
            {n: os.getxattr(path, n) for n in os.listxattr(path)},
        )

    return {path.relative_to(root): of(path) for path in [root, *root.rglob("*")]}


def test_a_folder_is_moved_and_comes_back_with_all_that_it_had(tmp_path):
    needs(os.getuid() == 0 and shutil.which("setfacl"), "root, and setfacl")
    folder = fill(tmp_path / "d", {"key": "x", "plain": "y"})
    (folder / "empty").mkdir()
    for path in [folder, folder / "key"]:
        os.chown(path, NOBODY, NOBODY), path.chmod(0o700), os.setxattr(path, "user.tag", b"kept")
        subprocess.run(["setfacl", "-m", "u:1:rw", path], check=True)
    subprocess.run(["setfacl", "-dm", "u:2:rwx", tmp_path], check=True)
    before, workspace = facts(folder), Workspace(tmp_path)
    workspace.move_file("d", "e")
    assert facts(tmp_path / "e") == before
    workspace.undo()
    Toolbox(workspace=workspace).reply("delete_file", {"path": "d", "recursive": True})
    assert tree(tmp_path) == {}
    workspace.undo()
    assert facts(folder) == before


def test_a_group_that_cannot_be_given_back_gets_no_rights():
    needs(os.getuid() == 0, "root")
    code = """
import os, sys
from guarded_edits import Workspace
os.setgroups([]), os.setgid(65534), os.setuid(65534)
workspace = Workspace(sys.argv[1])
workspace.delete_file("a"), workspace.undo()
print(oct(os.stat(sys.argv[1] + "/a").st_mode & 0o777))
"""
    with tempfile.TemporaryDirectory() as root:
        path = fill(Path(root), {"a": "x"}) / "a"
        os.chown(root, NOBODY, NOBODY), os.chown(path, NOBODY, 1234), path.chmod(0o660)
        assert output(python(code, root)) == "0o600"


def test_a_number_from_a_history_that_was_removed_means_nothing(tmp_path):
    workspace = Workspace(fill(tmp_path, {"a": "x"}))
    toolbox = Toolbox(workspace=workspace)
    toolbox.reply("edit_file", {"path": "a", "edits": swap("x", "X")})
    shutil.rmtree(tmp_path / STATE)
    Workspace(tmp_path).write_file("report", "theirs")
    refusal("change_not_found", workspace.undo, 1)
    workspace.history()
    assert all(toolbox.reply("undo_change", call).is_error for call in [{}, {"change": 1}])
    shutil.rmtree(tmp_path / STATE)
    assert workspace.write_file("b", "").change == 2
    assert texts(workspace) == {"a": "X", "report": "theirs", "b": ""}


FORKING = """
import os, sys, threading, time, guarded_edits
inside = threading.Event()
workspace = guarded_edits.Workspace(sys.argv[1], check=lambda *_: (inside.set(), time.sleep(60))[0])
threading.Thread(target=workspace.write_file, args=("a", "")).start()
inside.wait()
if os.fork():
    os._exit(0)
print(flush=True)
sys.stdin.read()
os._exit(0)
"""


def test_a_forked_child_does_not_keep_its_parents_lock(tmp_path):
    with python(FORKING, tmp_path, stdin=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert Workspace(tmp_path).write_file("b", "").change == 1


def test_a_database_is_not_moved_beside_a_stale_log(holding):
    workspace = holding({"a.db": "SQLite format 3\0...", "b.db-wal": "stale"})
    assert '"b.db-wal"' in str(refusal("path_refused", workspace.move_file, "a.db", "b.db"))
    workspace.apply([dict(op="delete", path="b.db-wal"), dict(op="move", path="a.db", to="b.db")])


def test_a_purge_follows_a_copy(holding):
    workspace = holding({"keys": "sk-1\n"})
    workspace.apply_patch("diff --git a/keys b/copy\nsimilarity index 100%\ncopy from keys\ncopy to copy\n")
    assert workspace.purge_history("keys").paths == ["copy"]


def test_a_moved_file_that_was_cleaned_away_comes_back(tmp_path):
    workspace = Workspace(fill(tmp_path, {"x": "x", "y": "y"}))
    workspace.apply([dict(op="move", path="x", to="x.old"), dict(op="move", path="y", to="x")])
    (tmp_path / "x.old").unlink()
    workspace.undo()
    assert texts(workspace) == {"x": "x", "y": "y"}
