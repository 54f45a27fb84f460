"""A change that stops a text from parsing is warned of, or refused."""

import subprocess

import pytest
from guarded_edits import Toolbox, Workspace
from support import COMMAND, refusal, swap
from trees import texts

# A text, a part of it, what breaks it in that part's place, and where.
BREAKS = {
    "a.py": ("é = 1\ndef f(x):\n    return x\n", "x):", "x:", "Python at line 3"),
    "a.js": ("const a = 1;\nconst b = 2;\n", "b = 2", "a = 2", "JavaScript at line 2, column 7"),
    "a.mjs": ("export const a = /b/;\n", "/b/", "/(b/", "JavaScript at line 1"),
    "b.js": ("const a = await f();\nrun(a);\n", "(a)", "(a", "JavaScript at line 2, column 6"),
    "a.cjs": ("if (a) return;\nb();\n", "b()", "b(", "JavaScript at line 2, column 3"),
    "a.jsx": ("const a = <p>\n  hi\n</p>;\n", "</p>", "</b>", "JavaScript at line 3"),
    "A.TS": ("let a = <number>b;\nlet c: string;\n", "string", "", "TypeScript at line 2, column 8"),
    "a.d.ts": ("export const a: number;\n", "number", "number[", "TypeScript at line 1"),
    "a.tsx": ("const a = (b: B) => <p>{b}</p>;\n", "{b}", "{b", "TypeScript at line 1"),
    "a.json": ('\ufeff{\r\n"é": 1, "b": 2\r\n}', "1,", "1", "JSON at line 2, column 8"),
    "a.toml": ('a = "é"\nb = 2\n', "b =", "a =", "TOML at line 2, column 1"),
    "a.yml": ("é:\n  b: 1\n  c: 2\n", "  c", "   c", "YAML at line 3, column 5"),
    "a.html": ("<p>é</p>\n<SCRIPT>\ngo(1);\n</SCRIPT>\n", "(1)", "(1", "JavaScript at line 3, column 5"),
}
PAGE = """<h1>Title</h1>
<script><%= template %>; one()</script>
<script type="module">import a from "a"; two()</script>
<script type="application/json">{"three": 3}</script>
<script type="text/template"><b>four</b></script>
<script src="a.js">five()</script>
<!-- <script>six()</script> -->
<textarea><script>seven()</script></textarea>
<script>eight()</script>
<p>End</p>
"""


@pytest.mark.parametrize("path", BREAKS)
def test_a_break_is_warned_of_or_refused(holding, path):
    text, old, new, where = BREAKS[path]
    [warning] = holding({path: text}).edit_file(path, swap(old, new), dry_run=True).warnings
    assert warning.startswith(f'"{path}" no longer parses as {where}')
    strict = holding({path: text}, syntax="refuse")
    assert where in str(refusal("check_failed", strict.edit_file, path, swap(old, new)))
    assert texts(strict) == {path: text}
    assert not holding({path: text}, syntax="off").edit_file(path, swap(old, new)).warnings


def test_only_a_new_text_or_one_that_parsed_is_judged(holding):
    workspace = holding({"a.py": "print 'a'\n", "tsconfig.json": "{}", "a.txt": "f()"}, syntax="refuse")
    assert not workspace.edit_file("a.py", swap("'a'", "('a'")).warnings
    assert not workspace.edit_file("a.txt", swap(")", "")).warnings
    assert not workspace.edit_file("tsconfig.json", swap("{", "{ // none\n")).warnings
    assert "would not parse" in str(refusal("check_failed", workspace.write_file, "new.py", "("))
    assert not workspace.write_file("new.json", "").warnings
    workspace.edit_file("a.py", swap("'a'", "'a')"))
    assert "no longer parses" in workspace.undo().warnings[0]


def test_a_change_is_judged_as_a_whole_and_replays_with_its_warning(holding):
    workspace = holding({"a.py": "f(a)\n"})
    halves = [{"op": "edit", "path": "a.py", "edits": swap(*pair)} for pair in [("(a", "([a"), ("a)", "a])")]]
    assert not workspace.apply(halves).warnings
    first, again = (workspace.edit_file("a.py", swap("]", ""), command_id="c") for _ in range(2))
    assert again.replayed
    assert again.warnings == first.warnings != []


@pytest.mark.parametrize(
    ("old", "new", "is_warned"),
    [
        *(
            (word, word + '("', word in ("two", "three", "eight"))
            for word in ["one", "two", "three", "four", "five", "six", "seven", "eight"]
        ),
        ("Title", "(", False),
        ("End", '<svg><script><![CDATA[ a() ]]></script><script href="a.js"/></svg> b c', False),
        ("End", '<script type="application/json"></script>', False),
        ("End", '<script type="text/babel" data-presets="typescript">let a: A = <b/></script>', False),
        ("eight()", "nine()", False),
        ("eight()</script>", "eight()", True),
        ("<p>End", "<script>let a, a</script><p>End", True),
        (' type="module"', "", True),
        (' type="text/template"', "", True),
    ],
)
def test_only_the_scripts_that_are_touched_are_judged(store, old, new, is_warned):
    store.save_app("a", ui=PAGE)
    sent = {"name": "a", "ui": PAGE.replace(old, new), "expected_version": 1, "command_id": "c"}
    dry = store.edit_app("a", swap(old, new), expected_version=1, dry_run=True)
    saved, replayed = store.save_app(**sent), store.save_app(**sent)
    store.restore_app("a", version=1, expected_version=2)
    edited = store.edit_app("a", swap(old, new), expected_version=3)
    assert saved.note == replayed.note == edited.note
    assert ("no longer parses" in dry.note, saved.note is not None) == (is_warned, is_warned)


