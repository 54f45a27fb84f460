// Calls the core's methods by name, and throws its refusals as the package's classes.
import { refusing, translate } from "../errors.js";
import { encode } from "./encode.js";
import { type Argument, type Handle, type Json, native } from "./native.js";

/** Runs a method at once, and returns its data. */
export function call<T>(method: string, ...args: Argument[]): T {
  return JSON.parse(refusing(() => native.call(method, args)) as Json);
}

/** Runs a method at once, and returns the object that it makes. */
export function make(method: string, ...args: Argument[]): Handle {
  return refusing(() => native.call(method, args)) as Handle;
}

/** Runs a method off the event loop. */
export async function start<T extends Json | Handle = Json>(
  method: string,
  args: Argument[],
  writes = traits(method).writes,
): Promise<T> {
  try {
    return (await native.start(method, args, writes)) as T;
  } catch (thrown) {
    throw translate(thrown);
  }
}

/** What must be known of a method or a tool before it is called. */
export function traits(name: string): { writes: boolean; is_tool: boolean; replies_in_text: boolean } {
  return call("traits", encode(name));
}

/** Lets the core call a function, which may be asynchronous and must not throw. */
export function callback<Args extends unknown[]>(run: (...args: Args) => unknown): Handle {
  return native.callback(async (question, answer) => answer.give(encode(await run(...JSON.parse(question)))));
}

const handles = new WeakMap<object, Handle>();

/** The handle of a store or a workspace. Anything else is sent as it is, for the core to refuse. */
export function handleOf(owner: object | null | undefined): Argument {
  return (owner && handles.get(owner)) || encode(owner);
}

/** The calls to a store's or a workspace's handle, which closes only after them. */
export class Calls {
  constructor(
    readonly handle: Handle,
    readonly pending = new Set<Promise<unknown>>(),
  ) {}

  /** Makes this the handle of `owner`. */
  of(owner: object): this {
    handles.set(owner, this.handle);
    return this;
  }

  async call<T>(method: string, request: unknown, parse: (json: Json) => T = JSON.parse): Promise<T> {
    const reply = start(method, [this.handle, encode(request)]);
    this.pending.add(reply);
    try {
      return parse(await reply);
    } finally {
      this.pending.delete(reply);
    }
  }

  async close(method: string): Promise<void> {
    await Promise.allSettled(this.pending);
    await start(method, [this.handle]);
  }
}
