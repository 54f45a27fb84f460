// LangChain's tools, but for its `tool` and `ToolMessage`, which each module system must load its own way.
import type { ObjectSchema, Toolbox } from "../toolbox.js";

type Config = { toolCall?: { id?: string }; signal?: AbortSignal };
type Message = { name: string; content: string; tool_call_id: string; status: "error" | "success" };
type Fields = { name: string; description: string; schema: ObjectSchema };

/** @internal */
export function chainTools<Tool extends { call(...sent: never[]): unknown }>(
  toolbox: Toolbox,
  tool: (run: (input: unknown, config: Config) => Promise<unknown>, fields: Fields) => Tool,
  ToolMessage: new (message: Message) => unknown,
): Tool[] {
  return toolbox.definitions("gemini").map(({ name, description, parameters: schema }) => {
    const run = async (input: unknown, { toolCall, signal }: Config) => {
      const { text: content, is_error } = await toolbox.reply(name, input, { call_id: toolCall?.id, signal });
      const status = is_error ? "error" : "success";
      return toolCall?.id ? new ToolMessage({ name, content, tool_call_id: toolCall.id, status }) : content;
    };
    // LangChain refuses what a schema does not allow, and the toolbox takes more, such as other tools' names.
    const lenient = tool(run, {
      name,
      description,
      schema: { type: "object", properties: {}, required: [] },
    });
    return Object.assign(tool(run, { name, description, schema }), { call: lenient.call.bind(lenient) });
  });
}
