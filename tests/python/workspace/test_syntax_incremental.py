"""An edit to a text that was just checked is parsed only in part, and gets the verdict of a full parse."""

import ast
import random
import re
import sysconfig
from pathlib import Path

import pytest
from guarded_edits import Workspace
from support import ROOT, swap

SCRIPT = (ROOT / "core/src/store/page/runtime.js").read_text()
TEXTS = {
    "a.py": Path(sysconfig.get_path("stdlib"), "contextlib.py").read_text(),
    "a.cjs": SCRIPT,
    "a.ts": (ROOT / "node/lib/workspace.ts").read_text(),
    "a.html": f"<p>Text</p>\n<script>\n{SCRIPT}</script>\n<script type=module>\n{SCRIPT}</script>\n",
}


def slip(text, rng):
    lines = text.splitlines(keepends=True)
    at = rng.randrange(len(lines))
    line, cut = lines[at], rng.randrange(len(lines[at]))
    mark = rng.choice([*"(){}`'\" \n", "/*", '"""', "</script>", "<!--"])
    lines[at] = rng.choice(["", line * 2, line + rng.choice(lines), line[:cut] + mark + line[cut:]])
    return "".join(lines)


def errors(receipt):
    return [found[1] for own in receipt.warnings if (found := re.search(" parses? (as .*)", own))]


@pytest.mark.parametrize("path", TEXTS)
def test_a_chain_of_edits_is_judged_as_new_files_are(path):
    rng, workspace, text, broken = random.Random(1), Workspace.in_memory({}), TEXTS[path], 0
    assert not workspace.write_file(path, text).warnings
    for _ in range(400):
        new = slip(slip(text, rng) if rng.random() < 0.3 else text, rng)
        sha256 = workspace.read_file(path).sha256
        found = errors(workspace.write_file(path, new, expected_sha256=sha256))
        assert found == errors(Workspace.in_memory({}).write_file(path, new))
        if found:
            broken += 1
            workspace.undo()
        else:
            text = new
            if path == "a.py":
                ast.parse(text)
    assert 80 < broken < 320


@pytest.mark.parametrize(
    ("path", "first", "old", "new", "error"),
    [
        ("a.js", "let a;", "x5()", "let a", "already been declared"),
        ("a.js", "{ var a; }", "x5()", "let a", "already been declared"),
        ("a.js", "let a;", "x5()", "if (b) { var a; }", "already been declared"),
        ("a.mjs", "export { x5 };", "let x5", "let y5", "not defined"),
        ("a.mjs", "export default 1;", "x5()", "export { x1 as default }", "default"),
        ("a.cjs", "f(); g(); h();", "f();", "'use strict'; f();", "with"),
    ],
)
def test_an_edit_that_breaks_a_distant_statement_is_warned_of(path, first, old, new, error):
    lines = [f"let x{n};" if "export" in first and "x5()" not in old else f"x{n}();" for n in range(10)]
    text = "\n".join([first, *lines, "with (a) b;" * path.endswith(".cjs")]).replace("x1();", "var x1;")
    workspace = Workspace.in_memory({})
    assert not workspace.write_file(path, text).warnings
    assert error in workspace.edit_file(path, swap(old, new)).warnings[0]


def test_many_files_are_warned_of_in_their_order():
    names = [f"{number:02}.py" for number in range(50)]
    writes = [{"op": "write", "path": name, "text": "(" * (n % 7 == 0)} for n, name in enumerate(names)]
    warnings = Workspace.in_memory({}).apply(writes).warnings
    assert [own.split('"')[1] for own in warnings] == names[::7]
