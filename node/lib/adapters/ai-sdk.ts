import { jsonSchema, type Tool } from "ai";
import type { Toolbox } from "../toolbox.js";
import { type ByName, toolSet } from "./ai-sdk-tools.js";
import type { ApprovalOptions } from "./approval.js";

export { type Sandbox, sandboxFiles } from "./ai-sdk-sandbox.js";
export { applyPatch, decide, memory, proposals, textEditor } from "./ai-sdk-tools.js";
export type { ApprovalOptions, Approve } from "./approval.js";

/**
 * A toolbox's tools for the Vercel AI SDK: `generateText({ model, tools: tools(toolbox) })`. With
 * `approve`, a write ends the step with an approval request, and `proposals` gives its diff.
 */
export function tools(toolbox: Toolbox, options?: ApprovalOptions | null): ByName<Tool> {
  return toolSet(toolbox, options, (schema) => jsonSchema(schema as never)) as ByName<Tool>;
}
