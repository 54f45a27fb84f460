"""Edits by line and by symbol, `move_lines`, `replace_in_files`, the search's pages, and a notebook's cells."""

import itertools
import json
import os
import random
import re

import pytest
from guarded_edits import LineEdit, SymbolEdit, Toolbox, Workspace
from models import Model, save
from support import refusal, swap
from trees import fill, sha, texts

TEN = "".join(f"line {number}\n" for number in range(1, 11))
CODE = "@cache\ndef f():\n    return 1\n\n\nclass A:\n    def g(self):\n        return 2\n"


def lines(first, last, new):
    return {"start_line": first, "end_line": last, "new_string": new}


def having_read(workspace, *paths, **options):
    model = Model(workspace, **options)
    for path in paths:
        model.ok("read_file", path=path)
    return model


def notebook(*sources):
    cells = [
        {"cell_type": "code", "metadata": {}, "source": [source], "outputs": [], "execution_count": None}
        for source in sources
    ]
    return json.dumps(
        {"cells": cells, "metadata": {"name": "old"}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


def sources(workspace):
    return ["".join(cell["source"]) for cell in json.loads(texts(workspace)["n.ipynb"])["cells"]]


@pytest.mark.parametrize(
    ("text", "edit", "after"),
    [
        ("a\nb\nc\n", lines(2, 2, "x\ny"), "a\nx\ny\nc\n"),
        ("a\nb\nc\n", lines(1, 2, ""), "c\n"),
        ("a\nb\nc\n", lines(2, 2, "\n"), "a\n\nc\n"),
        ("a\r\nb\r\nc\r\n", lines(2, 2, "x\ny\n"), "a\r\nx\r\ny\r\nc\r\n"),
        ("a\rb\rc\r", lines(2, 2, "x\ny\n"), "a\rx\ry\rc\r"),
        ("a\r\nb", lines(2, 2, "x\ny\n"), "a\r\nx\r\ny"),
        ("\ufeff🐙\nb\n", lines(2, 2, "$&"), "\ufeff🐙\n$&\n"),
    ],
)
def test_lines_are_replaced_whole(holding, text, edit, after):
    model = having_read(holding({"a": text}), "a")
    model.ok("edit_file", path="a", edits=[{**edit, "old_string": "", "symbol": None, "replace_all": False}])
    assert texts(model.workspace) == {"a": after}


def test_one_call_counts_in_one_text():
    model = having_read(Workspace.in_memory({"a.py": CODE}), "a.py")
    edits = [lines(1, 1, ""), {"symbol": "g", "new_string": "    g = 2"}, *swap("return 1", "return 3")]
    model.ok("edit_file", path="a.py", edits=edits)
    assert texts(model.workspace)["a.py"] == "def f():\n    return 3\n\n\nclass A:\n    g = 2\n"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([lines(3, 11, "")], "no line 11, since the last is 10"),
        ([lines(3, 2, "x")], "To insert"),
        ([lines(1, 3, ""), lines(3, 4, "")], "replaces line 3, as edit 0 does"),
        ([{"start_line": 3, "new_string": ""}], "in one way"),
        ([{**lines(3, 3, ""), "old_string": "line 3"}], "in one way"),
        ([lines(3, 4, "// ... rest of the code ...")], "placeholder"),
    ],
)
def test_a_wrong_range_is_refused(edits, message):
    assert message in having_read(Workspace.in_memory({"a": TEN}), "a").refused(
        "edit_file", path="a", edits=edits
    )


