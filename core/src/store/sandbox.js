// Runs before an app in a frame without an origin, and stands in for what such a frame lacks.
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

  // The frame's name outlives a reload, and is how the page around it hands back what it has kept.
  let items = new Map();
  try {
    items = new Map(JSON.parse(window.name));
  } catch {}
  const keep = () => {
    const stored = JSON.stringify([...items]);
    window.name = stored;
    tell({ stored });
  };
  Object.defineProperty(window, "localStorage", { value: storage(items, keep) });
  Object.defineProperty(window, "sessionStorage", { value: storage(new Map(), () => {}) });

  /** Does what the browser would by default, once the app's own listeners have had their say. */
  function byDefault(type, action) {
    const later = (event) => {
      const act = action(event, event.composedPath()[0]);
      if (act) setTimeout(() => event.defaultPrevented || act());
    };
    addEventListener(type, later, true);
  }

  // A link to "#x" would lead to the address of the page around the frame. This runs after the app's listeners.
  const stayHere = (event) => {
    const hash = event.target.closest?.('a[href^="#"]')?.getAttribute("href");
    if (!hash || event.defaultPrevented) return;
    event.preventDefault();
    location.hash = hash;
  };
  addEventListener("click", stayHere);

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
    byDefault("click", (_, target) => {
      const button = target.closest?.("button, input");
      return submits(button) && button.form && (() => submit(button.form, button));
    });
    // With a submit button, Enter clicks that.
    byDefault("keydown", ({ key, isComposing }, { form, localName }) => {
      const isImplicit = key === "Enter" && !isComposing && localName === "input" && form;
      return isImplicit && ![...form.elements].some(submits) && (() => submit(form));
    });
  }

  const page = document.documentElement;
  new ResizeObserver(() => tell({ height: page.scrollHeight })).observe(page);
})();
