"""The state folder as a stored format: an old one opens, and a damaged or forged one does no harm."""

import json
import random
import shutil

import pytest
from guarded_edits import GuardedEditsError, Workspace
from support import ROOT, refusal, swap
from trees import STATE, delete, edit, fill, move, sha, texts, tree, write

FIXTURE = ROOT / "tests" / "fixtures" / "workspace-1"
FIRST = {"a.txt": "\ufeffone\r\ntwo\r\n", "old.txt": "🐙\n", "gone.txt": "gone"}
OPERATIONS = [
    edit("a.txt", "one", "1"),
    move("old.txt", "d/new.txt"),
    delete("gone.txt"),
    write("é.txt", "new"),
]
LONG = "".join(f"line {n}\n" for n in range(100))
LAST = {"a.txt": "\ufeff1\r\n2\r\n", "d/new.txt": "🐙\n", "é.txt": "new"}


@pytest.fixture
def root(tmp_path):
    """Change 1 is `OPERATIONS`, 2 a whole write, 3 its undo, and 4 an edit that was killed before its rename."""
    root = fill(tmp_path / "root", {**LAST, "a.txt": "\ufeff1\r\ntwo\r\n"})
    shutil.copytree(FIXTURE, root / STATE)
    return fill(root, {f"{STATE}-{header(root, 4)['token']}-0.new": LAST["a.txt"]})


def header(root, change):
    return json.loads((root / STATE / f"{change}.change").read_bytes().split(b"\n")[1][16:])


def forge(root, change, **fields):
    path = root / STATE / f"{change}.change"
    marks, _, body = path.read_bytes().split(b"\n", 2)
    forged = json.dumps({**header(root, change), **fields})
    path.write_bytes(b"\n".join([marks, (sha(forged)[:16] + forged).encode(), body]))


@pytest.mark.parametrize("index", ["kept", "missing", "torn"])
def test_format_1_opens_whole(root, index):
    if index != "kept":
        stored = (root / STATE / "index").read_bytes()
        (root / STATE / "index").unlink()
        fill(root / STATE, {"index": stored[:-1] + b"?"} if index == "torn" else {})
    workspace = Workspace(root)
    assert texts(workspace) == LAST
    assert all(min(path.read_bytes()) > 127 for path in (root / STATE).glob("[!.]*"))
    assert [(entry.change, entry.actor, entry.undoes) for entry in workspace.history()] == [
        (4, None, None),
        (3, None, 2),
        (2, None, None),
        (1, "me", None),
    ]
    assert workspace.history().history[3].updated_at.startswith("2026-12-25T")
    assert workspace.apply(OPERATIONS, command_id="first").replayed
    assert workspace.undo(command_id="back").replayed
    assert "+newer" in workspace.diff_change(2).diff
    assert (
        "-one"
        in refusal("file_changed", workspace.delete_file, "a.txt", expected_sha256=sha(FIRST["a.txt"])).diff
    )
    workspace.undo(), workspace.undo()
    assert tree(root) == {path: text.encode() for path, text in FIRST.items()}


@pytest.mark.parametrize("path", ["../outside/a.txt", "{outside}/a.txt", ".git/a.txt", "link/a.txt"])
def test_a_journal_is_never_followed_out_of_the_root(root, path):
    waiting = {name.name: name.read_bytes() for name in root.glob(f"{STATE}-*")} | {
        "a.txt": (root / "a.txt").read_bytes()
    }
    places = [fill(root.parent / "outside", waiting), fill(root / ".git", waiting)]
    (root / "link").symlink_to(places[0])
    file = header(root, 4)["files"][0]
    forge(
        root,
        4,
        files=[
            file
            | {side: file[side] | {"path": path.format(outside=places[0])} for side in ["before", "after"]}
        ],
    )
    if path.startswith("link"):
        Workspace(root)
    else:
        assert "4.change" in str(refusal("store_corrupt", Workspace, root))
    assert [tree(place) for place in places] == [waiting] * 2


def test_a_state_folder_that_is_a_link_is_not_used(tmp_path):
    root, elsewhere = fill(tmp_path / "root", {"a": "1"}), fill(tmp_path / "elsewhere", {})
    (root / STATE).symlink_to(elsewhere)
    assert "`state_dir`" in str(refusal("io_error", Workspace(root).edit_file, "a", swap("1", "2")))
    assert (tree(elsewhere), (root / "a").read_text()) == ({}, "1")


def test_a_read_only_workspace_reads_format_1_and_leaves_it(root):
    (root / STATE / "4.change").unlink()
    before = tree(root / STATE)
    assert "+newer" in Workspace(root, read_only=True).diff_change(2).diff
    assert tree(root / STATE) == before


def test_a_later_format_is_named(root):
    forge(root, 4, format=2)
    refusal("store_too_new", Workspace, root)


def test_a_damaged_change_never_gives_wrong_text(root, tmp_path):
    Workspace(root).undo()
    stored, rng, reasons = (root / STATE / "1.change").read_bytes(), random.Random(1), set()
    for round in range(400):
        copy, damaged = shutil.copytree(root, tmp_path / str(round)), bytearray(stored)
        damaged[rng.randrange(len(stored))] ^= 1 << rng.randrange(8)
        fill(copy / STATE, {"1.change": bytes(damaged)})
        workspace = Workspace(copy)
        before = texts(workspace)
        try:
            workspace.undo(1)
            assert texts(workspace) == FIRST
        except GuardedEditsError as error:
            reasons.add(error.reason)
            assert texts(workspace) == before
    assert "store_corrupt" in reasons
    assert "internal_error" not in reasons


def test_format_2_opens_whole(tmp_path):
    """Change 1 is `OPERATIONS`, 2 writes `LONG`, 3 and 4 edit it, and 5 is a move that was killed halfway."""
    root = fill(tmp_path, {"a.txt": "\ufeff1\r\ntwo\r\n", "d/new.txt": "🐙\n", "é.txt": "new"})
    shutil.copytree(FIXTURE.with_name("workspace-2"), root / STATE)
    (root / STATE / "set-aside").rename(root / STATE / f"{STATE}-75bbe8618324422bb2d91741fd64d023-0.old")
    workspace = Workspace(root)
    assert texts(workspace)["moved"] == LONG.replace("line 7\n", "seven\n").replace("line 9\n", "nine\n")
    assert "-line 7\n+seven" in workspace.diff_change(3).diff
    assert workspace.apply(OPERATIONS, command_id="first").replayed
    for _ in range(5):
        workspace.undo()
    assert tree(root) == {path: text.encode() for path, text in FIRST.items()}
