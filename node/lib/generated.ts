// Generated from the Rust types by `make generate`. Do not edit.

/** An edit that `editText` and `editApp` take. */
export type Edit = RangeEdit | StringEdit;
/** Marks an edit that a refusal gave, which both edit functions take as it is. */
export interface FromRefusal {
  readonly __fromRefusal?: never;
}
/** An edit in the form that was sent. */
export type Suggestion = (TextEdit | Edit | LineEdit) & FromRefusal;
type Step<Op, Request> = { op: Op } & Omit<Request, "command_id" | "actor" | "dry_run">;
/** One step of a workspace's `apply`. */
export type Operation =
  | Step<"edit", EditFileRequest>
  | Step<"write", WriteFileRequest>
  | Step<"move", MoveFileRequest>
  | Step<"move_lines", MoveLinesRequest>
  | Step<"delete", DeleteFileRequest>
  | Step<"add_cell", AddCellRequest>
  | Step<"remove_cell", RemoveCellRequest>;
/** Any JSON object. */
export type Manifest = { [key: string]: unknown };
/** An item's content, which is any JSON object. */
export type Fields = { [key: string]: unknown };
/** A refusal as plain data. */
export interface Refusal {
  ok: false;
  reason: Reason;
  /** The whole explanation. */
  note: string;
  index: number | null;
  problems: Problem[];
  problem_count: number;
  current_version?: number;
  /** On a conflict, the current version again. */
  expected_version?: number;
  diff?: string;
  command_id?: string;
  /** For a patch, all of it with the suggestions in place. Each problem's `suggestion` is then a hunk, as text. */
  patch?: string;
  /** What the `accept_suggestion` tool takes. */
  suggestion_id?: string;
  /** On a conflict over an item, that item as it is now. */
  item?: Item;
  /** Which command of a batch of writes to items was refused. */
  failed_index?: number;
}
/** A tool's answer: its result's fields, or a refusal. */
export type ToolAnswer = { ok: true; [field: string]: unknown } | Refusal;

export type Unit = "codepoint" | "utf16" | "utf8";

export type OnConflict = "fail" | "rebase";

export type LineEndings = "exact" | "document";

/** OpenAI's `apply_patch`, a unified diff, or Aider's blocks. */
export type PatchFormat = "v4a" | "unified" | "search_replace";

/** Why a call was refused. */
export type Reason =
  | "invalid_input"
  | "invalid_range"
  | "overlap"
  | "shared_start"
  | "limit_exceeded"
  | "guard_mismatch"
  | "hash_mismatch"
  | "no_match"
  | "multi_match"
  | "count_mismatch"
  | "node_not_found"
  | "node_ambiguous"
  | "version_conflict"
  | "expected_version_required"
  | "command_id_reused"
  | "already_exists"
  | "app_not_found"
  | "version_not_found"
  | "store_busy"
  | "store_unavailable"
  | "store_corrupt"
  | "store_too_new"
  | "outcome_unknown"
  | "internal_error"
  | "file_changed"
  | "path_refused"
  | "not_text"
  | "check_failed"
  | "rejected"
  | "expected_sha256_required"
  | "file_not_found"
  | "change_not_found"
  | "checkpoint_not_found"
  | "io_error"
  | "invalid_patch"
  | "not_found"
  | "not_allowed";

/** How what was sent differs from the text. Of several, the last in this order is named. */
export type Cause =
  | "already_applied"
  | "offset_unit"
  | "moved"
  | "line_endings"
  | "whitespace"
  | "lookalike"
  | "unicode_form"
  | "escapes"
  | "line_numbers"
  | "similar";

/** The reasons of each class of error. */
export interface ReasonsOf {
  InvalidInputError:
    | "invalid_input"
    | "invalid_range"
    | "overlap"
    | "shared_start"
    | "limit_exceeded"
    | "path_refused"
    | "not_text"
    | "check_failed"
    | "invalid_patch"
    | "not_allowed";
  GuardMismatchError: "guard_mismatch" | "hash_mismatch";
  MatchError: "no_match" | "multi_match" | "count_mismatch" | "node_not_found" | "node_ambiguous";
  ConflictError:
    | "version_conflict"
    | "expected_version_required"
    | "command_id_reused"
    | "already_exists"
    | "file_changed"
    | "rejected"
    | "expected_sha256_required";
  NotFoundError:
    | "app_not_found"
    | "version_not_found"
    | "file_not_found"
    | "change_not_found"
    | "checkpoint_not_found"
    | "not_found";
  StoreError:
    | "store_busy"
    | "store_unavailable"
    | "store_corrupt"
    | "store_too_new"
    | "outcome_unknown"
    | "io_error";
  GuardedEditsError: "internal_error";
}

/** Options that choose only the unit. */
export interface UnitOptions {
  /** What offsets count, in and out. */
  unit?: Unit | null;
}

/** Options of `edit_text`. */
export interface EditOptions {
  /** What offsets count, in and out. */
  unit?: Unit | null;
  /** With "document", a line break in a STRING edit matches the text's LF or CRLF. Default: exact. */
  line_endings?: LineEndings | null;
}

/** Options of `apply_guarded_text_edits`. */
export interface GuardOptions {
  /** What offsets count, in and out. */
  unit?: Unit | null;
  /** The SHA-256 that the whole text must have, which guards insertions too. */
  expected_sha256?: string | null;
}

/** How to write a diff. */
export interface DiffOptions {
  /** The file name in its header; `text` by default. */
  path?: string | null;
  /** Unchanged lines around each change; 3 by default. */
  context?: number | null;
}

