import module from "./engine.wasm";
import { start } from "./host/instance.js";

start(module);

export * from "./index.js";
