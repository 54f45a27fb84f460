// What the adapters for frameworks share. None of it loads a framework.
import type { ToolReply } from "../generated.js";
import { Toolbox } from "../toolbox.js";
import { Workspace } from "../workspace.js";

/** A root folder, a workspace, or a toolbox that has the tool. */
export type Files = string | Workspace | Toolbox;

/** One operation of OpenAI's `apply_patch`, and how it went. */
export type PatchStep = { type: string; path: string; diff?: string; moveTo?: string };
export type PatchOutcome = { status: "completed" | "failed"; output: string };

/** @internal Gives one toolbox with these tools. A root is opened at the first call. */
export function toolboxOf(files: Files, ...tools: string[]): () => Promise<Toolbox> {
  const of = (workspace: Workspace) => new Toolbox({ workspace, tools });
  if (typeof files === "string") return once(() => Workspace.open(files).then(of));
  const toolbox = files instanceof Toolbox ? files : of(files);
  const missing = tools.filter((tool) => !toolbox.definitions("gemini").some(({ name }) => name === tool));
  if (missing.length > 0)
    throw new TypeError(`This toolbox lacks ${missing.join(", ")}. Name that in its \`tools\`.`);
  return async () => toolbox;
}

/** @internal Makes a thing at the first call, and tries again after a failure. */
export function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make().catch((refusal) => {
      made = undefined;
      throw refusal;
    });
    return made;
  };
}

/** @internal A reply's text. A refusal is thrown, which is how these frameworks mark an error. */
export function textOf({ text, is_error }: ToolReply): string {
  if (is_error) throw new Error(text);
  return text;
}

/** @internal */
export function patchArguments({ type, path, diff, moveTo }: PatchStep): object {
  return { operation: { type, path, diff, move_to: moveTo } };
}

/** @internal */
export function patchOutcome({ text, is_error }: ToolReply): PatchOutcome {
  return { status: is_error ? "failed" : "completed", output: text };
}
