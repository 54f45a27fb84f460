// The case files that all three languages read, and the two recordings.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import * as library from "guarded-edits";
import { refusal, TRACES } from "./support.mjs";

const home = new URL("../cases/", import.meta.url);
const files = readdirSync(home).filter((name) => name.endsWith(".json"));
const pick = (all, wanted) => Object.fromEntries(Object.keys(wanted).map((field) => [field, all[field]]));

function run(item, edits) {
  const call = { ...library }[item.call.replace(/_(.)/g, (_, letter) => letter.toUpperCase())];
  return call(item.text, ...(edits ? [edits] : Object.values(item.arguments ?? {})), item.options);
}

function check(item, edits) {
  if (item.result) {
    const result = run(item, edits);
    return assert.deepEqual(Array.isArray(result) ? result : pick(result, item.result), item.result);
  }
  const error = refusal(() => run(item, edits));
  const retry = edits?.map(
    (edit, index) => error.problems.find((p) => p.index === index)?.suggestion ?? edit,
  );
  const after_retry =
    error.problems.length > 0 && error.problems.every((p) => p.suggestion) ? run(item, retry).text : null;
  assert.deepEqual(
    pick({ ...error, cause: error.problems[0]?.cause, after_retry }, item.refusal),
    item.refusal,
  );
}

for (const item of files.flatMap((name) => JSON.parse(readFileSync(new URL(name, home))))) {
  test(item.name, () => {
    // Plain objects take the binding's fast path, and those without a prototype the core's reader.
    check(item, item.edits);
    check(
      item,
      item.edits?.map((edit) => Object.assign(Object.create(null), edit)),
    );
  });
}

const refusals = new URL("refusals/", home);
for (const item of readdirSync(refusals).flatMap((name) =>
  JSON.parse(readFileSync(new URL(name, refusals))),
)) {
  test(item.name, () => {
    const [{ cause, suggestion }] = refusal(() => run(item, item.edits)).problems;
    assert.notEqual(cause, "already_applied");
    if (suggestion || item.must) assert.ok(item.right.includes(run(item, [suggestion]).text));
  });
}

for (const { name, recording, skip } of TRACES) {
  test(`${name} replays`, { skip }, () => {
    let text = recording.startContent;
    for (const { patches } of recording.txns) {
      const apart = patches
        .slice(1)
        .every(([at, count], index) => at + Math.max(count, 1) <= patches[index][0]);
      for (const batch of apart ? [patches] : patches.map((patch) => [patch])) {
        const edits = batch.map(([start, length, replacement]) => {
          const expected = library.readWindow(text, { offset: start, length }).text;
          return { start, end: start + length, expected, replacement };
        });
        text = library.applyGuardedTextEdits(text, edits).text;
      }
    }
    assert.equal(text, recording.endContent);
  });
}
