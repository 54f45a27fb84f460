// A sandbox session of the OpenAI Agents SDK as the `files` of a remote workspace.
import type { RemoteFiles } from "../types.js";
import { ifAbsolute, inFolder, millisecondsOf, type SandboxOptions, timedOut } from "./sandboxes.js";

/** The part of the SDK's `SandboxSession` that is used. */
export interface Session {
  state: { manifest: { root: string } };
  exec?(args: {
    cmd: string;
    login?: boolean;
    yieldTimeMs?: number;
  }): Promise<{ stdout: string; stderr: string; exitCode?: number | null }>;
}

/**
 * The files of a session's workspace, for `Workspace.remote`. The default `timeout` is the SDK's own 10 seconds, since
 * its local client keeps the process alive for that long after each command.
 */
export function sandboxFiles(session: Session, options?: SandboxOptions | null): RemoteFiles {
  const [root, exec] = [options?.root ?? ".", session.exec?.bind(session)];
  if (!exec)
    throw new TypeError("This session has no `exec`. Give `Workspace.remote` its provider's own methods.");
  return {
    root: ifAbsolute(root) ?? `${session.state.manifest.root}/${root}`,
    async run(command) {
      // A login shell's profile may change the folder.
      const { exitCode, stdout, stderr } = await exec({
        cmd: inFolder(root, command),
        login: false,
        yieldTimeMs: millisecondsOf({ timeout: options?.timeout ?? 10 }),
      });
      if (typeof exitCode !== "number") throw timedOut("the command is still running after `timeout`");
      return [exitCode, stdout + stderr];
    },
  };
}
