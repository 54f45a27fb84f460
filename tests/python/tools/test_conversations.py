"""Conversations that are saved under a name, or handed over as JSON."""

import asyncio
import json
import random
import shutil

import pytest
from guarded_edits import AppStore, Toolbox, Workspace
from support import ROOT, node, output, python, refusal, swap, through_the_pooler_too
from trees import STATE, fill, noise, texts, tree

LINES = "".join(f"line {number}\n" for number in range(1, 31))
EDITOR = "str_replace_based_edit_tool"
TOOLS = ["read_file", "edit_file", "write_file", "delete_file", "undo_change", "accept_suggestion", EDITOR]
READ, WRITE = ("read_file", {"path": "a"}), ("write_file", {"path": "a", "text": "new\n"})
INSERT = EDITOR, {"command": "insert", "path": "a", "insert_line": 10, "insert_text": "after 10\n"}
UNSAFE = [WRITE, INSERT, ("delete_file", {"path": "a"})]


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "root", {"a": LINES, "b": "it’s b\n"})


def opened(root, **options):
    return Toolbox(workspace=Workspace(root, sync="normal"), tools=TOOLS, **options)


@pytest.fixture(params=["name", "state"])
def resumed(request, root):
    """Gives a new toolbox each time, which goes on from the one before."""
    last = []

    def resume():
        state = last and json.loads(json.dumps(last.pop().state(), sort_keys=True, indent=1))
        last.append(
            opened(root, conversation="ü/../\0")
            if request.param == "name"
            else opened(root, state=state or None)
        )
        return last[0]

    return resume


def test_what_was_read_can_be_replaced(resumed, root):
    resumed().call(*READ)
    assert resumed().call(*WRITE)["ok"]
    assert (
        opened(root, conversation="other").call("write_file", {"path": "a", "text": "x"})["reason"]
        == "expected_sha256_required"
    )


def test_a_line_number_refers_to_what_was_read(resumed, root):
    resumed().call(*READ)
    fill(root, {"a": "two\nmore\n" + LINES})
    assert resumed().call(*WRITE)["reason"] == "file_changed"
    reply = resumed().call(*INSERT)
    wanted = LINES.replace("line 10\n", "line 10\nafter 10\n") if reply["ok"] else LINES
    assert (root / "a").read_text() == "two\nmore\n" + wanted


def test_a_line_number_is_rebased_over_another_conversations_change(resumed, root):
    resumed().call(*READ)
    opened(root, conversation="other").call("edit_file", {"path": "a", "edits": swap("line 2\n", "")})
    assert resumed().call(*INSERT)["ok"]
    assert "line 10\nafter 10\n" in (root / "a").read_text()


def test_undo_suggestions_and_call_ids_go_on(resumed, root):
    edit = "edit_file", {"path": "a", "edits": swap("line 30\n", "line 30\nmore\n")}
    assert not resumed().call(*edit, call_id="1")["replayed"]
    assert resumed().call(*edit, call_id="1")["replayed"]
    Workspace(root).write_file("c", "a person's")
    assert resumed().call("undo_change")["ok"]
    suggested = resumed().call("edit_file", {"path": "b", "edits": swap("it's b", "it's x")})["suggestion_id"]
    assert resumed().call("accept_suggestion", {"id": suggested})["ok"]
    assert tree(root) == {"a": LINES.encode(), "b": "it’s x\n".encode(), "c": b"a person's"}


def test_two_conversations_may_use_one_call_id(root):
    edit = "edit_file", {"path": "a", "edits": swap("line 30\n", "line 30\nmore\n")}
    assert [opened(root, conversation=name).call(*edit, call_id="0")["replayed"] for name in "ab"] == [
        False,
        False,
    ]


def test_toolboxes_with_one_name_are_one_conversation_at_once(holding):
    workspace = holding({"a": LINES})
    one, two = (Toolbox(workspace=workspace, conversation="c") for _ in range(2))
    for number in range(300):
        one.call(*READ)
        assert two.call("write_file", {"path": "a", "text": f"{number}\n"})["ok"]
        one, two = two, one


def test_node_goes_on_from_python(root):
    named, unnamed = opened(root, conversation="c"), opened(root)
    named.call(*READ), unnamed.call("read_file", {"path": "b"})
    code = """import { Toolbox, Workspace } from "guarded-edits";
        const workspace = await Workspace.open(process.argv[1]);
        await new Toolbox({ workspace, conversation: "c" }).call("write_file", { path: "a", text: "1" });
        await new Toolbox({ workspace, state: JSON.parse(process.argv[2]) }).call("write_file", { path: "b", text: "2" });"""
    output(node(code, root, json.dumps(unnamed.state())))
    assert tree(root) == {"a": b"1", "b": b"2"}


