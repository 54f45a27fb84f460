// A ready `files` object for `Workspace.remote`.
import type { RemoteFiles } from "../types.js";
import { ifAbsolute, inFolder, millisecondsOf, type SandboxOptions, timedOut } from "./sandboxes.js";

/**
 * The files under `root` wherever a command prefix leads, such as `["ssh", host]` or `["docker", "exec", "-i", name]`.
 * The prefix must pass its standard input on. The other side needs only a POSIX shell and its utilities.
 */
export function commandFiles(
  prefix: readonly string[],
  root: string,
  options?: Pick<SandboxOptions, "timeout"> | null,
): RemoteFiles {
  if (!Array.isArray(prefix))
    throw new TypeError('The prefix must be a list of words, such as ["ssh", "host"].');
  const { spawn } = process.getBuiltinModule("node:child_process");
  const [[program, ...args], limit] = [[...prefix, "sh"], millisecondsOf(options)];
  const run = (command: string) =>
    new Promise<[number, Uint8Array]>((resolve, reject) => {
      const [child, output, errors] = [spawn(program, args), [] as Buffer[], [] as Buffer[]];
      const timer = setTimeout(() => {
        child.kill("SIGKILL");
        for (const stream of child.stdio) stream?.destroy();
        reject(timedOut(`no answer in ${limit / 1000} seconds`));
      }, limit);
      child.stdout.on("data", (chunk) => output.push(chunk));
      child.stderr.on("data", (chunk) => errors.push(chunk));
      child.on("error", reject).on("close", (code) => {
        clearTimeout(timer);
        resolve([code ?? 1, Buffer.concat([...output, ...errors])]);
      });
      // As input, the command is not split into words again, as ssh would do to an argument. If it is not read, the exit code says why.
      child.stdin.on("error", () => {}).end(`${inFolder(root, command)}\n`);
    });
  return { run, takes_long_commands: true, root: ifAbsolute(root) };
}
