// Conversations, order and approval in each real framework.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Runner } from "@openai/agents";
import { Toolbox, Workspace } from "guarded-edits";
import { tools } from "guarded-edits/openai-agents";
import { FRAMEWORKS, scriptedAgent, VARIANTS } from "./pausing.mjs";

const LINES = Array.from({ length: 30 }, (_, at) => `line ${at + 1}\n`).join("");
const BOTH = LINES.replace("line 3\n", "three\n").replace("line 28\n", "twenty-eight\n");
const read = (path = "a.txt") => ["read_file", { path }];
const write = (text = BOTH, path = "a.txt") => ["write_file", { path, text }];
const edit = (old_string, new_string, path = "a.txt", more = {}) => [
  "edit_file",
  { path, edits: [{ old_string, new_string, ...more }] },
];

function folder(t) {
  const root = mkdtempSync(join(tmpdir(), "guarded-edits-"));
  t.after(() => rmSync(root, { recursive: true }));
  const put = (text, path = "a.txt") => writeFileSync(join(root, path), text);
  put(LINES);
  put("b\n", "b.txt");
  put("draft\n", "draft.txt");
  return { root, put, text: (path = "a.txt") => readFileSync(join(root, path), "utf8") };
}

for (const [name, framework] of Object.entries(FRAMEWORKS)) {
  const check = (title, body) =>
    test(`${name}: ${title}`, (t) => {
      const files = folder(t);
      return body({ ...files, run: async (...sent) => (await framework(files.root, true))(...sent) });
    });

  check("a run resumes in a new process after a person changed the file", ({ root, put, text }) => {
    const turns = [[read()], [read("draft.txt")], [write()], [write("new\n", "draft.txt")]];
    const script = fileURLToPath(new URL("pausing.mjs", import.meta.url));
    const inProcess = (options) =>
      JSON.parse(
        execFileSync(process.execPath, [script, "--run"], {
          input: JSON.stringify([name, root, turns, options]),
          maxBuffer: 1 << 28,
        }),
      );
    const paused = inProcess({});
    assert.deepEqual([paused.asked[0].diff.includes("-line 3\n+three\n"), text()], [true, LINES]);
    put(LINES.replace("line 15\n", "line 15\nby a person\n"));
    assert.deepEqual(inProcess({ paused, answer: true }).asked, []);
    // The first process read the draft, and the second replaced it.
    assert.deepEqual(
      [text(), text("draft.txt")],
      [BOTH.replace("line 15\n", "line 15\nby a person\n"), "new\n"],
    );
  });

  check("only what was shown is written", async ({ run, put, text }) => {
    const turns = [[edit("line 30", "last", "a.txt", { replace_all: true })]];
    const paused = await run(turns);
    put(`line 30 again\n${LINES}`);
    await run(turns, { paused, answer: true });
    assert.equal(text(), `line 30 again\n${LINES.replace("line 30", "last")}`);
  });

  check("some hunks and a note", async ({ run, text }) => {
    const turns = [[read()], [write()]];
    const paused = await run(turns);
    const answer = { hunks: [paused.asked[0].files[0].hunks[1].id], note: "Keep line 3." };
    assert.match((await run(turns, { paused, answer })).told.call_1_0, /\+three.*Keep line 3\./s);
    assert.equal(text(), LINES.replace("line 28\n", "twenty-eight\n"));
  });

  for (const answers of [
    [true, false, true],
    [false, true, false],
  ]) {
    check(`each write of a turn gets its own answer: ${answers}`, async ({ run, text }) => {
      const turns = [[edit("line 30", "x"), edit("b", "x", "b.txt"), edit("draft", "x", "draft.txt")]];
      const seen = [];
      for (let paused = await run(turns); paused.asked.length > 0; ) {
        const places = paused.asked.map(({ call_id }) => Number(call_id.at(-1)));
        seen.push(...places);
        paused = await run(turns, { paused, answer: places.map((at) => answers[at]) });
      }
      assert.deepEqual(seen, [0, 1, 2]);
      assert.deepEqual(
        ["a.txt", "b.txt", "draft.txt"].map((path) => text(path).includes("x")),
        answers,
      );
    });
  }

  check("an answer never counts for another proposal", async ({ root, run, put, text }) => {
    const turns = [[edit("line 30", "last", "a.txt", { replace_all: true })]];
    const paused = await run(turns);
    rmSync(join(root, ".guarded-edits", "proposals"), { recursive: true });
    put(`line 30 again\n${LINES}`);
    const { asked, told } = await run(turns, { paused, answer: true });
    assert.equal(text(), `line 30 again\n${LINES}`);
    assert.match(asked[0]?.diff ?? told.call_0_0, /\+last again|Send the call again/);
  });

  check("a refusal asks nobody", async ({ run }) => {
    const { asked, told } = await run([[write()]]);
    assert.deepEqual([asked, told.call_0_0.includes("have not read it")], [[], true]);
  });

  check("a read after a paused write is never taken for its result", async ({ run }) => {
    const turns = [[edit("line 30", "last"), read()]];
    const { told } = await run(turns, { paused: await run(turns), answer: true });
    assert.ok(told.call_0_1.includes("last") || told.call_0_0.includes("before this change was approved"));
  });

  for (const approve of [false, () => false]) {
    check(`a turn's calls keep their order${approve ? ", through proposals" : ""}`, async ({ root, put }) => {
      const run = await framework(root, approve);
      for (let user = 0; user < (approve ? 8 : 40); user++) {
        put(`old ${user}\n`);
        const { told } = await run([[read(), edit("old", "new"), read()]], { user: `${user}` });
        assert.deepEqual(
          [told.call_0_0.includes(`old ${user}`), told.call_0_2.includes(`new ${user}`)],
          [true, true],
        );
      }
    });
  }

  const move = ["move_file", { path: "a.txt", to: "old.txt" }];
  if (name !== "deepagents") {
    check("a write never passes a paused one to its file", async ({ root, text }) => {
      const [run, turns] = [
        await framework(root, ({ tool }) => tool === "move_file"),
        [[read()], [move, write()]],
      ];
      const paused = await run(turns);
      assert.equal(text(), LINES);
      await run(turns, { paused, answer: true });
      assert.equal(text("old.txt"), LINES);
    });

    check("writes that need no approval build on each other", async ({ root, text }) => {
      await (await framework(root, () => false))([[read()], [move, write(), edit("three", "3")]]);
      assert.deepEqual([text("old.txt"), text()], [LINES, BOTH.replace("three", "3")]);
    });
  }

  if (!name.startsWith("OpenAI")) {
    check("a run that goes back does not know what it read later", async ({ root, put, text }) => {
      const run = await framework(root, ({ files }) => files[0].path === "b.txt");
      const start = [[read()], [edit("b", "x", "b.txt")]];
      const paused = await run(start);
      put(`${LINES}mine\n`);
      await run([...start, [read("b.txt")], [read()]], { paused, answer: true });
      assert.match((await run([...start, [write()]], { paused, answer: true })).told.call_2_0, /Read it/);
      assert.equal(text(), `${LINES}mine\n`);
    });
  }

  check("one set of tools keeps users apart", async ({ root, text }) => {
    const run = await framework(root, false);
    await run([[read()]], { user: "reader" });
    assert.match((await run([[write()]], { user: "other" })).told.call_0_0, /have not read it/);
    assert.equal(text(), LINES);
  });
}

