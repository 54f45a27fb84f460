// Infers a conversation's name from its messages, where a framework gives it none.
import type { Origin } from "../host/tool-call.js";
import { readWindow } from "../text/read.js";

const MOST_CALLS = 10_000;
/** Each recent call's conversation, which so keeps its name in this process when its first messages are trimmed. */
const names = new Map<string, string>();

/** Some providers number their calls, so an id alone would not tell two users apart. */
function nameOf(prompt: unknown, callId: string): string {
  return `${callId} ${hashOf(prompt)}`;
}

/** @internal */
export function hashOf(value: unknown): string {
  return readWindow(JSON.stringify(value ?? null)).hash;
}

/** @internal Takes the user's first message, and the ids of the calls in earlier turns and of the first in this one. */
export function inferred(prompt: unknown, earlier: string[], firstInTurn: string): Origin {
  const known = earlier.length > 0 ? names.get(nameOf(prompt, earlier.at(-1) as string)) : undefined;
  const conversation = known ?? nameOf(prompt, earlier[0] ?? firstInTurn);
  names.set(nameOf(prompt, firstInTurn), conversation);
  if (names.size > MOST_CALLS) names.delete(names.keys().next().value as string);
  return { conversation, is_inferred: true, may_be_renamed: earlier.length > 0 && !known };
}

/** @internal Whether this process has given that call a conversation. */
export function isKnown(prompt: unknown, callId: string): boolean {
  return names.has(nameOf(prompt, callId));
}

/** @internal The ids by which the core notices that a conversation was rewound. If it was not, the last ones are enough. */
export function recent(calls: (string | undefined)[]): string[] {
  return calls.flatMap((call) => call || []).slice(-1000);
}
