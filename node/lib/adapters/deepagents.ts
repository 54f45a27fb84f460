// A workspace as the back end of deepagents' file tools.

import { GuardedEditsError, NotFoundError } from "../errors.js";
import type { FileSummary, ToolReply } from "../generated.js";
import { type ToolAnswerOf, Toolbox } from "../toolbox.js";
import type { WorkspaceOptions } from "../types.js";
import { Workspace } from "../workspace.js";
import { type ApprovalOptions, type Approve, approveIn } from "./approval.js";
import {
  type Downloaded,
  type Sandbox,
  type SandboxFiles,
  sandboxFiles,
  type Uploaded,
} from "./deepagents-sandbox.js";
import { type Config, Step } from "./graph.js";
import { type Files, once, toolboxOf } from "./shared.js";

export type { ApprovalOptions, Approve, ProposalSummary } from "./approval.js";
export { type Sandbox, type SandboxFiles, sandboxFiles } from "./deepagents-sandbox.js";

/** What a back end for a sandbox takes besides. */
export type SandboxBackendOptions = WorkspaceOptions & { root?: string; allow_secrets?: readonly string[] };

type Result<T> = Promise<Partial<T> & { error?: string }>;
type FileInfo = { path: string; is_dir: boolean; size?: number };

type Runs = { getStore(): { extra?: Record<symbol, Config | undefined> } | undefined };

const TOOLS = ["read_file", "edit_file", "write_file", "delete_file"];
/** deepagents' own names for the tools that use a back end. */
const WRITING = ["write_file", "edit_file", "delete"];
const USING = [...WRITING, "read_file", "ls", "glob", "grep"];
/** Where deepagents itself puts long results and old messages. */
const PUT_ASIDE = /(^|\/)(large_tool_results|conversation_history)\/[^/]+$/;
const PUT_ASIDE_FOLDER = /^\/(large_tool_results|conversation_history)(\/|$)/;

/** LangChain shares the running step's config under these symbols, so that every copy of it sees the same. */
function currentStep(): Step {
  const runs = (globalThis as Record<symbol, Runs | undefined>)[Symbol.for("ls:tracing_async_local_storage")];
  return new Step(runs?.getStore()?.extra?.[Symbol.for("lc:child_config")] ?? {}, USING);
}

/** A back end can tell the model of a person's choice or note only as an error. */
function errorIn({ text, is_error, data }: ToolReply): { error: string } | undefined {
  return is_error ? { error: `Error: ${text}` } : "review" in data ? { error: text } : undefined;
}

const trimmed = (path?: string | null) => path?.replace(/^\/+|\/+$/g, "") || ".";
const info = (root: string, { path, size }: FileSummary): FileInfo => ({
  path: root + path,
  is_dir: false,
  size,
});
const isSandbox = (files: unknown): files is Sandbox =>
  typeof (files as Sandbox | null)?.execute === "function";

/** The package has no dependencies, and deepagents does not export its matcher. */
function globPattern(glob: string): RegExp {
  const plain = (text: string) =>
    text.replace(/[^\w/]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const isBraced = glob.split("{").length === glob.split("}").length && /^[^}]*\{/.test(glob);
  let depth = 0;
  const source = glob.replace(/\*\*\/|\*+|\[[!^]?[\w.-]+\]|[^\w/]/g, (sign) => {
    if (sign.startsWith("*")) return sign === "**/" ? "(?:.*/)?" : sign === "**" ? ".*" : "[^/]*";
    if (sign.length > 1) {
      // A folder may be named `[id]`, and `[user-id]` is no class at all.
      const isClass = [...sign.matchAll(/(.)-(?=([^\]]))/g)].every(([, from = "", to = ""]) => from <= to);
      return `(?:${isClass ? `${sign.replace("[!", "[^")}|` : ""}${plain(sign)})`;
    }
    if (isBraced && (sign === "{" || (depth > 0 && "},".includes(sign)))) {
      depth += Number(sign === "{") - Number(sign === "}");
      return sign === "{" ? "(?:" : sign === "}" ? ")" : "|";
    }
    return sign === "?" ? "[^/]" : plain(sign);
  });
  return new RegExp(`^${source}${")".repeat(depth)}$`, "s");
}

function failureOf(thrown: unknown): Uploaded["error"] {
  if (thrown instanceof NotFoundError) return "file_not_found";
  return thrown instanceof GuardedEditsError && thrown.reason === "path_refused"
    ? "invalid_path"
    : "permission_denied";
}

