import { encode } from "./encode.js";
import { translate } from "./errors.js";
import type { NativeHandle } from "./native.js";

/** @internal The calls to a store's or a workspace's handle, which closes only after them. */
export class Calls<Handle extends NativeHandle> {
  readonly #pending = new Set<Promise<unknown>>();

  constructor(readonly handle: Handle) {}

  async call<T>(method: string, request: unknown, parse: (json: string) => T = JSON.parse): Promise<T> {
    const reply = this.handle.call(method, encode(request));
    this.#pending.add(reply);
    try {
      return parse(await reply);
    } catch (thrown) {
      throw translate(thrown);
    } finally {
      this.#pending.delete(reply);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#pending);
    await this.handle.close();
  }
}
