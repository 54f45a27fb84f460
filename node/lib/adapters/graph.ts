// A tool's call inside a LangGraph step: its conversation, its place in its turn, and its pause.
import type { Proposal, ToolReply } from "../generated.js";
import type { CallOptions, Origin } from "../host/tool-call.js";
import type { Decision, Toolbox } from "../toolbox.js";
import { Approval, type Approve, refused, summary } from "./approval.js";
import { inferred, recent } from "./names.js";

type Call = { id?: string; name: string };
type Message = { type?: string; text?: string; tool_calls?: Call[]; tool_call_id?: string };
type Interrupt = (value: unknown) => unknown;

/** @internal */
export type Config = {
  signal?: AbortSignal;
  metadata?: { langgraph_node?: string };
  configurable?: {
    thread_id?: unknown;
    checkpoint_ns?: string;
    checkpoint_map?: Record<string, string>;
    __pregel_checkpointer?: unknown;
    __pregel_read?: (channels: string[]) => { messages?: Message[] };
    __pregel_scratchpad?: { currentTaskInput?: { lg_tool_call?: Call } };
  };
};

/** How long a call waits for the one before it to begin. A middleware may answer that one itself. */
const GRACE_MILLISECONDS = 2000;

class Progress {
  hasBegun = false;
  begin!: () => void;
  end!: (pause?: Pause) => void;
  readonly begun = new Promise<void>((resolve) => {
    this.begin = resolve;
  });
  readonly ended = new Promise<Pause | undefined>((resolve) => {
    this.end = resolve;
  });
}

type Pause = { task: string; error: Error };

/** LangGraph starts a turn's calls together. They share its message, which is a new object when a run resumes. */
const turns = new WeakMap<Message, { id: string; calls: Progress[] }>();

const isPause = (thrown: unknown): thrown is Error =>
  (thrown as Error | undefined)?.name === "GraphInterrupt";

function messagesIn(config: Config): Message[] {
  try {
    return [...(config.configurable?.__pregel_read?.(["messages"]).messages ?? [])];
  } catch {
    // This graph has no such channel.
    return [];
  }
}

/** @internal What LangGraph says of the running call. `tools` names the calls that keep their order. */
export class Step {
  readonly origin: CallOptions & Origin;
  /** The name of the tool that the model called, if that is known. */
  readonly tool?: string;
  readonly runsTools: boolean;
  readonly #task: string;
  readonly #own = new Progress();
  #earlier: Progress[] = [];

  constructor(config: Config, tools: readonly string[], callId?: string) {
    const own = config.configurable ?? {};
    this.#task = own.checkpoint_ns ?? "";
    this.runsTools = config.metadata?.langgraph_node === "tools";
    // A back end is not told its call, but each call is a task.
    const call_id = callId ?? own.__pregel_scratchpad?.currentTaskInput?.lg_tool_call?.id;
    const messages = messagesIn(config);
    const last = messages.filter(({ type }) => type === "ai").at(-1) ?? {};
    const answered = messages.slice(messages.indexOf(last)).map((message) => message.tool_call_id);
    const calls = (last.tool_calls ?? []).filter(({ id }) => !answered.includes(id));
    const place = calls.findIndex(({ id }) => id === call_id);
    this.tool = calls[place]?.name;
    this.origin = { call_id, signal: config.signal, ...this.#names(own.thread_id, messages, tools) };
    if (this.tool === undefined) return;
    const id = String(Object.values(own.checkpoint_map ?? {}).at(-1));
    if (turns.get(last)?.id !== id) turns.set(last, { id, calls: calls.map(() => new Progress()) });
    const progress = turns.get(last)?.calls ?? [];
    this.origin.turn = id;
    // Without a checkpointer each run of a thread starts with no messages, and is not a step back.
    if (own.__pregel_checkpointer || own.thread_id == null)
      this.origin.calls = recent(
        messages.flatMap(({ tool_calls }) => tool_calls ?? []).map((call) => call.id),
      );
    if (!tools.includes(this.tool)) return;
    this.#earlier = progress.filter((_, at) => at < place && tools.includes(calls[at].name));
    this.#own = progress[place];
  }

  #names(thread: unknown, messages: Message[], tools: readonly string[]): Origin {
    // The last part names this one step.
    const graph = this.#task.split("|").slice(0, -1).join("|");
    if (!graph && thread != null) return { conversation: String(thread) };
    const ids = messages.flatMap(
      ({ tool_calls }) => tool_calls?.find(({ name }) => tools.includes(name))?.id ?? [],
    );
    const prompt = messages.find(({ type }) => type === "human")?.text;
    const own =
      ids.length > 0
        ? inferred(prompt, ids.slice(0, -1), ids.at(-1) as string)
        : graph && { conversation: graph, is_inferred: true, may_be_renamed: true };
    if (!own || !graph) return own || {};
    return { ...own, agent: own.conversation, conversation: thread == null ? undefined : String(thread) };
  }

