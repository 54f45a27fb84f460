import { startForStrings } from "./host/instance.js";
import module from "./strings.wasm";

startForStrings(module);

export * from "./strings.js";
