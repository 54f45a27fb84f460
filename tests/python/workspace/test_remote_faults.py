"""Remote files whose callbacks fail, time out, cut their output, or are async."""

import asyncio
import itertools
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import GuardedEditsError, Toolbox, Workspace
from remotes import FILE_METHODS, KINDS, Folder, Sandbox, Watched
from support import refusal, swap
from trees import delete, edit, fill, move, noise, tree, write

LARGE = noise(40_000)
FILES = {"a": "old a", "d/b": "old b", "gone/c": "c", "m": "moved"}
CHANGE = [
    edit("a", "old", "new"),
    edit("d/b", "old", "new"),
    delete("gone/c"),
    move("m", "n/m"),
    write("w", LARGE),
]
BEFORE = {path: text.encode() for path, text in FILES.items()}
AFTER = {"a": b"new a", "d/b": b"new b", "n/m": b"moved", "w": LARGE.encode()}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


def contents(root):
    return {path: content for path, content in tree(root).items() if content is not None}


def refusal_if_any(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except GuardedEditsError as refused:
        return refused
    return None


def failing(files, first, count, when, error):
    """Fails `count` calls from the `first` on. Returns the calls that were held back."""
    numbers, held = itertools.count(), []

    def around(method, argument, call):
        if not first <= next(numbers) < first + count:
            return call(argument)
        if when == "after":
            call(argument)
        elif when == "late":
            held.append(lambda: call(argument))
        elif when == "in part" and method == "write":
            call(dict(itertools.islice(((path, data[:3]) for path, data in argument.items()), 2)))
        raise error("the line dropped")

    files.around = around
    return held


@pytest.mark.parametrize("error", [OSError, TimeoutError])
@pytest.mark.parametrize("count", [1, 99])
@pytest.mark.parametrize("when", ["before", "in part", "after"])
def test_a_change_ends_whole_or_absent(kind, tmp_path, when, count, error):
    for first in itertools.count():
        root = fill(tmp_path / str(first), FILES)
        files = Watched(KINDS[kind](root))
        workspace = Workspace.remote(files, state_dir=tmp_path / f"state{first}", sync="normal")
        failing(files, first, count, when, error)
        refused = refusal_if_any(workspace.apply, CHANGE, command_id="once")
        assert not refused or "the line dropped" in str(refused)
        if refused and refused.reason == "outcome_unknown":
            assert {problem.path for problem in refused.problems} == {*BEFORE, *AFTER}
        else:
            assert (refused and refused.reason, contents(root)) in [(None, AFTER), ("io_error", BEFORE)]
        if len(files.calls) <= first:
            break
        files.around = None
        # Another process would find the same journal.
        workspace = Workspace.remote(files, state_dir=tmp_path / f"state{first}") if first % 2 else workspace
        workspace.read_file("a")
        assert contents(root) == (AFTER if workspace.history().history else BEFORE)
        assert workspace.apply(CHANGE, command_id="once").change == 1
        assert contents(root) == AFTER
    assert first >= 3


@pytest.mark.parametrize("temporary", ["/tmp", "/none"])
def test_a_commit_that_arrives_after_it_was_given_up_does_nothing(tmp_path, monkeypatch, temporary):
    monkeypatch.setenv("TMPDIR", temporary)
    files = Watched(Sandbox(fill(tmp_path, FILES)))
    held = failing(files, 1, 1, "late", TimeoutError)
    refusal("io_error", Workspace.remote(files).apply, CHANGE[:4])
    held[0]()
    assert {path: data for path, data in contents(tmp_path).items() if "marks" not in path} == BEFORE


def test_a_command_that_is_sent_twice_applies_once(tmp_path):
    files = Watched(Sandbox(fill(tmp_path, FILES)))
    files.around = lambda _method, argument, call: [call(argument), call(argument)][1]
    workspace = Workspace.remote(files)
    commit = files.during(workspace.apply, CHANGE[:4])[-1][1]
    assert {**contents(tmp_path), "w": AFTER["w"]} == AFTER
    workspace.undo()
    Sandbox(tmp_path).run(commit)
    assert contents(tmp_path) == BEFORE


def test_a_commit_that_never_ran_is_not_taken_for_done(tmp_path):
    files = Watched(Sandbox(fill(tmp_path, {"a": "text"})))
    workspace = Workspace.remote(files)
    checkpoint = workspace.checkpoint().id
    (tmp_path / "a").chmod(0o666)

    def around(_method, command, call):
        if "\ncommit\n" in command:
            fill(tmp_path, {"b": "text"})
            raise ConnectionError
        return call(command)

    files.around = around
    refusal("io_error", workspace.move_file, "a", "b")
    (tmp_path / "b").unlink()
    refusal("io_error", workspace.restore, checkpoint)


def test_a_removal_that_arrives_late_takes_no_last_copy(tmp_path):
    files = Watched(Folder(fill(tmp_path, {"a": "text"})))
    workspace = Workspace.remote(files)

    def around(method, argument, call):
        if method == "remove":
            raise TimeoutError
        return call(argument)

    files.around = around
    refusal("outcome_unknown", workspace.move_file, "a", "b")
    files.around = None
    workspace.list_files()
    assert tree(tmp_path) == {"b": b"text"}


@pytest.mark.parametrize(
    ("when", "own", "other"), [("late", "old\n", "old\n"), ("after", "new\nend\nmore\n", "new\n")]
)
def test_settling_keeps_what_a_person_has_written_since(tmp_path, when, own, other):
    files = Watched(Folder(fill(tmp_path, {"a": "old\nend\n", "b": "old\n"})))
    workspace = Workspace.remote(files)
    failing(files, 2, 99, when, TimeoutError)
    refusal("outcome_unknown", workspace.apply, [edit("a", "old", "new"), edit("b", "old", "new")])
    files.around = None
    fill(tmp_path, {"a": own})
    assert len(workspace.history().history) == (when == "after")
    assert tree(tmp_path) == {"a": own.encode(), "b": other.encode()}


@pytest.mark.parametrize("then", ["nothing", "a resend", "git clean"])
def test_a_commit_that_is_killed_at_any_step_is_settled(tmp_path, then):
    programs = tmp_path / "bin"
    for name in ["mv", "ln", "cp", "mkdir", "rm", "rmdir"]:
        script = f'#!/bin/sh\necho >> "$STEPS"\n[ $(wc -l < "$STEPS") != $FATAL ] || kill -9 0\nexec /bin/{name} "$@"'
        fill(programs, {name: script}).joinpath(name).chmod(0o755)

    for fatal in itertools.count(1):
        root, steps = fill(tmp_path / str(fatal), FILES), tmp_path / f"steps{fatal}"
        settings = {"PATH": f"{programs}:{os.defpath}", "STEPS": str(steps), "FATAL": str(fatal)}
        files = Watched(Sandbox(root))

        def around(method, argument, call, root=root, settings=settings):
            if method != "run":
                return call(argument)
            done = subprocess.run(
                ["sh", "-c", argument], cwd=root, env=settings, capture_output=True, start_new_session=True
            )
            if done.returncode and then == "git clean":
                script = "git init -q && git clean -fdq -- '.guarded-edits-*' && rm -rf .git"
                subprocess.run(script, shell=True, cwd=root, check=True)
            return (
                call(argument) if done.returncode and then == "a resend" else (done.returncode, done.stdout)
            )

        files.around = around
        refused = refusal_if_any(Workspace.remote(files).apply, CHANGE)
        assert not refused or refused.reason == "io_error"
        # The next writer clears the lock of one that was killed.
        Workspace.remote(Sandbox(root)).write_file("next", "")
        assert contents(root) == {**(BEFORE if refused else AFTER), "next": b""}
        if len(steps.read_text()) < fatal:
            break
    assert fatal > 10


def test_a_failure_is_never_a_missing_file_or_a_shorter_list(kind, tmp_path):
    files = Watched(KINDS[kind](fill(tmp_path, {**FILES, ".ignore": "m"})))
    workspace = Workspace.remote(files)
    checkpoint = workspace.checkpoint().id
    fill(tmp_path, {"a": "changed"})
    for call, *arguments in [
        (workspace.read_file, "a"),
        (workspace.list_files,),
        (workspace.search_files, "old"),
        (workspace.replace_in_files, "old", "new"),
        (workspace.diff_since, checkpoint),
        (workspace.checkpoint,),
    ]:
        for first in itertools.count():
            files.calls = []
            failing(files, first, 1, "before", FileNotFoundError)
            refused = refusal_if_any(call, *arguments)
            if len(files.calls) <= first:
                break
            assert refused.reason == "io_error", (call, first)


@pytest.mark.parametrize(
    ("method", "result"),
    [
        ("read", []),
        ("read", ["text"]),
        ("read", None),
        ("list", [("../a", 1)]),
        ("list", [("/a", 1)]),
        ("list", ["a"]),
    ],
)
def test_a_result_of_the_wrong_form_is_refused(tmp_path, method, result):
    files = Watched(Folder(fill(tmp_path, FILES)))
    files.around = lambda name, argument, call: result if name == method else call(argument)
    assert f"`{method}`" in str(refusal("io_error", Workspace.remote(files).search_files, "old"))


CUTS = {
    "end": lambda output: output[:3000] + b"\n[truncated]",
    "middle": lambda output: output[:1500] + b"\n...\n" + output[-1500:],
    "start": lambda output: output[-3000:],
    "lines": lambda output: b"\n".join(output.split(b"\n")[:20] + output.split(b"\n")[-20:]),
}


@pytest.mark.parametrize("methods", [["run"], [*FILE_METHODS, "run"]], ids=["run alone", "all"])
@pytest.mark.parametrize("cut", CUTS)
def test_output_that_is_cut_short_is_noticed(tmp_path, cut, methods):
    texts = {f"{noise(40, n).strip()}": noise(80, n) + "needle" for n in range(200)} | {
        "large": noise(20_000) + "needle"
    }
    files = Watched(Sandbox(fill(tmp_path, texts)), methods)

    def around(method, argument, call):
        result = call(argument)
        return (result[0], CUTS[cut](result[1])) if method == "run" and len(result[1]) > 3200 else result

    files.around = around
    workspace = Workspace.remote(files)
    assert workspace.read_file("large").text == texts["large"]
    assert {file.path for file in workspace.list_files()} == set(texts)
    assert {match.path for match in workspace.search_files("needle", limit=999)} == set(texts)
    files.around = lambda method, argument, call: (
        (0, call(argument)[1][:100]) if method == "run" else call(argument)
    )
    refusal("io_error", workspace.list_files)


def test_writers_that_share_nothing_but_the_sandbox_lose_no_edit(tmp_path):
    fill(tmp_path, {"log": "end\n"})

    def append(writer):
        workspace, written = Workspace.remote(Sandbox(tmp_path)), []
        while len(written) < 5:
            line = f"{writer}.{len(written)}"
            if refused := refusal_if_any(workspace.edit_file, "log", swap("end\n", f"{line}\nend\n")):
                assert refused.reason == "file_changed" or "is being written" in str(refused)
            else:
                written.append(line)
        return written

    with ThreadPoolExecutor(4) as pool:
        written = [line for lines in pool.map(append, range(4)) for line in lines]
    assert sorted((tmp_path / "log").read_text().split()) == sorted([*written, "end"])
    assert os.listdir(tmp_path) == ["log"]


class Async:
    """Each call waits at a gate, which only a running loop can open."""

    def __init__(self, files):
        self.loops, self.gates = set(), asyncio.Queue()
        for name in [*FILE_METHODS, "run"]:
            if hasattr(files, name):
                setattr(self, name, self._gated(getattr(files, name)))

    def _gated(self, method):
        async def call(argument):
            self.loops.add(asyncio.get_running_loop())
            self.gates.put_nowait(gate := asyncio.Event())
            await gate.wait()
            return await asyncio.to_thread(method, argument)

        return call

    async def open_all(self):
        while True:
            (await self.gates.get()).set()


def test_many_async_calls_block_neither_the_loop_nor_its_threads(kind, tmp_path):
    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        files = Async(KINDS[kind](fill(tmp_path, {str(n): "old" for n in range(40)})))
        workspace, opener = Workspace.remote(files), asyncio.create_task(files.open_all())
        assert "block its event loop" in str(refusal("io_error", workspace.read_file, "0"))
        calls = [
            Toolbox(workspace=workspace).areply("edit_file", {"path": str(n), "edits": swap("old", "new")})
            for n in range(40)
        ]
        replies = await asyncio.wait_for(asyncio.gather(*calls), 120)
        assert [reply.text for reply in replies if reply.is_error] == []
        assert files.loops == {asyncio.get_running_loop()}
        opener.cancel()

    asyncio.run(main())
    assert set(tree(tmp_path).values()) == {b"new"}


def test_a_call_that_is_cancelled_at_any_round_trip_is_whole_or_absent(kind, tmp_path):
    patch = "*** Begin Patch\n*** Add File: new\n+1\n*** Update File: a\n@@\n-old a\n+new a\n*** End Patch"

    async def cancelled_at(trip):
        root = fill(tmp_path / str(trip), {"a": "old a\n"})
        files = Async(KINDS[kind](root))
        toolbox = Toolbox(workspace=Workspace.remote(files), tools=["apply_patch", "read_file"])
        call = asyncio.create_task(toolbox.areply("apply_patch", {"patch": patch}))
        for _ in range(trip):
            (await files.gates.get()).set()
        gate = await files.gates.get()
        call.cancel()
        await asyncio.sleep(0.05)
        gate.set()
        opener = asyncio.create_task(files.open_all())
        await asyncio.wait([call])
        assert call.cancelled()
        assert not (await toolbox.areply("read_file", {"path": "a"})).is_error
        opener.cancel()
        return tree(root)

    assert asyncio.run(cancelled_at(0)) == {"a": b"old a\n"}
    assert asyncio.run(cancelled_at(1)) in [{"a": b"old a\n"}, {"a": b"new a\n", "new": b"1\n"}]


def test_async_files_serve_a_program_without_a_loop(tmp_path):
    class Files:
        async def run(self, command):
            return Sandbox(tmp_path).run(command)

    Workspace.remote(Files()).write_file("a", "text")
    assert tree(tmp_path) == {"a": b"text"}


def test_ctrl_c_in_a_callback_reaches_the_program_and_is_settled(kind, tmp_path, request):
    assert threading.current_thread() is threading.main_thread()
    # A shell starts its background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    for first in range(3):
        root = fill(tmp_path / str(first), FILES)
        files = Watched(KINDS[kind](root))
        workspace = Workspace.remote(files)
        failing(files, first, 1, "in part", lambda _: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            workspace.apply(CHANGE)
        workspace.list_files()
        assert contents(root) in (BEFORE, AFTER)
