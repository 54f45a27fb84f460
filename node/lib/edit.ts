import { encode, isWide } from "./encode.js";
import { translate } from "./errors.js";
import { native } from "./native.js";
import { Result } from "./result.js";
import type { Edit, EditOptions, EditResult, GuardOptions, TextEdit } from "./types.js";

/**
 * Applies all of the edits or none. Their offsets address the original text and count code points,
 * unless `unit` says otherwise. They come in any order, but may not overlap or share a start.
 *
 * @throws `GuardMismatchError` or `InvalidInputError`, whose `problems` say what to send instead.
 */
export function applyGuardedTextEdits(text: string, edits: readonly TextEdit[], options?: GuardOptions | null): EditResult {
  return apply(true, text, edits, options);
}

/**
 * Applies all of the edits or none: RANGE edits first, to the original text, then STRING edits in
 * order, each to the result so far.
 *
 * @throws `MatchError`, `GuardMismatchError` or `InvalidInputError`, whose `problems` say what to
 * send instead.
 */
export function editText(text: string, edits: readonly Edit[], options?: EditOptions | null): EditResult {
  return apply(false, text, edits, options);
}

function apply(isGuarded: boolean, text: string, edits: unknown, options?: EditOptions | null): Result {
  try {
    const wide = isWide(text);
    const sent = options === undefined ? undefined : encode(options);
    const flat = isGuarded ? flatten(edits) : undefined;
    if (flat) {
      const spans = native.planFlat(text, wide, flat.replacements.length, flat.numbers, flat.strings, sent);
      spare = flat.numbers.length === SPARE_LENGTH ? flat.numbers : spare;
      return new Result(text, wide, spans, flat.replacements, options?.unit);
    }
    const [spans, inserted] = native.plan(isGuarded, text, wide, encode(edits), sent);
    return new Result(text, wide, spans, inserted, options?.unit);
  } catch (thrown) {
    throw translate(thrown);
  }
}

const MOST_FLAT_EDITS = 1_000_000;
const MOST_FLAT_CHARACTERS = 1 << 27;
const SPARE_LENGTH = 4096;
/** Making a typed array costs more than a small call, so one is passed on from call to call. */
let spare: Float64Array | undefined;

/**
 * The usual case without JSON: plain objects with just the four fields, of just the right types.
 * For anything else it gives up, and the core's reader accepts or refuses it.
 */
function flatten(edits: unknown): { numbers: Float64Array; strings: string; replacements: string[] } | undefined {
  if (!Array.isArray(edits) || edits.length > MOST_FLAT_EDITS) return undefined;
  const count = edits.length;
  const numbers = spare && 4 * count <= SPARE_LENGTH ? spare : new Float64Array(Math.max(4 * count, SPARE_LENGTH));
  spare = numbers === spare ? undefined : spare;
  const replacements: string[] = [];
  let strings = "";
  for (let index = 0; index < count; index++) {
    const edit = edits[index];
    if (edit?.constructor !== Object || Object.keys(edit).length !== 4) return undefined;
    const { start, end, expected, replacement } = edit;
    if (!isOffset(start) || !isOffset(end) || !isText(expected) || !isText(replacement)) return undefined;
    if (strings.length + expected.length + replacement.length > MOST_FLAT_CHARACTERS) return undefined;
    numbers[4 * index] = start;
    numbers[4 * index + 1] = end;
    numbers[4 * index + 2] = expected.length;
    numbers[4 * index + 3] = replacement.length;
    strings += expected + replacement;
    replacements.push(replacement);
  }
  return { numbers, strings, replacements };
}

function isOffset(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.isWellFormed();
}
