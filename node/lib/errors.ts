import type { Item, Problem, Reason, ReasonsOf, Refusal } from "./generated.js";
import type { ByReason } from "./types.js";

/** Types `instanceof`, so that what was caught is then narrowed by its `reason`. */
type Narrowing<R extends Reason> = <Class extends { prototype: unknown }, Value>(
  this: Class,
  value: Value | Class["prototype"],
) => value is (Error extends Value ? ByReason<R> : unknown) & Class["prototype"];

/** A refused call. Its message says what to send next. */
export class GuardedEditsError extends Error {
  declare static [Symbol.hasInstance]: Narrowing<Reason>;
  /** Why, as a stable name. */
  readonly reason: Reason;
  /** The first failing edit's place in the input. */
  readonly index: number | null;
  /** The first 20 failing edits, each with any suggestion. */
  readonly problems: Problem[];
  /** How many edits failed in all. */
  readonly problem_count: number;
  /** The app's version now, on a conflict or for a deleted app. */
  readonly current_version: number | null;
  /** On a conflict over an item, that item as it is now. */
  declare readonly item?: Item;
  /** On a conflict, what changed since the expected version. */
  readonly diff: string | null;
  /** When the outcome is unknown, the id that makes resending safe. */
  readonly command_id: string | null;
  /** For a patch, all of it with the suggestions in place, if every problem has one. */
  readonly patch: string | null;
  readonly #refusal: Refusal;

  constructor(message: string, details: Partial<Refusal> = {}) {
    super(message);
    Object.defineProperty(this, "name", { value: new.target.name, writable: true, configurable: true });
    this.#refusal = {
      ok: false,
      reason: "internal_error",
      note: message,
      index: null,
      problems: [],
      problem_count: 0,
      ...details,
    };
    this.reason = this.#refusal.reason;
    this.index = this.#refusal.index;
    this.problems = this.#refusal.problems;
    this.problem_count = this.#refusal.problem_count;
    this.current_version = details.current_version ?? null;
    if (details.item) this.item = details.item;
    this.diff = details.diff ?? null;
    this.patch = details.patch ?? null;
    this.command_id = details.command_id ?? null;
  }

  /** The refusal as plain data, as a tool would answer it. */
  toJSON(): Refusal {
    return structuredClone(this.#refusal);
  }
}

/** The request is malformed, has a bad range or an overlap, or is over a limit. */
export class InvalidInputError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["InvalidInputError"]>;
}

/** The text is not what an edit's guard says it is. */
export class GuardMismatchError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["GuardMismatchError"]>;
}

/** An `old_string` or a `node` does not name exactly one place. */
export class MatchError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["MatchError"]>;
}

/** The request is at odds with what is stored. */
export class ConflictError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["ConflictError"]>;
}

/** There is no such app or version. */
export class NotFoundError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["NotFoundError"]>;
}

/** The store is locked, unreachable, damaged or too new, or a commit's reply was lost. */
export class StoreError extends GuardedEditsError {
  declare static [Symbol.hasInstance]: Narrowing<ReasonsOf["StoreError"]>;
}

const CLASSES = {
  GuardedEditsError,
  InvalidInputError,
  GuardMismatchError,
  MatchError,
  ConflictError,
  NotFoundError,
  StoreError,
};

// A minifier renames classes, and an error's `name` is that of its class.
for (const [value, kind] of Object.entries(CLASSES)) Object.defineProperty(kind, "name", { value });

/** @internal What to throw for something that a native call threw. */
export function translate(thrown: unknown): unknown {
  const message = String((thrown as Error | undefined)?.message);
  const head = /^refused:(\w+):/.exec(message);
  if (!head) return thrown;
  const refusal: Refusal = JSON.parse(message.slice(head[0].length));
  const error = new CLASSES[head[1] as keyof typeof CLASSES](refusal.note, refusal);
  Error.captureStackTrace?.(error, translate);
  return error;
}

/** @internal */
export function refusing<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw translate(thrown);
  }
}
