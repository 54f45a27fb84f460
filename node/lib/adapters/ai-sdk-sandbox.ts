// A sandbox of the AI SDK as the `files` of a remote workspace.
import type { RemoteFiles } from "../types.js";
import { each, ifAbsolute, inFolder, millisecondsOf, quoted, type SandboxOptions } from "./sandboxes.js";

/** The part of the AI SDK's `Experimental_SandboxSession` that is used. */
export interface Sandbox {
  readBinaryFile(options: { path: string }): PromiseLike<Uint8Array | null>;
  writeBinaryFile(options: { path: string; content: Uint8Array }): PromiseLike<void>;
  run(options: {
    command: string;
    abortSignal?: AbortSignal;
  }): PromiseLike<{ exitCode: number; stdout: string; stderr: string }>;
}

type Files = Required<Pick<RemoteFiles, "read" | "write">> & {
  run(command: string): Promise<[number, string]>;
};

/** The files of a sandbox, for `Workspace.remote`. `posix: false` is for an emulated shell, such as just-bash. */
export function sandboxFiles(
  sandbox: Sandbox,
  options?: (SandboxOptions & { posix?: boolean }) | null,
): RemoteFiles {
  const root = options?.root ?? ".";
  const files: Files = {
    read: (paths) => each(paths, (path) => sandbox.readBinaryFile({ path: `${root}/${path}` })),
    write: (sent) =>
      each(Object.keys(sent), (path) =>
        sandbox.writeBinaryFile({ path: `${root}/${path}`, content: sent[path] }),
      ),
    async run(command) {
      const abortSignal = AbortSignal.timeout(millisecondsOf(options));
      const { exitCode, stdout, stderr } = await sandbox.run({
        command: inFolder(root, command),
        abortSignal,
      });
      return [exitCode, stdout + stderr];
    },
  };
  return { ...(options?.posix === false ? withoutScripts(files) : files), root: ifAbsolute(root) };
}

/** An emulated shell cannot run the core's scripts, but can list and remove. */
function withoutScripts({ read, write, run }: Files): RemoteFiles {
  async function output(command: string): Promise<string> {
    const [code, text] = await run(`${command} && echo end`);
    if (code !== 0 || !text.endsWith("end\n")) throw new Error(`the command failed: ${text.slice(-300)}`);
    return text.slice(0, -4);
  }

  /** Each name is tested from the top, so that no link is followed. */
  async function isFile(path: string): Promise<boolean> {
    const names = path.split("/").map((_, at, all) => quoted(`./${all.slice(0, at + 1).join("/")}`));
    const isLink = names.map((name) => `[ -L ${name} ]`).join(" || ");
    const kind = await output(
      `if ${isLink}; then echo link; elif [ -f ${names.at(-1)} ]; then echo file; fi`,
    );
    if (kind === "link\n")
      throw new Error(`${JSON.stringify(path)} leads through a symbolic link, which is not followed`);
    return kind === "file\n";
  }

  return {
    read: (paths) =>
      each(paths, async (path) => ((await isFile(path)) ? [...(await read([path]))][0] : null)),
    write,
    remove: (paths) => output(`rm ${paths.map((path) => quoted(`./${path}`)).join(" ")}`),
    async list(folder) {
      const start = folder ? quoted(`./${folder}`) : ".";
      const listed = await output(
        `if [ -d ${start} ] && [ ! -L ${start} ]; then find ${start} -type f -exec stat -c '%s %n//' {} +; fi`,
      );
      return Array.from(
        listed.matchAll(/(\d+) (.*?)\/\/\n/gs),
        ([, size, path]) => [path, Number(size)] as const,
      );
    },
  };
}
