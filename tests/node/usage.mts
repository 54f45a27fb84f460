// Compiled against the installed package: right usage must pass, and each wrong one must not.
import {
  AppStore,
  applyGuardedTextEdits,
  ConflictError,
  type Edit,
  editText,
  GuardedEditsError,
  MatchError,
  type Problem,
  type Receipt,
  type Refusal,
  readWindow,
  type ToolAnswer,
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

export function retry(error: unknown, problem: Problem): unknown {
  if (problem.suggestion) {
    editText("a", [problem.suggestion, ...edits]);
    applyGuardedTextEdits("a", [problem.suggestion]);
  }
  if (error instanceof MatchError) {
    const reason: "count_mismatch" | "no_match" | "multi_match" | "node_not_found" | "node_ambiguous" =
      error.reason;
    const suggestion: Edit | null = error.problems[0].suggestion;
    if (suggestion) store.editApp({ app: "a", edits: [suggestion], expected_version: 1 });
    return [reason, suggestion];
  }
  if (error instanceof GuardedEditsError && error.reason === "version_conflict")
    return error.current_version + 1;
  // @ts-expect-error: not every conflict has a version
  return error instanceof ConflictError && error.current_version + 1;
}

const answer = await new Toolbox(store).call("search_app", { name: "a", query: "a" });
export const offset: number | undefined = answer.ok ? answer.matches[0].offset : answer.current_version;
export const version: number =
  !answer.ok && answer.reason === "version_conflict" ? answer.current_version : 0;
// @ts-expect-error: a tool's answer is plain data
answer.ok && answer.matches[0].replaceWith("b");
// @ts-expect-error: a guarded edit is not for editText
editText("a", [{ start: 0, end: 1, expected: "a", replacement: "b" }]);
export const closed: Promise<void> = store[Symbol.asyncDispose]();

const read = await new Toolbox(store).call("get_app", { name: "a" });
export const part: string | undefined = read.ok ? read.text : undefined;
export const since = (error: Error) =>
  error instanceof ConflictError && error.reason === "version_conflict" && error.current_version + 1;

export const stub: Pick<AppStore, "editApp"> = {
  editApp: (request) => store.editApp({ ...request, edits: request.edits.filter((edit) => edit.new_string) }),
};
export const loose: ToolAnswer = answer;
export const anyField: unknown = answer.ok && answer.whatever;
export interface Logged extends Refusal {
  at: number;
}
export const written = (outcome: Receipt | GuardedEditsError) =>
  outcome instanceof GuardedEditsError ? outcome.reason : outcome.version;
export const base: MatchError = new GuardedEditsError("made by hand", { reason: "no_match" });
export const kinds: (typeof GuardedEditsError)[] = [MatchError, ConflictError];
class Mine extends MatchError {
  own = 1;
}
export const own = (error: unknown) => error instanceof Mine && error.own;
export class Wrapped extends Toolbox {
  override async call(name: string, args?: unknown): Promise<ToolAnswer> {
    return super.call(name, args);
  }
}
store
  .verify()
  .catch((error) => error instanceof MatchError && error.problems.map((problem) => problem.index));
