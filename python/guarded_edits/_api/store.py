"""The app store."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any, Literal, TypeAlias, TypeVar, overload

from .._host import call
from .._record import load
from .._types.edits import LineEndings, OnConflict, Slot
from .._types.loading import EditLike, Location, arguments_of, spelled
from .._types.methods import AppPreview
from .._types.results import (
    App,
    AppDiff,
    AppList,
    AppManifest,
    AppMatches,
    AppWindow,
    History,
    PrunedHistory,
    Receipt,
    Verification,
)

TextSlot: TypeAlias = Literal["ui", "skill"]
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
        """Delete an app and all its history for good. `expected_version` is required."""
        return load(Receipt, self._call("purge_app", locals()))

    def backup(self, path: Location) -> list[str]:
        """Write the store to a new SQLite file, while it is in use, and return the apps' names."""
        return list(self._call("backup", {"path": spelled(path)}))

    def export_apps(self, folder: Location, *, overwrite: bool = False) -> list[str]:
        """Write each app's files to `folder/<name>/`, and return the names."""
        return list(self._call("export_apps", {"folder": spelled(folder), "overwrite": overwrite}))

    def import_apps(self, folder: Location, *, overwrite: bool = False) -> list[str]:
        """Read each `folder/<name>/` into the store, all or none, and return the names."""
        return list(self._call("import_apps", {"folder": spelled(folder), "overwrite": overwrite}))

    def verify(self) -> Verification:
        """Rebuild every version from what is stored, and check it."""
        return load(Verification, self._call("verify", {}))

    def preview(self, name: str, version: int | None = None) -> AppPreview:
        """Return the app for a notebook to show, in a frame that cannot reach the notebook."""
        app = self.load_app(name, version=version)
        return AppPreview(app.name, app.version, app.ui)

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
