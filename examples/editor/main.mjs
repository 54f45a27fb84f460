// From a clone: make web, then npx vite examples/editor
import { basicSetup, EditorView } from "codemirror";
import { applyGuardedTextEdits, findText, GuardedEditsError, rebaseEdits } from "guarded-edits";

// CodeMirror counts as JavaScript does.
const UTF16 = { unit: "utf16" };
const MENU = "# Menu 🐙\n\nSoup of the day: $4\nGrilled octopus: $12\nLemon tart: $5\n";

const [read, send, status, diff] = ["read", "send", "status", "diff"].map((id) =>
  document.getElementById(id),
);
const view = new EditorView({ doc: MENU, extensions: basicSetup, parent: document.getElementById("editor") });

/** Stands in for a model. */
function doublePrices(text) {
  return findText(text, String.raw`\$[0-9]+`, { regex: true, ...UTF16 }).matches.map((price) => ({
    start: price.offset,
    end: price.end,
    expected: price.text,
    replacement: `$${2 * price.text.slice(1)}`,
  }));
}

function show(message, changes, isWaiting) {
  [status.textContent, diff.textContent, send.disabled] = [message, changes, !isWaiting];
}

let seen;
read.disabled = false;
read.onclick = () => {
  seen = view.state.doc.toString();
  show("The agent has read the text. Go on typing.", "", true);
};

send.onclick = () => {
  const now = view.state.doc.toString();
  try {
    const edits = rebaseEdits(seen, now, doublePrices(seen), UTF16);
    const result = applyGuardedTextEdits(now, edits, UTF16);
    view.dispatch({
      changes: edits.map(({ start, end, replacement }) => ({ from: start, to: end, insert: replacement })),
    });
    show("Merged. The agent changed this:", result.diff({ path: "menu.md" }), false);
  } catch (error) {
    if (!(error instanceof GuardedEditsError)) throw error;
    show("Refused, and nothing was changed. Since the agent read, you changed this:", error.diff, false);
  }
};
