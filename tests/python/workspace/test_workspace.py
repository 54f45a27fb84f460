"""The workspace's rules, which are the same on disk and in memory."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest
from guarded_edits import StringEdit, TextEdit, Workspace
from support import ROOT, refusal, swap
from trees import delete, edit, fill, move, noise, sha, texts, tree, write

CASES = json.loads((ROOT / "tests/cases/workspace/files.json").read_text())
CASES = [pytest.param(case, id=case["name"]) for case in CASES]


def run_case(workspace, case):
    call = getattr(workspace, case["call"])
    if "refusal" in case:
        refusal(case["refusal"], call, **case["arguments"])
    else:
        call(**case["arguments"])
    return case.get("after", case["files"])


@pytest.mark.parametrize("case", CASES)
def test_a_case_on_disk(case, tmp_path):
    saved = lambda files: {path: text.encode(case.get("encoding", "utf-8")) for path, text in files.items()}  # noqa: E731
    after = run_case(
        Workspace(fill(tmp_path / "root", saved(case["files"])), **case.get("options", {})), case
    )
    assert tree(tmp_path / "root") == tree(fill(tmp_path / "wanted", saved(after)))


# In memory a file starts as text, so only `encodings` can give it other bytes than UTF-8.
@pytest.mark.parametrize(
    "case", [c for c in CASES if ("encoding" in c.values[0]) == ("options" in c.values[0])]
)
def test_a_case_in_memory(case):
    workspace = Workspace.in_memory(case["files"], **case.get("options", {}))
    assert run_case(workspace, case) == workspace.files()


def test_a_read_gives_what_an_edit_needs(holding):
    workspace = holding({"d/a.txt": "\ufeff🐙 one\r\ntwo\r\n"})
    window = workspace.read_file(Path("./d//a.txt"), start_line=2)
    assert (window.path, window.text, window.offset) == ("d/a.txt", "two\r\n", 7)
    assert window.sha256 == sha("\ufeff🐙 one\r\ntwo\r\n")
    receipt = workspace.edit_file(
        "d/a.txt", [window.replace_with("2\n")], expected_sha256=window.sha256.upper()
    )
    assert receipt.files == [{"path": "d/a.txt", "action": "edited", "sha256": sha("\ufeff🐙 one\r\n2\n")}]
    workspace.edit_file("d/a.txt", [workspace.search_files("one").matches[0].replace_with("1")])
    workspace.edit_file("d/a.txt", [TextEdit(3, 4, "1", "I")], unit="utf16")
    assert texts(workspace) == {"d/a.txt": "\ufeff🐙 I\r\n2\n"}


def test_each_operation_sees_those_before_it(holding):
    workspace = holding({"a": "A\n", "b": "B\n", "c": "C\n", "f": "F\n"})
    receipt = workspace.apply(
        [
            edit("a", "A", "A1", expected_sha256=sha("A\n")),
            edit("a", "A1", "A2", expected_sha256=sha("A\n")),
            *[move("a", "t"), move("b", "a"), move("t", "b")],
            *[write("n/e/w", "x"), {"op": "edit", "path": Path("n/e/w"), "edits": [StringEdit("x", "y")]}],
            *[delete("c"), write("c/d", "D"), write("gone", ""), delete("gone")],
            *[delete("f"), write("f", "F2")],
        ]
    )
    assert texts(workspace) == {"a": "B\n", "b": "A2\n", "n/e/w": "y", "c/d": "D", "f": "F2"}
    assert [(file.moved_from, file.path, file.action) for file in receipt.files] == [
        ("a", "b", "moved"),
        ("b", "a", "moved"),
        (None, "n/e/w", "created"),
        (None, "c", "deleted"),
        (None, "c/d", "created"),
        (None, "f", "edited"),
    ]
    workspace.undo()
    assert texts(workspace) == {"a": "A\n", "b": "B\n", "c": "C\n", "f": "F\n"}
    refusal("file_not_found", workspace.list_files, "n")


def test_a_refusal_lists_the_problems_of_every_file(holding):
    files = {"many": "x", "near": "it’s open", "there": "", **{f"{n}.txt": "" for n in range(30)}}
    workspace = holding(files)
    operations = [
        {"op": "edit", "path": "many", "edits": swap("no", "") * 25},
        edit("near", "it's open", "it's shut"),
        edit("near", "shut", "builds on the one before"),
        write("fine", ""),
        write("there", ""),
        delete("../out"),
        *(edit(f"{n}.txt", "a", "b") for n in range(30)),
    ]
    error = refusal("no_match", workspace.apply, operations)
    assert [(p.operation, p.path, p.reason) for p in error.problems[:4]] == [
        (0, "many", "no_match"),
        (1, "near", "no_match"),
        (4, "there", "expected_sha256_required"),
        (5, "../out", "path_refused"),
    ]
    assert (len(error.problems), error.problem_count) == (34, 58)
    assert 'Operation 1, edit 0 of "near": ' in str(error)
    assert len(str(error)) < 4000
    assert error.problems[0].to_dict()["operation"] == 0
    assert pickle.loads(pickle.dumps(error)).problems == error.problems
    assert (texts(workspace), workspace.history().history) == (files, [])
    workspace.edit_file("near", [error.problems[1].suggestion])


@pytest.mark.parametrize(
    ("operation", "reason", "told"),
    [
        (edit("src/mian.py", "a", "b"), "file_not_found", 'The nearest path is "src/main.py"'),
        (delete("main.py"), "file_not_found", '"src/main.py"'),
        (delete("src"), "path_refused", "is a folder"),
        (delete("src/main.py/"), "path_refused", "slash"),
        (delete(""), "invalid_input", "no path"),
        (write("new/", ""), "path_refused", "slash"),
        (write("src/main.py/x", ""), "already_exists", '"src/main.py" as a folder'),
        (write("new", "", expected_sha256=sha("")), "file_not_found", "leave that out"),
        (write("new", "a\n\0"), "not_text", "line 2, column 1"),
        (write("a\0b", ""), "path_refused", "NUL"),
        (write("n" * 256, ""), "path_refused", "too long"),
        (write("~/notes", ""), "path_refused", "not expanded"),
        (write("file:///tmp/a", ""), "path_refused", "URI"),
        (write("new/.", ""), "path_refused", "slash"),
        (write("src\\new.py", ""), "path_refused", "separated by `/`"),
        (write("new.py\n", ""), "path_refused", "control character"),
        (write("src/../../x", ""), "path_refused", "outside the root"),
        (write("/etc/x", ""), "path_refused", "outside the root"),
        (write("sub/.GIT/config", ""), "path_refused", "`.git`"),
        (write(".guarded-edits/index", ""), "path_refused", "own state"),
        (move("src/main.py", "src"), "already_exists", "with its name"),
        (move("src/main.py", "./src/main.py"), "already_exists", "already"),
        (delete("src/main.py", expected_sha256="abc"), "invalid_input", "64 hex digits"),
        (delete("src/main.py", expected_sha256=sha("")), "file_changed", "Read it again"),
        (edit("binary", "a", "b"), "not_text", "NUL at line 1, column 2"),
        ({"op": "edit", "path": "binary", "edits": []}, "invalid_input", "`edits` is empty"),
        (
            {"op": "edit", "path": "binary", "edits": [{"old": "a"}]},
            "invalid_input",
            "nearest is `old_string`",
        ),
    ],
)
def test_a_refusal_names_its_path_and_cause(holding, operation, reason, told):
    files = {"src/main.py": "a\n", "binary": "a\0"}
    workspace = holding(files)
    error = refusal(reason, workspace.apply, [write("first", ""), operation])
    assert told in str(error)
    assert error.problems[0].path in (operation["path"], operation.get("to"))
    assert texts(workspace) == files


def test_a_malformed_operation_is_named(holding):
    workspace = holding({})
    for operation, told in [
        ({"op": "rename", "path": "a"}, '`op` must be one of "edit"'),
        ({"op": "move", "path": "a"}, "`to` is missing"),
        (delete("a", text=""), "`text` does not go with this `op`"),
        (write("a", 1), "`text` must be a string"),
    ]:
        assert f"In `operations[1]`: {told}" in str(
            refusal("invalid_input", workspace.apply, [write("b", ""), operation])
        )
    refusal("invalid_input", workspace.apply, [])
    refusal("limit_exceeded", workspace.apply, [delete("a")] * 100_001)


def test_a_resend_is_applied_once(holding):
    workspace = holding({"a": "1"})
    send = lambda **more: workspace.apply([edit("a", "1", "11"), write("b", "é")], command_id="one", **more)  # noqa: E731
    dry, first = send(dry_run=True), send(actor="me")
    workspace.delete_file("b")
    assert dry.to_dict() == {**first.to_dict(), "dry_run": True}
    assert send().to_dict() == {**first.to_dict(), "replayed": True}
    assert "change 1" in str(refusal("command_id_reused", workspace.delete_file, "a", command_id="one"))
    assert workspace.undo(command_id="two").change == workspace.undo(command_id="two").change == 3
    assert texts(workspace) == {"a": "11", "b": "é"}


def test_a_stale_edit_is_refused_or_rebased(holding):
    base = "".join(f"line {n}\n" for n in range(9))
    workspace = holding({"a": base})
    seen = workspace.read_file("a", start_line=8, end_line=8)
    workspace.edit_file("a", swap("line 0\n", "line 0\nline 7\n"))
    workspace.move_file("a", "b")
    stale = dict(path="b", edits=[seen.replace_with("seven\n")], expected_sha256=seen.sha256)
    error = refusal("file_changed", workspace.edit_file, **stale)
    assert "+line 7\n" in error.diff
    assert error.index is None
    workspace.edit_file(**stale, on_conflict="rebase")
    assert texts(workspace) == {"b": base.replace("line 7", "seven").replace("line 0\n", "line 0\nline 7\n")}
    assert "change 3 changed" in str(
        refusal("file_changed", workspace.edit_file, **stale, on_conflict="rebase")
    )
    unknown = {**stale, "expected_sha256": sha("?")}
    assert refusal("file_changed", workspace.edit_file, **unknown, on_conflict="rebase").diff is None


def test_undo_keeps_later_work_and_redo_brings_it_back(holding):
    workspace = holding({"a": "one\ntwo\nthree\nfour\n"})
    workspace.edit_file("a", swap("one", "1"))
    workspace.edit_file("a", swap("four", "4"))
    workspace.move_file("a", "b")
    undone = workspace.undo(1)
    assert texts(workspace) == {"b": "one\ntwo\nthree\n4\n"}
    assert "undo change 4" in str(refusal("file_changed", workspace.undo, 1))
    workspace.undo(undone.change)
    assert texts(workspace) == {"b": "1\ntwo\nthree\n4\n"}
    for _ in range(3):
        workspace.undo()
    assert texts(workspace) == {"a": "one\ntwo\nthree\nfour\n"}
    assert [entry.undoes for entry in workspace.history()] == [1, 2, 3, 4, 1, None, None, None]
    refusal("change_not_found", workspace.undo)
    assert "1 to 8" in str(refusal("change_not_found", workspace.undo, 9))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (edit("a", "one", "uno"), edit("a", "uno", "eins")),
        (edit("a", "one", "uno"), delete("a")),
        (write("b", "new"), edit("b", "new", "newer")),
        (delete("a"), write("a", "another")),
        (delete("a"), write("a/b", "")),
        (move("a", "b"), write("a", "another")),
        (move("a", "b"), move("b", "c")),
        (move("a", "b"), delete("b")),
    ],
)
def test_an_undo_that_collides_changes_nothing_until_the_later_change_is_undone(holding, first, later):
    workspace = holding({"a": "one\n"})
    workspace.apply([first, write("other", "")])
    workspace.apply([later])
    before = texts(workspace)
    refusal("file_changed", workspace.undo, 1)
    assert texts(workspace) == before
    workspace.undo(2)
    workspace.undo(1)
    assert texts(workspace) == {"a": "one\n"}


@pytest.mark.parametrize(
    "operations", [[delete("a"), move("b", "a")], [write("t", "T"), delete("a"), move("t", "a")]]
)
def test_undo_brings_back_a_file_that_another_replaced(holding, operations):
    workspace = holding({"a": "A", "b": "B"})
    workspace.apply(operations)
    replaced = texts(workspace)
    undone = workspace.undo()
    assert texts(workspace) == {"a": "A", "b": "B"}
    workspace.undo(undone.change)
    assert texts(workspace) == replaced


@pytest.mark.parametrize(
    "changes",
    [
        [[move("a", "b")], [delete("b")], [write("b", "unrelated")]],
        [[edit("a", "A", "B")], [move("a", "b")], [write("a", "B")], [delete("b")]],
        [[delete("a"), write("a/x", "")], [write("a/y", "")]],
    ],
)
def test_undo_leaves_a_file_that_only_has_the_same_name(holding, changes):
    workspace = holding({"a": "A"})
    list(map(workspace.apply, changes))
    refusal("file_changed", workspace.undo, 1, dry_run=True)


def test_a_deleted_line_comes_back_among_like_ones_after_a_save(holding):
    lines = [f"line {n} = {n * 7};\n" for n in range(30)]
    workspace = holding({"a": "".join(lines)})
    sha256 = workspace.edit_file("a", swap(lines[3], "")).files[0].sha256
    lines[10] = "BBB\n"
    workspace.write_file("a", "".join(lines[:3] + lines[4:]), expected_sha256=sha256)
    workspace.undo(1)
    assert texts(workspace) == {"a": "".join(lines)}


def test_a_hash_from_before_the_call_cannot_drop_an_earlier_operation(holding):
    operations = [edit("a", "A", "B"), write("a", "C", expected_sha256=sha("A"))]
    assert "earlier operation" in str(refusal("file_changed", holding({"a": "A"}).apply, operations))


def test_half_a_crlf_is_named(holding):
    error = refusal("no_match", holding({"a": "a \r\nb\r\n"}).edit_file, "a", swap("a \r", "x"))
    assert ("inside a CRLF" in str(error), error.problems[0].suggestion) == (True, None)


def test_an_lsp_edit_moves_and_deletes_folders(holding):
    files = {"src/.ignore": "*.o", "src/a.o": "a", "src/deep/b": "b", "old/c": "c"}
    workspace = holding(files)
    changes = [{"kind": "rename", "oldUri": "src", "newUri": "lib/new"}, {"kind": "delete", "uri": "old"}]
    refusal("path_refused", workspace.apply_lsp, {"documentChanges": changes})
    changes[1]["options"] = {"recursive": True}
    workspace.apply_lsp({"documentChanges": changes})
    assert texts(workspace) == {"lib/new/.ignore": "*.o", "lib/new/a.o": "a", "lib/new/deep/b": "b"}
    assert "lib" not in str(refusal("file_not_found", workspace.list_files, "src"))
    workspace.undo()
    assert texts(workspace) == files


def test_the_history_pages_follows_a_file_and_is_bounded(holding):
    workspace = holding({"a": "0", "z": ""}, history_changes=4, history_bytes=20_000)
    for n in range(3):
        workspace.edit_file("a", swap(str(n), str(n + 1)), actor=f"agent {n}")
    workspace.move_file("a", "d/b")
    workspace.delete_file("z")
    numbers = lambda **options: [entry.change for entry in workspace.history(**options)]  # noqa: E731
    assert [numbers(), numbers(limit=1, before=4), numbers(path="d/b"), numbers(path="d")] == [
        [5, 4, 3, 2],
        [3],
        [4, 3, 2],
        [4],
    ]
    assert workspace.history().history[2].actor == "agent 2"
    assert workspace.diff_change(3).diff.endswith("+3\n\\ No newline at end of file\n")
    refusal("change_not_found", workspace.diff_change, 1)
    workspace.write_file("big", noise(30_000))
    assert numbers() == [6]
    assert workspace.undo().change == 7


def test_git_applies_a_receipts_diff(holding, tmp_path):
    files = {"bom": "\ufeffa\r\nb\r\n", "old name": "1\n2\n3\n", "gone": "x", "same": "s", 'q"é': "q\n"}
    workspace = holding(files)
    operations = [edit("bom", "a", "A"), edit("old name", "2", "two"), move("old name", "d/new name")]
    diff = workspace.apply(
        [*operations, delete("gone"), write("empty", ""), move("same", "s"), edit('q"é', "q", "")]
    ).diff
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=fill(tmp_path / "copy", files), check=True)
    assert texts(Workspace(tmp_path / "copy")) == texts(workspace)
    assert workspace.diff_change(1).diff == diff


def test_lists_and_searches_are_sorted_paged_and_obey_ignore_files(holding):
    files = {".git/HEAD": "", ".gitignore": "*.log\nbuild/\n", "sub/.ignore": "!keep.log\n"}
    files |= dict.fromkeys(
        ["b.py", "a.py", ".env", "x.log", "build/o.py", "sub/keep.log", "sub/c.py"], "é hit\nHit\n"
    )
    workspace = holding({**files, "binary": "hit\0"})
    workspace.write_file("sub/new", "")
    paths = lambda *a, **k: [file.path for file in workspace.list_files(*a, **k)]  # noqa: E731
    assert paths() == [
        ".env",
        ".gitignore",
        "a.py",
        "b.py",
        "binary",
        "sub/.ignore",
        "sub/c.py",
        "sub/keep.log",
        "sub/new",
    ]
    assert paths(glob="*.py", after="a.py", limit=1) == ["b.py"]
    assert paths("sub", glob="!*.{py,log}") == ["sub/.ignore", "sub/new"]
    assert paths("build") == ["build/o.py"]
    assert workspace.list_files(glob="sub/*.py", limit=0) == {"total": 1, "files": []}
    assert workspace.list_files("a.py").files == [{"path": "a.py", "size": 11}]
    found = workspace.search_files("hit", ignore_case=True, limit=3)
    assert (found.total, [(m.path, m.line, m.offset) for m in found]) == (
        10,
        [(".env", 1, 2), (".env", 2, 6), ("a.py", 1, 2)],
    )
    assert workspace.search_files("^H.t$", regex=True, path="sub", glob="*.py").total == 1
    assert workspace.search_files("hit", path="x.log").total == 1
    refusal("invalid_input", workspace.search_files, "(", regex=True)
    refusal("invalid_input", workspace.list_files, glob="[a")


@pytest.mark.parametrize(
    "path", [".env", "./.ENV", "d/../.env", "d/.env", "keys/a", "KEYS/new", "cafe\u0301.txt"]
)
def test_what_is_denied_is_denied_by_any_spelling(holding, path):
    workspace = holding(
        {".env": "key", "keys/a": "key", "d/ok": "key", "café.txt": "key"}, deny=[".env", "/keys/", "café*"]
    )
    refusal("path_refused", workspace.read_file, path)
    refusal("path_refused", workspace.write_file, path, "")
    refusal("path_refused", workspace.move_file, "d/ok", path)
    assert (
        [match.path for match in workspace.search_files("key")]
        == [file.path for file in workspace.list_files()]
        == ["d/ok"]
    )
    assert ".env" not in str(refusal("file_not_found", workspace.read_file, "env"))


def test_a_read_only_workspace_still_tries_changes_out(holding):
    workspace = holding({"a": "1"}, read_only=True)
    assert "read-only" in str(refusal("path_refused", workspace.edit_file, "a", swap("1", "2")))
    assert "+2" in workspace.edit_file("a", swap("1", "2"), dry_run=True).diff
    assert texts(workspace) == {"a": "1"}


def test_the_check_sees_each_path_and_can_refuse(holding):
    seen = []

    def check(path, old, new):
        seen.append((path, old, new, workspace.read_file("a").text))
        return {"bad": "no bad words", "odd": True}.get(new) or (new == "raise" and 1 / 0) or None

    workspace = holding({"a": "1", "b": "2"}, check=check)
    workspace.apply([edit("a", "1", "one"), move("b", "c")])
    assert seen == [("a", "1", "one", "1"), ("b", "2", None, "1"), ("c", None, "2", "1")]
    error = refusal(
        "check_failed", workspace.apply, [write(word, word) for word in ["bad", "odd", "ok", "raise"]]
    )
    assert [problem.message.partition(": ")[2] for problem in error.problems] == [
        "no bad words",
        "it must return a message or None, not a bool.",
        "ZeroDivisionError: division by zero",
    ]
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert texts(workspace) == {"a": "one", "c": "2"}


def test_a_check_can_be_interrupted_and_cannot_deadlock(holding):
    def check(path, old, new):
        if path == "stop":
            raise KeyboardInterrupt
        workspace.write_file("inner", "")

    workspace = holding({}, check=check, timeout=0.01)
    with pytest.raises(KeyboardInterrupt):
        workspace.write_file("stop", "")
    assert refusal("check_failed", workspace.write_file, "a", "").__cause__.reason == "store_busy"
    assert texts(workspace) == {}


def test_exact_line_endings_can_be_asked_for(holding):
    workspace = holding({"a": "a\r\nb\r\n"}, line_endings="exact")
    refusal("no_match", workspace.edit_file, "a", swap("a\nb", ""))
    workspace.write_file("a", "c\n", expected_sha256=sha("a\r\nb\r\n"))
    assert texts(workspace) == {"a": "c\n"}


def test_an_lsp_edit_creates_renames_and_deletes(holding):
    workspace = holding({"a b.ts": "old", "c.ts": "c", "d.ts": "d"})
    uri = lambda path: (workspace.root / path).as_uri() if workspace.root else path  # noqa: E731
    span = lambda start, end: {"start": {"line": 0, "character": start}, "end": {"line": 0, "character": end}}  # noqa: E731
    changes = [
        {"kind": "create", "uri": uri("n/e.ts")},
        {
            "textDocument": {"uri": uri("n/e.ts"), "version": None},
            "edits": [{"range": span(0, 0), "newText": t} for t in "12"],
        },
        {
            "textDocument": {"uri": uri("a b.ts"), "version": 3},
            "edits": [{"range": span(0, 3), "newText": "new"}],
        },
        {"kind": "rename", "oldUri": uri("a b.ts"), "newUri": uri("c.ts"), "options": {"overwrite": True}},
        {"kind": "create", "uri": uri("c.ts"), "options": {"ignoreIfExists": True}},
        {"kind": "delete", "uri": uri("d.ts")},
        {"kind": "delete", "uri": uri("d.ts"), "options": {"ignoreIfNotExists": True}},
    ]
    refusal(
        "file_changed",
        workspace.apply_lsp,
        {"documentChanges": changes},
        expected_sha256={uri("d.ts"): sha("")},
    )
    refusal("already_exists", workspace.apply_lsp, {"documentChanges": [{"kind": "create", "uri": "c.ts"}]})
    refusal("path_refused", workspace.apply_lsp, {"changes": {"https://example.com/a.ts": []}})
    workspace.apply_lsp({"documentChanges": changes}, expected_sha256={uri("d.ts"): sha("d")})
    assert texts(workspace) == {"n/e.ts": "12", "c.ts": "new"}
    workspace.undo()
    assert texts(workspace) == {"a b.ts": "old", "c.ts": "c", "d.ts": "d"}


@pytest.mark.parametrize(
    "options",
    [
        {"deny": ".env"},
        {"deny": ["[a"]},
        *({"deny": [glob]} for glob in ["src\\a.py", "a//b", "a/../b", "."]),
        {"encodings": {"*": "klingon"}},
        {"check": 1},
        {"timeout": -1},
        {"line_endings": "lf"},
    ],
)
def test_a_bad_option_is_named(holding, options):
    assert f"`{next(iter(options))}`" in str(refusal("invalid_input", holding, {}, **options))


def test_a_closed_workspace_refuses(holding):
    with holding({"a": ""}) as workspace:
        pass
    refusal("store_unavailable", workspace.read_file, "a")
