// The AI SDK's tools, but for its `jsonSchema`, which each module system must load its own way.

import type { Proposal, ToolReply } from "../generated.js";
import { traits } from "../host/calls.js";
import type { Decision, ObjectSchema, Toolbox, ToolName } from "../toolbox.js";
import { idOf, type Message, pendingRequests, responseTo, stepOf } from "./ai-sdk-messages.js";
import { Approval, type ApprovalOptions, type Approve, approveIn } from "./approval.js";
import {
  type Files,
  type PatchOutcome,
  type PatchStep,
  patchArguments,
  patchOutcome,
  textOf,
  toolboxOf,
} from "./shared.js";

type CallOptions = { toolCallId?: string; messages?: readonly Message[]; abortSignal?: AbortSignal };
type Executing<Input, Output> = {
  execute(input: Input, options?: CallOptions): Promise<Output>;
  onInputAvailable(options: CallOptions & { input: Input }): Promise<void>;
  needsApproval?(input: Input, options: CallOptions): Promise<boolean>;
};
type ProvidersTool = "apply_patch" | "memory" | "str_replace_based_edit_tool" | "str_replace_editor";
type OnRequest = ProvidersTool | Extract<ToolName, `data_${string}` | "app_errors">;
/** Tools by their names. A provider's own, or one for data, is there only if the toolbox asks for it. */
export type ByName<Tool> = Record<Exclude<ToolName, OnRequest>, Tool> & Partial<Record<OnRequest, Tool>>;
type Tools = Record<string, { execute?: unknown }>;

/** How to find a call's proposal, by its tool's `execute`, which a provider's tool keeps as it is. */
const approvals = new WeakMap<object, (input: never, options: CallOptions) => Promise<Approval>>();

function executing<Input, Output>(
  toolbox: () => Promise<Toolbox>,
  name: string,
  approve: Approve,
  output: (reply: ToolReply) => Output,
  argumentsOf: (input: Input) => unknown = (input) => input,
): Executing<Input, Output> {
  const approval = async (input: Input, options?: CallOptions) => {
    const origin = { ...stepOf(options).origin, call_id: options?.toolCallId, signal: options?.abortSignal };
    const call = (await toolbox()).toolCall(name, argumentsOf(input), origin);
    return new Approval(call, approve, idOf(input, options?.toolCallId, options?.messages));
  };
  const execute = async (input: Input, options?: CallOptions) => {
    if (!approve) return output(await (await approval(input, options)).call.reply("reply_tool"));
    const response = responseTo(options?.toolCallId, options?.messages);
    const decision = response?.approved ? { note: response.reason } : null;
    return output(
      await stepOf(options).sequence.run(async () => (await approval(input, options)).finish(decision)),
    );
  };
  // The SDK asks again when the person has answered, and then nothing new may be proposed.
  const needsApproval = async (input: Input, options: CallOptions) => {
    if (responseTo(options.toolCallId, options.messages)) return true;
    const { asked, sequence } = stepOf(options);
    const asks =
      asked.get(options.toolCallId) ?? sequence.run(async () => (await approval(input, options)).asks());
    asked.set(options.toolCallId, asks);
    return asks;
  };
  approvals.set(execute, approval);
  return {
    execute,
    // This sees each call in order, even where the program's own `toolApproval` decides.
    async onInputAvailable({ input, ...options }) {
      stepOf(options);
      if (approve) await needsApproval(input, options);
    },
    ...(approve && { needsApproval }),
  };
}

/** @internal */
export function toolSet<S>(
  toolbox: Toolbox,
  options: ApprovalOptions | null | undefined,
  jsonSchema: (schema: ObjectSchema) => S,
) {
  const approve = approveIn(options);
  // This format has no free-form object, which some of the SDK's providers would empty.
  const entries = toolbox.definitions("gemini").map(({ name, description, parameters }) => {
    // A refusal as data is returned: of a thrown error, only the message would reach the model.
    const output: (reply: ToolReply) => unknown = traits(name).replies_in_text ? textOf : ({ data }) => data;
    const running = executing(async () => toolbox, name, approve, output);
    // A strict model would fill in every optional field.
    return [name, { description, inputSchema: jsonSchema(parameters), strict: false, ...running }] as const;
  });
  return Object.fromEntries(entries) as Record<string, object>;
}

function editor(files: Files, name: string, options?: ApprovalOptions | null): Executing<unknown, string> {
  return executing(toolboxOf(files, name), name, approveIn(options), textOf);
}

/** For `str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(textEditor(root))`. */
export function textEditor(files: Files, options?: ApprovalOptions | null): Executing<unknown, string> {
  return editor(files, "str_replace_based_edit_tool", options);
}

/** For `memory: anthropic.tools.memory_20250818(memory(root))`. Its `/memories` is the folder `memories`. */
export function memory(files: Files, options?: ApprovalOptions | null): Executing<unknown, string> {
  return editor(files, "memory", options);
}

/** For `apply_patch: openai.tools.applyPatch(applyPatch(root))`. */
export function applyPatch(
  files: Files,
  options?: ApprovalOptions | null,
): Executing<{ callId?: string; operation: PatchStep }, PatchOutcome> {
  const toolbox = toolboxOf(files, "apply_patch");
  return executing(toolbox, "apply_patch", approveIn(options), patchOutcome, ({ operation }) =>
    patchArguments(operation),
  );
}

async function pending(tools: Tools, messages: readonly Message[]): Promise<Map<string, Approval>> {
  const found = new Map<string, Approval>();
  for (const { approvalId, toolName, toolCallId, input } of pendingRequests(messages)) {
    const approval = approvals.get(Object(tools[toolName]?.execute));
    if (approval) found.set(approvalId, await approval(input as never, { toolCallId, messages }));
  }
  return found;
}

/** What each approval request at the end of `messages` would write, by its `approvalId`. */
export async function proposals(
  tools: Tools,
  messages: readonly Message[],
): Promise<Record<string, Proposal>> {
  const entries: [string, Proposal][] = [];
  for (const [approvalId, approval] of await pending(tools, messages)) {
    const held = await approval.held();
    if (held) entries.push([approvalId, held.proposal]);
  }
  return Object.fromEntries(entries);
}

/** Picks some hunks, or adds a note. That is committed if you then approve the request. */
export async function decide(
  tools: Tools,
  messages: readonly Message[],
  approvalId: string,
  decision: Decision,
): Promise<void> {
  const approval = (await pending(tools, messages)).get(approvalId);
  if (!approval) throw new TypeError("These messages do not end with that approval request of these tools.");
  await approval.choose(decision);
}
