"""Calls as models send them: each lands where it was meant, or is refused."""

import json
import lzma
import operator
import re
import subprocess
import sys
from collections import Counter

import pytest
from dialects import wrapped
from guarded_edits import AppStore, Toolbox, Workspace
from model_calls import CASES, TOOLS, check, put
from support import ROOT, swap
from trees import fill, sha, texts, tree

REAL_CALLS = ROOT.parent / "shared" / "suites" / "real-calls.jsonl.xz"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path):
    root = put(tmp_path.resolve() / "project", case["files"])
    toolbox = Toolbox(workspace=Workspace(root, sync="normal"), tools=TOOLS)
    check(case, root, lambda *call: operator.attrgetter("text", "is_error")(toolbox.reply(*call)))


@pytest.mark.skipif(not REAL_CALLS.exists(), reason="the recorded calls in ../shared/suites are absent")
def test_real_calls_replay():
    counts = Counter()
    for number, line in enumerate(lzma.decompress(REAL_CALLS.read_bytes()).splitlines(), 1):
        case = json.loads(line)
        workspace = Workspace.in_memory(case["files"])
        toolbox = Toolbox(workspace=workspace, tools=TOOLS)
        for call in case.get("before", []):
            toolbox.reply(call["tool"], call["arguments"])
        reply, after = toolbox.reply(case["tool"], case["arguments"]), workspace.files()
        assert case["verdict"] in ("either", "refuse" if reply.is_error else "apply"), (number, reply.text)
        if reply.is_error:
            assert after == case["files"], number
        else:
            hashes = {path: sha(after[path]) if path in after else None for path in case["expected"]}
            assert hashes in (case["expected"], case.get("also")), number
        counts[case["verdict"], "refused" if reply.is_error else "applied"] += 1
    print(f"\n{counts}")


def suggested(reply):
    return {"id": re.search(r'accept_suggestion with id "(\w+)"', reply.text)[1]}


@pytest.mark.parametrize("tool", ["edit_file", "apply_patch"])
def test_taking_one_suggestion_keeps_the_others_open(holding, tool):
    text = "".join(f"def f{n}():\n\tfirst_{n}()\n\tsecond_{n}()\n\n" for n in range(4))
    workspace = holding({"a": text})
    toolbox = Toolbox(workspace=workspace, tools=TOOLS)

    def miss(n):
        old = f"    first_{n}()\n    second_{n}()\n"
        patch = f"--- a/a\n+++ b/a\n@@ -{4 * n + 2},2 +{4 * n + 2},3 @@\n     first_{n}()\n     second_{n}()\n+    more()\n"
        call = (
            {"patch": patch}
            if tool == "apply_patch"
            else {"path": "a", "edits": swap(old, old + "    more()\n")}
        )
        return suggested(toolbox.reply(tool, call))

    offers = [miss(n) for n in range(4)]
    taken = [not toolbox.reply("accept_suggestion", offers[n]).is_error for n in (0, 2, 1, 0, 1)]
    assert taken == [True, True, True, False, False]
    assert texts(workspace)["a"] == re.sub(r"(second_[012]\(\)\n)", r"\1\tmore()\n", text)
    workspace.edit_file("a", swap("f0", "theirs"))
    assert "has changed since" in toolbox.reply("accept_suggestion", offers[3]).text


def test_the_app_tools_have_the_same_guards(store):
    code = (
        "<script>\n"
        + "".join(f"function {name}() {{}}\n" for name in "abcd")
        + "</script>\n<p>it’s one</p>\n<p>we’re two</p>\n"
    )
    store.save_app("app", ui=code)
    toolbox = Toolbox(store, tools=["save_app", "edit_app", "accept_suggestion"])

    def send(tool, id, **call):
        return toolbox.reply(tool, {"name": "app", "expected_version": 1, **call}, call_id=id)

    lazy = "// ... rest of the code\n"
    assert (
        "placeholder"
        in send("save_app", "a", ui=f"<script>\nfunction a() {{ go(); }}\n{lazy}</script>\n").text
    )
    assert "placeholder" in send("edit_app", "b", edits=swap("function b() {}\nfunction c() {}\n", lazy)).text
    assert "tool call" in send("save_app", "c", ui=code + "</content>\n").text
    offers = [
        suggested(send("edit_app", old, edits=swap(old, old + "!"))) for old in ["it's one", "we're two"]
    ]
    assert [toolbox.call("accept_suggestion", offer)["version"] for offer in offers] == [2, 3]
    everywhere = [{"old_string": "function", "new_string": "async function", "replace_all": True}]
    assert "Replaced 4 places." in send("edit_app", "d", edits=everywhere, expected_version=3).text
    store.save_app("app", ui=lazy, expected_version=4)


