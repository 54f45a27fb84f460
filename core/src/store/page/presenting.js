// Runs before an app. It takes the host's theme, and tells the page around the frame of its height, links and errors.
(() => {
  const { lines, stage } = JSON.parse(document.currentScript.dataset.settings);
  const page = document.documentElement;
  const tell = (message) => parent.postMessage(message, "*");

  // It comes before the app's own styles, so those win.
  const { sheet } = document.head.appendChild(document.createElement("style"));
  const { style } = sheet.cssRules[sheet.insertRule(":root {}")];
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.context) return;
    if (data.context.theme) page.dataset.theme = data.context.theme;
    style.cssText = "";
    for (const [name, value] of Object.entries(data.context.variables ?? {}))
      if (name.startsWith("--") && value) style.setProperty(name, value);
  });
  // This is before the module scripts run.
  document.addEventListener(
    "readystatechange",
    () => typeof stage === "string" && document.body?.classList.add(`stage-${stage}`),
    { once: true },
  );

  function report(message, error, own = []) {
    const frames = Array.from(`${error?.stack}`.matchAll(/about:srcdoc[^\s:]*:(\d+):(\d+)/g), (match) =>
      match.slice(1).map(Number),
    );
    const [line, column] = [own, ...frames].find(([line]) => line > lines) ?? [];
    tell({ error: { message, line: line && line - lines, column } });
  }
  addEventListener("error", ({ message, error, filename, lineno, colno }) => {
    if (message && !message.startsWith("ResizeObserver"))
      report(message, error, filename.startsWith("about:") ? [lineno, colno] : []);
  });
  addEventListener("unhandledrejection", ({ reason }) =>
    report(
      `Uncaught (in promise) ${reason?.message ? `${reason.name ?? "Error"}: ${reason.message}` : String(reason)}`,
      reason,
    ),
  );
  addEventListener("securitypolicyviolation", ({ blockedURI, lineNumber, columnNumber }) => {
    if (/^(http|ws)/.test(blockedURI))
      report(`${blockedURI} was blocked: an app has no network`, null, [lineNumber, columnNumber]);
  });

  /** Where the content ends, even in a body that is stretched to the frame. */
  function contentHeight() {
    const bottomOf = (node) => {
      if (node instanceof Element) {
        const { position, display, marginBottom } = getComputedStyle(node);
        if (position === "fixed" || display === "none") return 0;
        if (display !== "contents")
          return node.getBoundingClientRect().bottom + scrollY + Number.parseFloat(marginBottom);
      }
      const range = new Range();
      range.selectNodeContents(node);
      return range.getClientRects().length && range.getBoundingClientRect().bottom + scrollY;
    };
    const { paddingBottom, marginBottom } = getComputedStyle(document.body);
    const bottom = [...document.body.childNodes].reduce(
      (most, node) => Math.max(most, bottomOf(node) || 0),
      0,
    );
    const [content, own] = [
      bottom + Number.parseFloat(paddingBottom) + Number.parseFloat(marginBottom),
      page.offsetHeight,
    ];
    return bottom && Math.ceil(own - content > 48 ? content : Math.max(own, content));
  }

  let [last, isDue] = [{}, false];
  function measure() {
    isDue = false;
    if (!document.body) return;
    const now = { height: contentHeight(), frame: innerHeight };
    // Content that is sized by the frame would make it grow without end. Once may be chance.
    const ratio = (now.height - last.height) / (now.frame - last.frame);
    const followsFrame =
      ratio >= 1 && Number.isFinite(ratio) && (Number.isInteger(ratio) || !last.hasChanged);
    now.follows = now.frame === last.frame ? last.follows : followsFrame;
    if (now.height !== last.height && !(followsFrame && last.follows)) tell({ height: now.height });
    last = now;
  }
  const soon = () => {
    if (!isDue) setTimeout(measure, 30);
    isDue = true;
  };
  addEventListener("resize", soon);
  for (const type of ["load", "transitionend", "animationend"]) addEventListener(type, soon, true);
  addEventListener("DOMContentLoaded", () => {
    new ResizeObserver(soon).observe(document.body);
    new MutationObserver(() => {
      last.hasChanged = true;
      soon();
    }).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
  });
})();
