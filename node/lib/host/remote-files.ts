// Answers the core's questions about remote files, from the user's `files` object.
import type { RemoteFiles } from "../types.js";

type Method = "read" | "write" | "remove" | "list" | "run";

const METHODS: Method[] = ["read", "write", "remove", "list", "run"];
const CHUNK_BYTES = 8192;

function toBase64(bytes: Uint8Array): string {
  if (!ArrayBuffer.isView(bytes)) throw new TypeError(`it must give a Uint8Array, not a ${typeof bytes}`);
  if (globalThis.Buffer)
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK_BYTES));
  return btoa(binary);
}

function fromBase64(text: string): Uint8Array {
  return globalThis.Buffer?.from(text, "base64") ?? Uint8Array.from(atob(text), (unit) => unit.charCodeAt(0));
}

async function ask(files: Required<RemoteFiles>, method: Method, argument: never): Promise<unknown> {
  switch (method) {
    case "read":
      return Array.from(await files.read(argument), (file) => (file === null ? null : toBase64(file)));
    case "list":
      return [...(await files.list(argument))];
    case "run": {
      const [code, output] = await files.run(argument);
      return [code, toBase64(typeof output === "string" ? new TextEncoder().encode(output) : output)];
    }
    case "write": {
      const sent: [string, string][] = argument;
      await files.write(Object.fromEntries(sent.map(([path, data]) => [path, fromBase64(data)])));
      return null;
    }
    case "remove":
      await files.remove(argument);
      return null;
  }
}

export function methodsOf(files: RemoteFiles): object {
  const has = METHODS.map((method) => [method, typeof files?.[method] === "function"]);
  return {
    ...Object.fromEntries(has),
    takes_long_commands: files?.takes_long_commands === true,
    root: typeof files?.root === "string" ? files.root : null,
  };
}

export async function answerOf(files: RemoteFiles, method: Method, argument: never): Promise<object> {
  try {
    return { value: await ask(files as Required<RemoteFiles>, method, argument) };
  } catch (thrown) {
    const { name = "Error", message = typeof thrown === "string" ? thrown : "it threw" } = Object(thrown);
    // What was only given up on may still take effect.
    const kind = /Timeout|Abort/.test(name) ? "timeout" : "error";
    return { [kind]: `${name}: ${message}`.toWellFormed() };
  }
}
