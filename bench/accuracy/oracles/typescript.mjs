// TypeScript's own parser.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const ts = createRequire(import.meta.url)("../../../build/syntax/typescript");

function nameOf(node) {
  if (ts.isVariableStatement(node)) {
    const [first, second] = node.declarationList.declarations;
    return ts.isSourceFile(node.parent) && !second && ts.isIdentifier(first.name) && first.name.text;
  }
  const isMember =
    ts.isFunctionLike(node) && ts.isClassLike(node.parent) && !ts.isIndexSignatureDeclaration(node);
  if (isMember) return node.name?.text ?? node.name?.getText() ?? "constructor";
  const kinds = [ts.isFunctionDeclaration, ts.isClassDeclaration, ts.isInterfaceDeclaration];
  const isSymbol = [...kinds, ts.isTypeAliasDeclaration, ts.isEnumDeclaration].some((is) => is(node));
  return isSymbol && (node.name?.text ?? "default");
}

function answer(path) {
  const file = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  if (file.parseDiagnostics.length > 0) return "no";
  const line = (at) => file.getLineAndCharacterOfPosition(at).line + 1;
  const found = ["ok"];
  (function visit(node) {
    const name = nameOf(node);
    if (name) {
      // The parser also attaches a comment across blank lines, such as a file's licence. That is no doc comment.
      const isJoined = (doc) =>
        !/\n\s*\n/.test(file.text.slice(doc.end, node.getStart()).replace(/\/\*.*?\*\//gs, "x"));
      found.push(
        `${name} ${line(node.jsDoc?.find(isJoined)?.getStart() ?? node.getStart())} ${line(node.end - 1)}`,
      );
    }
    ts.forEachChild(node, visit);
  })(file);
  return found.join("\t");
}

for await (const path of createInterface({ input: process.stdin })) console.log(answer(path));
