"""What only real files have: bytes, links, owners, other writers, and ways out of the root."""

import contextlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from guarded_edits import Workspace
from support import COMMAND, ROOT, needs, output, python, refusal, swap
from trees import STATE, delete, edit, fill, move, sha, texts, tree, write

NOBODY = 65534


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "root", {"a": "one\n"})


@pytest.fixture(params=["workspace", "command"])
def change(request, root):
    """Turns "one" into "1" in a file, in each way that writes to one."""
    if request.param == "workspace":
        return lambda path: Workspace(root, allow_outside_links=True).edit_file(path, swap("one", "1"))
    edits = b'[{"old_string": "one", "new_string": "1"}]'
    return lambda path: subprocess.run(
        [*COMMAND, "apply", root / path, "-", "--write"], input=edits, check=True
    )


def test_mode_owner_attributes_and_acl_are_kept(root, change):
    needs(os.getuid() == 0 and shutil.which("setfacl"), "root, and setfacl")
    os.chown(root / "a", NOBODY, NOBODY)
    os.chmod(root / "a", 0o2750)
    os.setxattr(root / "a", "user.tag", b"kept")
    subprocess.run(["setfacl", "-m", "u:1:r", root / "a", "-dm", "u:2:rw", root], check=True)

    def facts():
        status = (root / "a").stat()
        return (
            status.st_mode,
            status.st_uid,
            status.st_gid,
            {n: os.getxattr(root / "a", n) for n in os.listxattr(root / "a")},
        )

    before = facts()
    change("a")
    assert (facts(), tree(root)) == (before, {"a": b"1\n"})


def test_links_stay_links(root, change):
    os.link(root / "a", root.parent / "twin")
    (root / "link").symlink_to("a")
    change("link")
    assert tree(root) == {"a": b"1\n", "link": "a"}
    assert (root.parent / "twin").read_text() == "1\n"


def test_two_names_of_a_file_are_one_file(root):
    os.link(root / "a", root / "b")
    workspace = Workspace(root)
    workspace.apply([edit("a", "one", "two"), edit("b", "two", "three")])
    refusal("invalid_input", workspace.apply, [edit("a", "three", "four"), delete("b")])
    workspace.apply([move("a", "c"), delete("b")])
    assert tree(root) == {"c": b"three\n"}


def test_a_move_or_a_delete_takes_the_link_itself_and_undo_restores_it(root):
    (root / "out").symlink_to("/etc/hostname")
    (root / "in").symlink_to("a")
    fill(root, {"tool": b"\x7fELF\0"}).joinpath("tool").chmod(0o751)
    before, workspace = tree(root), Workspace(root)
    workspace.apply([delete("out"), move("in", "d/in", expected_sha256=sha("one\n")), delete("tool")])
    assert tree(root) == {"a": b"one\n", "d": None, "d/in": "a"}
    workspace.undo()
    assert (tree(root), stat.S_IMODE((root / "tool").stat().st_mode)) == (before, 0o751)


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        *((name, {}) for name in ["utf-8-sig", "utf-16", "utf-32"]),
        *(
            (name, {"encodings": {"*": name}})
            for name in ["utf-16-be", "latin-1", "cp1252", "gb18030", "macintosh"]
        ),
    ],
)
def test_an_encoding_is_kept(root, saved, options):
    workspace = Workspace(fill(root, {"a": "é one\r\nend".encode(saved)}), **options)
    assert workspace.read_file("a").text == "é one\r\nend"
    assert workspace.search_files("é one").total == 1
    assert "+é ü\r\n" in workspace.edit_file("a", swap("one\n", "ü\n")).diff.replace("\ufeff", "")
    assert tree(root) == {"a": "é ü\r\nend".encode(saved)}
    workspace.write_file("a", "à\n", expected_sha256=workspace.read_file("a").sha256)
    assert tree(root) == {"a": "à\r\n".encode(saved)}


@pytest.mark.parametrize(
    ("content", "encoding", "new", "told"),
    [
        (b"x\ncaf\xe9", "utf-8", "", "byte 0xE9 at line 2, column 4"),
        ("x".encode("utf-16-le"), "utf-8", "", "UTF-16 without a BOM"),
        (b"\xff\xfex\0\0\xd8", "utf-8", "", "not UTF-16"),
        (b"x", "latin-1", "€", "U+20AC"),
        (b"x", "ascii", "é", "U+00E9"),
        (b"x", "shift_jis", "¥", "U+00A5"),
        (b"x\x87\x90", "shift_jis", "", "write back as others"),
    ],
)
def test_what_an_encoding_cannot_hold_is_refused(root, content, encoding, new, told):
    workspace = Workspace(fill(root, {"a": content}), encodings={"a": encoding})
    assert told in str(refusal("not_text", workspace.edit_file, "a", swap("x", new)))
    assert os.listdir(root) == ["a"]


