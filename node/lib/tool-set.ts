import type { ObjectSchema, Toolbox } from "./toolbox.js";

/** The AI SDK's tool set, given its `jsonSchema`, which each module system must load its own way. */
export function toolSet<S>(toolbox: Toolbox, jsonSchema: (schema: ObjectSchema) => S) {
  // This format has no free-form object, which some of the SDK's providers would empty.
  const entries = toolbox.definitions("gemini").map(({ name, description, parameters }) => {
    // A refusal is returned: of a thrown error, only the message would reach the model.
    const execute = (input: unknown, options?: { abortSignal?: AbortSignal }) =>
      toolbox.call(name, input, { signal: options?.abortSignal });
    return [name, { description, inputSchema: jsonSchema(parameters), execute }] as const;
  });
  return Object.fromEntries(entries);
}
