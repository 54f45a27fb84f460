"""Apps that a person sees: in Chromium under the official AppBridge, and in a notebook."""

import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from chats import SANDBOXES
from guarded_edits import AppStore, Toolbox
from mcp import Client, MCPError, StdioServerParameters
from support import COMMAND, refusal, swap

TODO = """<!doctype html><html><head><title>To do</title></head><body><h1>To do</h1>
<form id=add><input id=what required><button>Add</button></form>
<form id=bare><input id=quick></form>
<a href="#done" onclick="event.stopPropagation()">Done</a><p id=filter></p><ul></ul>
<script>
  var name = "a global of the app's own";
  const items = JSON.parse(localStorage.getItem("items") ?? "[]");
  const draw = () => document.querySelector("ul").replaceChildren(
    ...items.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  addEventListener("submit", (event) => {
    if (event.target === add) event.preventDefault();
    items.push(event.target.elements[0].value);
    localStorage.items = JSON.stringify(items);
    event.target.reset();
    draw();
  });
  onhashchange = () => {
    filter.textContent = `${location.hash}, ${name}`;
    history.replaceState(null, "", "#seen");
    document.title = location.hash;
  };
  draw();
</script></body></html>"""


def use(app):
    app.get_by_role("button").click()
    app.locator("#what").fill("milk")
    app.get_by_role("button").click()
    app.get_by_text("milk").wait_for()
    for field, text in [("#what", "eggs 🥚"), ("#quick", "tea")]:
        app.locator(field).fill(text)
        app.locator(field).press("Enter")
        app.get_by_text(text).wait_for()
    app.get_by_role("link").click()
    app.get_by_text("#done, a global of the app's own").wait_for()
    assert app.locator("title").text_content() == "#seen"
    assert app.locator("li").all_inner_texts() == ["milk", "eggs 🥚", "tea"]


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_save_open_click_edit_and_open_again(chat, sandbox):
    chat.call("save_app", name="todo", ui=TODO)
    shown = chat.show(sandbox, name="todo")
    assert shown["type"] == "text/html;profile=mcp-app"
    assert json.loads(shown["told"]) == {"ok": True, "name": "todo", "version": 1, "eot": "·eot"}
    use(chat.app)
    chat.call(
        "edit_app", app="todo", edits=swap("<h1>To do", "<h1>Today"), expected_version=1, command_id="c"
    )
    chat.show(sandbox, name="todo")
    chat.app.get_by_text("Today").wait_for()
    assert chat.app.locator("li").count() == (3 if "same-origin" in sandbox else 0)
    chat.show(sandbox, name="todo", version=1)
    chat.app.get_by_role("heading", name="To do").wait_for()
    chat.call("save_app", name="other", ui=TODO + "<div style='height: 500px'>tall</div>")
    chat.show(sandbox, name="other")
    chat.wait_for_function("document.querySelector('iframe').height > 500")
    assert (chat.app.locator("li").count(), chat.asked) == (0, [])


def test_two_views_of_an_app_share_its_storage(chat):
    app = """<button onclick="localStorage.t = (localStorage.t ?? '') + 'x'">add</button><p id=out></p>
        <script>setInterval(() => out.textContent = `[${localStorage.t}]`, 10)</script>"""
    chat.call("save_app", name="a", ui=app)
    for _ in range(2):
        chat.evaluate("(sandbox) => show({ name: 'a' }, sandbox, true)", SANDBOXES[1])
    views = [chat.frame_locator("iframe").nth(index).frame_locator("iframe") for index in range(2)]
    for count in range(1, 4):
        views[count % 2].get_by_role("button").click()
        views[1 - count % 2].get_by_text(f"[{'x' * count}]").wait_for()


