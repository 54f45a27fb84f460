import type { Edit, EditOptions, FromRefusal, GuardOptions, TextEdit, UnitOptions } from "../generated.js";
import { call } from "../host/calls.js";
import { encode, encodeText, isWide } from "../host/encode.js";
import type { EditResult } from "../types.js";
import { applyChange } from "./packed.js";
import { applyQuickly } from "./quick.js";
import { Result } from "./result.js";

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
): EditResult {
  return applyQuickly(text, edits, options) ?? applyInCore("plan_guarded", text, edits, options);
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
  options?: EditOptions | null,
): EditResult {
  return applyInCore("plan_edits", text, edits, options);
}

function applyInCore(method: string, original: string, edits: unknown, options?: UnitOptions | null): Result {
  const [spans, inserted] = call<[number[], string]>(
    method,
    encodeText(original),
    encode(edits),
    encode(options),
  );
  const change = { original, isWide: isWide(original), spans, inserted: [inserted] };
  return new Result(applyChange(original, spans, inserted), change, options?.unit);
}
