"""The WebAssembly build, in Chromium through Vite and in Cloudflare's workerd."""

import contextlib
import gzip
import json
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

TOOLS = Path(__file__).resolve().parents[2] / "node_modules" / ".bin"
PAGE = """<script type=module>
    import * as suite from "./suite.mjs";
    const worker = new Worker(new URL("./worker.mjs", import.meta.url), { type: "module" });
    window.inWorker = new Promise((resolve, reject) => Object.assign(worker, { onmessage: resolve, onerror: reject }));
    window.suite = suite;
</script>"""
WORKERD = """using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (compatibilityDate = "2025-09-01", modules = [
    (name = "edge.js", esModule = embed "edge.js"), (name = "engine.wasm", wasm = embed "engine.wasm"),
    (name = "strings.wasm", wasm = embed "strings.wasm")]))],
  sockets = [(name = "http", address = "127.0.0.1:PORT", http = (), service = "main")]);"""


def comparable(answer):
    """WebAssembly counts in 32 bits, so it refuses a larger number in other words."""
    outcomes = json.loads(answer)
    return {
        name: outcome[2]["reason"] if "32 bits" in name else outcome for name, outcome in outcomes.items()
    }


@pytest.fixture(scope="module")
def native(project):
    code = 'console.log(await (await import("./suite.mjs")).run())'
    outcomes = comparable(subprocess.check_output(["node", "--input-type=module", "-e", code], cwd=project))
    assert len(outcomes) > len(json.loads((project / "cases.json").read_bytes())) > 0
    assert [name for name, outcome in outcomes.items() if "Error: " in str(outcome)[:20]] == []
    return outcomes


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def serving(folder, command):
    """Yields the address of a server on loopback. `command` gets its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(command(port), cwd=folder, stdin=subprocess.PIPE) as server:
        try:
            while server.poll() is None:
                with (
                    contextlib.suppress(ConnectionRefusedError),
                    socket.create_connection(("127.0.0.1", port)),
                ):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def vite(folder, mode):
    if mode == "preview":
        subprocess.run([TOOLS / "vite", "build"], cwd=folder, check=True)
    return serving(folder, lambda port: [TOOLS / "vite", mode, "--host", "127.0.0.1", "--port", str(port)])


def assert_says_what_is_missing(answers):
    store, folder, syntax = json.loads(answers)
    assert [(name, "needs a disk" in message) for name, message, _ in (store, folder)] == [
        ("StoreError", True)
    ] * 2
    assert "no parsers" in syntax[1]


def test_a_page_and_its_worker_answer_as_node_does(project, browser, native):
    (project / "index.html").write_text(PAGE)
    (project / "worker.mjs").write_text('import { run } from "./suite.mjs"; postMessage(await run());')
    (project / "vite.config.js").write_text('export default { worker: { format: "es" } };')
    with vite(project, "preview") as address:
        page = browser.new_page()
        page.goto(address)
        page.wait_for_function("window.suite")
        assert comparable(page.evaluate("suite.run()")) == native
        assert comparable(page.evaluate("inWorker.then(({ data }) => data)")) == native
        assert_says_what_is_missing(page.evaluate("suite.needingMore()"))


def test_a_bundle_without_the_module_names_the_fix(project, browser):
    site = project / "bundled"
    options = ["--bundle", "--format=esm", f"--outfile={site}/dist/suite.js"]
    subprocess.run([TOOLS / "esbuild", "suite.mjs", *options], cwd=project, check=True)
    (site / "dist/index.html").write_text("<p>Any path gives this page.")
    attempt = 'import("/suite.js").then((suite) => suite.needingMore(), String)'
    with serving(
        site, lambda port: [TOOLS / "vite", "preview", "--host", "127.0.0.1", "--port", str(port)]
    ) as address:
        page = browser.new_page()
        page.goto(address)
        named = re.search(r"copy (\S+) there", page.evaluate(attempt))[1]
        shutil.copy(project / named, site / "dist")
        page.reload()
        assert_says_what_is_missing(page.evaluate(attempt))


def test_a_trap_loses_only_what_was_made_before_it(project):
    program = """
        import { readFileSync } from "node:fs";
        import { Toolbox, Workspace } from "./index.js";
        import { send, start } from "./host/instance.js";
        const told = (call) => (async () => call())().then(() => "done", (error) => error.reason ?? error.message);
        const unloaded = await told(() => new Toolbox());
        start(new WebAssembly.Module(readFileSync("engine.wasm")));
        const [old, text] = [Workspace.inMemory({}), new Toolbox()];
        const tools = new Toolbox(null, { workspace: old });
        send("a function that the module lacks", "");
        const fresh = Workspace.inMemory({ a: "kept" });
        const lost = await Promise.all([
            () => old.listFiles(), () => old.files(), () => tools.reply("list_files", {}), () => text.definitions(),
            () => text.call("find_text", {}), () => new Toolbox(null, { workspace: old }),
        ].map(told));
        await old.close();
        console.log(JSON.stringify([unloaded, lost, fresh.files()]));"""
    web = project / "node_modules/guarded-edits/node/dist/web"
    unloaded, *after = json.loads(
        subprocess.check_output(["node", "--input-type=module", "-e", program], cwd=web)
    )
    assert 'Import "guarded-edits" itself' in unloaded
    assert after == [["internal_error"] * 6, {"a": "kept"}]


def test_workerd_answers_as_node_does(project, native):
    def command(port):
        (project / "config.capnp").write_text(WORKERD.replace("PORT", str(port)))
        program = subprocess.check_output(["node", "-p", 'require("workerd").default'], cwd=TOOLS, text=True)
        return [program.strip(), "serve", "config.capnp"]

    handler = (
        "export default { fetch: async ({ url }) => new Response(await suite[url.split('/').pop()]()) };"
    )
    (project / "edge.mjs").write_text(
        f'import * as suite from "./suite.mjs"; import "guarded-edits/strings"; {handler}'
    )
    # As Wrangler bundles.
    options = [
        "--conditions=workerd,worker,browser",
        "--loader:.wasm=copy",
        "--asset-names=[name]",
        "--format=esm",
    ]
    subprocess.run(
        [TOOLS / "esbuild", "edge.mjs", "--bundle", *options, "--outfile=edge.js"], cwd=project, check=True
    )
    with serving(project, command) as address:
        get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        assert comparable(get(f"{address}/run").read()) == native
        assert_says_what_is_missing(get(f"{address}/needingMore").read())


@pytest.mark.parametrize("mode", ["dev", "preview"])
def test_the_example_merges_or_refuses_stale_edits(project, browser, mode):
    def agent_edits_while_a_person_types(line, text):
        page.click("#read")
        page.get_by_text(line).first.click()
        page.keyboard.press("End")
        page.keyboard.press("Backspace")
        page.keyboard.insert_text(text)
        page.click("#send")

    with vite(shutil.copytree(TOOLS.parents[1] / "examples" / "editor", project / mode), mode) as address:
        page = browser.new_page()
        page.goto(address)
        agent_edits_while_a_person_types("# Menu", "for 🦑 and 🦀")
        expect(page.locator("#diff")).to_contain_text("+Grilled octopus: $24")
        agent_edits_while_a_person_types("Lemon tart", "9")
        expect(page.locator("#status")).to_contain_text("Refused")
        expect(page.locator("#diff")).to_contain_text("+Lemon tart: $19")
        lines = ["# Menu for 🦑 and 🦀", "Soup of the day: $8", "Grilled octopus: $24", "Lemon tart: $19"]
        assert [line for line in page.locator(".cm-line").all_inner_texts() if line.strip()] == lines


def test_the_entry_for_strings_loads_only_its_own_module_and_answers_as_node_does(project, browser):
    site = project / "strings"
    site.mkdir()
    shutil.copy(Path(__file__).with_name("strings.mjs"), site)
    (site / "index.html").write_text(
        '<script type=module>import * as suite from "./strings.mjs"; window.suite = suite;</script>'
    )
    code = 'console.log(await (await import("./strings.mjs")).run())'
    native = comparable(subprocess.check_output(["node", "--input-type=module", "-e", code], cwd=site))
    assert len(native) > 100
    assert not [own for own in native.values() if "Error: " in str(own)[:20]]
    with vite(site, "preview") as address:
        page, modules = browser.new_page(), []
        page.on("request", lambda request: modules.extend(re.findall(r"(\w+)-[^/]*\.wasm$", request.url)))
        page.goto(address)
        page.wait_for_function("window.suite")
        assert (comparable(page.evaluate("suite.run()")), modules) == (native, ["strings"])
        assert (page.evaluate("suite.withTheRest()"), modules) == (["b", 1, True], ["strings", "engine"])


@pytest.mark.parametrize(("name", "digits"), [("engine", 1), ("strings", 2)])
def test_a_module_is_as_large_as_the_docs_say(project, name, digits):
    module = project / f"node_modules/guarded-edits/node/dist/web/{name}.wasm"
    size = len(gzip.compress(module.read_bytes())) / 1e6
    stated = re.search(
        rf"`{name}.wasm` \| ([\d.]+) MB", (TOOLS.parents[1] / "docs/reference/javascript.md").read_text()
    )
    assert abs(size - float(stated[1])) < 10**-digits
