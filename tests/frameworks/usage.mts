// Each drop-in, as the manual has it, must fit its framework's own types.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { Agent, applyPatchTool } from "@openai/agents";
import { createDeepAgent } from "deepagents";
import { Toolbox, Workspace } from "guarded-edits";
import * as forAiSdk from "guarded-edits/ai-sdk";
import * as forAnthropic from "guarded-edits/anthropic";
import { WorkspaceBackend } from "guarded-edits/deepagents";
import * as forLangChain from "guarded-edits/langchain";
import * as forAgents from "guarded-edits/openai-agents";
import { createAgent } from "langchain";

const toolbox = new Toolbox(null, {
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
createAgent({ model: "any", tools: forLangChain.tools(toolbox) });
createDeepAgent({ backend: new WorkspaceBackend(".") });
