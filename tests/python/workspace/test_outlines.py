"""Outlines, reading by symbol, and the languages that tree-sitter parses."""

import ast
import json
import random
import sysconfig
from pathlib import Path

import pytest
from guarded_edits import SymbolEdit, Toolbox, Workspace, outline
from models import Model
from support import ROOT, output, python, refusal, swap

CASES = {
    case["path"]: case
    for case in json.loads((ROOT / "tests/cases/workspace/outlines.json").read_text("utf-8"))
}
TEXTS = {path: "\n".join(case["lines"]) + "\n" for path, case in CASES.items()}
SAVED = {
    "clean": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text[:-1],
}
# A part of each text, what breaks it in that part's place, and the language's name.
BREAKS = {
    "a.go": ("Parse() {", "Parse( {", "Go"),
    "a.rs": ("fmt(&self) {}", "fmt(&self) {", "Rust"),
    "A.java": ("parse() {", "parse() { int", "Java"),
    "a.c": ("int y;", "int y; }", "C"),
    "a.h": ("(int at)", "(int at", "C++"),
    "a.cs": ("Run();", "Run()", "C#"),
    "a.rb": ("size <<1", "end", "Ruby"),
    "a.php": ("main() {}", "main() {", "PHP"),
}


def rows(symbols):
    return [f"{own.name} {own.kind} {own.start_line} {own.end_line}" for own in symbols]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("path", CASES)
def test_symbols_however_the_file_is_saved(path, saved):
    text = SAVED[saved](TEXTS[path])
    found = outline(text, path)
    assert (rows(found), found.note) == (CASES[path]["symbols"], None)
    assert Workspace.in_memory({path: text}).outline(path) == found


@pytest.mark.parametrize("path", CASES)
def test_each_symbol_is_read_and_replaced_as_its_lines(path):
    for own in outline(TEXTS[path], path):
        workspace, lines = Workspace.in_memory({path: TEXTS[path]}), TEXTS[path].splitlines(keepends=True)
        span = slice(own.start_line - 1, own.end_line)
        assert workspace.read_file(path, symbol=own.name).text == "".join(lines[span])
        if own.name != "Card":
            workspace.edit_file(path, [SymbolEdit(own.name, "")])
            del lines[span]
            assert workspace.files()[path] == "".join(lines)


def test_python_agrees_with_ast():
    def symbols(node, prefix):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + node.name, min(own.lineno for own in [node, *node.decorator_list]), node.end_lineno
            prefix += f"{node.name}."
        for child in ast.iter_child_nodes(node):
            yield from symbols(child, prefix)

    paths = sorted(Path(sysconfig.get_path("stdlib"), "asyncio").glob("*.py"))
    assert len(paths) > 20
    for path in paths:
        text = path.read_text("utf-8")
        ours = [own for own in outline(text, path) if own.kind != "variable"]
        assert [(own.name, own.start_line, own.end_line) for own in ours] == list(
            symbols(ast.parse(text), "")
        )


def test_a_name_must_choose_one_symbol():
    text = "def run(): ...\nclass A:\n    def run(s): ...\n    def go(s): ...\n    def stop(s): ...\n"
    text += "class B:\n    def go(s): ...\n"
    workspace = Workspace.in_memory(
        {"a.py": text + "def twice(): ...\n" * 2, "a.md": "# v1.2\n", "a.txt": ""}
    )
    read = lambda name, path="a.py", **more: workspace.read_file(path, symbol=name, **more).start_line  # noqa: E731
    assert [read("run"), read("A.run"), read("stop"), read("B::go")] == [1, 3, 5, 7]
    assert '"A.go" (lines 4-4), "B.go" (lines 7-7)' in str(refusal("node_ambiguous", read, "go"))
    assert '(lines 8-8), "twice" (lines 9-9). Send `start_line`' in str(
        refusal("node_ambiguous", read, "twice")
    )
    assert 'The outline has "A.stop", "run", "A"' in str(refusal("node_not_found", read, "A.stopp"))
    refusal("node_not_found", read, "2", "a.md")
    refusal("invalid_input", read, "run", end_line=2)
    assert "Go, Rust" in str(refusal("invalid_input", read, "a", "a.txt"))


