// Each drop-in, as the manual has it, must fit its framework's own types.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { Agent, applyPatchTool, run } from "@openai/agents";
import { UnixLocalSandboxClient } from "@openai/agents/sandbox/local";
import { type Experimental_SandboxSession, generateText } from "ai";
import { createDeepAgent, LocalShellBackend } from "deepagents";
import { Toolbox, Workspace } from "guarded-edits";
import * as forAiSdk from "guarded-edits/ai-sdk";
import * as forAnthropic from "guarded-edits/anthropic";
import { WorkspaceBackend } from "guarded-edits/deepagents";
import * as forLangChain from "guarded-edits/langchain";
import * as forAgents from "guarded-edits/openai-agents";
import { createAgent } from "langchain";

const toolbox = new Toolbox({
  workspace: await Workspace.open("."),
  apply_suggestions: ["whitespace"],
});

export const tools = {
  str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(forAiSdk.textEditor(".")),
  memory: anthropic.tools.memory_20250818(forAiSdk.memory(".")),
  apply_patch: openai.tools.applyPatch(forAiSdk.applyPatch(".")),
  ...forAiSdk.tools(toolbox),
};

new Anthropic().beta.messages.toolRunner({
  model: "any",
  max_tokens: 1,
  messages: [],
  tools: [forAnthropic.textEditor("."), forAnthropic.memory("."), ...forAnthropic.tools(toolbox)],
});
new Agent({
  name: "editor",
  tools: [applyPatchTool({ editor: forAgents.editor(".") }), ...forAgents.tools(toolbox)],
});
createAgent({ model: "any", tools: forLangChain.tools(toolbox, { approve: true }) });
createDeepAgent({ backend: new WorkspaceBackend(".", { approve: ({ files }) => files.length > 1 }) });

const model = anthropic("any");
const approved = forAiSdk.tools(toolbox, { approve: true });
const step = await generateText({ model, prompt: "", tools: approved, activeTools: ["edit_app"] });
await forAiSdk.proposals(approved, step.responseMessages);
// @ts-expect-error: no tool has this name
await generateText({ model, prompt: "", tools: approved, activeTools: ["edit_ap"] });
anthropic.tools.textEditor_20250728(forAiSdk.textEditor(".", { approve: true }));

const patching = new Agent({
  name: "editor",
  tools: [applyPatchTool(forAgents.applyPatch(".", { approve: true }))],
});
const result = await run(patching, "");
(await forAgents.proposal(result, result.interruptions[0]))?.diff;
await forAgents.decide(result.state, result.interruptions[0], { hunks: [] });

Workspace.remote(forAgents.sandboxFiles(await new UnixLocalSandboxClient().create()));
export const inSandbox = (sandbox: Experimental_SandboxSession) =>
  Workspace.remote(forAiSdk.sandboxFiles(sandbox));
createDeepAgent({ backend: new WorkspaceBackend(await LocalShellBackend.create(), { root: "project" }) });
