// The running WebAssembly module. wasm/src/boundary.rs is its other side.

interface Exports {
  memory: WebAssembly.Memory;
  argument(units: number): number;
  call(): number;
  answer_length(): number;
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
  compiled = module;
}

/** Gives a function's answer with its first character, which says what kind it is. */
export function send(...args: (string | boolean | Uint8Array)[]): string {
  if (!compiled) throw new Error('Import "guarded-edits" itself too: that loads its WebAssembly module.');
  running ??= new WebAssembly.Instance(compiled, IMPORTS).exports as unknown as Exports;
  const { memory, argument, call, answer_length } = running;
  try {
    for (const sent of args.map((sent) => (typeof sent === "boolean" ? `${sent}` : sent))) {
      // Addresses come as signed numbers, and making room may replace the buffer.
      const address = argument(sent.length) >>> 0;
      const units = new Uint16Array(memory.buffer, address, sent.length);
      if (typeof sent !== "string") units.set(sent);
      else for (let index = 0; index < sent.length; index++) units[index] = sent.charCodeAt(index);
    }
    const address = call() >>> 0;
    return UTF8.decode(new Uint8Array(memory.buffer, address, answer_length()));
  } catch {
    // A panic cannot unwind here, so what it leaves behind is given up.
    running = undefined;
    failures++;
    return LOST;
  }
}
