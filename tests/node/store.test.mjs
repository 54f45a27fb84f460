// The store's face in Node. Its rules are tested through Python, on the same core.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import {
  AppStore,
  ConflictError,
  editSchema,
  NotFoundError,
  parseEdits,
  readWindow,
  StoreError,
  Toolbox,
} from "guarded-edits";
import { filled, folder, refusal, swap, TRACES } from "./support.mjs";

const POSTGRES = process.env.GUARDED_EDITS_TEST_POSTGRES;
const BACK_ENDS = {
  sqlite: (t) => join(folder(t), "apps.db"),
  postgres() {
    const schema = `test_${randomUUID().replaceAll("-", "")}`;
    execFileSync("psql", [POSTGRES, "-Xc", `CREATE SCHEMA ${schema}`]);
    return `${POSTGRES}?options=-csearch_path%3D${schema}`;
  },
};

for (const [backEnd, locate] of Object.entries(BACK_ENDS)) {
  const absent = backEnd === "postgres" && !POSTGRES && !process.env.CI && "needs PostgreSQL";

  test(`every method works on ${backEnd}`, { skip: absent }, async (t) => {
    const [store, name] = [await AppStore.open(locate(t)), "a"];
    await store.saveApp({
      name,
      ui: "🐙 one\0",
      manifest: { z: 10n ** 30n, a: { skill: 1 } },
      skill: ',"skill":',
    });
    const exact = '{"z":1000000000000000000000000000000,"a":{"skill":1}}';
    assert.equal((await store.loadApp({ name })).manifest_json, exact);
    assert.equal((await store.getApp({ name, slot: "manifest" })).manifest_json, exact);
    assert.equal((await new Toolbox(store).call("get_app", { name, slot: "manifest" })).manifest_json, exact);

    const [window, found] = [
      await store.getApp({ name, length: 1 }),
      await store.searchApp({ name, query: "one" }),
    ];
    const request = {
      app: name,
      edits: [window.replaceWith("é"), found.matches[0].replaceWith("1")],
      expected_version: 1,
      command_id: "c",
    };
    assert.deepEqual(
      [(await store.editApp(request)).replayed, (await store.editApp(request)).replayed],
      [false, true],
    );
    await assert.rejects(
      store.editApp({ ...request, command_id: "d" }),
      (error) => error instanceof ConflictError && error.current_version === 2,
    );
    assert.match((await store.diffApp({ name, from_version: 1 })).diff, /\+é 1/);

    const exported = { folder: folder(t) };
    assert.deepEqual([await store.exportApps(exported), await store.importApps(exported)], [[name], [name]]);
    await store.deleteApp({ name, expected_version: 2 });
    await assert.rejects(store.getApp({ name }), NotFoundError);
    await store.restoreApp({ name, version: 1, expected_version: 3 });
    assert.deepEqual(
      [
        (await store.appHistory({ name })).history.length,
        (await store.listApps()).total,
        (await store.verify()).ok,
      ],
      [4, 1, true],
    );

    for (const manifest of [{ a: Number.NaN }, { a: new Map() }, { a: [undefined] }, { a: "\ud800" }]) {
      await assert.rejects(store.saveApp({ name: "b", ui: "", manifest }), { reason: "invalid_input" });
    }
    await assert.rejects(store.getApp(name), { reason: "invalid_input" });
    assert.doesNotMatch(inspect(store), /s3cret/);
    const pending = Array.from({ length: 20 }, (_, index) => store.saveApp({ name: `b${index}`, ui: "" }));
    await store.close();
    await Promise.all(pending);
    await assert.rejects(store.listApps(), StoreError);
  });

  for (const { name, recording, skip } of TRACES) {
    test(`${name} replays through editApp on ${backEnd}`, { skip: absent || skip }, async (t) => {
      const store = await AppStore.open(locate(t), { sync: "normal" });
      const [points, samples] = [[...recording.startContent], new Map()];
      let { version } = await store.saveApp({ name, ui: recording.startContent });
      for (const [offset, length, text] of recording.txns.flatMap((transaction) => transaction.patches)) {
        const edit = {
          ...readWindow(points.splice(offset, length, ...text).join("")).replaceWith(text),
          offset,
        };
        ({ version } = await store.editApp({
          app: name,
          edits: [edit],
          expected_version: version,
          command_id: randomUUID(),
        }));
        if (version % 397 === 0) samples.set(version, points.join(""));
      }
      for (const [at, ui] of samples.set(version, recording.endContent))
        assert.equal((await store.loadApp({ name, version: at })).ui, ui);
      await store.close();
    });
  }
}

