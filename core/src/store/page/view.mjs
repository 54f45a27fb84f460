// Shows an app in a sandboxed frame, answers its requests, and keeps it up to date. Nothing that the app sends is trusted.
const HEIGHTS = { first: 320, least: 80, most: 10_000 };
const [POLL_INTERVAL, LONGEST_ANSWER] = [800, 10_000];
const MOST_ERRORS = 10;

/**
 * `host` has a `name`, and any of: `ask(request)`, which gives the server's answer as JSON text; `openLink(url)`;
 * `sendMessage(text)`; `report(text)`, for the model; and `resize(height)`.
 */
export class View {
  #holder;
  #host;
  #opened;
  #frame;
  #storage;
  #last = Promise.resolve();
  #context = {};
  #errors = new Map();
  #unsent = [];
  #timer;

  constructor(holder, host) {
    [this.#holder, this.#host] = [holder, host];
    addEventListener(
      "message",
      ({ source, data }) => source && source === this.#frame?.contentWindow && this.#fromApp(data ?? {}),
    );
    addEventListener("storage", (event) => {
      const stored = this.#storage?.follow(event);
      if (stored) this.#tell({ stored });
    });
  }

  /** Starts from what the server gave for `open_app`. */
  open(opened) {
    this.close();
    AppStorage.forgetPurged(opened.store, opened.purges);
    [this.#opened, this.#storage] = [opened, new AppStorage(opened.store, opened.name)];
    this.#show();
    if (this.#host.ask) this.#poll(opened, true);
  }

  /** Resolves once the app's last writes have been made. */
  close(note = "") {
    clearTimeout(this.#timer);
    this.#opened = undefined;
    this.#say(note);
    return this.#last;
  }

  /** `theme` is "light" or "dark", and `variables` are CSS properties. */
  setContext(context) {
    this.#context = context;
    if (this.#frame && !this.#isPlain) this.#frame.style.colorScheme = context.theme ?? "";
    this.#tell({ context });
  }

  get #isPlain() {
    return this.#opened.page.startsWith("<!doctype html><html data-plain='true'");
  }

  #tell(message) {
    this.#frame?.contentWindow?.postMessage(message, "*");
  }

  #say(textContent) {
    this.#frame = undefined;
    this.#holder.replaceChildren(Object.assign(document.createElement("p"), { role: "status", textContent }));
    this.#host.resize?.(this.#holder.offsetHeight);
  }

  #show() {
    const { name, page, note } = this.#opened;
    if (this.#errors.size > 0)
      this.#host.report?.(`The app "${name}" has been reloaded, and has no errors so far.`);
    [this.#errors, this.#unsent] = [new Map(), []];
    if (!page) return this.#say(note);
    const [height, frame] = [this.#frame?.offsetHeight, document.createElement("iframe")];
    const theme = { light: 'data-theme="light"', dark: 'data-theme="dark"' }[this.#context.theme] ?? "";
    frame.sandbox = "allow-scripts allow-forms";
    frame.allow = "clipboard-write *";
    frame.referrerPolicy = "no-referrer";
    frame.title = name;
    frame.name = this.#storage.json();
    frame.style.cssText = this.#isPlain
      ? "background:#fff;color-scheme:light"
      : `color-scheme:${theme ? this.#context.theme : "light dark"}`;
    frame.srcdoc = page.replace(
      "<html",
      `<html data-host="${this.#host.name}" data-room="${this.#storage.room()}" ${theme}`,
    );
    this.#frame = frame;
    this.#holder.replaceChildren(frame);
    this.#resize(height);
  }

  #resize(wanted) {
    const height = Math.min(
      Math.max(wanted || HEIGHTS.first, HEIGHTS.least),
      this.#context.maxHeight ?? HEIGHTS.most,
    );
    this.#frame.style.height = `${height}px`;
    this.#host.resize?.(height);
  }

  /** Requests go one at a time, and go on after their frame is gone, so that no write is lost or overtaken. */
  async #ask(request, opened = this.#opened) {
    if (!this.#host.ask)
      return { ok: false, reason: "not_allowed", note: "This host does not let an app reach its data." };
    const answer = this.#last.then(
      () =>
        new Promise((resolve, reject) => {
          const timer = setTimeout(() => reject(new Error("The server did not answer.")), LONGEST_ANSWER);
          this.#host
            .ask(request, opened)
            .then(resolve, reject)
            .finally(() => clearTimeout(timer));
        }),
    );
    this.#last = answer.catch(() => {});
    return JSON.parse(await answer);
  }

  async #poll(opened, isFirst = false) {
    const [errors, stored] = [this.#unsent.slice(), isFirst ? AppStorage.apps(opened.store) : []];
    const request = {
      shown: opened.version,
      version: opened.pinned,
      collection: opened.chosen,
      errors,
      stored,
    };
    const isWanted = !document.hidden || isFirst || errors.length > 0;
    const status = isWanted && (await this.#ask(request).catch(() => null));
    if (this.#opened !== opened) return;
    if (status?.ok) {
      this.#unsent.splice(0, errors.length);
      AppStorage.forgetPurged(opened.store, status.purges);
      const isPurged = status.purges[opened.name] > (opened.purges[opened.name] ?? 0);
      const isNew = status.version !== opened.version;
      Object.assign(opened, status, { page: isNew ? status.page : opened.page });
      if (isPurged) this.#storage = new AppStorage(opened.store, opened.name);
      if (isNew || isPurged) this.#show();
      else this.#tell({ status: opened.status });
    }
    this.#timer = setTimeout(() => this.#poll(opened, isFirst && !status?.ok), POLL_INTERVAL);
  }

  #fromApp({ started, height, stored, error, link, id, request }) {
    if (started) this.#tell({ context: this.#context, status: this.#opened.status });
    if (Number.isFinite(height)) this.#resize(height);
    if (Array.isArray(stored)) this.#store(stored);
    if (error) this.#noteError(error);
    if (link) this.#answer({ link }).catch(() => {});
    if (typeof request !== "string") return;
    const app = this.#frame.contentWindow;
    const answering = async () => this.#answer(JSON.parse(request));
    answering().then(
      (answer) => app.postMessage({ id, answer }, "*"),
      (failure) => app.postMessage({ id, failure: `${failure?.message}` }, "*"),
    );
  }

  async #answer({ tool, arguments: sent, link, message }) {
    if (tool !== undefined) return this.#ask({ tool: `${tool}`, arguments: sent ?? {} });
    // Only after a click or a key, since either can carry the app's data away.
    const act =
      link === undefined ? this.#host.sendMessage : /^(https?|mailto):/i.test(link) && this.#host.openLink;
    return { ok: Boolean(act && navigator.userActivation?.isActive && (await act(`${link ?? message}`))) };
  }

  #store([key, value]) {
    if (this.#storage.set(`${key}`, value === null ? null : `${value}`)) return;
    // Another app has taken the room that this one was promised.
    const message = "The browser's storage is full, so the last change to localStorage was not saved.";
    this.#tell({ notice: message, room: this.#storage.room() });
    this.#noteError({ message });
  }

  #noteError({ message, line, column }) {
    const [text, place] = [
      `${message}`.slice(0, 500).toWellFormed(),
      (number) => (Number.isSafeInteger(number) && number > 0 ? number : undefined),
    ];
    const error = { message: text, line: place(line), column: place(column) };
    const described = `${error.line ? `Line ${error.line}: ` : ""}${JSON.stringify(text)}`;
    if (this.#errors.has(described) || this.#errors.size >= MOST_ERRORS) return;
    this.#errors.set(described, error);
    this.#unsent.push(error);
    const { name, version } = this.#opened;
    this.#host.report?.(
      [
        `The app "${name}", at version ${version}, has uncaught errors. Lines are those of its ui.`,
        ...this.#errors.keys(),
      ].join("\n"),
    );
  }
}
