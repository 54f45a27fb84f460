// Times one section in Node on the workloads from standard input, and prints its rows as JSON.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createTwoFilesPatch, diffLines } from "diff";
import { AppStore, applyGuardedTextEdits, editsBetween, editText } from "guarded-edits";
import * as plain from "./plain.mjs";

const workloads = await json(process.stdin);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Reading a character makes V8 join a rope, as any use of the text would. */
function flattened(output) {
  output[0]?.charCodeAt?.(output[0].length >> 1);
  return output;
}

/** Each contender's median microseconds on a fresh copy of `text`. Their outputs must agree. */
function race(text, contenders, same = (output) => output) {
  const outputs = Object.values(contenders).map((contender) => same(contender(text)));
  for (const output of outputs) assert.deepEqual(output, outputs[0]);
  const batch = text ? Math.ceil(20_000 / text.length) : 1;
  const [samples, deadline] = [mapValues(contenders, () => []), performance.now() + 700];
  for (let round = 0; performance.now() < deadline || round < (text ? 7 : 1); round++) {
    for (const [name, contender] of Object.entries(contenders)) {
      const copies = Array.from({ length: batch }, () => structuredClone(text));
      const start = performance.now();
      for (const copy of copies) flattened(contender(copy));
      samples[name].push((1000 * (performance.now() - start)) / batch);
    }
  }
  return mapValues(samples, (times) => times.sort((a, b) => a - b)[times.length >> 1]);
}

function overWorkloads(list, contenders) {
  return list.map(({ name, text, edits, calls = [edits] }) => {
    const replay = (apply) => (first) =>
      calls.reduce((output, next) => flattened(apply(output[0], next)), [first]);
    return [name, race(text, mapValues(contenders, replay))];
  });
}

const SECTIONS = {
  hashed() {
    const ours = (text, edits) => {
      const result = applyGuardedTextEdits(text, edits);
      return [result.text, result.original_sha256, result.result_sha256];
    };
    const rows = overWorkloads(workloads.guarded, {
      ours,
      simple: plain.hashed,
      once: plain.hashedEncodingOnce,
    });
    return rows.map(([name, times]) => [
      name,
      { ours: times.ours, plain: Math.min(times.simple, times.once) },
    ]);
  },

  unhashed() {
    const ours = (text, edits) => [applyGuardedTextEdits(text, edits).text];
    return overWorkloads(workloads.guarded, { ours, ...plain.LIBRARIES, plain: plain.textOnly });
  },

  strings() {
    return overWorkloads(workloads.strings, {
      ours: (text, edits) => [editText(text, edits).text],
      indexOf: plain.replaceEach,
    });
  },

  diffs() {
    return workloads.diffs.flatMap(({ name, text, edits }) => {
      const result = applyGuardedTextEdits(text, edits);
      const patch = (old) =>
        createTwoFilesPatch("a/text", "b/text", old, result.text, "", "", { context: 3 });
      const hunks = (diff) => diff.slice(diff.indexOf("@@"));
      const kept = (parts) => parts.filter((part) => !part.removed).map((part) => part.value);
      const newText = (found) =>
        "start" in found[0] ? applyGuardedTextEdits(text, found).text : kept(found).join("");
      const between = {
        ours: (old) => editsBetween(old, result.text),
        diff: (old) => diffLines(old, result.text),
      };
      return [
        [`\`diff()\`, ${name}`, race(text, { ours: () => result.diff(), diff: patch }, hunks)],
        [`\`editsBetween\`, ${name}`, race(text, between, newText)],
      ];
    });
  },

  async store() {
    const { default: Database } = await import("better-sqlite3");
    const [rows, ui] = [[], `${workloads.app.slice(0, 80_000)}<!--v1-->${workloads.app.slice(80_000)}`];
    const request = (version) => {
      const edits = [{ old_string: `<!--v${version}-->`, new_string: `<!--v${version + 1}-->` }];
      return { app: "a", edits, expected_version: version, command_id: randomUUID() };
    };
    for (const sync of ["normal", "full"]) {
      const folder = mkdtempSync(join(tmpdir(), "guarded-edits-"));
      const [store, theirs] = [
        await AppStore.open(join(folder, "a.db"), { sync }),
        plain.fullCopyStore(new Database(join(folder, "b.db")), sync, ui),
      ];
      await store.saveApp({ name: "a", ui });
      const times = { ours: 0, "full copies": 0 };
      for (let turn = 0; turn < 6; turn++) {
        for (const [name, edit] of [
          ["ours", (sent) => store.editApp(sent)],
          ["full copies", theirs.edit],
        ]) {
          const requests = Array.from({ length: 300 }, (_, index) => request(1 + 300 * turn + index));
          const start = performance.now();
          for (const sent of requests) await edit(sent);
          times[name] += (performance.now() - start) / 1.8;
        }
      }
      assert.equal((await store.loadApp({ name: "a" })).ui, theirs.text());
      await store.close();
      rmSync(folder, { recursive: true });
      rows.push([`SQLite, ${sync}`, times]);
    }
    return rows;
  },
};

console.log(JSON.stringify(await SECTIONS[process.argv[2]]()));
