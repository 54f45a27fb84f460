"""Checkpoints, case by case. test_checkpoint_model.py has the seeded runs."""

import contextlib
import json
import os
import pty
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from guarded_edits import Toolbox, Workspace
from support import COMMAND, ROOT, node, output, refusal, swap
from trees import STATE, fill, noise, sha, texts, tree

LINES = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "root", {"a": LINES, "d/b": "b\n"})


@pytest.fixture
def workspace(root):
    return Workspace(root, sync="normal")


def shell(root, script):
    subprocess.run(["sh", "-ec", script], cwd=root, check=True, capture_output=True)


def stored(root):
    return sum(path.stat().st_size for path in (root / STATE / "checkpoints").iterdir())


def test_a_restore_is_one_change_that_can_be_undone(holding):
    workspace = holding({"a": LINES, "d/b": "b\n"})
    first = workspace.checkpoint("before")
    workspace.edit_file("a", swap("line 30", "last")), workspace.move_file("d/b", "e/c")
    later, second = texts(workspace), workspace.checkpoint()
    assert (first.label, first.files, first.skipped, workspace.checkpoints()) == (
        "before",
        2,
        [],
        [second, first],
    )
    diff = workspace.diff_since(first.id)
    assert [(file.path, file.action) for file in diff.files] == [
        ("a", "edited"),
        ("d/b", "deleted"),
        ("e/c", "created"),
    ]
    assert diff == workspace.diff_since(first.id, until=second.id)
    assert (workspace.restore(first.id, dry_run=True).dry_run, texts(workspace)) == (True, later)
    receipt = workspace.restore(first.id, command_id="back", actor="me")
    assert (receipt.change, texts(workspace), workspace.diff_since(first.id).diff) == (
        3,
        {"a": LINES, "d/b": "b\n"},
        "",
    )
    assert workspace.list_files(recursive=False).folders == ["d"]
    assert workspace.restore(first.id, command_id="back").replayed
    workspace.undo()
    assert texts(workspace) == later


def test_by_turn_by_path_and_by_hunk(workspace, root):
    first = workspace.checkpoint().id
    shell(root, "sed -i 's/^line 3$/three/; s/^line 28$/28/' a; echo new > n; echo more >> d/b")
    second = workspace.checkpoint().id
    shell(root, "sed -i 's/^line 15$/a person/' a")
    mine = LINES.replace("line 15\n", "a person\n")
    [file] = workspace.diff_since(first, until=second, paths=[Path("a")]).files
    workspace.restore(first, until=second, hunks=[file.hunks[1].id])
    assert texts(workspace) == {"a": mine.replace("line 3\n", "three\n"), "d/b": "b\nmore\n", "n": "new\n"}
    workspace.restore(first, until=second, paths=["./d/"])
    assert (root / "d/b").read_text() == "b\n"
    workspace.undo(), workspace.undo()
    workspace.restore(first, until=second)
    assert texts(workspace) == {"a": mine, "d/b": "b\n"}


def test_the_rest_of_a_turn_can_be_taken_back_after_one_hunk(workspace, root):
    first = workspace.checkpoint().id
    shell(root, "sed -i 's/^line 3$/three/; s/^line 28$/28/' a")
    second = workspace.checkpoint().id
    workspace.restore(first, until=second, hunks=[workspace.diff_since(first).files[0].hunks[1].id])
    workspace.restore(first, until=second)
    assert (root / "a").read_text() == LINES


@pytest.mark.parametrize(
    "later", ["sed -i s/three/3/ a", "rm a", "echo mine >> n", "mkdir d; echo mine > d/b", "chmod 600 a"]
)
def test_later_work_that_collides_is_kept(workspace, root, later):
    first = workspace.checkpoint().id
    shell(root, "sed -i 's/^line 3$/three/' a; chmod +x a; echo new > n; rm -r d")
    second = workspace.checkpoint().id
    shell(root, later)
    before = tree(root)
    refusal("file_changed", workspace.restore, first, until=second)
    assert tree(root) == before


