import { jsonSchema, type ToolSet } from "ai";
import { toolSet } from "./tool-set.js";
import type { Toolbox } from "./toolbox.js";

export { applyPatch, memory, textEditor } from "./tool-set.js";

/** A toolbox's tools for the Vercel AI SDK: `generateText({ model, tools: tools(toolbox) })`. */
export function tools(toolbox: Toolbox): ToolSet {
  return toolSet(toolbox, (schema) => jsonSchema(schema as never));
}
