// The usual guarded call without leaving JavaScript, where copying the text out would cost more than
// the edit. It only ever accepts: at any doubt it gives up, and the core accepts or refuses the call.
import { isWide } from "../host/encode.js";
import { native } from "../host/native.js";
import { numberAt, pack } from "./packed.js";
import { Result } from "./result.js";

/** Far enough under the core's limits that nothing here can reach them. */
const MOST_EDITS = 500_000;
const MOST_CHARACTERS = 1 << 26;

export function applyQuickly(original: string, sent: unknown, options: unknown): Result | undefined {
  const unit = options === undefined ? "codepoint" : onlyUnit(options);
  if (typeof original !== "string" || original.length > MOST_CHARACTERS) return undefined;
  if (unit !== "codepoint" && unit !== "utf16") return undefined;
  const edits = copyIfPlain(sent);
  if (!edits) return undefined;
  const spans = isApart(edits.spans) ? edits.spans : sorted(edits.spans);
  if (spans !== edits.spans && !isApart(spans)) return undefined;
  // In a one-byte string, an offset is its own position.
  const wide = isWide(original);
  if (wide && !moveToPositions(original, spans, unit === "utf16")) return undefined;
  const { replacements } = edits;
  const inserted =
    spans === edits.spans ? replacements : replacements.map((_, at) => replacements[spans[4 * at + 3]]);
  let text = "";
  let added = 0;
  let from = 0;
  for (let at = 0; at < spans.length; at += 4) {
    const start = spans[at];
    const end = spans[at + 1];
    added += spans[at + 2];
    const fits = end <= original.length && added <= MOST_CHARACTERS / 4;
    if (!fits || original.slice(start, end) !== edits.guards[spans[at + 3]]) return undefined;
    text += original.slice(from, start) + inserted[at >> 2];
    from = end;
  }
  return new Result(text + original.slice(from), { original, isWide: wide, spans, inserted }, unit);
}

/** The core reads only an object's own fields. */
function isPlain(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function hasOnly(value: unknown, fields: number): value is Record<string, unknown> {
  return isPlain(value) && Object.keys(value).length === fields;
}

function onlyUnit(options: unknown): unknown {
  return hasOnly(options, 1) && Object.keys(options)[0] === "unit" && options.unit;
}

function isOffset(value: unknown): value is number {
  return typeof value === "number" && value === (value | 0) && value >= 0;
}

/** The edits' spans, as in a `Change` but in their own order and unit, and their texts. */
function copyIfPlain(
  sent: unknown,
): { spans: number[]; guards: unknown[]; replacements: string[] } | undefined {
  if (!Array.isArray(sent) || sent.length > MOST_EDITS) return undefined;
  const shared = Object.prototype;
  if ("start" in shared || "end" in shared || "expected" in shared || "replacement" in shared)
    return undefined;
  const count = sent.length;
  const edits = { spans: new Array(4 * count), guards: new Array(count), replacements: new Array(count) };
  for (let index = 0; index < count; index++) {
    const edit: unknown = sent[index];
    if (!hasOnly(edit, 4)) return undefined;
    const { start, end, expected, replacement } = edit;
    if (!isOffset(start) || !isOffset(end) || start > end) return undefined;
    if (typeof replacement !== "string" || !replacement.isWellFormed()) return undefined;
    edits.spans[4 * index] = start;
    edits.spans[4 * index + 1] = end;
    edits.spans[4 * index + 2] = replacement.length;
    edits.spans[4 * index + 3] = index;
    edits.guards[index] = expected;
    edits.replacements[index] = replacement;
  }
  return edits;
}

/** Whether each span starts after the start of the one before, and not before its end. */
function isApart(spans: number[]): boolean {
  for (let at = 4; at < spans.length; at += 4) {
    if (spans[at] < spans[at - 3] || spans[at] === spans[at - 4]) return false;
  }
  return true;
}

function sorted(spans: number[]): number[] {
  const order = Array.from({ length: spans.length / 4 }, (_, index) => 4 * index);
  order.sort((a, b) => spans[a] - spans[b]);
  return spans.map((_, at) => spans[order[at >> 2] + (at & 3)]);
}

/** Lets native code read a long string in parts. */
const slice = (text: string, from: number, to: number): string => text.slice(from, to);

function moveToPositions(text: string, spans: number[], isUtf16: boolean): boolean {
  const positions = native.positions?.(text, pack(spans), isUtf16, slice);
  if (typeof positions !== "string") return false;
  for (let at = 0; at < spans.length; at += 4) {
    spans[at] = numberAt(positions, at / 2);
    spans[at + 1] = numberAt(positions, at / 2 + 1);
  }
  return true;
}
