"""The `guarded-edits` command, from both packages."""

import json
import os
import pty
import signal
import subprocess

import pytest
from support import COMMAND, NODE_COMMAND, swap

TEXT = "\ufeffcafé\r\n🐙 \x1b[31m\r\n".encode()
EDITED = TEXT.replace("café".encode(), "thé".encode())
EDITS = json.dumps(swap("café", "thé"), ensure_ascii=False, indent=2)


@pytest.fixture(params=[COMMAND, NODE_COMMAND], ids=["python", "node"])
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file.txt").write_bytes(TEXT)
    (tmp_path / "edits.json").write_bytes(EDITS.encode())
    return request.param


@pytest.fixture
def run(command):
    def checked(line, status=0, input=b""):
        done = subprocess.run([*command, *line.split()], input=input, capture_output=True)
        assert done.returncode == status, done.stderr
        return done.stdout or done.stderr

    return checked


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_edits_are_read_as_editors_save_them(run, encoding):
    assert run("apply file.txt -", input=EDITS.replace("\n", "\r\n").encode(encoding)) == EDITED


def test_each_output(run, tmp_path):
    guarded = {"edits": [{"start": 1, "end": 5, "expected": "café", "replacement": "thé"}]}
    assert (
        json.loads(run("apply file.txt - --json", input=json.dumps(guarded).encode()))["text"].encode()
        == EDITED
    )
    subprocess.run(
        ["git", "apply"], input=run("apply ./file.txt edits.json --diff"), check=True, capture_output=True
    )
    assert (tmp_path / "file.txt").read_bytes() == EDITED
    assert json.loads(run("apply file.txt edits.json --json", 1))["reason"] == "no_match"
    run("apply file.txt edits.json --diff --write", 2)


def test_added_lines_take_the_files_endings(run, tmp_path):
    (tmp_path / "crlf").write_bytes(b"a\r\nb\r\n")
    (tmp_path / "add.json").write_text('{"old_string": "a", "new_string": "a\\nA"}')
    run("apply crlf add.json --write")
    assert (tmp_path / "crlf").read_bytes() == b"a\r\nA\r\nb\r\n"


def test_write_keeps_the_mode_and_the_link(run, tmp_path):
    file, link = tmp_path / "file.txt", tmp_path / "link.txt"
    file.chmod(0o751)
    link.symlink_to(file)
    run("apply link.txt edits.json --write")
    assert b"Nothing was changed" in run("apply link.txt edits.json --write", 1)
    assert (file.read_bytes(), file.stat().st_mode & 0o777, link.is_symlink(), len(os.listdir())) == (
        EDITED,
        0o751,
        True,
        3,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [("é".encode("utf-16"), b"UTF-16"), (b"a\ncaf\xe9", b"line 2, column 4"), (b"\x89PNG\0", b"binary")],
)
def test_a_file_that_is_not_text_is_named(run, tmp_path, content, cause):
    (tmp_path / "file.txt").write_bytes(content)
    assert cause in run("apply file.txt edits.json --write", 1)
    assert (tmp_path / "file.txt").read_bytes() == content


def test_the_store_for_a_person(run, tmp_path, monkeypatch):
    run("log", 2)
    monkeypatch.setenv("GUARDED_EDITS_STORE", "apps.db")
    assert (b"no store" in run("verify", 1), (tmp_path / "apps.db").exists()) == (True, False)
    run("call save_app", input=b'{"name": "a", "ui": "one\\n", "actor": "human"}')
    assert json.loads(run("call get_app {}", 1))["reason"] == "invalid_input"
    run("export apps")
    (tmp_path / "apps" / "a" / "ui.html").write_text("two\n")
    run("import apps", 1)
    run("import apps --overwrite")
    assert run("diff a").endswith(b"-one\n+two\n")
    assert [line.split()[-1] for line in run("log a").splitlines()] == [b"actor", b"import", b"human"]
    assert run("log").splitlines()[1].split()[:3] == [b"a", b"2", b"4"]
    assert run("verify").startswith(b"ok: 2")


def on_terminal(arguments):
    screen, terminal = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm"}
    subprocess.run(arguments, stdout=terminal, stderr=terminal, env=environment, check=True)
    return os.read(screen, 1 << 16)


def test_a_terminal_gets_colour_and_progress_but_not_the_texts_escapes(command, run):
    shown = on_terminal([*command, "apply", "file.txt", "edits.json", "--diff"])
    assert (b"\x1b[32m+" in shown, "🐙 \\u{1b}[31m".encode() in shown) == (True, True)
    run("call save_app --store apps.db", input=b'{"name": "a", "ui": "x"}')
    assert b"Checking" in on_terminal([*command, "verify", "--store", "apps.db"])


def test_a_closed_pipe_and_ctrl_c_stop_it_quietly(command, tmp_path):
    (tmp_path / "file.txt").write_bytes(TEXT + b"x" * (1 << 22))
    for stop, expected in [
        (lambda p: p.stdout.close(), (0, b"")),
        (lambda p: p.send_signal(signal.SIGINT), (130, b"Interrupted.")),
    ]:
        with subprocess.Popen(
            [*command, "apply", "file.txt", "edits.json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            process.stdout.read(1)
            stop(process)
            assert (process.wait(20), process.stderr.read().strip()) == expected


def test_a_root_is_patched_logged_and_undone(command, tmp_path):
    def run(*arguments, sent=b"", status=0):
        done = subprocess.run([*command, *arguments], input=sent, capture_output=True)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).decode()

    patch = "*** Begin Patch\r\n*** Update File: file.txt\r\n-café\r\n+thé\r\n*** End Patch\r\n"
    (tmp_path / "saved.patch").write_bytes(patch.encode("utf-16"))
    diff = run("patch", "saved.patch", "--check")
    assert "denied" in run("patch", "--deny", "*.txt", sent=patch.encode(), status=1)
    assert not (tmp_path / ".guarded-edits").exists()
    assert run("patch", "--root", tmp_path, sent=patch.encode()) == "Change 1:\n  edited file.txt\n"
    assert (tmp_path / "file.txt").read_bytes() == EDITED
    assert run("diff", "--root", ".") == run("diff", "--root", ".", "1") == diff
    call = json.dumps({"command": "create", "path": "new", "file_text": ""})
    assert json.loads(run("call", "str_replace_editor", call, "--root", "."))["change"] == 2
    run("undo", "1")
    assert (tmp_path / "file.txt").read_bytes() == TEXT
    assert [line[34:] for line in run("log", "--root", ".", "file.txt").splitlines()[1:]] == [
        "undoes 1: edited file.txt",
        "edited file.txt",
    ]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["call", "read_file", '{"path": "file.txt"}'], "--root DIR"),
        (["call", "get_app", '{"name": "a"}'], "--store LOCATION"),
        (["call", "write_file", '{"path": "file.txt", "content": ""}', "--root", "."], "`expected_sha256`"),
        (["apply", "file.txt", '{"old_string": "a", "new_string": "b"}'], "standard input"),
    ],
)
def test_a_refusal_says_what_the_command_line_lacks(command, arguments, advice):
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert (done.returncode, advice in done.stderr) == (1, True)
