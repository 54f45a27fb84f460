import { startForStrings } from "./host/instance.js";
import module from "./strings.wasm?module";

startForStrings(module);

export * from "./strings.js";
