// Speaks MCP Apps to the host, for a view of the app that `open_app` gave.
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const waiting = new Map();
let lastId = 0;

function request(method, params) {
  send({ id: ++lastId, method, params });
  return new Promise((resolve, reject) => waiting.set(lastId, { resolve, reject }));
}

const succeeds = (method, params) =>
  request(method, params).then(
    ({ isError }) => !isError,
    () => false,
  );
const content = (text) => [{ type: "text", text }];
const host = {
  name: "chat",
  resize: (height) => send({ method: "ui/notifications/size-changed", params: { height } }),
  openLink: (url) => succeeds("ui/open-link", { url }),
  sendMessage: (text) => succeeds("ui/message", { role: "user", content: content(text) }),
  report: (text) => succeeds("ui/update-model-context", { content: content(text) }),
};
const view = new View(document.querySelector("main"), host);

async function ask(sent, { name, key }) {
  return (await request("tools/call", { name: "app_view", arguments: { app: name, key, request: sent } }))
    .content[0].text;
}

let context = {};
function setContext(changed) {
  context = { ...context, ...changed };
  const { theme, styles, containerDimensions: box } = context;
  document.documentElement.style.colorScheme = theme ?? "";
  view.setContext({ theme, variables: styles?.variables, maxHeight: box?.maxHeight ?? box?.height });
}

function show(result) {
  const opened = result._meta?.["guarded-edits/app"];
  if (opened?.status) view.open(opened);
  else view.close(result.structuredContent?.note ?? "The host did not pass the app on. Open it again.");
}

function fromHost({ id, method, params, result, error }) {
  if (method === "ui/notifications/tool-result") show(params);
  else if (method === "ui/notifications/tool-cancelled") view.close("The app was not opened.");
  else if (method === "ui/notifications/host-context-changed") setContext(params);
  else if (method === "ping") send({ id, result: {} });
  else if (method === "ui/resource-teardown") view.close().then(() => send({ id, result: {} }));
  else if (method && id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
  else if (waiting.has(id)) {
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    if (error) reject(new Error(error.message));
    else resolve(result ?? {});
  }
}

addEventListener(
  "message",
  ({ source, data }) => source === parent && data?.jsonrpc === "2.0" && fromHost(data),
);
view.close("Opening the app…");
const appInfo = { name: "guarded-edits", version: document.documentElement.dataset.version };
request("ui/initialize", { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" }).then(
  ({ hostCapabilities, hostContext }) => {
    if (hostCapabilities?.serverTools) host.ask = ask;
    setContext(hostContext);
    send({ method: "ui/notifications/initialized" });
  },
  (error) => view.close(error.message),
);
