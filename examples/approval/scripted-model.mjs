// A model that needs no key. Whatever it is asked, it reads shop.md, raises its prices, and repeats what it was told.
import { MockLanguageModelV3 } from "ai/test";

export const SAMPLE = `# The shop

Tea costs 3.

We open at nine.
We close at five.
On Sundays we rest.

You can sit inside,
or in the garden.
Dogs are welcome.

Cake costs 4.
`;

const call = (toolName, input) => ({
  type: "tool-call",
  toolCallId: crypto.randomUUID(),
  toolName,
  input: JSON.stringify(input),
});

function answer({ toolName, output }) {
  if (!output) return call("read_file", { path: "shop.md" });
  const edits = [...output.value.matchAll(/(\w+ costs) (\d+)/g)].map(([old_string, item, price]) => ({
    old_string,
    new_string: `${item} ${Number(price) + 1}`,
  }));
  return toolName === "read_file" && edits.length > 0
    ? call("edit_file", { path: "shop.md", edits })
    : { type: "text", text: `I was told:\n${output.value}` };
}

export const scriptedModel = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const part = answer(prompt.at(-1).content.at(-1));
    const finishReason = { unified: part.type === "text" ? "stop" : "tool-calls" };
    return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
});
