// A workspace as the back end of deepagents' file tools.

import { GuardedEditsError, NotFoundError } from "../errors.js";
import type { FileSummary, ToolReply } from "../generated.js";
import { type ToolAnswerOf, Toolbox } from "../toolbox.js";
import { Workspace } from "../workspace.js";
import { type ApprovalOptions, type Approve, approveIn } from "./approval.js";
import { type Config, Step } from "./graph.js";
import { type Files, toolboxOf } from "./shared.js";

export type { ApprovalOptions, Approve, ProposalSummary } from "./approval.js";

type Result<T> = Promise<Partial<T> & { error?: string }>;
type FileInfo = { path: string; is_dir: boolean; size?: number };
type Failure = "file_not_found" | "permission_denied" | "invalid_path";

type Runs = { getStore(): { extra?: Record<symbol, Config | undefined> } | undefined };

const TOOLS = ["read_file", "edit_file", "write_file", "delete_file"];
/** deepagents' own names for the tools that use a back end. */
const WRITING = ["write_file", "edit_file", "delete"];
const USING = [...WRITING, "read_file", "ls", "glob", "grep"];
/** Where deepagents itself puts long results and old messages. */
const PUT_ASIDE = /(^|\/)(large_tool_results|conversation_history)\/[^/]+$/;

/** LangChain shares the running step's config under these symbols, so that every copy of it sees the same. */
function currentStep(): Step {
  const runs = (globalThis as Record<symbol, Runs | undefined>)[Symbol.for("ls:tracing_async_local_storage")];
  return new Step(runs?.getStore()?.extra?.[Symbol.for("lc:child_config")] ?? {}, USING);
}

/** A back end can tell the model of a person's choice or note only as an error. */
function errorIn({ text, is_error, data }: ToolReply): { error: string } | undefined {
  return is_error ? { error: `Error: ${text}` } : "review" in data ? { error: text } : undefined;
}

const inside = (path?: string | null) => path?.replace(/^\/+|\/+$/g, "") || ".";
const info = ({ path, size }: FileSummary): FileInfo => ({ path: `/${path}`, is_dir: false, size });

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

function failureOf(thrown: unknown): Failure {
  if (thrown instanceof NotFoundError) return "file_not_found";
  return thrown instanceof GuardedEditsError && thrown.reason === "path_refused"
    ? "invalid_path"
    : "permission_denied";
}

/** For `createDeepAgent({ backend: new WorkspaceBackend(root) })`. The model knows the root as `/`. It holds only text. */
export class WorkspaceBackend {
  readonly #given: () => Promise<Toolbox>;
  readonly #approve: Approve;
  #own?: Toolbox;

  /** `approve` is as in the LangChain adapter. */
  constructor(files: Files, options?: ApprovalOptions | null) {
    this.#given = toolboxOf(files, ...TOOLS);
    this.#approve = approveIn(options);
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
    const lines = { path: inside(path), start_line: offset + 1, end_line: offset + Math.max(limit, 1) };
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
    return this.#query(async (workspace) => {
      const own = await workspace.listFiles({
        path: inside(path),
        recursive: false,
        ignored: true,
      });
      const files = [
        ...own.files.map(info),
        ...(own.links ?? []).map((link) => ({ path: `/${link}`, is_dir: false })),
        ...(own.folders ?? []).map((folder) => ({ path: `/${folder}/`, is_dir: true })),
      ];
      return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)) };
    });
  }

  /** As in deepagents' own back ends, a pattern is of whole paths from `path`, so `*.py` takes no folder's files. */
  glob(pattern: string, path?: string): Result<{ files: FileInfo[] }> {
    return this.#query(async (workspace) => {
      const [folder, shape] = [inside(path), globPattern(pattern.replace(/^\.?\//, ""))];
      const glob = pattern.match(/\.\w+$/)?.[0].replace(".", "*.");
      const { files } = await workspace.listFiles({ path: folder, glob, ignored: true });
      const from = folder === "." ? 0 : folder.length + 1;
      return { files: files.filter((file) => shape.test(file.path.slice(from))).map(info) };
    });
  }

  grep(
    query: string,
    path?: string | null,
    glob?: string | null,
    maxCount?: number | null,
  ): Result<{ matches: { path: string; line: number; text: string }[]; truncated: boolean }> {
    return this.#query(async (workspace) => {
      const { matches } = await workspace.searchFiles({
        query,
        path: inside(path),
        glob,
        limit: 2 ** 31,
      });
      const places = matches.filter(
        ({ path, line }, at) => path !== matches[at - 1]?.path || line !== matches[at - 1]?.line,
      );
      const kept = places.slice(0, maxCount ?? undefined);
      // A match's context is cut where its line is long.
      const lines = new Map<string, string[]>();
      for (const file of new Set(kept.map((place) => place.path)))
        lines.set(file, (await workspace.readFile({ path: file })).text.split(/\r\n|\r|\n/));
      return {
        matches: kept.map(({ path, line }) => ({
          path: `/${path}`,
          line,
          text: lines.get(path)?.[line - 1] ?? "",
        })),
        truncated: places.length > kept.length,
      };
    });
  }

  readRaw(
    path: string,
  ): Result<{ data: Record<"content" | "mimeType" | "created_at" | "modified_at", string> }> {
    return this.#query(async (workspace) => {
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
    return (await this.#given()).options.workspace as Workspace;
  }

  async #write(tool: string, path: string, more: object): Promise<ToolReply> {
    const step = currentStep();
    const isPutAside = !WRITING.includes(step.tool ?? "write_file") && PUT_ASIDE.test(path);
    const approve = step.runsTools && !isPutAside && this.#approve;
    const interrupt = approve ? (await import("@langchain/langgraph")).interrupt : undefined;
    return step.reply(await this.#toolbox(), tool, { path: inside(path), ...more }, approve, interrupt);
  }

  async #query<T>(query: (workspace: Workspace) => Promise<T>): Result<T> {
    try {
      const policy = {
        allow_secrets: (await this.#given()).options.allow_secrets ?? [],
        follow_links: false,
      };
      const workspace = Workspace.forModel(await this.#workspace(), policy);
      return { ...(await currentStep().inOrder(() => query(workspace))), error: undefined };
    } catch (thrown) {
      if (thrown instanceof GuardedEditsError) return { error: thrown.message } as Awaited<Result<T>>;
      throw thrown;
    }
  }
}
