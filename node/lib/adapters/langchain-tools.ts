// LangChain's tools, but for its `tool` and `ToolMessage`, which each module system must load its own way.
import type { ObjectSchema, Toolbox } from "../toolbox.js";
import { type ApprovalOptions, approveIn } from "./approval.js";
import { type Config as GraphConfig, Step } from "./graph.js";

type Config = GraphConfig & { toolCall?: { id?: string }; interrupt?: (value: unknown) => unknown };
type Message = { name: string; content: string; tool_call_id: string; status: "error" | "success" };
type Fields = { name: string; description: string; schema: ObjectSchema };

/** One agent may have the tools of several toolboxes, and all their calls keep their order. */
const offered: string[] = [];

/** @internal */
export function chainTools<Tool extends { call(...sent: never[]): unknown }>(
  toolbox: Toolbox,
  options: ApprovalOptions | null | undefined,
  tool: (run: (input: unknown, config: Config) => Promise<unknown>, fields: Fields) => Tool,
  ToolMessage: new (message: Message) => unknown,
): Tool[] {
  const [approve, definitions] = [approveIn(options), toolbox.definitions("gemini")];
  offered.push(...definitions.map(({ name }) => name).filter((name) => !offered.includes(name)));
  return definitions.map(({ name, description, parameters: schema }) => {
    const run = async (input: unknown, config: Config) => {
      const { toolCall, interrupt } = config;
      const step = new Step(config, offered, toolCall?.id ?? "");
      const { text: content, is_error } = await step.reply(toolbox, name, input, approve, interrupt);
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
