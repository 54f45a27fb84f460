import module from "./engine.wasm?module";
import { start } from "./instance.js";

start(module);

export * from "./index.js";
