import { InvalidInputError } from "./errors.js";
import type {
  AddCellRequest,
  ApplyLspRequest,
  ApplyPatchRequest,
  ApplyRequest,
  ChangeDiff,
  ChangeHistory,
  ChangeReceipt,
  Checkpoint,
  CheckpointDiff,
  DeleteFileRequest,
  DiffChangeRequest,
  DiffSinceRequest,
  EditFileRequest,
  FileList,
  FileMatches,
  FileWindow,
  ListChangesRequest,
  ListFilesRequest,
  MoveFileRequest,
  MoveLinesRequest,
  Outline,
  OutlineFileRequest,
  PurgedHistory,
  PurgeHistoryRequest,
  ReadFileRequest,
  RemoveCellRequest,
  ReplaceInFilesRequest,
  RestoreRequest,
  SearchFilesRequest,
  TakeCheckpointRequest,
  UndoRequest,
  WriteFileRequest,
} from "./generated.js";
import { Calls, call, callback, make, start } from "./host/calls.js";
import { encode } from "./host/encode.js";
import type { Argument, Handle } from "./host/native.js";
import { answerOf, methodsOf } from "./host/remote-files.js";
import { replaceable } from "./text/read.js";
import type { Check, RemoteFiles, WorkspaceOptions } from "./types.js";

async function verdictOf(check: Check, ...file: Parameters<Check>): Promise<string | undefined> {
  try {
    const verdict: unknown = (await check(...file)) ?? "";
    return typeof verdict === "string"
      ? verdict || undefined
      : `it must return a message or nothing, not a ${typeof verdict}.`;
  } catch (thrown) {
    return thrown instanceof Error || typeof thrown === "string" ? String(thrown) : "it threw.";
  }
}

/** The arguments of a call that opens a workspace: the JSON, and then any callbacks. */
function opening(place: object, options?: WorkspaceOptions | null, ...files: Handle[]): Argument[] {
  const check = options?.check;
  if (typeof check !== "function") return [encode({ ...place, options }), ...files];
  const ask = callback(async (...file: Parameters<Check>) =>
    (await verdictOf(check, ...file))?.toWellFormed(),
  );
  return [encode({ ...place, options: { ...options, check: undefined } }), ...files, ask];
}

/**
 * The files under a root, changed many at once: whole or not at all, and with a history. Paths are
 * relative to the root, or absolute inside it. Every method runs off the event loop, except in WebAssembly.
 */
export class Workspace {
  readonly #calls: Calls;

  #isRemote = false;

  private constructor(calls: unknown) {
    if (!(calls instanceof Calls)) throw new TypeError("Open a workspace with `await Workspace.open(root)`.");
    this.#calls = calls.of(this);
  }

  /** Opens the folder at `root`, and recovers any change there that a crash interrupted. */
  static async open(root: string, options?: WorkspaceOptions | null): Promise<Workspace> {
    return new Workspace(new Calls(await start<Handle>("open_workspace", opening({ root }, options))));
  }

  /** A workspace with no disk, which starts with these paths and texts and follows the same rules. */
  static inMemory(files?: Readonly<Record<string, string>>, options?: WorkspaceOptions | null): Workspace {
    return new Workspace(new Calls(make("workspace_in_memory", ...opening({ files }, options))));
  }

  /** A workspace whose files are elsewhere, such as in a sandbox. The history is in `state_dir`, or else in memory. */
  static remote(files: RemoteFiles, options?: WorkspaceOptions | null): Workspace {
    const ask = callback(answerOf.bind(undefined, files));
    const workspace = new Workspace(
      new Calls(make("remote_workspace", ...opening({ files: methodsOf(files) }, options, ask))),
    );
    workspace.#isRemote = true;
    return workspace;
  }

  /** @internal The same files as a toolbox with these options shows them. */
  static forModel(workspace: Workspace, options: object): Workspace {
    const { handle, pending } = workspace.#calls;
    return new Workspace(new Calls(make("for_model", handle, encode(options)), pending));
  }