/** Which part to read: by offsets, by lines or by node. With none, the whole text. */
export interface WindowOptions {
  /** Where the window starts. */
  offset?: number | null;
  /** Its greatest size. */
  length?: number | null;
  /** Its first line, from 1. */
  start_line?: number | null;
  /** Its last line, included with its ending. */
  end_line?: number | null;
  /** The HTML element with this `data-oma-node`, or failing that this `id`. */
  node?: string | null;
  /** What offsets count, in and out. */
  unit?: Unit | null;
}

/** How to search. */
export interface FindOptions {
  /** Read the query as a regular expression, in which `^` and `$` match at each line. */
  regex?: boolean | null;
  /** Match letters in either case. */
  ignore_case?: boolean | null;
  /** How many matches to return; 100 by default. */
  limit?: number | null;
  /** What offsets and columns count. */
  unit?: Unit | null;
}

/** Options of `guard_edits`. */
export interface SpliceOptions {
  /** What offsets count, in and out. */
  unit?: Unit | null;
  /** What becomes of a splice that overlaps one before it in the list. Default: refuse. */
  overlaps?: "refuse" | "skip" | null;
}

/** Options of `edits_from_lsp`. */
export interface LspOptions {
  /** What the server's characters count, and the offsets that come out. Default: utf16. */
  unit?: Unit | null;
}

/** Options of `parse_patch`. */
export interface PatchOptions {
  /** Default: what the patch's own markers tell. */
  format?: PatchFormat | null;
}

/** Replaces `start..end` of a text, with nothing to show that it is the right text. */
export interface TextSplice {
  /** Offset in the text, from 0. */
  start: number;
  /** Offset after the span; `start` to insert. */
  end: number;
  /** The literal new text. */
  replacement: string;
}

/** LSP's `Position`. */
export interface LspPosition {
  /** From 0. */
  line: number;
  /** From 0. Past the line's end, it means that end. */
  character: number;
}

/** LSP's `Range`. */
export interface LspRange {
  /** Where it starts. */
  start: LspPosition;
  /** Where it ends. */
  end: LspPosition;
}

/** LSP's `TextEdit`. Deserialize it from what the server sent. */
export interface LspTextEdit {
  /** What is replaced. */
  range: LspRange;
  /** The literal new text. */
  newText: string;
  /** Not used. */
  annotationId?: string | null;
}

/** One write of a batch, with the arguments of its own call. */
export interface ItemCommand {
  type: "add_item" | "update_item" | "move_item" | "delete_item";
  collection?: string | null;
  id?: string | null;
  fields?: Fields | null;
  group?: string | null;
  position?: number | null;
  expected_version?: number | null;
}

/** Lists the apps that are not deleted, by name. */
export interface ListAppsRequest {
  /** Most apps. */
  limit?: number | null;
  /** Start after this name. */
  after?: string | null;
}

/** Reads a window of one slot, chosen by offsets, by lines, by node or by symbol. */
export interface GetAppRequest {
  /** The app. */
  name: string;
  /** Default: ui. */
  slot?: "ui" | "skill" | null;
  /** Default: the latest. */
  version?: number | null;
  /** Where to start, as `next_offset` gave it. */
  offset?: number | null;
  /** How many code points. */
  length?: number | null;
  /** First line, from 1. */
  start_line?: number | null;
  /** Last line, included. */
  end_line?: number | null;
  /** The element with this data-oma-node or id. */
  node?: string | null;
  /** A script's function or class, or a section of skill. */
  symbol?: string | null;
}

/** Searches one text slot of an app. */
export interface SearchAppRequest {
  /** The app. */
  name: string;
  /** The text to find. */
  query: string;
  /** Default: ui. */
  slot?: "ui" | "skill" | null;
  /** Read query as a regular expression. */
  regex?: boolean | null;
  /** Match either case. */
  ignore_case?: boolean | null;
  /** Most matches. Default: 100. */
  limit?: number | null;
}

