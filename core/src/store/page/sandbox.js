// Runs before an app in a frame without an origin, and emulates the features that such a frame lacks.
(() => {
  const tell = (message) => parent.postMessage(message, "*");

  // In characters of JSON. The page around the frame may have less.
  let room = Number(document.documentElement.dataset.room ?? 1 << 20);

  function storage(items, changed) {
    function set(key, value) {
      const size = (entries) => JSON.stringify([...entries]).length;
      const wanted = size(new Map(items).set(key, value));
      if (wanted > room && wanted > size(items)) {
        const full = new DOMException(
          `Setting the value of '${key}' exceeded the quota.`,
          "QuotaExceededError",
        );
        throw Object.assign(full, { stack: new Error(full.message).stack });
      }
      items.set(key, value);
      changed([key, value]);
    }
    const methods = {
      [Symbol.toStringTag]: "Storage",
      getItem: (key) => items.get(`${key}`) ?? null,
      setItem: (key, value) => set(`${key}`, `${value}`),
      removeItem: (key) => void (items.delete(`${key}`) && changed([`${key}`, null])),
      clear: () => [...items.keys()].forEach(methods.removeItem),
      key: (index) => [...items.keys()][index] ?? null,
      get length() {
        return items.size;
      },
    };
    return new Proxy(Object.create(Storage.prototype), {
      get: (_, key) => (key in methods ? methods[key] : items.get(key)),
      set: (_, key, value) => methods.setItem(key, value) ?? true,
      deleteProperty: (_, key) => methods.removeItem(key) ?? true,
      has: (_, key) => key in methods || items.has(key),
      ownKeys: () => [...items.keys()],
      getOwnPropertyDescriptor: (_, key) =>
        items.has(key)
          ? { value: items.get(key), enumerable: true, configurable: true, writable: true }
          : undefined,
    });
  }

  // The frame's `name` survives a reload, and is how the parent page passes in the saved storage. The app gets
  // a separate `name`.
  const items = new Map();
  try {
    for (const [key, value] of JSON.parse(window.name)) items.set(key, value);
  } catch {}
  const setName = Object.getOwnPropertyDescriptor(window, "name").set.bind(window);
  Object.defineProperty(window, "name", { value: "", writable: true });
  const keep = (stored) => {
    setName(JSON.stringify([...items]));
    if (stored) tell({ stored });
  };
  // Another view of the same app has written, or another app has.
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data?.stored) {
      const [key, value] = data.stored;
      value === null ? items.delete(key) : items.set(key, value);
      keep();
    }
    room = data?.room ?? room;
  });
  Object.defineProperty(window, "localStorage", { value: storage(items, keep) });
  Object.defineProperty(window, "sessionStorage", { value: storage(new Map(), () => {}) });

  /** Acts as the browser would by default: after the last of the app's listeners, unless one prevents it. */
  function byDefault(type, act) {
    const follow = (event) => {
      const [path, done] = [event.composedPath(), new AbortController()];
      const atEnd = (seen) => {
        const isLast = seen === event && (event.cancelBubble || event.currentTarget === window);
        if (isLast && !event.defaultPrevented)
          act(event, (selector) => path.find((node) => node.matches?.(selector)));
      };
      for (const node of path) node.addEventListener(type, atEnd, { signal: done.signal });
      setTimeout(() => done.abort());
    };
    addEventListener(type, follow, true);
  }

  // A link must not replace the app. Where the host forbids a <base>, even "#x" would.
  byDefault("click", (event, within) => {
    const link = within("a[*|href], area[href]");
    const href = (link?.getAttribute("href") ?? link?.href?.baseVal)?.trim();
    if (href === undefined || /^javascript:/i.test(href)) return;
    event.preventDefault();
    if (href.startsWith("#")) location.href = `about:srcdoc${href}`;
    else tell({ link: href });
  });
  window.open = (url) => tell({ link: `${url}` }) ?? null;
  for (const method of ["pushState", "replaceState"]) {
    const own = history[method].bind(history);
    history[method] = (state, title, url) =>
      own(state, title, `${url}`.startsWith("#") ? `about:srcdoc${url}` : url);
  }

  // The policy does not stop a form that is sent to the page itself, which would reload it.
  byDefault("submit", (event) => {
    if ((event.submitter?.formMethod || event.target.getAttribute("method")) !== "dialog")
      event.preventDefault();
  });

  function submit(form, submitter = null) {
    if (!(form.noValidate || submitter?.formNoValidate || form.reportValidity())) return;
    const goesOn = form.dispatchEvent(
      new SubmitEvent("submit", { bubbles: true, cancelable: true, submitter }),
    );
    if (goesOn && (submitter?.formMethod || form.method) === "dialog")
      form.closest("dialog")?.close(submitter?.value);
  }

  // Where a frame further out forbids forms, not even their submit event fires.
  let formsWork = false;
  const probe = document.documentElement.appendChild(document.createElement("form"));
  probe.onsubmit = (event) => {
    formsWork = true;
    event.preventDefault();
  };
  probe.requestSubmit();
  probe.remove();
  if (!formsWork) {
    const submits = (control) => ["submit", "image"].includes(control?.type);
    HTMLFormElement.prototype.requestSubmit = function (submitter) {
      submit(this, submitter);
    };
    byDefault("click", (_, within) => {
      const button = within("button, input");
      if (submits(button) && button.form) submit(button.form, button);
    });
    // With a submit button, Enter clicks that.
    byDefault("keypress", ({ key }, within) => {
      const form = key === "Enter" && within("input")?.form;
      if (form && ![...form.elements].some(submits)) submit(form);
    });
  }
})();
