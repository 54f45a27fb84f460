// Compiled against the installed package: right usage must pass, and each wrong one must not.
import {
  AppStore,
  applyGuardedTextEdits,
  type Edit,
  editText,
  MatchError,
  readWindow,
  Toolbox,
} from "guarded-edits";

const edits: Edit[] = [{ old_string: "a", new_string: "b" }, readWindow("a").replaceWith("b")];
export const hash: string = editText("a", edits, { unit: "utf16" }).result_sha256;
export const reason = (error: unknown) => error instanceof MatchError && error.reason === "no_match";
export const name: string = new Toolbox().definitions("openai-chat")[0].function.name;

const store = await AppStore.open(":memory:");
export const text: string = (await store.getApp({ name: "a" })).text;
export const manifest = (await store.getApp({ name: "a", slot: "manifest" })).manifest;

// @ts-expect-error: a guard is required
applyGuardedTextEdits("a", [{ start: 0, end: 1, replacement: "b" }]);
// @ts-expect-error: there is no such unit
editText("a", edits, { unit: "bytes" });
// @ts-expect-error: expected_version is required
store.editApp({ app: "a", edits });
// @ts-expect-error: a result does not change
editText("a", edits).text = "";
