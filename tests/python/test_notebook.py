"""The notebook views, on a real kernel and in a real browser."""

import nbclient
import nbformat
import pandas
from guarded_edits import AppStore, Workspace, edit_text, find_text, read_window
from support import ROOT, refusal, swap

MARKUP = "</div></td></span><script>top.pwned=1</script><img src=x onerror=top.pwned=1>\"'&amp; $x$"


def views(text):
    """Every view, with `text` in each place where a user's text can stand."""
    with AppStore(":memory:") as store:
        store.save_app("a", ui=f"{text}\nend", description=text, actor=text)
        yield store.edit_app("a", swap("end", "fin"), expected_version=1, dry_run=True)
        store.edit_app("a", swap("end", text), expected_version=1)
        yield from [
            store.get_app("a"),
            store.search_app("a", text),
            store.list_apps(),
            store.app_history("a"),
            store.diff_app("a", 1),
        ]
        yield refusal("version_conflict", store.edit_app, "a", swap("a", "b"), expected_version=1)
    name, workspace = (
        text.replace("</", "<"),
        Workspace.in_memory({"a": "a"}, check=lambda path, *_: (path == "b" and text) or None),
    )
    made = workspace.write_file(name, f"{text} it’s", actor=text)
    yield from [
        made,
        workspace.read_file(name),
        workspace.search_files(text),
        workspace.history(),
        workspace.diff_change(1),
    ]
    yield refusal("no_match", workspace.edit_file, name, swap(f"{text} it's", ""))
    yield refusal("check_failed", workspace.write_file, "b", "")
    workspace.edit_file(name, swap("it’s", "it is"))
    yield refusal("file_changed", workspace.delete_file, name, expected_sha256=made.files[0].sha256)
    yield edit_text(f"{text} old", swap("old", "new"))
    yield refusal("no_match", edit_text, f"{text} it’s old", swap(f"{text} it's old", f"{text} it's new"))
    yield refusal("multi_match", edit_text, f"{text}1{text}2", swap(text, ""))
    yield refusal("node_not_found", read_window, "", node=text.replace('"', ""))


def test_markup_in_a_text_stays_text(page):
    for view in views(MARKUP):
        page.set_content(view._repr_html_())
        assert page.evaluate("[window.pwned, document.querySelectorAll('script, img').length]") == [None, 0]
        assert "<script>top.pwned=1</script>" in page.inner_text("body"), view


def test_a_preview_runs_but_cannot_reach_the_notebook(page):
    app = """"></iframe><p id=out></p><script>
        const tried = [() => top.pwned = 1, () => top.document.title, () => document.cookie, () => top.localStorage];
        const blocked = tried.filter((attempt) => { try { attempt() } catch { return true } });
        document.addEventListener("securitypolicyviolation",
            () => out.textContent = `${blocked.length} blocked, and no requests`);
        fetch("http://127.0.0.1:9/api").catch(() => {});
    </script>"""
    with AppStore(":memory:") as store:
        store.save_app("a", ui=app)
        page.set_content(store.preview("a")._repr_html_())
    page.frame_locator("iframe").get_by_text("4 blocked, and no requests").wait_for()
    assert page.evaluate("window.pwned") is None


def test_changed_words_and_invisible_characters_are_marked(page):
    page.set_content(edit_text("the quick fox\n", swap("quick", "quiet"))._repr_html_())
    assert page.locator("mark").all_inner_texts() == ["quick", "quiet"]
    page.set_content(
        refusal("no_match", edit_text, "5\u00a0kg max", swap("5 kg max", "5 kg min"))._repr_html_()
    )
    assert page.locator("mark").all_inner_texts() == ["·", "‹U+00A0›"]


def test_a_receipt_shows_each_files_diff_and_the_history_is_a_table(page):
    workspace = Workspace.in_memory({"a.py": "one\n", "b.py": "two\n", "c.py": "-- a/x\n"})
    operations = [
        {"op": "edit", "path": "a.py", "edits": swap("one", "uno")},
        {"op": "move", "path": "b.py", "to": "d/b.py"},
    ]
    page.set_content(
        workspace.apply([*operations, {"op": "delete", "path": "c.py"}], actor="me")._repr_html_()
    )
    assert page.locator("b").all_inner_texts() == ["Change 1", "a.py", "d/b.py", "c.py"]
    assert page.locator("mark").all_inner_texts() == ["one", "uno"]
    assert all(fact in page.inner_text("body") for fact in ["rename from b.py", "deleted file", "-- a/x"])
    page.set_content(workspace.history()._repr_html_())
    assert page.locator("td").all_inner_texts()[1:4:2] == ["me", "edited a.py, moved d/b.py, deleted c.py"]
    assert list(pandas.DataFrame(workspace.list_files()).path) == ["a.py", "d/b.py"]


def test_a_refusal_that_nobody_catches_is_explained_on_a_real_kernel():
    code = """from guarded_edits import Workspace
Workspace.in_memory({"a": "it’s open"}).edit_file("a", [{"old_string": "it's open", "new_string": "it's shut"}])"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    shown, error = nbclient.execute(notebook, allow_errors=True).cells[0].outputs
    assert all(
        part in shown["data"]["text/html"] for part in ["Refused: no_match", "Edit 0 of a", "send this"]
    )
    assert (error.ename, "_workspace.py" in "".join(error.traceback)) == ("MatchError", False)
    assert ".edit_file(" in "".join(error.traceback)


def test_large_results_are_cut_with_a_count():
    text = "line\n" * 10_000 + "x" * 10**6
    for view, left_out in [
        (read_window(text), "9,881 more lines"),
        (read_window(text, start_line=10_001), "999,600 more characters"),
        (find_text(text, "line"), "9,950 more rows"),
        (edit_text(text, [{**swap("line", "row")[0], "replace_all": True}]), "more lines"),
    ]:
        assert left_out in view._repr_html_()
        assert len(view._repr_html_()) < 150_000


def test_tables_load_into_pandas():
    with AppStore(":memory:") as store:
        store.save_app("a", ui="x x")
        for result, rows, unset in [
            (store.search_app("a", "x"), "matches", {}),
            (store.list_apps(), "apps", {}),
            (store.app_history("a"), "history", {"undoes": None}),
        ]:
            for source in (result, result[rows]):
                assert pandas.DataFrame(source).to_dict("records") == [
                    row | unset for row in result.to_dict()[rows]
                ]


def test_the_tour_runs_on_a_real_kernel():
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT / "examples")
    shown = "".join(
        output.get("data", {}).get("text/html", "")
        for cell in notebook.cells
        for output in cell.get("outputs", [])
    )
    for part in ["Refused: no_match", "debug.log", "Merged with", "<iframe", "Indigo", "restore"]:
        assert part in shown
    proposed = next(cell for cell in notebook.cells if "toolbox.prepare" in cell.source).outputs[0]["data"]
    assert "<mark" in proposed["text/html"]
    undone = next(cell for cell in notebook.cells if "workspace.undo" in cell.source).outputs[0]["data"]
    assert all(part in undone["text/html"] for part in ["TAX = 0.19", "def total"])


def test_a_guards_context_is_not_marked(page):
    page.set_content(edit_text("one two three", swap("two", "two and"))._repr_html_())
    assert [mark.strip() for mark in page.locator("mark").all_inner_texts()] == ["and"]