def test_a_hunk_that_is_no_longer_what_was_shown_is_refused(workspace, root):
    first = workspace.checkpoint().id
    fill(root, {"a": LINES + "x\n", "bin": b"\0one"})
    shown = [hunk.id for file in workspace.diff_since(first).files for hunk in file.hunks]
    before = tree(fill(root, {"a": LINES + "x\nmine\n", "bin": b"\0mine"}))
    for hunk in shown:
        assert "may have changed" in str(refusal("invalid_input", workspace.restore, first, hunks=[hunk]))
    assert tree(root) == before


def test_the_diff_is_one_that_git_applies(workspace, root):
    fill(root, {"crlf": "\ufeffone\r\ntwo\r\n", "é b": "no break", "empty": ""})
    first, copy = workspace.checkpoint().id, shutil.copytree(root, root.parent / "copy")
    shell(root, "sed -i s/one/1/ crlf; echo x >> 'é b'; chmod +x a; rm empty d/b; ln -s a d/b; : > new")
    subprocess.run(
        ["git", "apply", "-"], input=workspace.diff_since(first).diff.encode(), cwd=copy, check=True
    )
    assert (tree(copy), os.access(copy / "a", os.X_OK)) == (tree(root), True)


def test_what_was_ignored_is_left_alone_whatever_the_rules_say_now(workspace, root):
    fill(root, {".gitignore": "build/\n*.log\n", "build/out": "old", "x.log": "old"})
    first = workspace.checkpoint().id
    shell(
        root,
        "printf 'a\\nd/\\n' > .gitignore; echo new > build/new; echo new > x.log; echo changed > a; rm d/b",
    )
    workspace.restore(first)
    assert texts(workspace) == {
        **{".gitignore": "build/\n*.log\n", "a": LINES, "d/b": "b\n"},
        **{"build/out": "old", "build/new": "new\n", "x.log": "new\n"},
    }


@pytest.mark.parametrize("has_second", [False, True])
def test_an_ignored_file_that_the_workspace_changed_is_covered(root, has_second):
    fill(
        root,
        {
            ".gitignore": "build/\n.env\n",
            "build/one": "1",
            "build/two": "2",
            "build/other": "3",
            ".env": "KEY=1",
        },
    )
    workspace = Workspace(root, sync="normal", history_changes=4)
    workspace.edit_file("build/one", swap("1", "one"))
    first, before = workspace.checkpoint().id, texts(workspace)
    (
        workspace.edit_file("build/two", swap("2", "two")),
        workspace.write_file("build/new", "new"),
        workspace.delete_file(".env"),
    )
    shell(root, "echo shell >> build/one; echo shell >> build/two; printf shell > build/other")
    if has_second:
        workspace.checkpoint()
        # The history no longer has those changes.
        for number in range(6):
            workspace.write_file(f"n{number}", "")
    workspace.restore(first)
    assert texts(workspace) == before | {"build/other": "shell"}


def test_a_denied_path_is_not_recorded_and_is_never_taken_for_new(root):
    fill(root, {"private/key": "SECRET"})
    os.link(root / "private/key", root / "twin")
    first, before = Workspace(root, deny=["private"]).checkpoint(), tree(root)
    assert (first.files, first.skipped) == (2, [])
    assert (Workspace(root).restore(first.id).files, tree(root)) == ([], before)
    second = Workspace(root).checkpoint().id
    shell(root, "rm twin; echo x > private/key")
    assert [file.path for file in Workspace(root, deny=["private"]).diff_since(second).files] == ["twin"]


