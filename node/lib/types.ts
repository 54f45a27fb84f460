// What the package adds to the generated types.
import type {
  AppliedEdit,
  DiffOptions,
  Edit,
  FindOptions,
  LineEndings,
  Problem,
  Reason,
  ReasonsOf,
  TextEdit,
  WindowOptions,
} from "./generated.js";

// So that programs compile without the `esnext.disposable` library too.
declare global {
  interface SymbolConstructor {
    readonly asyncDispose: unique symbol;
  }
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
  /** Where an offset of the original, such as a cursor's, ends up in `text`. */
  mapOffset(offset: number): number;
}

/** Which part to read: by offsets, by lines or by node. With none, the whole text. */
export interface WindowChoice extends Omit<WindowOptions, "unit"> {}

/** How to search. */
export interface SearchOptions extends Omit<FindOptions, "unit"> {}

/** A slot that holds text: the HTML source, or the Markdown instructions. */
export type TextSlot = "ui" | "skill";

export interface StoreOptions {
  /** `"normal"` gives up the last commits on power loss, for speed. Default: `"full"`. */
  sync?: "full" | "normal" | null;
  /** Seconds to wait for a lock. Default: 5. */
  timeout?: number | null;
}

/**
 * Gets each path of a change with its old and new text, or null where there is no file, before
 * anything is written. It refuses by returning a message. It may read the workspace, but not write.
 */
export type Check = (path: string, old: string | null, next: string | null) => Verdict | Promise<Verdict>;
// biome-ignore lint/suspicious/noConfusingVoidType: a check that passes need not return anything
type Verdict = string | null | undefined | void;

/** How to open a workspace. Globs are written as in `.gitignore`. */
export interface WorkspaceOptions {
  /** Refuse every write but a dry run. */
  read_only?: boolean | null;
  /** Globs of the paths that may be neither read, listed nor written. */
  deny?: readonly string[] | null;
  /** Write to a file that has a hard link outside the root, and so to that too. */
  allow_outside_links?: boolean | null;
  /** For each glob, the encoding of its files, where that is not UTF-8. */
  encodings?: Readonly<Record<string, string>> | null;
  /** With `"document"`, the default, a line break that is sent matches the file's own. */
  line_endings?: LineEndings | null;
  /** What to do about a change after which a file that parsed no longer does. Default: `"warn"`. */
  syntax?: "warn" | "refuse" | "off" | null;
  check?: Check | null;
  /** A folder of its own for the history, in place of `.guarded-edits` under the root. */
  state_dir?: string | null;
  /** `"normal"` is faster, but a power loss may then damage the last changes. Default: `"full"`. */
  sync?: "full" | "normal" | null;
  /** Seconds to wait for another writer. Default: 5. */
  timeout?: number | null;
  /** How many changes the history keeps. Default: 1,000. */
  history_changes?: number | null;
  /** How many bytes it keeps. Default: 256 MiB. */
  history_bytes?: number | null;
  /** How many bytes the checkpoints may take. Default: 1 GiB. */
  checkpoint_bytes?: number | null;
}

type Eventually<T> = T | PromiseLike<T>;

/**
 * Files that are elsewhere, with paths from their root. It needs the first four methods, or `run`. A failure
 * must be thrown. One that may still take effect must have `Timeout` or `Abort` in its `name`.
 */
export interface RemoteFiles {
  /** Each file's bytes, or null where there is none. */
  read?(paths: string[]): Eventually<Iterable<Uint8Array | null>>;
  /** Writes each file, and makes its folders. */
  write?(files: Record<string, Uint8Array>): Eventually<unknown>;
  remove?(paths: string[]): Eventually<unknown>;
  /** Every file under a folder, at any depth. The root is `""`, and a missing folder is empty. */
  list?(folder: string): Eventually<Iterable<readonly [path: string, size: number]>>;
  /** Runs a POSIX shell command in the root. */
  run?(command: string): Eventually<readonly [exitCode: number, output: Uint8Array | string]>;
  /** Whether `run` takes a command of any length. Otherwise one has at most about 70 KB. */
  takes_long_commands?: boolean;
  /** The root's absolute path, so that absolute paths inside it are accepted. */
  root?: string | null;
}

/** What every write takes. */
export interface WriteRequest {
  /** Sent again with the same id, a write returns its first receipt and changes nothing. */
  command_id?: string | null;
  /** Free text for the history. */
  actor?: string | null;
}

/** What is known of a refusal or an error from its `reason`. */
export type ByReason<R extends Reason = Reason> = R extends "guard_mismatch"
  ? { reason: R; problems: Problem<TextEdit>[] }
  : R extends "hash_mismatch" | ReasonsOf["MatchError"]
    ? { reason: R; problems: Problem<Edit>[] }
    : R extends "version_conflict" | "expected_version_required" | "command_id_reused"
      ? { reason: R; current_version: number }
      : R extends "outcome_unknown"
        ? { reason: R; command_id: string }
        : { reason: R };
