// What the binding adds to conversations and proposals. tests/python/tools has their behaviour.
import assert from "node:assert/strict";
import { test } from "node:test";
import { AppStore, Toolbox, Workspace } from "guarded-edits";

const edit = (old_string, new_string) => ({ path: "a", edits: [{ old_string, new_string }] });

test("calls keep the order of calling", async () => {
  const toolbox = new Toolbox({ workspace: Workspace.inMemory({ a: "<0>" }, { check: async () => {} }) });
  const reads = Array.from({ length: 100 }, (_, number) => {
    toolbox.reply("edit_file", edit(`<${number}>`, `<${number + 1}>`));
    return toolbox.reply("read_file", { path: "a" });
  });
  const texts = (await Promise.all(reads)).map(({ data }) => data.text);
  assert.deepEqual(
    texts,
    Array.from(texts.keys(), (number) => `<${number + 1}>`),
  );
});

test("a proposal and a state survive JSON", async () => {
  const workspace = Workspace.inMemory({ a: "one\n" });
  const first = new Toolbox({ workspace });
  await first.call("read_file", { path: "a" });
  const [state, proposal] = JSON.parse(
    JSON.stringify([await first.state(), await first.prepare("edit_file", edit("one", "1"))]),
  );
  const second = new Toolbox({ workspace, state });
  assert.match((await second.commit(proposal, { hunk: [] })).text, /hunk/);
  assert.match((await second.commit(proposal, [])).text, /must be an object/);
  assert.equal((await workspace.readFile({ path: "a" })).text, "one\n");
  assert.match(
    (await second.commit(proposal, { hunks: [proposal.files[0].hunks[0].id], note: "Good." })).text,
    /says: Good\./,
  );
  assert.ok((await second.call("write_file", { path: "a", text: "2" })).ok);
});

test("a preview may stop between the halves of a character", async () => {
  const toolbox = new Toolbox({ workspace: Workspace.inMemory() });
  const { files } = await toolbox.preview("write_file", '{"path": "a", "text": "x🐙'.slice(0, -1));
  assert.equal(files[0].new_text, "x");
});

test("a reply's data is what `call` gives, and `call` takes an id", async () => {
  const store = await AppStore.open(":memory:");
  const toolbox = new Toolbox({ store });
  const save = () =>
    toolbox.call(
      "save_app",
      { name: "a", ui: "x", manifest: '{"big":123456789012345678901234}' },
      { call_id: "1" },
    );
  assert.deepEqual([(await save()).replayed, (await save()).replayed], [false, true]);
  const call = ["get_app", { name: "a", slot: "manifest" }];
  assert.deepEqual((await toolbox.reply(...call)).data, await toolbox.call(...call));
  await store.close();
});