def test_what_cannot_be_recorded_is_skipped_and_left_alone(workspace, root):
    big = b"x" * ((16 << 20) + 1)
    fill(root, {"big": big, "grows": "small"})
    os.mkfifo(root / "pipe")
    Path(os.fsdecode(bytes(root) + b"/\xff")).write_text("not Unicode")
    first = workspace.checkpoint()
    assert [(own.path, own.reason) for own in first.skipped] == [
        ("big", "too_large"),
        ("pipe", "special"),
        ("\ufffd", "unreadable"),
    ]
    fill(root, {"big": "small now", "grows": big, "new and big": big, "a": "changed"})
    os.mkfifo(root / "new pipe")
    before, receipt = tree(root), workspace.restore(first.id)
    assert tree(root) == before | {"a": LINES.encode()}
    assert '"grows" stays as it is: it was not recorded (too large).' in receipt.warnings


def test_an_open_database_is_left_alone(workspace, root):
    with contextlib.closing(sqlite3.connect(root / "app.db", isolation_level=None)) as database:
        database.executescript("CREATE TABLE t (x)")
        closed = workspace.checkpoint().id
        database.executescript("PRAGMA journal_mode=WAL; INSERT INTO t VALUES (1)")
        assert {own.reason for own in workspace.checkpoint().skipped} == {"in_use"}
        assert workspace.restore(closed).files == []
        assert database.execute("SELECT * FROM t").fetchall() == [(1,)]


def test_a_folder_or_a_link_that_took_a_files_place(workspace, root):
    outside = fill(root.parent / "outside", {"b": "outside"})
    first, before = workspace.checkpoint().id, tree(root)
    shell(root, "rm -r a d; mkdir -p a/x/empty; echo y > a/x/y; ln -s ../outside d")
    later = tree(root)
    refusal("file_changed", workspace.restore, first, paths=["d/b"])
    workspace.restore(first)
    assert (tree(root), tree(outside)) == (before, {"b": b"outside"})
    workspace.undo()
    assert tree(root) == later


def test_a_folder_with_ignored_files_is_not_removed(workspace, root):
    first = Workspace(fill(root, {".gitignore": "*.o\n"})).checkpoint().id
    shell(root, "mkdir new; echo c > new/x.c; echo o > new/x.o")
    workspace.restore(first)
    assert os.listdir(root / "new") == ["x.o"]
    shell(root, "rm a; mv new a")
    before = tree(root)
    assert "Move that away" in str(refusal("file_changed", workspace.restore, first))
    assert tree(root) == before


@pytest.mark.parametrize(
    ("move", "kept"),
    [
        ("mv .env copy", "copy"),
        ("mv .env a", "a"),
        ("ln -f .env a", "a"),
        ("mv data old", "old/only"),
        ("mv data/only d", "d/only"),
        ("mv denied open", "open"),
        ("mv ../outside .", "outside"),
    ],
)
def test_a_file_that_was_moved_in_is_not_new(root, move, kept):
    fill(root, {".gitignore": ".env\ndata/\n"} | dict.fromkeys([".env", "data/only", "denied"], "only"))
    (root.parent / "outside").write_text("only")
    workspace = Workspace(root, deny=["denied"], sync="normal")
    first = workspace.checkpoint().id
    shell(root, f"{move}; mv d/b moved; echo more >> moved; echo new > new; touch -t 200001010000 new")
    diff = workspace.diff_since(first, until=workspace.checkpoint().id)
    assert [(file.path, file.reason) for file in diff.skipped] == [(kept, "moved_in")]
    assert kept in workspace.restore(first).warnings[0]
    assert [tree(root).get(path) for path in (kept, "d/b", "moved", "new")] == [b"only", b"b\n", None, None]


@pytest.mark.parametrize(
    "script",
    ["ln -f a d/b", "echo x >> a; chmod 600 a; ln a new", "echo x >> one", "echo x >> a; ln a ../out"],
)
def test_a_restore_does_not_write_through_a_hard_link(workspace, root, script):
    shell(root, "echo one > one; ln one two")
    first, before = workspace.checkpoint().id, tree(root)
    shell(root, script)
    later = tree(root.parent)
    workspace.restore(first)
    assert (tree(root), workspace.diff_since(first).files) == (before, [])
    assert tree(root.parent).get("out") == later.get("out")
    workspace.undo()
    assert {f"root/{path}": own for path, own in tree(root).items()}.items() <= later.items()


