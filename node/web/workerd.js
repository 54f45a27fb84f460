import module from "./engine.wasm";
import { start } from "./instance.js";

start(module);

export * from "./index.js";
