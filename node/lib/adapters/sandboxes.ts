// What the adapters for sandboxes share.

const MOST_AT_ONCE = 16;

export type SandboxOptions = {
  /** The root: absolute, or from the folder in which commands start, which is the default. */
  root?: string;
  /** The seconds that one command may take. Default: 120. */
  timeout?: number;
};

/** @internal */
export const millisecondsOf = (options?: SandboxOptions | null): number => 1000 * (options?.timeout ?? 120);

/** @internal */
export const ifAbsolute = (root: string): string | null => (root.startsWith("/") ? root : null);

/** @internal */
export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** @internal */
export function inFolder(folder: string, command: string): string {
  return `cd ${quoted(ifAbsolute(folder) ?? `./${folder}`)} && ${command}`;
}

/** @internal */
export function timedOut(message: string): Error {
  return Object.assign(new Error(message), { name: "TimeoutError" });
}

/** @internal Transfers files side by side. It fails only once all have ended, so that none lands after a rollback. */
export async function each<T>(paths: string[], transfer: (path: string) => PromiseLike<T>): Promise<T[]> {
  const [results, queue] = [[] as T[], paths.entries()];
  const work = async () => {
    for (const [at, path] of queue) results[at] = await transfer(path);
  };
  const workers = Array.from({ length: MOST_AT_ONCE }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);
  return results;
}