@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("a.js", "function f() {} go();\n", "shares a line"),
        ("a.js", "go(); function f() {\n}\n", "shares a line"),
        ("a.js", "function f() {} /* a\nb */\n", "shares a line"),
        ("a.js", "class A {\n  f() {} #g() {}\n}\n", "shares a line"),
        ("a.py", "f = 1; g = 2\n", "shares a line"),
        ("a.rs", "fn f() {} #[test]\nfn g() {}\n", "shares a line"),
        ("a.html", "<script>function f() {}</script>\n", "shares a line"),
        ("a.js", "export const g = 1,\n  f = () => {};\n", "shares a line"),
        ("a.go", "package a\nvar f, g = 1, 2\n", "shares a line"),
        ("a.c", "typedef int g, f;\n", "shares a line"),
        ("a.cc", "QT_BEGIN_NAMESPACE\n\nA::f() {}\n", "shares a line"),
        ("a.cs", "class B {\n#if X\n  [Old]\n#endif\n  void f() {}\n}\n", "shares a line"),
        ("a.py", "def f():\n    g(\ndef h(): ...\n", "does not parse"),
        ("a.go", "package a\nfunc f() {\n\tif a {\n}\nfunc g() {}\n", "does not parse"),
        ("a.go", "package a\nfunc f() {\n\t}\n\treturn\n}\nfunc g() {}\n", "does not parse"),
        ("a.rb", "def f\n  end\n  a\nend\n", "does not parse"),
    ],
)
def test_a_symbol_whose_lines_are_not_its_own_is_not_edited(path, text, why):
    workspace = Workspace.in_memory({path: text})
    refused = refusal("node_ambiguous", workspace.edit_file, path, [SymbolEdit("f", "")])
    assert why in str(refused)
    assert why in str(refusal("node_ambiguous", workspace.move_lines, path, symbol="f", to="b"))


@pytest.mark.parametrize(
    ("path", "text", "symbols"),
    [
        ("a.md", "## 2\na\n\n---\n## 1\nb\n\n---\n", ["2 section 1 4", "1 section 5 8"]),
        (
            "a.rb",
            'def f\n  "<<~SQL" #<<~SQL\nend\ndef g\n  p "# ", <<~SQL\n    it\'s\n  SQL\nend\n',
            ["f method 1 3", "g method 4 8"],
        ),
        (
            "a.rb",
            "#!/bin/ruby\n# frozen_string_literal: true\nclass A\n  class <<Foo\n  end\nend\n",
            ["A class 3 6"],
        ),
        ("a.js", "if (x)\n  exports.f = function () {};\nbar();\n", []),
    ],
)
def test_what_only_looks_like_part_of_a_symbol(path, text, symbols):
    assert (rows(outline(text, path)), outline(text, path).note) == (symbols, None)


def test_a_symbol_away_from_an_error_is_edited():
    workspace = Workspace.in_memory({"a.go": "package a\nfunc f() {}\nfunc g() { ( }\n"})
    assert "Line 3 does not parse" in workspace.outline("a.go").note
    assert not workspace.edit_file("a.go", [SymbolEdit("f", "func h() {}")]).warnings


@pytest.mark.parametrize("path", BREAKS)
def test_a_break_is_warned_of_and_but_for_c_refused(path):
    old, new, language = BREAKS[path]
    files = {path: TEXTS[path]}
    [warning] = Workspace.in_memory(files).edit_file(path, swap(old, new)).warnings
    assert f"no longer parses as {language} at line" in warning
    strict = Workspace.in_memory(files, syntax="refuse")
    assert not strict.write_file(f"new/{path}", TEXTS[path]).warnings
    if language in ("C", "C++"):
        assert strict.edit_file(path, swap(old, new)).warnings == [warning]
    else:
        refusal("check_failed", strict.edit_file, path, swap(old, new))


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("a.go", "func f() {}\n", "no `package` line"),
        ("a.go", "package a\nvar b = []int{\n\t1\n}\n", "A comma must follow"),
        ("a.go", "package a\nfunc f() {}\nreturn\n", "outside any function"),
        ("a.go", 'package a\nfunc f() {}\nimport "b"\n', "before all declarations"),
        ("a.rs", "let a = 1;\n", "outside any function"),
        ("a.rs", "fn f() {}\n/// Doc.\n", "No item follows"),
        ("A.java", "class A {}\nimport b.C;\n", "before all classes"),
        ("A.java", "class A { void f() { b + c; } }\n", "not a statement"),
        ("a.rb", "def f\nend\nend\n", "closes nothing"),
        ("a.rb", "a = <<~TEXT\n  b\n", "no end"),
        ("a.c", "int f() {\n", "as C at"),
    ],
)
def test_what_a_grammar_lets_pass_is_caught(path, text, message):
    assert message in Workspace.in_memory().write_file(path, text).warnings[0]


def test_a_file_with_errors_is_judged_by_whether_it_gains_one():
    text = "int API f(LIST(int *) a) { return 1; }\n\nint g(void) {\n  return 2;\n}\n"
    edit = lambda old, new: Workspace.in_memory({"a.c": text}).edit_file("a.c", swap(old, new)).warnings  # noqa: E731
    assert outline(text, "a.c").note
    assert (
        not edit("return 1", "return 3") + edit("return 2", "return 3") + edit("int API", "int a;\nint API")
    )
    assert "at line 4" in edit("return 2;", "return (2;")[0]
    assert not Workspace.in_memory().write_file("a.c", text).warnings


