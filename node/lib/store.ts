import type {
  AddItemRequest,
  AnswerPageRequest,
  App,
  AppDiff,
  AppErrors,
  AppHistoryRequest,
  AppList,
  AppManifest,
  AppMatches,
  AppWindow,
  BackupRequest,
  BatchReceipt,
  CollectionList,
  DeleteAppRequest,
  DeleteItemRequest,
  DiffAppRequest,
  EditAppRequest,
  FolderRequest,
  GetAppRequest,
  History,
  ItemChangesRequest,
  ItemEvents,
  ItemList,
  ItemReceipt,
  ListAppsRequest,
  ListItemsRequest,
  LoadAppRequest,
  MoveItemRequest,
  PrunedHistory,
  PruneHistoryRequest,
  PurgeAppRequest,
  Receipt,
  RestoreAppRequest,
  SandboxPageRequest,
  SaveAppRequest,
  SearchAppRequest,
  UndoAppRequest,
  UpdateItemRequest,
  Verification,
  WriteItemsRequest,
} from "./generated.js";
import { Calls, call, start } from "./host/calls.js";
import { encode } from "./host/encode.js";
import type { Handle } from "./host/native.js";
import { parseWithManifest } from "./manifest.js";
import { replaceable } from "./text/read.js";
import type { StoreOptions } from "./types.js";

/** Versioned apps on SQLite or PostgreSQL. Every method runs off the event loop. */
export class AppStore {
  readonly #calls: Calls;

  private constructor(calls: unknown) {
    if (!(calls instanceof Calls)) throw new TypeError("Open a store with `await AppStore.open(location)`.");
    this.#calls = calls.of(this);
  }

  /** Opens the store at a SQLite path, `":memory:"` or a `postgresql://` URL, creating it if needed. */
  static async open(location: string, options?: StoreOptions | null): Promise<AppStore> {
    return new AppStore(new Calls(await start<Handle>("open_store", [encode({ location, options })])));
  }

  /** Creates an app, which needs `ui`, or overwrites one, which needs `expected_version`. */
  saveApp(request: SaveAppRequest): Promise<Receipt> {
    return this.#calls.call("save_app", request);
  }

  /** Changes one text slot by RANGE and STRING edits, all or none, as `editText` does. */
  editApp(request: EditAppRequest): Promise<Receipt> {
    return this.#calls.call("edit_app", request);
  }

