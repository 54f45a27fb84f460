"""An edit to a text that was just checked is parsed only in part, and gets the verdict of a full parse."""

import ast
import random
import re
import subprocess
import sys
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


@pytest.mark.parametrize(
    ("lines", "old", "new", "is_valid"),
    [
        (["z(1);", "await /a;b;c/g;"], "z(1)", "z(2)", True),
        (["await init();", "await [];"], "await init", "init", True),
        (["import.meta.url;", "await /[/]/;"], "import.meta.url", "url", True),
        (["await init();", "let y = 1;"], "let y", "let await", False),
        (["const r = await (x);", "let y = 1;"], "y = 1", "y = a ?? b || c", False),
        (["const r = await (x);", "async function f() { await g(); }"], "async ", "", False),
    ],
)
def test_typescript_is_a_module_before_its_first_export_too(lines, old, new, is_valid):
    text, workspace = "\na();\nb();\nc();\n".join([*lines, "export {};"]), Workspace.in_memory({})
    assert not workspace.write_file("a.ts", text).warnings
    assert (not workspace.edit_file("a.ts", swap(old, new)).warnings) == is_valid
    assert (not workspace.write_file("b.ts", text.replace(old, new)).warnings) == is_valid


def test_typescript_without_an_export_may_be_a_script():
    workspace = Workspace.in_memory({})
    assert not workspace.write_file("a.ts", "a();\nb();\nc();\nlet await = 1;\n").warnings
    assert not workspace.edit_file("a.ts", swap("a()", "d()")).warnings
    assert "await" in workspace.edit_file("a.ts", swap("d();", "export {};")).warnings[0]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_without_address_space_for_its_stack_a_check_is_skipped_in_silence():
    program = """if True:
        import resource, guarded_edits
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (60 << 20),) * 2)
        print(guarded_edits.Workspace.in_memory({}).write_file("a.py", "f(a)\\n" * 40_000 + "(").warnings)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_many_files_are_warned_of_in_their_order():
    names = [f"{number:02}.py" for number in range(50)]
    writes = [{"op": "write", "path": name, "text": "(" * (n % 7 == 0)} for n, name in enumerate(names)]
    warnings = Workspace.in_memory({}).apply(writes).warnings
    assert [own.split('"')[1] for own in warnings] == names[::7]
