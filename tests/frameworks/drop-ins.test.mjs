// Each adapter in its real framework's loop, with a scripted model.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Agent, applyPatchTool, Runner } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents-core/testing";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { createDeepAgent, FilesystemBackend } from "deepagents";
import { Toolbox, Workspace } from "guarded-edits";
import * as forAiSdk from "guarded-edits/ai-sdk";
import * as forAnthropic from "guarded-edits/anthropic";
import { WorkspaceBackend } from "guarded-edits/deepagents";
import * as forLangChain from "guarded-edits/langchain";
import * as forAgents from "guarded-edits/openai-agents";
import { createAgent } from "langchain";
import { CASES, check } from "../node/model-calls.mjs";
import { applyPatch, deepAgent, memory, ownTools, scripted, textEditor } from "../node/scripted.mjs";

const toolbox = async (root) => new Toolbox(null, { workspace: await Workspace.open(root) });

function each(framework, offers, run) {
  for (const [script, tools] of offers) {
    test(`${framework}: ${script.name}`, (t) =>
      scripted(t, script, async (root, turn) => assert.equal(await run(await tools(root), turn), "done")));
  }
}

each(
  "the AI SDK",
  [
    [
      textEditor,
      (root) => ({
        str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(forAiSdk.textEditor(root)),
      }),
    ],
    [memory, (root) => ({ memory: anthropic.tools.memory_20250818(forAiSdk.memory(root)) })],
    [applyPatch, (root) => ({ apply_patch: openai.tools.applyPatch(forAiSdk.applyPatch(root)) })],
    [ownTools, async (root) => forAiSdk.tools(await toolbox(root))],
  ],
  async (tools, turn) => {
    const resultOf = ({ output: { type, value } }) => [
      value.output ?? value,
      value.status === "failed" || type === "error-text",
    ];
    const callOf = ({ name, input, id }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(name === "apply_patch" ? { callId: id, operation: input } : input),
    });
    const model = new MockLanguageModelV4({
      async doGenerate({ prompt, tools }) {
        assert.ok(tools.every((tool) => tool.type === "provider" || tool.strict === false));
        const calls = turn(
          prompt
            .at(-1)
            .content.filter(({ output }) => output)
            .map(resultOf),
        ).map(callOf);
        const [content, unified] =
          calls.length > 0 ? [calls, "tool-calls"] : [[{ type: "text", text: "done" }], "stop"];
        return {
          content,
          finishReason: { unified },
          usage: { inputTokens: {}, outputTokens: {} },
          warnings: [],
        };
      },
    });
    return (await generateText({ model, tools, prompt: "Edit.", stopWhen: stepCountIs(9) })).text;
  },
);

each(
  "Anthropic's SDK",
  [
    [textEditor, (root) => [forAnthropic.textEditor(root)]],
    [memory, (root) => [forAnthropic.memory(root)]],
    [ownTools, async (root) => forAnthropic.tools(await toolbox(root))],
  ],
  async (tools, turn) => {
    const fetch = async (_, { body }) => {
      const results = JSON.parse(body)
        .messages.at(-1)
        .content.map(({ content, is_error }) => [content, is_error ?? false]);
      const calls = turn(results).map((call) => ({ type: "tool_use", ...call }));
      const [content, stop_reason] =
        calls.length > 0 ? [calls, "tool_use"] : [[{ type: "text", text: "done" }], "end_turn"];
      return Response.json({ id: "m", type: "message", role: "assistant", content, stop_reason, usage: {} });
    };
    const messages = [{ role: "user", content: [{ type: "text", text: "Edit." }] }];
    return (
      await new Anthropic({ apiKey: "none", fetch }).beta.messages.toolRunner({
        model: "m",
        max_tokens: 9,
        tools,
        messages,
      })
    ).content[0].text;
  },
);

each(
  "OpenAI's Agents SDK",
  [
    [applyPatch, (root) => [applyPatchTool({ editor: forAgents.editor(root) })]],
    [ownTools, async (root) => forAgents.tools(await toolbox(root))],
  ],
  async (tools, turn) => {
    const callOf = ({ name, input, id }) =>
      name === "apply_patch"
        ? { type: "apply_patch_call", callId: id, status: "completed", operation: input }
        : functionCall(name, input, { callId: id });
    const respond = ({ request }) => {
      const results = request.input
        .filter((item) => item.output)
        .map(({ output, status }) => [output.text ?? output, status === "failed" || undefined]);
      const calls = turn(results).map(callOf);
      return calls.length > 0 ? calls : [assistantMessage("done")];
    };
    const agent = new Agent({
      name: "editor",
      tools,
      model: new ScriptedModel(Array(6).fill(modelResponder(respond))),
    });
    return (await new Runner({ tracingDisabled: true }).run(agent, "Edit.")).finalOutput;
  },
);

class ScriptedChat extends BaseChatModel {
  constructor(turn) {
    super({});
    this.turn = turn;
  }
  _llmType() {
    return "scripted";
  }
  bindTools() {
    return this;
  }
  async _generate(messages) {
    const results = messages
      .filter(({ type }) => type === "tool")
      .map(({ text, status }) => [text, status === "error"]);
    const tool_calls = this.turn(results).map(({ name, input, id }) => ({ name, args: input, id }));
    return {
      generations: [
        { text: "", message: new AIMessage({ content: tool_calls.length > 0 ? "" : "done", tool_calls }) },
      ],
    };
  }
}

