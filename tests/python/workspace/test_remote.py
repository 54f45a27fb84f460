"""Remote files: round trips, what others change meanwhile, and any name or text."""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import time

import pytest
from guarded_edits import GuardedEditsError, Workspace
from guarded_edits.remote import CommandFiles, FsspecFiles
from models import Model
from remotes import KINDS, Folder, Sandbox, Watched
from support import needs, refusal, swap
from trees import delete, edit, fill, move, noise, opener, tree, write

NAMES = [
    "-rf",
    "it's",
    'a "b"',
    "line\nbreak",
    "$(touch x)",
    "`touch y`",
    "a\\b",
    "*",
    "[a]",
    " é😀 ",
    "%s",
    "-/-n",
]
TEXT = "GUARDED_EDITS\n}\n$(touch z) `touch w` '\"\\ %s \\0101 é😀\r\n//end//\nguarded-edits done\nE\nold"


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "the 'root'", {})


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    """The prefix for a real sshd on loopback."""
    sshd = shutil.which("sshd", path=f"/usr/sbin:{os.defpath}")
    needs(sshd and shutil.which("ssh"), "OpenSSH")
    home = tmp_path_factory.mktemp("ssh")
    for key in ["host", "user"]:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    (home / "known").write_text(f"[127.0.0.1]:{port} {(home / 'host.pub').read_text()}")
    (home / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nUsePAM yes\n"
    )
    options = [
        "-F",
        "none",
        "-o",
        "BatchMode=yes",
        "-o",
        f"UserKnownHostsFile={home}/known",
        "-i",
        f"{home}/user",
    ]
    prefix = ["ssh", *options, "-p", str(port), "-S", f"{home}/s", "127.0.0.1"]
    with subprocess.Popen([sshd, "-D", "-f", home / "config"]) as server:
        try:
            deadline = time.monotonic() + 30
            while subprocess.run([*prefix, "true"], capture_output=True).returncode:
                assert time.monotonic() < deadline
                time.sleep(0.1)
            with subprocess.Popen(["ssh", "-MN", *prefix[1:]]) as shared:
                yield prefix
                shared.terminate()
        finally:
            server.terminate()


def only(folder, programs):
    """A prefix under which there are no other programs."""
    folder.mkdir()
    for name, program in programs.items():
        (folder / name).symlink_to(program)
    return ["env", "-i", f"PATH={folder}"]


POSIX = "sh awk cat chgrp chmod chown cksum cp date dd find grep id ln ls mkdir mv od rm rmdir sed sleep tail wc xargs"


@pytest.fixture(params=["callbacks", "shell", "run alone", "sh", "posix", "busybox", "ssh", "fsspec"])
def files(request, root, tmp_path):
    match request.param:
        case "run alone":
            return Watched(Sandbox(root), ["run"])
        case "sh":
            return CommandFiles([], root)
        case "posix":
            return CommandFiles(
                only(tmp_path / "bin", {name: shutil.which(name) for name in POSIX.split()}), root
            )
        case "busybox":
            needs(busybox := shutil.which("busybox"), "BusyBox")
            names = subprocess.check_output([busybox, "--list"], text=True).split()
            return CommandFiles(only(tmp_path / "bin", dict.fromkeys(names, busybox)), root)
        case "ssh":
            return CommandFiles(request.getfixturevalue("ssh"), root)
        case "fsspec":
            return FsspecFiles(f"file://{root}")
    return KINDS[request.param](root)


def contents(root):
    return {path: content for path, content in tree(root).items() if content is not None}


def test_any_name_and_any_text_stay_data(files, root):
    fill(root, dict.fromkeys(NAMES, TEXT))
    start, workspace = contents(root), Workspace.remote(files)
    assert sorted(file.path for file in workspace.list_files()) == sorted(NAMES)
    for query in ["$(touch z) `touch w` '\"\\ %s", "é😀", "//end//"]:
        assert sorted(match.path for match in workspace.search_files(query)) == sorted(NAMES)
    assert workspace.read_file("line\nbreak").text == TEXT
    checkpoint = workspace.checkpoint().id
    workspace.apply([edit(name, "old", "-n $& '\\n") for name in NAMES])
    edited = TEXT.replace("old", "-n $& '\\n").encode()
    assert contents(root) == dict.fromkeys(NAMES, edited)
    workspace.apply([move("-rf", "$(touch v)/a'b"), delete("it's"), write("-x/a`touch u`", TEXT)])
    kept = dict.fromkeys(NAMES[2:], edited)
    assert contents(root) == {**kept, "$(touch v)/a'b": edited, "-x/a`touch u`": TEXT.encode()}
    workspace.undo()
    assert contents(root) == dict.fromkeys(NAMES, edited)
    workspace.restore(checkpoint)
    assert contents(root) == start


