import type { Cause, Edit, OnConflict, Reason, ToolReply, ToolResults, Unit } from "./generated.js";
import { call, handleOf, make, start, traits } from "./host/calls.js";
import { encode } from "./host/encode.js";
import type { Handle } from "./host/native.js";
import { parseWithManifest } from "./manifest.js";
import type { AppStore } from "./store.js";
import type { ByReason, Refusal } from "./types.js";
import type { Workspace } from "./workspace.js";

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
    /** A file tool has none, and only the annotations that are not MCP's defaults. */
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
type ReplyOptions = { call_id?: string | null; signal?: AbortSignal | null } | null;

export interface ToolboxOptions {
  /** The names of the tools to offer. Default: all that can run, but a provider's own, such as `apply_patch`. */
  tools?: readonly string[] | null;
  /** Leave out every tool that writes. */
  read_only?: boolean | null;
  /** The `actor` of every write, whatever the model sends. */
  actor?: string | null;
  /** The `on_conflict` of every edit, whatever the model sends. */
  on_conflict?: OnConflict | null;
  /** The files that the tools work on. */
  workspace?: Workspace | null;
  /** The causes whose suggestions are applied at once, such as `"whitespace"`. */
  apply_suggestions?: readonly Exclude<Cause, "similar" | "moved" | "already_applied">[] | null;
  /** The most of a file, a list or a search in one answer. Default: 30,000. */
  max_characters?: number | null;
  /** What the app tools' offsets count. Default: `"codepoint"`. */
  unit?: Unit | null;
  /** Globs of the files that the tools may show though they may hold secrets, such as `.env`. */
  allow_secrets?: readonly string[] | null;
  /** Whether the tools take a path that leads through a symlink. Default: true. */
  follow_links?: boolean | null;
}

/**
 * The tools for a model: their definitions, and a call that never throws a refusal. It remembers what
 * it has shown of each file, so give each conversation its own.
 */
export class Toolbox {
  readonly #handle: Handle;
  /** @internal */
  declare readonly workspace: Workspace | undefined;
  /** @internal */
  declare readonly options: ToolboxOptions;

  /** It has the tools for a store's apps and a workspace's files; without a workspace, the text tools too. */
  constructor(store?: AppStore | null, options?: ToolboxOptions | null) {
    const workspace = options?.workspace ?? undefined;
    const rest = options?.workspace === undefined ? options : { ...options, workspace: undefined };
    this.#handle = make("new_toolbox", handleOf(store), handleOf(workspace), encode(rest));
    Object.defineProperties(this, { workspace: { value: workspace }, options: { value: { ...options } } });
  }

  /** The tools as that provider's API takes them. Default: `"mcp"`. */
  definitions<F extends Format = "mcp">(format?: F | { format?: F }): ToolDefinitions[F][] {
    return call("definitions", this.#handle, formatArgument(format));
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
  call(name: string, args?: unknown, options?: CallOptions): Promise<ToolAnswer> {
    return this.answer(name, args, { signal: options?.signal });
  }

  /**
   * Runs a tool as `call` does, and gives what the model should read. With the id that its provider
   * gave the call, a resend is applied once.
   */
  async reply(name: string, args?: unknown, options?: ReplyOptions): Promise<ToolReply> {
    const [reply, reason]: [ToolReply, Reason | null] = JSON.parse(
      await this.#run("reply_tool", name, args, options),
    );
    if (reason) throwIfAborted(reason, options);
    return reply;
  }

  /** @internal `call`, with a call's id. */
  async answer(name: string, args?: unknown, options?: ReplyOptions): Promise<ToolAnswer> {
    const answer = parseWithManifest<ToolAnswer>(await this.#run("call_tool", name, args, options), "eot");
    if (!answer.ok) throwIfAborted(answer.reason, options);
    return answer;
  }

  async #run(method: string, name: string, args: unknown, options?: ReplyOptions): Promise<string> {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const toolCall = make("begin_call", this.#handle);
    const onAbort = () => call("cancel_call", toolCall);
    try {
      signal?.addEventListener("abort", onAbort);
      const sent = [this.#handle, encode(name), encode(args), encode(options?.call_id), toolCall];
      return await start(method, sent, traits(name).writes);
    } finally {
      call("end_call", toolCall);
      signal?.removeEventListener("abort", onAbort);
    }
  }
}

/** An aborted call rejects only if it is known to have written nothing. Otherwise its caller needs the refusal. */
function throwIfAborted(reason: string, options?: ReplyOptions): void {
  if (reason !== "outcome_unknown" && reason !== "internal_error") options?.signal?.throwIfAborted();
}

/** The JSON Schema of a list of RANGE and STRING edits, for a tool of your own. */
export function editSchema(format?: Format | { format?: Format }): Schema {
  return call("edit_schema", formatArgument(format));
}

/**
 * Reads edits as models send them, ready for `editText`: a list, one edit or `{edits: [...]}`, or
 * any of these as JSON text.
 */
export function parseEdits(raw: unknown): Edit[] {
  return call("parse_edits", encode(raw));
}

function formatArgument(format: unknown): string {
  return encode(typeof format === "object" ? format : { format });
}
