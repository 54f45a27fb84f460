// What the AI SDK's messages say of a call: its conversation, its turn, and a person's answer.
import { traits } from "../host/calls.js";
import type { Origin } from "../host/tool-call.js";
import { Sequence } from "./approval.js";
import { inferred, isKnown, recent } from "./names.js";

type Part = {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  approvalId?: string;
  approved?: boolean;
  reason?: string;
};
/** As much of the SDK's `ModelMessage` as is read. */
export type Message = { role: string; content: string | readonly object[] };

type Step = {
  size: number;
  last?: Message;
  origin: Origin;
  sequence: Sequence;
  asked: Map<unknown, Promise<boolean>>;
};

/** The calls of one step are given the same list, which does not have that step yet unless it is being resumed. */
const steps = new WeakMap<readonly Message[], Step>();

const partsOf = (message?: Message, type?: string): Part[] =>
  (typeof message?.content === "string"
    ? [{ type: "text", text: message.content }]
    : ((message?.content ?? []) as Part[])
  ).filter((part) => part.type === type);

/** The last answer of the model, if nothing but the tools' messages follow it. */
function lastTurn(messages: readonly Message[]): Message | undefined {
  const last = messages.filter(({ role }) => role !== "tool").at(-1);
  return last?.role === "assistant" ? last : undefined;
}

/** @internal The approval requests whose calls have no result yet, each with its call. */
export function pendingRequests(messages: readonly Message[]) {
  const turn = lastTurn(messages);
  const results = messages
    .slice(messages.indexOf(turn as Message))
    .flatMap((message) => partsOf(message, "tool-result"));
  return partsOf(turn, "tool-approval-request")
    .filter((request) => results.every(({ toolCallId }) => toolCallId !== request.toolCallId))
    .map(
      (request) =>
        ({
          ...partsOf(turn, "tool-call").find(({ toolCallId }) => toolCallId === request.toolCallId),
          ...request,
        }) as Required<Part>,
    );
}

/** @internal */
export function responseTo(callId?: string, messages: readonly Message[] = []): Part | undefined {
  const request = pendingRequests(messages).find(({ toolCallId }) => toolCallId === callId);
  return (
    request &&
    partsOf(messages.at(-1), "tool-approval-response").find(
      ({ approvalId }) => approvalId === request.approvalId,
    )
  );
}

/** @internal */
export function stepOf({
  toolCallId,
  messages = [],
}: {
  toolCallId?: string;
  messages?: readonly Message[];
} = {}): Step {
  let step = steps.get(messages);
  if (step?.size !== messages.length || step.last !== messages.at(-1)) {
    const origin = toolCallId && messages.length > 0 ? originOf(toolCallId, messages) : {};
    step = {
      size: messages.length,
      last: messages.at(-1),
      origin,
      sequence: new Sequence(),
      asked: new Map(),
    };
    steps.set(messages, step);
  }
  return step;
}

function originOf(callId: string, messages: readonly Message[]): Origin {
  const prompt = partsOf(
    messages.find(({ role }) => role === "user"),
    "text",
  ).map(({ text }) => text);
  // The program may offer our tools under other names, which then only this process knows to be ours.
  const isOurs = ({ toolName = "", toolCallId = "" }: Part) =>
    isKnown(prompt, toolCallId) || traits(toolName).is_tool;
  const ids = messages.flatMap((message) => partsOf(message, "tool-call").find(isOurs)?.toolCallId ?? []);
  const isResumed = pendingRequests(messages).some(({ toolCallId }) => toolCallId === callId);
  const first = (isResumed && ids.pop()) || callId;
  const calls = recent([
    ...callsIn(messages).map(({ toolCallId }) => toolCallId),
    isResumed ? undefined : callId,
  ]);
  return { ...inferred(prompt, ids, first), turn: crypto.randomUUID(), calls };
}

function callsIn(messages: readonly Message[]): Part[] {
  return messages.flatMap((message) => partsOf(message, "tool-call"));
}

/** @internal Tells a call from the same call in an earlier turn, which some providers give the same id. */
export function idOf(input: unknown, callId = "", messages: readonly Message[] = []): string {
  const same = callsIn(messages).filter(
    (part) => part.toolCallId === callId && JSON.stringify(part.input) === JSON.stringify(input),
  );
  const isResumed = pendingRequests(messages).some(({ toolCallId }) => toolCallId === callId);
  return `${callId} ${same.length - Number(isResumed)}`;
}
