export {
  ConflictError,
  GuardedEditsError,
  GuardMismatchError,
  InvalidInputError,
  MatchError,
  NotFoundError,
  StoreError,
} from "./errors.js";
export type * from "./generated.js";
export { AppStore } from "./store.js";
export { applyGuardedTextEdits, editText } from "./text/edit.js";
export { editsFromLsp, type GuardedSplices, guardEdits, parsePatch, rebaseEdits } from "./text/guard.js";
export { convertOffsets, editsBetween, findText, outline, readWindow } from "./text/read.js";
export type {
  ConversationState,
  Decision,
  Format,
  ObjectSchema,
  Schema,
  ToolAnswerOf,
  ToolboxOptions,
  ToolDefinitions,
  ToolName,
} from "./toolbox.js";
export { editSchema, parseEdits, Toolbox } from "./toolbox.js";
export type * from "./types.js";
export { Workspace } from "./workspace.js";
