import { jsonSchema, type ToolSet } from "ai";
import type { Toolbox } from "../toolbox.js";
import { toolSet } from "./ai-sdk-tools.js";

export { applyPatch, memory, textEditor } from "./ai-sdk-tools.js";

/** A toolbox's tools for the Vercel AI SDK: `generateText({ model, tools: tools(toolbox) })`. */
export function tools(toolbox: Toolbox): ToolSet {
  return toolSet(toolbox, (schema) => jsonSchema(schema as never));
}
