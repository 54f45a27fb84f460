// A workspace as the back end of deepagents' file tools.
import { type Files, toolboxOf } from "./adapting.js";
import { GuardedEditsError, NotFoundError } from "./errors.js";
import type { FileSummary } from "./generated.js";
import type { Toolbox } from "./toolbox.js";
import type { Workspace } from "./workspace.js";

type Result<T> = Promise<Partial<T> & { error?: string }>;
type FileInfo = { path: string; is_dir: boolean; size?: number };
type Failure = "file_not_found" | "permission_denied" | "invalid_path";

const inside = (path?: string | null) => path?.replace(/^\/+|\/+$/g, "") || ".";
const info = ({ path, size }: FileSummary): FileInfo => ({ path: `/${path}`, is_dir: false, size });

function failureOf(thrown: unknown): Failure {
  if (thrown instanceof NotFoundError) return "file_not_found";
  return thrown instanceof GuardedEditsError && thrown.reason === "path_refused"
    ? "invalid_path"
    : "permission_denied";
}

/** For `createDeepAgent({ backend: new WorkspaceBackend(root) })`. The model knows the root as `/`. It holds only text. */
export class WorkspaceBackend {
  readonly #toolbox: () => Promise<Toolbox>;

  constructor(files: Files) {
    this.#toolbox = toolboxOf(files, "read_file", "edit_file", "write_file", "delete_file");
  }

  async read(
    path: string,
    offset = 0,
    limit = 500,
  ): Result<
    { content: string; mimeType: string } & Record<
      "totalLines" | "startLine" | "endLine" | "nextOffset",
      number
    >
  > {
    const lines = { path: inside(path), start_line: offset + 1, end_line: offset + Math.max(limit, 1) };
    const seen = await (await this.#toolbox()).call("read_file", lines);
    if (!seen.ok) return { error: seen.note };
    const { start_line: startLine, end_line: endLine, total_lines: totalLines } = seen;
    const window = totalLines > 0 && {
      startLine,
      endLine,
      totalLines,
      nextOffset: endLine < totalLines ? endLine : undefined,
    };
    const cut =
      seen.truncated && !/[\r\n]$/.test(seen.text) ? " [The rest of this line is too long to show.]" : "";
    return { content: seen.text.replace(/\r\n?/g, "\n") + cut, mimeType: "text/plain", ...window };
  }

  async edit(
    path: string,
    old_string: string,
    new_string: string,
    replace_all = false,
  ): Result<{ path: string; occurrences: number }> {
    // A reply does not say how many places it changed, and a dry run's data does.
    const trial = { path: inside(path), old_string, new_string, replace_all, dry_run: true };
    const tried = replace_all ? await (await this.#toolbox()).call("edit_file", trial) : undefined;
    const made = await this.#change("edit_file", path, { old_string, new_string, replace_all });
    return made.error ? made : { ...made, occurrences: tried?.ok ? tried.replaced : 1 };
  }

  write(path: string, text: string): Result<{ path: string }> {
    return this.#change("write_file", path, { text });
  }

  delete(path: string): Result<{ path: string }> {
    return this.#change("delete_file", path, { recursive: true });
  }

  ls(path: string): Result<{ files: FileInfo[] }> {
    return this.#look(async (workspace) => {
      const entries = (await workspace.listFiles({ path: inside(path) })).files.map((file) => {
        const end = file.path.indexOf("/", inside(path) === "." ? 0 : inside(path).length + 1);
        return end < 0 ? info(file) : { path: `/${file.path.slice(0, end + 1)}`, is_dir: true };
      });
      return { files: entries.filter((entry, at) => entry.path !== entries[at - 1]?.path) };
    });
  }

  glob(glob: string, path?: string): Result<{ files: FileInfo[] }> {
    return this.#look(async (workspace) => ({
      files: (await workspace.listFiles({ path: inside(path), glob })).files.map(info),
    }));
  }

  grep(
    query: string,
    path?: string | null,
    glob?: string | null,
    maxCount?: number | null,
  ): Result<{ matches: { path: string; line: number; text: string }[]; truncated: boolean }> {
    return this.#look(async (workspace) => {
      const { total, matches } = await workspace.searchFiles({
        query,
        path: inside(path),
        glob,
        limit: maxCount ?? 1000,
      });
      const lines = matches.filter(
        ({ path, line }, at) => path !== matches[at - 1]?.path || line !== matches[at - 1]?.line,
      );
      return {
        matches: lines.map(({ path, line, context }) => ({ path: `/${path}`, line, text: context })),
        truncated: total > matches.length,
      };
    });
  }

  readRaw(
    path: string,
  ): Result<{ data: Record<"content" | "mimeType" | "created_at" | "modified_at", string> }> {
    return this.#look(async (workspace) => {
      const { text } = await workspace.readFile({ path: inside(path) });
      return { data: { content: text, mimeType: "text/plain", created_at: "", modified_at: "" } };
    });
  }

  /** The program's own writes, which replace files that the model has not read. */
  async uploadFiles(files: [string, Uint8Array][]): Promise<{ path: string; error: Failure | null }[]> {
    const [workspace, outcomes] = [await this.#workspace(), []] as [
      Workspace,
      { path: string; error: Failure | null }[],
    ];
    for (const [path, bytes] of files) {
      const upload = async () => {
        const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
        const there = await workspace.readFile({ path: inside(path), length: 0 }).catch(() => undefined);
        await workspace.writeFile({ path: inside(path), text, expected_sha256: there?.sha256 });
      };
      outcomes.push({ path, error: await upload().then(() => null, failureOf) });
    }
    return outcomes;
  }

  async downloadFiles(
    paths: string[],
  ): Promise<{ path: string; content: Uint8Array | null; error: Failure | null }[]> {
    const workspace = await this.#workspace();
    const download = (path: string) =>
      workspace.readFile({ path: inside(path) }).then(
        ({ text }) => ({ path, content: new TextEncoder().encode(text), error: null }),
        (thrown) => ({ path, content: null, error: failureOf(thrown) }),
      );
    return Promise.all(paths.map(download));
  }

  async #workspace(): Promise<Workspace> {
    return (await this.#toolbox()).workspace as Workspace;
  }

  async #change(tool: string, path: string, more: object): Result<{ path: string }> {
    const { text, is_error } = await (await this.#toolbox()).reply(tool, { path: inside(path), ...more });
    return is_error ? { error: `Error: ${text}` } : { path };
  }

  async #look<T>(look: (workspace: Workspace) => Promise<T>): Result<T> {
    try {
      return { ...(await look(await this.#workspace())), error: undefined };
    } catch (thrown) {
      if (thrown instanceof GuardedEditsError) return { error: thrown.message } as Awaited<Result<T>>;
      throw thrown;
    }
  }
}
