// A scripted model fixes a near miss through the official MCP clients.
import { join } from "node:path";
import { test } from "node:test";
import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { AppStore } from "guarded-edits";
import { ownTools, scripted } from "./scripted.mjs";
import { COMMAND, folder, httpServer, script, shop } from "./support.mjs";

const SDKS = {
  "version 1": [{ Client, StdioClientTransport, StreamableHTTPClientTransport }, {}],
  "version 2": [{ ...current, ...currentStdio }, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};

for (const [version, [sdk, options]] of Object.entries(SDKS)) {
  for (const way of ["stdio", "HTTP"]) {
    test(`the MCP client, ${version}, over ${way}`, async (t) => {
      const path = join(folder(t), "apps.db");
      await shop(await AppStore.open(path), async () => {
        const client = new sdk.Client({ name: "test", version: "1" }, options);
        t.after(() => client.close());
        await client.connect(
          way === "stdio"
            ? new sdk.StdioClientTransport({
                command: process.execPath,
                args: [COMMAND, "serve", "--store", path],
              })
            : new sdk.StreamableHTTPClientTransport(new URL(await httpServer(t, "--store", path))),
        );
        // Once it has the list, the client holds each answer to its tool's output schema.
        await client.listTools();
        const model = script();
        for (let step = model.next(); !step.done; ) {
          const result = await client.callTool({ name: step.value[0], arguments: step.value[1] });
          step = model.next(result.content[0].text);
        }
      });
    });
  }
}

for (const [version, [sdk, options]] of Object.entries(SDKS)) {
  test(`the MCP client, ${version}, edits the files under a root`, async (t) => {
    await scripted(t, ownTools, async (root, turn) => {
      const client = new sdk.Client({ name: "test", version: "1" }, options);
      t.after(() => client.close());
      await client.connect(
        new sdk.StdioClientTransport({ command: process.execPath, args: [COMMAND, "serve", "--root", root] }),
      );
      await client.listTools();
      for (let calls = turn(); calls.length > 0; ) {
        const results = await Promise.all(
          calls.map(({ name, input }) => client.callTool({ name, arguments: input })),
        );
        calls = turn(results.map((result) => [result.content[0].text, result.isError]));
      }
    });
  });
}
