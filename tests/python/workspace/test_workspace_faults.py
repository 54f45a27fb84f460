"""A change is whole or absent, whichever system call fails or is the last. `--long` runs the long form.

strace makes the faults, so the library has no hooks for them and no step can be left out.
"""

import ctypes
import itertools
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest
from guarded_edits import GuardedEditsError, Workspace
from support import COMMAND, ROOT, needs, python, refusal, swap
from trees import STATE, delete, edit, fill, move, noise, tree, write

CHANGING = ["write", "renameat", "renameat2", "unlinkat", "mkdirat", "ftruncate", "fchmod", "fsync"]
ALL = [*CHANGING, "openat", "openat2", "read", "statx", "flock", "lseek", "flistxattr", "getdents64"]
FILES = {
    "a": "a\n",
    "d/b": "b\n",
    "gone": "g\n",
    "x": "x\n",
    "y": "y\n",
    "linked": "long line\n",
    "file": "f",
}
OPERATIONS = [
    *[edit("a", "a", "A"), edit("d/b", "b", "B"), move("d/b", "e/f/b"), delete("gone")],
    *[move("x", "t"), move("y", "x"), move("t", "y"), edit("linked", "long", "LONGER")],
    *[delete("file"), write("file/new", "n"), write("last", "l")],
]
AFTER = {
    "a": "A\n",
    "e/f/b": "B\n",
    "x": "y\n",
    "y": "x\n",
    "linked": "LONGER line\n",
    "file/new": "n",
    "last": "l",
}
MADE, REFUSED, UNKNOWN, KILLED = 0, 1, 2, -signal.SIGKILL


