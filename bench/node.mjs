// Times one section in Node on the workloads from standard input, and prints its rows as JSON.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { diffLines } from "diff";
import { AppStore, applyGuardedTextEdits, editsBetween, editText, Workspace } from "guarded-edits";
import MagicString from "magic-string";
import * as plain from "./plain.mjs";

const workloads = await json(process.stdin);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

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
  return mapValues(samples, median);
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

  /** Here magic-string is bare: it checks no guard. */
  utf16() {
    return workloads.utf16.map(({ name, text }) => {
      const starts = [...text.matchAll(/class/g)].map((match) => match.index);
      const edits = Array.from({ length: 6700 }, (_, index) => {
        const start = starts[Math.floor((index * starts.length) / 6700)];
        return { start, end: start + 5, expected: "class", replacement: "data-kind" };
      });
      const theirs = (original) => {
        const magic = new MagicString(original);
        for (const { start, end, replacement } of edits) magic.update(start, end, replacement);
        return [magic.toString()];
      };
      const ours = (original) => [applyGuardedTextEdits(original, edits, { unit: "utf16" }).text];
      return [name, race(text, { ours, "magic-string": theirs })];
    });
  },

  async v4a() {
    const { applyDiff } = createRequire(new URL("../tests/frameworks/", import.meta.url))(
      "@openai/agents-core",
    );
    const rows = [];
    for (let { name, text, patches } of workloads.v4a) {
      const workspace = Workspace.inMemory({ "a.html": text });
      const contenders = {
        ours: (hunks) =>
          workspace.applyPatch({ patch: `*** Begin Patch\n*** Update File: a.html\n${hunks}*** End Patch` }),
        "`applyDiff`": (hunks) => ([text] = flattened([applyDiff(text, hunks)])),
      };
      const samples = mapValues(contenders, () => []);
      for (let round = 0; round < 601; round++) {
        for (const [who, apply] of Object.entries(contenders)) {
          const start = performance.now();
          await apply(patches[round % 2]);
          samples[who].push(1000 * (performance.now() - start));
        }
      }
      assert.equal(workspace.files()["a.html"], text);
      rows.push([name, mapValues(samples, median)]);
    }
    return rows;
  },

  strings() {
    return overWorkloads(workloads.strings, {
      ours: (text, edits) => [editText(text, edits).text],
      indexOf: plain.replaceEach,
    });
  },

  diffs() {
    return workloads.diffs.map(({ name, text, edits }) => {
      const result = applyGuardedTextEdits(text, edits);
      const kept = (parts) => parts.filter((part) => !part.removed).map((part) => part.value);
      const newText = (found) =>
        "start" in found[0] ? applyGuardedTextEdits(text, found).text : kept(found).join("");
      const between = {
        ours: (old) => editsBetween(old, result.text),
        diff: (old) => diffLines(old, result.text),
      };
      return [name, race(text, between, newText)];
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
