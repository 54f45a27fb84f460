import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { GuardedEditsError } from "guarded-edits";

export const COMMAND = join(dirname(createRequire(import.meta.url).resolve("guarded-edits")), "command.js");

export const swap = (old_string, new_string) => [{ old_string, new_string }];

export function refusal(call) {
  try {
    call();
  } catch (error) {
    if (error instanceof GuardedEditsError) return error;
    throw error;
  }
  assert.fail("it was not refused");
}

/** The recordings by name; each is undefined where ../shared is absent. */
export const TRACES = ["sveltecomponent", "json-crdt-patch"].map((name) => {
  const path = join(process.env.GUARDED_EDITS_TRACES ?? "../shared/traces", `${name}.json.gz`);
  const recording = existsSync(path) ? JSON.parse(gunzipSync(readFileSync(path))) : undefined;
  return { name, recording, skip: !recording && "the recordings in ../shared/traces are absent" };
});

export function folder(t) {
  const path = mkdtempSync(join(tmpdir(), "guarded-edits-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

/** A new folder with these files. */
export function filled(t, files) {
  const root = folder(t);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** The bytes of each file, but for a workspace's state. */
export function filesUnder(root) {
  const isFile = (path) => !path.startsWith(".guarded-edits/") && statSync(join(root, path)).isFile();
  return Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter(isFile)
      .map((path) => [path, readFileSync(join(root, path))]),
  );
}

export async function httpServer(t, ...args) {
  const server = spawn(process.execPath, [COMMAND, "serve", "--http", "0", ...args]);
  t.after(() => server.kill());
  return /http\S+/.exec(await once(server.stderr, "data"))[0];
}

/** Runs `work` while another process keeps writers out of a SQLite store. */
export async function whileLocked(path, work) {
  const code =
    "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('BEGIN IMMEDIATE'); print(); input()";
  const holder = spawn("python3", ["-uc", code, path]);
  await once(holder.stdout, "data");
  try {
    await work();
  } finally {
    holder.stdin.end("\n");
    await once(holder, "exit");
  }
}

/** A model that reads an app, sends a near miss, and takes the suggestion from what it is shown. */
export function* script() {
  const app = JSON.parse(yield ["get_app", { name: "shop" }]);
  const call = { app: "shop", expected_version: app.version, command_id: "one" };
  const refused = JSON.parse(yield ["edit_app", { ...call, edits: swap("we're open", "we're closed") }]);
  yield ["edit_app", { ...call, edits: [refused.problems[0].suggestion] }];
}

/** Runs `work` on the app that `script` edits, and checks it afterwards. */
export async function shop(store, work) {
  await store.saveApp({ name: "shop", ui: "<p>we’re open</p>" });
  await work();
  assert.equal((await store.loadApp({ name: "shop" })).ui, "<p>we’re closed</p>");
  await store.close();
}
