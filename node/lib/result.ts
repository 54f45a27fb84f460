import { encode } from "./encode.js";
import { refusing } from "./errors.js";
import type { AppliedEdit, DiffOptions, TextEdit, Unit } from "./generated.js";
import { native } from "./native.js";
import { type Change, sent } from "./packed.js";
import type { EditResult } from "./types.js";

/** From this many bytes, joining a text takes long enough for another thread to hash meanwhile. */
const LONG_TEXT = 1 << 20;

/** A result whose parts, but for the text, are worked out on first read. */
export class Result implements EditResult {
  readonly text: string;
  declare readonly applied: AppliedEdit[];
  declare readonly original_sha256: string;
  declare readonly result_sha256: string;
  readonly #change: Change;
  readonly #unit: Unit | null | undefined;
  #applied: AppliedEdit[] | undefined;
  #hashes: string | undefined;

  constructor(text: string, change: Change, unit?: Unit | null) {
    this.text = text;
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
    const json = encode(options);
    return refusing(() => native.diff(...sent(this.#change), json));
  }

  inverse(): TextEdit[] {
    return this.#spans(true);
  }

  mapOffset(offset: number): number {
    const json = encode({ offset, unit: this.#unit });
    return Number(refusing(() => native.mapOffset(...sent(this.#change), json)));
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { ...this };
  }

  #bothHashes(): string {
    const isLong = this.text.length * (this.#change.isWide ? 2 : 1) >= LONG_TEXT;
    // Reading a character makes V8 join the slices, as the caller's first use of the text would.
    this.#hashes ??= native.hashes(...sent(this.#change), isLong ? () => this.text.charCodeAt(0) : undefined);
    return this.#hashes;
  }

  #spans<T>(isInverse: boolean): T {
    return JSON.parse(native.spansInResult(isInverse, ...sent(this.#change), encode({ unit: this.#unit })));
  }
}
