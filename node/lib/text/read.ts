import type {
  FindResult,
  Outline,
  RangeEdit,
  TextEdit,
  TextMatch,
  TextWindow,
  Unit,
  UnitOptions,
} from "../generated.js";
import { call } from "../host/calls.js";
import { encode, encodeText } from "../host/encode.js";
import type { SearchOptions, WindowChoice } from "../types.js";

/**
 * Reads a part of `text`, with the hash that a RANGE edit needs to replace it. A window that runs
 * past the end is cut there.
 */
export function readWindow(text: string, options?: (WindowChoice & UnitOptions) | null): TextWindow {
  return replaceable(read("read_window", text, options));
}

/** Finds `query` in `text`, from left to right without overlap. */
export function findText(
  text: string,
  query: string,
  options?: (SearchOptions & UnitOptions) | null,
): FindResult {
  const found: FindResult = read("find_text", text, { query, options });
  found.matches.forEach(replaceable);
  return found;
}

/** The symbols of `text`, with their lines. Only the extension of `path` counts, which gives the language. */
export function outline(text: string, path: string): Outline {
  return read("outline_text", text, { path });
}

/** Converts offsets into `text` from one unit to another, keeping their order. */
export function convertOffsets(
  text: string,
  offsets: readonly number[],
  source: Unit,
  target: Unit,
): number[] {
  return read("convert_offsets", text, { offsets, source, target });
}

/** Small guarded edits that turn `oldText` into `newText`. */
export function editsBetween(oldText: string, newText: string, options?: UnitOptions | null): TextEdit[] {
  return call("edits_between", encodeText(oldText), encodeText(newText), encode(options));
}

/** @internal */
export function read<T>(name: string, text: string, args: unknown): T {
  return call(name, encodeText(text), encode(args));
}

/** @internal Adds `replaceWith` where it does not count as data. */
export function replaceable<T extends TextWindow | TextMatch>(span: T): T {
  const length = "returned" in span ? span.returned : span.length;
  const value = (text: string): RangeEdit => ({
    offset: span.offset,
    length,
    expect_hash: span.hash,
    new_string: text,
  });
  return Object.defineProperty(span, "replaceWith", { value });
}
