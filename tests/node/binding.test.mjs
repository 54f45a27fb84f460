// What is Node's own: its strings, its values, its two module systems and its workers.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import * as library from "guarded-edits";
import { COMMAND, refusal, swap } from "./support.mjs";

const { applyGuardedTextEdits, editText } = library;
const require = createRequire(import.meta.url);
const EDIT = { start: 0, end: 1, expected: "a", replacement: "b" };
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

test("import and require give the same objects", () => {
  assert.deepEqual({ ...library }, { ...require("guarded-edits") });
  assert.equal(typeof require("guarded-edits/ai-sdk").tools, "function");
});

test("strings of every width agree with a reference, by either path", () => {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const draw = (most) => {
    const alphabet = [...["ab\n", "aé", "a語", "aé語🐙"][below(4)]];
    return Array.from({ length: below(most) }, () => alphabet[below(alphabet.length)]);
  };
  for (let round = 0; round < 3000; round++) {
    const points = draw(round % 500 ? 20 : 9000);
    const [text, edits] = [points.join(""), []];
    for (let start = points.length - below(3); start >= 0; start -= 3 + below(4)) {
      const replacement = draw(3).join("");
      const removed = points.splice(start, Math.min(below(3), [...text].length - start), replacement);
      edits.push({ start, end: start + removed.length, expected: removed.join(""), replacement });
    }
    const result = applyGuardedTextEdits(text, edits);
    const slow = applyGuardedTextEdits(
      text,
      edits.map((edit) => Object.assign(Object.create(null), edit)),
    );
    assert.deepEqual(
      [result.text, result.original_sha256, result.result_sha256],
      [points.join(""), sha256(text), sha256(points.join(""))],
    );
    assert.deepEqual([{ ...slow }, slow.diff()], [{ ...result }, result.diff()]);
    assert.equal(applyGuardedTextEdits(result.text, result.inverse()).text, text);
  }
});

test("long texts agree with a reference in either unit, across the chunks that are read", () => {
  for (const unit of ["codepoint", "utf16"]) {
    for (const [lead, piece] of ["", "a"].flatMap((lead) =>
      ["🐙", "語é", "ab"].map((piece) => [lead, piece]),
    )) {
      const text = lead + piece.repeat(600_000);
      const size = unit === "utf16" ? piece.length : [...piece].length;
      const places = [599_999, 0, 16_382, 16_383, 16_384, 32_767, 40_000];
      const edits = places.map((place) => {
        const start = lead.length + place * size;
        return { start, end: start + size, expected: piece, replacement: `<${place}🦑>` };
      });
      const pieces = Array.from({ length: 600_000 }, (_, at) => (places.includes(at) ? `<${at}🦑>` : piece));
      const [result, wanted] = [applyGuardedTextEdits(text, edits, { unit }), lead + pieces.join("")];
      assert.deepEqual([result.result_sha256, result.original_sha256], [sha256(wanted), sha256(text)]);
      assert.equal(result.text, wanted);
      const slow = applyGuardedTextEdits(text, edits, Object.assign(Object.create(null), { unit }));
      assert.deepEqual([result.applied, result.inverse()], [slow.applied, slow.inverse()]);
    }
  }
});

test("a text with an edit every few characters has the right hashes, at every length around a block's end", () => {
  for (const [piece, replacement] of ["ab", "aé"].flatMap((own) =>
    ["", "x", "éé", "語"].map((to) => [own, to]),
  )) {
    for (let count = 1; count < 140; count++) {
      const edits = Array.from({ length: count }, (_, at) => ({
        start: 2 * at,
        end: 2 * at + 1,
        expected: "a",
        replacement,
      }));
      const [text, wanted] = [piece.repeat(count), (replacement + piece[1]).repeat(count)];
      const result = applyGuardedTextEdits(text, edits);
      assert.deepEqual([result.original_sha256, result.result_sha256], [sha256(text), sha256(wanted)]);
    }
  }
});

test("assigning to a result's text does not change its hash", () => {
  const result = editText("aQ", [{ old_string: "Q", new_string: "R" }]);
  result.text += "\n";
  assert.equal(result.result_sha256, sha256("aR"));
});

test("in UTF-16 units, no edit splits a pair or passes a lone surrogate", () => {
  const utf16 = (text, start, end) => () =>
    applyGuardedTextEdits(text, [{ start, end, expected: text.slice(start, end), replacement: "" }], {
      unit: "utf16",
    });
  const long = `a${"🐙".repeat(40_000)}`;
  for (const at of [2, 32_768, 80_000]) assert.equal(refusal(utf16(long, at, at)).reason, "invalid_range");
  assert.equal(refusal(utf16("🐙", 2, 3)).reason, "invalid_range");
  for (const text of ["a\ud83d", `${long}\udc19`, `${"a".repeat(32_767)}\ud83da`])
    assert.match(refusal(utf16(text, 0, 1)).message, /`text`/);
});

test("an inherited unit does not hide a hash from the core", () => {
  const options = Object.assign(Object.create({ unit: "utf16" }), { expected_sha256: sha256("b") });
  const edits = [{ start: 0, end: 1, expected: "a", replacement: "" }];
  assert.equal(refusal(() => applyGuardedTextEdits("a", edits, options)).reason, "hash_mismatch");
});