def test_only_lines_that_were_shown_are_replaced():
    model = Model(Workspace.in_memory({"a": TEN, "a.py": CODE, "long": "x" * 900 + "y\n"}))
    assert "not been shown lines 3 to 3" in model.refused("edit_file", path="a", edits=[lines(3, 3, "x")])
    model.ok("read_file", path="a", start_line=2, end_line=3)
    model.refused("edit_file", path="a", edits=[lines(3, 4, "x")])
    model.ok("search_files", query="line 5", context=1)
    model.ok("edit_file", path="a", edits=[lines(3, 6, "x")])
    model.ok("search_files", query="y", path="long")
    model.ok("read_file", path="long", offset=1)
    model.refused("edit_file", path="long", edits=[lines(1, 1, "")])
    model.ok("read_file", path="a.py", outline=True)
    edits = [{"symbol": "f", "new_string": "def f(): ...\n"}]
    assert "not read all of" in model.refused("edit_file", path="a.py", edits=edits)
    model.ok("read_file", path="a.py", symbol="f")
    assert 'started with "@cache"' in model.ok("edit_file", path="a.py", edits=edits)


def test_numbers_that_an_own_edit_has_shifted_are_in_doubt():
    model = having_read(Workspace.in_memory({"a": TEN}), "a")
    assert "4\ty" in model.ok("edit_file", path="a", edits=[lines(3, 3, "x\ny")])
    assert "renumbers" in model.refused("edit_file", path="a", edits=[lines(9, 9, "")])
    assert "renumbers" in model.refused("move_lines", path="a", start_line=9, end_line=9, after_line=0)
    model.ok("edit_file", path="a", edits=[lines(1, 1, "one"), lines(4, 5, "z\nfour")])
    assert texts(model.workspace)["a"].startswith("one\nline 2\nx\nz\nfour\nline 5\n")


def test_numbers_mean_what_was_seen_beside_a_person(holding):
    model = having_read(holding({"a": TEN, "a.py": CODE}), "a", "a.py", conversation="c")
    save(model.workspace, "a", "new\n" + TEN.replace("line 8", "eight"))
    resumed = Model(model.workspace, state=model.toolbox.state())
    assert "has changed" in resumed.refused("edit_file", path="a", edits=[lines(8, 9, "x")])
    resumed.ok("edit_file", path="a", edits=[lines(2, 2, "two")])
    assert texts(model.workspace)["a"].startswith("new\nline 1\ntwo\n")
    resumed.refused("edit_file", path="a", edits=[lines(10, 10, "x")])
    save(model.workspace, "a.py", CODE.replace("return 2", "return 5"))
    assert "has changed" in model.refused("edit_file", path="a.py", edits=[{"symbol": "A", "new_string": ""}])
    model.ok("move_lines", path="a.py", symbol="A", to="b.py")
    assert texts(model.workspace)["b.py"].endswith("return 5\n")


@pytest.mark.parametrize(
    ("sent", "right"),
    [
        (lines(4, 5, "line 3\nx\n"), (3, 5)),
        (lines(4, 5, "x\nline 6  "), (4, 6)),
        (lines(4, 5, "line 2\nline 3\nx\nline 6\nline 7"), (2, 7)),
    ],
)
def test_a_range_that_is_off_is_refused_with_the_right_one(sent, right):
    model = having_read(Workspace.in_memory({"a": TEN}), "a")
    save(model.workspace, "a", "new\n" + TEN)
    text = model.refused("edit_file", path="a", edits=[sent])
    assert "`start_line` {} and `end_line` {}".format(*right) in text
    model.ok("read_file", path="a")
    model.ok("accept_suggestion", id=re.search(r'id "(\w+)"', text)[1])
    after = TEN.splitlines()
    after[right[0] - 1 : right[1]] = sent["new_string"].splitlines()
    assert texts(model.workspace)["a"].splitlines() == ["new", *after]
    workspace = Workspace.in_memory({"a": TEN})
    refused = refusal("invalid_range", workspace.edit_file, "a", [sent], expected_sha256=sha(TEN))
    assert refused.problems[0].suggestion == LineEdit(*right, sent["new_string"])


def test_a_repeat_that_was_there_or_is_replaced_too_is_no_slip():
    model = having_read(Workspace.in_memory({"a": "x\n}\n}\n\nb\nc\n"}), "a")
    model.ok("edit_file", path="a", edits=[lines(1, 2, "y\n}"), lines(5, 5, "\nc"), lines(6, 6, "d")])
    assert texts(model.workspace)["a"] == "y\n}\n}\n\n\nc\nd\n"