class Scene:
    """A root that is set up again for each fault."""

    def __init__(self, folder):
        needs(shutil.which("strace"), "strace")
        self.root, self.log = folder / "root", folder / "trace"
        self.after = {**tree(fill(folder / "after", AFTER)), "d": None, "twin": b"LONGER line\n"}
        self.reset()
        self.before = tree(self.root)

    def reset(self):
        shutil.rmtree(self.root, ignore_errors=True)
        os.link(fill(self.root, FILES) / "linked", self.root / "twin")

    def commit(self):
        Workspace(self.root).apply(OPERATIONS, command_id="once")

    def recover(self):
        Workspace(self.root)

    def run(self, action, *faults):
        """Runs `action` in a child under strace, and says how that ended."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        ready, told = os.pipe()
        if not (child := os.fork()):
            status = 3
            try:
                # PR_SET_PTRACER: a sibling may trace this process.
                ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1))
                os.write(told, b".")
                signal.sigwait([signal.SIGUSR1])
                action()
                status = MADE
            except GuardedEditsError as error:
                status = {"outcome_unknown": UNKNOWN, "internal_error": 3}.get(error.reason, REFUSED)
            finally:
                os._exit(status)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.read(ready, 1), os.close(ready), os.close(told)
        command = [
            "strace",
            "-f",
            "-o",
            self.log,
            "-p",
            str(child),
            *(f"--inject={fault}" for fault in faults),
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as tracer:
            attached = tracer.stderr.readline()
            os.kill(child, signal.SIGUSR1)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert b"attached" in attached
        return status

    def steps(self, names):
        """Each call of the last run that has one of these names, as strace counts: by name, in each thread."""
        counts = Counter(re.findall(r"(?m)^(\d+) +(\w+)\(", self.log.read_text()))
        return sorted(
            {(name, n + 1) for (_, name), count in counts.items() for n in range(count) if name in names}
        )

    def settle(self, context):
        """Opens the root, checks that the change is whole or absent, and says which."""
        history = Workspace(self.root).history().history
        assert tree(self.root) == (self.after if history else self.before), context
        assert Workspace(self.root).apply(OPERATIONS, command_id="once").replayed == bool(history), context
        assert tree(self.root) == self.after, context
        assert sorted(os.listdir(self.root / STATE)) == [".gitignore", "1.change", "index"], context
        return bool(history)


def kill(step):
    return f"{step[0]}:signal=KILL:when={step[1]}"


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


@pytest.mark.parametrize("lasts", ["", "+"], ids=["once", "from then on"])
def test_a_failure_at_each_step(scene, lasts):
    assert scene.run(scene.commit) == MADE
    steps, endings = scene.steps(CHANGING if lasts else ALL), Counter()
    for name, when in steps:
        scene.reset()
        ending = scene.run(scene.commit, f"{name}:error=EIO:when={when}{lasts}")
        if ending == REFUSED and not lasts:
            assert (tree(scene.root), (scene.root / STATE).exists()) == (scene.before, False), (name, when)
        stands = scene.settle((name, when))
        assert (ending, stands) in [(MADE, True), (REFUSED, False), *[(UNKNOWN, stands)] * bool(lasts)], (
            name,
            when,
        )
        endings[ending] += 1
    assert endings[REFUSED] > 10
    print(f"\n{len(steps)} failures: {endings}")


# The last rename fails in the second, so that it is killed while it takes the change back.
@pytest.mark.parametrize(
    "failures", [[], ["mkdirat:error=ENOSPC:when=4"], ["renameat2:error=EIO:when=10"]], ids=str
)
def test_a_kill_at_each_step_and_a_fault_at_each_step_of_recovery(scene, sized, failures):
    assert scene.run(scene.commit, *failures) == (REFUSED if failures else MADE)
    steps = [
        step
        for step in scene.steps([*CHANGING, "openat"])
        if not any(f.startswith(f"{step[0]}:") for f in failures)
    ]
    rng, outcomes = random.Random(1), Counter()

    def crash(step):
        scene.reset()
        scene.run(scene.commit, kill(step), *failures)

    for step in steps:
        if step[0] == "openat" and sized(rng.random() < 0.7, False):
            continue
        crash(step)
        assert scene.run(scene.recover) == MADE, step
        faults = [kill(again) for again in scene.steps(CHANGING)]
        faults += [
            f"{name}:error=EIO:when={when}"
            for name, when in scene.steps(CHANGING if step[0] == "openat" else ALL)
        ]
        outcomes[scene.settle(step)] += 1
        for fault in sized(rng.sample(faults, min(2, len(faults))), faults):
            crash(step)
            assert scene.run(scene.recover, fault) in (MADE, REFUSED, KILLED), (step, fault)
            scene.settle((step, fault))
            outcomes["in recovery"] += 1
    assert all(outcomes[key] for key in [True, False, "in recovery"])
    print(f"\n{len(steps)} kills: {outcomes}")


@pytest.mark.parametrize("path", ["a", "d/b", "gone", "x", "linked", "last"])
def test_recovery_keeps_what_someone_has_written_since(scene, path):
    scene.run(scene.commit)
    for step in scene.steps(["renameat", "renameat2", "ftruncate"]):
        scene.reset()
        assert scene.run(scene.commit, kill(step)) == KILLED
        fill(scene.root, {path: "theirs"})
        scene.recover()
        found = tree(scene.root)
        assert b"theirs" in found.values(), step
        assert not any(STATE in name for name in found), step


def test_a_failed_read_is_never_a_missing_file_or_a_shorter_list(scene):
    fill(scene.root, {".gitignore": "gone\n", "d/e/c": "b\n"})
    Workspace(scene.root).write_file("new", "b\n", command_id="new")
    paths = [file.path for file in Workspace(scene.root).list_files().files]
    assert {"d/e/c", "gone"} & set(paths) == {"d/e/c"}

    def read():
        (scene.root / STATE / "index").unlink(missing_ok=True)
        try:
            workspace = Workspace(scene.root)
            listed, found = workspace.list_files(), workspace.search_files("b")
            assert [file.path for file in listed.files] == paths or "Left out" in listed.note
            assert found.total == 3 or "Left out" in found.note
            assert workspace.read_file("d/e/c").text == "b\n"
            assert len(workspace.apply([move("d", "moved")], dry_run=True).files) == 2
            assert workspace.write_file("new", "b\n", command_id="new").replayed
        except GuardedEditsError as error:
            if error.reason != "io_error":
                pytest.fail(str(error))
            raise

    assert scene.run(read) == MADE
    endings = Counter()
    for name, when in scene.steps(["openat", "openat2", "read", "statx", "getdents64", "flistxattr"]):
        ending = scene.run(read, f"{name}:error=EIO:when={when}")
        assert ending in (MADE, REFUSED), (name, when)
        endings[ending] += 1
    assert endings[REFUSED] > 10


def git(root, *arguments):
    identity = ["-c", "user.name=x", "-c", "user.email=x@x"]
    subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, check=False)


class Repository(Scene):
    """Most of its files have work that git has not seen."""

    COUNT = 6

    def reset(self):
        shutil.rmtree(self.root, ignore_errors=True)
        names = [f"src/{n}" for n in range(self.COUNT)]
        fill(self.root, dict.fromkeys([*names, "gone", "b"], "committed") | {"a": "a\n"})
        git(self.root, "init"), git(self.root, "add", "."), git(self.root, "commit", "-m", "1")
        fill(self.root, {name: f"work on {name}" for name in [*names, "gone", "b"]})

    def commit(self):
        moves = [move(f"src/{n}", f"{'lib' if n % 2 else 'src'}/new{n}") for n in range(self.COUNT)]
        Workspace(self.root).apply(
            [edit("b", "work on b", "new"), edit("a", "a", "A"), delete("gone"), *moves]
        )


@pytest.mark.parametrize("tidy", [["clean", "-fd"], ["stash", "-u"]], ids=" ".join)
def test_git_takes_nothing_for_good_from_a_change_that_was_cut_off(tmp_path, sized, tidy):
    needs(shutil.which("git"), "git")
    scene = Repository(tmp_path)
    assert scene.run(scene.commit) == MADE
    steps = scene.steps(CHANGING)
    for step in itertools.islice(itertools.cycle(steps), sized(len(steps), 500)):
        scene.reset()
        scene.run(scene.commit, kill(step))
        journal = scene.root / STATE / "1.change"
        was_done = journal.exists() and journal.read_bytes()[:1] == b"\xa4"
        git(scene.root, *tidy)
        workspace = Workspace(scene.root)
        git(scene.root, "stash", "pop")
        found = tree(scene.root)
        assert not any(name.endswith(".old") for name in found), step
        for work in ["work on gone", "work on b"]:
            assert work.encode() in found.values() or f"-{work}" in workspace.diff_change(1).diff, step
        for n in range(scene.COUNT):
            own = [found.get(name) for name in (f"src/{n}", f"src/new{n}", f"lib/new{n}")]
            # A change that was done has left a new name, which git may clean away like any other.
            if f"work on src/{n}".encode() not in own:
                assert was_done, step
                workspace.undo()
                found = tree(scene.root)
                assert found[f"src/{n}"] == f"work on src/{n}".encode(), step


def test_a_migration_can_be_killed_at_each_step(tmp_path):
    class Old(Scene):
        def reset(self):
            shutil.rmtree(self.root, ignore_errors=True)
            fill(self.root, {"a.txt": "\ufeff1\r\ntwo\r\n", "d/new.txt": "🐙\n", "é.txt": "new"})
            shutil.copytree(ROOT / "tests/fixtures/workspace-1", self.root / STATE)

    scene = Old(tmp_path)
    assert scene.run(scene.recover) == MADE
    for step in scene.steps(CHANGING):
        scene.reset()
        assert scene.run(scene.recover, kill(step)) == KILLED
        Workspace(scene.root).undo(1)
        assert tree(scene.root)["gone.txt"] == b"gone", step


@pytest.mark.parametrize("error", ["ENOTTY", "EOPNOTSUPP"])
def test_a_flush_that_the_file_system_lacks_is_no_failure(scene, error):
    assert scene.run(scene.commit, f"fsync:error={error}") == MADE
    assert scene.settle(error)


def test_a_file_is_locked_through_a_handle_for_writing_if_it_must_be(scene):
    scene.run(scene.commit)
    last = len(re.findall(r"flock\(\d+, LOCK_(?:EX|SH)", scene.log.read_text()))
    scene.reset()
    assert scene.run(scene.commit, f"flock:error=EBADF:when={last}") == MADE
    assert "INJECTED" in scene.log.read_text()


def test_a_killed_command_does_not_tear_a_hard_linked_file(tmp_path):
    needs(shutil.which("strace"), "strace")
    os.link(fill(tmp_path, {"a": "HEAD\ntail\n"}) / "a", tmp_path / "b")
    fault = ["strace", "-f", "-o", os.devnull, "-P", tmp_path / "a", "--inject=write:signal=KILL:when=2"]
    for start, edits in [(fault, swap("HEAD", "A LONGER HEAD")), ([], swap("tail", "end"))]:
        command = [*start, *COMMAND, "apply", tmp_path / "a", "-", "--write"]
        assert bool(subprocess.run(command, input=json.dumps(edits).encode()).returncode) == bool(start)
    assert (tmp_path / "b").read_text() == "A LONGER HEAD\nend\n"


class Volume(Scene):
    """Moves into and out of a file system of its own."""

    def reset(self):
        for name in self.root.glob("*"):
            shutil.rmtree(name, ignore_errors=True) if name.is_dir() else name.unlink()
        fill(self.root, {"in": "in", "volume/out": "out"}).joinpath("in").chmod(0o640)

    def commit(self):
        Workspace(self.root).apply([move("in", "volume/d/in"), move("volume/out", "out"), write("last", "")])


def test_a_move_between_volumes_is_whole_or_absent(tmp_path):
    volume = fill(tmp_path / "root/volume", {})
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", volume], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        scene = Volume(tmp_path)
        assert scene.run(scene.commit) == MADE
        after, steps = tree(scene.root), scene.steps(CHANGING)
        assert (after["volume/d/in"], (volume / "d/in").stat().st_mode & 0o777) == (b"in", 0o640)
        for fault in [*map(kill, steps), *(f"{name}:error=EIO:when={when}" for name, when in steps)]:
            scene.reset()
            scene.run(scene.commit, fault)
            stands = Workspace(scene.root).history().history
            assert tree(scene.root) == (after if stands else scene.before), fault
    finally:
        subprocess.run(["umount", "--lazy", volume], check=True)


def test_a_read_only_workspace_does_not_show_half_a_change(scene):
    assert scene.run(scene.commit, kill(("renameat2", 1))) == KILLED
    half = tree(scene.root)
    assert "`read_only`" in str(refusal("io_error", Workspace, scene.root, read_only=True))
    assert tree(scene.root) == half


def test_an_open_workspace_settles_what_another_process_left(scene):
    workspace = Workspace(scene.root)
    assert scene.run(scene.commit, kill(("renameat2", 1))) == KILLED
    assert workspace.read_file("last").text == "l"


class Crowd(Scene):
    """So many files that several threads write them."""

    NAMES = tuple(f"{number // 9}/{number}" for number in range(70))

    def reset(self):
        shutil.rmtree(self.root, ignore_errors=True)
        fill(self.root, dict.fromkeys(self.NAMES, "old"))

    def commit(self):
        Workspace(self.root, sync="normal").apply([edit(name, "old", "new") for name in self.NAMES])


@pytest.mark.parametrize("fault", ["error=EIO", "signal=KILL"])
@pytest.mark.parametrize("call", ["write", "fchmod", "renameat"])
def test_a_fault_among_files_that_are_written_side_by_side(tmp_path, call, fault):
    crowd = Crowd(tmp_path)
    assert crowd.run(crowd.commit) == MADE
    after = tree(crowd.root)
    assert len(set(re.findall(r"(?m)^(\d+) +renameat\(", crowd.log.read_text()))) > 1
    for when in [1, 2, 5, 16]:
        crowd.reset()
        assert crowd.run(crowd.commit, f"{call}:{fault}:when={when}") in (REFUSED, UNKNOWN, KILLED)
        stands = Workspace(crowd.root).history().history
        assert tree(crowd.root) == (after if stands else crowd.before), when


WRITER = """
import itertools, sys, guarded_edits
workspace = guarded_edits.Workspace(sys.argv[1], sync=sys.argv[2], history_changes=5, allow_outside_links=True)
for n in itertools.count(int(workspace.read_file("a").text)):
    edits = [{"old_string": str(n), "new_string": str(n + 1)}]
    operations = [{"op": "edit", "path": path, "edits": edits} for path in ["a", "d/b", "linked", f"moves/{n}"]]
    operations += [{"op": "move", "path": f"moves/{n}", "to": f"moves/{n + 1}"}, {"op": "delete", "path": f"{n}.new"}]
    workspace.apply([*operations, {"op": "write", "path": f"{n + 1}.new", "text": ""}])
    sys.stdout.write(f"{n + 1}\\n")
    sys.stdout.flush()
