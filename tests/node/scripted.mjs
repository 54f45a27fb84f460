// Models that read a file, miss, retry from what they were shown, and then send two edits at once. A
// script yields each turn's calls, and is sent each one's text and whether it was an error.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const PARALLEL = [
  ["two", "2"],
  ["three", "3"],
];

export function* ownTools() {
  const edit = ([old_string, new_string]) => [
    "edit_file",
    { path: "a.txt", edits: [{ old_string, new_string }] },
  ];
  const [[seen]] = yield [["read_file", { path: "a.txt" }]];
  const [[refusal, isError]] = yield [edit(["it's one", "it's 1"])];
  assert.ok(seen.includes("2\ttwo") && isError !== false);
  yield [["accept_suggestion", { id: /id "(\w+)/.exec(refusal)[1] }]];
  yield PARALLEL.map(edit);
}

export function* textEditor(name = "str_replace_based_edit_tool", path = "a.txt") {
  const edit = ([old_str, new_str]) => [name, { command: "str_replace", path, old_str, new_str }];
  const [[seen]] = yield [[name, { command: "view", path }]];
  const [[refusal, isError]] = yield [edit(["it's one", "it's 1"])];
  assert.ok(seen.includes("     2\ttwo") && isError);
  const found = refusal.split("\n").at(-1);
  yield [edit([found, found.replace("one", "1")])];
  yield PARALLEL.map(edit);
}

export const memory = () => textEditor("memory", "/memories/a.txt");

export function* applyPatch() {
  const update = (diff) => ["apply_patch", { type: "update_file", path: "a.txt", diff }];
  const [[refusal, isError]] = yield [update("@@\n-it's one\n+it's 1\n")];
  assert.ok(isError);
  const [[reply]] = yield [update(refusal.split("instead:\n")[1])];
  assert.match(reply, /^Success. Updated the following files:\nM a.txt/);
  yield PARALLEL.map(([old, next]) => update(`@@\n-${old}\n+${next}\n`));
}

export function* deepAgent() {
  const edit = ([old_string, new_string]) => ["edit_file", { file_path: "/a.txt", old_string, new_string }];
  const [[unread]] = yield [["write_file", { file_path: "/a.txt", content: "unread" }]];
  assert.match(unread, /have not read it/);
  const looks = yield [
    ["ls", { path: "/" }],
    ["glob", { pattern: "**/*.txt" }],
    ["grep", { pattern: "two" }],
  ];
  assert.ok(looks.every(([text]) => text.includes("/a.txt")));
  const [[seen]] = yield [["read_file", { file_path: "/a.txt" }]];
  const [[refusal]] = yield [edit(["it's one", "it's 1"])];
  assert.match(seen, /two/);
  const found = refusal.split("\n").at(-1);
  yield [edit([found, found.replace("one", "1")])];
  yield PARALLEL.map(edit);
}

/** Gives `work` a root and the model's next calls for the results so far, and checks the file afterwards. */
export async function scripted(t, script, work) {
  const root = mkdtempSync(join(tmpdir(), "guarded-edits-"));
  t.after(() => rmSync(root, { recursive: true }));
  const [file, steps] = [join(root, script === memory ? "memories/a.txt" : "a.txt"), script()];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "it’s one\r\ntwo\r\nthree\r\n");
  let [asked, made] = [0, 0];
  await work(root, (results) => {
    const calls = steps.next(results?.slice(-asked)).value ?? [];
    asked = calls.length;
    return calls.map(([name, input]) => ({ name, input, id: `call_${made++}` }));
  });
  assert.equal(readFileSync(file, "utf8"), "it’s 1\r\n2\r\n3\r\n");
}
