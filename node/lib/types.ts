/** What offsets and sizes count. JavaScript's own `indexOf` and `length` count `"utf16"`. */
export type Unit = "codepoint" | "utf16" | "utf8";

/** Replaces `start..end` of the original text, if that span is exactly `expected`. */
export interface TextEdit {
  start: number;
  /** The offset after the span; `start` to insert. */
  end: number;
  expected: string;
  /** Literal: `$&` means nothing. */
  replacement: string;
}

/** Replaces a span of the original text, if its hash matches. Get one from `replaceWith`. */
export interface RangeEdit {
  offset: number;
  length: number;
  /** The first 12 to 64 hex digits of the span's SHA-256. */
  expect_hash: string;
  new_string: string;
}

/** Replaces the one exact match of `old_string`, or with `replace_all` every match. */
export interface StringEdit {
  old_string: string;
  /** Literal: `$&` means nothing. */
  new_string: string;
  replace_all?: boolean | null;
}

/** An edit that `editText` and `editApp` take. */
export type Edit = RangeEdit | StringEdit;

/** A changed span of the new text. */
export interface AppliedEdit {
  /** The place in the input of the edit that made it. */
  index: number;
  result_start: number;
  result_end: number;
}

/** The edited text. It keeps the original alive; keep only `text` if that is all you need. */
export interface EditResult {
  readonly text: string;
  /** Each changed span of the new text, in order. */
  readonly applied: AppliedEdit[];
  /** The SHA-256 of the original's UTF-8, in lower-case hex; worked out on first read. */
  readonly original_sha256: string;
  /** The SHA-256 of the new text's UTF-8, in lower-case hex; worked out on first read. */
  readonly result_sha256: string;
  /** A unified diff that `git apply` and `patch` accept; empty if nothing changed. */
  diff(options?: DiffOptions): string;
  /** Guarded edits, in the call's unit, that turn `text` back into the original. */
  inverse(): TextEdit[];
}

export interface DiffOptions {
  /** The file name in the header. Default: `"text"`. */
  path?: string | null;
  /** Unchanged lines around each change. Default: 3. */
  context?: number | null;
}

export interface EditOptions {
  /** What offsets count, in and out. Default: `"codepoint"`. */
  unit?: Unit | null;
}

export interface GuardOptions extends EditOptions {
  /** The SHA-256 that the whole text must have, which guards insertions too. */
  expected_sha256?: string | null;
}

/** Which part to read: by offsets, by lines or by node. With none, the whole text. */
export interface WindowChoice {
  offset?: number | null;
  length?: number | null;
  /** From 1. */
  start_line?: number | null;
  /** Included, with its line ending. */
  end_line?: number | null;
  /** The HTML element with this `data-oma-node`, or failing that this `id`. */
  node?: string | null;
}

/** A part of a text. */
export interface TextWindow {
  text: string;
  offset: number;
  /** The part's size. */
  returned: number;
  /** The first 12 hex digits of its SHA-256. */
  hash: string;
  /** The whole text's size. */
  total: number;
  /** Where to read on; null at the end. */
  next_offset: number | null;
  start_line: number;
  end_line: number;
  /** The edit that replaces this window. */
  replaceWith(text: string): RangeEdit;
}

export interface SearchOptions {
  /** Read the query as a regular expression: linear time, no look-around, `^` and `$` at each line. */
  regex?: boolean | null;
  ignore_case?: boolean | null;
  /** How many matches to return. Default: 100. */
  limit?: number | null;
}

/** One match. */
export interface TextMatch {
  offset: number;
  length: number;
  end: number;
  text: string;
  /** The first 12 hex digits of its SHA-256. */
  hash: string;
  /** From 1. */
  line: number;
  /** From 1. */
  column: number;
  /** The match within its line, cut where that is long. */
  context: string;
  /** The edit that replaces this match. */
  replaceWith(text: string): RangeEdit;
}

export interface FindResult {
  /** How many matches there are, also beyond the limit. */
  total: number;
  matches: TextMatch[];
}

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

/** How what was sent differs from the text. */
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

/** One failing edit. `E` is the form of edit that was sent. */
export interface Problem<E = TextEdit | Edit> {
  /** The edit's place in the input. */
  index: number;
  reason: Reason;
  message: string;
  cause: Cause | null;
  /** The text that is really there, or the nearest to what was sent. */
  found: string | null;
  /** The edit to send in this one's place. It is never applied for you. */
  suggestion: E | null;
  /** The places to choose from, each with the edit that changes it alone. */
  matches: { line: number; column: number; edit: E }[];
  /** The old text that was sent. */
  sent: string | null;
}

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
}