  /** Reads the manifest. */
  getApp(request: LoadAppRequest & { slot: "manifest" }): Promise<AppManifest>;
  /** Reads a window of a text slot, chosen as in `readWindow` or by `symbol`. */
  getApp(request: GetAppRequest): Promise<AppWindow>;
  getApp(request: LoadAppRequest & { slot?: string | null }): Promise<AppManifest | AppWindow> {
    return this.#calls.call("get_app", request, (json) =>
      request.slot === "manifest" ? parseWithManifest(json) : replaceable<AppWindow>(JSON.parse(json)),
    );
  }

  /** Reads a whole app. An earlier version can be read after a delete too. */
  loadApp(request: LoadAppRequest): Promise<App> {
    return this.#calls.call("load_app", request, (json) => parseWithManifest<App>(json, "skill"));
  }

  /** Searches a text slot of the latest version, as `findText` does. */
  async searchApp(request: SearchAppRequest): Promise<AppMatches> {
    const found: AppMatches = await this.#calls.call("search_app", request);
    found.matches.forEach(replaceable);
    return found;
  }

  /** Lists the apps that are not deleted, by name, starting after the name `after`. */
  listApps(request?: ListAppsRequest): Promise<AppList> {
    return this.#calls.call("list_apps", request);
  }

  /** Lists an app's versions, newest first, starting below the version `before`. */
  appHistory(request: AppHistoryRequest): Promise<History> {
    return this.#calls.call("app_history", request);
  }

  /** Shows how a slot changed from one version to another. */
  diffApp(request: DiffAppRequest): Promise<AppDiff> {
    return this.#calls.call("diff_app", request);
  }

  /** Brings back all slots of an earlier version as a new one, also after a delete. */
  restoreApp(request: RestoreAppRequest): Promise<Receipt> {
    return this.#calls.call("restore_app", request);
  }

  /** Deletes an app and keeps its history. */
  deleteApp(request: DeleteAppRequest): Promise<Receipt> {
    return this.#calls.call("delete_app", request);
  }

  /** Takes back what one version changed, as a new version, and keeps later changes. */
  undoApp(request: UndoAppRequest): Promise<Receipt> {
    return this.#calls.call("undo_app", request);
  }

  /** Removes old versions of an app, or of every app, for good. The latest always stays. */
  pruneHistory(request: PruneHistoryRequest): Promise<PrunedHistory> {
    const when = request?.older_than;
    const spelled = when instanceof Date ? { ...request, older_than: when.toJSON() ?? `${when}` } : request;
    return this.#calls.call("prune_history", spelled);
  }

  /** Deletes an app, all its history and its data for good. */
  purgeApp(request: PurgeAppRequest): Promise<Receipt> {
    return this.#calls.call("purge_app", request);
  }

  /** Adds an item to a collection, by default as the last of its group. */
  addItem(request: AddItemRequest): Promise<ItemReceipt> {
    return this.#calls.call("add_item", request);
  }

  /** Sets some fields of an item, and keeps the others. A null removes a field. */
  updateItem(request: UpdateItemRequest): Promise<ItemReceipt> {
    return this.#calls.call("update_item", request);
  }

  /** Gives an item another group or position. */
  moveItem(request: MoveItemRequest): Promise<ItemReceipt> {
    return this.#calls.call("move_item", request);
  }

  /** Deletes an item. The collection's log keeps its fields. */
  deleteItem(request: DeleteItemRequest): Promise<ItemReceipt> {
    return this.#calls.call("delete_item", request);
  }

  /** Makes up to 200 writes to items, all or none. */
  writeItems(request: WriteItemsRequest): Promise<BatchReceipt> {
    return this.#calls.call("write_items", request);
  }

  /** Lists up to 500 items, by group and position. Send `next_cursor` as `cursor` for more. */
  listItems(request: ListItemsRequest): Promise<ItemList> {
    return this.#calls.call("list_items", request);
  }

  /** Lists a collection's changes after the `seq` `since`, or else its latest ones, oldest first. */
  itemChanges(request: ItemChangesRequest): Promise<ItemEvents> {
    return this.#calls.call("item_changes", request);
  }

  /** Lists the collections that have been written to. */
  listCollections(): Promise<CollectionList> {
    return this.#calls.call("list_collections", {});
  }

  /** Lists the uncaught errors that an app had when it ran, with their lines. */
  appErrors(request: LoadAppRequest): Promise<AppErrors> {
    return this.#calls.call("app_errors", request);
  }

  /** Gives an HTML page that runs an app in a sandboxed frame, for your own site. */
  sandboxPage(request: SandboxPageRequest): Promise<string> {
    return this.#calls.call("sandbox_page", request);
  }

  /** Gives the JSON that answers a request which that page has posted to its `endpoint`. */
  answerPage(request: AnswerPageRequest): Promise<string> {
    return this.#calls.call("answer_page", request);
  }

  /** Writes the store to a new SQLite file, while it is in use, and gives the apps' names. */
  backup(request: BackupRequest): Promise<string[]> {
    return this.#calls.call("backup", request);
  }

  /** Writes each app's files to `<folder>/<name>/` and all items to `data.jsonl`, and gives the names. */
  exportApps(request: FolderRequest): Promise<string[]> {
    return this.#calls.call("export_apps", request);
  }

  /** Reads each `<folder>/<name>/` and any `data.jsonl`, all or none, and gives the names. `skipped` has the files that it passed over. */
  async importApps(request: FolderRequest): Promise<string[] & { skipped: string[] }> {
    type Imported = { apps: string[]; skipped: string[] };
    const { apps, skipped } = await this.#calls.call<Imported>("import_apps", request);
    return Object.defineProperty(Object.assign(apps, { skipped }), "skipped", {
      enumerable: skipped.length > 0,
    });
  }

  /** Rebuilds every version from what is stored, and checks it. */
  verify(): Promise<Verification> {
    return this.#calls.call("verify", {});
  }

  /** Waits for the calls made so far, and closes the store. Later calls reject with `StoreError`. */
  close(): Promise<void> {
    return this.#calls.close("close_store");
  }

  /** Closes the store at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `AppStore(${JSON.stringify(call("location", this.#calls.handle))})`;
  }
}