  /** Runs `work` as this call, after the turn's earlier calls. If one of them paused, this one must too. */
  inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#running(() => this.#wait().then(work));
  }

  /** Runs a tool in order, after a pause if it needs one. LangGraph runs this again when the person has answered. */
  async reply(
    toolbox: Toolbox,
    name: string,
    args: unknown,
    approve: Approve,
    interrupt?: Interrupt,
  ): Promise<ToolReply> {
    const call = toolbox.toolCall(name, args, this.origin);
    if (!approve || !call.writes) return this.inOrder(() => call.reply("reply_tool"));
    const ask = (proposal: Proposal) => {
      if (!interrupt)
        throw new Error(
          "`approve` pauses the run, so it needs a graph with a checkpointer and a `thread_id`.",
        );
      // As `humanInTheLoopMiddleware` asks, so that the same interfaces can show it.
      return interrupt({
        ...summary(proposal),
        actionRequests: [{ name, args, description: proposal.diff }],
        reviewConfigs: [{ actionName: name, allowedDecisions: ["approve", "reject"] }],
      });
    };
    const approval = new Approval(call, approve, `${this.#task} ${this.origin.call_id}`);
    return this.#running(() => this.#approved(approval, ask).catch(refused));
  }

  async #approved(approval: Approval, ask: (proposal: Proposal) => unknown): Promise<ToolReply> {
    const held = await approval.held();
    // If it is held, its earlier calls are those of another run, unless they are run again too.
    if (held) this.#earlier = this.#earlier.filter((earlier) => earlier.hasBegun);
    await this.#wait();
    if (held) {
      const answers = Array.from({ length: (held.stale_answers ?? 0) + 1 }, () => ask(held.proposal));
      return approval.finish(decisionIn(answers.at(-1)));
    }
    const [proposal, asks] = await approval.prepare();
    if (!asks) return approval.call.reply("commit", proposal, {});
    // An answer that is there already was given to some other question.
    for (let stale_answers = 0; ; stale_answers++) {
      try {
        ask(proposal);
      } catch (thrown) {
        if (isPause(thrown)) await approval.hold({ proposal, stale_answers });
        throw thrown;
      }
    }
  }

  async #running<T>(work: () => Promise<T>): Promise<T> {
    this.#own.hasBegun = true;
    this.#own.begin();
    try {
      return await work();
    } catch (error) {
      if (isPause(error)) this.#own.end({ task: this.#task, error });
      throw error;
    } finally {
      this.#own.end();
    }
  }

  async #wait(): Promise<void> {
    const previous = this.#earlier.at(-1);
    if (previous && !previous.hasBegun) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, GRACE_MILLISECONDS);
        previous.begun.then(() => resolve(clearTimeout(timer)));
      });
    }
    for (const earlier of this.#earlier) {
      const pause = earlier.hasBegun && (await earlier.ended);
      // Calls that share a task must throw the same pause, since only one of theirs is kept.
      if (pause)
        throw pause.task === this.#task
          ? pause.error
          : new (pause.error.constructor as new (none: []) => Error)([]);
    }
  }
}

/** Only true, "approve", or a choice of hunks or a note, writes anything. */
function decisionIn(answer: unknown): Decision {
  const { decisions, ...rest } = Object(answer) as { decisions?: { type?: string; message?: string }[] };
  const [only, fields] = [decisions?.length === 1 ? decisions[0] : undefined, Object.keys(rest)];
  if (answer === true || only?.type === "approve") return {};
  const isChoice =
    !decisions && fields.length > 0 && fields.every((field) => ["hunks", "note"].includes(field));
  return isChoice ? rest : { hunks: [], note: only?.message };
}
