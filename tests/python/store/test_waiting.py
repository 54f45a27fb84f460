"""Calls that wait: what they may hold up, and how they end when their caller gives up.

Nothing here is timed. A writer that would wait for a minute is still waiting when a read returns.
"""

import asyncio
import contextlib
import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import AppStore, Toolbox
from mcp import Client, StdioServerParameters
from support import COMMAND, http_server, locked, post

# Long enough for a call that has been sent to reach its wait.
SETTLE = 0.7
SAVE = {"name": "a", "ui": "late", "expected_version": 1}


@pytest.fixture(autouse=True)
def _an_app(location):
    with AppStore(location) as store:
        store.save_app("a", ui="x")


def assert_never_written(location):
    time.sleep(SETTLE)
    with AppStore(location) as store:
        assert store.load_app("a").ui == "x"


def test_reads_pass_writers_that_wait(location):
    with AppStore(location, timeout=20) as store, ThreadPoolExecutor(24) as threads:
        with locked(location):
            writes = [threads.submit(store.save_app, f"b{number}", ui="y") for number in range(24)]
            time.sleep(SETTLE)
            assert (store.load_app("a").ui, any(write.done() for write in writes)) == ("x", False)
        assert all(write.result().ok for write in writes)


def test_awaited_reads_pass_writers_that_wait(location):
    async def run(toolbox):
        with locked(location):
            calls = [toolbox.acall("save_app", {"name": f"b{number}", "ui": "y"}) for number in range(64)]
            writes = list(map(asyncio.create_task, calls))
            await asyncio.sleep(SETTLE)
            own_list = asyncio.create_task(toolbox.acall("list_apps"))
            answers = await Toolbox(store).acall("list_apps"), await toolbox.acall("get_app", {"name": "a"})
            await asyncio.to_thread(str, "unrelated")
            assert (answers[0]["total"], answers[1]["ok"], any(write.done() for write in writes)) == (
                1,
                True,
                False,
            )
        assert all(answer["ok"] for answer in await asyncio.gather(*writes))
        # A conversation's own list comes after its writes.
        assert (await own_list)["total"] == 65

    with AppStore(location, timeout=20) as store:
        asyncio.run(run(Toolbox(store)))


def test_the_servers_reads_pass_writers_that_wait(location):
    def call(tool, **arguments):
        return post(
            http.client.HTTPConnection("127.0.0.1", server.port, timeout=60), f"/call/{tool}", arguments
        )

    with http_server("--store", location) as server, ThreadPoolExecutor(40) as clients:
        with locked(location):
            writes = [clients.submit(call, "save_app", name=f"b{number}", ui="y") for number in range(40)]
            time.sleep(SETTLE)
            assert (call("get_app", name="a")[0], any(write.done() for write in writes)) == (200, False)
        assert {write.result()[0] for write in writes} == {200}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_cancelled_mcp_write_is_not_made(location, transport, mode):
    async def run(server):
        async with Client(server, mode=mode) as client:
            with locked(location):
                with pytest.raises(asyncio.TimeoutError):
                    await asyncio.wait_for(client.call_tool("save_app", SAVE), SETTLE)
                await asyncio.sleep(SETTLE)
            await asyncio.to_thread(assert_never_written, location)
            assert not (await client.call_tool("save_app", SAVE)).is_error

    if transport == "stdio":
        asyncio.run(
            run(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", "--store", location]))
        )
    else:
        with http_server("--store", location) as server:
            asyncio.run(run(f"http://127.0.0.1:{server.port}/mcp"))


def test_one_client_cannot_cancel_anothers_write(location):
    def send(session, **message):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}), headers | session)
        return connection

    def session():
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "a", "version": "1"},
        }
        reply = send({}, id=0, method="initialize", params=hello).getresponse()
        return {"Mcp-Session-Id": reply.getheader("Mcp-Session-Id")}

    with http_server("--store", location) as server:
        sessions = {"kept": session(), "dropped": session()}
        with locked(location):
            calls = [
                send(
                    own,
                    id=1,
                    method="tools/call",
                    params={"name": "save_app", "arguments": {"name": name, "ui": "y"}},
                )
                for name, own in sessions.items()
            ]
            time.sleep(SETTLE)
            send(sessions["dropped"], method="notifications/cancelled", params={"requestId": 1}).getresponse()
        for call in calls:
            call.getresponse().read()
    with AppStore(location) as store:
        assert [app.name for app in store.list_apps()] == ["a", "kept"]


def test_a_write_whose_http_client_has_gone_is_not_made(location):
    with http_server("--store", location) as server:
        with locked(location):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
                connection.request("POST", "/call/save_app", json.dumps(SAVE))
                time.sleep(SETTLE)
            time.sleep(SETTLE)
        assert_never_written(location)


def test_a_cancelled_acall_is_not_made(location):
    async def run(toolbox):
        with locked(location), pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(toolbox.acall("save_app", SAVE), SETTLE)

    with AppStore(location) as store:
        asyncio.new_event_loop().run_until_complete(run(Toolbox(store)))
        assert_never_written(location)
