// From Node: a diff, a refusal and the retry that fixes it, and then a change of several files.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applyGuardedTextEdits, editText, GuardMismatchError, readWindow, Workspace } from "guarded-edits";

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

console.log("Node: two files in one change, and its undo\n");
const root = mkdtempSync(join(tmpdir(), "shop-"));
writeFileSync(join(root, "page.html"), result.text);
writeFileSync(join(root, "stock.csv"), "ink,bottles\r\nUmber,12\r\n");
const workspace = await Workspace.open(root);
const { matches } = await workspace.searchFiles({ query: "Umber" });
const operations = matches.map((match) => ({
  op: "edit",
  path: match.path,
  edits: [match.replaceWith("Ochre")],
}));
console.log((await workspace.apply({ operations })).diff);
await workspace.undo();
console.log(
  `After the undo, "Umber" occurs ${(await workspace.searchFiles({ query: "Umber" })).total} times again.`,
);
console.log(`The files are in ${root}`);
