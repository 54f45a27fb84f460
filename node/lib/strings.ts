// The two functions that edit a string. In a browser, this entry loads a far smaller WebAssembly module than the main one.
export {
  ConflictError,
  GuardedEditsError,
  GuardMismatchError,
  InvalidInputError,
  MatchError,
} from "./errors.js";
export type * from "./generated.js";
export { applyGuardedTextEdits, editText } from "./text/edit.js";
export type * from "./types.js";
