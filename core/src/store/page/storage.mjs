// An app's `localStorage`, kept in that of the page around its frame. Each key has an entry of its own, so that two
// views lose none of each other's.
const MOST_STORED = 1 << 20;

/** A host that gives this page no origin gives it no storage either. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {}
}

const keysFrom = (prefix) => (withStorage(Object.keys) ?? []).filter((key) => key.startsWith(prefix));

export class AppStorage {
  #prefix;
  #items = new Map();

  constructor(store, app) {
    const whole = `guarded-edits:${store}:${app}`;
    this.#prefix = `${whole}/`;
    for (const key of keysFrom(this.#prefix)) this.follow({ key, newValue: localStorage.getItem(key) });
    // Earlier releases kept all of an app's keys in one entry.
    const earlier = withStorage((storage) => JSON.parse(storage.getItem(whole)));
    if (earlier?.every(([key, value]) => this.#items.has(key) || this.set(key, value)))
      localStorage.removeItem(whole);
  }

  /** The apps of a store that have something here. */
  static apps(store) {
    const prefix = `guarded-edits:${store}:`;
    const names = keysFrom(prefix).map((key) => key.slice(prefix.length).split("/")[0]);
    return [...new Set(names)].filter((name) => !name.endsWith(":purged"));
  }

  /** Removes what apps stored before they were purged. `purges` has each one's version at that time. */
  static forgetPurged(store, purges) {
    for (const [app, version] of Object.entries(purges))
      withStorage((storage) => {
        const whole = `guarded-edits:${store}:${app}`;
        if (version <= Number(storage.getItem(`${whole}:purged`))) return;
        for (const key of [whole, ...keysFrom(`${whole}/`)]) storage.removeItem(key);
        storage.setItem(`${whole}:purged`, version);
      });
  }

  json() {
    return JSON.stringify([...this.#items]);
  }

  /** How many characters it can have in all, since every app shares this page's storage. */
  room() {
    const fits = (size) =>
      withStorage((storage) => [
        storage.setItem("guarded-edits", "€".repeat(size)),
        storage.removeItem("guarded-edits"),
      ]);
    let free = MOST_STORED;
    while (withStorage(Boolean) && free > 0 && !fits(free)) free >>= 1;
    return Math.min(MOST_STORED, free + this.json().length);
  }

  /** Takes a `storage` event, and returns its key and value if it is this app's. */
  follow({ key, newValue }) {
    if (!key?.startsWith(this.#prefix)) return;
    const own = key.slice(this.#prefix.length);
    newValue === null ? this.#items.delete(own) : this.#items.set(own, newValue);
    return [own, newValue];
  }

  /** Null removes the key. Says whether that was saved. */
  set(own, value) {
    const key = this.#prefix + own;
    const others = [...this.#items].reduce(
      (size, [name, text]) => size + (name === own ? 0 : name.length + text.length),
      0,
    );
    if (value !== null && others + own.length + value.length > MOST_STORED) return false;
    this.follow({ key, newValue: value });
    return (
      !withStorage(Boolean) ||
      Boolean(
        withStorage((storage) => [value === null ? storage.removeItem(key) : storage.setItem(key, value)]),
      )
    );
  }
}
