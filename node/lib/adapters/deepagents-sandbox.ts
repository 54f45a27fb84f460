// One of deepagents' sandboxes as the `files` of a remote workspace.
import type { RemoteFiles } from "../types.js";
import { inFolder, timedOut } from "./sandboxes.js";

type Eventually<T> = T | Promise<T>;
type Failure = "file_not_found" | "permission_denied" | "invalid_path" | "is_directory";
export type Uploaded = { path: string; error: Failure | null };
export type Downloaded = Uploaded & { content: Uint8Array | null };

/** The part of deepagents' sandbox protocol that is used. */
export interface Sandbox {
  readonly id: string;
  execute(command: string): Eventually<{ output: string; exitCode: number | null; truncated: boolean }>;
  uploadFiles?(files: [string, Uint8Array][]): Eventually<Uploaded[]>;
  downloadFiles?(paths: string[]): Eventually<Downloaded[]>;
}

export interface SandboxFiles extends RemoteFiles {
  root: string;
  /** The path by which the sandbox's own file methods know a file. */
  address(path: string): string;
}

/** What `timeout` exits with, and so what these back ends report. */
const TIMED_OUT = 124;
const PWD = 'printf "@%s\\n" "$PWD"';

function checked<T extends Uploaded>(results: T[], allowed?: Failure): T[] {
  const failed = results.find(({ error }) => error && error !== allowed);
  if (failed) throw new Error(`${failed.path}: ${failed.error}`);
  return results;
}

/** The files under `root` in a sandbox, for `Workspace.remote`. The default is the folder in which commands start. */
export async function sandboxFiles(
  sandbox: Sandbox,
  options?: { root?: string } | null,
): Promise<SandboxFiles> {
  const { output } = await sandbox.execute(`${PWD} && ${inFolder(options?.root ?? ".", PWD)}`);
  const [start, root] = output.match(/(?<=^@)\/.*/gm) ?? [];
  if (!start || !root) throw new Error(`The sandbox could not enter the root: ${output.trim()}`);
  if (root === "/")
    throw new Error('The root would be all of the sandbox. Name a folder, as in `root: "/workspace"`.');
  const isVirtual = Boolean((sandbox as { virtualMode?: boolean }).virtualMode);
  const address = (path: string) =>
    path.startsWith("/") ? path : `${root.slice(isVirtual ? start.length : 0)}/${path}`;
  const [upload, download] = [sandbox.uploadFiles?.bind(sandbox), sandbox.downloadFiles?.bind(sandbox)];
  return {
    root,
    address,
    async run(command) {
      const { exitCode, output } = await sandbox.execute(inFolder(root, command));
      if (exitCode === TIMED_OUT) throw timedOut(output);
      return [exitCode ?? 0, output];
    },
    write:
      upload &&
      (async (files) =>
        checked(await upload(Object.entries(files).map(([path, bytes]) => [address(path), bytes])))),
    // A virtual path cannot have two dots in a row, which a file's name can.
    read:
      download && !isVirtual
        ? async (paths) =>
            checked(await download(paths.map(address)), "file_not_found").map(({ content }) => content)
        : undefined,
  };
}