def test_a_symbol_keeps_its_indentation_and_a_programs_lines_need_a_hash():
    workspace = Workspace.in_memory({"a.py": CODE})
    assert "indentation" in str(
        refusal("invalid_input", workspace.edit_file, "a.py", [SymbolEdit("g", "def g(s): ...")])
    )
    refusal("expected_sha256_required", workspace.edit_file, "a.py", [LineEdit(1, 1, "")])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("is_ended", [True, False])
def test_each_move_gives_what_a_list_does(ending, is_ended):
    def joined(rows, ending):
        return ending.join(rows) + ending * (is_ended and bool(rows))

    rows, others = list("abcde"), list("xyz")
    for first, last in itertools.combinations_with_replacement(range(1, 6), 2):
        moved, rest = rows[first - 1 : last], rows[: first - 1] + rows[last:]
        for to, after in [
            ("new", None),
            *(("b", at) for at in (0, 1, 3, None)),
            *((None, at) for at in (*range(6), None)),
        ]:
            files = {"a": joined(rows, ending), "b": joined(others, "\r\n")}
            workspace, at = Workspace.in_memory(files), after if after is not None else 3 if to else 5
            arguments = {"start_line": first, "end_line": last, "to": to, "after_line": after}
            if to is None and first - 1 <= at <= last:
                refusal("invalid_input", workspace.move_lines, "a", **arguments)
                continue
            workspace.move_lines("a", **arguments)
            at -= len(moved) * (to is None and at > last)
            expected = {
                "new": {"a": joined(rest, ending), "new": ending.join(moved) + ending},
                "b": {"a": joined(rest, ending), "b": joined(others[:at] + moved + others[at:], "\r\n")},
                None: {"a": joined(rest[:at] + moved + rest[at:], ending)},
            }[to]
            assert workspace.files() == files | expected, arguments
            workspace.undo()
            assert workspace.files() == files


def test_a_model_moves_by_an_outline_and_does_not_overwrite_what_it_never_read(holding):
    model = Model(
        holding({"a.py": CODE, "b.py": "x = 1\ny = 2\n", ".env": "KEY=1\n", "n.ipynb": notebook("a")})
    )
    model.refused("move_lines", path="a.py", start_line=1, end_line=3, to="b.py")
    model.ok("read_file", path="a.py", outline=True)
    assert "b.py" in model.refused("move_lines", path="a.py", symbol="f", to="b.py", after_line=1)
    model.ok("read_file", path="b.py")
    save(model.workspace, "b.py", "w = 0\nx = 1\ny = 2\n")
    model.ok("move_lines", path="a.py", start_line=1, end_line=3, to="b.py", after_line=1)
    assert texts(model.workspace)["b.py"] == "w = 0\nx = 1\n@cache\ndef f():\n    return 1\ny = 2\n"
    model.ok("move_lines", path="a.py", symbol="A", to="c.py")
    assert "not read all" in model.refused("write_file", path="c.py", text="")
    for to in (".env", "n.ipynb", "../out"):
        model.refused("move_lines", path="c.py", symbol="A", to=to)


def test_a_move_is_proposed_and_is_a_step_of_apply():
    toolbox = Toolbox(workspace=(workspace := Workspace.in_memory({"a.py": CODE})))
    proposal = toolbox.prepare("move_lines", {"path": "a.py", "symbol": "A", "to": "b.py"})
    assert [(file.path, file.action) for file in proposal.files] == [("a.py", "edited"), ("b.py", "created")]
    assert not toolbox.commit(proposal.to_dict()).is_error
    assert toolbox.reply("write_file", {"path": "b.py", "text": ""}).is_error
    back = {"op": "move_lines", "path": "b.py", "symbol": "A", "to": "a.py"}
    workspace.apply([back, {"op": "delete", "path": "b.py"}])
    assert workspace.files() == {"a.py": CODE}


