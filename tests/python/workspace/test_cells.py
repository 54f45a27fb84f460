"""Notebook cells. nbformat writes the file that each change should give."""

import copy
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from support import ROOT, refusal, swap
from trees import texts

LAYOUTS = {
    "Jupyter": lambda notebook: nbformat.writes(notebook) + "\n",
    "Windows": lambda notebook: nbformat.writes(notebook).replace("\n", "\r\n"),
    "indented by 4": lambda notebook: json.dumps(
        json.loads(nbformat.writes(notebook)), indent=4, ensure_ascii=False
    ),
    "compact": lambda notebook: json.dumps(
        json.loads(nbformat.writes(notebook)), separators=",:", ensure_ascii=False
    ),
}


@pytest.fixture
def notebook():
    ran = dict(execution_count=3, outputs=[new_output("stream", text="1\n")])
    cells = [new_markdown_cell("# Título", id="top"), new_code_cell('x = "é"\nprint(1)', id="code", **ran)]
    return new_notebook(
        cells=[*cells, new_code_cell("", id="empty"), new_code_cell("print(1)", id="end", **ran)]
    )


@pytest.mark.parametrize("saved", LAYOUTS.values(), ids=LAYOUTS)
def test_only_the_cell_differs(holding, notebook, saved):
    workspace = holding({"n.ipynb": saved(notebook)})

    def check():
        text = texts(workspace)["n.ipynb"]
        nbformat.validate(json.loads(text))
        assert text == saved(notebook)

    assert workspace.read_file("n.ipynb", cell=1, start_line=2).text == "print(1)"
    workspace.edit_file("n.ipynb", swap("print(1)", 'print("\\t")\n\n'), cell="code")
    notebook.cells[1].update(source='x = "é"\nprint("\\t")\n\n', outputs=[], execution_count=None)
    check()
    workspace.edit_file("n.ipynb", [workspace.read_file("n.ipynb", cell=2).replace_with("a\nb")], cell=2)
    notebook.cells[2].source = "a\nb"
    check()
    for at in [3, 0, 1, 0]:
        workspace.remove_cell("n.ipynb", at)
        del notebook.cells[at]
        check()
    for at, before, kind in [(0, None, "code"), (0, 0, "markdown"), (2, 2, "code")]:
        workspace.add_cell("n.ipynb", "one\ntwo", cell_type=kind, before=before)
        made = json.loads(texts(workspace)["n.ipynb"])["cells"][at]["id"]
        notebook.cells.insert(
            at, {"code": new_code_cell, "markdown": new_markdown_cell}[kind]("one\ntwo", id=made)
        )
        check()


def test_a_real_notebook_keeps_every_other_byte(holding):
    text = (ROOT / "examples" / "tour.ipynb").read_text()
    workspace = holding({"n.ipynb": text})
    for index, cell in enumerate(json.loads(text)["cells"]):
        window = workspace.read_file("n.ipynb", cell=index)
        assert window.text == "".join(cell["source"])
        diff = workspace.edit_file(
            "n.ipynb", [window.replace_with("# new\n" + window.text)], cell=index, dry_run=True
        ).diff
        assert [line.strip("+ ") for line in diff.splitlines()[3:] if line[0] in "+-"] == ['"# new\\n",']


def test_an_old_notebook_gets_no_ids_and_keeps_a_source_as_one_string(holding):
    cell = {"cell_type": "markdown", "metadata": {}, "source": "a\nb"}
    workspace = holding(
        {"n.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2})}
    )
    workspace.apply(
        [
            {"op": "add_cell", "path": "n.ipynb", "text": "c"},
            {"op": "edit", "path": "n.ipynb", "cell": 0, "edits": swap("b", "B")},
        ]
    )
    made = json.loads(texts(workspace)["n.ipynb"])
    nbformat.validate(copy.deepcopy(made))
    assert (made["cells"][0]["source"], "id" in made["cells"][1]) == ("a\nB", False)


def test_a_stale_edit_follows_its_cell(holding, notebook):
    workspace = holding({"n.ipynb": nbformat.writes(notebook)})
    stale = dict(cell=3, expected_sha256=workspace.read_file("n.ipynb").sha256, on_conflict="rebase")
    workspace.add_cell("n.ipynb", "print(1)", before="end")
    workspace.edit_file("n.ipynb", swap("1", "2"), **stale)
    assert [workspace.read_file("n.ipynb", cell=cell).text for cell in [3, "end"]] == ["print(1)", "print(2)"]
    workspace.remove_cell("n.ipynb", "end")
    refusal("file_changed", workspace.edit_file, "n.ipynb", swap("1", "3"), **stale)


def test_a_cell_that_is_not_there_is_named(holding, notebook):
    workspace = holding({"n.ipynb": nbformat.writes(notebook), "a.py": "x"})
    assert '0 to 3, or an id: "top", "code"' in str(
        refusal("node_not_found", workspace.read_file, "n.ipynb", cell=4)
    )
    assert "not a notebook" in str(
        refusal("invalid_input", workspace.edit_file, "a.py", swap("x", "y"), cell=0)
    )
    assert "index from 0" in str(refusal("invalid_input", workspace.remove_cell, "n.ipynb", -1))


def test_an_index_is_of_one_state_of_the_notebook(holding, notebook):
    workspace = holding({"n.ipynb": nbformat.writes(notebook)})
    removal = {
        "op": "remove_cell",
        "path": "n.ipynb",
        "expected_sha256": workspace.read_file("n.ipynb").sha256,
    }
    refusal("file_changed", workspace.apply, [{**removal, "cell": cell} for cell in [0, 1]])
    assert "cell 0 has" in str(
        refusal("no_match", workspace.edit_file, "n.ipynb", swap("Título", ""), cell=2)
    )
    assert "`cell`" in str(refusal("no_match", workspace.edit_file, "n.ipynb", swap('"é"\nprint', "")))
    workspace.apply([{**removal, "cell": cell} for cell in ["top", "code"]])
