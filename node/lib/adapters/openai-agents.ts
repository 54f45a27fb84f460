// For @openai/agents.

import type { Proposal, ToolReply } from "../generated.js";
import type { Decision, Toolbox, ToolDefinitions } from "../toolbox.js";
import { Approval, type ApprovalOptions, type Approve, approveIn, Sequence } from "./approval.js";
import { hashOf } from "./names.js";
import { type Context, conversationOf, pausedIn, save } from "./openai-agents-runs.js";
import {
  type Files,
  type PatchOutcome,
  type PatchStep,
  patchArguments,
  patchOutcome,
  toolboxOf,
} from "./shared.js";

export type { ApprovalOptions, Approve } from "./approval.js";
export { type Session, sandboxFiles } from "./openai-agents-sandbox.js";

/** By a run's `usage`: the steps of its calls, which keep their order, and the calls that need no approval. */
const runs = new WeakMap<object, { steps: Sequence; unasked: Set<string> }>();

function runOf({ usage }: Context) {
  const run = runs.get(usage) ?? { steps: new Sequence(), unasked: new Set<string>() };
  runs.set(usage, run);
  return run;
}

const inOrder = <T>(context: Context, step: (turn: string) => Promise<T>) =>
  runOf(context).steps.run(step, context.usage.requests);

type Call = { args: unknown; callId?: string; signal?: AbortSignal };

/** What tells a paused call from the others. The editor is not told its call's id. */
const keyOf = ({ args, callId }: Call) => callId ?? hashOf(args);

class Adapted {
  constructor(
    readonly toolbox: () => Promise<Toolbox>,
    readonly name: string,
    readonly approve: Approve,
  ) {}

  async approval(call: Call, conversation?: string, turn?: string): Promise<Approval> {
    // Earlier runs are not shown to a tool, so a run that seems new may not be.
    const origin = {
      conversation,
      turn,
      is_inferred: true,
      may_be_renamed: true,
      call_id: call.callId,
      signal: call.signal,
    };
    return new Approval(
      (await this.toolbox()).toolCall(this.name, call.args, origin),
      this.approve,
      call.callId ?? "",
    );
  }

  async asks(context: Context, call: Call): Promise<boolean> {
    if (!this.approve) return false;
    const own = conversationOf(context, keyOf(call));
    const asks = await inOrder(context, async (turn) => (await this.approval(call, own.name, turn)).asks());
    if (asks) save(context, { ...own, paused: keyOf(call) });
    else runOf(context).unasked.add(keyOf(call));
    return asks;
  }

  async run(context: Context | undefined, call: Call): Promise<ToolReply> {
    const name = context?.usage && conversationOf(context, keyOf(call)).name;
    if (!this.approve) return (await this.approval(call, name)).call.reply("reply_tool");
    if (!context?.usage) return (await this.approval(call)).finish(null);
    // The SDK runs a call that `asks` let through, or else one that is approved.
    const decision = runOf(context).unasked.delete(keyOf(call)) ? null : {};
    return inOrder(context, async (turn) => {
      const approval = await this.approval(call, name, turn);
      // After `alwaysApprove`, even a call that was never made counts as approved.
      const isAlways = context.isToolApproved({ toolName: this.name, callId: turn });
      const isWaiting = isAlways && (await approval.held())?.proposal.reply === null;
      return isAlways && !isWaiting ? approval.call.reply("reply_tool") : approval.finish(decision);
    });
  }
}

/** Ours, by a tool's `needsApproval`. */
const adapted = new WeakMap<object, Adapted>();

type Editor = Record<
  "createFile" | "updateFile" | "deleteFile",
  (operation: PatchStep, details?: { runContext: unknown }) => Promise<PatchOutcome>
>;

function editorOf(ours: Adapted): Editor {
  const apply: Editor["updateFile"] = async (operation, details) =>
    patchOutcome(await ours.run(details?.runContext as Context, { args: patchArguments(operation) }));
  return { createFile: apply, updateFile: apply, deleteFile: apply };
}

/** For `applyPatchTool({ editor: editor(root) })`. */
export function editor(files: Files): Editor {
  return editorOf(new Adapted(toolboxOf(files, "apply_patch"), "apply_patch", false));
}

/** The same with approval, for `applyPatchTool(applyPatch(root, { approve: true }))`. */
export function applyPatch(
  files: Files,
  options?: ApprovalOptions | null,
): { editor: Editor; needsApproval(context: unknown, operation: PatchStep): Promise<boolean> } {
  const ours = new Adapted(toolboxOf(files, "apply_patch"), "apply_patch", approveIn(options));
  const needsApproval = (context: unknown, operation: PatchStep) =>
    ours.asks(context as Context, { args: patchArguments(operation) });
  adapted.set(needsApproval, ours);
  return { editor: editorOf(ours), needsApproval };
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
  needsApproval(context: unknown, input: unknown, callId?: string): Promise<boolean>;
  isEnabled(): Promise<boolean>;
};

/**
 * A toolbox's tools, for `new Agent({ name, tools: tools(toolbox) })`. A refusal is returned, and the
 * run goes on. With `approve`, a write interrupts the run, and `proposal` gives its diff.
 */
export function tools(toolbox: Toolbox, options?: ApprovalOptions | null): FunctionTool[] {
  return toolbox.definitions("openai").map((tool) => {
    const ours = new Adapted(async () => toolbox, tool.name, approveIn(options));
    const needsApproval = (context: unknown, args: unknown, callId?: string) =>
      ours.asks(context as Context, { args, callId });
    adapted.set(needsApproval, ours);
    return {
      ...tool,
      parameters: tool.parameters as Parameters,
      invoke: async (context, args, details) =>
        (
          await ours.run(context as Context, {
            args,
            callId: details?.toolCall?.callId,
            signal: details?.signal,
          })
        ).text,
      needsApproval,
      isEnabled: async () => true,
    };
  });
}

/** A run's result, or its `RunState`. */
type Run = { state: object } | object;
type Interruption = { name?: string; rawItem: object; agent: { name: string; tools: readonly object[] } };

async function approvalOf(run: Run, { name, rawItem, agent }: Interruption): Promise<Approval | undefined> {
  const context = (("state" in run ? run.state : run) as { _context: Context })._context;
  const tool = (agent.tools as { name: string; needsApproval?: object }[]).find((tool) => tool.name === name);
  const {
    operation,
    arguments: args,
    callId,
  } = rawItem as { operation?: PatchStep; arguments?: string; callId: string };
  const call = operation ? { args: patchArguments(operation) } : { args, callId };
  return adapted
    .get(Object(tool?.needsApproval))
    ?.approval(call, pausedIn(context, agent.name, keyOf(call))?.name);
}

/** What an interruption of this result or state would write; null if it is not one of these tools'. */
export async function proposal(run: Run, interruption: Interruption): Promise<Proposal | null> {
  return (await (await approvalOf(run, interruption))?.held())?.proposal ?? null;
}

/** Picks some hunks, or adds a note. That is committed if you then approve the interruption. */
export async function decide(run: Run, interruption: Interruption, decision: Decision): Promise<void> {
  const approval = await approvalOf(run, interruption);
  if (!approval) throw new TypeError("This interruption is not from one of these tools.");
  await approval.choose(decision);
}
