// Edits from a real language server and a real linter, beside what their own code makes of them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Linter } from "eslint";
import { applyGuardedTextEdits, editsFromLsp, guardEdits, Workspace } from "guarded-edits";
import { TextDocument } from "vscode-languageserver-textdocument";
import { filesUnder, filled } from "./support.mjs";

/** TypeScript's language server, as a function that sends it a message and gives any answer. */
function languageServer(t) {
  const server = spawn(process.execPath, ["node_modules/typescript/bin/tsc", "--lsp", "--stdio"]);
  t.after(() => server.stdin.end());
  const waiting = new Map();
  const send = (message) => {
    const json = JSON.stringify({ jsonrpc: "2.0", ...message });
    server.stdin.write(`Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
  };
  let unread = Buffer.alloc(0);
  server.stdout.on("data", (data) => {
    unread = Buffer.concat([unread, data]);
    for (;;) {
      const [head, length] = /^Content-Length: (\d+)\r\n\r\n/.exec(unread.toString("latin1", 0, 40)) ?? [];
      if (!head || unread.length < head.length + Number(length)) return;
      const { id, method, result } = JSON.parse(unread.subarray(head.length, head.length + Number(length)));
      unread = unread.subarray(head.length + Number(length));
      if (!method) waiting.get(id)(result);
      else if (id !== undefined) send({ id, result: null });
    }
  });
  return (method, params, id) => {
    send({ id, method, params });
    return id && new Promise((resolve) => waiting.set(id, resolve));
  };
}

test("a language server's rename over several files", async (t) => {
  const files = {
    "tsconfig.json": "{}",
    "lib.ts": "export function greet() {}\n",
    "my app/é.ts": '\ufeffimport { greet } from "../lib";\r\n/* 🐙 */ greet(); "greet";\r\n',
    "main.ts": 'import * as lib from "./lib";\nconst 𝒙 = lib.greet',
  };
  const root = filled(t, files);
  const [ask, uri] = [languageServer(t), pathToFileURL(join(root, "lib.ts")).href];
  await ask("initialize", { processId: process.pid, rootUri: pathToFileURL(root).href, capabilities: {} }, 1);
  ask("initialized", {});
  ask("textDocument/didOpen", {
    textDocument: { uri, languageId: "typescript", version: 1, text: files["lib.ts"] },
  });
  const edit = await ask(
    "textDocument/rename",
    { textDocument: { uri }, position: { line: 0, character: 17 }, newName: "welcome" },
    2,
  );

  const workspace = await Workspace.open(root);
  assert.equal((await workspace.applyLsp({ edit })).files.length, 3);
  for (const [path, text] of Object.entries(files))
    assert.equal(String(filesUnder(root)[path]), text.replace(/greet(?!")/g, "welcome"));
});

test("LSP edits do what VS Code's own code does", () => {
  let seed = 1;
  const below = (bound) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  for (let round = 0; round < 3000; round++) {
    const parts = Array.from({ length: below(12) }, () => ["a", "é", "🐙", "\n", "\r\n", "\rb"][below(6)]);
    const document = TextDocument.create("", "", 0, parts.join(""));
    const cuts = Array.from({ length: 6 }, () => below(parts.length + 1)).sort((a, b) => a - b);
    const at = (cut) => document.positionAt(parts.slice(0, cuts[cut]).join("").length);
    const edits = [0, 2, 4].map((cut) => ({
      range: { start: at(cut), end: at(cut + 1) },
      newText: `${cut}`,
    }));
    const made = applyGuardedTextEdits(document.getText(), editsFromLsp(document.getText(), edits), {
      unit: "utf16",
    });
    assert.equal(made.text, TextDocument.applyEdits(document, edits));
  }
});

test("ESLint's fixes give what ESLint's own fixer does", async () => {
  const rules = {
    semi: ["error", "never"],
    quotes: ["error", "single"],
    indent: ["error", 4],
    curly: "error",
    "prefer-template": "error",
    "no-var": "error",
  };
  const sources = [
    'var a = "🐙" + b + "é";\r\nif (a) f("𝒙");\r\n',
    ...["store", "binding", "waiting"].map((name) =>
      readFileSync(new URL(`${name}.test.mjs`, import.meta.url), "utf8"),
    ),
  ];
  let skipped = 0;
  for (const source of sources) {
    const workspace = Workspace.inMemory({ "a.js": source });
    for (;;) {
      const { text, sha256 } = await workspace.readFile({ path: "a.js" });
      const fixes = new Linter().verify(text, { rules }).flatMap(({ fix }) => fix ?? []);
      if (fixes.length === 0) break;
      const splices = fixes.map(({ range: [start, end], text: replacement }) => ({
        start,
        end,
        replacement,
      }));
      const edits = guardEdits(text, splices, { unit: "utf16", overlaps: "skip" });
      skipped += edits.skipped.length;
      await workspace.editFile({ path: "a.js", edits, unit: "utf16", expected_sha256: sha256 });
    }
    assert.equal(workspace.files()["a.js"], new Linter().verifyAndFix(source, { rules }).output);
  }
  assert.ok(skipped > 0);
});