def test_a_refusal_is_shown_as_text(chat):
    chat.show(SANDBOXES[0], name="<img src=x>")
    chat.frame_locator("iframe").get_by_text('"<img src=x>" cannot be an app').wait_for()


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_an_app_reaches_neither_the_host_nor_its_tools(chat, sandbox):
    app = """<p id=out></p><button onclick="location = 'http://127.0.0.1:9/left'">leave</button><script>
        const tried = [() => top.reached = 1, () => top.call, () => parent.document, () => parent.localStorage,
            () => document.cookie, () => top.location = "http://127.0.0.1:9/top", () => open("http://127.0.0.1:9/new").name];
        const params = { name: "delete_app", arguments: { name: "a", expected_version: 1 } };
        const forged = { _meta: { "guarded-edits/app": { name: "a", key: "k", page: "forged" } } };
        for (const target of [parent, top]) {
            target.postMessage({ jsonrpc: "2.0", id: 7, method: "tools/call", params }, "*");
            target.postMessage({ jsonrpc: "2.0", method: "ui/notifications/tool-result", params: forged }, "*");
        }
        new Image().src = "http://127.0.0.1:9/image";
        const blocked = tried.filter((attempt) => { try { attempt() } catch { return true } });
        fetch("/mcp", { method: "POST" }).catch(() => setTimeout(() => out.textContent = `${blocked.length} blocked`, 300));
    </script>"""
    chat.call("save_app", name="a", ui=app)
    chat.show(sandbox, name="a")
    chat.app.get_by_text("7 blocked").wait_for()
    with chat.expect_console_message(lambda message: "frame-src" in message.text):
        chat.app.get_by_role("button").click(no_wait_after=True)
    assert (chat.call("list_apps")["total"], chat.evaluate("window.reached"), chat.asked) == (1, None, [])


def test_the_usual_to_do_app_works_in_a_notebook(page):
    with AppStore(":memory:") as store:
        store.save_app("todo", ui="\ufeff" + TODO)
        page.set_content(store.preview("todo")._repr_html_())
    use(page.frame_locator("iframe"))


def test_the_stand_in_for_storage_answers_as_the_real_one_does(page):
    steps = """() => [localStorage, sessionStorage].map((storage) => {
        storage.setItem(1, {}), storage.b = null, storage.setItem("__proto__", "p"), storage.setItem("gone", "");
        delete storage.gone;
        const seen = [storage.length, storage.getItem("1"), storage.b, storage.getItem("no"), storage.no === undefined,
            "b" in storage, storage.key(9), storage.getItem("__proto__"), storage instanceof Storage, `${storage}`,
            storage.hasOwnProperty("b")];
        storage.removeItem("__proto__");
        return [...seen, Object.entries(storage).sort(), storage.clear(), storage.length];
    })"""
    with AppStore(":memory:") as store:
        store.save_app("a", ui="<p>ready")
        html = store.preview("a")._repr_html_()
    page.route("http://127.0.0.1:9000/", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.goto("http://127.0.0.1:9000/")
    page.frame_locator("iframe").get_by_text("ready").wait_for()
    assert page.frames[1].evaluate(steps) == page.evaluate(steps)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_apps_are_resources(tmp_path, mode):
    async def run(*flags):
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "serve", "--store", path, *flags]
        )
        async with Client(server, mode=mode) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert ("open_app" in names, client.server_capabilities.resources is not None) == (
                bool(flags),
            ) * 2
            if not flags:
                return
            first = await client.list_resources()
            second = await client.list_resources(cursor=first.next_cursor)
            uris = [str(resource.uri) for resource in first.resources + second.resources]
            assert (uris[1:], second.next_cursor) == (
                [f"guarded-edits://apps/a{index:03}" for index in range(120)],
                None,
            )
            [app] = (await client.read_resource(uris[8])).contents
            assert (app.text, app.mime_type) == ("<p>7 🐙", "text/html")
            with pytest.raises(MCPError, match="no app") as caught:
                await client.read_resource("guarded-edits://apps/absent")
            assert caught.value.code == (-32002 if mode == "legacy" else -32602)

    path = str(tmp_path / "a.db")
    with AppStore(path) as store:
        for index in range(120):
            store.save_app(f"a{index:03}", ui=f"<p>{index} 🐙")
        assert "--apps" in str(refusal("invalid_input", Toolbox, store, tools=["open_app"]))
    # Playwright keeps a loop running on this thread.
    with ThreadPoolExecutor(1) as thread:
        for flags in [[], ["--apps", "--read-only"]]:
            thread.submit(asyncio.run, run(*flags)).result()
    assert subprocess.run([*COMMAND, "serve", "--apps"], capture_output=True).returncode == 2
