// The conversations in a run of @openai/agents. A tool is told of no session, so each agent's part of a run is one.

/** @internal As much of the SDK's `RunContext` as is used. An agent that runs as another's tool shares it. */
export type Context = {
  usage: { requests: number };
  toJSON(): { approvals: object };
  isToolApproved(call: { toolName: string; callId: string }): boolean | undefined;
  _mergeApprovals(approvals: object): void;
};

type Span = { spanData: { type: string; name?: string }; previousSpan?: Span };
type Spans = { getStore(): { span?: Span } | undefined };
/** A conversation, perhaps with the key of a call of it that waits for approval. */
type Saved = { agent?: string; name: string; paused?: string };

const MARK = "guarded-edits ";
/** By a run's `usage`, the conversation of each agent's span. The spans are there even if tracing is off. */
const running = new WeakMap<object, Map<Span | undefined, Saved>>();

/** @internal A saved run keeps nothing of a tool's but its approvals, so this is the name of one that is empty. */
export function save(context: Context, conversation: Saved): Saved {
  context._mergeApprovals({ [MARK + JSON.stringify(conversation)]: { approved: [], rejected: [] } });
  return conversation;
}

function savedIn(context: Context, agent?: string): Saved[] {
  const keys = Object.keys(context.toJSON().approvals).filter((key) => key.startsWith(MARK));
  return keys
    .map((key): Saved => JSON.parse(key.slice(MARK.length)))
    .filter((saved) => saved.agent === agent);
}

/** @internal */
export function pausedIn(context: Context, agent: string | undefined, call: string): Saved | undefined {
  return savedIn(context, agent).findLast(({ paused }) => paused === call);
}

/** @internal The conversation of the running call, whose key is `call`. */
export function conversationOf(context: Context, call: string): Saved {
  const spans = (globalThis as Record<symbol, Spans | undefined>)[
    Symbol.for("openai.agents.core.asyncLocalStorage")
  ];
  let span = spans?.getStore()?.span;
  while (span && span.spanData.type !== "agent") span = span.previousSpan;
  const [agent, known] = [
    span?.spanData.name,
    running.get(context.usage) ?? new Map<Span | undefined, Saved>(),
  ];
  const isLeftOver = ({ name }: Saved) => [...known.values()].every((taken) => taken.name !== name);
  const own =
    known.get(span) ??
    pausedIn(context, agent, call) ??
    savedIn(context, agent).findLast(isLeftOver) ??
    save(context, { agent, name: crypto.randomUUID() });
  running.set(context.usage, known.set(span, own));
  return own;
}
