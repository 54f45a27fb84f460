// Each framework's real loop with a scripted model, behind one interface, from a start or a pause to the next pause.
// `run(turns, { paused, answer, user })` gives `{ asked, told, saved }`, as JSON. pausing.py has the same for Python.
import { readFileSync } from "node:fs";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode as GraphToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { Agent, applyPatchTool, Runner, RunState } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents-core/testing";
import { generateText, simulateReadableStream, stepCountIs, streamText } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { createDeepAgent } from "deepagents";
import { Toolbox, Workspace } from "guarded-edits";
import * as forAiSdk from "guarded-edits/ai-sdk";
import { WorkspaceBackend } from "guarded-edits/deepagents";
import * as forLangChain from "guarded-edits/langchain";
import * as forAgents from "guarded-edits/openai-agents";
import { createAgent } from "langchain";

/** Every user's calls have the same ids, as with providers that number them. */
const calls = (turns, number) =>
  (turns[number] ?? []).map(([name, args], at) => ({ name, args, id: `call_${number}_${at}` }));
const turnsIn = (told) => new Set(Object.keys(told).map((id) => id.split("_")[1])).size;
const answerTo = (answer, at) => (Array.isArray(answer) ? answer[at] : answer);
const toolbox = async (root, options) =>
  new Toolbox({ workspace: await Workspace.open(root, { sync: "normal" }), ...options });

function graphs(offer, build, translate = (call) => call) {
  return async (root, approve) => {
    const offered = await offer(root, { approve });
    return async (turns, { paused, answer, user = "one" } = {}) => {
      const told = {};
      class Scripted extends BaseChatModel {
        _llmType() {
          return "scripted";
        }
        bindTools() {
          return this;
        }
        async _generate(messages) {
          for (const { tool_call_id, text } of messages) if (tool_call_id) told[tool_call_id] = text;
          const tool_calls = calls(turns, turnsIn(told)).map(translate);
          return { generations: [{ text: "", message: new AIMessage({ content: "", tool_calls }) }] };
        }
      }
      const checkpointer = new MemorySaver();
      const bytes = (_, value) => (value?.bytes ? Uint8Array.from(value.bytes) : value);
      if (paused) Object.assign(checkpointer, JSON.parse(paused.saved, bytes));
      const task = paused
        ? new Command({ resume: answerTo(answer, 0) || { hunks: [] } })
        : { messages: [`I am ${user}.`] };
      const result = await build(new Scripted({}), offered, checkpointer).invoke(task, {
        configurable: { thread_id: user },
      });
      const { storage, writes } = checkpointer;
      const saved = JSON.stringify({ storage, writes }, (_, value) =>
        value instanceof Uint8Array ? { bytes: [...value] } : value,
      );
      return { asked: (result.__interrupt__ ?? []).map(({ value }) => value), told, saved };
    };
  };
}

const chainTools = async (root, options) => forLangChain.tools(await toolbox(root), options);