@pytest.mark.parametrize("seed", range(8))
def test_a_line_edit_never_hits_another_line_than_was_shown(seed):
    """The oracle is what the replies printed: each number means the unique line that was last shown with it."""
    rng, fresh = random.Random(seed), (f"row {number:04} {sha(str(number))[:12]}" for number in range(10_000))
    model, shown, made = (
        Model(Workspace.in_memory({"a": "".join(f"{next(fresh)}\n" for _ in range(60))})),
        {},
        0,
    )
    for _ in range(300):
        rows = texts(model.workspace)["a"].splitlines()
        first = rng.randrange(1, len(rows) - 3)
        last, new = first + rng.randrange(3), [next(fresh) for _ in range(rng.randrange(5))]
        step = rng.choice(["read", "read", "search", "person", "edit", "edit", "edit", "move"])
        if step == "person":
            save(model.workspace, "a", "\n".join(rows[:first] + new + rows[last:]) + "\n")
            continue
        after = rng.randrange(len(rows))
        reply = model.toolbox.reply(
            *{
                "read": (
                    "read_file",
                    {"path": "a", "start_line": max(1, first - 15), "end_line": first + 15},
                ),
                "search": ("search_files", {"query": rows[first], "context": 2}),
                "edit": ("edit_file", {"path": "a", "edits": [lines(first, last, "\n".join(new))]}),
                "move": (
                    "move_lines",
                    {"path": "a", "start_line": first, "end_line": last, "after_line": after},
                ),
            }[step]
        )
        if step in ("edit", "move") and not reply.is_error:
            start, end, made = rows.index(shown[first]), rows.index(shown[last]) + 1, made + 1
            if step == "edit":
                assert rows[start:end] == [shown[number] for number in range(first, last + 1)]
                rows[start:end] = new
            else:
                moved, rows[start:end] = rows[start:end], []
                now = texts(model.workspace)["a"].splitlines()
                at = now.index(moved[0])
                assert (
                    at == 0
                    if after == 0
                    else shown.get(after) == rows[at - 1] or shown.get(after + 1) == rows[at]
                )
                rows[at:at] = moved
        assert texts(model.workspace)["a"].splitlines() == rows
        shown |= {
            int(number): row for number, row in re.findall(r"(?m)^(?:a.)?(\d+).(row \d+ \w+)$", reply.text)
        }
    assert made > 15


RENAME = {
    "a.py": "class Old: ...\r\nOld(OldFactory)\r\n",
    "d/b.md": "Old\n",
    "n.ipynb": notebook("x", "Old"),
    "bin": "\0Old",
}


def test_a_replacement_needs_the_count(holding):
    model = Model(holding(RENAME | {".gitignore": "out\n", "out": "Old", ".env": "Old"}))
    rename = {"query": "Old", "replacement": "$&New"}
    text = model.refused("replace_in_files", **rename)
    assert "`expected_count` 5" in text
    assert 'Words: "Old" 4, "OldFactory" 1\nFiles: "a.py" 3, "d/b.md" 1, "n.ipynb" 1' in text
    assert "is 4, not 5" in model.refused("replace_in_files", **rename, whole_word=True, expected_count=5)
    before, arguments = texts(model.workspace), {**rename, "whole_word": True, "expected_count": 4}
    replies = [model.toolbox.reply("replace_in_files", arguments, call_id="c") for _ in range(2)]
    assert "Replaced 4 places" in replies[0].text
    assert replies[1].data["replayed"]
    after = texts(model.workspace)
    assert {path for path in after if after[path] != before[path]} == {"a.py", "d/b.md", "n.ipynb"}
    assert (after["a.py"], sources(model.workspace)) == (
        "class $&New: ...\r\n$&New(OldFactory)\r\n",
        ["x", "$&New"],
    )
    model.ok("undo_change")
    assert texts(model.workspace) == before
    assert "no match" in model.refused("replace_in_files", query="old", replacement="x", glob="*.ipynb")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("query", "ours", "pythons"),
    [
        (r"(\w)=(?P<v>[^\n]*)", "${v}=$1 $$", r"\g<v>=\1 $"),
        (r"1\n", "1\n\n", "1\n\n"),
        (r"\s+$", "", ""),
        (r"^\b", r"\\n\ ", r"\\n\\ "),
    ],
)
def test_a_pattern_gives_what_pythons_does(ending, query, ours, pythons):
    text = "a=1\nb=é 🐙 \nc=3\n"
    expected, count = re.subn(query, pythons, text, flags=re.MULTILINE)
    workspace = Workspace.in_memory({"a": text.replace("\n", ending)})
    workspace.replace_in_files(query, ours, regex=True, expected_count=count)
    assert workspace.files()["a"] == expected.replace("\n", ending)


