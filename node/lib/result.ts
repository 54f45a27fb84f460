import { encode, isWide } from "./encode.js";
import { refusing } from "./errors.js";
import type { AppliedEdit, DiffOptions, TextEdit, Unit } from "./generated.js";
import { type Change, native } from "./native.js";
import { slice } from "./packed.js";
import type { EditResult } from "./types.js";

/** A result whose parts, but for the text, are worked out on first read. */
export class Result implements EditResult {
  readonly text: string;
  declare readonly applied: AppliedEdit[];
  declare readonly original_sha256: string;
  declare readonly result_sha256: string;
  readonly #original: string;
  readonly #unit: Unit | null | undefined;
  /** The core's change, or the call that will plan it. */
  #plan: Change | (() => Change);
  #applied: AppliedEdit[] | undefined;
  #hashes: string | undefined;

  constructor(original: string, text: string, plan: Change | (() => Change), unit?: Unit | null) {
    this.text = text;
    this.#original = original;
    this.#plan = plan;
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
    return refusing(() => native.diff(...this.#change(), encode(options)));
  }

  inverse(): TextEdit[] {
    return this.#spans(true);
  }

  mapOffset(offset: number): number {
    return Number(refusing(() => native.mapOffset(...this.#change(), encode({ offset, unit: this.#unit }))));
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { ...this };
  }

  #change(): Change {
    if (typeof this.#plan === "function") this.#plan = this.#plan();
    return this.#plan;
  }

  #bothHashes(): string {
    this.#hashes ??= native.hashes(
      this.#original,
      isWide(this.#original),
      this.text,
      isWide(this.text),
      slice,
    );
    return this.#hashes;
  }

  #spans<T>(isInverse: boolean): T {
    return JSON.parse(native.spansInResult(isInverse, ...this.#change(), encode({ unit: this.#unit })));
  }
}