def test_large_files_and_changes_arrive_whole(files, root):
    workspace, large = Workspace.remote(files), noise(5 << 20)
    fill(root, {"large": large + "end\n", "image": bytes(range(256)) * 99})
    checkpoint = workspace.checkpoint().id
    start, many = contents(root), {f"d{n % 7}/{n}": noise(2000, n) for n in range(60)}
    workspace.apply(
        [edit("large", "end\n", "END\n"), write("new", large[:100_000]), *map(write, many, many.values())]
    )
    expected = {"large": large + "END\n", "new": large[:100_000], **many}
    assert contents(root) == {**start, **{path: text.encode() for path, text in expected.items()}}
    (root / "image").unlink()
    workspace.restore(checkpoint)
    assert contents(root) == start


def test_no_call_trusts_what_an_earlier_one_saw(files, root):
    fill(root, {"a": "one\ntwo\n"})
    workspace = Workspace.remote(files)
    seen = workspace.edit_file("a", swap("one", "1")).files[0].sha256
    assert workspace.search_files("shell").total == 0
    fill(root, {"a": "1\ntwo\nshell\n", "new/b": "shell"})
    assert [match.path for match in workspace.search_files("shell")] == ["a", "new/b"]
    refusal("file_changed", workspace.write_file, "a", "lost", expected_sha256=seen)
    workspace.undo()
    assert (root / "a").read_text() == "one\ntwo\nshell\n"


def test_a_file_is_compared_again_before_it_is_written(kind, root):
    files = Watched(KINDS[kind](fill(root, {"a": "old", "b": "old"})))

    def around(_method, argument, call):
        result, files.around = call(argument), None
        fill(root, {"b": "own"})
        return result

    files.around = around
    with pytest.raises(GuardedEditsError, match='"b"'):
        Workspace.remote(files).apply([edit("a", "old", "new"), edit("b", "old", "new")])
    assert tree(root) == {"a": b"old", "b": b"own"}


def test_modes_are_kept_and_links_stay_inside(files, root, tmp_path):
    outside = fill(tmp_path / "outside", {"secret": "hidden"})
    fill(root, {"run": "old"}).joinpath("run").chmod(0o751)
    (root / "out").symlink_to(outside)
    (root / "leak").symlink_to(outside / "secret")
    if type(files) is Folder:
        pytest.skip("bare callbacks cannot show a link")
    workspace = Workspace.remote(files)
    workspace.edit_file("run", swap("old", "new"))
    assert (root / "run").stat().st_mode & 0o777 == 0o751
    for call, *arguments in [
        (workspace.read_file, "leak"),
        (workspace.read_file, "out/secret"),
        (workspace.edit_file, "leak", swap("hidden", "x")),
        (workspace.write_file, "out/new", "x"),
        (workspace.move_file, "run", "out/run"),
    ]:
        with pytest.raises(GuardedEditsError, match=r"link|outside"):
            call(*arguments)
    assert workspace.search_files("hidden").total == 0
    assert tree(outside) == {"secret": b"hidden"}


def test_a_folder_that_becomes_a_link_is_not_written_through(root, tmp_path):
    outside = fill(tmp_path / "outside", {"a": "old"})
    files = Watched(Sandbox(fill(root, {"d/a": "old"})))

    def around(_method, argument, call):
        result, files.around = call(argument), None
        shutil.rmtree(root / "d")
        (root / "d").symlink_to(outside)
        return result

    for operation in [edit("d/a", "old", "new"), write("d/b", "new"), delete("d/a")]:
        files.around = around
        with pytest.raises(GuardedEditsError):
            Workspace.remote(files).apply([operation])
        assert tree(outside) == {"a": b"old"}
        (root / "d").unlink()
        fill(root, {"d/a": "old"})


def test_round_trips(kind, root):
    names = [f"src/d{n % 9}/f{n}.py" for n in range(50)]
    files = Watched(KINDS[kind](fill(root, dict.fromkeys(names, "old = 1\n"))))
    workspace, most = Workspace.remote(files), {"callbacks": 3, "shell": 2}[kind]
    model = Model(workspace)

    def refused(tool, **arguments):
        assert model.toolbox.reply(tool, arguments).is_error

    assert len(files.during(workspace.read_file, names[0])) == 1
    assert len(files.during(model.ok, "read_file", path=names[0])) == 1
    assert len(files.during(model.ok, "edit_file", path=names[0], edits=swap("1", "2"))) == most
    assert len(files.during(workspace.apply, [edit(name, "old", "new") for name in names])) == most
    assert len(files.during(workspace.undo)) == most
    assert len(files.during(refused, "edit_file", path=names[1], edits=swap("odl = 1", "x"))) <= 2
    assert len(files.during(refused, "edit_file", path="src/f1.py", edits=swap("old", "x"))) <= most + 1
    assert len(files.during(refused, "read_file", path="src/f1.py")) <= 2


