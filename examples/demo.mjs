// Edits a copy of page.html from Node: a diff, a refusal, and the one retry that fixes it.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applyGuardedTextEdits, editText, GuardMismatchError, readWindow } from "guarded-edits";

const text = readFileSync(new URL("page.html", import.meta.url), "utf8");

console.log("Node: one element replaced, guarded by its hash\n");
let result = editText(text, [
  readWindow(text, { node: "hours" }).replaceWith('<p id="hours">Closed today.</p>'),
]);
console.log(result.diff({ path: "page.html", context: 1 }));

console.log("Node: offsets from indexOf, which counts each emoji twice\n");
const start = result.text.indexOf("Sepia");
try {
  applyGuardedTextEdits(result.text, [{ start, end: start + 5, expected: "Sepia", replacement: "Umber" }]);
} catch (refusal) {
  if (!(refusal instanceof GuardMismatchError)) throw refusal;
  console.log(refusal.message, "\n\nNode: the suggestion, sent back\n");
  result = applyGuardedTextEdits(result.text, [refusal.problems[0].suggestion]);
  console.log(result.diff({ path: "page.html", context: 1 }));
}

const copy = join(mkdtempSync(join(tmpdir(), "guarded-edits-")), "page.html");
writeFileSync(copy, result.text);
console.log(`Wrote ${copy}`);
