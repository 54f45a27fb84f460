// Reads other tools' edits and patches, and moves edits to a later text.
import type {
  Edit,
  LspOptions,
  LspTextEdit,
  PatchOperation,
  PatchOptions,
  SpliceOptions,
  TextEdit,
  TextSplice,
  UnitOptions,
} from "../generated.js";
import { read } from "./read.js";

/** A list of edits, whose `skipped` has the places in the input of the splices that were left out. */
export type GuardedSplices = TextEdit[] & { readonly skipped: number[] };

/**
 * Guarded edits from a linter's or compiler's splices. Offsets count `unit`, in and out; ESLint's
 * and TypeScript's count "utf16". Insertions at one place keep their order.
 */
export function guardEdits(
  text: string,
  splices: readonly TextSplice[],
  options?: SpliceOptions | null,
): GuardedSplices {
  const made: { edits: GuardedSplices; skipped: number[] } = read("guard_edits", text, { splices, options });
  return Object.defineProperty(made.edits, "skipped", { value: made.skipped });
}

/** Guarded edits from a language server's. Their offsets count `unit` too, which is "utf16" by default. */
export function editsFromLsp(
  text: string,
  textEdits: readonly LspTextEdit[],
  options?: LspOptions | null,
): TextEdit[] {
  return read("edits_from_lsp", text, { text_edits: textEdits, options });
}

/**
 * The edits that do to `current` what `edits` do to `base`, in the same forms and order.
 *
 * @throws `ConflictError` if `current` differs where they apply, or leaves their place in doubt.
 */
export function rebaseEdits<E extends TextEdit | Edit>(
  base: string,
  current: string,
  edits: readonly E[],
  options?: UnitOptions | null,
): E[] {
  return read("rebase_edits", "", { base, current, edits, options });
}

/** What a V4A patch, a unified diff or SEARCH/REPLACE blocks would do to each file. Nothing is applied. */
export function parsePatch(patch: string, options?: PatchOptions | null): PatchOperation[] {
  return read("parse_patch", patch, options);
}
