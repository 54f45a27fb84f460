import type { Change } from "./native.js";

/** Lets native code read a long string in parts. */
export const slice = (text: string, from: number, to: number): string => text.slice(from, to);

/** The number at `index` in a string that the core's host/packed.rs wrote. */
export function numberAt(packed: string, index: number): number {
  const at = 4 * index;
  const low = packed.charCodeAt(at) | (packed.charCodeAt(at + 1) << 8);
  return low | (packed.charCodeAt(at + 2) << 16) | (packed.charCodeAt(at + 3) << 24);
}

/** The new text, joined from slices so that V8 copies nothing until it is read. */
export function applyChange([original, , spans, inserted]: Change): string {
  let [text, from, taken] = ["", 0, 0];
  for (let index = 0; 4 * index < spans.length; index += 4) {
    const end = taken + numberAt(spans, index + 2);
    text += original.slice(from, numberAt(spans, index)) + inserted.slice(taken, end);
    from = numberAt(spans, index + 1);
    taken = end;
  }
  return text + original.slice(from);
}
