// The running WebAssembly module. wasm/src/boundary.rs is its other side.
import type { Json, Text } from "./native.js";

interface Exports {
  memory: WebAssembly.Memory;
  push_string(units: number, isText: boolean): number;
  push_handle(id: number): void;
  call(newId: number, seed: number): number;
  answer_length(): number;
  new_callback(id: number): void;
  release(id: number): void;
}

const IMPORTS = { host: { now: () => Date.now() } };
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });
const BUG =
  "guarded-edits failed inside, which is a bug in it, or ran out of memory. " +
  "Its workspaces and toolboxes are lost: make new ones.";
/** The answer of a call that failed inside, and of each later one to what was lost with it. */
export const LOST = `!refused:GuardedEditsError:${JSON.stringify({ reason: "internal_error", note: BUG })}`;

let compiled: WebAssembly.Module | undefined;
let running: Exports | undefined;
/** How many instances have been given up. */
export let failures = 0;

/** Each runtime's entry calls this with the module, which each gets in its own way. */
export function start(module: WebAssembly.Module): void {
  [compiled, running] = [module, undefined];
}

/** The small module keeps no objects, so the whole one can take its place at any time. */
export function startForStrings(module: WebAssembly.Module): void {
  compiled ??= module;
}

function instance(): Exports {
  if (!compiled) throw new Error('Import "guarded-edits" itself too: that loads its WebAssembly module.');
  running ??= new WebAssembly.Instance(compiled, IMPORTS).exports as unknown as Exports;
  return running;
}

export const newCallback = (id: number): void => instance().new_callback(id);
export const release = (id: number): void => running?.release(id);

/** Makes a call, in which a number is a handle's id. The answer's first character says what kind it is. */
export function send(newId: number, seed: number, ...args: (Json | Text | number)[]): string {
  const { memory, push_string, push_handle, call, answer_length } = instance();
  try {
    for (const sent of args) {
      if (typeof sent === "number") {
        push_handle(sent);
        continue;
      }
      const text = typeof sent === "string" ? sent : sent[0];
      // Addresses come as signed numbers, and making room may replace the buffer.
      const address = push_string(text.length, typeof sent !== "string") >>> 0;
      const units = new Uint16Array(memory.buffer, address, text.length);
      for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index);
    }
    const address = call(newId, seed) >>> 0;
    return UTF8.decode(new Uint8Array(memory.buffer, address, answer_length()));
  } catch {
    // A panic cannot unwind here, so what it leaves behind is given up.
    running = undefined;
    failures++;
    return LOST;
  }
}
