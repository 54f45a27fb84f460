// One call of a tool, as the core's methods for it take it.
import type { ToolAnswer, ToolReply } from "../generated.js";
import { parseWithManifest } from "../manifest.js";
import { call, make, start } from "./calls.js";
import { encode } from "./encode.js";
import type { Handle, Json } from "./native.js";

export type CallOptions = { call_id?: string | null; signal?: AbortSignal | null };
/** What a framework says of a call. The core's `Origin` describes each field. */
export type Origin = {
  conversation?: string;
  agent?: string;
  turn?: string;
  is_inferred?: boolean;
  may_be_renamed?: boolean;
  calls?: string[];
};

export class ToolCall {
  readonly #sent: [Handle, Json, Json];
  readonly #origin: Json;
  readonly #signal: CallOptions["signal"];

  constructor(toolbox: Handle, name: string, args: unknown, options: CallOptions & Origin) {
    const { call_id, conversation, agent, turn, is_inferred, may_be_renamed, calls } = options;
    this.#sent = [toolbox, encode(name), encode(args)];
    this.#origin = encode({ call_id, conversation, agent, turn, is_inferred, may_be_renamed, calls });
    this.#signal = options.signal;
  }

  get writes(): boolean {
    return call("call_writes", ...this.#sent, this.#origin);
  }

  async run<T>(method: string, ...more: unknown[]): Promise<T> {
    const result = JSON.parse(await this.#start(method, more));
    this.#signal?.throwIfAborted();
    return result;
  }

  async answer(): Promise<ToolAnswer> {
    return this.#unlessAborted(parseWithManifest(await this.#start("call_tool", []), "eot"));
  }

  async reply(method: string, ...more: unknown[]): Promise<ToolReply> {
    const json = await this.#start(method, more);
    const reply: ToolReply = JSON.parse(json);
    // Its data is its last field, and no string holds a bare quote.
    const key = ',"data":';
    if ("manifest" in reply.data)
      reply.data = parseWithManifest(json.slice(json.indexOf(key) + key.length, -1), "eot");
    this.#unlessAborted(reply.data);
    return reply;
  }

  /** Runs off the event loop, after the conversation's earlier calls. */
  async #start(method: string, more: unknown[]): Promise<Json> {
    this.#signal?.throwIfAborted();
    const begun = make("begin_call", ...this.#sent, this.#origin);
    const onAbort = () => call("cancel_call", begun);
    try {
      this.#signal?.addEventListener("abort", onAbort);
      return await start(method, [...this.#sent, begun, ...more.map(encode)], call("call_may_wait", begun));
    } finally {
      call("end_call", begun);
      this.#signal?.removeEventListener("abort", onAbort);
    }
  }

  /** An aborted call rejects only if it is known to have written nothing. Otherwise its caller needs the refusal. */
  #unlessAborted(answer: ToolAnswer): ToolAnswer {
    if (!answer.ok && answer.reason !== "outcome_unknown" && answer.reason !== "internal_error")
      this.#signal?.throwIfAborted();
    return answer;
  }
}
