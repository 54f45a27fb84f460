import type { Edit, FindResult, SearchOptions, TextWindow, WindowChoice } from "./types.js";

/** A slot that holds text: the HTML source, or the Markdown instructions. */
export type TextSlot = "ui" | "skill";
/** What an edit does when the app is past `expected_version`. */
export type OnConflict = "fail" | "rebase";
/** Any JSON object. */
export type Manifest = { [key: string]: unknown };

export interface StoreOptions {
  /** `"normal"` gives up the last commits on power loss, for speed. Default: `"full"`. */
  sync?: "full" | "normal" | null;
  /** Seconds to wait for a lock. Default: 5. */
  timeout?: number | null;
}

/** What every write takes. */
export interface WriteRequest {
  /** Sent again with the same id, a write returns its first receipt and changes nothing. */
  command_id?: string | null;
  /** Free text for the history. */
  actor?: string | null;
}

/** A slot that is left out or null is kept; only `clear` removes one. */
export interface SaveAppRequest extends WriteRequest {
  name: string;
  /** Needed to create. */
  ui?: string | null;
  /** An object, or its JSON text. */
  manifest?: Manifest | string | null;
  skill?: string | null;
  description?: string | null;
  clear?: readonly ("manifest" | "skill")[] | null;
  /** Needed to overwrite. */
  expected_version?: number | null;
}

export interface EditAppRequest extends WriteRequest {
  app: string;
  edits: readonly Edit[];
  /** The version that you read. */
  expected_version: number;
  /** Default: `"ui"`. */
  slot?: TextSlot | null;
  /** `"rebase"` carries the edits over later writes that left their places alone. Default: `"fail"`. */
  on_conflict?: OnConflict | null;
  /** Return the diff and write nothing. */
  dry_run?: boolean | null;
}

export interface DeleteAppRequest extends WriteRequest {
  name: string;
  expected_version: number;
}

/** For a deleted app, `expected_version` is that of the delete. */
export interface RestoreAppRequest extends DeleteAppRequest {
  /** The version to bring back. */
  version: number;
}

export interface LoadAppRequest {
  name: string;
  /** Default: the latest. */
  version?: number | null;
}

export interface GetAppRequest extends LoadAppRequest, WindowChoice {
  /** Default: `"ui"`. */
  slot?: TextSlot | null;
}

export interface SearchAppRequest extends SearchOptions {
  name: string;
  query: string;
  /** Default: `"ui"`. */
  slot?: TextSlot | null;
}

export interface DiffAppRequest {
  name: string;
  from_version: number;
  /** Default: the latest. */
  to_version?: number | null;
  /** Default: `"ui"`. */
  slot?: TextSlot | "manifest" | null;
}

export interface FolderRequest {
  /** The folder that holds one folder for each app. */
  folder: string;
  /** Replace differing content on the other side instead of refusing. */
  overwrite?: boolean | null;
}

/** What a write did. */
export interface Receipt {
  ok: true;
  name: string;
  version: number;
  created: boolean;
  /** Code points in the slot that was edited, else in `ui`. */
  size: number;
  /** Null on create. */
  prev_size: number | null;
  /** How many edits were applied. */
  applied: number;
  manifest_action: "inherited" | "replaced" | "cleared";
  /** Whether an earlier call with this `command_id` made the version. */
  replayed: boolean;
  /** The version that the edits were made against, if they were carried over later ones. */
  rebased_from: number | null;
  note: string | null;
  /** On a dry run, what would change. */
  diff?: string;
}

export interface AppWindow extends TextWindow {
  name: string;
  version: number;
}

export interface AppManifest {
  name: string;
  version: number;
  manifest: Manifest | null;
  /** The manifest's exact text, present where `manifest` has lost a big number or the order of keys. */
  manifest_json?: string;
}

export interface App extends AppManifest {
  description: string;
  ui: string;
  skill: string | null;
}

export interface AppMatches extends FindResult {
  name: string;
  version: number;
}

export interface AppList {
  /** How many apps there are in all. */
  total: number;
  /** `size` is that of `ui`; `updated_at` is ISO 8601 in UTC. */
  apps: { name: string; version: number; description: string; size: number; updated_at: string }[];
}

export interface History {
  name: string;
  /** Newest first. `size` is that of `ui`; `updated_at` is ISO 8601 in UTC. */
  history: {
    version: number;
    action: "save" | "edit" | "restore" | "delete";
    actor: string | null;
    size: number;
    updated_at: string;
  }[];
}

export interface AppDiff {
  name: string;
  from_version: number;
  to_version: number;
  /** A unified diff; empty if the versions are equal. */
  diff: string;
}

export interface Verification {
  ok: boolean;
  /** What is wrong, and where. */
  problems: string[];
  /** How many versions were checked. */
  versions: number;
}
