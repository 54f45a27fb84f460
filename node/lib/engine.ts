// The native module's face, on WebAssembly. The build for the web puts this in the place of native.ts.
import { failures, LOST, send } from "./instance.js";
import type { Asker, Native, NativeFiles } from "./native.js";

type Question = [path: string, old: string | null, next: string | null];

function resultOf(answer: string): string {
  if (answer[0] === "!") throw new Error(answer.slice(1));
  return answer.slice(1);
}

const run = (...args: Parameters<typeof send>) => resultOf(send(...args));
const refuse = (...args: string[]) => run(...args) as never;

let lastId = 0;
// Where a runtime has none, only closing a workspace frees it.
const collector =
  globalThis.FinalizationRegistry && new FinalizationRegistry((id: string) => send("drop", id));

class Handle {
  readonly id = `${++lastId}`;
  readonly #failures = failures;

  constructor() {
    collector?.register(this, this.id);
  }

  get isLost(): boolean {
    return this.#failures !== failures;
  }

  send(name: string, ...args: Parameters<typeof send>): string {
    return this.isLost ? LOST : send(name, this.id, ...args);
  }
}

/** Makes a call, and again with the check's verdicts for as long as it has questions. */
async function checked(asker: Asker | undefined, call: (verdicts: string) => string): Promise<string> {
  const verdicts: [Question, string | null][] = [];
  for (;;) {
    const answer = call(JSON.stringify(verdicts));
    if (answer[0] !== "?") return resultOf(answer);
    for (const question of JSON.parse(answer.slice(1)) as Question[]) {
      const verdict = await new Promise<string | undefined>((give) => asker?.({ give }, ...question));
      verdicts.push([question, verdict?.toWellFormed() ?? null]);
    }
  }
}

class Files extends Handle implements NativeFiles {
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    args: string,
    readonly asker?: Asker,
  ) {
    super();
    run("new_workspace", this.id, args, asker !== undefined);
  }

  root = () => null;
  files = () => resultOf(this.send("files"));
  // One that is lost has nothing left to close.
  close = () => void (this.isLost || resultOf(this.send("close")));

  call(method: string, args: string): Promise<string> {
    return this.inTurn(method, (verdicts) => this.send("call_workspace", verdicts, method, args));
  }

  /** Writes go one by one, as under a lock, so that a check is asked once. It may read meanwhile. */
  inTurn(name: string, call: (verdicts: string) => string): Promise<string> {
    if (run("writes", name) === "false") return checked(this.asker, call);
    const answer = this.#lastWrite.then(() => checked(this.asker, call));
    this.#lastWrite = answer.catch(() => {});
    return answer;
  }
}

class Cancel {
  isSet = false;

  cancel(): void {
    this.isSet = true;
  }
}

class Tools extends Handle {
  readonly #files: Files | undefined;

  constructor(_store: unknown, files: NativeFiles | undefined, options: string) {
    super();
    this.#files = files as Files | undefined;
    resultOf(this.#files?.isLost ? LOST : this.send("new_toolbox", this.#files?.id ?? "", options));
  }

  definitions = (args: string) => resultOf(this.send("definitions", args));
  setUnderWay = (isUnderWay: boolean) => void this.send("set_under_way", isUnderWay);

  call(name: string, args: string, callId: string, asText: boolean, cancel?: Cancel): Promise<string> {
    const call = (verdicts: string) =>
      this.send("call_tool", verdicts, name, args, callId, asText, cancel?.isSet ?? false);
    return this.#files?.inTurn(name.replaceAll('"', ""), call) ?? checked(undefined, call);
  }
}

export const native: Omit<Native, "VERSION" | "runCommand"> = {
  plan(isGuarded, text, _, edits, options) {
    const answer = run("plan", text, edits, options, isGuarded);
    const start = answer.indexOf(":") + 1;
    const end = start + Number(answer.slice(0, start - 1));
    return [answer.slice(start, end), answer.slice(end)];
  },
  hashes: (text, _, spans, inserted) => run("hashes", text, spans, inserted),
  // The core then places the edits itself.
  positions: () => null,
  diff: (text, _, ...rest) => run("diff", text, ...rest),
  spansInResult: (isInverse, text, _, ...rest) => run(isInverse ? "inverse" : "applied", text, ...rest),
  mapOffset: (text, _, ...rest) => run("map_offset", text, ...rest),
  readText: (name, text, _, args) => run("read_text", text, name, args),
  editsBetween: (old, _, next, __, options) => run("edits_between", old, next, options),
  parseEdits: (raw) => run("parse_edits", raw),
  editSchema: (args) => run("edit_schema", args),
  refuseText: (argument, value) => refuse("not_text", argument, value),
  refuseStore: () => refuse("not_a_store"),
  refuseWorkspace: () => refuse("not_a_workspace"),
  speaksText: (name) => run("speaks_text", name) === "true",
  openStore: async () => refuse("no_disk", "AppStore.open"),
  openWorkspace: async () => refuse("no_disk", "Workspace.open"),
  workspaceInMemory: (args, asker) => new Files(args, asker),
  Tools,
  Cancel,
};
