"""`serve --approve` and the conversations of an MCP server, with the official client."""

import asyncio
import contextlib
import http.client

import pytest
from guarded_edits import AppStore
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from support import COMMAND, http_server, post, swap
from trees import fill

LINES = "".join(f"line {number}\n" for number in range(1, 31))
EDIT = "edit_file", {"path": "a", "edits": swap("line 3\n", "three\n") + swap("line 28", "28")}
READ, WRITE = ("read_file", {"path": "a"}), ("write_file", {"path": "a", "text": "new"})


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "root", {"a": LINES})


def session(transport, mode, arguments, work, answer=None):
    async def elicit(context, params):
        return answer(params)

    async def run(server):
        async with Client(server, mode=mode, elicitation_callback=answer and elicit) as client:
            return await work(client)

    with contextlib.ExitStack() as stack:
        if transport == "http":
            return asyncio.run(
                run(f"http://127.0.0.1:{stack.enter_context(http_server(*arguments)).port}/mcp")
            )
        return asyncio.run(
            run(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", *map(str, arguments)]))
        )


can_ask = pytest.mark.parametrize(
    "way", [("stdio", "legacy"), ("stdio", "auto"), ("http", "auto")], ids="-".join
)


@can_ask
def test_a_person_picks_hunks_while_the_file_changes(root, way):
    def answer(params):
        assert ("-line 3\n+three\n" in params.message, (root / "a").read_text()) == (True, LINES)
        fill(root, {"a": "mine\n" + LINES})
        first, _, _ = params.requested_schema["properties"]
        return ElicitResult(action="accept", content={first: False, "note": "Keep line 3."})

    async def work(client):
        assert not (await client.call_tool(*READ)).is_error
        return await client.call_tool(*EDIT)

    result = session(*way, ["--root", root, "--approve"], work, answer)
    assert (result.is_error, "Keep line 3." in result.content[0].text) == (False, True)
    assert (root / "a").read_text() == "mine\n" + LINES.replace("line 28", "28")


@can_ask
@pytest.mark.parametrize("action", ["decline", "cancel"])
def test_anything_but_accept_writes_nothing(root, way, action):
    result = session(
        *way,
        ["--root", root, "--approve"],
        lambda client: client.call_tool(*EDIT),
        lambda _: ElicitResult(action=action),
    )
    assert (result.is_error, "rejected" in result.content[0].text, (root / "a").read_text()) == (
        True,
        True,
        LINES,
    )


@can_ask
def test_an_app_is_saved_once_it_is_approved(tmp_path, way):
    def answer(params):
        assert "+<p>\\u{202e}" in params.message
        return ElicitResult(action="accept", content={})

    arguments = ["--store", tmp_path / "apps.db", "--approve"]
    result = session(
        *way, arguments, lambda client: client.call_tool("save_app", {"name": "a", "ui": "<p>\u202e"}), answer
    )
    assert (result.structured_content["version"], AppStore(tmp_path / "apps.db").load_app("a").ui) == (
        1,
        "<p>\u202e",
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_that_cannot_ask_is_refused(root, transport, mode):
    result = session(transport, mode, ["--root", root, "--approve"], lambda client: client.call_tool(*EDIT))
    assert (result.is_error, "cannot ask" in result.content[0].text, (root / "a").read_text()) == (
        True,
        True,
        LINES,
    )


def test_plain_http_cannot_ask(root):
    with http_server("--root", root, "--approve") as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        assert [post(connection, f"/call/{tool}", sent)[1].get("reason") for tool, sent in (READ, EDIT)] == [
            None,
            "rejected",
        ]
    assert (root / "a").read_text() == LINES


def test_an_answer_counts_only_for_its_own_call_and_in_any_process(root):
    accept = {"approval": ElicitResult(action="accept", content={})}

    def send(call, **more):
        work = lambda client: client.session.call_tool(*call, allow_input_required=True, **more)  # noqa: E731
        return session("http", "auto", ["--root", root, "--approve"], work, lambda _: None)

    state = send(EDIT).request_state
    other = "edit_file", {"path": "a", "edits": swap("line 30", "x")}
    for call, own in [(other, state), (EDIT, "forged")]:
        assert send(call, request_state=own, input_responses=accept).is_error
    assert (root / "a").read_text() == LINES
    assert not send(EDIT, request_state=state, input_responses=accept).is_error
    assert "three" in (root / "a").read_text()


@pytest.mark.parametrize("key", ["threadId", "vscode.conversationId"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_names_its_conversation_which_outlives_the_server(root, transport, key):
    def send(call, name):
        return session(
            transport, "auto", ["--root", root], lambda client: client.call_tool(*call, meta={key: name})
        )

    send(READ, "one")
    assert [send(WRITE, name).is_error for name in ("two", "one")] == [True, False]