@pytest.mark.parametrize(
    ("query", "replacement", "reason"),
    [
        ("(a", "b", "invalid_input"),
        ("a)|(b", "b", "invalid_input"),
        ("(a{999}){999}{999}", "b", "invalid_input"),
        ("(a)", r"\1", "invalid_input"),
        ("(a)", r",\n", "invalid_input"),
        ("(a)", "$1b", "invalid_input"),
        ("(a)", "$&", "invalid_input"),
        ("(a)", "${2}", "invalid_input"),
        ("a", "b" * 100_000, "limit_exceeded"),
        ("b", "c", "limit_exceeded"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_replacement_writes_nothing(query, replacement, reason):
    workspace = Workspace.in_memory(files := {"a": "a " * 5000, "b": "b " * 1_000_001})
    refusal(
        reason,
        workspace.replace_in_files,
        query,
        replacement,
        regex=True,
        whole_word=True,
        expected_count=5000,
    )
    assert workspace.files() == files


def test_a_replacement_is_made_once_in_a_hard_link_and_names_what_it_cannot_read(tmp_path):
    os.link(fill(tmp_path, {"a": "x", "latin": b"\xe9 x"}) / "a", tmp_path / "b")
    receipt = Workspace(tmp_path).replace_in_files("x", "xx", expected_count=2)
    assert (tmp_path / "b").read_text() == "xx"
    assert 'Left out: "latin"' in receipt.warnings[0]


def test_a_search_has_words_context_files_and_pages(holding):
    workspace = holding({"a": TEN, "b": "line\nlines\n-line-\n"})
    model = Model(workspace)
    assert model.ok("search_files", query="line [348]", regex=True, context=1) == (
        "a-2-line 2\na:3:line 3\na:4:line 4\na-5-line 5\n--\na-7-line 7\na:8:line 8\na-9-line 9"
    )
    assert model.ok("search_files", query="line", whole_word=True, files_only=True) == "a:10\nb:2"
    assert model.ok("search_files", query="line", limit=2, offset=9).endswith("go on with offset 11.]")
    [match] = workspace.search_files("line 1\nline 2", context=2, whole_word=True)
    assert (match.before, match.after) == ([], ["line 3", "line 4"])
    for limit in range(1, 15):
        pages = [workspace.search_files("line", limit=limit)]
        while pages[-1].next_offset:
            pages.append(workspace.search_files("line", limit=limit, offset=pages[-1].next_offset))
        assert [match for page in pages for match in page] == list(workspace.search_files("line"))
    page = workspace.search_files("line", files_only=True, limit=1)
    assert (page.files, page.next_offset, page.total) == ([{"path": "a", "count": 10}], 1, 13)


def test_cells_are_replaced_added_and_removed():
    model = Model(Workspace.in_memory({"n.ipynb": notebook("a = 1", "b = 2", "c = 3")}))
    assert model.ok("read_file", path="n.ipynb", outline=True).startswith("1-2\tcode cell 0: a = 1\n3-4")
    assert [own.name for own in model.workspace.outline("n.ipynb")] == ["0", "1", "2"]
    edits = [{"symbol": "0", "new_string": ""}, {"symbol": "2", "new_string": "c = 4"}]
    assert model.ok("read_file", path="n.ipynb", symbol="0") == "1\ta = 1"
    assert "not read" in model.refused("edit_file", path="n.ipynb", edits=edits)
    model.ok("read_file", path="n.ipynb")
    assert "by `symbol`" in model.refused("edit_file", path="n.ipynb", edits=[lines(2, 2, "")])
    model.workspace.add_cell("n.ipynb", "theirs", before=0)
    model.refused("edit_file", path="n.ipynb", add_cell="code", edits=[{"symbol": "1", "new_string": "x"}])
    model.ok("edit_file", path="n.ipynb", edits=edits)
    model.ok("read_file", path="n.ipynb")
    model.ok("edit_file", path="n.ipynb", add_cell="markdown", edits=[{"symbol": "1", "new_string": "# B"}])
    model.ok("edit_file", path="n.ipynb", add_cell="code", edits=[{"symbol": None, "new_string": "d"}])
    assert sources(model.workspace) == ["theirs", "# B", "b = 2", "c = 4", "d"]
    model.ok("read_file", path="n.ipynb")
    model.workspace.edit_file("n.ipynb", swap("2", "5"), cell=2)
    assert "has changed" in model.refused(
        "edit_file", path="n.ipynb", edits=[{"symbol": "2", "new_string": ""}]
    )


def test_a_cells_index_is_in_doubt_once_an_own_edit_has_shifted_it():
    model = having_read(Workspace.in_memory({"n.ipynb": notebook(*(f"v{n}" for n in range(30)))}), "n.ipynb")
    model.ok("edit_file", path="n.ipynb", edits=[{"symbol": "1", "new_string": ""}])
    edits = [{"symbol": "25", "new_string": "new"}]
    model.refused("edit_file", path="n.ipynb", edits=edits)
    assert model.ok("read_file", path="n.ipynb", symbol="25") == "1\tv26"
    model.ok("edit_file", path="n.ipynb", edits=[*edits, {"symbol": "0", "new_string": "first"}])


@pytest.mark.parametrize(
    "change", [("class A", "@sealed\nclass A"), ("return 2\n", "return 2\n    size = 1\n")]
)
def test_a_symbol_that_a_person_has_extended_is_not_replaced(change):
    model = having_read(Workspace.in_memory({"a.py": CODE}), "a.py")
    save(model.workspace, "a.py", CODE.replace(*change))
    assert "has changed" in model.refused("edit_file", path="a.py", edits=[{"symbol": "A", "new_string": ""}])


def test_an_outline_vouches_only_for_the_numbers_that_it_gives():
    model = having_read(Workspace.in_memory({"a.py": CODE}), "a.py")
    save(model.workspace, "a.py", "import a\n" + CODE)
    model.ok("read_file", path="a.py", outline=True, symbol="f")
    model.refused("move_lines", path="a.py", start_line=6, end_line=8, to="b.py")


def test_half_a_move_is_not_committed():
    toolbox = Toolbox(workspace=(workspace := Workspace.in_memory({"a.py": CODE})))
    proposal = toolbox.prepare("move_lines", {"path": "a.py", "symbol": "A", "to": "b.py"})
    assert "whole or not at all" in toolbox.commit(proposal, hunks=[proposal.files[0].hunks[0].id]).text
    assert workspace.files() == {"a.py": CODE}


def test_what_an_undo_brings_back_has_not_been_read():
    model = Model(Workspace.in_memory({"a.py": CODE}))
    model.ok("delete_file", path="a.py")
    model.ok("undo_change")
    model.refused("edit_file", path="a.py", edits=[{"symbol": "A", "new_string": ""}])
    model.refused("write_file", path="a.py", text="")