def test_a_search_names_the_text_that_it_could_not_read(root):
    assert '"old"' in Workspace(fill(root, {"old": b"caf\xe9 one"})).search_files("one").note


@pytest.mark.parametrize(
    "path", ["out/secret", "file", "up", "dangling", "out/new", "hop", "loop", "hard", "pipe", "state/index"]
)
def test_no_way_leads_out_or_to_what_is_denied(root, path):
    outside = fill(root.parent / "outside", {"secret": "one"})
    fill(root, {".env": "one"})
    links = {
        "out": outside,
        "file": outside / "secret",
        "up": "../outside/secret",
        "dangling": outside / "new",
    }
    for name, target in {**links, "hop": "env", "env": ".env", "loop": "loop", "state": STATE}.items():
        (root / name).symlink_to(target)
    os.link(root / ".env", root / "hard")
    os.mkfifo(root / "pipe")
    workspace = Workspace(root, deny=[".env"])
    refusal("path_refused", workspace.read_file, path)
    refusal("path_refused", workspace.edit_file, path, swap("one", "1"))
    refusal("path_refused", workspace.write_file, path, "")
    assert [match.path for match in workspace.search_files("one")] == ["a"]
    assert tree(outside) == {"secret": b"one"}


def test_any_spelling_that_stays_inside_is_taken(root):
    (root.parent / "alias").symlink_to(root)
    (root / "round").symlink_to("../root/a")
    (root / "absolute").symlink_to(root / "a")
    workspace = Workspace(root.parent / "alias")
    for path in [root / "a", root.parent / "alias" / "a", "round", "absolute", "../root/a"]:
        assert workspace.read_file(path).path == "a"


def test_a_read_only_file_stops_the_whole_change(root):
    fill(root, {"b": "two"}).joinpath("b").chmod(0o444)
    for operation in [edit("b", "two", "2"), delete("b")]:
        assert "read-only" in str(
            refusal("io_error", Workspace(root).apply, [edit("a", "one", "1"), operation])
        )
    assert (sorted(os.listdir(root)), texts(Workspace(root))) == (["a", "b"], {"a": "one\n", "b": "two"})


def test_another_user_writes_in_place_and_is_told_what_is_not_theirs():
    needs(os.getuid() == 0, "root, to become another user")
    code = """
import os, sys
from guarded_edits import GuardedEditsError, Workspace, _errors
os.setgid(65534), os.setuid(65534)
workspace, edits = Workspace(sys.argv[1]), [{"old_string": "one", "new_string": "1"}]
for path in ["shut/b", "a"]:
    try:
        workspace.apply([{"op": "delete", "path": "c"}, {"op": "edit", "path": path, "edits": edits}])
    except GuardedEditsError as error:
        print(error.reason, error.problems[0].path, sorted(os.listdir(sys.argv[1])))
"""
    with tempfile.TemporaryDirectory() as folder:
        root = fill(Path(folder), {"a": "one", "c": "", "shut/b": "one"})
        for path, mode in {".": 0o777, "a": 0o666}.items():
            (root / path).chmod(mode)
        assert output(python(code, root)) == "io_error shut/b ['a', 'c', 'shut']"
        assert (tree(root), (root / "a").stat().st_uid) == ({"a": b"1", "shut": None, "shut/b": b"one"}, 0)


def test_a_folder_that_can_be_listed_but_not_entered_hides_nothing_else():
    needs(os.getuid() == 0, "root, to become another user")
    code = """
import os, sys
from guarded_edits import Workspace
os.setgid(65534), os.setuid(65534)
found = Workspace(sys.argv[1]).search_files("x")
print([match.path for match in found], found.note.partition(". ")[0])
"""
    with tempfile.TemporaryDirectory() as folder:
        root = fill(Path(folder), {"a": "x", "d/b": "x"})
        for path, mode in {".": 0o777, "d": 0o444}.items():
            (root / path).chmod(mode)
        assert output(python(code, root)) == "['a'] Left out: \"d/b\""


