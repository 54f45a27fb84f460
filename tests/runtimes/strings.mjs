// The cases that `guarded-edits/strings` can run, with all that each gives or throws.
import { applyGuardedTextEdits, editText, GuardedEditsError } from "guarded-edits/strings";
import cases from "../cases.json" with { type: "json" };

const CALLS = { apply_guarded_text_edits: applyGuardedTextEdits, edit_text: editText };

function outcome({ call, text, edits, options }) {
  try {
    const result = CALLS[call](text, edits, options);
    return [result, result.diff(), result.inverse(), result.mapOffset(0)];
  } catch (error) {
    return error instanceof GuardedEditsError ? [error.name, error.message, error.toJSON()] : `${error}`;
  }
}

export function run() {
  const own = cases.filter((item) => item.call in CALLS);
  return JSON.stringify(
    Object.fromEntries(own.map((item, index) => [`${index} ${item.name}`, outcome(item)])),
  );
}

/** A page may load the whole package later, and keep what it has. */
export async function withTheRest() {
  const earlier = editText("a", [{ old_string: "a", new_string: "b" }]);
  const whole = await import("guarded-edits");
  const workspace = whole.Workspace.inMemory({ a: earlier.text });
  return [workspace.files().a, earlier.inverse().length, whole.GuardedEditsError === GuardedEditsError];
}
