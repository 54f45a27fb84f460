// Tools for the `toolRunner` of @anthropic-ai/sdk.

import type { Toolbox, ToolDefinitions } from "../toolbox.js";
import { type Files, textOf, toolboxOf } from "./shared.js";

type Runnable = {
  parse(input: unknown): unknown;
  run(input: unknown, context?: { toolUse?: { id: string }; signal?: AbortSignal | null }): Promise<string>;
};

// Claude was trained on these, and takes them by their type, with no schema.
const EDITOR = { type: "text_editor_20250728", name: "str_replace_based_edit_tool" } as const;
const MEMORY = { type: "memory_20250818", name: "memory" } as const;

function runnable<T extends { name: string }>(definition: T, files: Files): T & Runnable {
  const toolbox = toolboxOf(files, definition.name);
  const run: Runnable["run"] = async (input, context) =>
    textOf(
      await (await toolbox()).reply(definition.name, input, {
        call_id: context?.toolUse?.id,
        signal: context?.signal,
      }),
    );
  return { ...definition, parse: (input) => input, run };
}

/** Claude's text editor tool. */
export function textEditor(files: Files): typeof EDITOR & Runnable {
  return runnable(EDITOR, files);
}

/** Claude's memory tool, whose `/memories` is the folder `memories`. */
export function memory(files: Files): typeof MEMORY & Runnable {
  return runnable(MEMORY, files);
}

/** All of a toolbox's tools. */
export function tools(
  toolbox: Toolbox,
): ((ToolDefinitions["anthropic"] | typeof EDITOR | typeof MEMORY) & Runnable)[] {
  const builtIn = (name: string) => [EDITOR, MEMORY].find((tool) => tool.name === name);
  return toolbox.definitions("anthropic").map((tool) => runnable(builtIn(tool.name) ?? tool, toolbox));
}