def test_a_closed_folder_is_named_and_never_taken_for_an_empty_one():
    needs(os.getuid() == 0, "root, to become another user")
    code = """
import os, sys
from guarded_edits import GuardedEditsError, Workspace, _errors
os.setgid(65534), os.setuid(65534)
workspace = Workspace(sys.argv[1])
print(workspace.list_files().note.partition(". ")[0], workspace.read_file("twin").text)
for call in [
    lambda: workspace.list_files("d/shut"),
    lambda: workspace.move_file("d", "moved"),
    lambda: Workspace(sys.argv[1], deny=["shut"]).read_file("twin"),
]:
    try:
        call()
    except GuardedEditsError as error:
        print(error.reason, error.problems[0].path)
"""
    with tempfile.TemporaryDirectory() as folder:
        root = fill(Path(folder), {"d/a": "", "d/shut/key": "key"})
        os.link(root / "d/shut/key", root / "twin")
        for path, mode in {".": 0o777, "d": 0o777, "d/shut": 0o700}.items():
            (root / path).chmod(mode)
        assert output(python(code, root)).splitlines() == ['Left out: "d/shut" key', *["io_error d/shut"] * 3]
        assert sorted(os.listdir(root)) == ["d", "twin"]


def test_a_huge_file_is_refused_by_its_size(root):
    os.truncate(root / "a", 1 << 40)
    assert '"a" is over the limit of 256 MiB' in str(
        refusal("limit_exceeded", Workspace(root).read_file, "a")
    )


def test_a_persons_save_is_rebased_over_and_kept_by_undo(root):
    workspace = Workspace(fill(root, {"a": "alpha\nbeta\ngamma\n"}))
    seen = workspace.read_file("a", start_line=3)
    fill(root, {"a": "title\nalpha\nbeta\ngamma\n"})
    assert "+title" in refusal("file_changed", workspace.delete_file, "a", expected_sha256=seen.sha256).diff
    workspace.edit_file(
        "a", [seen.replace_with("delta\n")], expected_sha256=seen.sha256, on_conflict="rebase"
    )
    fill(root, {"a": "title\nALPHA\nbeta\ndelta\n"})
    Workspace(root).undo()
    assert texts(workspace) == {"a": "title\nALPHA\nbeta\ngamma\n"}
    fill(root, {"a": "title\nALPHA\nbeta\ntheirs\n"})
    assert "+theirs" in refusal("file_changed", workspace.undo, 2).diff


@pytest.mark.parametrize(
    ("last", "theirs"),
    [(edit("z", "z", "Z"), "z"), (delete("z"), "z"), (move("z", "y"), "y"), (write("y", ""), "y")],
)
def test_a_save_during_the_call_is_never_overwritten(root, last, theirs):
    workspace = Workspace(fill(root, {"z": "z"}), check=lambda *_: fill(root, {theirs: "theirs"}) and None)
    refusal("file_changed", workspace.apply, [edit("a", "one", "1"), write("d/new", ""), last])
    assert tree(root) == {"a": b"one\n", "z": b"z", theirs: b"theirs"}


def test_the_state_is_private_hidden_from_git_and_made_by_the_first_write(root):
    subprocess.run(["git", "init", "-q", root], check=True)
    workspace = Workspace(root)
    workspace.edit_file("a", swap("one", "1"), dry_run=True)
    assert (workspace.history().history, (root / STATE).exists()) == ([], False)
    workspace.edit_file("a", swap("one", "1"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in [root / STATE, *(root / STATE).iterdir()]} == {
        0o700,
        0o600,
    }
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=root, text=True) == "?? a\n"
    assert Workspace(root, deny=["a"]).diff_change(1).diff == ""


def test_a_state_dir_serves_one_root(root):
    Workspace(root, state_dir=root.parent / "deep/state").write_file("b", "")
    assert sorted(os.listdir(root)) == ["a", "b"]
    assert Workspace(root, state_dir=root.parent / "deep/state").undo().change == 2
    other = fill(root.parent / "other", {"index": "mine"})
    assert str(root) in str(refusal("invalid_input", Workspace, other, state_dir=root.parent / "deep/state"))
    assert "other files" in str(refusal("invalid_input", Workspace, root, state_dir=other))
    inside = Workspace(root, state_dir=root / "kept")
    inside.write_file("b", "")
    refusal("path_refused", inside.read_file, "kept/index")


def test_a_root_must_be_a_folder(root):
    refusal("file_not_found", Workspace, root / "none")
    refusal("path_refused", Workspace, root / "a")