def test_a_search_and_a_later_checkpoint_fetch_only_what_they_need(root):
    fill(root, {f"d{n % 50}/f{n}.txt": noise(2000, n) for n in range(5000)} | {"d1/it.txt": "a needle\n"})
    files = Watched(Sandbox(root))
    workspace = Workspace.remote(files)

    def fetched(calls):
        assert {method for method, *_ in calls} == {"run"}
        return len(calls), sum(len(result[1]) for *_, result in calls)

    for options in [{"query": "needle"}, {"query": r"NEE\w+", "regex": True, "ignore_case": True}]:
        trips, size = fetched(files.during(Model(workspace).ok, "search_files", **options))
        assert (trips, size < 5000) == (1, True)
        assert [match.path for match in workspace.search_files(**options)] == ["d1/it.txt"]
    first = workspace.checkpoint().id
    fill(root, {"d7/f7.txt": "changed"})
    trips, size = fetched(files.during(workspace.checkpoint))
    assert (trips, size < 5000 * 100) == (2, True)
    assert [file.path for file in workspace.diff_since(first).files] == ["d7/f7.txt"]


def test_a_search_finds_what_a_local_one_does(kind, root):
    rng, words = (
        random.Random(1),
        ["Straße", "K", "K", "a.b", "[x]", "-e", "foo", "FOO", "\\", "^$", "\t", "\r\n", "\n"],
    )
    texts = {f"d{n % 3}/{n}.txt": "".join(rng.choices(words, k=4)) for n in range(40)}
    notebook = {"cells": [{"cell_type": "markdown", "source": ["Straße"], "metadata": {}}], "nbformat": 4}
    fill(
        root,
        texts
        | {".git/HEAD": "", ".gitignore": "d2\n", "node_modules/m": "foo", "n.ipynb": json.dumps(notebook)},
    )
    fill(root, {"wide": "foo".encode("utf-16"), "binary": b"\0foo"})
    here, there = (
        Model(Workspace(root, state_dir=root.parent / "state")),
        Model(Workspace.remote(KINDS[kind](root))),
    )
    for _ in range(60):
        parts = rng.choices(words, k=rng.randint(1, 2))
        pattern = rng.choice(["", "|", ".*", "?"]).join(map(re.escape, parts))
        query = rng.choice([{"query": "".join(parts)}, {"query": pattern, "regex": True}])
        query |= {"ignore_case": rng.random() < 0.3, "path": rng.choice([".", ".", "d1", "d2"])}
        # Their notes differ, since ignored folders are not fetched for one.
        theirs, ours = (model.toolbox.reply("search_files", query).data for model in (here, there))
        assert (ours["total"], ours["matches"]) == (theirs["total"], theirs["matches"]), query


def test_a_search_tells_nothing_of_a_secrets_text(kind, root):
    model = Model(opener(kind, root)({".env": "KEY=abc", "a": "text"}))
    for place in [{}, {"glob": ".env"}]:
        assert model.ok("search_files", query="KEY=a", **place) == model.ok(
            "search_files", query="KEY=b", **place
        )
        right, wrong = (
            model.refused("replace_in_files", query=f"KEY={guess}", replacement="", **place) for guess in "ab"
        )
        assert right.replace("KEY=a", "KEY=b") == wrong


def test_absolute_paths_and_links_count_from_the_root(root):
    files = Watched(Sandbox(fill(root, {"a": "text"})))
    (root / "link").symlink_to(root / "a")
    files.root = None
    workspace = Workspace.remote(files)
    assert workspace.read_file(str(root / "a")).text == workspace.read_file("link").text == "text"
    refusal("path_refused", workspace.read_file, f"{root}-other/a")


def test_a_workspace_in_fsspecs_memory(tmp_path):
    import fsspec

    memory, folder = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    memory.pipe_file(f"{folder}/d/[a].txt", b"old")
    memory.pipe_file(f"{folder}-other/b", b"old")
    workspace = Workspace.remote(FsspecFiles(f"memory:/{folder}"))
    workspace.apply([edit("d/[a].txt", "old", "new"), move("d/[a].txt", "e/[b]*.txt")])
    assert {path: memory.cat_file(path) for path in memory.find(folder)} == {f"{folder}/e/[b]*.txt": b"new"}
    workspace.undo()
    assert [match.path for match in workspace.search_files("old")] == ["d/[a].txt"]


