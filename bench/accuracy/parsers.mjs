// Answers each line of [file name, text] with whether that language's own parser takes the text.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import vm from "node:vm";
import { parse as parseJsx } from "espree";
import { parse as parseHtml } from "parse5";

const typescript = createRequire(import.meta.url)("../../build/syntax/typescript");

const JSX = { ecmaVersion: "latest", sourceType: "module", ecmaFeatures: { jsx: true } };

function holds(attempt) {
  try {
    attempt();
    return true;
  } catch (error) {
    if (error.name !== "SyntaxError") throw error;
    return false;
  }
}

const isModule = (text) => holds(() => new vm.SourceTextModule(text));
const isCommonJs = (text) => holds(() => vm.compileFunction(text.replace(/^#!/, "//")));

function scriptsParse(node) {
  if (node.tagName !== "script") return ((node.content ?? node).childNodes ?? []).every(scriptsParse);
  const { type = "", src } = Object.fromEntries(node.attrs.map(({ name, value }) => [name, value]));
  const code = node.childNodes[0]?.value ?? "";
  if (src !== undefined) return true;
  if (type === "module") return isModule(code);
  return !["", "text/javascript"].includes(type) || holds(() => new vm.Script(code));
}

function parses(name, text) {
  if (name.endsWith(".js")) return isCommonJs(text) || isModule(text);
  if (name.endsWith(".jsx")) return holds(() => parseJsx(text, JSX));
  if (name.endsWith(".json")) return holds(() => JSON.parse(text));
  if (name.endsWith(".html")) return scriptsParse(parseHtml(text));
  return (
    typescript.createSourceFile(name, text, typescript.ScriptTarget.Latest).parseDiagnostics.length === 0
  );
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(parses(...JSON.parse(line))));
}
