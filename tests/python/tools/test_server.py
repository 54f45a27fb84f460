"""MCP and HTTP, with the official Python client and with raw requests."""

import asyncio
import contextlib
import http.client
import json
import signal
import socket
import subprocess
import time

import guarded_edits
import jsonschema
import pytest
import scripted
from guarded_edits import AppStore, GuardedEditsError, Toolbox
from mcp import Client, StdioServerParameters
from support import COMMAND, NODE_COMMAND, http_server, locked, node, output, post, script, shop, swap

LIMIT = 64 << 20
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO})


def connect(server):
    return http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)


def tool_call(id, name, arguments):
    params = f'{{"name": "{name}", "arguments": {arguments}}}'
    return f'{{"jsonrpc": "2.0", "id": {id}, "method": "tools/call", "params": {params}}}'


def over_stdio(lines, *arguments):
    done = subprocess.run(
        [*COMMAND, "serve", *arguments], input="\n".join(lines) + "\n", capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    replies = list(map(json.loads, done.stdout.split("\n")[:-1]))
    assert all(reply.get("id", 0) is not None for reply in replies if isinstance(reply, dict))
    return {"batch" if isinstance(reply, list) else reply.get("id"): reply for reply in replies}


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_fixes_a_near_miss(tmp_path, transport, mode, revision):
    async def run(server):
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            model, shown = script(), None
            with contextlib.suppress(StopIteration):
                while True:
                    name, arguments = model.send(shown)
                    jsonschema.validate(arguments, tools[name].input_schema)
                    result = await client.call_tool(name, arguments)
                    jsonschema.validate(result.structured_content, tools[name].output_schema)
                    shown = result.content[0].text
                    assert (json.loads(shown), result.is_error) == (
                        result.structured_content,
                        not json.loads(shown)["ok"],
                    )

    path = str(tmp_path / "apps.db")
    with AppStore(path) as store, shop(store):
        if transport == "stdio":
            asyncio.run(
                run(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", "--store", path]))
            )
        else:
            with http_server("--store", path) as server:
                asyncio.run(run(f"http://127.0.0.1:{server.port}/mcp"))


@pytest.mark.parametrize(
    ("start", "expected"), [(1, "ink"), (2, "ink"), (1, "\ud83d"), (-1, "ink")], ids=ascii
)
def test_every_front_end_gives_the_same_answer(start, expected):
    tool = "apply_guarded_text_edits"
    request = {
        "text": "🐙ink\0\r\n",
        "edits": [{"start": start, "end": start + 3, "expected": expected, "replacement": "$&"}],
    }
    text = json.dumps(request)
    try:
        native = {"ok": True, **guarded_edits.apply_guarded_text_edits(**request).to_dict()}
    except GuardedEditsError as error:
        native = error.to_dict()
    code = f"""import {{ applyGuardedTextEdits }} from "guarded-edits"; const {{ text, edits }} = {text};
        try {{ console.log(JSON.stringify({{ ok: true, ...applyGuardedTextEdits(text, edits) }})) }}
        catch (error) {{ console.log(JSON.stringify(error)) }}"""
    answers = [Toolbox().call(tool, request), json.loads(output(node(code)))]
    answers += [
        json.loads(subprocess.run([*command, "call", tool, text], capture_output=True).stdout)
        for command in (COMMAND, NODE_COMMAND)
    ]
    answers.append(over_stdio([INITIALIZE, tool_call(1, tool, text)])[1]["result"]["structuredContent"])
    with http_server() as server:
        answers += [post(connect(server), path, text)[1] for path in ["/call", f"/call/{tool}"]]
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        answers.append(
            post(connect(server), "/mcp", tool_call(1, tool, text), **headers)[1]["result"][
                "structuredContent"
            ]
        )
    assert answers == [native] * 8


def test_no_bad_line_ends_the_stdio_server():
    replies = over_stdio(
        [
            tool_call(1, "find_text", "{}"),
            '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
            INITIALIZE,
            "not json",
            '{"id": 2, "method": 7}',
            tool_call(3, "find_text", json.dumps({"text": "a" * LIMIT, "query": "a"})),
            json.dumps({"params": {"text": "a" * LIMIT}, "jsonrpc": "2.0", "id": 4}),
            tool_call(5, "find_text", '{"text": "a", "text": "b", "query": "a"}'),
            tool_call(6, "find_text", '{"text": "a", "query": "a"}'),
        ]
    )
    assert [replies[id]["error"]["code"] for id in [None, 2, 3, 4]] == [-32700, -32600, -32600, -32600]
    assert replies[3]["error"]["data"]["reason"] == "limit_exceeded"
    assert "twice" in replies[5]["result"]["structuredContent"]["note"]
    assert replies[6]["result"]["structuredContent"]["total"] == 1


def over_http(server, body, revision=None):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return post(
        connect(server), "/mcp", body, **headers, **{"MCP-Protocol-Version": revision} if revision else {}
    )


def test_an_unknown_tool_is_an_error_of_the_protocol():
    for name, said in [("find_txt", "the nearest is `find_text`"), ("edit_app", "needs a store")]:
        with http_server() as server:
            replies = [
                over_stdio([INITIALIZE, tool_call(1, name, "{}")])[1],
                over_http(server, tool_call(1, name, "{}"))[1],
            ]
        assert [(reply["error"]["code"], said in reply["error"]["message"]) for reply in replies] == [
            (-32602, True)
        ] * 2


@pytest.mark.parametrize("line", ["{", "7", "[]", '{"jsonrpc": "2.0", "id": null, "method": "ping"}'])
def test_a_reply_to_no_known_request_has_no_id(line):
    with http_server() as server:
        for reply in [over_stdio([INITIALIZE, line])[None], over_http(server, line)[1]]:
            assert set(reply) == {"jsonrpc", "error"}


def test_batches_work_in_the_revision_that_has_them():
    notice = '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    calls = [tool_call(1, "find_text", '{"text": "a a", "query": "a"}'), tool_call('"b"', "nothing", "{}")]
    batch = f"[{', '.join([*calls, notice, '7'])}]"
    old = INITIALIZE.replace("2025-06-18", "2025-03-26")
    with http_server() as server:
        for replies in [over_stdio([old, f"[{notice}]", batch])["batch"], over_http(server, batch)[1]]:
            by_id = {reply.get("id"): reply for reply in replies}
            assert (len(replies), by_id[1]["result"]["structuredContent"]["total"]) == (3, 2)
            assert [by_id[id]["error"]["code"] for id in ["b", None]] == [-32602, -32600]
        assert over_http(server, f"[{old}]")[1]["error"]["code"] == -32600
        for reply in [over_stdio([INITIALIZE, batch])[None], over_http(server, batch, "2025-06-18")[1]]:
            assert (reply["error"]["code"], "2025-03-26" in reply["error"]["message"]) == (-32600, True)


def test_a_batch_does_not_wait_for_a_call_that_was_cancelled(tmp_path):
    path, ping = str(tmp_path / "a.db"), '{"jsonrpc": "2.0", "id": 2, "method": "ping"}'
    cancel = '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}'
    save = tool_call(1, "save_app", '{"name": "a", "ui": "x"}')
    AppStore(path).close()
    with locked(path):
        replies = over_stdio(
            [INITIALIZE.replace("2025-06-18", "2025-03-26"), f"[{save}, {ping}]", cancel], "--store", path
        )
    assert [reply["id"] for reply in replies["batch"]] == [2]


@pytest.mark.parametrize("way", ["lines", "batch", "http"])
def test_inserts_sent_together_count_the_same_lines_and_a_later_one_counts_anew(tmp_path, way):
    editor = "str_replace_based_edit_tool"
    options = ["--root", tmp_path, "--tools", editor, "--sync", "normal"]
    with contextlib.ExitStack() as running:
        if way == "http":
            server = running.enter_context(http_server(*options))
        else:
            pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            server = running.enter_context(subprocess.Popen([*COMMAND, "serve", *options], **pipes))

        def exchange(lines):
            server.stdin.write("".join(f"{line}\n" for line in lines).encode())
            return [json.loads(server.stdout.readline()) for _ in lines]

        def together(*calls):
            lines = [tool_call(id, editor, json.dumps(call)) for id, call in enumerate(calls, 1)]
            batch = f"[{', '.join(lines)}]"
            if way == "http":
                replies = over_http(server, batch)[1]
            else:
                replies = exchange(lines) if way == "lines" else exchange([batch])[0]
            assert not any(reply["result"]["isError"] for reply in replies)

        def insert(path, line, text):
            return dict(command="insert", path=path, insert_line=line, insert_text=text)

        if way != "http":
            exchange([INITIALIZE.replace("2025-06-18", "2025-03-26")])
        for path in map(str, range(200)):
            (tmp_path / path).write_text("1\n2\n3\n4\n")
            together(dict(command="view", path=path))
            together(insert(path, 1, "a\nb\n"), insert(path, 3, "c\n"))
            together(insert(path, 4, "d\n"))
            assert (tmp_path / path).read_text().split() == [*"1ab2d3c4"]


def test_a_long_last_reply_waits_for_a_slow_reader():
    call = tool_call(1, "find_text", json.dumps({"text": "a " * 5000, "query": "a", "limit": 5000}))
    with subprocess.Popen([*COMMAND, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for line in [INITIALIZE, '{"jsonrpc": "2.0", "id": 2, "method": "ping"}']:
            server.stdin.write(f"{line}\n".encode()), server.stdin.flush()
            server.stdout.readline()
        server.stdin.write(f"{call}\n".encode()), server.stdin.close()
        # Longer than a call is given once the input has ended.
        time.sleep(16)
        assert json.loads(server.stdout.read())["result"]["structuredContent"]["total"] == 5000


def test_the_app_tools_can_count_utf16(tmp_path):
    text = "🐙" * 30_001 + " one two"
    with (
        AppStore(tmp_path / "a.db") as store,
        http_server("--store", tmp_path / "a.db", "--unit", "utf16") as server,
    ):
        store.save_app("a", ui=text)
        tools = Toolbox(store, unit="utf16")
        assert "UTF-16" in json.dumps(tools.definitions())
        first = tools.call("get_app", {"name": "a"})
        assert (first["returned"], first["next_offset"], first["total"]) == (60_000, 60_000, 60_010)
        assert "UTF-16 units 0 to 60000" in first["note"]
        assert (
            post(connect(server), "/call/get_app", {"name": "a", "offset": 60_000})[1]["text"] == "🐙 one two"
        )
        assert tools.call("get_app", {"name": "a", "offset": 1})["reason"] == "invalid_range"
        [match] = tools.call("search_app", {"name": "a", "query": "two"})["matches"]
        edit = {"offset": 60_007, "length": 3, "expect_hash": match["hash"], "new_string": "2"}
        assert (match["offset"], store.search_app("a", "two").matches[0].offset) == (60_007, 30_006)
        store.edit_app("a", swap("one", "🐙1"), expected_version=1)
        store.edit_app("a", swap("🐙1", "🐙🐙1"), expected_version=2)
        call = {"app": "a", "edits": [edit], "command_id": "c"}
        assert (
            tools.call("edit_app", {**call, "expected_version": 3})["problems"][0]["suggestion"]["offset"]
            == 60_009
        )
        call |= {"expected_version": 1, "on_conflict": "rebase"}
        assert post(connect(server), "/call/edit_app", call)[1]["version"] == 4
        assert (
            tools.call("edit_app", call)["replayed"],
            Toolbox(store).call("edit_app", call)["reason"],
        ) == (True, "command_id_reused")
        assert store.load_app("a").ui.endswith("🐙 🐙🐙1 2")


def test_http_statuses(tmp_path):
    with http_server("--store", tmp_path / "apps.db") as server:
        edit = {"app": "a", "edits": swap("y", "z"), "expected_version": 1, "command_id": "c"}
        for path, body, status in [
            ("/call/save_app", {"name": "a", "ui": "x"}, 200),
            ("/call/edit_app", edit, 409),
            ("/call/get_app", {"name": "b"}, 404),
            ("/call/nothing", {}, 404),
            ("/elsewhere", {}, 404),
            ("/call", "{", 400),
            ("/call", b"\xff", 400),
            ("/call", "a" * (LIMIT + 1), 413),
            ("/mcp", "a" * (LIMIT + 1), 413),
            ("/call/find_text", {"text": "a" * (LIMIT - 100), "query": "b"}, 200),
        ]:
            seen, answer = post(connect(server), path, body)
            assert (seen, answer["ok"]) == (status, status == 200), path
        chunked = connect(server)
        chunked.request("POST", "/call", (b"a" * (1 << 20) for _ in range(65)))
        assert chunked.getresponse().status == 413


@pytest.mark.parametrize("path", ["/mcp", "/call", "/call/find_text", "/elsewhere"])
def test_host_origin_and_token_are_checked_on_every_route(path):
    options = ["--allow-host", "edits.example", "--allow-origin", "https://app.example"]
    with http_server(*options, GUARDED_EDITS_TOKEN="secret") as server:

        def status(**headers):
            connection = connect(server)
            connection.request("POST", path, "{}", {"Authorization": "Bearer secret", **headers})
            return connection.getresponse().status

        for headers in [
            {"Host": "evil.example"},
            {"Host": "localhost.evil.example"},
            {"Origin": "https://evil.example"},
            {"Origin": "null"},
        ]:
            assert status(**headers) == 403
        for token in ["", "secret", "Bearer secre", "Bearer secrets"]:
            assert status(Authorization=token) == 401
        for headers in [
            {},
            {"Host": "edits.example:80"},
            {"Origin": "https://app.example"},
            {"Origin": "http://localhost:3000"},
        ]:
            assert status(**headers) not in (401, 403)


HEAD = b"POST /call/find_text HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
FIND = b'{"text": "a", "query": "a"}'


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"", None), (HEAD[:30], None), (HEAD % 99 + FIND, b"408"), (HEAD % len(FIND) + FIND, b"200")],
    ids=["nothing", "half a head", "half a body", "no second request"],
)
def test_a_client_that_stalls_is_dropped(sent, status):
    with (
        http_server("--http-timeout", "0.3") as server,
        socket.create_connection(("127.0.0.1", server.port), 20) as client,
    ):
        client.sendall(sent)
        assert (client.makefile("rb").read()[9:12] or None) == status


def test_a_client_that_reads_no_answer_is_dropped():
    body = json.dumps({"text": "a" * (40 << 20), "query": "a+", "regex": True}).encode()
    with (
        http_server("--http-timeout", "2") as server,
        socket.create_connection(("127.0.0.1", server.port), 20) as client,
    ):
        client.sendall(HEAD % len(body) + body)
        assert client.recv(12).endswith(b"200")
        time.sleep(4)
        assert len(client.makefile("rb").read()) < len(body) / 2


def test_it_will_not_listen_beyond_loopback_without_a_token():
    done = subprocess.run(
        [*COMMAND, "serve", "--http", "0.0.0.0:0"], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, "GUARDED_EDITS_TOKEN" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", [COMMAND, NODE_COMMAND], ids=["python", "node"])
def test_ctrl_c_stops_it_cleanly_and_nothing_is_kept(command, tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, "serve"], cwd=tmp_path, text=True, **pipes) as server:
        print(INITIALIZE, file=server.stdin, flush=True)
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert (server.wait(20), server.stderr.read(), list(tmp_path.iterdir())) == (0, "", [])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    "script", [scripted.own_tools, scripted.text_editor], ids=lambda script: script.__name__
)
def test_the_official_client_edits_files(tmp_path, transport, mode, script):
    async def run(server):
        async with Client(server, mode=mode) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            results = None
            while calls := model.turn(results):
                for name, arguments, _ in calls:
                    jsonschema.validate(arguments, tools[name].input_schema)
                answers = await asyncio.gather(
                    *(client.call_tool(name, arguments) for name, arguments, _ in calls)
                )
                results = [(answer.content[0].text, answer.is_error) for answer in answers]

    flags = [
        "--root",
        str(tmp_path),
        *["--tools", "str_replace_based_edit_tool,memory"] * (script is scripted.text_editor),
    ]
    with scripted.Model(script, tmp_path) as model:
        if transport == "stdio":
            asyncio.run(run(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", *flags])))
        else:
            with http_server(*flags) as server:
                asyncio.run(run(f"http://127.0.0.1:{server.port}/mcp"))


def test_one_clients_read_does_not_let_another_replace_the_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with http_server("--root", tmp_path) as server:

        def send(tool, client, **more):
            return post(
                connect(server), f"/call/{tool}", {"path": "a", **more}, **{"Mcp-Session-Id": client}
            )[0]

        assert [
            send("read_file", "one"),
            send("write_file", "two", text=""),
            send("write_file", "one", text=""),
        ] == [200, 409, 200]
