import { download } from "./host/download.js";
import { start } from "./host/instance.js";

start(await download(new URL("./engine.wasm", import.meta.url), "engine.wasm"));

export * from "./index.js";
