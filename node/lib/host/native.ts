import { load } from "./load.js";

/** JSON text. Arguments and results cross into native code in this form. */
export type Json = string;
/** A user's text, and whether it has a character above U+00FF. */
export type Text = [text: string, isWide: boolean];
/** An object of the core, such as a store. */
export type Handle = { readonly opaque: unique symbol };
export type Argument = Json | Text | Handle;
/** A function that the core calls with a JSON array, and that gives its answer as JSON, at once or later. */
export type Callback = (question: Json, answer: { give(json: Json): void }) => void;

type Slicer = (text: string, from: number, to: number) => string;

export interface Native {
  VERSION: string;
  /** Runs one of the methods in the core's host/methods. */
  call(method: string, args: Argument[]): Json | Handle;
  /** The same off the event loop. A call that `writes` waits only behind the other writes to its object. */
  start(method: string, args: Argument[], writes: boolean): Promise<Json | Handle>;
  callback(callback: Callback): Handle;
  /** A fast path for the method `hashes`. With `meanwhile`, another thread hashes while this one calls that. */
  hashes?(...args: [...Text, spans: Uint8Array, inserted: string, meanwhile?: () => unknown]): string;
  /** Another, from the original and the result, if neither is wide. */
  hashesOfBoth?(original: string, result: string): string;
  /** A fast path: where spans lie in a wide text, as numbers for `numberAt`; null if the core must decide. */
  positions?(text: string, spans: Uint8Array, isUtf16: boolean, slicer: Slicer): string | null;
  runCommand(args: string[]): number;
}

export const native: Native = load();
