// For @openai/agents.

import type { Toolbox, ToolDefinitions } from "../toolbox.js";
import { type Files, type PatchOutcome, type PatchStep, patcher } from "./shared.js";

/** For `applyPatchTool({ editor: editor(root) })`. */
export function editor(
  files: Files,
): Record<"createFile" | "updateFile" | "deleteFile", (operation: PatchStep) => Promise<PatchOutcome>> {
  const patch = patcher(files);
  const apply = (operation: PatchStep) => patch(operation);
  return { createFile: apply, updateFile: apply, deleteFile: apply };
}

type Parameters = {
  type: "object";
  properties: Record<string, never>;
  required: never[];
  additionalProperties: false;
};
type Details = { toolCall?: { callId: string }; signal?: AbortSignal };
type FunctionTool = Omit<ToolDefinitions["openai"], "parameters"> & {
  parameters: Parameters;
  invoke(context: unknown, input: string, details?: Details): Promise<string>;
  needsApproval(): Promise<boolean>;
  isEnabled(): Promise<boolean>;
};

/** A toolbox's tools, for `new Agent({ name, tools: tools(toolbox) })`. A refusal is returned, and the run goes on. */
export function tools(toolbox: Toolbox): FunctionTool[] {
  return toolbox.definitions("openai").map((tool) => ({
    ...tool,
    parameters: tool.parameters as Parameters,
    invoke: async (_, input, details) =>
      (await toolbox.reply(tool.name, input, { call_id: details?.toolCall?.callId, signal: details?.signal }))
        .text,
    needsApproval: async () => false,
    isEnabled: async () => true,
  }));
}
