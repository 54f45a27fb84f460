// A chat's page, from the official client and the official bridge. chats.py bundles it.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

// What the specification tells a host to allow a page that declares no domains.
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
  "media-src 'self' data:; connect-src 'none'; frame-src 'none'; base-uri 'self'";

const client = new Client({ name: "chat", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href)));
let bridge;

/** The links, messages and words for the model that the views have sent. */
window.heard = [];
window.hostContext = {};
window.setContext = (context) => bridge.setHostContext(context);
window.call = (name, input) => client.callTool({ name, arguments: input });

window.show = async (input, sandbox, keepsOthers = false) => {
  if (!keepsOthers) {
    await bridge?.teardownResource({});
    await bridge?.close();
    document.body.replaceChildren();
  }
  const tool = (await client.listTools()).tools.find(({ name }) => name === "open_app");
  const [loader] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;
  const frame = Object.assign(document.createElement("iframe"), { sandbox, width: window.frameWidth ?? 600 });
  document.body.append(frame);
  const can = {
    serverTools: {},
    serverResources: {},
    openLinks: {},
    message: { text: {} },
    updateModelContext: { text: {} },
  };
  bridge = new AppBridge(client, { name: "chat", version: "1" }, can, { hostContext: window.hostContext });
  for (const kind of ["onopenlink", "onmessage", "onupdatemodelcontext"])
    bridge[kind] = async ({ url, content }) => window.heard.push(url ?? content[0].text) && {};
  bridge.onsizechange = ({ height }) => frame.setAttribute("height", height);
  const ready = new Promise((resolve) => {
    bridge.oninitialized = resolve;
  });
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">${loader.text}`;
  await ready;
  await bridge.sendToolInput({ arguments: input });
  const result = await window.call("open_app", input);
  await bridge.sendToolResult(result);
  return { type: loader.mimeType, told: result.content[0].text };
};