def test_a_new_app_that_does_not_parse_gets_the_warning():
    store = AppStore(":memory:")
    notes = [store.save_app("a", ui="<script>f(</script>", command_id="one").note for _ in range(2)]
    assert all("does not parse as JavaScript" in note for note in notes)


def test_a_model_with_no_reader_is_told_of_a_change_once(holding):
    workspace = holding({})
    toolbox = Toolbox(workspace=workspace, tools=["apply_patch"])
    toolbox.reply("apply_patch", {"patch": wrapped("*** Add File: a\n+mine\n")})
    workspace.edit_file("a", swap("mine", "mine\ntheirs"))
    delete = {"patch": wrapped("*** Delete File: a\n")}
    assert [toolbox.reply("apply_patch", delete).is_error for _ in range(2)] == [True, False]


def test_a_folder_moves_with_its_empty_folders(tmp_path):
    (fill(tmp_path, {"d/e/a": "a"}) / "d/empty/too").mkdir(parents=True)
    workspace, before = Workspace(tmp_path), tree(tmp_path)
    workspace.move_file("d", "x/y")
    assert tree(tmp_path) == {"x": None} | {f"x/y{path[1:]}": content for path, content in before.items()}


def test_a_long_list_names_every_folder_and_pages_through_all():
    files = {
        f"{folder}/{n}": ""
        for folder, size in [("a", 3), ("b/c", 900), ("d", 700), ("e/f", 2)]
        for n in range(size)
    }
    toolbox = Toolbox(workspace=Workspace.in_memory(files), tools=TOOLS)
    text, seen = toolbox.reply("list_files", {}).text, set()
    assert text.splitlines()[:-1] == [
        "a/0",
        "a/1",
        "a/2",
        "b/c/ (900 files)",
        "d/ (700 files)",
        "e/f/0",
        "e/f/1",
    ]
    while more := re.search(r'after "(.*)"', text):
        seen.update(text.splitlines())
        text = toolbox.reply("list_files", {"after": more[1]}).text
    assert seen.union(text.splitlines()) >= set(files)
    view = toolbox.reply("str_replace_based_edit_tool", {"command": "view", "path": "."}).text
    assert ("./e/f/" in view, "./d/\n" in view, "Cut." in view) == (True, True, True)


@pytest.mark.parametrize(
    "hunk",
    [
        "@@\n-  x\n+  y\n",
        "@@ f{n}\n-  x\n+  y\n",
        "@@\n f{n}\n@@\n-  x\n+  y\n",
        "@@ x\n+  y\n",
        "@@\n-  x\n+  y\n@@\n-  x\n",
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_look_alike_hunks_fit_in_little_memory(hunk):
    code = f"""if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        from guarded_edits import MatchError, Workspace
        workspace = Workspace.in_memory({{"a": "".join(f"f{{n}}\\n  x\\n" for n in range(20_000))}})
        hunks = "".join({hunk!r}.format(n=n) for n in range(20_000))
        try:
            workspace.apply_patch(f"*** Begin Patch\\n*** Update File: a\\n{{hunks}}*** End Patch")
            print(workspace.files()["a"].count("y"))
        except MatchError as refusal:
            print(refusal.reason)
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert printed == ("multi_match" if hunk.startswith("@@ x") or hunk.count("-  x") > 1 else "20000")
