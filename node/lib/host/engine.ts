// The native module's interface, on WebAssembly. The build for the web puts this in the place of native.ts.
import { failures, LOST, newCallback, release, send } from "./instance.js";
import type { Argument, Callback, Handle, Json, Native } from "./native.js";

/** What an object shares with those that are made from it. */
type Shared = { callbacks: Map<number, Callback>; lastWrite?: Promise<unknown> };
/** A callback's id, and what it is asked. */
type Question = [number, Json];

let lastId = 0;
// Where a runtime has none, only closing a workspace frees its files.
const collector = globalThis.FinalizationRegistry && new FinalizationRegistry(release);

class Held {
  readonly #failures = failures;

  constructor(
    readonly id: number,
    readonly shared: Shared,
  ) {
    collector?.register(this, id);
  }

  get isLost(): boolean {
    return this.#failures !== failures;
  }
}

const handlesIn = (args: unknown[]) => args.filter((sent) => sent instanceof Held);
const newSeed = () => Math.floor(Math.random() * 2 ** 53);

/** That of the first handle, with the callbacks of all. */
function sharedBy(args: Argument[]): Shared {
  const [first = { callbacks: new Map() }, ...others] = handlesIn(args).map((handle) => handle.shared);
  for (const [id, callback] of others.flatMap(({ callbacks }) => [...callbacks]))
    first.callbacks.set(id, callback);
  return first;
}

/** Gives the result, or else the questions that the callback must answer first. */
function attempt(
  method: string,
  args: Argument[],
  answers: [Json, Json][],
  seed: number,
): Json | Handle | Question[] {
  const handles = handlesIn(args);
  const isLost = handles.some((handle) => handle.isLost);
  // An object that is lost has nothing left to close.
  if (isLost && ["close_workspace", "cancel_call", "end_call"].includes(method)) return "null";
  const id = ++lastId;
  const sent = args.map((sent) => (sent instanceof Held ? sent.id : (sent as Exclude<Argument, Handle>)));
  const answer = isLost ? LOST : send(id, seed, method, JSON.stringify(answers), ...sent);
  if (method === "end_call") release(handles[0].id);
  if (answer[0] === "!") throw new Error(answer.slice(1));
  if (answer[0] === "#") return new Held(id, sharedBy(args)) as unknown as Handle;
  return answer[0] === "?" ? JSON.parse(answer.slice(1)) : answer.slice(1);
}

/** Makes a call, and again with the callback's answers for as long as it has questions. */
async function replay(method: string, args: Argument[]): Promise<Json | Handle> {
  const answers: [Json, Json][] = [];
  const seed = newSeed();
  for (;;) {
    const outcome = attempt(method, args, answers, seed);
    if (!Array.isArray(outcome)) return outcome;
    for (const [id, question] of outcome)
      answers.push([
        question,
        await new Promise((give) => sharedBy(args).callbacks.get(id)?.(question, { give })),
      ]);
  }
}

export const native: Omit<Native, "VERSION" | "runCommand"> = {
  call: (method, args) => attempt(method, args, [], newSeed()) as Json | Handle,
  // Writes go one by one, as under a lock, so that a callback is asked once. It may read meanwhile.
  start(method, args, writes) {
    if (!writes) return replay(method, args);
    const shared = sharedBy(args);
    const outcome = Promise.resolve(shared.lastWrite).then(() => replay(method, args));
    shared.lastWrite = outcome.catch(() => {});
    return outcome;
  },
  callback(callback) {
    newCallback(++lastId);
    return new Held(lastId, { callbacks: new Map([[lastId, callback]]) }) as unknown as Handle;
  },
};
