// A web agent whose writes a person approves: `node examples/approval/server.mjs [FOLDER]`.
// The server keeps nothing between requests, so you can restart it, or change a file, while a change waits.
// Set MODEL to a model's name at the AI Gateway to use that in place of the scripted one.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { generateText, stepCountIs } from "ai";
import { Toolbox, Workspace } from "guarded-edits";
import { decide, proposals, tools } from "guarded-edits/ai-sdk";
import { SAMPLE, scriptedModel } from "./scripted-model.mjs";

const root = process.argv[2] ?? mkdtempSync(join(tmpdir(), "approval-"));
if (!process.argv[2]) writeFileSync(join(root, "shop.md"), SAMPLE);
const model = process.env.MODEL ?? scriptedModel;
// One set of tools serves every user.
const offered = tools(new Toolbox({ workspace: await Workspace.open(root) }), { approve: true });

/** Takes the messages so far and any decisions by approval id, and runs until the model ends or must ask. */
async function chat({ messages, decisions = {} }) {
  const content = [];
  for (const [approvalId, decision] of Object.entries(decisions)) {
    await decide(offered, messages, approvalId, decision);
    content.push({ type: "tool-approval-response", approvalId, approved: true });
  }
  if (content.length > 0) messages.push({ role: "tool", content });
  const { text, response } = await generateText({
    model,
    messages,
    tools: offered,
    stopWhen: stepCountIs(20),
  });
  messages.push(...response.messages);
  return { text, messages, proposals: await proposals(offered, messages) };
}

const server = createServer(async (request, response) => {
  const send = (status, type, body) => response.writeHead(status, { "content-type": type }).end(body);
  if (request.method === "GET")
    return send(200, "text/html", readFileSync(new URL("index.html", import.meta.url)));
  // Another site must not write to your files.
  if (request.headers.origin !== origin()) return send(403, "text/plain", `Open ${origin()}.`);
  try {
    send(200, "application/json", JSON.stringify(await chat(await json(request))));
  } catch (error) {
    send(500, "text/plain", error.message);
  }
});
const origin = () => `http://127.0.0.1:${server.address().port}`;
server.listen(process.env.PORT ?? 8000, "127.0.0.1", () => console.log(`${origin()} works on ${root}`));