@pytest.mark.parametrize("root", [ROOT, ROOT / "node_modules" / "zod"], ids=lambda root: root.name)
def test_a_real_tree_is_listed_and_searched_as_ripgrep_does(root):
    needs(shutil.which("rg"), "ripgrep")

    def rg(*more):
        command = ["rg", "--no-config", "--hidden", "-g!.git", *more, "."]
        return [line[2:] for line in subprocess.check_output(command, cwd=root, text=True).splitlines()]

    workspace, theirs = Workspace(root, read_only=True), rg("-no", r"exp\w+")
    assert [file.path for file in workspace.list_files()] == sorted(rg("--files"))
    found = workspace.search_files(r"exp\w+", regex=True, limit=10**6)
    assert sorted(f"{match.path}:{match.line}:{match.text}" for match in found) == sorted(theirs)
    assert workspace.search_files(r"exp\w+", regex=True, limit=1).total == len(theirs) > 100


def test_a_symlink_swapped_in_never_leads_out(root, sized):
    outside = fill(root.parent / "outside", {"f": "secret x"})
    fill(root, {"d/f": "x", "f": "x"})
    (root / "d.link").symlink_to(outside)
    (root / "f.link").symlink_to(outside / "f")
    swapper = """
import ctypes, os, sys, time
os.chdir(sys.argv[1])
while True:
    for name in [b"d", b"f"]:
        ctypes.CDLL(None).renameat2(-100, name, -100, name + b".link", 2)
        time.sleep(0.0001)
"""
    workspace, outcomes = Workspace(root, sync="normal"), set()
    with python(swapper, root) as process, contextlib.ExitStack() as stack:
        stack.callback(process.kill)
        for n in range(sized(1500, 50_000)):
            path = ["d/f", "f"][n % 2]
            try:
                assert "secret" not in workspace.read_file(path).text
                assert (
                    "secret"
                    not in workspace.apply([edit(path, "x", "x."), write(f"d/{n % 50}/{n}", "")]).diff
                )
                outcomes.add("written")
            except Exception as error:
                outcomes.add(error.reason)
    assert {"written", "path_refused"} <= outcomes
    assert tree(outside) == {"f": b"secret x"}


def test_an_lsp_edit_to_two_names_of_a_file_is_made_once(root):
    (root / "b").symlink_to("a")
    span = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 3}}
    edits = [[{"range": span, "newText": text}] for text in ["total", "sum"]]
    refusal("invalid_input", Workspace(root).apply_lsp, {"changes": dict(zip("ab", edits, strict=True))})
    Workspace(root).apply_lsp({"changes": dict.fromkeys("ab", edits[0])})
    assert (root / "a").read_text() == "total\n"


@pytest.mark.parametrize("glob", ["{alias}/real/s", "link/s", "link/*", "secret"])
def test_a_glob_denies_what_it_leads_to(root, glob):
    for link, target in {
        root.parent / "alias": root,
        root / "link": "real",
        root / "secret": "real/s",
    }.items():
        link.symlink_to(target)
    workspace = Workspace(fill(root, {"real/s": "key"}), deny=[glob.format(alias=root.parent / "alias")])
    refusal("path_refused", workspace.read_file, "real/s")
    assert workspace.search_files("key").total == 0


def test_a_file_that_comes_back_has_its_own_mode_but_is_not_setuid(root):
    (root / "a").chmod(0o6700)
    Workspace(root).apply([write("t", ""), delete("a"), move("t", "a")])
    Workspace(root).undo()
    assert stat.S_IMODE((root / "a").stat().st_mode) == 0o700


def test_a_root_that_was_replaced_is_named(root):
    workspace = Workspace(root)
    root.rename(root.parent / "old"), fill(root, {"a": ""})
    refusal("store_unavailable", workspace.list_files)
    refusal("store_unavailable", workspace.write_file, "b", "")


@pytest.mark.parametrize("sync", ["full", "normal"])
def test_a_large_change_needs_few_open_files(root, sync):
    fill(root, {f"{number}": "one\n" for number in range(300)})
    operations = [delete("0"), *(edit(f"{number}", "one", "two") for number in range(1, 300))]
    code = f"""
import resource, guarded_edits
resource.setrlimit(resource.RLIMIT_NOFILE, (120, 120))
guarded_edits.Workspace({str(root)!r}, sync={sync!r}).apply({operations!r})
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert sorted(texts(Workspace(root)).values()) == ["one\n", *["two\n"] * 299]