const editor = (command, more) => ["str_replace_based_edit_tool", { command, path: "a.txt", ...more }];
const operation = { type: "update_file", path: "a.txt", diff: "@@\n-line 30\n+last\n" };
const EDITORS = {
  textEditor: editor("str_replace", { old_str: "line 30", new_str: "last" }),
  sdkPatch: ["apply_patch", { callId: "call_0_0", operation }],
  agentsPatch: ["apply_patch", operation],
};

for (const [name, call] of Object.entries(EDITORS)) {
  test(`a provider's editor pauses too: ${name}`, async (t) => {
    const { root, put, text } = folder(t);
    const paused = await (await VARIANTS[name](root, true))([[call]]);
    assert.deepEqual([paused.asked[0].diff.includes("+last"), text()], [true, LINES]);
    put(`line 30\n${LINES}`);
    await (await VARIANTS[name](root, true))([[call]], { paused, answer: true });
    assert.equal(text(), `line 30\n${LINES.replace("line 30", "last")}`);
  });
}

for (const approve of [false, () => false]) {
  test(`a turn's line numbers are those that the model read${approve ? ", through proposals" : ""}`, async (t) => {
    const { root, text } = folder(t);
    const inserts = [2, 20].map((line) =>
      editor("insert", { insert_line: line, insert_text: `after ${line}\n` }),
    );
    await (await VARIANTS.textEditor(root, approve))([[editor("view")], inserts]);
    assert.equal(
      text(),
      LINES.replace("line 2\n", "line 2\nafter 2\n").replace("line 20\n", "line 20\nafter 20\n"),
    );
  });
}

test("the AI SDK's `toolApproval` does not turn approval off", async (t) => {
  const { root, text } = folder(t);
  assert.match(
    (await (await VARIANTS.overruled(root, true))([[edit("line 30", "x")]])).told.call_0_0,
    /needs approval/,
  );
  assert.equal(text(), LINES);
});

test("a conversation keeps its name when its messages are trimmed", async (t) => {
  const { root, text } = folder(t);
  await (await VARIANTS.trimmed(root, false))([[read()], [read("b.txt")], [read("b.txt")], [write()]]);
  assert.equal(text(), BOTH);
});

test("OpenAI's Agents SDK: alwaysApprove", async (t) => {
  const { root, text } = folder(t);
  const [run, turns] = [
    await FRAMEWORKS["OpenAI's Agents SDK"](root, true),
    [[edit("line 30", "x")], [edit("b", "x", "b.txt")]],
  ];
  assert.deepEqual(
    (await run(turns, { paused: await run(turns), answer: true, alwaysApprove: true })).asked,
    [],
  );
  assert.deepEqual([text().slice(-2), text("b.txt")], ["x\n", "x\n"]);
});

test("OpenAI's Agents SDK: an agent that is another's tool has its own conversation", async (t) => {
  const { root, text } = folder(t);
  const offered = tools(new Toolbox({ workspace: await Workspace.open(root) }));
  const helper = scriptedAgent("helper", offered, [[write("unread\n")]]).asTool({
    toolName: "helper",
    toolDescription: "Helps.",
  });
  const told = {};
  const agent = scriptedAgent(
    "editor",
    [...offered, helper],
    [[read()], [["helper", { input: "Go." }]], [write()]],
    told,
  );
  await new Runner({ tracingDisabled: true }).run(agent, "Go.");
  assert.deepEqual([text(), told.call_2_0.startsWith("Change 1")], [BOTH, true]);
});

test("a misspelt option is refused", async () => {
  const toolbox = new Toolbox({ workspace: Workspace.inMemory() });
  for (const options of [{ approval: true }, true, { approve: "yes" }])
    assert.throws(() => tools(toolbox, options), /only option/);
});