def test_no_suggestion_stops_a_text_from_parsing(holding, store):
    text, patch = (
        "if a:\n\tgo(1)\n",
        "*** Begin Patch\n*** Update File: {}\n@@\n-    go(1)\n+    go(1\n*** End Patch\n",
    )
    workspace = holding({"a.py": text, "a.txt": text})
    for path, is_withheld in [("a.py", True), ("a.txt", False)]:
        for error in [
            refusal("no_match", workspace.edit_file, path, swap("    go(1)", "    go(1")),
            refusal("no_match", workspace.apply_patch, patch.format(path)),
        ]:
            assert (error.problems[0].suggestion is None, "would not parse as Python" in str(error)) == (
                is_withheld,
            ) * 2
    store.save_app("a", ui="<script>\n\tgo(1)</script>")
    error = refusal("no_match", store.edit_app, "a", swap("    go(1)", "    go(1"), expected_version=1)
    assert (error.problems[0].suggestion, "would not parse as JavaScript" in str(error)) == (None, True)


def test_a_model_and_the_command_are_told(tmp_path):
    (tmp_path / "a.py").write_text("f(a)\n")
    patch = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-f(a)\n+f(a\n"
    done = subprocess.run(
        [*COMMAND, "patch", "--root", tmp_path, "--syntax", "refuse"],
        input=patch,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "would no longer parse as Python" in done.stderr) == (1, True)
    with Workspace(tmp_path) as workspace:
        reply = Toolbox(workspace=workspace).reply("edit_file", {"path": "a.py", "edits": swap(")", "")})
    assert 'Note: "a.py" no longer parses as Python at line' in reply.text
    assert '"warn", "refuse", "off"' in str(refusal("invalid_input", Workspace, tmp_path, syntax="error"))


# The start of a text, what nests in it, the middle, and what closes one level.
NESTS = {
    "a.py": [
        ("", "(", "1", ")"),
        ("", "-", "1", ""),
        ("", "lambda:", "1", ""),
        ("a", ".b", "", ""),
        ("", '(")",', "1", ")"),
        ("1", "+1", "", ""),
    ],
    "a.js": [
        ("", "(", "1", ")"),
        ("", "[", "", "]"),
        ("", "{", "", "}"),
        ("", "!", "a", ""),
        ("", "a=>", "1", ""),
        ("", "if(a)", ";", ""),
        ("", "`${", "1", "}`"),
        ("", "<a>", "", "</a>"),
        ("/", "(", "a", ")"),
        ("", "new ", "a", ""),
        ("a", ".b", "", ""),
        ("", "a=", "1", ""),
        ("a=", "{a:", "1", "}"),
        ("", "a?b:", "c", ""),
        ("", "class a extends ", "b", "{}"),
        ("", '(")",', "1", ")"),
        ("", '["]",', "1", "]"),
        ("", 'f(")",()=>{"}";', "1", "})"),
        ("a=", '{"}":', "1", "}"),
    ],
    "a.ts": [
        ("let a:", "A<", "B", ">"),
        ("let a:", "keyof ", "B", ""),
        ("let a:", "(", "B", ")"),
        ("let a:", "[", "B", "]"),
        ("a", "<a", "", ""),
        ("", "(a=", "1", ")"),
        ("", "async(", "", ")"),
        ("", "a<(b=", "1", ")"),
    ],
    "a.json": [("", "[", "", "]"), ("", '{"a":', "1", "}")],
    "a.toml": [("a=", "[", "", "]"), ("a", ".a", "=1", "")],
    "a.yml": [("", "[", "", "]"), ("", "- ", "a", ""), ("", "? ", "a", "")],
}


@pytest.mark.parametrize("depth", [40, 400, 30_000, 2_000_000])
@pytest.mark.parametrize(
    ("path", "nest"), [(path, nest) for path, nests in NESTS.items() for nest in nests], ids=str
)
def test_deep_nesting_overflows_no_stack(path, nest, depth):
    start, opener, middle, closer = nest
    for text in (start + opener * depth + middle + closer * depth, start + opener * depth):
        workspace = Workspace.in_memory({path: "a=1" if path == "a.toml" else "1"})
        workspace.write_file(path, text, expected_sha256=workspace.read_file(path).sha256)
        assert workspace.files() == {path: text}
