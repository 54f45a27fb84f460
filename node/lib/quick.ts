// The usual guarded call without leaving JavaScript, where copying the text out would cost more than
// the edit. It only ever accepts: at any doubt it gives up, and the core accepts or refuses the call.
import { isWide } from "./encode.js";
import type { TextEdit } from "./generated.js";
import { native } from "./native.js";
import { numberAt, slice } from "./packed.js";

/** Far enough under the core's limits that nothing here can reach them. */
const MOST_EDITS = 500_000;
const MOST_CHARACTERS = 1 << 26;
/** Making a typed array costs more than a small call, so one is kept. */
const SPARE = new Uint32Array(4096);

/** The new text and a copy of the edits, or undefined. */
export function applyQuickly(
  original: string,
  sent: unknown,
): { text: string; edits: TextEdit[] } | undefined {
  const edits =
    typeof original === "string" && original.length <= MOST_CHARACTERS ? copyIfPlain(sent) : undefined;
  if (!edits) return undefined;
  const sorted = isApart(edits) ? edits : edits.toSorted((a, b) => a.start - b.start);
  if (sorted !== edits && !isApart(sorted)) return undefined;
  // In a one-byte string, an offset is its own position.
  const positions = isWide(original) ? positionsOf(original, sorted) : undefined;
  if (positions === null) return undefined;
  let text = "";
  let from = 0;
  for (let index = 0; index < sorted.length; index++) {
    const edit = sorted[index];
    const start = positions ? numberAt(positions, 2 * index) : edit.start;
    const end = positions ? numberAt(positions, 2 * index + 1) : edit.end;
    const fits = end <= original.length && text.length + edit.replacement.length <= MOST_CHARACTERS / 4;
    if (!fits || original.slice(start, end) !== edit.expected) return undefined;
    text += original.slice(from, start) + edit.replacement;
    from = end;
  }
  return { text: text + original.slice(from), edits };
}

function copyIfPlain(sent: unknown): TextEdit[] | undefined {
  if (!Array.isArray(sent) || sent.length > MOST_EDITS) return undefined;
  const edits: TextEdit[] = [];
  for (const edit of sent) {
    if (edit?.constructor !== Object || Object.keys(edit).length !== 4) return undefined;
    const { start, end, expected, replacement } = edit;
    const isSpan =
      Number.isInteger(start) &&
      Number.isInteger(end) &&
      0 <= start &&
      start <= end &&
      end <= MOST_CHARACTERS;
    if (!isSpan || typeof replacement !== "string" || !replacement.isWellFormed()) return undefined;
    edits.push({ start, end, expected, replacement });
  }
  return edits;
}

function isApart(edits: TextEdit[]): boolean {
  for (let index = 1; index < edits.length; index++) {
    if (edits[index].start < edits[index - 1].end || edits[index].start === edits[index - 1].start)
      return false;
  }
  return true;
}

function positionsOf(text: string, edits: TextEdit[]): string | null {
  const offsets = 2 * edits.length <= SPARE.length ? SPARE : new Uint32Array(2 * edits.length);
  for (let index = 0; index < edits.length; index++) {
    offsets[2 * index] = edits[index].start;
    offsets[2 * index + 1] = edits[index].end;
  }
  return native.positions(text, offsets, 2 * edits.length, slice);
}