@through_the_pooler_too
def test_an_apps_suggestion_goes_on(store, location):
    tools = ["edit_app", "accept_suggestion"]
    for name in ["named", "handed"]:
        store.save_app(name, ui="<p>we’re open</p>")
        first = Toolbox(store, tools=tools, conversation="c" if name == "named" else None)
        call = {"app": name, "expected_version": 1, "edits": swap("we're open", "we're shut")}
        suggested = first.call("edit_app", call, call_id="1")["suggestion_id"]
        with AppStore(location) as again:
            options = {"conversation": "c"} if name == "named" else {"state": first.state()}
            assert not Toolbox(again, tools=tools, conversation="other").call(
                "accept_suggestion", {"id": suggested}
            )["ok"]
            assert Toolbox(again, tools=tools, **options).call("accept_suggestion", {"id": suggested})["ok"]
        assert store.load_app(name).ui == "<p>we’re shut</p>"
    assert store.verify().ok


def test_the_state_is_small_and_has_no_text(tmp_path):
    files = {
        f"src/some/folder/module_{number}.py": f"SECRET ’{number}\n" + noise(2000, number)
        for number in range(100)
    }
    toolbox = Toolbox(workspace=Workspace(fill(tmp_path, files)))
    for path in files:
        toolbox.call("read_file", {"path": path})
    assert "suggestion_id" in toolbox.call(
        "edit_file", {"path": path, "edits": swap("SECRET '99", "SECRET 'x")}
    )
    state = toolbox.state()
    assert (state["format"], len(json.dumps(state)) < 20_000, "SECRET" in json.dumps(state)) == (
        1,
        True,
        False,
    )


def must_read_again(toolbox, root):
    fill(root, {"a": "two\nmore\n" + LINES})
    for call in UNSAFE:
        reply = toolbox.reply(*call)
        assert (reply.is_error, "Read it" in reply.text) == (True, True), reply
    assert (root / "a").read_text() == "two\nmore\n" + LINES
    toolbox.call(*READ)
    assert toolbox.call(*WRITE)["ok"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: "",
        lambda state: json.dumps(state)[:-9],
        lambda state: {},
        lambda state: [1],
        lambda state: {**state, "format": 2},
        lambda state: {**state, "files": []},
        lambda state: json.loads(json.dumps(state).replace('"a"', '"b"')),
    ],
)
def test_a_damaged_state_is_not_trusted(root, damage):
    first = opened(root)
    first.call(*READ)
    must_read_again(opened(root, state=damage(first.state())), root)


@pytest.mark.parametrize("has_history", [False, True])
def test_another_historys_state_is_not_trusted(root, has_history):
    other = fill(root.parent / "other", {"a": "two\nmore\n" + LINES})
    for own in [root, other] * has_history:
        Workspace(own).write_file("c", "c")
    first = opened(other)
    first.call(*READ)
    must_read_again(opened(root, state=first.state()), root)


def test_a_state_follows_its_history_to_another_machine(root):
    first = opened(root)
    first.call("write_file", {"path": "c", "text": "c"}), first.call(*READ)
    assert opened(shutil.copytree(root, root.parent / "copy"), state=first.state()).call(*WRITE)["ok"]


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_saved_conversation_is_not_trusted(root, seed):
    opened(root, conversation="c").call(*READ)
    [saved] = (root / STATE / "conversations").glob("?" * 32)
    stored, rng = bytearray(saved.read_bytes()), random.Random(seed)
    if seed % 2:
        stored[rng.randrange(len(stored))] ^= 1 << rng.randrange(8)
    else:
        del stored[seed and rng.randrange(2, len(stored)) :]
    saved.write_bytes(stored)
    must_read_again(opened(root, conversation="c"), root)


def test_the_oldest_conversations_are_forgotten(root):
    workspace = Workspace(root, sync="normal")
    opened(root, conversation="old").call(*READ)
    for number in range(5400):
        Toolbox(workspace=workspace, conversation=str(number)).call(*READ)
    assert 5000 <= len(list((root / STATE / "conversations").iterdir())) < 5300
    assert opened(root, conversation="5399").call(*WRITE)["ok"]
    must_read_again(opened(root, conversation="old"), root)


def test_a_purge_reaches_conversations(root):
    toolbox = opened(root, conversation="c")
    toolbox.call(*READ)
    toolbox.call("edit_file", {"path": "b", "edits": swap("it’s b", "it’s SECRET")})
    suggested = toolbox.call("edit_file", {"path": "b", "edits": swap("it's SECRET", "x")})["suggestion_id"]
    Workspace(root).purge_history("b")
    assert not list((root / STATE / "conversations").glob("?" * 32))
    assert not toolbox.call("accept_suggestion", {"id": suggested})["ok"]
    must_read_again(toolbox, root)


