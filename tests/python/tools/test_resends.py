"""Whose work a call is, and whether it was made already."""

import asyncio
import contextvars
import http.client
import re
import subprocess

import pytest
from guarded_edits import Toolbox, Workspace
from mcp import Client, StdioServerParameters
from support import COMMAND, http_server, post, swap
from trees import fill, texts

ADD = {"path": "a", "edits": swap("import os\n", "import os\nimport sys\n")}
FILLER = "".join(f"line {n}\n" for n in range(9))


def save(workspace, text):
    workspace.write_file("a", text, expected_sha256=workspace.read_file("a").sha256)


@pytest.mark.parametrize("call_id", [None, "call_0"])
def test_a_repeat_is_made_only_if_the_first_is_gone(holding, call_id):
    workspace = holding({"a": "import os\n"})
    toolbox = Toolbox(workspace=workspace)
    for take_away in [lambda: None, lambda: save(workspace, "import os\n"), workspace.undo]:
        take_away()
        replies = [toolbox.reply("edit_file", ADD, call_id=call_id).text for _ in range(2)]
        assert ["not made again" in reply for reply in replies] == [False, True]
        assert texts(workspace) == {"a": "import os\nimport sys\n"}


def test_a_call_id_that_comes_in_every_turn(holding):
    workspace = holding({"a": "red"})
    toolbox = Toolbox(workspace=workspace)
    for old, new in [("red", "blue"), ("blue", "red")] * 3:
        toolbox.reply("edit_file", {"path": "a", "edits": swap(old, new)}, call_id="call_0")
        assert texts(workspace) == {"a": new}
    for path in "bc":
        toolbox.reply("write_file", {"path": path, "text": ""}, call_id="call_0")
        toolbox.reply("undo_change", {}, call_id="call_0"), toolbox.reply("undo_change", {}, call_id="call_0")
        assert texts(workspace) == {"a": "red"}


def test_a_late_resend_is_not_made_again_and_one_in_doubt_is_refused_once(holding):
    workspace = holding({"a": "import os\n" + FILLER})
    toolbox = Toolbox(workspace=workspace)
    toolbox.reply("edit_file", ADD, call_id="c")
    save(workspace, "import os\nimport sys\n" + FILLER + "more\n")
    assert "not made again" in toolbox.reply("edit_file", ADD, call_id="c").text
    save(workspace, "import os\nimport re\n" + FILLER)
    assert [toolbox.reply("edit_file", ADD, call_id="c").is_error for _ in range(2)] == [True, False]
    assert texts(workspace)["a"].count("sys") == 1


TWO = "*** Begin Patch\n*** Update File: a\n-import os\n+import re\n*** {}\n+new\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments", "meanwhile"),
    [
        ("write_file", {"path": "a", "text": "new\n" + FILLER}, "echo DEBUG >> a"),
        ("apply_patch", {"patch": TWO.format("Update File: d/b")}, "echo old > d/b"),
        ("apply_patch", {"patch": TWO.format("Add File: c")}, "rm c"),
        ("apply_patch", {"patch": "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n"}, "chmod 644 a"),
        (
            "edit_file",
            {"path": "a", "edits": [{**swap("import", "use")[0], "replace_all": True}]},
            "echo import >> a",
        ),
        ("move_file", {"path": "a", "to": "c"}, "rm c"),
        ("delete_file", {"path": "d", "recursive": True}, "mkdir d"),
    ],
)
@pytest.mark.parametrize("call_id", [None, "call_0"])
def test_a_change_that_stands_only_in_part_answers_no_call(tmp_path, tool, arguments, meanwhile, call_id):
    workspace = Workspace(fill(tmp_path, {"a": "import os\n" + FILLER, "d/b": "old\n"}))
    toolbox = Toolbox(workspace=workspace, tools=["read_file", tool])
    toolbox.reply("read_file", {"path": "a"})
    assert not toolbox.reply(tool, arguments, call_id=call_id).is_error
    subprocess.run(meanwhile, shell=True, cwd=tmp_path, check=True)
    assert "not made again" not in toolbox.reply(tool, arguments, call_id=call_id).text


def test_a_command_id_answers_even_after_an_undo(holding):
    workspace = holding({"a": "import os\n"})
    Toolbox(workspace=workspace).call("edit_file", {**ADD, "command_id": "c"}), workspace.undo()
    assert Toolbox(workspace=workspace).call("edit_file", {**ADD, "command_id": "c"})["replayed"]


