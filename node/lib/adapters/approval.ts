// A write that waits for a person. Frameworks hand back only the call, so the core holds its proposal.
import { GuardedEditsError } from "../errors.js";
import type { FileDiff, Proposal, ToolReply } from "../generated.js";
import type { ToolCall } from "../host/tool-call.js";
import type { Decision } from "../toolbox.js";

/** Whether a person is asked: always, never, or as a function of the proposal says. */
export type Approve = boolean | ((proposal: Proposal) => boolean | Promise<boolean>);
export type ApprovalOptions = { approve?: Approve | null };
/** What a person needs of a proposal. A framework stores it, so it leaves out the files' whole texts. */
export type ProposalSummary = Pick<Proposal, "tool" | "call_id" | "diff" | "warnings"> & {
  files: Pick<FileDiff, "path" | "action" | "hunks">[];
};

/** @internal The core's `Held` describes each field. */
export type Held = { proposal: Proposal; stale_answers?: number };

/** @internal A misspelt option would otherwise turn approval off. */
export function approveIn(options?: ApprovalOptions | null): Approve {
  const { approve, ...rest } = options ?? {};
  const isValid =
    typeof (options ?? {}) === "object" && ["boolean", "function"].includes(typeof (approve ?? false));
  if (!isValid || Object.keys(rest).length > 0)
    throw new TypeError("The only option is `approve`: true, false, or a function of a proposal.");
  return approve ?? false;
}

/** @internal */
export function summary({ tool, call_id, diff, warnings, files }: Proposal): ProposalSummary {
  return {
    tool,
    call_id,
    diff,
    warnings,
    files: files.map(({ path, action, hunks }) => ({ path, action, hunks })),
  };
}

/** @internal */
export function refused(thrown: unknown): ToolReply {
  if (!(thrown instanceof GuardedEditsError)) throw thrown;
  return { text: thrown.message, is_error: true, data: thrown.toJSON() };
}

/** @internal */
export class Approval {
  constructor(
    readonly call: ToolCall,
    readonly approve: Approve,
    /** Tells the call from the conversation's others with the same arguments. */
    readonly id: string,
  ) {}

  held(): Promise<Held | null> {
    return this.call.run("held_proposal", this.id);
  }

  hold(held: Held): Promise<void> {
    return this.call.run("hold_proposal", this.id, held);
  }

  /** A new proposal, and whether a person must be asked. */
  async prepare(): Promise<[Proposal, boolean]> {
    const proposal = await this.call.run<Proposal>("prepare");
    if (proposal.reply || typeof this.approve !== "function")
      return [proposal, !proposal.reply && this.approve === true];
    const paths = proposal.files.flatMap(({ path, moved_from }) => [path, moved_from ?? path]);
    const asks =
      (await this.approve(structuredClone(proposal))) ||
      (await this.call.run("follows_proposal", this.id, paths));
    return [proposal, Boolean(asks)];
  }

  /** Records a person's choice, which is committed if the framework's own answer is yes. */
  async choose(decision: Decision): Promise<void> {
    await this.call.run("choose_hunks", this.id, decision);
  }

  /** Before the pause: whether a person must be asked. If its proposal cannot be held, `finish` refuses the call. */
  async asks(): Promise<boolean> {
    if (!this.call.writes) return false;
    try {
      const held = await this.held();
      if (held && !held.proposal.reply) return true;
      const [proposal, asks] = await this.prepare();
      if (asks) await this.hold({ proposal });
      return asks;
    } catch (thrown) {
      if (thrown instanceof GuardedEditsError) return false;
      throw thrown;
    }
  }

  /** Commits what a person was shown. With no decision, works the call out anew, since earlier ones have run by now. */
  async finish(decision: Decision | null): Promise<ToolReply> {
    if (!this.call.writes) return this.call.reply("reply_tool");
    try {
      const [proposal, asks] = decision ? [null, true] : await this.prepare();
      return await (asks
        ? this.call.reply("decide_proposal", this.id, decision)
        : this.call.reply("commit", proposal, {}));
    } catch (thrown) {
      return refused(thrown);
    }
  }
}

/** @internal Runs steps one after another, in the order in which they are given. */
export class Sequence {
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #answers = 0;
  #turn = "";

  /**
   * A step is given an id. That stays the same while the count of the model's `answers` does, so that timing cannot
   * split a turn; and while steps overlap, since a model may give no count, and another agent may add to it.
   */
  async run<T>(step: (turn: string) => Promise<T>, answers = 0): Promise<T> {
    if (this.#waiting++ === 0 && !(answers > 0 && answers === this.#answers))
      this.#turn = crypto.randomUUID();
    this.#answers = answers;
    const result = this.#last.then(() => step(this.#turn));
    this.#last = result.catch(() => {});
    return result.finally(() => this.#waiting--);
  }
}