def test_a_file_that_the_later_checkpoint_ignores_stays_and_is_named(workspace, root):
    first = workspace.checkpoint().id
    shell(root, "echo a > .gitignore")
    second = workspace.checkpoint().id
    fill(root, {"a": "later work"})
    workspace.edit_file("a", swap("work", "work!")), workspace.checkpoint()
    assert '"a" stays as it is' in workspace.restore(first, until=second).warnings[0]
    assert texts(workspace) == {"a": "later work!", "d/b": "b\n"}


def test_an_ignored_file_that_was_there_is_never_new(workspace, root):
    fill(root, {".gitignore": "*.cfg\n", "x.cfg": "mine"})
    first = workspace.checkpoint().id
    shell(root, "mv x.cfg y.cfg"), workspace.write_file("x.cfg", "other"), shell(root, "cp y.cfg x.cfg")
    workspace.restore(first)
    assert (root / "x.cfg").read_text() == "mine"


def test_another_encoding_is_only_taken_back_whole(workspace, root):
    first = Workspace(fill(root, {"a": LINES.encode("utf-16")})).checkpoint().id
    second = Workspace(fill(root, {"a": LINES})).checkpoint().id
    fill(root, {"a": LINES + "later\n"})
    assert "another encoding" in str(refusal("file_changed", workspace.restore, first, until=second))
    workspace.restore(first)
    assert (root / "a").read_bytes() == LINES.encode("utf-16")


def test_what_comes_back_by_path_or_from_the_history_stays_private(workspace, root):
    shell(root, "echo .env > .gitignore; echo key > .env; chmod 600 .env; chmod 700 d")
    first = workspace.checkpoint().id
    workspace.edit_file(".env", swap("key", "other")), shell(root, "rm -r .env d")
    workspace.restore(first, paths=["d/b"]), workspace.restore(first)
    assert [stat.S_IMODE((root / path).stat().st_mode) for path in (".env", "d")] == [0o600, 0o700]


def test_all_hunks_bring_back_a_file_that_became_a_folder(workspace, root):
    first, before = workspace.checkpoint().id, tree(root)
    shell(root, "rm a; mkdir -p a/empty; echo b > a/b")
    hunks = [hunk.id for file in workspace.diff_since(first).files for hunk in file.hunks]
    workspace.restore(first, hunks=hunks)
    assert tree(root) == before


def test_a_name_alone_makes_no_database(root):
    assert Workspace(fill(root, {"a-wal": "text"})).checkpoint().skipped == []


def test_modes_come_back_and_a_private_folder_stays_private(workspace, root):
    shell(root, "chmod 700 d; chmod 600 d/b")
    first = workspace.checkpoint().id
    shell(root, "rm -r d; echo x >> a; chmod 444 a")
    workspace.restore(first)
    assert [stat.S_IMODE((root / path).stat().st_mode) for path in ("a", "d", "d/b")] == [0o644, 0o700, 0o600]


def test_repositories_are_entered_but_never_written_and_a_switched_branch_is_named(workspace, root):
    git = "git -c user.name=n -c user.email=n@example.com"
    shell(root, f"git init -qb main; git init -q d; git add a; {git} commit -qm one; git init -q --bare bare")
    first = workspace.checkpoint().id
    shell(
        root,
        f"git switch -qc other; echo x >> a; {git} commit -qam two; echo x >> d/b; echo x >> bare/description",
    )
    repositories = {path: content for path, content in tree(root).items() if ".git" in path or "bare" in path}
    assert (
        'Git was on "main" at the checkpoint, and is on "other" now.' in workspace.restore(first).warnings[0]
    )
    assert tree(root) == {**repositories, "a": LINES.encode(), "d": None, "d/b": b"b\n"}


