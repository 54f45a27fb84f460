import { encode } from "./encode.js";
import { refusing } from "./errors.js";
import { type Change, native } from "./native.js";
import type { AppliedEdit, DiffOptions, EditResult, TextEdit, Unit } from "./types.js";

const SPAN = 16;
const [START, END, LENGTH, EDIT] = [0, 4, 8, 12];

function numberAt(spans: string, at: number): number {
  const low = spans.charCodeAt(at) | (spans.charCodeAt(at + 1) << 8);
  return low | (spans.charCodeAt(at + 2) << 16) | (spans.charCodeAt(at + 3) << 24);
}

/** The new text is joined here, from slices, so that V8 copies nothing until it is read. */
export class Result implements EditResult {
  readonly text: string;
  declare readonly applied: AppliedEdit[];
  declare readonly original_sha256: string;
  declare readonly result_sha256: string;
  readonly #change: Change;
  readonly #unit: Unit | null | undefined;
  #applied: AppliedEdit[] | undefined;
  #hashes: string | undefined;

  /** `news` is the new text run together, or each edit's own by its index. */
  constructor(original: string, isWide: boolean, spans: string, news: string | string[], unit?: Unit | null) {
    let [text, inserted, from, taken] = ["", "", 0, 0];
    for (let at = 0; at < spans.length; at += SPAN) {
      const length = numberAt(spans, at + LENGTH);
      const piece = typeof news === "string" ? news.slice(taken, taken + length) : news[numberAt(spans, at + EDIT)];
      text += original.slice(from, numberAt(spans, at + START)) + piece;
      inserted += piece;
      from = numberAt(spans, at + END);
      taken += length;
    }
    this.text = text + original.slice(from);
    this.#change = [original, isWide, spans, inserted];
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
        this.#applied ??= this.#spans(false);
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
    return refusing(() => native.diff(...this.#change, options === undefined ? undefined : encode(options)));
  }

  inverse(): TextEdit[] {
    return this.#spans(true);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { ...this };
  }

  #bothHashes(): string {
    this.#hashes ??= native.hashes(...this.#change);
    return this.#hashes;
  }

  #spans<T>(isInverse: boolean): T {
    return JSON.parse(native.spansInResult(isInverse, ...this.#change, encode({ unit: this.#unit })));
  }
}
