import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ConflictError, editText, outline, rebaseEdits, StoreError, Workspace } from "guarded-edits";
import { filesUnder, filled, refusal, swap } from "./support.mjs";

const cases = JSON.parse(readFileSync(new URL("../cases/workspace/files.json", import.meta.url)));
const SAVED = {
  "utf-16-le": (text) => Buffer.from(text, "utf16le"),
  cp1252: (text) => Buffer.from(text.replace("€", "\x80"), "latin1"),
};

async function run(workspace, item) {
  const call = workspace[item.call.replace(/_(.)/g, (_, letter) => letter.toUpperCase())](item.arguments);
  await (item.refusal ? assert.rejects(call, { reason: item.refusal }) : call);
  return item.after ?? item.files;
}

for (const item of cases) {
  test(item.name, async (t) => {
    const saved = (files) =>
      Object.fromEntries(
        Object.entries(files).map(([path, text]) => [path, (SAVED[item.encoding] ?? Buffer.from)(text)]),
      );
    const root = filled(t, saved(item.files));
    const after = await run(await Workspace.open(root, item.options), item);
    assert.deepEqual(filesUnder(root), saved(after));
    // In memory a file starts as text, so only `encodings` can give it other bytes than UTF-8.
    if (!item.encoding !== !item.options) return;
    const inMemory = Workspace.inMemory(item.files, item.options);
    assert.deepEqual(await run(inMemory, item), inMemory.files());
  });
}

test("each method gives plain data", async (t) => {
  const root = filled(t, { "a.txt": "one\ntwo\n", "n.ipynb": '{"cells":[],"nbformat":4}' });
  const workspace = await Workspace.open(root);
  const seen = await workspace.readFile({ path: join(root, "a.txt"), start_line: 2 });
  const [match] = (await workspace.searchFiles({ query: "one" })).matches;
  await workspace.editFile({ path: match.path, edits: [match.replaceWith("zero\none")], actor: "me" });
  const stale = { path: "a.txt", edits: [seen.replaceWith("2\n")], expected_sha256: seen.sha256 };
  await assert.rejects(
    workspace.editFile(stale),
    (error) =>
      error instanceof ConflictError && error.problems[0].path === "a.txt" && error.diff.includes("+zero"),
  );
  await workspace.editFile({ ...stale, on_conflict: "rebase" });
  await assert.rejects(workspace.deleteFile({ path: "a.txt" }, { dry_run: true }), {
    reason: "invalid_input",
  });
  await workspace.addCell({ path: "n.ipynb", text: "x" });
  await workspace.removeCell({ path: "n.ipynb", cell: 0 });
  await workspace.deleteFile({ path: "n.ipynb" });
  const undone = await workspace.undo({ change: 1 });
  assert.equal((await workspace.diffChange({ change: undone.change })).diff, undone.diff);
  assert.deepEqual(await workspace.listFiles(), { total: 1, files: [{ path: "a.txt", size: 6 }] });
  assert.equal((await workspace.history()).history.at(-1).actor, "me");
  const last = workspace.undo();
  await workspace.close();
  assert.equal((await last).files[0].action, "created");
  await assert.rejects(workspace.listFiles(), StoreError);
});

test("a check may wait, read, refuse or throw", async () => {
  const workspace = Workspace.inMemory(
    { a: "1" },
    {
      async check(path, old, next) {
        if (path === "throws") throw new RangeError("no");
        return (
          path === "odd" || (next === "bad" ? `${old} ${(await workspace.readFile({ path })).text}` : null)
        );
      },
    },
  );
  const operations = [
    { op: "edit", path: "a", edits: swap("1", "bad") },
    ...["odd", "throws"].map((path) => ({ op: "write", path, text: "" })),
  ];
  await assert.rejects(workspace.apply({ operations }), {
    reason: "check_failed",
    message: /check: 1 1\n.*not a boolean\.\n.*RangeError: no$/,
  });
  await Promise.all(
    Array.from({ length: 30 }, () => workspace.editFile({ path: "a", edits: swap("1", "1.") })),
  );
  assert.deepEqual(workspace.files(), { a: `1${".".repeat(30)}` });
  assert.match(refusal(() => Workspace.inMemory({}, { check: "no" })).message, /`check` must be a function/);
});

test("an open workspace with a check lets the program end", () => {
  const code = `require("guarded-edits").Workspace.inMemory({}, { check() {} }).writeFile({ path: "a", text: "" }).then((made) => console.log(made.change))`;
  assert.equal(
    execFileSync(process.execPath, ["-e", code], { encoding: "utf8", timeout: 60_000 }).trim(),
    "1",
  );
});

test("edits and offsets move to a later text", () => {
  const edits = rebaseEdits("a\nb\n", "🐙\na\nb\n", [{ start: 2, end: 3, expected: "b", replacement: "B" }]);
  assert.equal(edits[0].start, 4);
  assert.equal(editText("🐙 ab", swap("🐙", "x"), { unit: "utf16" }).mapOffset(4), 3);
  assert.equal(refusal(() => editText("a", swap("a", "b")).mapOffset(2)).reason, "invalid_range");
});

test("a change that stops a file from parsing is warned of, or refused", async () => {
  const [files, request] = [{ "a.ts": "go(1);\n" }, { path: "a.ts", edits: swap(")", "") }];
  const { warnings } = await Workspace.inMemory(files).editFile(request);
  assert.match(warnings[0], /^"a.ts" no longer parses as TypeScript at line 1, column 5/);
  await assert.rejects(Workspace.inMemory(files, { syntax: "refuse" }).editFile(request), {
    reason: "check_failed",
  });
});

test("a file is purged from the history", async () => {
  const workspace = Workspace.inMemory({ ".env": "sk-1" });
  await workspace.deleteFile({ path: ".env" });
  assert.deepEqual(await workspace.purgeHistory({ path: ".env" }), { paths: [".env"], changes: 1 });
  assert.equal((await workspace.diffChange({ change: 1 })).diff, "");
});

test("outlines are those of the cases", () => {
  for (const { path, lines, symbols } of JSON.parse(
    readFileSync(new URL("../cases/workspace/outlines.json", import.meta.url)),
  )) {
    const rows = outline(lines.join("\n"), path).symbols.map((own) => Object.values(own).join(" "));
    assert.deepEqual(rows, symbols);
  }
});

test("a symbol is read, replaced, renamed and moved", async () => {
  const workspace = Workspace.inMemory({
    "a.go": "package a\nfunc f() {}\nfunc g() { f() }\n",
    "b.go": "package a\n",
  });
  assert.equal((await workspace.outline({ path: "a.go" })).symbols[1].name, "g");
  assert.equal((await workspace.readFile({ path: "a.go", symbol: "f" })).text, "func f() {}\n");
  await workspace.editFile({ path: "a.go", edits: [{ symbol: "f", new_string: "func f() { return }" }] });
  const rename = { query: "f", replacement: "h", whole_word: true };
  await assert.rejects(workspace.replaceInFiles(rename), { reason: "count_mismatch" });
  await workspace.replaceInFiles({ ...rename, expected_count: 2 });
  await workspace.moveLines({ path: "a.go", symbol: "h", to: "b.go" });
  assert.deepEqual(workspace.files(), {
    "a.go": "package a\nfunc g() { h() }\n",
    "b.go": "package a\nfunc h() { return }\n",
  });
});