def test_a_rewrite_at_the_same_size_and_time_is_seen(workspace, root):
    for number in range(200):
        checkpoint, times = workspace.checkpoint().id, (root / "d/b").stat()
        with open(root / "d/b", "r+") as file:
            file.write(str(number % 10))
        os.utime(root / "d/b", ns=(times.st_atime_ns, times.st_mtime_ns))
        assert [file.path for file in workspace.diff_since(checkpoint).files] == ["d/b"]


def test_a_file_that_is_being_written_is_whole_or_skipped(workspace, root):
    size, stop = 1 << 20, threading.Event()
    fill(root, {"busy": b"a" * size})

    def write():
        with open(root / "busy", "r+b", buffering=0) as file:
            while not stop.wait(0.003):
                os.pwrite(file.fileno(), os.urandom(1) * size, 0)

    writer = threading.Thread(target=write)
    writer.start()
    checkpoints = [workspace.checkpoint() for _ in range(60)]
    stop.set(), writer.join()
    for checkpoint in checkpoints:
        assert [own.reason for own in checkpoint.skipped] in ([], ["in_use"])
        workspace.restore(checkpoint.id)
        assert len(set((root / "busy").read_bytes())) == 1


def test_equal_content_is_stored_once_and_a_later_checkpoint_adds_only_what_changed(workspace, root):
    fill(root, {f"copies/{number}": noise(100_000) for number in range(300)})
    workspace.checkpoint()
    size = stored(root)
    fill(root, {"a": "new", "copies/more": noise(100_000)})
    workspace.checkpoint()
    assert (size < 100_000, stored(root) - size < 1000) == (True, True)
    assert all(min(path.read_bytes()) > 127 for path in (root / STATE / "checkpoints").iterdir())


def test_the_oldest_are_dropped_within_the_budget_and_the_others_are_whole(holding):
    workspace = holding({"same": noise(50_000), "a": ""}, checkpoint_bytes=400_000, history_changes=2)
    kept = {}
    for number in range(40):
        workspace.write_file("a", noise(50_000, number + 1), expected_sha256=workspace.read_file("a").sha256)
        kept[workspace.checkpoint().id] = texts(workspace)
        assert workspace.root is None or stored(workspace.root) <= 400_000
    listed = [checkpoint.id for checkpoint in workspace.checkpoints()]
    assert (4 < len(listed) < 12, listed) == (True, list(kept)[::-1][: len(listed)])
    for checkpoint in listed:
        workspace.restore(checkpoint)
        assert texts(workspace) == kept[checkpoint]
    assert "was dropped" in str(refusal("checkpoint_not_found", workspace.restore, next(iter(kept))))


def test_a_thousand_are_kept_at_most():
    workspace = Workspace.in_memory({"a": "a"})
    latest = [workspace.checkpoint() for _ in range(1001)][-1]
    assert (len(workspace.checkpoints()), workspace.checkpoints()[0]) == (751, latest)


@pytest.mark.parametrize("budget", [50_000, 150_000])
def test_a_root_that_is_too_large_is_refused_with_its_largest_folders(root, budget):
    fill(
        root,
        {
            f"{folder}/{number}": noise(8000, count + number)
            for folder, count in [("huge", 40), ("less", 10)]
            for number in range(count)
        },
    )
    message = str(refusal("limit_exceeded", Workspace(root, checkpoint_bytes=budget).checkpoint))
    assert ('"huge" (' in message, "over the limit" in message) == (True, True)
    assert not list(root.glob(f"{STATE}/checkpoints/*"))


