// Runs a case of tests/cases/tools.
import assert from "node:assert/strict";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

const home = new URL("../cases/tools/", import.meta.url);
export const CASES = readdirSync(home).flatMap((name) => JSON.parse(readFileSync(new URL(name, home))));
export const TOOLS = [
  ..."read_file list_files search_files edit_file write_file move_file delete_file".split(" "),
  ..."undo_change accept_suggestion apply_patch str_replace_based_edit_tool memory".split(" "),
];

function put(root, files) {
  mkdirSync(root, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    if (typeof content === "string") writeFileSync(join(root, name), content);
    else symlinkSync(content.symlink, join(root, name));
  }
}

function texts(root) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = entries
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !path.includes(".guarded-edits"));
  return Object.fromEntries(paths.map((path) => [relative(root, path), readFileSync(path, "utf8")]));
}

/** `open(root)` gives a function that sends one call, and gives its `text` and `is_error`. */
export async function check({ files, calls, expect }, open) {
  const root = join(realpathSync(mkdtempSync(join(tmpdir(), "calls-"))), "project");
  put(root, files);
  const send = await open(root);
  let before;
  let reply;
  for (const call of calls) {
    if (call.outside) {
      put(root, call.outside);
      continue;
    }
    const sent = JSON.stringify(call.arguments)
      .replaceAll("{root}", root)
      .replaceAll("{root_without_slash}", root.slice(1));
    before = texts(root);
    reply = await send(call.tool, JSON.parse(sent));
  }
  const [after, has] = [texts(root), (part) => reply.text.includes(part)];
  rmSync(dirname(root), { recursive: true });
  if (reply.is_error) assert.deepEqual(after, before);
  if (reply.is_error && expect.may_refuse)
    return assert.ok((expect.refusal_contains ?? []).every(has), reply.text);
  assert.equal(reply.is_error, expect.refused ?? false, reply.text);
  for (const [name, content] of Object.entries(expect.files ?? {}))
    assert.equal(after[name] ?? null, content);
  const { reply_contains = [], reply_lacks = [], reply_any = [""] } = expect;
  assert.ok(reply_contains.every(has) && !reply_lacks.some(has) && reply_any.some(has), reply.text);
}