test("undo, prune, back up and purge", async (t) => {
  const store = await AppStore.open(":memory:");
  await store.saveApp({ name: "a", ui: "🐙 one two" });
  await store.editApp({ app: "a", edits: swap("one", "1"), expected_version: 1 });
  await store.editApp({ app: "a", edits: swap("two", "2"), expected_version: 2 });
  await store.undoApp({ name: "a", version: 2 });
  assert.equal((await store.appHistory({ name: "a" })).history[0].undoes, 2);
  const found = await new Toolbox(store, { unit: "utf16" }).call("search_app", { name: "a", query: "2" });
  assert.equal(found.matches[0].offset, "🐙 one 2".indexOf("2"));
  for (const older_than of [new Date(0), 3600, "30d"])
    assert.equal((await store.pruneHistory({ older_than })).removed, 0);
  await assert.rejects(store.pruneHistory({ keep: 1, older_than: new Date(Number.NaN) }), /older_than/);
  assert.deepEqual(await store.pruneHistory({ keep: 1, older_than: new Date(Date.now() + 1000) }), {
    removed: 3,
    apps: [{ name: "a", removed: 3, oldest_version: 4 }],
  });
  const path = join(folder(t), "backup.db");
  assert.deepEqual(await store.backup({ path }), ["a"]);
  assert.equal((await store.purgeApp({ name: "a", expected_version: 4 })).version, 5);
  const backup = await AppStore.open(path);
  assert.equal((await backup.loadApp({ name: "a" })).ui, "🐙 one 2");
  await backup.close();
});

test("the toolbox returns refusals, and takes its options", async () => {
  const store = await AppStore.open(":memory:");
  assert.equal(new Toolbox(store, { read_only: true }).definitions("openai").length, 8);
  assert.equal((await new Toolbox(store).call("get_app", '{"name": "a"}')).reason, "app_not_found");
  assert.equal((await new Toolbox().call(7)).reason, "invalid_input");
  assert.match(refusal(() => new Toolbox(AppStore.open(":memory:"))).message, /open AppStore/);
  await assert.rejects(store.backup("a.db"), /must be an object \(with `path`\)/);
  assert.equal(editSchema("gemini").type, "array");
  assert.deepEqual(
    parseEdits(JSON.stringify({ ...swap("a", "b")[0], replace_all: "false" })),
    swap("a", "b"),
  );
});

test("an app's data", async (t) => {
  const store = await AppStore.open(":memory:");
  await store.saveApp({ name: "todo", ui: "<p>" });
  const { id } = await store.addItem({ collection: "todo", fields: { title: "tea", note: "x" } });
  await store.updateItem({ id, fields: { note: null } });
  await store.writeItems({ commands: [{ type: "move_item", id, group: "done", position: 1.5 }] });
  const item = { id, group: "done", position: 1.5, fields: { title: "tea" }, version: 3 };
  assert.deepEqual((await store.listItems({ collection: "todo", match: { title: { prefix: "t" } } })).items, [
    item,
  ]);
  await assert.rejects(store.deleteItem({ id, expected_version: 1 }), { reason: "version_conflict", item });
  assert.equal((await store.itemChanges({ collection: "todo", since: 2 })).events[0].type, "item_moved");
  const toolbox = new Toolbox({ store, data: true, apps: ["other"] });
  assert.equal((await toolbox.call("data_list", { collection: "todo" })).reason, "not_allowed");
  const body = JSON.stringify({ tool: "data_list", arguments: { collection: "todo" } });
  assert.deepEqual(JSON.parse(await store.answerPage({ name: "todo", body })).items, [item]);
  assert.match(await store.sandboxPage({ name: "todo" }), /tea/);
  const imported = await store.importApps({ folder: filled(t, { "a/ui.html": "<p>", "a/notes.txt": "" }) });
  assert.deepEqual([[...imported], imported.skipped], [["a"], ["a/notes.txt"]]);
});
