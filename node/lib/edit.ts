import { encode, isWide } from "./encode.js";
import { refusing } from "./errors.js";
import type { Edit, EditOptions, EditTextOptions, FromRefusal, GuardOptions, TextEdit } from "./generated.js";
import { native } from "./native.js";
import { applyChange, unpack } from "./packed.js";
import { applyQuickly } from "./quick.js";
import { Result } from "./result.js";
import type { EditResult } from "./types.js";

/**
 * Applies all of the edits or none. Their offsets address the original text and count code points,
 * unless `unit` says otherwise. They come in any order, but may not overlap or share a start.
 *
 * @throws `GuardMismatchError` or `InvalidInputError`, whose `problems` say what to send instead.
 */
export function applyGuardedTextEdits(
  text: string,
  edits: readonly (TextEdit | FromRefusal)[],
  options?: GuardOptions | null,
): EditResult;
/** The same. It stands last, so that `Parameters` of this function has plain edits. */
export function applyGuardedTextEdits(
  text: string,
  edits: readonly TextEdit[],
  options?: GuardOptions | null,
): EditResult;
export function applyGuardedTextEdits(
  text: string,
  edits: readonly unknown[],
  options?: GuardOptions | null,
): EditResult {
  return applyQuickly(text, edits, options) ?? applyInCore(true, text, edits, options);
}

/**
 * Applies all of the edits or none: RANGE edits first, to the original text, then STRING edits in
 * order, each to the result so far.
 *
 * @throws `MatchError`, `GuardMismatchError` or `InvalidInputError`, whose `problems` say what to
 * send instead.
 */
export function editText(
  text: string,
  edits: readonly (Edit | FromRefusal)[],
  options?: EditTextOptions | null,
): EditResult;
/** The same. It stands last, so that `Parameters` of this function has plain edits. */
export function editText(text: string, edits: readonly Edit[], options?: EditTextOptions | null): EditResult;
export function editText(
  text: string,
  edits: readonly unknown[],
  options?: EditTextOptions | null,
): EditResult {
  return applyInCore(false, text, edits, options);
}

function applyInCore(
  isGuarded: boolean,
  original: string,
  edits: unknown,
  options?: EditOptions | null,
): Result {
  return refusing(() => {
    const wide = isWide(original);
    const [packed, inserted] = native.plan(isGuarded, original, wide, encode(edits), encode(options));
    const change = { original, isWide: wide, spans: unpack(packed), inserted: [inserted] };
    return new Result(applyChange(original, change.spans, inserted), change, options?.unit);
  });
}
