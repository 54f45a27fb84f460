// `window.oma`: an app's data and preferences. The page around the frame answers its requests, or else a snapshot does.
(() => {
  const { app, collection } = JSON.parse(document.currentScript.dataset.settings);
  const snapshot = JSON.parse(document.currentScript.dataset.snapshot || "null");
  const host = document.documentElement.dataset.host ?? "preview";
  const [PAGE, MOST_PAGES, LONGEST_START] = [500, 10, 8000];
  const WRITES = ["data_add_item", "data_update_item", "data_move_item", "data_delete_item"];

  // It is missing on plain HTTP, and apps make their `command_id`s with it.
  crypto.randomUUID ??= () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
      (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16),
    );

  // Requests

  const waiting = new Map();
  const refusal = (reason, note) => ({ ok: false, reason, note });

  function ask(request) {
    if (snapshot) return Promise.resolve(fromSnapshot(request));
    const id = crypto.randomUUID();
    parent.postMessage({ id, request: JSON.stringify(request) }, "*");
    return new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  }

  function fromSnapshot({ tool, arguments: sent }) {
    const list =
      tool === "data_list" && !sent.match && snapshot.lists.find((own) => own.collection === sent.collection);
    if (!list) return refusal("not_allowed", "This is a preview, which only shows the data.");
    const items = list.items.filter(({ group }) => group === (sent.group ?? group));
    return structuredClone({ ...list, ok: true, items, returned: items.length, next_cursor: null });
  }

  const asResult = (answer) => ({
    content: [{ type: "text", text: JSON.stringify(answer) }],
    structuredContent: answer,
    isError: !answer.ok,
  });

  // Notices

  /** Shows a bar near where the person last clicked, and resolves to the label of the button that closes it. */
  let clickedAt = 0;
  addEventListener(
    "pointerdown",
    ({ clientY }) => {
      clickedAt = clientY;
    },
    true,
  );
  function notice(text, ...labels) {
    const [holder, bar] = ["guarded-edits-notice", "dialog"].map((name) => document.createElement(name));
    bar.style.cssText = `position:fixed;z-index:2147483647;inset:${Math.max(8, Math.min(clickedAt + 24, innerHeight - 64))}px 8px auto;
      margin:0 auto;max-width:calc(100vw - 48px);padding:8px 14px;border:1px solid #8886;border-radius:10px;font:14px/28px system-ui;
      box-shadow:0 4px 18px #0004;${labels.length > 0 ? "" : "background:#b3261e;color:#fff"}`;
    bar.role = labels.length > 0 ? "alertdialog" : "alert";
    bar.append(text);
    for (const textContent of labels) {
      const button = Object.assign(document.createElement("button"), {
        textContent,
        onclick: () => bar.close(textContent),
      });
      button.style.cssText = "margin-left:10px;padding:0 12px;font:inherit";
      bar.append(button);
    }
    holder.attachShadow({ mode: "open" }).append(bar);
    document.documentElement.append(holder);
    if (labels.length > 0) bar.showModal();
    else {
      bar.open = true;
      setTimeout(() => bar.close(), 6000);
    }
    return new Promise((resolve) =>
      bar.addEventListener("close", () => resolve(holder.remove() ?? bar.returnValue)),
    );
  }

  // State

  let state = { collection, items: [], version: 0, total: 0, truncated: false, app, host };
  let preferences = { global: {}, app: {} };
  let isReady = false;
  /** The last `seq` of each collection that the app has been told of. */
  const seen = new Map();
  const listeners = { ready: [], change: [], preference: [] };
  const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

  function run(callback, value) {
    try {
      callback(value);
    } catch (error) {
      reportError(error);
    }
  }

  function announce() {
    state = { ...state };
    isReady = true;
    for (const callback of listeners.ready.splice(0)) run(callback, state);
    for (const callback of [...listeners.change]) run(callback, state);
  }

  async function readCollection(name, group) {
    const pages = [];
    do {
      const page = await ask({
        tool: "data_list",
        arguments: { collection: name, group, limit: PAGE, cursor: pages.at(-1)?.next_cursor },
      });
      if (!page.ok) throw new Error(page.note, { cause: page.reason });
      pages.push(page);
    } while (pages.at(-1).next_cursor && pages.length < MOST_PAGES);
    // An item that moved between two pages is on both.
    const items = [...new Map(pages.flatMap(({ items }) => items).map((item) => [item.id, item])).values()];
    const [{ version, settings_version, total }] = pages;
    const truncated = Boolean(pages.at(-1).next_cursor) || (Boolean(snapshot) && items.length < total);
    return { collection: name, items, version, settings_version, files_version: 0, total, truncated };
  }

  /** The state changes one step at a time, so that an older one never follows a newer one. */
  let last = Promise.resolve();
  function inOrder(step) {
    const result = last.then(step);
    last = result.catch(() => {});
    return result;
  }

  async function load() {
    if (!collection) return;
    // An earlier version of the app may have a collection that its manifest has dropped since.
    const { items, version, total, truncated } = await readCollection(collection).catch((error) => {
      if (error.cause !== "not_allowed") throw error;
      notice(error.message);
      return state;
    });
    seen.set(collection, version);
    state = { ...state, items, version, total, truncated };
  }

  function setPreferences(next) {
    const before = preferences;
    preferences = next;
    for (const scope of isReady ? ["global", "app"] : [])
      for (const key of Object.keys({ ...before[scope], ...next[scope] })) {
        const [value, oldValue] = [next[scope][key], before[scope][key]];
        if (JSON.stringify(value) === JSON.stringify(oldValue)) continue;
        for (const callback of listeners.preference) run(callback, { key, value, oldValue, scope });
      }
  }

  async function follow({ versions, preferences }) {
    const changed = Object.keys(versions).filter((name) => versions[name] !== seen.get(name));
    if (changed.includes(collection)) await load();
    if (changed.includes("settings")) setPreferences(preferences);
    for (const name of changed) if (name !== collection) seen.set(name, versions[name]);
    await parsed;
    if (changed.length > 0) announce();
  }

  // Writes

  /** It leaves the frame at once, so that a reload cannot lose it. The page around the frame keeps the order. */
  async function write(tool, sent) {
    const answer = await ask({
      tool,
      arguments: { ...sent, command_id: sent.command_id ?? crypto.randomUUID() },
    });
    const show = async () => {
      if (state.version >= answer.seq) return;
      await load();
      announce();
    };
    if (!answer.ok) notice(answer.note);
    else if (answer.collection === collection) await inOrder(show).catch(() => {});
    return asResult(answer);
  }

  async function callTool(tool, { require_confirmation, request_state: _, ...sent } = {}) {
    const asks =
      tool === "data_delete_item" && !snapshot && (require_confirmation || pref("confirm_delete", true));
    if (asks && (await notice("Delete this item?", "Cancel", "Delete")) !== "Delete")
      return { ...asResult(refusal("cancelled", "Nothing was deleted.")), isError: false };
    return WRITES.includes(tool) ? write(tool, sent) : asResult(await ask({ tool, arguments: sent }));
  }

  function pref(key, fallback) {
    const value =
      [preferences.app, preferences.global].find((own) => Object.hasOwn(own, key))?.[key] ?? fallback;
    if (typeof fallback === "boolean")
      return { true: true, 1: true, false: false, 0: false }[`${value}`] ?? fallback;
    if (typeof fallback === "number")
      return Number.isFinite(Number.parseFloat(value) - value) ? Number(value) : fallback;
    return typeof fallback === "string" && typeof value !== "string"
      ? typeof value === "object"
        ? fallback
        : `${value}`
      : value;
  }

  async function setPref(key, value) {
    if (!/^(?!security_)[a-z][a-z0-9_]{0,31}$/.test(key))
      throw new TypeError(`${JSON.stringify(key)} cannot be a preference's key.`);
    if (
      !(typeof value === "string"
        ? value.length <= 4096
        : typeof value === "boolean" || Number.isFinite(value))
    )
      throw new TypeError("A preference is a string of up to 4,096 characters, a number or a boolean.");
    // The last one counts, so two views that both add one do no harm.
    const own = snapshot
      ? null
      : (await readCollection("settings", app)).items.findLast(({ fields }) => fields.key === key);
    const result = await (own
      ? write("data_update_item", { id: own.id, fields: { value } })
      : write("data_add_item", { collection: "settings", group: app, fields: { key, value } }));
    if (result.isError) return result;
    setPreferences({ ...preferences, app: { ...preferences.app, [key]: value } });
    announce();
    return result;
  }

  async function sendMessage(text) {
    if ((await ask({ message: `${text}` })).ok) return {};
    const isCopied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    notice(
      isCopied
        ? "There is no chat here, so the message was copied."
        : `There is no chat here to send this to: ${text}`,
    );
    return { isError: true, degraded: isCopied ? "clipboard" : "shown" };
  }

  window.oma = {
    contract: 2,
    standalone: host !== "chat",
    toolInput: { app, collection },
    get state() {
      return state;
    },
    ready: (callback) => (isReady ? run(callback, state) : void listeners.ready.push(callback)),
    onChange: (callback) => void listeners.change.push(callback),
    onPrefChange: (callback) => void listeners.preference.push(callback),
    addItem: ({ group, fields = {}, position } = {}) =>
      callTool("data_add_item", { collection, group, fields, position }),
    updateItem: (id, fields) => callTool("data_update_item", { id, fields }),
    moveItem: (id, group, position) => callTool("data_move_item", { id, group, position }),
    deleteItem: (id) => callTool("data_delete_item", { id }),
    refresh: () => inOrder(() => load().then(announce)).then(() => state),
    readCollection: (name) => readCollection(name),
    openLink: (url) => ask({ link: `${url}` }).then(({ ok }) => ({ ok })),
    callTool,
    pref,
    setPref,
    sendMessage,
  };

  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    // If this fails, the next status tries again.
    if (data?.status) inOrder(() => follow(data.status)).catch(() => {});
    if (data?.notice) notice(data.notice);
    const { resolve, reject } = waiting.get(data?.id) ?? {};
    if (waiting.delete(data?.id)) data.answer ? resolve(data.answer) : reject(new Error(data.failure));
  });
  if (snapshot) inOrder(() => follow(snapshot.status));
  setTimeout(() => parsed.then(() => isReady || announce()), LONGEST_START);
  parent.postMessage({ started: true }, "*");
})();
