"""Seeded runs of shell commands, edits, checkpoints and restores, against an oracle that copies the whole tree."""

import contextlib
import os
import random
import shlex
import shutil
import stat
import subprocess
import sys

import pytest
from guarded_edits import GuardedEditsError, Workspace
from support import needs
from trees import STATE, fill, noise, tree

NAMES = ["a", "b.txt", "d", "é 🐙", "-x", "back\\slash", "new\nline", " (1)", "*"]


def copy_of(root):
    """Each path's content, as `tree` has it, and a file's mode."""
    mode = lambda path: stat.S_IMODE((root / path).lstat().st_mode)  # noqa: E731
    return {
        path: (content, mode(path) if isinstance(content, bytes) else None)
        for path, content in tree(root).items()
    }


def shell_command(rng):
    one, two = (
        shlex.quote("./" + "/".join(rng.choices(NAMES[: rng.choice([3, 9])], k=rng.choice([1, 1, 2, 3]))))
        for _ in "12"
    )
    make_room = f'mkdir -p "$(dirname {one})"'
    return rng.choice(
        [
            f"{make_room}; seq {rng.randrange(40)} > {one}",
            f"{make_room}; seq {rng.randrange(40)} > {one}",
            f"{make_room}; printf '\\0\\377{rng.random()}' > {one}",
            f"sed -i '{rng.randrange(1, 30)}s/.*/{rng.random()}/' {one}",
            f"sed -i 's/$/\\r/' {one}",
            f"rm -rf {one}",
            f"rm -rf {one}; mkdir -p {one}",
            f"rm -rf {one}; ln -s {rng.choice(['a', 'd', 'nowhere'])} {one}",
            f"mv -T {one} {two}",
            f"cp -r {one} {two}",
            f"[ -f {one} ] && chmod {rng.choice([644, 755, 600, 444])} {one}",
        ]
    )


def act(rng, root, workspace):
    subprocess.run(
        ["sh", "-c", "\n".join(shell_command(rng) for _ in range(rng.randrange(1, 6)))],
        cwd=root,
        capture_output=True,
    )
    with contextlib.suppress(GuardedEditsError):
        workspace.write_file(f"{rng.choice(['', 'd/'])}own{rng.randrange(3)}", str(rng.random()))


def meets(one, other):
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def files_of(copy):
    return {path: own for path, own in copy.items() if own[0] is not None}


@pytest.mark.parametrize("seed", range(6))
def test_seeded_runs(tmp_path, seed, sized):
    rng, root, copies, merged = random.Random(seed), fill(tmp_path, {"a": "a\n"}), {}, 0
    workspace = Workspace(
        root, sync="normal", checkpoint_bytes=rng.choice([40_000, 1 << 30]), history_changes=5
    )
    for _ in range(sized(120, 3000)):
        act(rng, root, workspace)
        if rng.random() < 0.2:
            workspace = Workspace(root, sync="normal")
        now, listed = copy_of(root), [checkpoint.id for checkpoint in workspace.checkpoints()][:8]
        if not listed or rng.random() < 0.5:
            checkpoint = workspace.checkpoint()
            copies[checkpoint.id] = now
            assert (checkpoint.files, checkpoint.skipped) == (len(files_of(now)), [])
            continue
        until, since = sorted(rng.choices(listed, k=2), key=listed.index)
        then, later, files = files_of(copies[since]), files_of(copies[until]), files_of(now)
        differing = {path for path in then | files if then.get(path) != files.get(path)}
        assert {file.path for file in workspace.diff_since(since).files} == differing
        if rng.random() < 0.5:
            workspace.restore(since)
            assert copy_of(root) == copies[since]
        else:
            reverted = {path for path in then | later if then.get(path) != later.get(path)}
            is_touched = lambda path: files.get(path) not in (then.get(path), later.get(path))  # noqa: B023, E731
            try:
                workspace.restore(since, until=until)
            except GuardedEditsError as refusal:
                # Later work is on one of its files, or above or under one.
                others = {path for path in now | copies[until] if now.get(path) != copies[until].get(path)}
                assert (refusal.reason, copy_of(root)) == ("file_changed", now)  # noqa: PT017
                assert any(meets(one, other) for one in reverted for other in others)
                continue
            after, merged = files_of(copy_of(root)), merged + 1
            for path in after | files | then:
                if path not in reverted or not is_touched(path):
                    assert after.get(path) == (then if path in reverted else files).get(path), path
        if rng.random() < 0.3:
            workspace.undo()
            assert files_of(copy_of(root)) == files
    assert merged > 3


WORK = """
import sys
from guarded_edits import GuardedEditsError, Workspace
workspace = Workspace(sys.argv[1], checkpoint_bytes=100_000)
try:
    eval(sys.argv[2])
except GuardedEditsError as refusal:
    sys.exit(3)
"""


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize(
    "call", ["checkpoint()", "purge_history('secret')", "restore(workspace.checkpoints()[-1].id)"]
)
def test_a_kill_or_a_full_disk_at_each_step_leaves_the_checkpoints_whole(tmp_path, call, fault):
    """The checkpoint goes over the budget, so it prunes too."""
    needs(shutil.which("strace"), "strace")
    start, copies = fill(tmp_path / "start", {"same": noise(20_000), "secret": "key"}), {}
    for number in range(1, 6):
        fill(start, {"a": noise(20_000, number), f"d/{number}": "x"})
        copies[Workspace(start).checkpoint().id] = tree(start)
    now, faults = tree(fill(start, {"a": noise(40_000, 9)})), 0
    for step in ["write", "fsync,fdatasync", "rename,renameat,renameat2", "unlink,unlinkat"]:
        for count in range(1, 200):
            root, log = shutil.copytree(start, tmp_path / f"{step}{count}"), tmp_path / "log"
            tracing = ["strace", "-f", "-o", log, f"--trace={step}", f"--inject={step}:{fault}:when={count}"]
            status = subprocess.run(
                [*tracing, sys.executable, "-B", "-c", WORK, root, f"workspace.{call}"]
            ).returncode
            workspace = Workspace(root, sync="normal")
            assert status in (0, 3, -9)
            assert tree(root) in (now, next(iter(copies.values())))
            listed = [checkpoint.id for checkpoint in workspace.checkpoints()]
            assert list(copies)[-1] in listed
            for checkpoint in listed:
                workspace.restore(checkpoint)
                assert tree(root) == copies.get(checkpoint, now)
            workspace.checkpoint()
            assert "draft" not in os.listdir(root / STATE / "checkpoints")
            if status == 0 and "INJECTED" not in log.read_text():
                assert len(listed) < 5 or call != "checkpoint()"
                break
            faults += 1
    assert faults > 5