def test_a_change_that_its_conversation_never_recorded_misplaces_nothing(root):
    """As if the process was killed between the two."""
    opened(root, conversation="c").call(*READ)
    [saved] = (root / STATE / "conversations").glob("?" * 32)
    before = saved.read_bytes()
    edit = "edit_file", {"path": "a", "edits": swap("line 2\n", "line 2\nmore\n")}
    opened(root, conversation="c").call(*edit, call_id="1")
    saved.write_bytes(before)
    assert not opened(root, conversation="c").call(*INSERT)["ok"]
    assert opened(root, conversation="c").call(*edit, call_id="1")["replayed"]
    assert opened(root, conversation="c").call("undo_change")["ok"]
    assert (root / "a").read_text() == LINES


def test_a_read_only_workspace_writes_nothing(root):
    assert Toolbox(workspace=Workspace(root, read_only=True), conversation="c").call(*READ)["ok"]
    assert not (root / STATE).exists()


def test_an_empty_name_is_refused():
    assert "empty" in str(refusal("invalid_input", Toolbox, conversation=""))


def test_awaited_calls_keep_their_order(holding):
    async def run(toolbox):
        calls = []
        for number in range(100):
            calls += [
                toolbox.areply("edit_file", {"path": "a", "edits": swap(f"<{number}>", f"<{number + 1}>")}),
                toolbox.areply(*READ),
            ]
        return await asyncio.gather(*calls)

    replies = asyncio.run(run(Toolbox(workspace=holding({"a": "<0>\n"}))))
    assert [reply.data["text"] for reply in replies[1::2]] == [f"<{number + 1}>\n" for number in range(100)]


WORKER = """
import asyncio, sys
from guarded_edits import Toolbox, Workspace
root, step, names = sys.argv[1], sys.argv[2], sys.argv[3:]
workspace, EDITOR = Workspace(root, sync="normal", timeout=120), "str_replace_based_edit_tool"

async def converse(name):
    toolbox = Toolbox(workspace=workspace, conversation=name, tools=[EDITOR, "read_file", "write_file"])
    # The earlier process read the shared file, and wrote this one.
    assert (await toolbox.acall("write_file", {"path": name, "text": step}))["ok"]
    if step != "0":
        line = int(open(f"{root}.{name}").read())
        sent = {"command": "insert", "path": "shared", "insert_line": line, "insert_text": f"{name} {step}\\n"}
        reply = await toolbox.areply(EDITOR, sent)
        assert not reply.is_error, reply.text
    lines = (await toolbox.acall("read_file", {"path": "shared"}))["text"].split("\\n")
    open(f"{root}.{name}", "w").write(str(lines.index(f"[{name}]") + 1))

async def main():
    await asyncio.gather(*map(converse, names))

asyncio.run(main())
"""


def test_fifty_conversations_in_four_processes_lose_no_write(tmp_path):
    """Each inserts at a line number that it read in another process, while the others move that line."""
    names, steps = [f"c{number}" for number in range(50)], range(5)
    root = fill(tmp_path / "root", {"shared": "".join(f"[{name}]\nend of {name}\n" for name in names)})
    for step in steps:
        random.Random(step).shuffle(order := names.copy())
        for worker in [python(WORKER, root, step, *order[at::4]) for at in range(4)]:
            output(worker)
    own = lambda name: "".join(f"{name} {step}\n" for step in steps[:0:-1])  # noqa: E731
    shared = "".join(f"[{name}]\n{own(name)}end of {name}\n" for name in names)
    assert texts(Workspace(root)) == {"shared": shared, **dict.fromkeys(names, "4")}


def test_stored_conversations_and_proposals_keep_opening(tmp_path):
    """`named` read a and changed c, `state.json` read b, and `proposal.json` changes lines 3 and 28 of a."""
    fixture = ROOT / "tests" / "fixtures" / "conversations-1"
    root = fill(tmp_path / "root", {"a": LINES, "b": "b\n", "c": "new\n"})
    shutil.copytree(fixture / "state", root / STATE)
    named, proposal = opened(root, conversation="named"), json.loads((fixture / "proposal.json").read_text())
    assert opened(root, state=(fixture / "state.json").read_text()).call(
        "write_file", {"path": "b", "text": "2"}
    )["ok"]
    assert named.call("undo_change")["ok"]
    assert not named.commit(proposal, hunks=[proposal["files"][0]["hunks"][0]["id"]]).is_error
    assert tree(root) == {"a": LINES.replace("line 3\n", "three\n").encode(), "b": b"2", "c": b"old\n"}
    assert named.call(*WRITE)["ok"]