/**
 * For `createDeepAgent({ backend: new WorkspaceBackend(root) })`. The model knows the root as `/`. It holds only text.
 * It also takes one of deepagents' sandboxes, and then keeps its `execute` and its paths.
 */
export class WorkspaceBackend {
  declare readonly id?: string;
  declare readonly execute?: Sandbox["execute"];
  readonly #given: () => Promise<Toolbox>;
  readonly #approve: Approve;
  /** `own` is for its transfers, which take any bytes, but know nothing of `deny`. */
  readonly #sandbox?: { own?: Sandbox; files: () => Promise<SandboxFiles> };
  #own?: Toolbox;

  /** `approve` is as in the LangChain adapter. */
  constructor(files: Files, options?: ApprovalOptions | null);
  constructor(sandbox: Sandbox, options?: (ApprovalOptions & SandboxBackendOptions) | null);
  constructor(given: Files | Sandbox, options?: (ApprovalOptions & SandboxBackendOptions) | null) {
    if (!isSandbox(given)) {
      this.#given = toolboxOf(given, ...TOOLS);
      this.#approve = approveIn(options);
      return;
    }
    const { approve, root, allow_secrets, ...others } = options ?? {};
    const files = once(() => sandboxFiles(given, { root }));
    this.#sandbox = { own: others.deny ? undefined : given, files };
    this.#given = once(
      async () =>
        new Toolbox({ workspace: Workspace.remote(await files(), others), tools: TOOLS, allow_secrets }),
    );
    this.#approve = approveIn({ approve });
    // deepagents goes by these two to decide whether to offer `execute`. A sandbox may get its id only once it has started.
    Object.defineProperties(this, {
      id: { get: () => given.id },
      execute: { value: given.execute.bind(given) },
    });
  }

  /** The root, as the model knows it. */
  async #root(): Promise<string> {
    return (await this.#sandbox?.files())?.address("") ?? "/";
  }

  /** In a sandbox any other absolute path stays as it is, to be refused: in the root, `execute` would not find that file. */
  async #inside(sent?: string | null): Promise<string> {
    const [files, path] = [await this.#sandbox?.files(), sent || "/"];
    const root = files && [`${files.root}/`, files.address("")].find((root) => `${path}/`.startsWith(root));
    if (root) return trimmed(path.slice(root.length));
    return !files || path === "/" || PUT_ASIDE_FOLDER.test(path) ? trimmed(path) : path;
  }

  async #toolbox(): Promise<Toolbox> {
    const { options } = await this.#given();
    // deepagents checks its `permissions` against the path as it is sent, which a link would get around.
    this.#own ??= new Toolbox({ ...options, store: null, tools: TOOLS, follow_links: false });
    return this.#own;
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
    const lines = {
      path: await this.#inside(path),
      start_line: offset + 1,
      end_line: offset + Math.max(limit, 1),
    };
    const reply = await currentStep().reply(await this.#toolbox(), "read_file", lines, false);
    const seen = reply.data as ToolAnswerOf<"read_file">;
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
    const reply = await this.#write("edit_file", path, { old_string, new_string, replace_all });
    return errorIn(reply) ?? { path, occurrences: (reply.data.ok && Number(reply.data.replaced)) || 1 };
  }

  async write(path: string, text: string): Result<{ path: string }> {
    return errorIn(await this.#write("write_file", path, { text })) ?? { path };
  }

  async delete(path: string): Result<{ path: string }> {
    return errorIn(await this.#write("delete_file", path, { recursive: true })) ?? { path };
  }

  ls(path: string): Result<{ files: FileInfo[] }> {
    return this.#query(async (workspace, root) => {
      const own = await workspace.listFiles({
        path: await this.#inside(path),
        recursive: false,
        ignored: true,
      });
      const files = [
        ...own.files.map((file) => info(root, file)),
        ...(own.links ?? []).map((link) => ({ path: root + link, is_dir: false })),
        ...(own.folders ?? []).map((folder) => ({ path: `${root}${folder}/`, is_dir: true })),
      ];
      return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)) };
    });
  }

  /** As in deepagents' own back ends, a pattern is of whole paths from `path`, so `*.py` takes no folder's files. */
  glob(pattern: string, path?: string): Result<{ files: FileInfo[] }> {
    return this.#query(async (workspace, root) => {
      const [folder, shape] = [await this.#inside(path), globPattern(pattern.replace(/^\.?\//, ""))];
      const glob = pattern.match(/\.\w+$/)?.[0].replace(".", "*.");
      const { files } = await workspace.listFiles({ path: folder, glob, ignored: true });
      const from = folder === "." ? 0 : folder.length + 1;
      return {
        files: files.filter((file) => shape.test(file.path.slice(from))).map((file) => info(root, file)),
      };
    });
  }

  grep(
    query: string,
    path?: string | null,
    glob?: string | null,
    maxCount?: number | null,
  ): Result<{ matches: { path: string; line: number; text: string }[]; truncated: boolean }> {
    return this.#query(async (workspace, root) => {
      // A match's context is cut where its line is long, so the match is the whole line.
      const line = `.*${query.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}.*`;
      const { matches } = await workspace.searchFiles({
        query: line,
        regex: true,
        path: await this.#inside(path),
        glob,
        limit: 2 ** 31,
      });
      const kept = matches.slice(0, maxCount ?? undefined);
      return {
        matches: kept.map(({ path, line, text }) => ({ path: root + path, line, text })),
        truncated: matches.length > kept.length,
      };
    });
  }

  readRaw(
    path: string,
  ): Result<{ data: Record<"content" | "mimeType" | "created_at" | "modified_at", string> }> {
    return this.#query(async (workspace) => {
      const { text } = await workspace.readFile({ path: await this.#inside(path) });
      return { data: { content: text, mimeType: "text/plain", created_at: "", modified_at: "" } };
    });
  }

  /** The program's own writes, which replace files that the model has not read. */
  async uploadFiles(files: [string, Uint8Array][]): Promise<Uploaded[]> {
    if (this.#sandbox?.own?.uploadFiles) {
      const addresses = await this.#addresses(files.map(([path]) => path));
      const results = await this.#sandbox.own.uploadFiles(
        files.map(([, bytes], at) => [addresses[at], bytes]),
      );
      return results.map((result, at) => ({ ...result, path: files[at][0] }));
    }
    const [workspace, outcomes] = [await this.#workspace(), [] as Uploaded[]];
    for (const [path, bytes] of files) {
      const upload = async () => {
        const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
        const there = await workspace
          .readFile({ path: await this.#inside(path), length: 0 })
          .catch(() => undefined);
        await workspace.writeFile({ path: await this.#inside(path), text, expected_sha256: there?.sha256 });
      };
      outcomes.push({ path, error: await upload().then(() => null, failureOf) });
    }
    return outcomes;
  }

  async downloadFiles(paths: string[]): Promise<Downloaded[]> {
    if (this.#sandbox?.own?.downloadFiles) {
      const results = await this.#sandbox.own.downloadFiles(await this.#addresses(paths));
      return results.map((result, at) => ({ ...result, path: paths[at] }));
    }
    const workspace = await this.#workspace();
    const download = async (path: string) =>
      workspace.readFile({ path: await this.#inside(path) }).then(
        ({ text }) => ({ path, content: new TextEncoder().encode(text), error: null }),
        (thrown) => ({ path, content: null, error: failureOf(thrown) }),
      );
    return Promise.all(paths.map(download));
  }

  async #addresses(paths: string[]): Promise<string[]> {
    const files = await this.#sandbox?.files();
    return Promise.all(paths.map(async (path) => files?.address(await this.#inside(path)) ?? path));
  }

  async #workspace(): Promise<Workspace> {
    return (await this.#given()).options.workspace as Workspace;
  }

  async #write(tool: string, path: string, more: object): Promise<ToolReply> {
    const step = currentStep();
    const isPutAside = !WRITING.includes(step.tool ?? "write_file") && PUT_ASIDE.test(path);
    const approve = step.runsTools && !isPutAside && this.#approve;
    const interrupt = approve ? (await import("@langchain/langgraph")).interrupt : undefined;
    return step.reply(
      await this.#toolbox(),
      tool,
      { path: await this.#inside(path), ...more },
      approve,
      interrupt,
    );
  }

  async #query<T>(query: (workspace: Workspace, root: string) => Promise<T>): Result<T> {
    try {
      const policy = {
        allow_secrets: (await this.#given()).options.allow_secrets ?? [],
        follow_links: false,
      };
      const workspace = Workspace.forModel(await this.#workspace(), policy);
      return {
        ...(await currentStep().inOrder(async () => query(workspace, await this.#root()))),
        error: undefined,
      };
    } catch (thrown) {
      if (thrown instanceof GuardedEditsError) return { error: thrown.message } as Awaited<Result<T>>;
      throw thrown;
    }
  }
}
