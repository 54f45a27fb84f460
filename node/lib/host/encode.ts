import type { Json, Text } from "./native.js";

const MOST_ITEMS = 1_000_000;
const MOST_CHARACTERS = 256 * 1024 * 1024;
const DEEPEST = 68;

/**
 * An argument as JSON. Where `JSON.stringify` would change a value in silence (`NaN` to `null`, a
 * `Map` to `{}`), this writes a marker, and the core refuses it by its field's name.
 */
export function encode(value: unknown): string {
  return value === undefined ? "null" : write(value, []);
}

function marker(what: string): string {
  return `{"\\u0000unsupported":${JSON.stringify(what)}}`;
}

function write(value: unknown, parents: object[]): string {
  switch (typeof value) {
    case "string":
      return value.length > MOST_CHARACTERS ? marker("bytes") : JSON.stringify(value);
    case "number":
      return Number.isFinite(value) ? `${value}` : marker(`${value}`);
    case "boolean":
    case "bigint":
      return `${value}`;
    case "object":
      return value === null ? "null" : writeObject(value, parents);
    default:
      return marker(value === undefined ? "undefined" : `a ${typeof value}`);
  }
}

function writeObject(value: object, parents: object[]): string {
  if (parents.length > DEEPEST || parents.includes(value)) return marker("depth");
  let json = "";
  if (Array.isArray(value)) {
    if (value.length > MOST_ITEMS) return marker("items");
    parents.push(value);
    for (const item of value) json += `${json && ","}${write(item, parents)}`;
    parents.pop();
    return `[${json}]`;
  }
  const tag = Object.prototype.toString.call(value);
  if (tag !== "[object Object]") return marker(`a value of type ${tag.slice(8, -1)}`);
  parents.push(value);
  for (const [key, item] of Object.entries(value)) {
    if (item !== undefined) json += `${json && ","}${JSON.stringify(key)}:${write(item, parents)}`;
  }
  parents.pop();
  return `{${json}}`;
}

const WIDE = /[\u0100-\uffff]/;

/** Whether a string needs two bytes a character. On a one-byte string, V8 answers this without reading it. */
export function isWide(text: string): boolean {
  return WIDE.test(text);
}

/** A text argument. Anything else is sent as JSON, for the core to refuse. */
export function encodeText(text: unknown): Text | Json {
  return typeof text === "string" && text.length <= MOST_CHARACTERS ? [text, isWide(text)] : encode(text);
}
