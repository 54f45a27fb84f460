import { existsSync } from "node:fs";
import { join } from "node:path";
import { platformName } from "./platform.js";

/** JSON text. Arguments and results cross into native code in this form. */
type Json = string;
/** A change's spans, as the core's host/packed.rs lays them out. */
type Spans = string;
/** The original text, whether it has a character above U+00FF, the spans and the new text. */
export type Change = [text: string, isWide: boolean, spans: Spans, inserted: string];

/** Lets native code read a long string in parts. */
export const slice = (text: string, from: number, to: number): string => text.slice(from, to);

export interface NativeHandle {
  call(method: string, args: Json): Promise<Json>;
  close(): Promise<void> | void;
}

export interface NativeStore extends NativeHandle {
  location(): string;
}

export interface NativeFiles extends NativeHandle {
  root(): string | null;
  files(): Json;
}

/** Asked about each file of a change, while the write waits for its verdict. */
export type Asker = (
  verdict: { give(message?: string): void },
  path: string,
  old: string | null,
  next: string | null,
) => void;

export interface NativeTools {
  definitions(args: Json): Json;
  setUnderWay(isUnderWay: boolean): void;
  call(name: Json, args: Json, callId: Json, asText: boolean, cancel?: NativeCancel): Promise<Json>;
}

interface NativeCancel {
  cancel(): void;
}

interface Native {
  plan(isGuarded: boolean, text: string, isWide: boolean, edits: Json, options: Json): [Spans, string];
  hashes(old: string, oldIsWide: boolean, next: string, nextIsWide: boolean, slicer: typeof slice): string;
  positions(text: string, offsets: Uint32Array, count: number, slicer: typeof slice): string | null;
  diff(...args: [...Change, options: Json]): string;
  spansInResult(isInverse: boolean, ...args: [...Change, options: Json]): Json;
  mapOffset(...args: [...Change, args: Json]): Json;
  readText(name: string, text: string, isWide: boolean, args: Json): Json;
  editsBetween(old: string, oldIsWide: boolean, next: string, nextIsWide: boolean, options: Json): Json;
  parseEdits(raw: Json): Json;
  editSchema(args: Json): Json;
  refuseText(argument: string, value: Json): never;
  refuseStore(): never;
  refuseWorkspace(): never;
  speaksText(name: string): boolean;
  openStore(args: Json): Promise<NativeStore>;
  openWorkspace(args: Json, asker?: Asker): Promise<NativeFiles>;
  workspaceInMemory(args: Json, asker?: Asker): NativeFiles;
  Tools: new (store: NativeStore | undefined, files: NativeFiles | undefined, options: Json) => NativeTools;
  Cancel: new () => NativeCancel;
  runCommand(args: string[]): number;
}

function load(): Native {
  const platform = platformName();
  const built = join(__dirname, "..", "native", `${platform}.node`);
  try {
    return require(existsSync(built) ? built : `guarded-edits-${platform}`);
  } catch (cause) {
    const advice = "Install it on this machine with optional dependencies on, or from source with Rust.";
    throw new Error(`guarded-edits cannot load its native module for ${platform}. ${advice}`, { cause });
  }
}

export const native = load();
