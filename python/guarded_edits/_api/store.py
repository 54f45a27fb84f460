"""The app store."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any, Literal, TypeAlias, TypeVar, overload

from .._host import call
from .._record import load
from .._types.edits import LineEndings, OnConflict, Slot
from .._types.loading import EditLike, Location, arguments_of, spelled
from .._types.methods import AppPreview, ImportedApps
from .._types.results import (
    App,
    AppDiff,
    AppErrors,
    AppList,
    AppManifest,
    AppMatches,
    AppWindow,
    BatchReceipt,
    CollectionList,
    History,
    ItemEvents,
    ItemList,
    ItemReceipt,
    PrunedHistory,
    Receipt,
    Verification,
)

TextSlot: TypeAlias = Literal["ui", "skill"]
Fields: TypeAlias = Mapping[str, Any] | str
Opened = TypeVar("Opened", bound="AppStore")


class AppStore:
    """Versioned apps in a SQLite file, in ":memory:", or at a postgresql:// URL.

    The store is created if needed. It is safe across threads and processes, and every
    call releases the GIL. `sync="normal"` gives up the last commits on power loss, for
    speed. `timeout` is how many seconds to wait for a lock.

    Each write makes a new version. Sent again with the same `command_id`, it returns
    its first receipt and changes nothing. `actor` is free text for the history.
    """

    __module__ = "guarded_edits"

    def __init__(
        self, location: Location, *, sync: Literal["full", "normal"] = "full", timeout: float = 5.0
    ) -> None:
        self._handle = call(
            "open_store", {"location": spelled(location), "options": {"sync": sync, "timeout": timeout}}
        )

    def save_app(
        self,
        name: str,
        *,
        ui: str | None = None,
        manifest: Mapping[str, Any] | str | None = None,
        skill: str | None = None,
        description: str | None = None,
        clear: Iterable[Literal["manifest", "skill"]] | None = None,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> Receipt:
        """Create an app, which needs `ui`, or overwrite one, which needs `expected_version`.

        A slot that is left out is kept; only `clear` removes one. `manifest` is a JSON
        object, or its text.
        """
        return load(Receipt, self._call("save_app", locals()))

    def edit_app(
        self,
        app: str,
        edits: Iterable[EditLike],
        *,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        slot: TextSlot = "ui",
        on_conflict: OnConflict = "fail",
        dry_run: bool = False,
        line_endings: LineEndings = "exact",
    ) -> Receipt:
        """Change one text slot by RANGE and STRING edits, all or none, as `edit_text` does.

        `expected_version`, the version that you read, is required. If the app has moved
        on, `on_conflict="rebase"` carries the edits over what was written since, as long
        as that left their places alone. A dry run returns a diff and writes nothing.
        """
        return load(Receipt, self._call("edit_app", locals()))

    @overload
    def get_app(self, name: str, *, slot: Literal["manifest"], version: int | None = None) -> AppManifest: ...

    @overload
    def get_app(
        self,
        name: str,
        *,
        slot: TextSlot = "ui",
        version: int | None = None,
        offset: int | None = None,
        length: int | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
        node: str | None = None,
        symbol: str | None = None,
    ) -> AppWindow: ...

    def get_app(
        self,
        name: str,
        *,
        slot: Slot = "ui",
        version: int | None = None,
        offset: int | None = None,
        length: int | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
        node: str | None = None,
        symbol: str | None = None,
    ) -> AppWindow | AppManifest:
        """Return a window of a text slot, chosen as in `read_window` or by `symbol`, or the manifest."""
        fields = self._call("get_app", locals())
        return load(AppManifest, fields) if slot == "manifest" else load(AppWindow, fields)

    def load_app(self, name: str, *, version: int | None = None) -> App:
        """Return a whole app. An earlier version can be read after a delete too."""
        return load(App, self._call("load_app", locals()))

    def search_app(
        self,
        name: str,
        query: str,
        *,
        slot: TextSlot = "ui",
        regex: bool = False,
        ignore_case: bool = False,
        limit: int = 100,
    ) -> AppMatches:
        """Search a text slot of the latest version, as `find_text` does."""
        return load(AppMatches, self._call("search_app", locals()))

    def list_apps(self, *, limit: int | None = None, after: str | None = None) -> AppList:
        """Return the apps that are not deleted, by name, starting after the name `after`."""
        return load(AppList, self._call("list_apps", locals()))

    def app_history(self, name: str, *, limit: int | None = None, before: int | None = None) -> History:
        """Return an app's versions, newest first, starting below the version `before`."""
        return load(History, self._call("app_history", locals()))

    def diff_app(
        self, name: str, from_version: int, *, to_version: int | None = None, slot: Slot = "ui"
    ) -> AppDiff:
        """Return how a slot changed from one version to another, by default the latest."""
        return load(AppDiff, self._call("diff_app", locals()))

    def restore_app(
        self,
        name: str,
        version: int,
        *,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> Receipt:
        """Bring back all slots of `version` as a new version, also after a delete.

        `expected_version` is required; for a deleted app it is that of the delete.
        """
        return load(Receipt, self._call("restore_app", locals()))

    def delete_app(
        self,
        name: str,
        *,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> Receipt:
        """Delete an app and keep its history. `expected_version` is required."""
        return load(Receipt, self._call("delete_app", locals()))

    def undo_app(
        self,
        name: str,
        version: int,
        *,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Take back what `version` changed, as a new version, and keep later changes."""
        return load(Receipt, self._call("undo_app", locals()))

    def prune_history(
        self,
        name: str | None = None,
        *,
        keep: int | None = None,
        older_than: timedelta | date | float | str | None = None,
    ) -> PrunedHistory:
        """Remove old versions of an app, or of every app, for good.

        A version stays if it is among the latest `keep`, is not older than `older_than`, or
        is the latest. `older_than` is an age (also in seconds, or such as "30d") or a time.
        """
        if isinstance(older_than, timedelta):
            older_than = older_than.total_seconds()
        elif isinstance(older_than, date):
            older_than = (
                older_than.astimezone() if isinstance(older_than, datetime) else older_than
            ).isoformat()
        return load(PrunedHistory, self._call("prune_history", locals()))

    def purge_app(
        self,
        name: str,
        *,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> Receipt:
        """Delete an app, all its history and its data for good. `expected_version` is required."""
        return load(Receipt, self._call("purge_app", locals()))

    def add_item(
        self,
        collection: str,
        fields: Fields,
        *,
        group: str | None = None,
        position: float | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> ItemReceipt:
        """Add an item to a collection, by default as the last of its group.

        `fields` is a JSON object, or its text. It must fit what any manifest declares for the collection.
        """
        return load(ItemReceipt, self._call("add_item", locals()))

    def update_item(
        self,
        id: str,
        fields: Fields,
        *,
        collection: str | None = None,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> ItemReceipt:
        """Set some fields of an item, and keep the others. None removes a field."""
        return load(ItemReceipt, self._call("update_item", locals()))

    def move_item(
        self,
        id: str,
        *,
        group: str | None = None,
        position: float | None = None,
        collection: str | None = None,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> ItemReceipt:
        """Give an item another group or position. In another group it goes last by default."""
        return load(ItemReceipt, self._call("move_item", locals()))

    def delete_item(
        self,
        id: str,
        *,
        collection: str | None = None,
        expected_version: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> ItemReceipt:
        """Delete an item. The collection's log keeps its fields."""
        return load(ItemReceipt, self._call("delete_item", locals()))

    def write_items(
        self,
        commands: Iterable[Mapping[str, Any]],
        *,
        command_id: str | None = None,
        actor: str | None = None,
    ) -> BatchReceipt:
        """Make up to 200 writes, all or none. Each has a `type`, such as "add_item", and that method's arguments."""
        commands = list(commands)
        return load(BatchReceipt, self._call("write_items", locals()))

    def list_items(
        self,
        collection: str,
        *,
        group: str | None = None,
        match: Fields | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> ItemList:
        """Return up to 500 items, by group and position. Send `next_cursor` as `cursor` for more.

        `match` has a value for each field, or operators, as in `{"size": {"gte": 3}}`.
        """
        return load(ItemList, self._call("list_items", locals()))

    def item_changes(self, collection: str, *, since: int | None = None, limit: int = 50) -> ItemEvents:
        """Return a collection's changes after the `seq` `since`, or else its latest ones, oldest first."""
        return load(ItemEvents, self._call("item_changes", locals()))

    def list_collections(self) -> CollectionList:
        """Return the collections that have been written to."""
        return load(CollectionList, self._call("list_collections", {}))

    def app_errors(self, name: str, *, version: int | None = None) -> AppErrors:
        """Return the uncaught errors that an app had when it ran, with their lines."""
        return load(AppErrors, self._call("app_errors", locals()))

    def sandbox_page(
        self,
        name: str,
        *,
        endpoint: str | None = None,
        version: int | None = None,
        collection: str | None = None,
    ) -> str:
        """Return an HTML page that runs an app in a sandboxed frame, for your own site.

        The page posts its requests to `endpoint`, which should return `answer_page`.
        Without one, it only shows the data as it is now.
        """
        return str(self._call("sandbox_page", locals()))

    def answer_page(self, name: str, body: str) -> str:
        """Return the JSON that answers a request from the page of the app `name`."""
        return str(self._call("answer_page", locals()))

    def backup(self, path: Location) -> list[str]:
        """Write the store to a new SQLite file, while it is in use, and return the apps' names."""
        return list(self._call("backup", {"path": spelled(path)}))

    def export_apps(self, folder: Location, *, overwrite: bool = False) -> list[str]:
        """Write each app's files to `folder/<name>/` and all items to `data.jsonl`, and return the names."""
        return list(self._call("export_apps", {"folder": spelled(folder), "overwrite": overwrite}))

    def import_apps(self, folder: Location, *, overwrite: bool = False) -> ImportedApps:
        """Read each `folder/<name>/` and any `data.jsonl`, all or none, and return the names.

        The result's `skipped` has the files that were passed over.
        """
        return ImportedApps(**self._call("import_apps", {"folder": spelled(folder), "overwrite": overwrite}))

    def verify(self) -> Verification:
        """Rebuild every version from what is stored, and check it."""
        return load(Verification, self._call("verify", {}))

    def preview(self, name: str, version: int | None = None) -> AppPreview:
        """Return the app with its data for a notebook to show, in a frame that cannot reach the notebook."""
        app = self.load_app(name, version=version)
        page = self._call("preview_page", {"name": name, "version": app.version})
        return AppPreview(app.name, app.version, app.ui, page)

    def close(self) -> None:
        """Wait for running calls, and close the store. Later calls raise `StoreError`."""
        call("close_store", self._handle)

    def __enter__(self: Opened) -> Opened:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"AppStore({call('location', self._handle)!r})"

    def _call(self, method: str, arguments: dict[str, Any]) -> Any:
        return call(method, self._handle, arguments_of(arguments))