def test_an_app_is_never_said_to_be_written_when_it_is_not(store):
    def send(tool, **arguments):
        return Toolbox(store).reply(tool, arguments, call_id="call_0")

    for version in [1, 3, 5]:
        assert not any(send("save_app", name="a", ui="red").is_error for _ in range(2))
        store.delete_app("a", expected_version=version)
    edit = dict(
        app="a", edits=swap("red", "blue"), expected_version=store.save_app("a", ui="red " + FILLER).version
    )
    send("edit_app", **edit)
    store.edit_app("a", swap("line 8", "last"), expected_version=8)
    assert not send("edit_app", **edit).is_error
    store.undo_app("a", 8)
    assert send("edit_app", **edit).is_error


def test_an_undo_without_a_number_takes_only_the_models_own(holding):
    workspace = holding({})
    workspace.write_file("report", "theirs")
    assert "by its number" in Toolbox(workspace=workspace).reply("undo_change", {}).text
    assert texts(workspace) == {"report": "theirs"}


def test_check_sees_the_callers_context():
    user, seen = contextvars.ContextVar("user"), []
    toolbox = Toolbox(workspace=Workspace.in_memory(check=lambda *_: seen.append(user.get())))

    async def write(name):
        user.set(name)
        await toolbox.areply("write_file", {"path": name, "text": ""})

    asyncio.run(write("a")), asyncio.run(write("b"))
    assert seen == ["a", "b"]


def test_nothing_is_assumed_of_clients_that_cannot_be_told_apart(tmp_path):
    async def run(url):
        async with Client(url) as one, Client(url) as other:

            async def say(client, tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            tools = {tool.name: tool for tool in (await one.list_tools()).tools}
            assert "version" in tools["write_file"].input_schema["properties"]
            assert "version" not in await say(one, "read_file", path="a", end_line=1)
            version = re.search(r"\[version (\w+)]", await say(one, "read_file", path="a"))[1]
            await say(other, "edit_file", path="a", edits=swap("two", "theirs"))
            assert "`version`" in await say(one, "write_file", path="a", text="mine")
            assert "not at that version" in await say(
                one, "write_file", path="a", text="mine", version=version
            )
            assert "number" in await say(one, "undo_change")
            assert (tmp_path / "a").read_text() == "one\ntheirs\n"
            await say(other, "undo_change", change=1)
            assert "[version " in await say(one, "write_file", path="a", text="mine", version=version)

    with http_server("--root", fill(tmp_path, {"a": "one\ntwo\n"})) as server:
        asyncio.run(run(f"http://127.0.0.1:{server.port}/mcp"))
    assert (tmp_path / "a").read_text() == "mine"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_ids_in_meta_are_used(tmp_path, transport):
    async def run(server):
        async with Client(server) as client:

            async def fails(tool, arguments, **meta):
                return (await client.call_tool(tool, arguments, meta=meta)).is_error

            for key in ["claudecode/toolUseId", "callId"]:
                await fails("edit_file", ADD, **{key: key})
                await fails("write_file", {"path": key, "text": ""})
                assert not await fails("edit_file", ADD, **{key: key})
            assert not await fails("read_file", {"path": "a"}, threadId="reader")
            calls = [
                fails("write_file", {"path": "a", "text": ""}, threadId=name) for name in ["other", "reader"]
            ]
            assert [await call for call in calls] == [True, False]

    fill(tmp_path, {"a": "import os\n"})
    if transport == "stdio":
        asyncio.run(
            run(
                StdioServerParameters(
                    command=COMMAND[0], args=[*COMMAND[1:], "serve", "--root", str(tmp_path)]
                )
            )
        )
    else:
        with http_server("--root", tmp_path) as server:
            asyncio.run(run(f"http://127.0.0.1:{server.port}/mcp"))
    assert len(Workspace(tmp_path).history().history) == 5


def test_a_batch_with_one_id_twice_runs_the_first(tmp_path):
    def call(path):
        params = {"name": "write_file", "arguments": {"path": path, "text": ""}}
        return {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}

    with http_server("--root", tmp_path) as server:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        _, replies = post(
            http.client.HTTPConnection("127.0.0.1", server.port), "/mcp", [call("a"), call("b")], **headers
        )
    assert sorted("error" in reply for reply in replies) == [False, True]
    assert texts(Workspace(tmp_path)) == {"a": ""}
