import { start } from "./instance.js";

const response = await fetch(new URL("./engine.wasm", import.meta.url));
if (!response.ok) throw new Error(`guarded-edits cannot fetch ${response.url}: status ${response.status}.`);
start(await WebAssembly.compile(await response.arrayBuffer()));

export * from "./index.js";
