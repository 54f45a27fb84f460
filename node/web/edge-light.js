import module from "./engine.wasm?module";
import { start } from "./host/instance.js";

start(module);

export * from "./index.js";
