import assert from "node:assert/strict";
import { test } from "node:test";
import { Toolbox, Workspace } from "guarded-edits";
import { commandFiles } from "guarded-edits/remote";
import { filesUnder, filled, swap } from "./support.mjs";

/** Files in a map. `around(method, call)` may take a call's place. */
function mapped(texts, around = (_, call) => call()) {
  const map = new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
  const methods = {
    read: (paths) => paths.map((path) => map.get(path) ?? null),
    write: (files) => Object.entries(files).map(([path, bytes]) => map.set(path, bytes)),
    remove: (paths) => paths.map((path) => map.delete(path)),
    list: (folder) =>
      [...map].filter(([path]) => path.startsWith(folder)).map(([path, { length }]) => [path, length]),
  };
  const files = Object.entries(methods).map(([name, method]) => [
    name,
    (sent) => around(name, () => method(sent)),
  ]);
  return [
    Object.fromEntries(files),
    () => Object.fromEntries([...map].map(([path, bytes]) => [path, `${Buffer.from(bytes)}`])),
  ];
}

test("any name and text stay data behind a command prefix", async (t) => {
  const [names, text] = [["-rf", "it's", "line\nbreak", "$(touch x)"], "`touch y` '\\ é😀\r\nold"];
  const root = filled(t, Object.fromEntries(names.map((name) => [name, text])));
  const [start, workspace] = [filesUnder(root), Workspace.remote(commandFiles(["env"], root))];
  await workspace.apply({
    operations: names.map((path) => ({ op: "edit", path, edits: swap("old", "$&") })),
  });
  assert.deepEqual(
    Object.values(filesUnder(root)).map(String),
    names.map(() => `${text.slice(0, -3)}$&`),
  );
  assert.equal((await workspace.searchFiles({ query: "$&" })).total, names.length);
  await workspace.undo();
  assert.deepEqual(filesUnder(root), start);
});

test("a prefix that fails or hangs is an I/O error", async () => {
  for (const [prefix, message] of [
    [["no-such-program"], /ENOENT/],
    [["sh", "-c", "echo denied >&2; exit 255"], /255.*denied/],
    [["sh", "-c", "exec sleep 60"], /timed out/],
  ]) {
    const workspace = Workspace.remote(commandFiles(prefix, ".", { timeout: 1 }));
    await assert.rejects(workspace.listFiles(), { reason: "io_error", message });
  }
});

test("a change ends whole or absent wherever a callback fails", async () => {
  const operations = [
    { op: "edit", path: "__proto__", edits: swap("old", "new") },
    { op: "move", path: "b", to: "d/b" },
  ];
  const [before, after] = [
    { ["__proto__"]: "old", b: "b" },
    { ["__proto__"]: "new", "d/b": "b" },
  ];
  for (const name of ["Error", "TimeoutError"])
    for (const takesEffect of [false, true])
      for (const count of [1, 99])
        for (let first = 0; first < 6; first++) {
          let [number, isUp] = [0, false];
          const [files, texts] = mapped(before, async (_, call) => {
            if (isUp || number++ < first || number > first + count) return call();
            if (takesEffect) call();
            throw Object.assign(new Error("dropped"), { name });
          });
          const workspace = Workspace.remote(files);
          const { reason } = await workspace.apply({ operations }).catch((error) => error);
          if (reason !== "outcome_unknown") assert.deepEqual(texts(), reason === "io_error" ? before : after);
          isUp = true;
          const { history } = await workspace.history();
          assert.deepEqual(texts(), history.length > 0 ? after : before);
        }
});

test("files that hang hold up no other workspace, and no call that is not awaited asks them", async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const [files] = mapped({ a: "text" }, (_, call) => held.then(call));
  const workspace = Workspace.remote(files, { deny: ["secret"] });
  const toolbox = new Toolbox({ workspace, conversation: "one" });
  const reads = Array.from({ length: 100 }, () => workspace.readFile({ path: "a" }));
  const reply = toolbox.reply("edit_file", { path: "a", edits: swap("text", "text!") });
  assert.ok(toolbox.definitions().length > 0 && workspace.root === null);
  assert.equal((await Workspace.inMemory({ b: "own" }).readFile({ path: "b" })).text, "own");
  release();
  assert.ok((await Promise.all(reads)).every(({ text }) => text.startsWith("text")));
  assert.equal((await reply).is_error, false);
});

test("a call that is aborted while its files are fetched writes nothing", async () => {
  const controller = new AbortController();
  const [files, texts] = mapped({ a: "old" }, (_, call) => {
    controller.abort();
    return call();
  });
  const toolbox = new Toolbox({ workspace: Workspace.remote(files) });
  const call = toolbox.reply(
    "edit_file",
    { path: "a", edits: swap("old", "new") },
    { signal: controller.signal },
  );
  await Promise.allSettled([call]);
  assert.match((await toolbox.reply("read_file", { path: "a" })).text, /old/);
  assert.deepEqual(texts(), { a: "old" });
});