def test_no_text_crashes_a_parser_or_holds_it_up():
    """In a process of its own, since a grammar's scanner would abort."""
    code = """if True:
        import json, random, sys
        from guarded_edits import GuardedEditsError, outline
        texts, rng = json.loads(sys.argv[1]), random.Random(0)
        pieces = ['<<A', '<<~"B"', '<<<C\\n', 'A\\n', '"#{', '$"{', '$$\"\"\"{{', '"{$',
                  'R"x(', 'r##"', '#if A\\n', '#endif\\n', '%w(', '/*', '(', '{', '[', '<',
                  '"', "'", '`', '}', ')', '\\n', '\\r', '\\0', 'é', '🐙', 'a::', '> ', '# ',
                  'class A{', 'def f\\n', '<?php ', '?>']
        for path, text in texts.items():
            hard = [piece * count for piece in pieces for count in (300, 1100)]
            hard += [f"a = <<{'A' * size}\\n{'A' * size}\\n" for size in (255, 256, 1019, 1020, 1021, 5000)]
            hard += ['"#{' * depth + "<<ABCDEFGHIJ"[:size] for depth in range(200, 206) for size in range(3, 13)]
            hard += ["".join(rng.choices(rng.sample(pieces, 6), k=400)) for _ in range(40)]
            for part in hard:
                try:
                    outline(rng.choice(["", "<?php ", text[: rng.randrange(len(text))]]) + part, path)
                except GuardedEditsError as refused:
                    assert refused.reason == "limit_exceeded", (path, part[:40], refused)
        print("done")
    """
    assert output(python(code, json.dumps(TEXTS))) == "done"


def test_a_parse_that_would_take_too_long_is_given_up():
    text = "".join(random.Random(0).choices(["a<", "(", "b::", "[", ", ", "*"], k=2_000_000))
    assert "too large or too deeply nested" in str(refusal("limit_exceeded", outline, text, "a.cpp"))


def test_a_model_gets_an_outline_that_fits_and_leads_on():
    classes = "".join(
        f"class C{c}:\n" + "".join(f"    def m{m}(self):\n        pass\n" for m in range(20))
        for c in range(40)
    )
    model = Model(Workspace.in_memory({"a.py": classes}), max_characters=3000)
    whole = model.ok("read_file", path="a.py")
    assert len(whole) < 3300
    assert "Read on with start_line" in whole
    assert "1600-1640\tclass C39\n[Inner symbols are left out" in whole
    assert model.ok("read_file", path="a.py", outline=True, symbol="C1").startswith("43-44\tmethod C1.m0\n")
    assert model.ok("read_file", path="a.py", symbol="C1.m1") == "45\t    def m1(self):\n46\t        pass"
    assert "Outline" not in model.ok("read_file", path="a.py", start_line=2)
    small = Model(model.workspace, max_characters=40)
    assert small.ok("read_file", path="a.py", outline=True).endswith("send outline with start_line 83.]")
    assert (
        small.toolbox.call("read_file", {"path": "a.py", "outline": True, "start_line": 83})["symbols"][0][
            "name"
        ]
        == "C2"
    )


def test_an_apps_scripts_have_symbols(store):
    store.save_app("a", ui=TEXTS["a.html"].replace("\n", "\r\n"), skill=TEXTS["a.md"])
    toolbox = Toolbox(store, unit="utf8")
    found = toolbox.call("get_app", {"name": "a", "outline": True})
    assert [own["name"] for own in found["symbols"]] == ["render", "Card"]
    assert store.get_app("a", slot="skill", symbol="Use").text == "Use\n---\nText.\n"
    assert toolbox.call("get_app", {"name": "a", "symbol": "render"})["start_line"] == 4

    def edit(*edits):
        return toolbox.call("edit_app", {"app": "a", "expected_version": 1, "edits": edits}, call_id="c")

    assert edit({"symbol": "Card", "new_string": ""})["reason"] == "node_ambiguous"
    assert edit({"symbol": "render", "new_string": "</script>"})["reason"] == "invalid_range"
    assert edit({"start_line": 1, "end_line": 1, "new_string": ""})["reason"] == "invalid_input"
    edits = [{"symbol": "render", "new_string": "function draw() {\n}"}, *swap("é", "e")]
    assert [edit(*edits)["replayed"] for _ in range(2)] == [False, True]
    assert store.get_app("a", end_line=5).text.endswith(
        "e</h1>\r\n" + TEXTS["a.html"].split("\n")[1] + "\r\n<script>\r\nfunction draw() {\r\n}\r\n"
    )
