// The cases of tests/cases/tools: a model's calls, and what must come of the last.
import { test } from "node:test";
import { Toolbox, Workspace } from "guarded-edits";
import { CASES, check, TOOLS } from "./model-calls.mjs";

for (const item of CASES) {
  test(item.name, () =>
    check(item, async (root) => {
      const toolbox = new Toolbox(null, {
        workspace: await Workspace.open(root, { sync: "normal" }),
        tools: TOOLS,
      });
      return (tool, input) => toolbox.reply(tool, input);
    }),
  );
}
