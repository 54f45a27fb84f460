import { load } from "./load.js";

/** JSON text. Arguments and results cross into native code in this form. */
type Json = string;
/** Numbers, for `unpack`. */
type Packed = string;
export type SentChange = [original: string, isWide: boolean, spans: Uint8Array, inserted: string];

type Slicer = (text: string, from: number, to: number) => string;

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

export interface Native {
  VERSION: string;
  plan(isGuarded: boolean, text: string, isWide: boolean, edits: Json, options: Json): [Packed, string];
  /** With `meanwhile`, another thread hashes while this one calls that. */
  hashes(...args: [...SentChange, meanwhile?: () => unknown]): string;
  positions(text: string, spans: Uint8Array, isUtf16: boolean, slicer: Slicer): Packed | null;
  diff(...args: [...SentChange, options: Json]): string;
  spansInResult(isInverse: boolean, ...args: [...SentChange, options: Json]): Json;
  mapOffset(...args: [...SentChange, args: Json]): Json;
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

export const native: Native = load();
