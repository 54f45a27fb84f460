"""The patch formats' own rules. tests/cases/workspace/files.json has more, for all three languages."""

import stat
import subprocess

import pytest
from dialects import wrapped
from guarded_edits import Workspace, parse_patch
from support import refusal
from trees import fill, texts

CODE = "class A:\n    def run(self):\n        return 1\n\nclass B:\n    def run(self):\n        return 1\n"
SECOND = CODE[:-2] + "2\n"
CHANGE = "-        return 1\n+        return 2\n"


def v4a(hunks, path="f"):
    return wrapped(f"*** Update File: {path}\n{hunks}")


def diff(hunks):
    return f"--- a/f\n+++ b/f\n{hunks}"


def block(old, new, before="f\n"):
    return f"{before}<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    ("text", "patch", "after"),
    [
        (CODE, v4a(f"@@ class B:\n@@     def run(self):\n{CHANGE}"), SECOND),
        (CODE, v4a(f"@@ class B\n{CHANGE}"), SECOND),
        (CODE, v4a(f"@@ class B:\n class B:\n     def run(self):\n{CHANGE}"), SECOND),
        (CODE, v4a(f"@@\n class B:\n@@\n{CHANGE}"), SECOND),
        (CODE, v4a(f"{CHANGE}*** End of File\n"), SECOND),
        (CODE, v4a(f"@@ -7,1 +7,1 @@\n{CHANGE}"), SECOND),
        (SECOND, v4a("@@ def run(self):\n-        return 2\n+        return 1\n"), CODE),
        ("a\n\nb\n", v4a("@@\n a\n\n-b\n+B\n\n"), "a\n\nB\n"),
        ("a\nb\nc\nd\ne\n", v4a("@@\n-a\n+A\n b\n c\n@@\n b\n c\n-d\n+D\n"), "A\nb\nc\nD\ne\n"),
        ("a\nb", v4a("@@\n+c\n"), "a\nb\nc"),
        ("f\nx\ny\ng\nx\n\n", v4a("@@ f\n-x\n+X\n\n"), "f\nX\ny\ng\nx\n\n"),
        (CODE, diff(f"@@ ... @@ class B:\n{CHANGE}"), SECOND),
        ("a\n\n", diff("@@ -1 +1 @@\n-a\n+b\n\n+ changed it, as in 1 << N\n"), "b\n\n"),
        ("a\n", block("a\n", "b\n", "File: f\n"), "b\n"),
        (
            "a\n",
            f"From {'a' * 40} Mon\n\n@@ and ``` in a message\n---\ndiff --git a/f b/f\nindex 1..2\n"
            + diff("@@ -1 +1 @@\n-a\n+b\n-- \n2.3\n"),
            "b\n",
        ),
        ("a\r\nb", v4a("@@\n a\n-b\n"), "a"),
        ("a\r\nb\nc\r\n", v4a("@@\n-a\n-b\n+A\n+B\n+B2\n"), "A\r\nB\nB2\nc\r\n"),
        ("\ufeffa\n", v4a("-a\n+b\n"), "\ufeffb\n"),
        ("a\n*** End Patch\n", v4a("-a\n+b\n *** End Patch\n"), "b\n*** End Patch\n"),
        (
            "a\n",
            "Steps:\n\n  *** Begin Patch\n  *** Update File: f\n  @@\n  -a\n  +b\n  *** End Patch\n",
            "b\n",
        ),
        ("a\n", v4a("-a\n+b\n") + "And:\n" + v4a("-b\n+c\n"), "c\n"),
        (CODE, diff(f"@@ -7 +7 @@ def run(self):\n{CHANGE}"), SECOND),
        (CODE, diff(f"@@ ... @@\n class B:\n     def run(self):\n{CHANGE}"), SECOND),
        ("a\nb\nc\nd\n", diff("@@ -1,1 +1,1 @@\n-a\n+A\n b\n-c\n+C\n"), "A\nb\nC\nd\n"),
        ("a\n\nc\n", diff("@@ -1,1 +1,1 @@\n-a\n+A\n\n-c\n+C\n"), "A\n\nC\n"),
        ("a\nb\n", diff("@@ -1,9 +1,9 @@\n a\n-b\n+B\n"), "a\nB\n"),
        ("a\nb\n", diff("@@ -1,0 +2 @@\n+x\n"), "a\nx\nb\n"),
        ("a\n", diff("@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n"), "a"),
        ("a\r\nb\r\n", diff("@@ -1,2 +1,2 @@\n-a\r\n+a\n b\r\n"), "a\nb\r\n"),
        ("a\n", f"Do this:\n```diff\n{diff('@@ -1 +1 @@')}\n-a\n+b\n```\n\n- It renames `a`.\n", "b\n"),
        ("a\n", "--- f.orig\t2026-01-02 03:04:05\n+++ f\t2026-01-02 03:04:06\n@@ -1 +1 @@\n-a\n+b\n", "b\n"),
        (
            "a\nb\n",
            block("b\n", "B\n") + block("a\n", "A\n", "Then:\n") + block("B\n", "BB\n", ""),
            "A\nBB\n",
        ),
        ("a\nb\n", block("a\n", "", "**f**\n\n```text\n") + "```\n", "b\n"),
        ("a\nb\n", "```\n" + block("a\n", "A\n") + "```\n", "A\nb\n"),
        ("a\nb\n", v4a("@@\n-b\n+B\n@@\n-a\n+A\n"), "A\nB\n"),
        (CODE, v4a(f"@@ class B:\n{CHANGE}@@ class A:\n{CHANGE}"), CODE.replace("1", "2")),
        (CODE, v4a("@@\n-class A:\n+class Z:\n*** End of File\n"), CODE.replace("A", "Z")),
    ],
)
def test_a_patch_applies(holding, text, patch, after):
    workspace = holding({"f": text})
    workspace.apply_patch(patch)
    assert texts(workspace) == {"f": after}
    workspace.undo()
    assert texts(workspace) == {"f": text}


