// Generated from the Rust types by `make generate`. Do not edit.

/** An edit that `editText` and `editApp` take. */
export type Edit = RangeEdit | StringEdit;
/** Marks an edit that a refusal gave, which both edit functions take as it is. */
export interface FromRefusal {
  readonly __fromRefusal?: never;
}
/** An edit in the form that was sent. */
export type Suggestion = (TextEdit | Edit) & FromRefusal;
/** Any JSON object. */
export type Manifest = { [key: string]: unknown };

export type Unit = "codepoint" | "utf16" | "utf8";

export type OnConflict = "fail" | "rebase";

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
  | "internal_error";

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
  InvalidInputError: "invalid_input" | "invalid_range" | "overlap" | "shared_start" | "limit_exceeded";
  GuardMismatchError: "guard_mismatch" | "hash_mismatch";
  MatchError: "no_match" | "multi_match" | "node_not_found" | "node_ambiguous";
  ConflictError: "version_conflict" | "expected_version_required" | "command_id_reused" | "already_exists";
  NotFoundError: "app_not_found" | "version_not_found";
  StoreError: "store_busy" | "store_unavailable" | "store_corrupt" | "store_too_new" | "outcome_unknown";
  GuardedEditsError: "internal_error";
}

/** Options of `edit_text` and `edits_between`. */
export interface EditOptions {
  /** What offsets count, in and out. */
  unit?: Unit | null;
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

/** Lists the apps that are not deleted, by name. */
export interface ListAppsRequest {
  /** Most apps. */
  limit?: number | null;
  /** Start after this name. */
  after?: string | null;
}

/** Reads a window of one slot, chosen by offsets, by lines or by node. */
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

/** Reads a whole app. */
export interface LoadAppRequest {
  /** The app. */
  name: string;
  /** Default: the latest. */
  version?: number | null;
}

/** Where apps are exported to or imported from. */
export interface FolderRequest {
  /** The folder that holds one folder for each app. */
  folder: string;
  /** Replace differing content on the other side instead of refusing. */
  overwrite?: boolean | null;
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

/** Where an edit's new text stands in the result. */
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

/** One failing edit. */
export interface Problem<E = Suggestion> {
  /** The edit's place in the input. */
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
  /** The version that the edits were made against, if they were carried over later ones. */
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

/** The outcome of checking a whole store. */
export interface Verification {
  /** Whether every version was rebuilt and matched its checksums. */
  ok: boolean;
  /** What is wrong, and where. */
  problems: string[];
  /** How many versions were checked. */
  versions: number;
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
  get_app: (AppWindow | AppManifest) & { truncated?: boolean; note?: string };
  search_app: AppMatches & { truncated?: boolean; note?: string };
  save_app: Receipt;
  edit_app: Receipt & { truncated?: boolean };
  app_history: History & { truncated?: boolean; note?: string };
  diff_app: AppDiff & { truncated?: boolean; note?: string };
  restore_app: Receipt;
  delete_app: Receipt;
}
