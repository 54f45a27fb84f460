"""Apps with data, in Chromium: under the official AppBridge, in the server's own page, on a site and in a notebook."""

import http.client
import json
import time

import pytest
from chats import SANDBOXES, chatting
from guarded_edits import AppStore
from support import http_server, swap

LIST = """<h1>List</h1><ul></ul><button id=add class=k-btn>Add</button><p id=size></p>
<script type=module>
  oma.onChange(({ items }) => {
    size.textContent = `size ${oma.pref("size", 1) + 1}`;
    document.querySelector("ul").replaceChildren(...items.map(({ id, fields }) =>
      Object.assign(document.createElement("li"), { textContent: fields.title, onclick: () => oma.deleteItem(id) })));
  });
  add.onclick = () => oma.addItem({ fields: { title: `own ${oma.state.total}` } });
</script>"""


def wait_until(page, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def height(chat):
    return int(chat.locator("iframe").get_attribute("height"))


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_the_model_and_the_person_see_each_others_work(chat, sandbox):
    chat.call("save_app", name="list", ui=LIST)
    assert json.loads(chat.show(sandbox, name="list")["told"])["collection"] == "list"
    seeded = chat.call("data_add_item", collection="list", fields={"title": "seeded"}, command_id="1")
    chat.app.get_by_text("seeded").wait_for()
    chat.app.get_by_role("button", name="Add").click()
    for answer in ["Cancel", "Delete"]:
        chat.app.get_by_text("own 1").wait_for()
        chat.app.get_by_text("seeded").click()
        chat.app.get_by_role("button", name=answer).click()
    chat.app.get_by_text("seeded").wait_for(state="detached")
    events = chat.call("data_changes", collection="list", since=seeded["seq"])["events"]
    assert [(event["type"], event["actor"]) for event in events] == [
        ("item_added", "human"),
        ("item_deleted", "human"),
    ]
    chat.call(
        "edit_app", app="list", edits=swap("<h1>List", "<h1>Edited"), expected_version=1, command_id="2"
    )
    chat.app.get_by_text("Edited").wait_for()
    chat.app.get_by_text("own 1").wait_for()
    chat.call("delete_app", name="list", expected_version=2)
    chat.frame_locator("iframe").get_by_text("has been removed").wait_for()
    assert chat.asked == []


def test_the_runtime_keeps_to_its_interface(chat):
    chat.call(
        "save_app",
        name="a",
        ui=LIST,
        manifest={"collections": {"one": {"fields": {"n": {"type": "number"}}}}},
    )
    chat.call("save_app", name="b", ui="<p>")
    for number in range(3):
        commands = [{"type": "add_item", "collection": "one", "fields": {}}] * 200
        chat.call("data_batch", commands=commands, command_id=str(number))
    chat.show(name="a")
    chat.app.get_by_text("size 2").wait_for()
    seen = chat.in_app("""async () => {
        const seen = [oma.standalone, oma.state.collection, oma.state.items.length, Object.keys(oma.state.items[0])];
        oma.onPrefChange((change) => seen.push(change));
        const { structuredContent: { id } } = await oma.addItem({ group: "g", fields: { n: 1 } });
        await Promise.all([2, 3].map((n) => oma.updateItem(id, { n })));
        await oma.moveItem(id, undefined, 7);
        seen.push(oma.state.items.at(-1).fields, oma.state.items.at(-1).position);
        const refused = [await oma.updateItem(id, { n: "x" }), await oma.callTool("data_list", { collection: "b" }),
            await oma.callTool("delete_app", { name: "b", expected_version: 1 })];
        seen.push(refused.map(({ isError, structuredContent }) => isError && structuredContent.reason));
        seen.push(await oma.readCollection("b").catch(() => "rejected"), (await oma.readCollection("a")).total);
        await oma.setPref("size", "4");
        return [...seen, oma.pref("size", 0), oma.pref("size", false), oma.pref("none", "d")];
    }""")
    assert seen == [
        *[False, "one", 600, ["id", "group", "position", "fields", "version"], {"n": 3}, 7],
        *[["invalid_input", "not_allowed", "not_allowed"], "rejected", 0],
        *[{"key": "size", "value": "4", "oldValue": None, "scope": "app"}, 4, False, "d"],
    ]
    chat.app.get_by_role("alert").get_by_text("must be of the type").wait_for()
    own = chat.call("data_list", collection="settings")["items"][0]
    chat.call("data_add_item", collection="settings", fields={"key": "size", "value": 8}, command_id="global")
    chat.call("data_delete_item", id=own["id"], command_id="own")
    chat.app.get_by_text("size 9").wait_for()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_uncaught_errors_reach_the_model_with_their_lines(chat, ending):
    lines = [
        "<!doctype html><script>first.missing()</script>",
        "<script type=module>",
        "oma.onChange(() => {",
        "  null.second;",
        "});",
        "(async () => { await 0; throw new RangeError('third') })();",
        "</script><script>",
        "let = = 4",
        "</script><script>try { localStorage.a = 'x' } catch {}",
        "localStorage.b = 'x'.repeat(2e6)</script>",
    ]
    chat.call("save_app", name="a", ui=ending.join(lines))
    chat.show(name="a")
    wait_until(chat, lambda: len(chat.call("app_errors", name="a")["errors"]) == 5)
    errors = {error["line"]: error for error in chat.call("app_errors", name="a")["errors"]}
    for line, word in {1: "first", 4: "second", 6: "third", 8: "SyntaxError", 10: "quota"}.items():
        assert (word in errors[line]["message"], errors[line]["source"]) == (True, lines[line - 1].strip())
        assert f"Line {line}: " in chat.evaluate("heard.at(-1)")
    assert "app_errors" in chat.call("get_app", name="a")["note"]
    chat.call("save_app", name="a", ui="<p>mended", expected_version=1)
    chat.app.get_by_text("mended").wait_for()
    assert (chat.call("app_errors", name="a")["errors"], "no errors" in chat.evaluate("heard.at(-1)")) == (
        [],
        True,
    )


def test_a_link_or_a_message_goes_through_the_host_after_a_click(chat):
    app = """<a href="https://example.com/a">out</a> <a href="other.html">relative</a> <a href="data:text/html,x">data</a>
        <button onclick="oma.sendMessage('hello')">say</button>
        <script>document.links[0].click(); oma.sendMessage("unasked").then(() => document.body.append("tried"))</script>"""
    chat.call("save_app", name="a", ui=app)
    # What Playwright evaluates counts as a click for five seconds.
    chat.evaluate("(sandbox) => void setTimeout(() => show({ name: 'a' }, sandbox), 5500)", SANDBOXES[0])
    time.sleep(5)
    chat.wait_for_timeout(2500)
    chat.app.get_by_text("tried").wait_for()
    for name in ["relative", "data", "out", "say"]:
        chat.app.get_by_text(name, exact=True).dispatch_event(
            "click"
        ) if name != "say" else chat.app.get_by_text("say").click()
    chat.wait_for_function("heard.length >= 2")
    assert (chat.evaluate("heard"), chat.asked) == (["https://example.com/a", "hello"], [])


@pytest.mark.parametrize(
    "style", ["", "html, body { height: 100% }", "body { min-height: 100vh; padding: 20px }"]
)
def test_the_frame_follows_its_contents_height(chat, style):
    chat.call("save_app", name="a", ui=f"<style>{style}</style><div id=box style='height: 200px'></div>")
    chat.show(name="a")
    for size in [1500, 150, 900]:
        chat.in_app(f"() => box.style.height = '{size}px'")
        wait_until(chat, lambda size=size: size <= height(chat) <= size + 110)


def test_content_that_is_sized_by_the_frame_does_not_grow_without_end(chat):
    chat.call(
        "save_app",
        name="a",
        ui="<div style='height: 100vh'></div><p id=t><script>setInterval(() => t.textContent = Date.now(), 5)</script>",
    )
    chat.show(name="a")
    chat.wait_for_timeout(1500)
    assert 300 < height(chat) < 600


def test_an_app_takes_the_hosts_theme(chat):
    colors = "() => ['color', 'backgroundColor'].map((name) => getComputedStyle(add)[name])"
    chat.evaluate("hostContext.theme = 'dark'")
    chat.call("save_app", name="a", ui=LIST)
    chat.show(name="a")
    chat.app.get_by_text("size 2").wait_for()
    dark = chat.in_app(colors)
    chat.evaluate(
        "setContext({ theme: 'light', styles: { variables: { '--color-background-inverse': 'rgb(1, 2, 3)' } } })"
    )
    wait_until(chat, lambda: chat.in_app(colors) == ["rgb(255, 255, 255)", "rgb(1, 2, 3)"])
    assert dark[0] != "rgb(255, 255, 255)"


def test_local_storage_throws_when_full_and_ends_with_a_purge(chat, tmp_path):
    def stored():
        return chat.evaluate("JSON.stringify(Object.values(localStorage))")

    for name in ["a", "b", "c"]:
        chat.call(
            "save_app", name=name, ui="<p id=out></p><script>out.textContent = `[${localStorage.k}]`</script>"
        )
        chat.show(name=name)
        chat.app.get_by_text("[undefined]").wait_for()
        full = "() => { try { localStorage.k = 'x'.repeat(2 ** 20) } catch (error) { return [error.name, localStorage.k] } }"
        chat.in_app(f"() => localStorage.k = 'secret {name}'")
        assert chat.in_app(full) == ["QuotaExceededError", f"secret {name}"]
        wait_until(chat, lambda name=name: f"secret {name}" in stored())
    with AppStore(tmp_path / "a.db") as store:
        for name in ["a", "c"]:
            store.purge_app(name, expected_version=1)
            store.save_app(
                name, ui="<p id=out></p><script>out.textContent = `new [${localStorage.k}]`</script>"
            )
        store.prune_history(keep=1)
    chat.app.get_by_text("new [undefined]").wait_for()
    chat.show(name="b")
    chat.app.get_by_text("[secret b]").wait_for()
    wait_until(chat, lambda: stored().count("secret") == 1)


@pytest.mark.parametrize("flag", ["--read-only", "--approve"])
def test_a_model_cannot_write_through_the_views_tool(browser, tmp_path, flag):
    with AppStore(tmp_path / "a.db") as store, chatting(browser, tmp_path / "a.db", flag) as chat:
        store.save_app("list", ui=LIST)
        request = {
            "tool": "data_add_item",
            "arguments": {"collection": "list", "fields": {}, "command_id": "1"},
        }
        assert chat.evaluate("(request) => call('app_view', { app: 'list', request })", request)["isError"]
        chat.show(name="list")
        chat.app.get_by_role("button").click()
        chat.app.get_by_text("own 0" if flag == "--approve" else "read-only").wait_for()
        assert store.list_items("list").total == (flag == "--approve")


def test_the_servers_own_page(page, tmp_path):
    def status(**headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/", headers=headers)
        with connection.getresponse() as response:
            assert b"private" not in response.read()
            connection.close()
            return response.status

    with (
        AppStore(tmp_path / "a.db") as store,
        http_server("--store", tmp_path / "a.db", "--apps", GUARDED_EDITS_TOKEN="t0") as server,
    ):
        store.save_app("private", ui=LIST, description="<img src=x>")
        right = {"Authorization": "Bearer t0"}
        assert [
            status(),
            status(**right),
            status(Host="other.test", **right),
            status(Origin="http://other.test", **right),
        ] == [401, 200, 403, 403]
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.get_by_label("token").fill("t0")
        page.get_by_role("button").click()
        page.get_by_role("link", name="private").click()
        app = page.frame_locator("iframe")
        app.get_by_role("button").click()
        app.get_by_text("own 0").wait_for()
        store.edit_app("private", swap("<h1>List", "<h1><i>Edited</i>"), expected_version=1, actor="<b>me")
        app.get_by_text("Edited").wait_for()
        page.get_by_text("Version 2: edit by <b>me").click()
        page.locator("ins").get_by_text("+<h1><i>Edited</i>").wait_for()
        assert app.locator("html").evaluate("() => [oma.standalone, origin]") == [True, "null"]


@pytest.mark.parametrize("where", ["a site", "a site without an endpoint", "a notebook"])
def test_an_app_runs_elsewhere(page, where):
    title, store = "</script><!-- ' \" & <b>", AppStore(":memory:")
    store.save_app("list", ui=LIST)
    store.add_item("list", {"title": title})
    pages = {
        "a site": store.sandbox_page("list", endpoint="/data?a='"),
        "a notebook": store.preview("list")._repr_html_(),
    }
    html = pages.get(where) or store.sandbox_page("list")
    page.route("http://127.0.0.1:9000/", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.route(
        "http://127.0.0.1:9000/data*",
        lambda route: route.fulfill(body=store.answer_page("list", route.request.post_data)),
    )
    page.goto("http://127.0.0.1:9000/")
    app = page.frame_locator("iframe")
    app.get_by_text(title).wait_for()
    app.get_by_role("button").click()
    app.get_by_text("own 1" if where == "a site" else "This is a preview").wait_for()
    assert (store.list_items("list").total, app.locator("html").evaluate("() => origin")) == (
        1 + (where == "a site"),
        "null",
    )


@pytest.mark.parametrize("end", ["a reload", "another app"])
def test_writes_outlive_their_frame_in_order(chat, end):
    chat.call("save_app", name="list", ui=LIST, manifest={"collections": {"tags": {}, "list": {}}})
    chat.show(name="list")
    chat.app.get_by_text("size 2").wait_for()
    then = (
        "location.reload()"
        if end == "a reload"
        else "return new Promise((resolve) => setTimeout(resolve, 50))"
    )
    chat.in_app(f"() => {{ for (let n = 0; n < 30; n++) oma.addItem({{ fields: {{ n }} }}); {then} }}")
    end == "another app" and chat.show(name="none")
    wait_until(chat, lambda: chat.call("data_list", collection="list")["total"] == 30)
    assert [item["fields"]["n"] for item in chat.call("data_list", collection="list")["items"]] == [
        *range(30)
    ]


def test_two_views_keep_each_others_keys_and_those_of_an_earlier_release(chat):
    chat.call("save_app", name="a", ui="<p>ready<script>localStorage.first = 1</script>")
    chat.show(name="a")
    chat.wait_for_function("localStorage.length === 1")
    chat.evaluate("""localStorage[Object.keys(localStorage)[0].split("/")[0]] = '[["earlier","1"]]'""")
    for _ in range(2):
        chat.evaluate("(sandbox) => show({ name: 'a' }, sandbox, true)", SANDBOXES[1])
    views = [chat.frame_locator("iframe").nth(index).frame_locator("iframe").locator("p") for index in (1, 2)]
    for name, view in zip("ab", views, strict=True):
        view.evaluate(
            f"() => {{ for (let n = 0; n < 20; n++) setTimeout(() => localStorage['{name}' + n] = n, n * 20) }}"
        )
    wait_until(chat, lambda: [view.evaluate("() => localStorage.length") for view in views] == [42, 42])


def test_an_app_with_a_style_of_its_own_keeps_it(chat):
    chat.evaluate(
        "hostContext = { theme: 'dark', styles: { variables: { '--color-text-primary': 'white' } } }"
    )
    ui = "<style>:root { --color-text-primary: rgb(1, 1, 1) } body { color: var(--color-text-primary) }</style><p>own"
    chat.call("save_app", name="a", ui=ui)
    chat.show(name="a")
    wait_until(chat, lambda: height(chat) == 80)
    styles = "() => ['color', 'colorScheme', 'margin'].map((name) => getComputedStyle(document.body)[name])"
    assert chat.in_app(styles) == ["rgb(1, 1, 1)", "normal", "8px"]
