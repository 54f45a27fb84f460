import { ToolMessage } from "@langchain/core/messages";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import type { Toolbox } from "../toolbox.js";
import { chainTools } from "./langchain-tools.js";

/** A toolbox's tools for LangChain: `createAgent({ model, tools: tools(toolbox) })`. */
export function tools(toolbox: Toolbox): StructuredToolInterface[] {
  return chainTools(toolbox, (run, fields) => tool(run, fields), ToolMessage);
}