function aiSdk(offer, { streams = false, ...more } = {}) {
  return async (root, approve) => {
    const tools = await offer(root, { approve });
    return async (turns, { paused, answer, user = "one" } = {}) => {
      const told = {};
      const respond = ({ prompt }) => {
        for (const { toolCallId, output } of prompt.flatMap(({ content }) => content))
          if (output) told[toolCallId] = JSON.stringify(output);
        const content = calls(turns, turnsIn(told)).map(({ name, args, id }) => ({
          type: "tool-call",
          toolCallId: id,
          toolName: name,
          input: JSON.stringify(args),
        }));
        const finishReason = { unified: content.length > 0 ? "tool-calls" : "stop" };
        return { content, finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
      };
      const model = new MockLanguageModelV4({
        doGenerate: async (request) => respond(request),
        async doStream(request) {
          const { content, finishReason, usage } = respond(request);
          return {
            stream: simulateReadableStream({ chunks: [...content, { type: "finish", finishReason, usage }] }),
          };
        },
      });
      const messages = paused ? JSON.parse(paused.saved) : [{ role: "user", content: `I am ${user}.` }];
      if (paused) {
        const content = [];
        for (const [at, { approvalId }] of paused.asked.entries()) {
          const own = answerTo(answer, at);
          if (own.hunks) await forAiSdk.decide(tools, messages, approvalId, own);
          content.push({
            type: "tool-approval-response",
            approvalId,
            approved: Boolean(own),
            reason: own.note,
          });
        }
        messages.push({ role: "tool", content });
      }
      const result = await (streams ? streamText : generateText)({
        model,
        tools,
        messages,
        stopWhen: stepCountIs(9),
        ...more,
      });
      messages.push(...(await result.responseMessages));
      const asked = Object.entries(await forAiSdk.proposals(tools, messages)).map(([approvalId, own]) => ({
        ...own,
        approvalId,
      }));
      return { asked, told, saved: JSON.stringify(messages) };
    };
  };
}

const sdkTools = async (root, options) => forAiSdk.tools(await toolbox(root), options);

export function scriptedAgent(name, tools, turns, told = {}) {
  const respond = ({ request }) => {
    const results = request.input.filter?.((item) => item.output) ?? [];
    for (const { callId, output } of results) told[callId] = output.text ?? output;
    const made = calls(turns, turnsIn(Object.fromEntries(results.map(({ callId }) => [callId])))).map(
      ({ name, args, id }) =>
        name === "apply_patch"
          ? { type: "apply_patch_call", callId: id, status: "completed", operation: args }
          : functionCall(name, args, { callId: id }),
    );
    return made.length > 0 ? made : [assistantMessage("done")];
  };
  return new Agent({ name, tools, model: new ScriptedModel(Array(9).fill(modelResponder(respond))) });
}

function openAiAgents(offer) {
  return async (root, approve) => {
    const tools = await offer(root, { approve });
    return async (turns, { paused, answer, user = "one", alwaysApprove } = {}) => {
      const told = {};
      const agent = scriptedAgent("editor", tools, turns, told);
      const task = paused ? await RunState.fromString(agent, paused.saved) : `I am ${user}.`;
      for (const [at, item] of (paused ? task.getInterruptions() : []).entries()) {
        const own = answerTo(answer, at);
        if (own.hunks) await forAgents.decide(task, item, own);
        if (own) task.approve(item, { alwaysApprove });
        else task.reject(item);
      }
      const result = await new Runner({ tracingDisabled: true }).run(agent, task);
      const asked = await Promise.all(result.interruptions.map((item) => forAgents.proposal(result, item)));
      return { asked, told, saved: result.state.toString() };
    };
  };
}

export const FRAMEWORKS = {
  LangChain: graphs(chainTools, (model, tools, checkpointer) => createAgent({ model, tools, checkpointer })),
  "LangGraph's ToolNode": graphs(chainTools, (model, tools, checkpointer) =>
    new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addNode("tools", new GraphToolNode(tools))
      .addEdge(START, "model")
      .addEdge("tools", "model")
      .addConditionalEdges("model", toolsCondition)
      .compile({ checkpointer }),
  ),
  deepagents: graphs(
    (root, options) => new WorkspaceBackend(root, options),
    (model, backend, checkpointer) => createDeepAgent({ model, backend, checkpointer }),
    ({ name, args: { path, text, edits }, id }) => ({
      name: name.replace("delete_file", "delete"),
      args: { file_path: `/${path}`, ...(text ? { content: text } : edits?.[0]) },
      id,
    }),
  ),
  "the AI SDK": aiSdk(sdkTools),
  "the AI SDK's streams": aiSdk(sdkTools, { streams: true }),
  "OpenAI's Agents SDK": openAiAgents(async (root, options) => forAgents.tools(await toolbox(root), options)),
};

export const VARIANTS = {
  textEditor: aiSdk((root, options) => ({
    str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(forAiSdk.textEditor(root, options)),
  })),
  sdkPatch: aiSdk((root, options) => ({
    apply_patch: openai.tools.applyPatch(forAiSdk.applyPatch(root, options)),
  })),
  agentsPatch: openAiAgents((root, options) => [applyPatchTool(forAgents.applyPatch(root, options))]),
  overruled: aiSdk(sdkTools, { toolApproval: () => undefined }),
  trimmed: aiSdk(sdkTools, {
    prepareStep: ({ messages }) => ({ messages: [messages[0], ...messages.slice(1).slice(-2)] }),
  }),
};

if (process.argv[2] === "--run") {
  const [name, root, turns, options] = JSON.parse(readFileSync(0, "utf8"));
  const run = await FRAMEWORKS[name](root, ({ files }) => files[0].path !== "draft.txt");
  console.log(JSON.stringify(await run(turns, options)));
}