/** Creates an app, or replaces whole slots of one. A slot that is left out is kept. */
export interface SaveAppRequest {
  /** Lower-case letters, digits and hyphens; a letter first. */
  name: string;
  /** The whole HTML source; needed to create. */
  ui?: string | null;
  /** Any JSON object. */
  manifest?: Manifest | string | null;
  /** Markdown instructions for the app. */
  skill?: string | null;
  /** What the app is for. */
  description?: string | null;
  /** Slots to remove. */
  clear?: readonly ("manifest" | "skill")[] | null;
  /** The current version; needed to overwrite. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
}

/** Changes one text slot of an app, by all of the edits or none. */
export interface EditAppRequest {
  /** The app. */
  app: string;
  /** RANGE edits apply first, then STRING edits in order. */
  edits: readonly Edit[];
  /** The version that you last read or wrote. */
  expected_version: number;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Default: ui. */
  slot?: "ui" | "skill" | null;
  /** rebase: merge with later writes elsewhere in the text. Default: fail. */
  on_conflict?: OnConflict | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
  /** With "document", a line break in a STRING edit matches the text's LF or CRLF. Default: exact. */
  line_endings?: LineEndings | null;
}

/** Lists an app's versions, newest first. */
export interface AppHistoryRequest {
  /** The app. */
  name: string;
  /** Most versions. */
  limit?: number | null;
  /** Start below this version. */
  before?: number | null;
}

/** Compares one slot across two versions. */
export interface DiffAppRequest {
  /** The app. */
  name: string;
  /** The old side. */
  from_version: number;
  /** Default: the latest. */
  to_version?: number | null;
  /** Default: ui. */
  slot?: "ui" | "manifest" | "skill" | null;
}

/** Brings back all slots of an earlier version as a new one. */
export interface RestoreAppRequest {
  /** The app. */
  name: string;
  /** The version to bring back. */
  version: number;
  /** The version that you last read or wrote. */
  expected_version: number;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
}

/** Deletes an app and keeps its history. */
export interface DeleteAppRequest {
  /** The app. */
  name: string;
  /** The version that you last read or wrote. */
  expected_version: number;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
}

/** Takes one version back, and keeps later ones. */
export interface UndoAppRequest {
  /** The app. */
  name: string;
  /** The version to take back. */
  version: number;
  /** If set, the app must be at this version. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Reads a whole app. */
export interface LoadAppRequest {
  /** The app. */
  name: string;
  /** Default: the latest. */
  version?: number | null;
}

/** Adds an item to a collection, which exists from then on. */
export interface AddItemRequest {
  /** The app's name, or one that its manifest declares. */
  collection: string;
  /** Any JSON object. */
  fields: Fields;
  /** Such as a board's column. Default: empty. */
  group?: string | null;
  /** Default: last in its group. */
  position?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the log. */
  actor?: string | null;
}

/** Changes some fields of an item, and keeps the others. */
export interface UpdateItemRequest {
  /** The item. */
  id: string;
  /** The fields to set; null removes one. */
  fields: Fields;
  /** Refuse unless the item is in this one. */
  collection?: string | null;
  /** Refuse unless the item has this version. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the log. */
  actor?: string | null;
}

/** Gives an item another group or position. */
export interface MoveItemRequest {
  /** The item. */
  id: string;
  /** Default: its own. */
  group?: string | null;
  /** Default: last, if the group is another. */
  position?: number | null;
  /** Refuse unless the item is in this one. */
  collection?: string | null;
  /** Refuse unless the item has this version. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the log. */
  actor?: string | null;
}

/** Deletes an item. The log keeps its fields. */
export interface DeleteItemRequest {
  /** The item. */
  id: string;
  /** Refuse unless the item is in this one. */
  collection?: string | null;
  /** Refuse unless the item has this version. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the log. */
  actor?: string | null;
}

/** Makes several writes to items, all or none. */
export interface WriteItemsRequest {
  /** Up to 200, applied in order. */
  commands: readonly ItemCommand[];
  /** A new unique id for each batch; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the log. */
  actor?: string | null;
}

/** Reads a page of a collection, by group, position and id. */
export interface ListItemsRequest {
  /** The collection. */
  collection: string;
  /** Only this group. */
  group?: string | null;
  /** By field, a value or operators: eq, ne, lt, lte, gt, gte, contains, prefix, exists. Such as {"size": {"gte": 3}}. */
  match?: Fields | null;
  /** Default: 100. At most 500. */
  limit?: number | null;
  /** The next_cursor of the page before. */
  cursor?: string | null;
}

/** Reads a collection's log, oldest first. */
export interface ItemChangesRequest {
  /** The collection. */
  collection: string;
  /** A write's seq, a list's version or the last next_since. Default: the latest changes. */
  since?: number | null;
  /** Default: 50. At most 500. */
  limit?: number | null;
}

/** Which app a page runs. */
export interface SandboxPageRequest {
  /** The app. */
  name: string;
  /** Default: the latest, and with an `endpoint` it follows later edits. */
  version?: number | null;
  /** The collection that it starts with. Default: its manifest's only one, or else its name. */
  collection?: string | null;
  /** The URL to which the page posts its requests. Without one, it only shows the data as it is now. */
  endpoint?: string | null;
}

/** What a page has posted to its endpoint. */
export interface AnswerPageRequest {
  /** The app that the page runs. Take it from your own route, and not from the body. */
  name: string;
  /** The request's body. */
  body: string;
}

/** Where apps are exported to or imported from. */
export interface FolderRequest {
  /** The folder that holds one folder for each app. */
  folder: string;
  /** Replace differing content on the other side instead of refusing. */
  overwrite?: boolean | null;
}

/** Removes the versions that are neither among the latest `keep` nor as new as `older_than`. */
export interface PruneHistoryRequest {
  /** Default: every app. */
  name?: string | null;
  /** How many of the latest versions to keep. */
  keep?: number | null;
  /** An age, in seconds or such as "30d", or an ISO 8601 date or time. Only what is older goes. */
  older_than?: Date | number | string | null;
}

/** Deletes an app with all its history. */
export interface PurgeAppRequest {
  /** The app. */
  name: string;
  /** The version that you last read or wrote. */
  expected_version?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
}

/** Where a backup goes. */
export interface BackupRequest {
  /** A SQLite file that does not exist yet. */
  path: string;
}

/** Reads a window of a file, chosen by offsets, by lines, by node or by symbol. */
export interface ReadFileRequest {
  /** Relative to the root, or absolute inside it. */
  path: string;
  /** Where the window starts. */
  offset?: number | null;
  /** Its greatest size. */
  length?: number | null;
  /** Its first line, from 1. */
  start_line?: number | null;
  /** Its last line, included. */
  end_line?: number | null;
  /** The HTML element with this data-oma-node or id. */
  node?: string | null;
  /** The symbol with this name in the outline, or with these last parts of one. */
  symbol?: string | null;
  /** In a notebook, the cell whose source is read. */
  cell?: string | number | null;
  /** What offsets count. Default: codepoint. */
  unit?: Unit | null;
}

/** Lists the symbols of a file. */
export interface OutlineFileRequest {
  /** Relative to the root, or absolute inside it. */
  path: string;
}

/** Lists the files under a folder. */
export interface ListFilesRequest {
  /** The folder. Default: the root. */
  path?: string | null;
  /** Only paths that match this, such as `*.py` or `src/**`. */
  glob?: string | null;
  /** Most files. Default: all. */
  limit?: number | null;
  /** Go on after this path. */
  after?: string | null;
  /** False for the folder's own entries only, its folders among them. Default: true. */
  recursive?: boolean | null;
  /** List ignored files too. */
  ignored?: boolean | null;
}

/** Searches the files that a list would show. */
export interface SearchFilesRequest {
  /** The text to find. */
  query: string;
  /** A folder or a file. Default: the root. */
  path?: string | null;
  /** Only paths that match this, such as `*.py` or `src/**`. */
  glob?: string | null;
  /** Read query as a regular expression. */
  regex?: boolean | null;
  /** Match either case. */
  ignore_case?: boolean | null;
  /** Only matches with no letter, digit or `_` on either side. */
  whole_word?: boolean | null;
  /** How many lines to give before and after each match. */
  context?: number | null;
  /** Give each file with its count, in place of the matches. */
  files_only?: boolean | null;
  /** Most matches, or files. Default: 100. */
  limit?: number | null;
  /** How many to skip, as `next_offset` gave it. */
  offset?: number | null;
}

/** Changes part of a file, by all of the edits or none. */
export interface EditFileRequest {
  /** Relative to the root, or absolute inside it. */
  path: string;
  /** Guarded edits; or RANGE and STRING edits, and edits of lines and symbols. */
  edits: readonly (TextEdit | Edit | LineEdit | SymbolEdit | FromRefusal)[];
  /** In a notebook, the cell whose source is edited. */
  cell?: string | number | null;
  /** The `sha256` that a read or a write gave. */
  expected_sha256?: string | null;
  /** rebase: merge with later writes elsewhere in the file. Default: fail. */
  on_conflict?: OnConflict | null;
  /** What offsets count. Default: codepoint. */
  unit?: Unit | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Creates a file with its folders, or replaces one. */
export interface WriteFileRequest {
  /** Relative to the root, or absolute inside it. */
  path: string;
  /** The whole text. */
  text: string;
  /** The `sha256` that a read or a write gave; needed to replace a file. */
  expected_sha256?: string | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Moves a file to a path where there is none. */
export interface MoveFileRequest {
  /** Where it is. */
  path: string;
  /** Its new path, with its name. */
  to: string;
  /** The `sha256` that a read or a write gave. */
  expected_sha256?: string | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Moves whole lines, within a file or to another. */
export interface MoveLinesRequest {
  /** The file that has them. */
  path: string;
  /** The symbol whose lines they are. */
  symbol?: string | null;
  /** Or else the first line, from 1. */
  start_line?: number | null;
  /** And the last, included. */
  end_line?: number | null;
  /** The file that they go to, which may be new. Default: the same. */
  to?: string | null;
  /** The line that they will follow, counted before the move; 0 is the top. Default: the end. */
  after_line?: number | null;
  /** The `sha256` that a read or a write gave for `path`. */
  expected_sha256?: string | null;
  /** The same for `to`. */
  to_sha256?: string | null;
  /** rebase: follow the lines over later writes elsewhere in their file. Default: fail. */
  on_conflict?: OnConflict | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Replaces every match in the files that a search covers. */
export interface ReplaceInFilesRequest {
  /** The text to replace. */
  query: string;
  /** The new text. With `regex`, `${1}` or `${name}` is a group and `$$` a dollar sign. */
  replacement: string;
  /** A folder or a file. Default: the root. */
  path?: string | null;
  /** Only paths that match this, such as `*.py` or `src/**`. */
  glob?: string | null;
  /** Read query as a regular expression. */
  regex?: boolean | null;
  /** Only matches with no letter, digit or `_` on either side. */
  whole_word?: boolean | null;
  /** How many matches there are. Without the right number it is refused, with the counts. */
  expected_count?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Deletes a file. */
export interface DeleteFileRequest {
  /** Relative to the root, or absolute inside it. */
  path: string;
  /** The `sha256` that a read or a write gave. */
  expected_sha256?: string | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Applies a patch as one change. */
export interface ApplyPatchRequest {
  /** The patch. A fence, a heredoc or prose may surround it. */
  patch: string;
  /** Default: what the patch's own markers tell. */
  format?: PatchFormat | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Adds a cell to a notebook. */
export interface AddCellRequest {
  /** The notebook. */
  path: string;
  /** The cell's source. */
  text: string;
  /** Default: code. */
  cell_type?: "code" | "markdown" | "raw" | null;
  /** The cell that it goes before. Default: it goes last. */
  before?: string | number | null;
  /** The `sha256` that a read or a write gave. */
  expected_sha256?: string | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Removes a cell from a notebook. */
export interface RemoveCellRequest {
  /** The notebook. */
  path: string;
  /** The cell. */
  cell: string | number;
  /** The `sha256` that a read or a write gave. */
  expected_sha256?: string | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Makes several operations as one change. */
export interface ApplyRequest {
  /** Each sees the files as those before it leave them. */
  operations: readonly Operation[];
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Makes a language server's edit as one change. */
export interface ApplyLspRequest {
  /** The `WorkspaceEdit`, with `file:` URIs or paths. */
  edit: object;
  /** What the server's characters count. Default: utf16. */
  unit?: Unit | null;
  /** For any file, the `sha256` that it had when the server saw it. An LSP edit has no guard of its own. */
  expected_sha256?: Readonly<Record<string, string>> | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Takes a change back, as a new one. */
export interface UndoRequest {
  /** Default: the latest that is neither undone nor an undo. */
  change?: number | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Lists changes, newest first. */
export interface ListChangesRequest {
  /** Only changes to this file, or under this folder. */
  path?: string | null;
  /** Most changes. Default: all. */
  limit?: number | null;
  /** Go on below this change. */
  before?: number | null;
}

/** Records the files as they are. */
export interface TakeCheckpointRequest {
  /** Any text, such as the user's request. */
  label?: string | null;
}

/** Shows how the files differ from a checkpoint. */
export interface DiffSinceRequest {
  /** Its id. */
  checkpoint: string;
  /** The id of a later checkpoint. Default: the files as they are now. */
  until?: string | null;
  /** Only these files and folders. */
  paths?: readonly string[] | null;
}

/** Takes back the differences from a checkpoint, as one change. */
export interface RestoreRequest {
  /** Its id. */
  checkpoint: string;
  /** The id of a later checkpoint. Only what happened between the two is taken back. */
  until?: string | null;
  /** Only these files and folders. */
  paths?: readonly string[] | null;
  /** Only these hunks, by their ids in `diff_since`. */
  hunks?: readonly string[] | null;
  /** A new unique id for each write; the same only to resend it. */
  command_id?: string | null;
  /** Who writes, for the history. */
  actor?: string | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

/** Takes every text of some files out of the history. */
export interface PurgeHistoryRequest {
  /** A file or a folder. */
  path: string;
}

/** Shows what a change did. */
export interface DiffChangeRequest {
  /** Its number. */
  change: number;
}

/** Replaces `start..end` of the original text, if that span is exactly `expected`. */
export interface TextEdit {
  /** Offset in the original text, from 0. */
  start: number;
  /** Offset after the span; `start` to insert. */
  end: number;
  /** The span's exact text; empty to insert. */
  expected: string;
  /** The literal new text. */
  replacement: string;
}

/** Replaces a span of the original text, if its hash matches. */
export interface RangeEdit {
  /** Where the span starts. */
  offset: number;
  /** Its size. */
  length: number;
  /** The first 12 to 64 hex digits of its SHA-256. */
  expect_hash: string;
  /** The literal new text. */
  new_string: string;
}

/** Replaces the one exact match of a string, or all of them. */
export interface StringEdit {
  /** The text to replace; not empty. */
  old_string: string;
  /** The literal new text. */
  new_string: string;
  /** Replace every match, from left to right. */
  replace_all?: boolean | null;
}

/** Replaces whole lines of a file. */
export interface LineEdit {
  /** The first line, from 1. */
  start_line: number;
  /** The last line, included. */
  end_line: number;
  /** The new lines; empty to delete. */
  new_string: string;
}

/** Replaces the lines of a file's symbol. */
export interface SymbolEdit {
  /** Its name in the outline, or the last parts of that. */
  symbol: string;
  /** The new lines; empty to delete. */
  new_string: string;
}

/** Where an edit's new text is in the result. */
export interface AppliedEdit {
  /** The edit's place in the input. */
  index: number;
  /** Where its new text starts. */
  result_start: number;
  /** Where its new text ends. */
  result_end: number;
}

/** One place that an edit could mean. */
export interface Candidate<E = Suggestion> {
  /** Its line, from 1. */
  line: number;
  /** Its column in code points, from 1. */
  column: number;
  /** The edit that changes this place alone. */
  edit: E;
}

/** One failing edit, or in a workspace one failing file. */
export interface Problem<E = Suggestion> {
  /** The edit's place in the input, or a hunk's in its file; 0 if the problem is the file's. */
  index: number;
  /** Why it failed. */
  reason: Reason;
  /** What is wrong, and where. */
  message: string;
  /** How what was sent differs from the text, if that is known. */
  cause: Cause | null;
  /** The text that is really there, or the nearest to what was sent. */
  found: string | null;
  /** The edit to send in this one's place. It is never applied for the caller. */
  suggestion: E | null;
  /** The places to choose from, where the choice is the caller's. */
  matches: Candidate<E>[];
  /** The old text that was sent, for showing beside `found`. */
  sent: string | null;
  /** In a workspace, the file. */
  path?: string | null;
  /** In a workspace's write, the operation's place in the input. */
  operation?: number | null;
}

/** What a model should read of a call. */
export interface ToolReply {
  /** Short plain text, worded as that tool's replies usually are. */
  text: string;
  /** Whether the call was refused. */
  is_error: boolean;
  /** The result or the refusal as a JSON object, which is what `call` gives. */
  data: ToolAnswer;
}

/** One part of a change, which is accepted or rejected as a whole. */
export interface DiffHunk {
  /** What `hunks` picks it by. */
  id: string;
  /** Its lines of the unified diff. For a move or a new mode, the lines that say so. */
  diff: string;
}

/** What a change would do to one file, or to one text of an app. */
export interface FileDiff {
  /** Where it is after the change, or is until it is deleted. */
  path: string;
  /** What becomes of it. */
  action: "created" | "edited" | "moved" | "deleted";
  /** The parts of its change. Creating or deleting it is one. */
  hunks: DiffHunk[];
  /** Where it is now, if it moves. */
  moved_from?: string | null;
  /** Its text now, if it has one that changes. */
  old_text?: string | null;
  /** Its text as it would be, if it has one that changes. */
  new_text?: string | null;
  /** The SHA-256 of a file's bytes now. */
  old_sha256?: string | null;
  /** The SHA-256 that they would have. */
  new_sha256?: string | null;
  /** Its mode as git writes it, unless that is 100644. */
  old_mode?: string | null;
  /** The mode that it would have, in the same way. */
  new_mode?: string | null;
}

/** What a tool's call would write. Any process can commit its JSON. */
export interface Proposal {
  /** False if the call is refused. */
  ok: boolean;
  /** The tool that was called. */
  tool: string;
  /** The id that the provider gave the call. */
  call_id: string | null;
  /** The call's answer, if there is nothing to approve: its refusal, or that it only read, or was made before. */
  reply: ToolReply | null;
  /** The whole change, as `git diff` writes it. */
  diff: string;
  /** Its files, or the texts of its app. */
  files: FileDiff[];
  /** Anything that the person may not expect. */
  warnings: string[];
  /** What else the commit needs. It is private, and a preview has none. */
  plan: string | null;
}

/** A function, a class, a section, a cell or the like. It is whole lines, with its decorators and its doc comment. */
export interface OutlineSymbol {
  /** With the names of those around it, as in `Parser.parse`. */
  name: string;
  /** Such as `function`, `method`, `class` or `section`. */
  kind: string;
  /** Its first line, from 1. */
  start_line: number;
  /** Its last line. */
  end_line: number;
}

/** The symbols of a text slot. */
export interface AppOutline {
  /** The app. */
  name: string;
  /** The version that was read. */
  version: number;
  /** In order. */
  symbols: OutlineSymbol[];
}

/** Whole lines to replace, and what is said of their place. */
export interface PatchHunk {
  /** The kept and removed lines. */
  old: string;
  /** The kept and added lines. */
  new: string;
  /** The lines that it comes after, outermost first. */
  anchors: string[];
  /** The line at which it says that it starts, from 1. */
  line: number | null;
  /** Whether it says that it reaches the end of the file. */
  at_end: boolean;
}

/** What a patch does to one file. */
export interface PatchOperation {
  /** What is done. */
  op: "write" | "edit" | "move" | "copy" | "delete";
  /** The file, as the patch names it. */
  path: string;
  /** Where it is moved or copied to. */
  to: string | null;
  /** The text of a new file. */
  text: string | null;
  /** Its hunks, in order. */
  hunks: PatchHunk[];
  /** Whether it is to be executable, if the patch gives it a mode. */
  executable: boolean | null;
}

/** One match. */
export interface TextMatch {
  /** Where it starts. */
  offset: number;
  /** Its size. */
  length: number;
  /** Where it ends. */
  end: number;
  /** The matched text. */
  text: string;
  /** The first 12 hex digits of its SHA-256. */
  hash: string;
  /** Its line, from 1. */
  line: number;
  /** Its column, from 1. */
  column: number;
  /** The match within its line, cut where that is long. */
  context: string;
  /** The edit that replaces this text. */
  replaceWith(text: string): RangeEdit;
}

/** What a search found. */
export interface FindResult {
  /** How many matches there are, also beyond the limit. */
  total: number;
  /** The first of them. */
  matches: TextMatch[];
}

/** A part of a text. */
export interface TextWindow {
  /** The part itself. */
  text: string;
  /** Where it starts. */
  offset: number;
  /** Its size. */
  returned: number;
  /** The first 12 hex digits of its SHA-256. */
  hash: string;
  /** The size of the whole text. */
  total: number;
  /** Where to read on; none at the end. */
  next_offset: number | null;
  /** The line of its first character. */
  start_line: number;
  /** The line of its last character. */
  end_line: number;
  /** The edit that replaces this text. */
  replaceWith(text: string): RangeEdit;
}

/** One app in a list. */
export interface AppSummary {
  /** The app. */
  name: string;
  /** Its latest version. */
  version: number;
  /** What it is for. */
  description: string;
  /** The size of `ui` in code points. */
  size: number;
  /** When it was written, as ISO 8601 in UTC. */
  updated_at: string;
}

/** A page of apps. */
export interface AppList {
  /** How many apps there are in all. */
  total: number;
  /** The page, by name. */
  apps: AppSummary[];
}

/** A window of a text slot. */
export interface AppWindow extends TextWindow {
  /** The app. */
  name: string;
  /** The version that was read. */
  version: number;
}

/** An app's manifest. */
export interface AppManifest {
  /** The app. */
  name: string;
  /** The version that was read. */
  version: number;
  /** The manifest, if the app has one. */
  manifest: Manifest | null;
  /** The manifest's exact text, present where `manifest` has lost a big number or the order of keys. */
  manifest_json?: string;
}

/** What a search of an app found. */
export interface AppMatches extends FindResult {
  /** The app. */
  name: string;
  /** The version that was read. */
  version: number;
}

/** What a write did. */
export interface Receipt {
  /** Always true; a refusal has false. */
  ok: true;
  /** The app. */
  name: string;
  /** The version that was written, or on a dry run would be. */
  version: number;
  /** Whether the app was absent or deleted before. */
  created: boolean;
  /** Code points in the slot that was edited, else in `ui`. */
  size: number;
  /** The same before the write; none on create. */
  prev_size: number | null;
  /** How many edits were applied. */
  applied: number;
  /** What became of the manifest. */
  manifest_action: "inherited" | "replaced" | "cleared";
  /** Whether this repeats the receipt of an earlier call with the same `command_id`. */
  replayed: boolean;
  /** The version that the edits were made against, if they were rebased over later ones. */
  rebased_from: number | null;
  /** Anything that the caller may not expect. */
  note: string | null;
  /** On a dry run, what would change. */
  diff?: string;
}

/** One version in a history. */
export interface HistoryEntry {
  /** Its number. */
  version: number;
  /** What made it. */
  action: "save" | "edit" | "restore" | "delete";
  /** Who made it. */
  actor: string | null;
  /** The size of `ui` in code points. */
  size: number;
  /** When it was written, as ISO 8601 in UTC. */
  updated_at: string;
  /** The version that it took back, if `undo_app` made it. */
  undoes?: number;
}

/** A page of an app's versions. */
export interface History {
  /** The app. */
  name: string;
  /** The page, newest first. */
  history: HistoryEntry[];
}

/** How a slot differs between two versions. */
export interface AppDiff {
  /** The app. */
  name: string;
  /** The old side. */
  from_version: number;
  /** The new side. */
  to_version: number;
  /** A unified diff; empty if they are equal. */
  diff: string;
}

/** A whole app. */
export interface App {
  /** The app. */
  name: string;
  /** The version that was read. */
  version: number;
  /** What it is for; may be empty. */
  description: string;
  /** Its HTML source. */
  ui: string;
  /** Its manifest, if it has one. */
  manifest: Manifest | null;
  /** Its Markdown instructions, if it has any. */
  skill: string | null;
  /** The manifest's exact text, present where `manifest` has lost a big number or the order of keys. */
  manifest_json?: string;
}

/** One record of an app's data. */
export interface Item {
  /** Unique across collections. */
  id: string;
  /** Its group within the collection; may be empty. */
  group: string;
  /** Its place within the group. */
  position: number;
  /** Its content. */
  fields: Fields;
  /** The `seq` of its last write. */
  version: number;
}

/** What a write did to an item. */
export interface ItemReceipt {
  /** Always true; a refusal has false. */
  ok: true;
  /** The item. */
  id: string;
  /** Its collection. */
  collection: string;
  /** The write's number among all writes to the store's data. */
  seq: number;
  /** That of the write to this collection before it; 0 if there was none. */
  prev_collection_seq: number;
  /** Whether this repeats the receipt of an earlier call with the same `command_id`. */
  replayed: boolean;
  /** Anything that the caller may not expect. */
  note: string | null;
  /** Whether the item was deleted. */
  deleted: boolean;
  /** The item after the write, unless it was deleted. */
  item?: Item;
}

/** What a batch did. */
export interface BatchReceipt {
  /** Always true; a refusal has false. */
  ok: true;
  /** How many writes were made. */
  count: number;
  /** The number of the last one. */
  seq: number;
  /** Their receipts, in order. */
  results: ItemReceipt[];
}

/** A page of a collection. */
export interface ItemList {
  /** The collection. */
  collection: string;
  /** The page, by group, position and id. */
  items: Item[];
  /** How many items the page has. */
  returned: number;
  /** How many there are on all pages. */
  total: number;
  /** The `seq` of the collection's last write. */
  version: number;
  /** The same for the collection `settings`. */
  settings_version: number;
  /** The `cursor` for the next page, if there is one. */
  next_cursor: string | null;
}

/** One change to a collection. */
export interface ItemEvent {
  /** Its number among all writes to the store's data. */
  seq: number;
  /** Its kind. */
  type: "item_added" | "item_updated" | "item_moved" | "item_deleted" | "purged";
  /** The item; none for a purge. */
  id: string | null;
  /** Who made it. A write from a running app has "human". */
  actor: string | null;
  /** When, as ISO 8601 in UTC. */
  ts: string;
  /** What it set: fields, or for a move the group and the position. */
  fields: Fields | null;
  /** What those were before, or all the fields of a deleted item. */
  was: Fields | null;
}

/** A page of a collection's log. */
export interface ItemEvents {
  /** The collection. */
  collection: string;
  /** The page, oldest first. */
  events: ItemEvent[];
  /** The `seq` of the collection's last write. */
  latest_seq: number;
  /** The `since` for what follows this page. */
  next_since: number;
  /** How many changes there are after `since`. */
  total: number;
  /** How many of those are not on this page. */
  dropped: number;
}

/** One collection in a list. */
export interface CollectionSummary {
  /** Its name. */
  collection: string;
  /** How many items it has. */
  items: number;
  /** The `seq` of its last write. */
  version: number;
  /** When that was, as ISO 8601 in UTC. */
  last_activity: string;
}

/** The collections that have been written to. */
export interface CollectionList {
  /** All of them, by name. */
  collections: CollectionSummary[];
}

/** An error that an app did not catch. */
export interface AppError {
  /** What the browser said. The app can choose this text. */
  message: string;
  /** Its line in `ui`, from 1, if that is known. */
  line: number | null;
  /** Its column, in UTF-16 units from 1. */
  column: number | null;
  /** That line's text, around the column. */
  source: string | null;
}

/** The errors that the views of one version of an app have reported. */
export interface AppErrors {
  /** The app. */
  name: string;
  /** The version. */
  version: number;
  /** The first ten that differ. It is empty too if nobody has opened that version. */
  errors: AppError[];
}

/** What a prune did to one app. */
export interface PrunedApp {
  /** The app. */
  name: string;
  /** How many versions were removed. */
  removed: number;
  /** The oldest version that is left. */
  oldest_version: number;
}

/** What a prune did. */
export interface PrunedHistory {
  /** How many versions were removed in all. */
  removed: number;
  /** Each app that was looked at, by name. */
  apps: PrunedApp[];
}

/** The outcome of checking a whole store. */
export interface Verification {
  /** Whether every version was rebuilt and matched its checksums. */
  ok: boolean;
  /** What is wrong, and where. */
  problems: string[];
  /** How many versions were checked. */
  versions: number;
}

/** A window of a file. */
export interface FileWindow extends TextWindow {
  /** The file, from the root and with links followed. */
  path: string;
  /** The SHA-256 of all its bytes, to send as `expected_sha256`. */
  sha256: string;
}

/** The symbols of a text. */
export interface Outline {
  /** In order. Each comes before those inside it. */
  symbols: OutlineSymbol[];
  /** Why some may be missing. */
  note?: string | null;
}

/** One file in a list. */
export interface FileSummary {
  /** From the root. */
  path: string;
  /** In bytes. */
  size: number;
}

/** A page of files. */
export interface FileList {
  /** How many files there are, on all pages. */
  total: number;
  /** This page, by path. */
  files: FileSummary[];
  /** The symlinks among them, which are not followed. */
  links?: string[];
  /** The folders among them, if the list is not recursive. */
  folders?: string[];
  /** Any folders that could not be read, and why a list is empty. */
  note?: string | null;
}

/** One match in a file. */
export interface FileMatch extends TextMatch {
  /** The file, from the root. */
  path: string;
  /** The lines before it, with `context`. A long one is cut. */
  before?: string[];
  /** The lines after it. */
  after?: string[];
}

/** A file that has matches. */
export interface FileCount {
  /** From the root. */
  path: string;
  /** How many. */
  count: number;
}

/** What a search of files found. */
export interface FileMatches {
  /** How many matches there are, also beyond the limit. */
  total: number;
  /** This page of them, by path and offset. */
  matches: FileMatch[];
  /** With `files_only`, this page of the files instead. */
  files?: FileCount[];
  /** The `offset` of the next page, if there is one. */
  next_offset?: number | null;
  /** Any files that could not be searched, binary ones aside, and why nothing was found. */
  note?: string | null;
}

/** One file of a change. */
export interface ChangedFile {
  /** Where it is after the change, or was until it was deleted. */
  path: string;
  /** What became of it. */
  action: "created" | "edited" | "moved" | "deleted";
  /** The SHA-256 of its bytes after the change; none if it was deleted. */
  sha256: string | null;
  /** Where it was, if it moved. */
  moved_from?: string | null;
}

/** What a write to a workspace did. */
export interface ChangeReceipt {
  /** Always true; a refusal has false. */
  ok: true;
  /** The change's number, or on a dry run the one that it would get. */
  change: number;
  /** Its files, in the order in which they were first named. */
  files: ChangedFile[];
  /** The whole change, as `git diff` writes it. */
  diff: string;
  /** Anything that the caller may not expect. */
  warnings: string[];
  /** Whether this repeats the receipt of an earlier call with the same `command_id`. */
  replayed: boolean;
  /** True if nothing was written, because this was a dry run. */
  dry_run?: boolean;
}

/** One change in a history. */
export interface ChangeEntry {
  /** Its number. */
  change: number;
  /** Who made it, if they said. */
  actor: string | null;
  /** When, as ISO 8601 in UTC. */
  updated_at: string;
  /** Its files. */
  files: ChangedFile[];
  /** The change that it took back, if it is an undo. */
  undoes: number | null;
}

/** A page of a workspace's history. */
export interface ChangeHistory {
  /** The changes, newest first. */
  history: ChangeEntry[];
}

/** A path that a checkpoint does not have, and that a restore leaves alone. */
export interface SkippedFile {
  /** From the root. */
  path: string;
  /** Why. */
  reason: "too_large" | "unreadable" | "special" | "in_use" | "purged" | "moved_in" | "ignored";
}

/** The files as they were at one moment. */
export interface Checkpoint {
  /** What `diff_since` and `restore` take. */
  id: string;
  /** The text that it was given. */
  label: string | null;
  /** When, as ISO 8601 in UTC. */
  created_at: string;
  /** How many files and links it has. */
  files: number;
  /** What it could not record. Ignored and denied paths are not listed. */
  skipped: SkippedFile[];
}

/** The net difference since a checkpoint. */
export interface CheckpointDiff {
  /** All of it, as `git diff` writes it. */
  diff: string;
  /** The files that differ, with the hunks that `restore` can pick. */
  files: FileDiff[];
  /** The paths that could not be compared. */
  skipped: SkippedFile[];
  /** Anything that a person may not expect, such as that git is on another branch. */
  warnings: string[];
}

/** What a purge took out of the history. */
export interface PurgedHistory {
  /** Each name under which the history had the files. */
  paths: string[];
  /** How many changes had one. */
  changes: number;
}

/** What one change did. */
export interface ChangeDiff {
  /** Its number. */
  change: number;
  /** The whole change, as `git diff` writes it. */
  diff: string;
}

/** What each tool answers, besides `ok`. */
export interface ToolResults {
  apply_guarded_text_edits: {
    text: string;
    applied: AppliedEdit[];
    original_sha256: string;
    result_sha256: string;
  };
  find_text: FindResult;
  convert_offsets: { offsets: number[] };
  list_apps: AppList & { truncated?: boolean; note?: string };
  get_app: (AppWindow | AppManifest | AppOutline) & { truncated?: boolean; note?: string };
  search_app: AppMatches & { truncated?: boolean; note?: string };
  save_app: Receipt;
  edit_app: Receipt & { truncated?: boolean };
  app_history: History & { truncated?: boolean; note?: string };
  diff_app: AppDiff & { truncated?: boolean; note?: string };
  restore_app: Receipt;
  delete_app: Receipt;
  undo_app: Receipt & { truncated?: boolean };
  app_errors: AppErrors;
  data_collections: CollectionList;
  data_list: {
    collection: string;
    items: Item[];
    returned: number;
    total: number;
    version: number;
    settings_version: number;
    next_cursor: string | null;
    files_version: number;
  };
  data_changes: ItemEvents;
  data_version: { seq: number; settings_version: number; files_version: number; schema_version: number };
  data_add_item: ItemReceipt;
  data_update_item: ItemReceipt;
  data_move_item: ItemReceipt;
  data_delete_item: ItemReceipt;
  data_batch: BatchReceipt;
  read_file: {
    path: string;
    sha256: string;
    text: string;
    offset: number;
    returned: number;
    hash: string;
    total: number;
    next_offset: number | null;
    start_line: number;
    end_line: number;
    total_lines: number;
    truncated: boolean | null;
    symbols: OutlineSymbol[];
  };
  list_files: FileList;
  search_files: FileMatches;
  edit_file: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  write_file: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  move_file: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  move_lines: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  replace_in_files: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  delete_file: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  undo_change: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  accept_suggestion: { [field: string]: unknown };
  apply_patch: {
    ok: boolean;
    change: number;
    files: ChangedFile[];
    diff: string;
    warnings: string[];
    replayed: boolean;
    dry_run: boolean;
    replaced: number;
    truncated: boolean | null;
  };
  str_replace_based_edit_tool: { [field: string]: unknown };
  str_replace_editor: { [field: string]: unknown };
  memory: { [field: string]: unknown };
}