@pytest.mark.parametrize(
    ("patch", "reason", "told"),
    [
        (v4a(f"@@\n{CHANGE}"), "multi_match", '"@@ class B:" for line 7'),
        (v4a(f"@@ def run(self):\n{CHANGE}"), "multi_match", "lines 3, 7"),
        (v4a("@@ class C:\n-class A:\n+class Z:\n"), "no_match", "own lines are at line 1"),
        (v4a("@@ class B:\n-class A:\n+class Z:\n"), "no_match", "not where the hunk says"),
        (v4a("@@\n-class A:\n+class Z:\n\\ No newline at end of file\n"), "no_match", "not at the end"),
        (v4a("@@\n-class A\n+class Z\n"), "no_match", "Hunk 1"),
        (
            block("        return 1\n", "a\n") + block("        return 1\n", "b\n"),
            "multi_match",
            "unchanged lines",
        ),
        (v4a(f"@@ class B:\n{CHANGE}") + "@@\n-class A:\n*** End Patch\n", "invalid_patch", "Line 7"),
        (v4a(f"@@ class B:\n{CHANGE}") + diff("@@ -1 +0,0 @@\n-class A:\n"), "invalid_patch", "one format"),
        (v4a("@@\n-ass A:\n+ASS A:\n"), "no_match", "part of a line"),
        (
            "diff --git a/f b/f\nindex 1..2\n" + diff("@@ -1 +1 @@\n-class A:\n+class Z:\nx\n-class B:\n"),
            "invalid_patch",
            "Line 8",
        ),
        (
            "diff --git a/f b/g\nsimilarity index 60%\nrename from f\nrename to g\n",
            "invalid_patch",
            "cut off",
        ),
        (
            block("class A:\n", "x\n") + block("class B:\n", "y\n", "```py:g.py\n") + "```\n",
            "file_not_found",
            "g.py",
        ),
        (block("", "x\n", "Sure\n"), "invalid_patch", "has no file"),
        (v4a("@@\nclass A:\n+x\n"), "invalid_patch", "Line 4"),
        (v4a("@@\n class A:\n"), "invalid_patch", "change nothing"),
        (wrapped("*** Add File: f\n+x\n"), "already_exists", "delete it first"),
        (wrapped("*** Add File: g\nx\n"), "invalid_patch", 'start with "+"'),
        (wrapped("*** Add File: ../g\n+x\n"), "path_refused", "outside"),
        (diff(f"@@ -4 +4 @@\n{CHANGE}"), "multi_match", "header"),
        (diff("@@ ... @@\n+x\n"), "no_match", "nothing that says where"),
        (diff("@@ -1,4 +1,5 @@\n class A:\n+    x = 1\n"), "invalid_patch", "cut off"),
        (diff("@@ -1,3 +1,3 @@\n-class A:\n"), "invalid_patch", "cut off"),
        (diff("@@ -1,3 +1,3 @@\n-class A:\n+cla"), "invalid_patch", "cut off"),
        ("```diff\n" + diff("@@ ... @@\n-class A:\n+class Z:\n"), "invalid_patch", "never closed"),
        (diff("@@ ... @@\n-class A:\n+class Z:\nclass B:\n+x\n"), "invalid_patch", "Line 6"),
        (diff(""), "invalid_patch", "cut off"),
        ("@@ -1 +1 @@\n-a\n+b\n", "invalid_patch", "holds no patch"),
        ("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-class A:\n", "no_match", "more lines than"),
        (
            "diff --git a/i.png b/i.png\nindex 1..2 100644\nGIT binary patch\nliteral 1\n",
            "invalid_patch",
            'binary patch of "i.png"',
        ),
        ("diff --git a/l b/l\nnew file mode 120000\n", "invalid_patch", "symlink"),
        (block("        return 1\n", ""), "multi_match", "unchanged lines"),
        (block("", "x\n"), "already_exists", "exists"),
        (block("class A:\n", "x\n", ""), "invalid_patch", "has no file"),
        (
            block("class A:\n", "x\n") + block("class B:\n", "y\n", "Now in `g.py`, change this:\n"),
            "invalid_patch",
            "has no file",
        ),
        (block("class A:\n", "Title\n=======\n"), "invalid_patch", "second divider"),
        (block("class A:\n", "x\n")[:-16], "invalid_patch", "cut off"),
    ],
)
def test_a_patch_is_refused(patch, reason, told):
    error = refusal(reason, Workspace.in_memory({"f": CODE}).apply_patch, patch)
    assert told in str(error)
    assert error.patch is None


