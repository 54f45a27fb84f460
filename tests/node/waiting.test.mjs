// What waiting writers may hold up, and a store's file opened by its own process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFile, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { AppStore, Toolbox } from "guarded-edits";
import { tools } from "guarded-edits/ai-sdk";
import { COMMAND, folder, httpServer, whileLocked } from "./support.mjs";

/** Long enough for a call that has been sent to reach its wait. */
const SETTLE = 700;
const SAVE = { name: "a", ui: "late", expected_version: 1 };

async function opened(t) {
  const path = join(folder(t), "apps.db");
  const store = await AppStore.open(path, { timeout: 20 });
  await store.saveApp({ name: "a", ui: "x" });
  return { path, store };
}

test("writers that wait hold up no read, no other store and none of Node's threads", async (t) => {
  const { path, store } = await opened(t);
  const toolbox = new Toolbox(store);
  let settled = 0;
  let writes;
  await whileLocked(path, async () => {
    writes = Array.from({ length: 100 }, (_, number) => {
      const request = { name: `b${number}`, ui: "y" };
      return (number % 2 ? store.saveApp(request) : toolbox.call("save_app", request)).finally(
        () => settled++,
      );
    });
    await sleep(SETTLE);
    // A conversation's own list would come after its writes.
    const reads = [toolbox.call("get_app", { name: "a" }), new Toolbox(store).call("list_apps")];
    await Promise.all([stat("."), store.loadApp({ name: "a" }), ...reads, opened(t)]);
    assert.equal(settled, 0);
  });
  assert.ok((await Promise.all(writes)).every((answer) => answer.ok));
  await store.close();
});

const ABORTABLE = {
  "a toolbox call":
    async (_, { store }) =>
    (signal) =>
      new Toolbox(store).call("save_app", SAVE, { signal }),
  "an AI SDK tool":
    async (_, { store }) =>
    (abortSignal) =>
      tools(new Toolbox(store)).save_app.execute(SAVE, { abortSignal }),
  async "an MCP call over HTTP"(t, { path }) {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(await httpServer(t, "--store", path))));
    t.after(() => client.close());
    return (signal) => client.callTool({ name: "save_app", arguments: SAVE }, undefined, { signal });
  },
};

for (const [name, prepare] of Object.entries(ABORTABLE)) {
  test(`${name} that is aborted while it waits writes nothing`, async (t) => {
    const { path, store } = await opened(t);
    const save = await prepare(t, { path, store });
    await whileLocked(path, async () => {
      await assert.rejects(save(AbortSignal.timeout(SETTLE)), /abort/i);
      await sleep(SETTLE);
    });
    await sleep(SETTLE);
    assert.equal((await store.loadApp({ name: "a" })).ui, "x");
    await store.close();
  });
}

test("a worker may end while its write waits", async (t) => {
  const { path, store } = await opened(t);
  const code = `require("guarded-edits").AppStore.open(${JSON.stringify(path)}).then((store) => store.saveApp({ name: "b", ui: "y" }))`;
  await whileLocked(path, async () => {
    const worker = new Worker(code, { eval: true });
    await sleep(SETTLE);
    await worker.terminate();
  });
  await sleep(SETTLE);
  assert.ok((await store.verify()).ok);
  await store.close();
});

const require = createRequire(import.meta.url);
const hasSqlite =
  Boolean(process.env.CI) || require("node:fs").existsSync("node_modules/better-sqlite3/build");
const TOUCHES = [
  [
    "fs.copyFile",
    true,
    (path) => Promise.all(["", "-shm", "-wal"].map((end) => copyFile(path + end, `${path}.copy${end}`))),
  ],
  [
    "better-sqlite3",
    hasSqlite,
    (path) => {
      const database = new (require("better-sqlite3"))(path);
      database.prepare("SELECT count(*) FROM guarded_edits_versions").get();
      database.close();
    },
  ],
];

for (const [name, isThere, touch] of TOUCHES) {
  test(`no write is lost after ${name} has opened the file`, {
    skip: !isThere && `needs ${name}`,
  }, async (t) => {
    const { path, store } = await opened(t);
    const seenElsewhere = () =>
      JSON.parse(
        execFileSync(process.execPath, [COMMAND, "call", "get_app", '{"name": "a"}', "--store", path]),
      ).version;
    await touch(path);
    seenElsewhere();
    for (let version = 1; version < 6; version++) await store.saveApp({ ...SAVE, expected_version: version });
    assert.equal(seenElsewhere(), 6);
    await store.close();
  });
}
