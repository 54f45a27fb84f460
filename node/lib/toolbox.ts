import { encode } from "./encode.js";
import { refusing } from "./errors.js";
import type { Edit, OnConflict, ToolResults } from "./generated.js";
import { parseWithManifest } from "./manifest.js";
import { type NativeTools, native } from "./native.js";
import { type AppStore, handleOf } from "./store.js";
import type { ByReason, Refusal } from "./types.js";

/** A JSON Schema. */
export type Schema = { type: string; [keyword: string]: unknown };
/** The JSON Schema of an object. */
export type ObjectSchema = Schema & { type: "object" };

/** A tool's definition in each provider's shape. */
export interface ToolDefinitions {
  mcp: {
    name: string;
    description: string;
    inputSchema: ObjectSchema;
    outputSchema: ObjectSchema;
    annotations: {
      readOnlyHint: boolean;
      destructiveHint: boolean;
      idempotentHint: boolean;
      openWorldHint: boolean;
    };
  };
  anthropic: { name: string; description: string; input_schema: ObjectSchema };
  /** The Responses API. */
  openai: { type: "function"; name: string; description: string; parameters: ObjectSchema; strict: true };
  "openai-chat": {
    type: "function";
    function: { name: string; description: string; parameters: ObjectSchema; strict: true };
  };
  gemini: { name: string; description: string; parameters: ObjectSchema };
}

export type Format = keyof ToolDefinitions;

/** A tool's answer: its result's fields, or a refusal. */
export type ToolAnswer = { ok: true; [field: string]: unknown } | Refusal;

/** The answer of the tool of this name. A tool's windows and matches are plain data. */
export type ToolAnswerOf<Name extends keyof ToolResults> =
  (Either<Plain<ToolResults[Name]>> & { ok: true; [field: string]: unknown }) | (ByReason & Refusal);

/** In a union, each member has the others' fields as undefined. */
type Either<T, Field extends PropertyKey = T extends unknown ? keyof T : never> = T extends unknown
  ? T & { [Absent in Exclude<Field, keyof T>]?: undefined }
  : never;

type Plain<T> = T extends (infer Item)[]
  ? Plain<Item>[]
  : T extends object
    ? { [Field in keyof T as Exclude<Field, "replaceWith">]: Plain<T[Field]> }
    : T;

type CallOptions = { signal?: AbortSignal | null } | null;

export interface ToolboxOptions {
  /** The names of the tools to offer. Default: all that can run. */
  tools?: readonly string[] | null;
  /** Leave out every tool that writes. */
  read_only?: boolean | null;
  /** The `actor` of every write, whatever the model sends. */
  actor?: string | null;
  /** The `on_conflict` of every edit, whatever the model sends. */
  on_conflict?: OnConflict | null;
}

/** The tools for a model: their definitions, and a call that never throws a refusal. */
export class Toolbox {
  readonly #tools: NativeTools;

  /** Without a store it has the text tools only. */
  constructor(store?: AppStore | null, options?: ToolboxOptions | null) {
    this.#tools = refusing(
      () =>
        new native.Tools(
          store === undefined || store === null ? undefined : handleOf(store),
          encode(options),
        ),
    );
  }

  /** The tools as that provider's API takes them. Default: `"mcp"`. */
  definitions<F extends Format = "mcp">(format?: F | { format?: F }): ToolDefinitions[F][] {
    return JSON.parse(refusing(() => this.#tools.definitions(formatArgument(format))));
  }

  /**
   * Runs a tool on an object or JSON text, off the event loop. Once `signal` is aborted, a write that
   * has not begun to commit is not made, and the promise rejects; one that was made is still answered.
   */
  call<Name extends keyof ToolResults>(
    name: Name,
    args?: unknown,
    options?: CallOptions,
  ): Promise<ToolAnswerOf<Name>>;
  /** The same, for a name that a model chose. */
  call(name: string, args?: unknown, options?: CallOptions): Promise<ToolAnswer>;
  async call(name: string, args?: unknown, options?: CallOptions): Promise<ToolAnswer> {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const cancel = signal ? new native.Cancel() : undefined;
    const onAbort = () => cancel?.cancel();
    signal?.addEventListener("abort", onAbort);
    try {
      const json = await this.#tools.call(encode(name), encode(args), cancel);
      const answer = parseWithManifest<ToolAnswer>(json, "eot");
      if (!answer.ok && answer.reason !== "outcome_unknown") signal?.throwIfAborted();
      return answer;
    } finally {
      signal?.removeEventListener("abort", onAbort);
    }
  }
}

/** The JSON Schema of a list of RANGE and STRING edits, for a tool of your own. */
export function editSchema(format?: Format | { format?: Format }): Schema {
  return JSON.parse(refusing(() => native.editSchema(formatArgument(format))));
}

/**
 * Reads edits as models send them, ready for `editText`: a list, one edit or `{edits: [...]}`, or
 * any of these as JSON text.
 */
export function parseEdits(raw: unknown): Edit[] {
  return JSON.parse(refusing(() => native.parseEdits(encode(raw))));
}

function formatArgument(format: unknown): string {
  return encode(typeof format === "object" ? format : { format });
}
