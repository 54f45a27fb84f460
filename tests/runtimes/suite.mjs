// Calls that need no disk, with all that each gives or throws. Every runtime must give what Node's native module does.
import * as library from "guarded-edits";
import { textEditor } from "guarded-edits/anthropic";
import cases from "./cases.json" with { type: "json" };

const { editText, Toolbox, Workspace } = library;
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const swap = (old_string, new_string) => [{ old_string, new_string }];

async function outcome(call) {
  try {
    return JSON.parse(JSON.stringify(await call()));
  } catch (error) {
    return error instanceof library.GuardedEditsError
      ? [error.name, error.message, error.toJSON()]
      : `${error}`;
  }
}

function onText(item) {
  const call = { ...library }[camel(item.call)];
  const result = call(
    item.text,
    ...(item.edits ? [item.edits] : Object.values(item.arguments ?? {})),
    item.options,
  );
  return result.inverse ? [result, result.diff(), result.inverse(), result.mapOffset(0)] : result;
}

async function onFiles(item) {
  const workspace = Workspace.inMemory(item.files, { ...item.options, syntax: "off" });
  const made = await outcome(() => workspace[camel(item.call)](item.arguments));
  return [made, workspace.files(), await outcome(() => workspace.undo()), workspace.files()];
}

const others = {
  names: () => Object.keys(library).sort(),
  "a lone surrogate": () => editText("a\ud83d", swap("a", "b")),
  "a range whose end would wrap at 32 bits": () =>
    editText("ab", [{ ...library.readWindow("").replaceWith("x"), offset: 1, length: 2 ** 32 }]),
  "numbers that are only limits": () => [
    library.readWindow("a\nb", { offset: 1, length: 2 ** 32 }),
    library.readWindow("a\nb", { start_line: 2, end_line: 2 ** 32 + 1 }),
    library.findText("a a", "a", { limit: 2 ** 32 }),
    editText("a\nb\n", swap("a", "c")).diff({ context: 2 ** 32 }),
  ],
  "no string": () => editText(7, []),
  "a BOM and a NUL": () => editText("\ufeffa\0", swap("a", "\ufeff🐙")),
  "a long text": () => editText(`${"é🐙 ".repeat(1 << 20)}end`, swap("end", "fin")).result_sha256,
  "a pattern": () => library.findText("Ünï 12 ünï", String.raw`\w+`, { regex: true, ignore_case: true }),
  "a patch": () => library.parsePatch("*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"),
  "a rebase": () =>
    library.rebaseEdits("a\nb\n", "🐙\na\nb\n", [{ start: 2, end: 3, expected: "b", replacement: "B" }]),
  schemas: () => [library.editSchema("openai"), library.parseEdits('{"old_string": "a", "new_string": "b"}')],
  "the text tools": () => new Toolbox().call("find_text", { text: "a a", query: "a" }),
  "a tool that needs a store": () => new Toolbox().call("edit_app", {}),
  async "calls in order, a proposal and a state, with a check"() {
    const workspace = Workspace.inMemory({ a: "0\n" }, { check: async () => {} });
    const tools = new Toolbox({ workspace, conversation: "c" });
    const edit = (from) => ["edit_file", { path: "a", edits: swap(`${from}`, `${from + 1}`) }];
    const read = ["read_file", { path: "a" }];
    const replies = await Promise.all([edit(0), read, edit(1), read].map((call) => tools.reply(...call)));
    const proposal = await tools.prepare(...edit(2));
    const next = new Toolbox({ workspace, state: await tools.state() });
    replies.push(await next.commit(proposal), await next.reply("write_file", { path: "a", text: "end" }));
    const { diff } = await next.preview("write_file", '{"path": "b", "text": "so f');
    return [replies.map(({ text }) => text), proposal.files, diff, workspace.files()];
  },
  async checkpoints() {
    const files = Object.fromEntries(
      Array.from({ length: 100 }, (_, number) => [`${number}/a`, `${number}\n`]),
    );
    const workspace = Workspace.inMemory(files);
    const { id: checkpoint } = await workspace.checkpoint();
    await workspace.editFile({ path: "7/a", edits: swap("7", "🐙") });
    await workspace.deleteFile({ path: "8/a" });
    return [
      await workspace.diffSince({ checkpoint }),
      await workspace.restore({ checkpoint }),
      workspace.files(),
    ];
  },
  async "remote files, whose first write breaks off"() {
    const map = new Map(["a", "d/b"].map((path) => [path, new TextEncoder().encode("old 🐙\n")]));
    const texts = () => [...map].map(([path, bytes]) => [path, new TextDecoder().decode(bytes)]).sort();
    const [asked, files] = [[], {}];
    const methods = {
      read: (paths) => paths.map((path) => map.get(path) ?? null),
      remove: (paths) => paths.map((path) => map.delete(path)),
      list: (folder) =>
        [...map].filter(([path]) => path.startsWith(folder)).map(([path, { length }]) => [path, length]),
      write(sent) {
        for (const [path, bytes] of Object.entries(sent)) {
          map.set(path, bytes);
          if (asked.indexOf("write") === asked.length - 1) throw new Error("dropped");
        }
      },
    };
    for (const [name, method] of Object.entries(methods))
      files[name] = async (sent) => {
        await new Promise((resolve) => setTimeout(resolve));
        asked.push(name);
        return method(sent);
      };
    const workspace = Workspace.remote(files);
    const tools = new Toolbox({ workspace });
    const change = () =>
      workspace.apply({
        operations: ["a", "d/b"].map((path) => ({ op: "edit", path, edits: swap("old", "new") })),
      });
    const { id: checkpoint } = await workspace.checkpoint();
    const steps = [
      change,
      change,
      () => tools.reply("read_file", { path: "b" }),
      () => tools.reply("search_files", { query: "new" }),
      () => tools.reply("edit_file", { path: "a", edits: swap("new", "new new") }, { call_id: "1" }),
      () => tools.reply("move_file", { path: "d/b", to: "c" }),
      () => workspace.undo(),
      () => workspace.restore({ checkpoint }),
      () => workspace.checkpoints().then(({ checkpoints }) => checkpoints.length),
    ];
    const outcomes = [];
    for (const step of steps) outcomes.push(await outcome(step), texts());
    await Promise.all(
      Array.from({ length: 5 }, () => workspace.editFile({ path: "a", edits: swap("old", "old.") })),
    );
    return [
      JSON.stringify(outcomes).replace(/\b(\d+-[0-9a-f]{6}|[0-9a-f-]{32,36})\b/g, "ID"),
      texts(),
      asked.filter((name) => name === "write"),
    ];
  },
  async "the file tools"() {
    const workspace = Workspace.inMemory({ "a.txt": "it’s open\r\n", ".gitignore": "b*", "b.txt": "open" });
    const tools = new Toolbox(null, { workspace });
    const miss = await tools.reply("edit_file", { path: "a.txt", edits: swap("it's open", "it's shut") });
    const edit = () =>
      tools.reply("edit_file", { path: "a.txt", edits: swap("open", "open!") }, { call_id: "1" });
    const replies = [await edit(), await edit(), await tools.reply("search_files", { query: "open" })];
    const viewed = await textEditor(workspace).run({ command: "view", path: "a.txt" });
    const [{ updated_at }] = (await workspace.history()).history;
    return [
      tools.definitions(),
      miss,
      replies,
      viewed,
      workspace.files(),
      Date.now() - Date.parse(updated_at) < 60_000,
    ];
  },
  async "a check that waits and reads"() {
    let asked = 0;
    const check = async (path, _, next) => {
      asked++;
      return next === "bad" ? (await workspace.readFile({ path })).text : null;
    };
    const workspace = Workspace.inMemory({ a: "1" }, { check });
    const refused = await outcome(() => workspace.editFile({ path: "a", edits: swap("1", "bad") }));
    await Promise.all(
      Array.from({ length: 30 }, () => workspace.editFile({ path: "a", edits: swap("1", "1.") })),
    );
    const files = workspace.files();
    await workspace.close();
    return [refused, files, asked, await outcome(() => workspace.listFiles())];
  },
};

export async function run() {
  const outcomes = {};
  for (const [index, item] of cases.entries())
    outcomes[`${index} ${item.name}`] = await outcome(() => (item.files ? onFiles(item) : onText(item)));
  for (const [name, call] of Object.entries(others)) outcomes[name] = await outcome(call);
  return JSON.stringify(outcomes);
}

export async function needingMore() {
  const calls = [
    () => library.AppStore.open("a.db"),
    () => Workspace.open("."),
    () => Workspace.inMemory({}, { syntax: "refuse" }),
  ];
  return JSON.stringify(await Promise.all(calls.map(outcome)));
}