def test_a_purge_reaches_every_checkpoint_and_a_shells_copies(workspace, root):
    secret = noise(20_000)
    first = Workspace(fill(root, {"key": secret})).checkpoint().id
    shell(root, "cp key copy; rm key; echo x >> a")
    workspace.checkpoint()
    shell(root, "rm copy")
    workspace.checkpoint()
    assert workspace.purge_history("key").paths == ["copy", "key"]
    assert stored(root) < 2000
    diff = workspace.diff_since(first)
    assert ([file.path for file in diff.files], diff.skipped) == (
        ["a"],
        [{"path": "key", "reason": "purged"}],
    )
    fill(root, {"key": "a new key"})
    workspace.restore(first)
    assert texts(workspace) == {"a": LINES, "d/b": "b\n", "key": "a new key"}


@pytest.mark.parametrize(
    "damage", [lambda own: own[:-5], lambda own: own[:9] + bytes([own[9] ^ 1]) + own[10:]]
)
def test_a_damaged_pack_is_refused_and_never_restored(workspace, root, damage):
    first = workspace.checkpoint().id
    [pack] = root.glob(f"{STATE}/checkpoints/*.pack")
    pack.write_bytes(damage(pack.read_bytes()))
    before = tree(fill(root, {"a": "changed"}))
    refusal("store_corrupt", workspace.restore, first)
    assert tree(root) == before


def test_a_lost_pack_or_state_folder_does_not_spoil_later_checkpoints(workspace, root):
    for lost in [f"{STATE}/checkpoints/*.pack", f"{STATE}/checkpoints/catalog", STATE]:
        earlier = workspace.checkpoint().id
        shell(root, f"sleep 0.1; rm -r {lost}")
        later = workspace.checkpoint().id
        shell(root, "rm a")
        workspace.restore(later)
        assert (root / "a").read_text() == LINES
    refusal("checkpoint_not_found", workspace.restore, earlier)


def test_bad_input(workspace, root):
    first, second = workspace.checkpoint().id, workspace.checkpoint().id
    refusal("checkpoint_not_found", workspace.diff_since, "nonsense")
    refusal("invalid_input", workspace.diff_since, second, until=first)
    refusal("invalid_input", workspace.restore, None)
    refusal("file_not_found", workspace.restore, first, paths=["typo"])
    refusal("path_refused", workspace.restore, first, paths=["../outside"])
    refusal("limit_exceeded", workspace.checkpoint, "x" * 2000)
    refusal("path_refused", Workspace(root, read_only=True).checkpoint)
    fill(root, {"a": "changed"})
    assert [workspace.restore(first, **{name: []}).files for name in ("paths", "hunks")] == [[], []]
    assert "+changed" in Workspace(root, read_only=True).diff_since(first).diff


def test_a_restore_is_not_stopped_by_the_syntax_check(root):
    workspace = Workspace(fill(root, {"a.py": "def ("}), syntax="refuse")
    first = workspace.checkpoint().id
    workspace.write_file("a.py", "x = 1", expected_sha256=sha("def ("))
    assert (workspace.restore(first).warnings, (root / "a.py").read_text()) == ([], "def (")


def test_a_conversation_knows_that_its_files_were_restored(workspace, root):
    toolbox = Toolbox(
        workspace=workspace, conversation="c", tools=["edit_file", "write_file", "str_replace_editor"]
    )
    first, edit = workspace.checkpoint().id, {"path": "a", "edits": swap("line 2\n", "line 2\nmore\n")}
    toolbox.call("str_replace_editor", {"command": "view", "path": "a"})
    toolbox.call("edit_file", edit, call_id="1")
    workspace.restore(first)
    assert toolbox.call("write_file", {"path": "a", "text": "x"})["reason"] == "file_changed"
    reply = toolbox.reply(
        "str_replace_editor", {"command": "insert", "path": "a", "insert_line": 21, "new_str": "x\n"}
    )
    assert ("line 20\nx\n" in (root / "a").read_text(), "changed by someone else" in reply.text) == (
        True,
        True,
    )
    workspace.restore(first)
    assert not toolbox.call("edit_file", edit, call_id="1")["replayed"]