def test_the_history_outlives_the_process_in_a_state_dir(kind, root, tmp_path):
    def reopened():
        return Workspace.remote(KINDS[kind](root), state_dir=tmp_path / "state")

    fill(root, {"a": "old"})
    checkpoint = reopened().checkpoint().id
    reopened().edit_file("a", swap("old", "old old"), command_id="once")
    assert reopened().edit_file("a", swap("old", "old old"), command_id="once").change == 1
    assert (tree(root), os.listdir(root)) == ({"a": b"old old"}, ["a"])
    reopened().restore(checkpoint)
    assert tree(root) == {"a": b"old"}


def test_files_that_cannot_serve_are_named(root):
    assert "`remove`" in str(
        refusal("invalid_input", Workspace.remote, Watched(Folder(root), ["read", "write"]))
    )
    gone = Workspace.remote(CommandFiles([], root / "none"))
    assert "none" in str(refusal("io_error", gone.list_files))
    with pytest.raises(TypeError, match="list of words"):
        CommandFiles("ssh host", root)


@pytest.mark.parametrize("start", [".", "d"])
def test_a_repositorys_excludes_are_obeyed(kind, root, start):
    fill(root, {".git/info/exclude": "notes*", "d/a": "text"})
    workspace = Workspace.remote(KINDS[kind](root))
    checkpoint = workspace.checkpoint().id
    fill(root, {"d/notes.md": "text"})
    workspace.restore(checkpoint)
    assert [match.path for match in workspace.search_files("text", path=start)] == ["d/a"]
    assert (root / "d/notes.md").exists()


def test_a_secret_stays_one_under_another_name(root):
    workspace = opener("shell", root)({".env": "KEY=1", ".ignore": ".env"})
    model, checkpoint = Model(workspace), workspace.checkpoint().id
    os.link(root / ".env", root / "twin")
    assert "hard link" in model.refused("read_file", path="twin")
    assert "KEY=1" not in model.ok("search_files", query="KEY")
    (root / "twin").unlink()
    (root / ".env").rename(root / "backup")
    fill(root, {"new": "new"})
    workspace.restore(checkpoint)
    assert sorted(os.listdir(root)) == [".ignore", "backup"]


def test_a_file_that_is_being_written_holds_up_no_other_and_lends_it_no_text(root, tmp_path):
    texts = {"log": "needle\n", "short": "needle\npadded\n", **{str(n): f"needle {n}" for n in range(9)}}
    busy = '#!/bin/sh\necho secret >> log; echo needle > short; exec /bin/cat "$@"'
    fill(tmp_path / "bin", {"cat": busy}).joinpath("cat").chmod(0o755)
    files = CommandFiles(["env", f"PATH={tmp_path}/bin:{os.defpath}"], fill(root, texts))
    workspace = Workspace.remote(files, deny=["log"])
    found = {match.path: match.context.strip() for match in workspace.search_files("needle")}
    assert found == {"short": "needle", **{str(n): f"needle {n}" for n in range(9)}}
    assert Workspace.remote(files).checkpoint().files == 11


def test_a_link_whose_target_is_not_unicode_is_left_alone(root):
    os.symlink(b"t\xff", root / "link")
    workspace = Workspace.remote(Sandbox(root))
    assert [file.path for file in workspace.checkpoint().skipped] == ["link"]
    assert "Unicode" in str(refusal("io_error", workspace.move_file, "link", "moved"))


def test_owners_and_special_modes_are_kept(root):
    needs(os.geteuid() == 0, "root")
    fill(root, {"d/a": "old", "shared/ro": "old", "shared/run": "old"})
    subprocess.run(
        "chown -R 7:7 .; chmod 2775 shared; chmod 6755 shared/run", shell=True, cwd=root, check=True
    )
    Workspace.remote(Sandbox(root)).apply([move("d", "e"), write("shared/new", "")])
    assert ((root / "e").stat().st_uid, (root / "shared/new").stat().st_gid) == (7, 7)

    class AsUser:
        def run(self, command):
            done = subprocess.run(["sh", "-c", command], cwd=root, user=7, group=7, capture_output=True)
            return done.returncode, done.stdout

    workspace = Workspace.remote(AsUser())
    checkpoint = workspace.checkpoint().id
    workspace.edit_file("shared/run", swap("old", "new"))
    assert (root / "shared/run").stat().st_mode & 0o7777 == 0o6755
    fill(root, {"shared/ro": "new"}).joinpath("shared/ro").chmod(0o444)
    workspace.restore(checkpoint, paths=["shared/ro"])
    assert (root / "shared/ro").read_text() == "old"