test("results are plain data", () => {
  const result = editText("🐙a", swap("a", "é"), { unit: "utf8" });
  const applied = [{ index: 0, result_start: 4, result_end: 6 }];
  const data = { text: "🐙é", applied, original_sha256: sha256("🐙a"), result_sha256: sha256("🐙é") };
  for (const copy of [{ ...result }, structuredClone(result), JSON.parse(JSON.stringify(result))])
    assert.deepEqual(copy, data);
  assert.equal(inspect(result), inspect(data));
  const window = library.readWindow("a b", { offset: 2 });
  assert.deepEqual(structuredClone(window), window);
  assert.equal(
    editText("a b", [window.replaceWith("c"), library.findText("a b", "a").matches[0].replaceWith("x")]).text,
    "x c",
  );
});

test("a wrong field is named", () => {
  const wrong = {
    start: [
      1.5,
      -1,
      Number.NaN,
      Number.POSITIVE_INFINITY,
      true,
      "0",
      null,
      undefined,
      Symbol("x"),
      new Date(0),
    ],
    expected: [1, Buffer.from("a"), "\ud83d", "\udc19🐙", () => {}],
    replacment: ["x"],
  };
  for (const [field, value] of Object.entries(wrong).flatMap(([name, values]) =>
    values.map((item) => [name, item]),
  )) {
    const error = refusal(() => applyGuardedTextEdits("ab", [EDIT, { ...EDIT, [field]: value }]));
    assert.deepEqual(
      [error.constructor, error.reason, error.index],
      [library.InvalidInputError, "invalid_input", 1],
    );
    assert.ok(error.message.includes(field), error.message);
  }
  const halves = { start: 0, end: 0, expected: "\ud83d", replacement: "\udc19" };
  assert.equal(refusal(() => applyGuardedTextEdits("a", [halves])).reason, "invalid_input");
});

test("wrong texts, lists and options are refused", () => {
  for (const text of [undefined, null, 1, Buffer.from("a"), "a\ud800", "\udfff🐙"]) {
    for (const call of [applyGuardedTextEdits, editText])
      assert.match(refusal(() => call(text, [])).message, /`text`/);
    assert.match(refusal(() => library.readWindow(text)).message, /`text`/);
    assert.match(refusal(() => library.editsBetween("a", text)).message, /`new`/);
  }
  for (const edits of [undefined, "[]", EDIT, [null], new Array(1), new Set([EDIT])]) {
    assert.equal(refusal(() => applyGuardedTextEdits("a", edits)).reason, "invalid_input");
  }
  assert.match(
    refusal(() => applyGuardedTextEdits("a", [], { expectedSha256: "" })).message,
    /`expected_sha256`/,
  );
  assert.match(refusal(() => editText("a", []).diff({ context: -1 })).message, /`context`/);
});

test("input past a limit is refused", () => {
  for (const call of [
    () => applyGuardedTextEdits("a".repeat(2 ** 28 + 1), []),
    () => applyGuardedTextEdits("", new Array(1_000_001).fill(EDIT)),
    () => editText("a".repeat(2 ** 20), [{ ...swap("a", "b".repeat(257))[0], replace_all: true }]),
  ]) {
    assert.equal(refusal(call).reason, "limit_exceeded");
  }
});

test("errors are real classes with a stack and JSON", () => {
  const error = refusal(() => editText("aa", swap("a", "b")));
  assert.ok(error instanceof library.MatchError && error instanceof Error);
  assert.match(error.stack, /^MatchError: Nothing was changed[\s\S]*binding\.test/);
  const { ok, reason, note, problems } = JSON.parse(JSON.stringify(error));
  assert.deepEqual([ok, reason, note, problems], [false, "multi_match", error.message, error.problems]);
});

test("it works in worker threads", async () => {
  const code = `
    const { parentPort, workerData } = require("node:worker_threads");
    const { AppStore, editText } = require(workerData);
    AppStore.open(":memory:").then(async (store) => {
      const { text, result_sha256 } = editText("a", [{ old_string: "a", new_string: "🐙" }]);
      parentPort.postMessage([(await store.saveApp({ name: "a", ui: text })).size, result_sha256]);
    });`;
  const workers = [1, 2, 3].map(
    () => new Worker(code, { eval: true, workerData: require.resolve("guarded-edits") }),
  );
  for (const [message] of await Promise.all(workers.map((worker) => once(worker, "message"))))
    assert.deepEqual(message, [1, sha256("🐙")]);
});

test("an error keeps its name when a minifier renames its class", () => {
  const source = readFileSync(join(dirname(COMMAND), "errors.js"), "utf8").replace(
    "class MatchError",
    "class P",
  );
  const exported = {};
  new Function(
    "exports",
    source.replace(/(?<![.\w])MatchError(?=[;,])/g, (name, at, all) =>
      all[at + name.length] === "," ? "MatchError: P" : "P",
    ),
  )(exported);
  assert.equal(new exported.MatchError("no").name, "MatchError");
});

test("disposing of a store, as `await using` does, closes it", async () => {
  const store = await library.AppStore.open(":memory:");
  await store[Symbol.asyncDispose]();
  await assert.rejects(store.listApps(), { reason: "store_unavailable" });
});

test("an inherited field is none on the quick path either", () => {
  const inherited = { start: 0, end: 1, expected: "a", replacement: "b" };
  const edit = Object.assign(Object.create(inherited), { one: 1, two: 2, three: 3, four: 4 });
  assert.throws(() => applyGuardedTextEdits("a", [edit]), { reason: "invalid_input" });
});
