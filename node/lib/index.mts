// The same objects as `require` gives, so that `instanceof` holds across both.
export type * from "./index.js";
export {
  AppStore,
  applyGuardedTextEdits,
  ConflictError,
  convertOffsets,
  editSchema,
  editsBetween,
  editText,
  findText,
  GuardedEditsError,
  GuardMismatchError,
  InvalidInputError,
  MatchError,
  NotFoundError,
  parseEdits,
  readWindow,
  StoreError,
  Toolbox,
} from "./index.js";
