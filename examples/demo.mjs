// The main features from Node. Each tool call here is one that a model would make.
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AppStore, Toolbox, Workspace } from "guarded-edits";
import { commandFiles } from "guarded-edits/remote";

const root = mkdtempSync(join(tmpdir(), "shop-"));
copyFileSync(new URL("page.html", import.meta.url), join(root, "page.html"));
writeFileSync(join(root, "stock.py"), 'def stock():\n\treturn {"Sepia": 12}\n');
const workspace = await Workspace.open(root);
const toolbox = new Toolbox({ workspace });

const step = (title) => console.log(`\n== Node: ${title}\n`);
const edit = (old_string, new_string) => ({ path: "stock.py", old_string, new_string });

step("an edit with spaces for a tab is refused, and the model accepts the correction");
const refusal = await toolbox.reply(
  "edit_file",
  edit('    return {"Sepia": 12}', '    return {"Sepia": 11}'),
);
console.log(`${refusal.text}\n`);
console.log((await toolbox.reply("accept_suggestion", { id: refusal.data.suggestion_id })).text);

step("a rename changes two files together, and one undo reverts them");
const rename = { query: "Sepia", replacement: "Umber", expected_count: 2 };
console.log((await toolbox.reply("replace_in_files", rename)).text);
await toolbox.reply("undo_change", {});
console.log(
  `After the undo, "Umber" occurs ${(await workspace.searchFiles({ query: "Umber" })).total} times.`,
);

step("a person sees the diff, and rejects it with a note");
const proposal = await toolbox.prepare("edit_file", edit("11", "0"));
console.log(proposal.diff);
console.log((await toolbox.commit(proposal, { hunks: [], note: "We still have some." })).text);

step("a checkpoint rewinds what a shell did");
const checkpoint = (await workspace.checkpoint({ label: "before the turn" })).id;
rmSync(join(root, "stock.py"));
console.log((await workspace.diffSince({ checkpoint })).diff);
const restored = await workspace.restore({ checkpoint });
console.log(`Restored ${restored.files.map((file) => file.path)}`);

step("the same tools work in a sandbox");
if (process.platform === "win32") {
  console.log("Skipped, because the stand-in for a sandbox needs a POSIX shell.");
} else {
  // The prefix ["env"] runs commands locally. In real use it is ["docker", "exec", "-i", name].
  const remote = new Toolbox({ workspace: Workspace.remote(commandFiles(["env"], root)) });
  console.log((await remote.reply("edit_file", edit("11", "10"))).text);
}

step("an app has versions and data, and a retried write applies once");
const store = await AppStore.open(":memory:");
await store.saveApp({ name: "orders", ui: "<h1>Orders</h1>" });
const order = { collection: "orders", fields: { ink: "Sepia" }, command_id: "order-1" };
await store.addItem(order);
await store.addItem(order);
const edits = [{ old_string: "Orders", new_string: "Open orders" }];
const { version } = await store.editApp({ app: "orders", edits, expected_version: 1 });
const { items } = await store.listItems({ collection: "orders" });
console.log(`Version ${version} has the items ${JSON.stringify(items.map((item) => item.fields))}`);
await store.close();
console.log(`\nThe files are in ${root}`);
