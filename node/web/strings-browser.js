import { download } from "./host/download.js";
import { startForStrings } from "./host/instance.js";

startForStrings(await download(new URL("./strings.wasm", import.meta.url), "strings.wasm"));

export * from "./strings.js";
