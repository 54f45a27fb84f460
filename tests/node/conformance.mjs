// Runs the MCP conformance suite's scenarios that apply to any server. The others need sessions,
// optional capabilities, or tools that a server must build for the suite alone.
import { execFileSync } from "node:child_process";
import { httpServer } from "./support.mjs";

const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];
const SUITE = "node_modules/@modelcontextprotocol/conformance/dist/index.js";

const url = await httpServer({ after: (stop) => process.on("exit", stop) }, "--store", ":memory:");
for (const scenario of SCENARIOS) {
  execFileSync(process.execPath, [SUITE, "server", "--url", url, "--scenario", scenario], {
    stdio: "inherit",
  });
}
process.exit(0);
