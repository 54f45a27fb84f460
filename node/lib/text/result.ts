import type { AppliedEdit, DiffOptions, TextEdit, Unit } from "../generated.js";
import { call } from "../host/calls.js";
import { encode, isWide as isWideText } from "../host/encode.js";
import { native } from "../host/native.js";
import type { EditResult } from "../types.js";
import { type Change, pack } from "./packed.js";

/** From this many bytes, joining a text takes long enough for another thread to hash meanwhile. */
const LONG_TEXT = 1 << 20;
/** With fewer characters than this for each span, it is quicker to copy the result than to pass the spans. */
const DENSE = 512;

/** A result whose parts, but for the text, are worked out on first read. */
export class Result implements EditResult {
  readonly text: string;
  declare readonly applied: AppliedEdit[];
  declare readonly original_sha256: string;
  declare readonly result_sha256: string;
  /** JavaScript can assign to `text`. */
  readonly #text: string;
  readonly #change: Change;
  readonly #unit: Unit | null | undefined;
  #applied: AppliedEdit[] | undefined;
  #hashes: string | undefined;

  constructor(text: string, change: Change, unit?: Unit | null) {
    this.text = text;
    this.#text = text;
    this.#change = change;
    this.#unit = unit;
    // Own and enumerable, so that JSON.stringify, spread and structuredClone see them.
    Object.defineProperty(this, "applied", Result.#lazy.applied);
    Object.defineProperty(this, "original_sha256", Result.#lazy.original);
    Object.defineProperty(this, "result_sha256", Result.#lazy.result);
  }

  static readonly #lazy = {
    applied: {
      enumerable: true,
      get(this: Result) {
        this.#applied ??= this.#call<AppliedEdit[]>("applied", { unit: this.#unit });
        return this.#applied;
      },
    },
    original: {
      enumerable: true,
      get(this: Result) {
        return this.#bothHashes().slice(0, 64);
      },
    },
    result: {
      enumerable: true,
      get(this: Result) {
        return this.#bothHashes().slice(64);
      },
    },
  };

  diff(options?: DiffOptions): string {
    return this.#call("diff", options);
  }

  inverse(): TextEdit[] {
    return this.#call("inverse", { unit: this.#unit });
  }

  mapOffset(offset: number): number {
    return this.#call("map_offset", { offset, unit: this.#unit });
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { ...this };
  }

  #bothHashes(): string {
    if (this.#hashes) return this.#hashes;
    const { original, isWide, spans, inserted } = this.#change;
    const isDense = original.length < (DENSE * spans.length) / 4;
    if (isDense && !isWide && !isWideText(this.#text))
      this.#hashes = native.hashesOfBoth?.(original, this.#text);
    if (this.#hashes) return this.#hashes;
    // Reading a character makes V8 join the slices, as the caller's first use of the text would.
    const meanwhile =
      this.#text.length * (isWide ? 2 : 1) >= LONG_TEXT ? () => this.#text.charCodeAt(0) : undefined;
    this.#hashes =
      native.hashes?.(original, isWide, pack(spans), inserted.join(""), meanwhile) ??
      this.#call<string>("hashes");
    return this.#hashes;
  }

  #call<T>(method: string, options?: unknown): T {
    const { original, isWide, spans, inserted } = this.#change;
    return call(method, [original, isWide], JSON.stringify([spans, inserted.join("")]), encode(options));
  }
}
