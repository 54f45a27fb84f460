// Speaks MCP Apps to the host, and shows the app in a frame of its own. Nothing that the app sends goes further.
const [LOWEST, HIGHEST] = [320, 800];
const MOST_STORED = 1 << 20;

const status = document.querySelector("p");
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const resize = (height) => send({ method: "ui/notifications/size-changed", params: { height } });
let frame;
let key;

/** A host that gives this page no origin gives it no storage either. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {}
}

function say(text) {
  frame?.remove();
  status.hidden = false;
  status.textContent = text;
  resize(document.body.scrollHeight);
}

function show(result) {
  const app = result._meta?.["guarded-edits/app"];
  if (!app) return say(result.structuredContent?.note ?? "The host did not pass the app on. Open it again.");
  frame?.remove();
  key = `guarded-edits:${app.key}`;
  frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts allow-forms";
  frame.referrerPolicy = "no-referrer";
  frame.title = app.name;
  frame.name = withStorage((storage) => storage.getItem(key)) ?? "";
  frame.srcdoc = app.page;
  status.hidden = true;
  document.body.append(frame);
  resize(LOWEST);
}

function fromHost({ id, method, params, result, error }) {
  if (method === "ui/notifications/tool-result") show(params);
  else if (method === "ui/notifications/tool-cancelled") say("The app was not opened.");
  else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
  else if (method && id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
  else if (result) send({ method: "ui/notifications/initialized" });
  else if (error) say(error.message);
}

function fromApp({ height, stored }) {
  if (Number.isFinite(height)) resize(Math.min(Math.max(height, LOWEST), HIGHEST));
  if (typeof stored === "string" && stored.length <= MOST_STORED)
    withStorage((storage) => storage.setItem(key, stored));
}

addEventListener("message", ({ source, data }) => {
  if (source === parent && data?.jsonrpc === "2.0") fromHost(data);
  else if (source && source === frame?.contentWindow) fromApp(data ?? {});
});

addEventListener("storage", (event) => {
  if (event.key === key) frame?.contentWindow?.postMessage({ stored: event.newValue }, "*");
});

const appInfo = { name: "guarded-edits", version: document.documentElement.dataset.version };
send({
  id: 0,
  method: "ui/initialize",
  params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" },
});