each(
  "LangChain",
  [
    [ownTools, async (root) => [createAgent, { tools: forLangChain.tools(await toolbox(root)) }]],
    [deepAgent, (root) => [createDeepAgent, { backend: new WorkspaceBackend(root) }]],
  ],
  async ([create, options], turn) => {
    const { messages } = await create({ model: new ScriptedChat(turn), ...options }).invoke({
      messages: ["Edit."],
    });
    return messages.at(-1).content;
  },
);

test("deepagents' uploads, downloads and deletes", async () => {
  const backend = new WorkspaceBackend(Workspace.inMemory({ "d/e/a": "old", "d/b": "x x\n\ny" }));
  const uploads = await backend.uploadFiles([
    ["/d/e/a", Buffer.from("é")],
    ["/i.png", Buffer.from([0x89])],
  ]);
  assert.deepEqual(
    uploads.map(({ error }) => error !== null),
    [false, true],
  );
  const [got, missing] = await backend.downloadFiles(["/d/e/a", "/no"]);
  assert.deepEqual([Buffer.from(got.content).toString(), missing.error], ["é", "file_not_found"]);
  assert.deepEqual(
    (await backend.ls("/d/")).files.map(({ path }) => path),
    ["/d/b", "/d/e/"],
  );
  assert.equal((await backend.edit("/d/b", "x", "z", true)).occurrences, 2);
  await backend.delete("/d");
  assert.deepEqual((await backend.ls("/")).files, []);
});

for (const item of CASES.filter(({ name }) => name.includes("Each name"))) {
  test(`LangChain lets other tools' names through: ${item.name}`, () =>
    check(item, async (root) => {
      const tools = forLangChain.tools(await toolbox(root));
      return async (name, args) => {
        const message = await tools
          .find((tool) => tool.name === name)
          .invoke({ type: "tool_call", id: "1", name, args });
        return { text: message.content, is_error: message.status === "error" };
      };
    }));
}

test("deepagents lists and searches as its own back end does", () => {
  const names = [
    "top.py",
    "src/app/main.py",
    "src/chart.py/x.js",
    ".github/ci.yml",
    "out/b.py",
    "[id]/a1.js",
  ];
  const files = { ...Object.fromEntries(names.map((name) => [name, ""])), ".gitignore": "out\n" };
  files["src/a.py"] = `x ${"long ".repeat(90)}x\ny\nx\n`;
  const globs = [
    "*",
    "*.py",
    "**/*.yml",
    "app/*",
    "src/**/*.py",
    "app",
    "**/*.{py,js}",
    "[id]/?[0-9].js",
    "**",
  ];
  const paths = ({ files }) => files.map(({ path, is_dir }) => `${path} ${is_dir}`).sort();
  return check({ files, calls: [{ arguments: {} }], expect: {} }, (root) => async () => {
    const [ours, theirs] = [
      new WorkspaceBackend(root),
      new FilesystemBackend({ rootDir: root, virtualMode: true }),
    ];
    for (const folder of ["/", "/src", "/src/app/"]) {
      assert.deepEqual(paths(await ours.ls(folder)), paths(await theirs.ls(folder)));
      for (const glob of globs)
        assert.deepEqual(paths(await ours.glob(glob, folder)), paths(await theirs.glob(glob, folder)), glob);
    }
    assert.deepEqual(
      (await ours.grep("x", "/", "*.py")).matches,
      (await theirs.grep("x", "/", "*.py")).matches,
    );
    assert.deepEqual(
      [(await ours.grep("x", "/", null, 2)).truncated, (await ours.grep("x", "/", null, 1)).truncated],
      [false, true],
    );
    return { text: "", is_error: false };
  });
});

function folderWith(t, files) {
  const root = mkdtempSync(join(tmpdir(), "guarded-edits-"));
  t.after(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(join(root, path, ".."), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

test("deepagents keeps threads and sub-agents apart", async (t) => {
  const root = folderWith(t, { a: "old\n" });
  const write = (content) => ({ name: "write_file", input: { file_path: "/a", content } });
  const read = { name: "read_file", input: { file_path: "/a" } };
  const task = { name: "task", input: { description: "Go.", subagent_type: "general-purpose" } };
  const turns = [
    read,
    null,
    write("other thread"),
    null,
    task,
    write("sub-agent"),
    null,
    null,
    write("reader"),
    null,
  ];
  const model = new ScriptedChat(() =>
    [turns.shift()].filter(Boolean).map((call) => ({ ...call, id: `${turns.length}` })),
  );
  const agent = createDeepAgent({ model, backend: new WorkspaceBackend(root) });
  for (const [thread_id, wanted] of [
    ["1", "old\n"],
    ["2", "old\n"],
    ["1", "old\n"],
    ["1", "reader"],
  ]) {
    await agent.invoke({ messages: ["Go."] }, { configurable: { thread_id } });
    assert.equal(readFileSync(join(root, "a"), "utf8"), wanted);
  }
});

test("deepagents follows no link and shows no secret", async (t) => {
  const root = folderWith(t, { "denied/a": "SECRET\n", "own/.env": "SECRET\n" });
  symlinkSync("denied", join(root, "link"));
  const backend = new WorkspaceBackend(root);
  const calls = [backend.read("/link/a"), backend.readRaw("/link/a"), backend.edit("/link/a", "SECRET", "x")];
  for (const answer of [...calls, backend.ls("/link"), backend.grep("SECRET", "/link")])
    assert.match((await answer).error, /symlink/);
  assert.deepEqual((await backend.grep("SECRET", "/own")).matches, []);
});
