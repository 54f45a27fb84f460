// Runs before an app in a frame without an origin, and emulates the features that such a frame lacks.
(() => {
  const tell = (message) => parent.postMessage(message, "*");

  function storage(items, changed) {
    const methods = {
      [Symbol.toStringTag]: "Storage",
      getItem: (key) => items.get(`${key}`) ?? null,
      setItem: (key, value) => changed(items.set(`${key}`, `${value}`)),
      removeItem: (key) => changed(items.delete(`${key}`)),
      clear: () => changed(items.clear()),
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
  const load = (stored) => {
    try {
      const entries = new Map(JSON.parse(stored));
      items.clear();
      for (const [key, value] of entries) items.set(key, value);
    } catch {}
  };
  load(window.name);
  const setName = Object.getOwnPropertyDescriptor(window, "name").set.bind(window);
  Object.defineProperty(window, "name", { value: "", writable: true });
  const keep = () => {
    const stored = JSON.stringify([...items]);
    setName(stored);
    tell({ stored });
  };
  // Another view of the same app has written.
  addEventListener("message", ({ source, data }) => source === parent && load(data?.stored));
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

  // Where the host forbids a <base>, "#x" would lead to the address of the page around the frame.
  byDefault("click", (event, within) => {
    const hash = within('a[href^="#"]')?.getAttribute("href");
    if (!hash) return;
    event.preventDefault();
    location.href = `about:srcdoc${hash}`;
  });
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

  const page = document.documentElement;
  new ResizeObserver(() => tell({ height: page.scrollHeight })).observe(page);
})();
