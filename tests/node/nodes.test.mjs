// `node=` against parse5's source spans, on generated markup and on the real pages of this machine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { GuardedEditsError, readWindow } from "guarded-edits";
import { parse } from "parse5";

const ROUNDS = Number(process.env.GUARDED_EDITS_ROUNDS ?? 20_000);

function* nodesOf(node) {
  yield node;
  for (const child of (node.content ?? node).childNodes ?? []) yield* nodesOf(child);
}

const idOf = (node) => node.attrs?.find((attribute) => attribute.name === "id")?.value;

function ours(html, node) {
  try {
    const { offset, returned } = readWindow(html, { node, unit: "utf16" });
    return [offset, offset + returned];
  } catch (error) {
    if (!(error instanceof GuardedEditsError)) throw error;
  }
}

/** Checks a span against parse5's tree: it has the element's own ends, all of it, and nothing else. */
function check(html, all, id, [start, end]) {
  const named = all.filter((node) => idOf(node) === id);
  assert.equal(named.length, 1, html);
  const { startOffset, endOffset, endTag, startTag } = named[0].sourceCodeLocation;
  const inside = new Set(nodesOf(named[0]));
  // Without an end tag parse5 ends an element at the last tag that it saw, which is before any text that
  // closes it, or at the end of the page, which is after `</body>`. Its contents then decide.
  const isLoose =
    !endTag &&
    (/^(head|colgroup|body|html)$/.test(named[0].tagName) || /^<\/(body|html)/.test(html.slice(end)));
  assert.deepEqual(
    [start, end],
    [startOffset, isLoose ? end : Math.max(endOffset, startTag.endOffset)],
    html,
  );
  for (const node of all) {
    const at = node.sourceCodeLocation?.startOffset;
    const isBlank = node.nodeName === "#comment" || node.value?.trim() === "";
    if (at === undefined || isBlank) continue;
    // Formatting that is opened again has the place of its first tag.
    const isCopy = all.some((other) => other !== node && other.sourceCodeLocation?.startOffset === at);
    if (!isCopy) assert.equal(start <= at && at < end, inside.has(node), html);
  }
}

function random(seed) {
  let state = seed * 2654435761 + 1;
  return (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
}

const TAGS =
  `a b i nobr p p div div span center blockquote li ul dl dd dt h1 h2 pre button form object table tbody tr td
  caption colgroup col ruby rb rt rp option optgroup template svg g title foreignObject math mi script style textarea
  noscript br img input body html head`.split(/\s+/);
const TEXTS = ["a", " ", "\r\n", "🐙", "&amp;", "<!-- </p> -->", "<![CDATA[ </g> ]]>", "a < b"];

function soup(draw) {
  const open = [];
  const named = draw(8);
  let html = draw(2) ? "<!doctype html>" : "";
  for (let tags = 0, steps = 8 + draw(16); steps > 0; steps--) {
    const [tag, kind] = [TAGS[draw(TAGS.length)], draw(10)];
    if (kind < 5) {
      html += `<${tag}${tags++ === named ? " id=x " : ""}${draw(12) ? "" : "/"}>`;
      open.push(tag);
    } else if (kind < 8) html += `</${(draw(5) && open.pop()) || tag}>`;
    else html += TEXTS[draw(TEXTS.length)];
  }
  return html;
}

test("in tag soup, a node is parse5's or is refused", (t) => {
  let found = 0;
  for (let seed = 0; seed < ROUNDS; seed++) {
    const html = soup(random(seed));
    const span = ours(html, "x");
    if (!span) continue;
    check(html, [...nodesOf(parse(html, { sourceCodeLocationInfo: true }))], "x", span);
    found++;
  }
  t.diagnostic(`${found} of ${ROUNDS} found`);
  assert.ok(found > ROUNDS / 10);
});

/** The manuals that come with npm and with Rust, which the build needs anyway. */
function realPages() {
  const rust = join(
    execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(),
    "share/doc/rust/html",
  );
  const npm = join(dirname(process.execPath), "../lib/node_modules/npm/docs/output");
  const folders = [join(npm, "commands"), join(rust, "nomicon"), join(rust, "std/fs")].filter(existsSync);
  const pagesIn = (folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".html"))
      .slice(0, ROUNDS / 1000)
      .map((name) => join(folder, name));
  return folders.flatMap(pagesIn);
}

const pages = realPages();
test("on real pages, every element with an id of its own is parse5's", {
  skip: !pages.length && "needs npm's or Rust's manual",
}, (t) => {
  let count = 0;
  for (const path of pages) {
    const html = readFileSync(path, "utf8");
    const named = [...nodesOf(parse(html, { sourceCodeLocationInfo: true }))].filter(idOf);
    for (const element of named.slice(0, 100)) {
      const { startOffset, endOffset } = element.sourceCodeLocation;
      const isAlone = named.every((other) => other === element || idOf(other) !== idOf(element));
      assert.deepEqual(
        ours(html, idOf(element)),
        isAlone ? [startOffset, endOffset] : undefined,
        `${path}#${idOf(element)}`,
      );
      count++;
    }
  }
  t.diagnostic(`${count} elements on ${pages.length} pages`);
  assert.ok(count > 0);
});