  /** The root, absolute and with links followed; null if it is not on this machine. */
  get root(): string | null {
    const bytes = call<number[] | null>("root", this.#calls.handle);
    return bytes && new TextDecoder().decode(Uint8Array.from(bytes));
  }

  /** Every text of a workspace in memory, by its path. */
  files(): Record<string, string> {
    return call("files", this.#calls.handle);
  }

  /** Reads a window of a file or of a notebook's cell, chosen as in `readWindow` or by `symbol`, with the file's `sha256`. */
  async readFile(request: ReadFileRequest): Promise<FileWindow> {
    return replaceable(await this.#calls.call<FileWindow>("read_file", request));
  }

  /** The symbols of a file: its functions, classes, sections or cells, with their lines. */
  outline(request: OutlineFileRequest): Promise<Outline> {
    return this.#calls.call("outline", request);
  }

  /** Lists files by path. Ignore files count as they do for ripgrep, but hidden files are listed. */
  listFiles(request?: ListFilesRequest): Promise<FileList> {
    return this.#calls.call("list_files", request);
  }

  /** Searches the files that `listFiles` shows, as `findText` does. */
  async searchFiles(request: SearchFilesRequest): Promise<FileMatches> {
    const found: FileMatches = await this.#calls.call("search_files", request);
    found.matches.forEach(replaceable);
    return found;
  }

  /** Changes a file by guarded edits, or by RANGE, STRING, line and symbol edits, all or none. */
  editFile(request: EditFileRequest): Promise<ChangeReceipt> {
    return this.#calls.call("edit_file", request);
  }

  /** Creates a file with its folders, or replaces one, which needs `expected_sha256`. */
  writeFile(request: WriteFileRequest): Promise<ChangeReceipt> {
    return this.#calls.call("write_file", request);
  }

  /** Moves a file, or a link itself, to a path where there is none. */
  moveFile(request: MoveFileRequest): Promise<ChangeReceipt> {
    return this.#calls.call("move_file", request);
  }

  /** Moves a symbol or some lines within a file, or to another, which may be new. */
  moveLines(request: MoveLinesRequest): Promise<ChangeReceipt> {
    return this.#calls.call("move_lines", request);
  }

  /** Replaces every match in the files that `searchFiles` covers, if there are `expected_count` of them. */
  replaceInFiles(request: ReplaceInFilesRequest): Promise<ChangeReceipt> {
    return this.#calls.call("replace_in_files", request);
  }

  /** Deletes a file, or a link itself. */
  deleteFile(request: DeleteFileRequest): Promise<ChangeReceipt> {
    return this.#calls.call("delete_file", request);
  }

  /** Adds a cell to a notebook, before another or last. */
  addCell(request: AddCellRequest): Promise<ChangeReceipt> {
    return this.#calls.call("add_cell", request);
  }

  /** Removes a cell from a notebook. */
  removeCell(request: RemoveCellRequest): Promise<ChangeReceipt> {
    return this.#calls.call("remove_cell", request);
  }

  /** Makes several operations as one change. Each sees the files as those before it leave them. */
  apply(request: ApplyRequest): Promise<ChangeReceipt> {
    return this.#calls.call("apply", request);
  }

  /** Applies a V4A patch, a unified diff or SEARCH/REPLACE blocks as one change. */
  applyPatch(request: ApplyPatchRequest): Promise<ChangeReceipt> {
    return this.#calls.call("apply_patch", request);
  }

  /** Makes a language server's `WorkspaceEdit` as one change. */
  applyLsp(request: ApplyLspRequest): Promise<ChangeReceipt> {
    return this.#calls.call("apply_lsp", request);
  }

  /** Takes a change back as a new one, and keeps later work. Undoing an undo is redo. */
  undo(request?: UndoRequest): Promise<ChangeReceipt> {
    return this.#calls.call("undo", request);
  }

  /** Lists the changes, or those to one file or folder, newest first. */
  history(request?: ListChangesRequest): Promise<ChangeHistory> {
    return this.#calls.call("history", request);
  }

  /** Shows what one change did, as `git diff` writes it. */
  diffChange(request: DiffChangeRequest): Promise<ChangeDiff> {
    return this.#calls.call("diff_change", request);
  }

  /** Records the files as they are, whoever wrote them. */
  checkpoint(request?: TakeCheckpointRequest): Promise<Checkpoint> {
    return this.#calls.call("checkpoint", request);
  }

  /** Lists the checkpoints that are kept, newest first. */
  checkpoints(): Promise<Checkpoint[]> {
    return this.#calls.call("checkpoints", {});
  }

  /** Shows the net difference from a checkpoint to a later one, or to the files as they are. */
  diffSince(request: DiffSinceRequest): Promise<CheckpointDiff> {
    return this.#calls.call("diff_since", request);
  }

  /** Takes that difference back as one change, which can be undone. Later work stays, or else it is refused. */
  restore(request: RestoreRequest): Promise<ChangeReceipt> {
    return this.#calls.call("restore", request);
  }

  /** Takes every text of a file, or of all under a folder, out of the history and the checkpoints for good. */
  purgeHistory(request: PurgeHistoryRequest): Promise<PurgedHistory> {
    return this.#calls.call("purge_history", request);
  }

  /** Waits for the calls made so far, and closes the workspace. Later calls reject with `StoreError`. */
  close(): Promise<void> {
    return this.#calls.close("close_workspace");
  }

  /** Closes the workspace at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    if (this.#isRemote) return "Workspace.remote(...)";
    return this.root === null ? "Workspace.inMemory(...)" : `Workspace(${JSON.stringify(this.root)})`;
  }
}

// A second argument would be dropped in silence, and with it a `dry_run` or an `expected_sha256`.
for (const [name, { value: method }] of Object.entries(
  Object.getOwnPropertyDescriptors(Workspace.prototype),
)) {
  if (name === "constructor" || method?.length !== 1) continue;
  const message = `Nothing was changed. \`${name}\` takes one object. Put every option into that one.`;
  function value(this: Workspace, request: unknown, extra?: unknown): unknown {
    if (extra === undefined) return method.call(this, request);
    return Promise.reject(new InvalidInputError(message, { reason: "invalid_input" }));
  }
  Object.defineProperty(Workspace.prototype, name, {
    value: Object.defineProperty(value, "name", { value: name }),
  });
}