NEAR = "def a():\n\tx = “1”\n\treturn x\n\ndef b():\n\treturn 2\n"


@pytest.mark.parametrize(
    "patch",
    [
        v4a(
            '@@ def a():\n     x = "1"\n-    return x\n+    print(x)\n+    return x\n@@ def b():\n-\treturn 2\n+\treturn 3\n'
        ),
        diff(
            '@@ -2,2 +2,3 @@\n     x = "1"\n+    print(x)\n     return x\n'
            "@@ -5,2 +6,2 @@\n def b():\n-    return 2\n+    return 3\n"
        ),
        block("def b():\n    return 2\n", "def b():\n    return 3\n")
        + block('    x = "1"\n', '    x = "1"\n    print(x)\n'),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_near_miss_gives_the_patch_to_resend(patch, ending):
    workspace = Workspace.in_memory({"f": NEAR.replace("\n", ending)})
    error = refusal("no_match", workspace.apply_patch, f"Here:\n{patch}")
    assert all(problem.suggestion in error.patch and problem.cause for problem in error.problems)
    assert error.problems[0].suggestion in str(error)
    workspace.apply_patch(error.patch)
    assert workspace.files()["f"] == NEAR.replace("\treturn x", "\tprint(x)\n\treturn x").replace(
        "2", "3"
    ).replace("\n", ending)


def test_a_suggestion_is_for_the_place_after_its_anchor():
    workspace = Workspace.in_memory({"f": CODE})
    workspace.apply_patch(
        refusal("no_match", workspace.apply_patch, v4a("@@ class B:\n-\t\treturn 1\n+\t\treturn 2\n")).patch
    )
    assert workspace.files() == {"f": SECOND}


def test_a_short_new_file_is_made_with_a_warning():
    assert (
        "cut off"
        in Workspace.in_memory().apply_patch("--- /dev/null\n+++ b/n\n@@ -0,0 +1,50 @@\n+a\n").warnings[0]
    )


def test_a_patch_lists_the_problems_of_every_file_and_is_applied_once(holding):
    workspace = holding({"a": "a\n", "b": "b\n"})
    sections = ["*** Update File: a\n-x\n+y\n", "*** Add File: c\n+c\n", "*** Delete File: d\n"]
    assert [
        problem.path for problem in refusal("no_match", workspace.apply_patch, wrapped(*sections)).problems
    ] == ["a", "d"]
    sent = [workspace.apply_patch(v4a("@@\n+more\n", "a"), command_id="one").replayed for _ in range(2)]
    assert (sent, texts(workspace)) == ([False, True], {"a": "a\nmore\n", "b": "b\n"})


def test_git_may_swap_names_copy_and_put_a_file_in_a_folders_place(holding):
    def renamed(kind, old, new):
        return f"diff --git a/{old} b/{new}\nsimilarity index 100%\n{kind} from {old}\n{kind} to {new}\n"

    workspace = holding({"a": "a\n", "b": "b\n", "d/x": "x\n"})
    workspace.apply_patch(
        renamed("rename", "a", "b")
        + renamed("rename", "b", "a")
        + renamed("copy", "a", "d")
        + renamed("rename", "d/x", "x")
    )
    assert texts(workspace) == {"a": "b\n", "b": "a\n", "d": "a\n", "x": "x\n"}
    workspace.undo()
    assert texts(workspace) == {"a": "a\n", "b": "b\n", "d/x": "x\n"}


def test_a_mode_is_changed_and_undone(tmp_path):
    fill(tmp_path, {"f": "a\n"}).joinpath("f").chmod(0o640)
    workspace, patch = Workspace(tmp_path), "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n"
    assert (workspace.apply_patch(patch).diff, stat.S_IMODE((tmp_path / "f").stat().st_mode)) == (
        patch,
        0o750,
    )
    workspace.undo()
    assert stat.S_IMODE((tmp_path / "f").stat().st_mode) == 0o640


def test_what_diff_writes_for_two_folders(tmp_path):
    (
        fill(tmp_path / "old", {"same": "1\n2\n", "gone": "g\n"}),
        fill(tmp_path / "new", {"same": "1\n3", "d/new": "n\n"}),
    )
    patch = subprocess.run(
        ["diff", "-ruN", "old", "new"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    Workspace(tmp_path / "old").apply_patch(patch)
    assert texts(Workspace(tmp_path / "old")) == texts(Workspace(tmp_path / "new"))


def test_a_patch_is_parsed_without_any_file():
    patch = wrapped(
        "*** Add File: a\n+x\n",
        "*** Update File: b\n*** Move to: c\n@@ def f():\n k\n-o\n+n\n",
        "*** Delete File: d\n",
    )
    added, moved, deleted = parse_patch(patch)
    assert [(op.op, op.path, op.to) for op in (added, moved, deleted)] == [
        ("write", "a", None),
        ("move", "b", "c"),
        ("delete", "d", None),
    ]
    assert (added.text, moved.hunks) == (
        "x\n",
        [{"old": "k\no\n", "new": "k\nn\n", "anchors": ["def f():"], "line": None, "at_end": False}],
    )
    refusal("invalid_patch", parse_patch, patch, format="unified")
    refusal("invalid_input", parse_patch, patch, format="git")


def test_a_suggestion_stays_set_off_from_the_prose_after_it():
    workspace = Workspace.in_memory({"a": "\tx = 1\n"})
    patch = "--- a/a\n+++ b/a\n@@\n-    x = 1\n+    x = 2\n\nThat is all\n"
    workspace.apply_patch(refusal("no_match", workspace.apply_patch, patch).patch)
    assert workspace.files() == {"a": "\tx = 2\n"}
