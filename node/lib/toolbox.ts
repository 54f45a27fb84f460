import type {
  Cause,
  Edit,
  OnConflict,
  Proposal,
  Refusal,
  ToolAnswer,
  ToolReply,
  ToolResults,
  Unit,
} from "./generated.js";
import { call, handleOf, make, start } from "./host/calls.js";
import { encode, encodeText } from "./host/encode.js";
import type { Handle } from "./host/native.js";
import { type CallOptions, type Origin, ToolCall } from "./host/tool-call.js";
import type { AppStore } from "./store.js";
import type { ByReason } from "./types.js";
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

export type ToolName = keyof ToolResults;

/** What a person decided about a proposal. */
export interface Decision {
  /** The ids of the hunks to write. An empty list rejects them all. Default: all of them. */
  hunks?: readonly string[] | null;
  /** The person's word to the model. */
  note?: string | null;
}

/** A conversation as JSON. Its other fields are private. */
export type ConversationState = { format: number; [field: string]: unknown };

export interface ToolboxOptions {
  /** The apps that the tools work on. */
  store?: AppStore | null;
  /** The names of the tools to offer. Default: all that can run, but a provider's own, such as `apply_patch`. */
  tools?: readonly string[] | null;
  /** Also offer the `data_*` tools and `app_errors`. */
  data?: boolean | null;
  /** The only apps that the tools may use, with the collections that those reach. */
  apps?: readonly string[] | null;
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
  /** Any name, under which the conversation is saved. Toolboxes with the same name are one conversation, in any process. */
  conversation?: string | null;
  /** What `state()` gave, or its JSON text, to go on from there. */
  state?: ConversationState | string | null;
}

/**
 * The tools for a model: their definitions, and a call that never throws a refusal. It keeps a
 * conversation: what one model has seen and done.
 */
export class Toolbox {
  readonly #handle: Handle;
  /** @internal */
  declare readonly options: ToolboxOptions;

  /** It has the tools for a store's apps and a workspace's files; without a workspace, the text tools too. */
  constructor(options?: ToolboxOptions | null);
  constructor(store: AppStore | null | undefined, options?: Omit<ToolboxOptions, "store"> | null);
  constructor(first?: AppStore | ToolboxOptions | null, second?: ToolboxOptions | null) {
    const isOptions = second === undefined && isPlainObject(first);
    const options = isOptions ? (first as ToolboxOptions) : { store: first as AppStore, ...second };
    const { store, workspace, state, ...rest } = options;
    const sent = second == null || isPlainObject(second) ? rest : second;
    this.#handle = make("new_toolbox", handleOf(store), handleOf(workspace), encode(sent), encode(state));
    Object.defineProperty(this, "options", { value: { ...options } });
  }

  /** The tools as that provider's API takes them. Default: `"mcp"`. */
  definitions<F extends Format = "mcp">(format?: F | { format?: F }): ToolDefinitions[F][] {
    return call("definitions", this.#handle, formatArgument(format));
  }

  /**
   * Runs a tool on an object or JSON text, off the event loop, after the conversation's earlier calls.
   * With the id that its provider gave the call, a resend is applied once. Once `signal` is aborted, a
   * write that has not begun to commit is not made, and the promise rejects; one that was made is still answered.
   */
  call<Name extends ToolName>(
    name: Name,
    args?: unknown,
    options?: CallOptions | null,
  ): Promise<ToolAnswerOf<Name>>;
  /** The same, for a name that a model chose. */
  call(name: string, args?: unknown, options?: CallOptions | null): Promise<ToolAnswer>;
  async call(name: string, args?: unknown, options?: CallOptions | null): Promise<ToolAnswer> {
    return this.toolCall(name, args, options).answer();
  }

  /** Runs a tool as `call` does, and gives what the model should read. */
  async reply(name: string, args?: unknown, options?: CallOptions | null): Promise<ToolReply> {
    return this.toolCall(name, args, options).reply("reply_tool");
  }

  /** Works out what a call would write, and writes nothing. No lock is held afterwards. */
  async prepare(name: string, args?: unknown, options?: CallOptions | null): Promise<Proposal> {
    return this.toolCall(name, args, options).run("prepare");
  }

  /** Writes a proposal as it was shown, in any process. A second commit changes nothing. */
  async commit(
    proposal: Proposal,
    options?: (Decision & Pick<CallOptions, "signal">) | null,
  ): Promise<ToolReply> {
    const { signal, ...decision } = options ?? {};
    const sent = options == null || isPlainObject(options) ? decision : options;
    return this.toolCall(String(proposal?.tool), null, { signal }).reply("commit", proposal, sent);
  }

  /** A proposal for the JSON text that has streamed in so far. It cannot be committed. */
  async preview(name: string, partialArguments: string): Promise<Proposal> {
    // A stream may stop between the halves of a character.
    const isCut =
      typeof partialArguments === "string" && /^[\ud800-\udbff]$/.test(partialArguments.slice(-1));
    const text = encodeText(isCut ? partialArguments.slice(0, -1) : partialArguments);
    return JSON.parse(await start("preview", [this.#handle, encode(name), text, "null"]));
  }

  /** The conversation as small JSON, for the `state` of a toolbox on another machine. */
  async state(): Promise<ConversationState> {
    return JSON.parse(await start("toolbox_state", [this.#handle]));
  }

  /** @internal */
  toolCall(name: string, args: unknown, options?: (CallOptions & Origin) | null): ToolCall {
    return new ToolCall(this.#handle, name, args, options ?? {});
  }
}

function isPlainObject(value: unknown): boolean {
  const prototype = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return prototype !== false && (prototype === null || Object.getPrototypeOf(prototype) === null);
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
