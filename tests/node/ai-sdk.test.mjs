import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { AppStore, Toolbox } from "guarded-edits";
import { tools } from "guarded-edits/ai-sdk";
import { script, shop } from "./support.mjs";

test("a scripted model fixes a near miss in the AI SDK", async () => {
  const [store, steps] = [await AppStore.open(":memory:"), script()];
  const model = new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const { done, value } = steps.next(JSON.stringify(prompt.at(-1).content[0].output?.value));
      const part = done
        ? { type: "text", text: "done" }
        : {
            type: "tool-call",
            toolCallId: `call${prompt.length}`,
            toolName: value[0],
            input: JSON.stringify(value[1]),
          };
      const usage = { inputTokens: {}, outputTokens: {} };
      return {
        content: [part],
        finishReason: { unified: done ? "stop" : "tool-calls" },
        usage,
        warnings: [],
      };
    },
  });
  await shop(store, async () => {
    const result = await generateText({
      model,
      tools: tools(new Toolbox(store)),
      prompt: "Close the shop.",
      stopWhen: stepCountIs(9),
    });
    assert.equal(result.text, "done");
  });
});