def test_node_and_python_share_checkpoints(workspace, root):
    first = workspace.checkpoint("python").id
    code = """import { Workspace } from "guarded-edits";
        const [workspace, checkpoint] = [await Workspace.open(process.argv[1]), process.argv[2]];
        await workspace.checkpoint({ label: "node" });
        const { files } = await workspace.diffSince({ checkpoint });
        await workspace.restore({ checkpoint, hunks: [files[0].hunks[0].id] });
        console.log(JSON.stringify((await workspace.checkpoints()).map(({ label }) => label)));"""
    assert json.loads(output(node(code, fill(root, {"a": "x", "n": "new"}), first))) == ["node", "python"]
    assert (texts(workspace), len(workspace.checkpoints())) == ({"a": LINES, "d/b": "b\n", "n": "new"}, 2)


def test_the_command(root):
    def run(*arguments, status=0):
        done = subprocess.run([*COMMAND, *arguments], cwd=root, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout or done.stderr

    first = run("checkpoint", "turn").strip()
    shell(root, "echo x >> a; rm d/b")
    assert (run("diff", "--since", first), first in run("checkpoint", "--list")) == (
        Workspace(root).diff_since(first).diff,
        True,
    )
    assert "-x" in run("restore", "turn", "--check")
    assert run("restore", "turn", "--path", "d") == "Change 1:\n  created d/b\n"
    assert "no checkpoint" in run("restore", "other", status=1)
    assert "--since" in run("diff", "--root", ".", "--path", "a", status=2)


def test_the_command_shows_progress_on_a_terminal(root):
    fill(root, {f"many/{number}": noise(4000, number) for number in range(300)})
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "checkpoint"], cwd=root, stderr=theirs, check=True, env={**os.environ, "TERM": "xterm"}
    )
    assert b"Reading files" in os.read(ours, 4096)


def test_a_diff_and_the_list_show_in_a_notebook(page, workspace, root):
    first = workspace.checkpoint("<i>label").id
    diff = Workspace(fill(root, {"a": "<img src=x>", "n": ""})).diff_since(first)
    page.set_content(diff._repr_html_() + workspace.checkpoints()._repr_html_())
    assert all(
        words in page.inner_text("body") for words in ["<img src=x>", "<i>label", diff.files[1].hunks[0].id]
    )
    assert page.locator("img, i").count() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it reads birth times with GNU stat")
def test_a_moved_in_file_is_not_taken_for_one_of_the_same_age(tmp_path):
    (tmp_path / ".gitignore").write_text(".env\n")
    births = set()
    while len(births) != 1:
        for name in (".env", "a"):
            (tmp_path / name).unlink(missing_ok=True)
            (tmp_path / name).write_text(name)
        births = set(subprocess.check_output(["stat", "-c", "%.3W", ".env", "a"], cwd=tmp_path).split())
    workspace = Workspace(tmp_path)
    first = workspace.checkpoint().id
    shell(tmp_path, "mv .env a; echo more >> a")
    assert workspace.diff_since(first).skipped == [{"path": "a", "reason": "moved_in"}]


def test_format_1_keeps_opening(tmp_path):
    """The first has `a`, a link and a program. The second has `a` changed, and an ignored file that was edited."""
    shutil.copytree(ROOT / "tests" / "fixtures" / "checkpoints-1", tmp_path / STATE / "checkpoints")
    workspace = Workspace(fill(tmp_path, {".gitignore": "out\n", "out": "new"}))
    second, first = workspace.checkpoints()
    assert (first.label, first.skipped) == ("first", [{"path": "pipe", "reason": "special"}])
    assert [file.path for file in workspace.diff_since(first.id, until=second.id).files] == ["a", "out"]
    workspace.restore(first.id)
    assert tree(tmp_path) == {
        ".gitignore": b"out\n",
        "a": LINES.encode(),
        "link": "a",
        "d": None,
        "d/run": b"\0",
        "out": b"old",
    }
    assert os.access(tmp_path / "d/run", os.X_OK)
