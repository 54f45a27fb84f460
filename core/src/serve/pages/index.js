// The page that lists the apps, runs one and shows its history. It is a client of /mcp like any other.
const find = (selector) => document.querySelector(selector);
const make = (name, properties) => Object.assign(document.createElement(name), properties);
const [form, TOKEN] = [find("form"), "guarded-edits-token"];

async function call(name, sent) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch("mcp", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: crypto.getRandomValues(new Uint32Array(1))[0],
      method: "tools/call",
      params: { name, arguments: sent },
    }),
  });
  form.hidden = response.status !== 401;
  const { result, error, note } = await response.json();
  if (!result) throw new Error(form.hidden ? (error?.message ?? note) : "Enter the server's token.");
  return result;
}

async function answerOf(name, sent) {
  const { structuredContent: answer } = await call(name, sent);
  if (!answer.ok) throw new Error(answer.note);
  return answer;
}

let shown;
const view = new View(find("main"), {
  name: "browser",
  openLink: (url) => !open(url, "_blank", "noopener,noreferrer"),
  async ask(request, { name, key }) {
    const { text } = (await call("app_view", { app: name, key, request })).content[0];
    const { version } = request.tool ? {} : JSON.parse(text);
    if (version !== undefined && version !== request.shown && name === shown)
      showHistory(name).catch(() => {});
    return text;
  },
});

async function showApps() {
  const links = [];
  for (let after; after !== null; ) {
    const { apps, total } = await answerOf("list_apps", { after });
    links.push(
      ...apps.map(({ name, description }) =>
        make("a", {
          href: `#${name}`,
          textContent: name,
          title: description,
          ariaCurrent: name === shown ? "page" : null,
        }),
      ),
    );
    after = apps.length > 0 && links.length < total ? apps.at(-1).name : null;
  }
  find("#apps").replaceChildren(...(links.length > 0 ? links : ["There are none yet."]));
}

async function diffOf(name, version) {
  const answers = await Promise.all(
    ["ui", "manifest", "skill"].map((slot) =>
      answerOf("diff_app", { name, from_version: version - 1, to_version: version, slot }),
    ),
  );
  const lines = answers.flatMap(({ diff, note }) => [...diff.split("\n"), note ?? ""]).filter(Boolean);
  return lines.map((line) => make({ "+": "ins", "-": "del" }[line[0]] ?? "span", { textContent: line }));
}

function entryOf(name, { version, action, actor, updated_at }) {
  const [entry, diff] = [make("details"), make("pre")];
  const textContent = `Version ${version}: ${action}${actor ? ` by ${actor}` : ""}, ${new Date(updated_at).toLocaleString()}`;
  entry.append(make("summary", { textContent }), diff);
  const load = async () => (version === 1 ? ["This is the first version."] : diffOf(name, version));
  entry.addEventListener(
    "toggle",
    async () => diff.replaceChildren(...(await load().catch(({ message }) => [message]))),
    { once: true },
  );
  return entry;
}

async function showHistory(name, before) {
  const { history, truncated } = await answerOf("app_history", { name, before });
  if (name !== shown) return;
  const more = make("button", { textContent: "Earlier versions", hidden: !truncated });
  more.onclick = () => more.remove() ?? showHistory(name, history.at(-1).version);
  find("#history")[before ? "append" : "replaceChildren"](
    ...history.map((entry) => entryOf(name, entry)),
    more,
  );
  find("section").hidden = false;
}

async function showAll() {
  const name = location.hash.slice(1);
  [shown, document.title, find("section").hidden] = [name, name || "Apps", true];
  try {
    await showApps();
    const result = name && (await call("open_app", { name }));
    if (name !== shown) return;
    if (result._meta) view.open(result._meta["guarded-edits/app"]);
    else view.close(result.structuredContent?.note ?? "Choose an app.");
  } catch ({ message }) {
    return view.close(message);
  }
  // The server may not offer that tool.
  if (name) await showHistory(name).catch(() => {});
}

form.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(TOKEN, find("input").value.trim());
  form.reset();
  showAll();
};
addEventListener("hashchange", showAll);
showAll();
