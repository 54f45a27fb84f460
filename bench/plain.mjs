// The baselines in Node: the best plain code that we can write, and three libraries, each making
// the same checks.
import { createHash, hash } from "node:crypto";
import { ChangeSet, Text } from "@codemirror/state";
import MagicString from "magic-string";
import { TextDocument } from "vscode-languageserver-textdocument";

const HIGH_SURROGATE = /[\ud800-\udbff]/g;

/** The edits, checked and sorted, with their offsets in UTF-16 units. */
function check(text, edits) {
  if (!text.isWellFormed()) throw new TypeError("a lone surrogate");
  let [pairs, at, previous] = [0, 0, -1];
  const nextPair = () =>
    HIGH_SURROGATE.test(text) ? HIGH_SURROGATE.lastIndex - 1 : Number.POSITIVE_INFINITY;
  HIGH_SURROGATE.lastIndex = 0;
  let pair = nextPair();
  const convert = (offset) => {
    for (; pair < offset + pairs; pair = nextPair()) pairs++;
    return offset + pairs;
  };
  return edits
    .toSorted((a, b) => a.start - b.start)
    .map((edit) => {
      const { start, end, expected, replacement } = edit;
      const isSound = Number.isSafeInteger(start) && Number.isSafeInteger(end) && replacement.isWellFormed();
      if (!isSound || Object.keys(edit).length !== 4) throw new TypeError("a malformed edit");
      const [from, to] = [convert(start), convert(end)];
      if (
        from === previous ||
        from < at ||
        to < from ||
        to > text.length ||
        text.slice(from, to) !== expected
      ) {
        throw new RangeError("a refused edit");
      }
      [at, previous] = [to, from];
      return { from, to, insert: replacement };
    });
}

export function textOnly(text, edits) {
  let [result, at] = ["", 0];
  for (const { from, to, insert } of check(text, edits)) {
    result += text.slice(at, from) + insert;
    at = to;
  }
  return [result + text.slice(at)];
}

export function hashed(text, edits) {
  const [result] = textOnly(text, edits);
  return [result, hash("sha256", text), hash("sha256", result)];
}

export function hashedEncodingOnce(text, edits) {
  const spans = check(text, edits);
  let at = spans[0]?.from ?? 0;
  let result = text.slice(0, at);
  const before = createHash("sha256").update(result);
  const after = before.copy();
  for (const { from, to, insert } of [...spans, { from: text.length, to: text.length, insert: "" }]) {
    const run = text.slice(at, from);
    const bytes = Buffer.from(run);
    before.update(bytes).update(text.slice(from, to));
    after.update(bytes).update(insert);
    result += run + insert;
    at = to;
  }
  return [result, before.digest("hex"), after.digest("hex")];
}

export const LIBRARIES = {
  "magic-string"(text, edits) {
    const magic = new MagicString(text);
    for (const { from, to, insert } of check(text, edits)) {
      if (from === to) magic.appendLeft(from, insert);
      else magic.update(from, to, insert);
    }
    return [magic.toString()];
  },
  textdocument(text, edits) {
    const document = TextDocument.create("", "", 0, text);
    const change = ({ from, to, insert }) => ({
      range: { start: document.positionAt(from), end: document.positionAt(to) },
      newText: insert,
    });
    return [TextDocument.applyEdits(document, check(text, edits).map(change))];
  },
  codemirror(text, edits) {
    return [
      ChangeSet.of(check(text, edits), text.length, "\n")
        .apply(Text.of(text.split("\n")))
        .toString(),
    ];
  },
};

export function replaceEach(original, edits) {
  let text = original;
  if (!text.isWellFormed()) throw new TypeError("a lone surrogate");
  for (const { old_string, new_string } of edits) {
    const at = text.indexOf(old_string);
    if (at < 0 || text.indexOf(old_string, at + 1) >= 0) throw new RangeError("a refused edit");
    text = text.slice(0, at) + new_string + text.slice(at + old_string.length);
  }
  return [text];
}

/** Keeps an app's full text, and a copy of it for each version. */
export function fullCopyStore(database, sync, original) {
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${sync};
    CREATE TABLE apps (name TEXT PRIMARY KEY, version INTEGER, ui TEXT);
    CREATE TABLE history (name TEXT, version INTEGER, command_id TEXT, ui TEXT, UNIQUE (name, command_id));`);
  database.prepare("INSERT INTO apps VALUES ('a', 1, ?)").run(original);
  const seen = database.prepare("SELECT version FROM history WHERE name = 'a' AND command_id = ?");
  const read = database.prepare("SELECT version, ui FROM apps WHERE name = 'a'");
  const update = database.prepare("UPDATE apps SET version = ?, ui = ? WHERE name = 'a'");
  const record = database.prepare("INSERT INTO history VALUES ('a', ?, ?, ?)");
  const edit = database.transaction(({ edits, expected_version, command_id }) => {
    const { version, ui } = read.get();
    if (seen.get(command_id) || version !== expected_version) throw new RangeError("a refused edit");
    const [text] = replaceEach(ui, edits);
    update.run(version + 1, text);
    record.run(version + 1, command_id, text);
  });
  return { edit: edit.immediate, text: () => read.get().ui };
}
