// A change as JavaScript keeps it. The fast paths take its numbers as bytes, laid out by the core's host/packed.rs.

export interface Change {
  original: string;
  /** Whether the original has a character above U+00FF. */
  isWide: boolean;
  /** Four for each span, in order: its start and end, the length of its new text, and its edit's index. */
  spans: number[];
  /** All new text, in pieces of any size. */
  inserted: string[];
}

/** Making a buffer costs more than a small call, so one is kept. */
const SPARE = new ArrayBuffer(1 << 16);
const SPARE_VIEW = new DataView(SPARE);
/** Its first bytes, for each small count of spans. */
const STARTS = Array.from({ length: 16 }, (_, spans) => new Uint8Array(SPARE, 0, 16 * spans));

/** The bytes are valid only until this is called again. */
export function pack(numbers: number[]): Uint8Array {
  const size = 4 * numbers.length;
  const isSmall = size <= 1 << 16;
  const buffer = isSmall ? SPARE : new ArrayBuffer(size);
  const view = isSmall ? SPARE_VIEW : new DataView(buffer);
  for (let index = 0; index < numbers.length; index++) view.setUint32(4 * index, numbers[index], true);
  return STARTS[size / 16] ?? new Uint8Array(buffer, 0, size);
}

export function numberAt(packed: string, index: number): number {
  const at = 4 * index;
  const low = packed.charCodeAt(at) | (packed.charCodeAt(at + 1) << 8);
  return low | (packed.charCodeAt(at + 2) << 16) | (packed.charCodeAt(at + 3) << 24);
}

/** The new text, joined from slices so that V8 copies nothing until it is read. */
export function applyChange(original: string, spans: number[], inserted: string): string {
  let [text, from, taken] = ["", 0, 0];
  for (let index = 0; index < spans.length; index += 4) {
    const end = taken + spans[index + 2];
    text += original.slice(from, spans[index]) + inserted.slice(taken, end);
    from = spans[index + 1];
    taken = end;
  }
  return text + original.slice(from);
}
