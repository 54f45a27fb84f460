// The AI SDK's tools, but for its `jsonSchema`, which each module system must load its own way.

import { traits } from "../host/calls.js";
import type { ObjectSchema, Toolbox } from "../toolbox.js";
import { type Files, type PatchOutcome, type PatchStep, patcher, textOf, toolboxOf } from "./shared.js";

type CallOptions = { toolCallId?: string; abortSignal?: AbortSignal };
type Executing<Input, Output> = { execute(input: Input, options?: CallOptions): Promise<Output> };

const callOf = (options?: CallOptions) => ({ call_id: options?.toolCallId, signal: options?.abortSignal });

/** @internal */
export function toolSet<S>(toolbox: Toolbox, jsonSchema: (schema: ObjectSchema) => S) {
  // This format has no free-form object, which some of the SDK's providers would empty.
  const entries = toolbox.definitions("gemini").map(({ name, description, parameters }) => {
    // A refusal as data is returned: of a thrown error, only the message would reach the model.
    const execute = (input: unknown, options?: CallOptions) =>
      traits(name).replies_in_text
        ? textOf(toolbox, name, input, callOf(options))
        : toolbox.answer(name, input, callOf(options));
    // A strict model would fill in every optional field.
    return [name, { description, inputSchema: jsonSchema(parameters), strict: false, execute }] as const;
  });
  return Object.fromEntries(entries);
}

function executing(files: Files, name: string): Executing<unknown, string> {
  const toolbox = toolboxOf(files, name);
  return { execute: async (input, options) => textOf(await toolbox(), name, input, callOf(options)) };
}

/** For `str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(textEditor(root))`. */
export function textEditor(files: Files): Executing<unknown, string> {
  return executing(files, "str_replace_based_edit_tool");
}

/** For `memory: anthropic.tools.memory_20250818(memory(root))`. Its `/memories` is the folder `memories`. */
export function memory(files: Files): Executing<unknown, string> {
  return executing(files, "memory");
}

/** For `apply_patch: openai.tools.applyPatch(applyPatch(root))`. */
export function applyPatch(files: Files): Executing<{ callId?: string; operation: PatchStep }, PatchOutcome> {
  const patch = patcher(files);
  return {
    execute: ({ callId, operation }, options) => patch(operation, { ...callOf(options), call_id: callId }),
  };
}
