import { ToolMessage } from "@langchain/core/messages";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import type { Toolbox } from "../toolbox.js";
import type { ApprovalOptions } from "./approval.js";
import { chainTools } from "./langchain-tools.js";

export type { ApprovalOptions, Approve, ProposalSummary } from "./approval.js";

/**
 * A toolbox's tools for LangChain: `createAgent({ model, tools: tools(toolbox) })`. With `approve`, a
 * write interrupts the graph with its diff. Resume with `true`, or `{ hunks, note }`.
 */
export function tools(toolbox: Toolbox, options?: ApprovalOptions | null): StructuredToolInterface[] {
  return chainTools(toolbox, options, (run, fields) => tool(run, fields), ToolMessage);
}