"""


def test_a_killed_writer_leaves_each_change_whole_or_absent(tmp_path, sized):
    def files(n):
        return {**dict.fromkeys(["a", "d/b", "linked", f"moves/{n}"], str(n).encode()), f"{n}.new": b""}

    root, rng = fill(tmp_path / "root", files(0)), random.Random(1)
    os.link(root / "linked", tmp_path / "twin")
    for _ in range(sized(25, 1000)):
        with python(WRITER, root, rng.choice(["full", "normal"])) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() * 0.01)
            writer.kill()
            acknowledged = int((first + writer.stdout.read()).split()[-1])
        latest = Workspace(root).history(limit=1).history[0].change
        assert latest - acknowledged in (0, 1)
        assert tree(root) == {**files(latest), "d": None, "moves": None}


def test_a_full_disk_changes_nothing(tmp_path):
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", tmp_path], capture_output=True
    )
    if mounted.returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        root = fill(tmp_path / "root", {"a": "a" * 9000 + "!", "linked": "short!"})
        os.link(root / "linked", root / "twin")
        before, operations = tree(root), [edit(path, "!", noise(9000, path)) for path in ["a", "linked"]]
        with pytest.raises(OSError, match="No space"):
            fill(tmp_path, {"ballast": bytes(1 << 20)})
        # One more page each time, so that each write in turn is the one that does not fit.
        for refusals in itertools.count():
            try:
                Workspace(root).apply([*operations, write("d/new", noise(9000, "new"))])
                break
            except GuardedEditsError as error:
                assert (error.reason, "No space" in str(error)) == ("io_error", True)  # noqa: PT017
                assert (tree(root), (root / STATE).exists()) == (before, False), refusals
            os.truncate(tmp_path / "ballast", (tmp_path / "ballast").stat().st_size - 4096)
        assert refusals > 15
        assert Workspace(root).edit_file("twin", swap("short", ""), dry_run=True).change == 2
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
