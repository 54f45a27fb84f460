"""The workspace."""

import copy
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from .._errors import GuardedEditsError
from .._host import call, callback
from .._native import Handle
from .._record import Rows, load
from .._types.edits import LineEndings, OnConflict, PatchFormat, Unit
from .._types.loading import EditLike, GuardedEditLike, Location, arguments_of, spelled
from .._types.results import (
    ChangeDiff,
    ChangeHistory,
    ChangeReceipt,
    Checkpoint,
    CheckpointDiff,
    FileList,
    FileMatches,
    FileWindow,
    Outline,
    PurgedHistory,
)
from .check import Check, Checker

Cell: TypeAlias = str | int
Opened = TypeVar("Opened", bound="Workspace")


def _release_inherited_locks() -> None:
    """A forked child would keep its parent's locks after that has died. The descriptors stay taken."""
    for descriptor in call("inherited_locks"):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), descriptor, inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_inherited_locks)


class Workspace:
    """The files under `root`, changed many at once: whole or not at all, and with a history.

    It is safe across threads and processes, and every call releases the GIL. Paths are
    relative to the root, or absolute inside it. Globs are written as in `.gitignore`.

    Each write is one numbered change. Sent again with the same `command_id`, it returns
    its first receipt and changes nothing. `actor` is free text for the history, and
    `dry_run` returns the diff and writes nothing.

    Args:
        read_only: Refuse every write but a dry run.
        deny: Globs of the paths that may be neither read, listed nor written.
        allow_outside_links: Write to a file that has a hard link outside the root, and so to that too.
        encodings: For each glob, the encoding of its files, where that is not UTF-8.
        line_endings: With "document", a line break that is sent matches the file's own.
        syntax: What to do about a change after which a file that parsed no longer does.
        check: Gets each path with its old and new text, or None where there is no file,
            before anything is written. It refuses by returning a message.
        state_dir: A folder of its own for the history, in place of `.guarded-edits`.
        sync: "normal" is faster, but a power loss may then damage the last changes.
        timeout: How many seconds to wait for another writer.
        history_changes: How many changes the history keeps.
        history_bytes: How many bytes it keeps.
        checkpoint_bytes: How many bytes the checkpoints may take.
    """

    __module__ = "guarded_edits"

    def __init__(
        self,
        root: Location,
        *,
        read_only: bool = False,
        deny: Iterable[str] = (),
        allow_outside_links: bool = False,
        encodings: Mapping[str, str] | None = None,
        line_endings: LineEndings = "document",
        syntax: Literal["warn", "refuse", "off"] = "warn",
        check: Check | None = None,
        state_dir: Location | None = None,
        sync: Literal["full", "normal"] = "full",
        timeout: float = 5.0,
        history_changes: int = 1000,
        history_bytes: int = 256 << 20,
        checkpoint_bytes: int = 1 << 30,
    ) -> None:
        options = arguments_of(locals())
        self._open("open_workspace", {"root": spelled(options.pop("root"))}, options)

    @classmethod
    def in_memory(cls: type[Opened], files: Mapping[str, str] | None = None, **options: Any) -> Opened:
        """Return a workspace with no disk, which starts with these texts and takes the same options."""
        workspace = cls.__new__(cls)
        workspace._open("workspace_in_memory", {"files": files}, options)
        return workspace

    @classmethod
    def remote(cls: type[Opened], files: object, **options: Any) -> Opened:
        """Return a workspace whose files are elsewhere, such as in a sandbox. It takes the same options.

        `files` has `read(paths)`, `write({path: bytes})`, `remove(paths)` and `list(folder)`,
        or `run(command)`, or all five, each sync or async. `guarded_edits.remote` and the
        frameworks' adapters have ready ones. The history is in `state_dir`, or else in memory.
        """
        from .remote_files import RemoteFiles

        workspace, answers = cls.__new__(cls), RemoteFiles(files)
        workspace._open("remote_workspace", {"files": answers.methods()}, options, callback(answers))
        return workspace

    def _open(self, method: str, place: dict[str, object], options: dict[str, Any], *files: Handle) -> None:
        self._checker = Checker(options.pop("check")) if callable(options.get("check")) else None
        options["state_dir"] = spelled(options.get("state_dir"))
        if isinstance(options.get("deny"), set | frozenset):
            options["deny"] = list(options["deny"])
        check = self._checker and callback(self._checker)
        self._handle = call(method, {**place, "options": options}, *files, check)
        self._is_remote = bool(files)

    def _for_model(self, **options: object) -> "Workspace":
        """The same files as a toolbox with these options shows them."""
        narrowed = copy.copy(self)
        narrowed._handle = call("for_model", self._handle, options)
        return narrowed

    @property
    def root(self) -> Path | None:
        """The root, absolute and with links followed; None if it is not on this machine."""
        root = call("root", self._handle)
        return None if root is None else Path(os.fsdecode(bytes(root)))

    def files(self) -> dict[str, str]:
        """Return every text of a workspace in memory, by its path."""
        return dict(call("files", self._handle))

    def read_file(
        self,
        path: Location,
        *,
        offset: int | None = None,
        length: int | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
        node: str | None = None,
        symbol: str | None = None,
        cell: Cell | None = None,
        unit: Unit = "codepoint",
    ) -> FileWindow:
        """Return a window of a file, chosen as in `read_window`, with the file's `sha256`.

        `symbol` is a name from the outline, or its last parts. In a notebook, `cell` (an id,
        or an index from 0) reads one cell's source.
        """
        return load(FileWindow, self._call("read_file", locals()))

    def outline(self, path: Location) -> Outline:
        """Return the symbols of a file: its functions, classes, sections or cells, with their lines."""
        return load(Outline, self._call("outline", locals()))

    def list_files(
        self,
        path: Location = ".",
        *,
        glob: str | None = None,
        limit: int | None = None,
        after: str | None = None,
        recursive: bool = True,
        ignored: bool = False,
    ) -> FileList:
        """List the files under a folder by path, starting after the path `after`.

        Hidden files are listed, and with `ignored` also those that ignore files name. Without
        `recursive` it gives the folder's own entries, its `folders` among them.
        """
        return load(FileList, self._call("list_files", locals()))

    def search_files(
        self,
        query: str,
        *,
        path: Location = ".",
        glob: str | None = None,
        regex: bool = False,
        ignore_case: bool = False,
        whole_word: bool = False,
        context: int = 0,
        files_only: bool = False,
        limit: int = 100,
        offset: int = 0,
    ) -> FileMatches:
        """Search the files that `list_files` shows, as `find_text` does.

        `context` adds that many lines `before` and `after` each match. `files_only` gives
        `files` with their counts instead. To go on, send `next_offset` as `offset`.
        """
        return load(FileMatches, self._call("search_files", locals()))

    def edit_file(
        self,
        path: Location,
        edits: Iterable[EditLike | GuardedEditLike],
        *,
        cell: Cell | None = None,
        expected_sha256: str | None = None,
        on_conflict: OnConflict = "fail",
        unit: Unit = "codepoint",
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Change a file by guarded edits, or by RANGE, STRING, line and symbol edits, all or none.

        If the file no longer has `expected_sha256`, `on_conflict="rebase"` carries the
        edits over what was written since, as long as that left their places alone.
        """
        return load(ChangeReceipt, self._call("edit_file", locals()))

    def write_file(
        self,
        path: Location,
        text: str,
        *,
        expected_sha256: str | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Create a file with its folders, or replace one, which needs `expected_sha256`."""
        return load(ChangeReceipt, self._call("write_file", locals()))

    def move_file(
        self,
        path: Location,
        to: Location,
        *,
        expected_sha256: str | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Move a file, or a link itself, to a path where there is none."""
        return load(ChangeReceipt, self._call("move_file", locals()))

    def move_lines(
        self,
        path: Location,
        *,
        symbol: str | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
        to: Location | None = None,
        after_line: int | None = None,
        expected_sha256: str | None = None,
        to_sha256: str | None = None,
        on_conflict: OnConflict = "fail",
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Move a symbol or some lines within a file, or `to` another, which may be new.

        `after_line` counts the lines before the move. Left out, it is the end.
        """
        return load(ChangeReceipt, self._call("move_lines", locals()))

    def replace_in_files(
        self,
        query: str,
        replacement: str,
        *,
        path: Location = ".",
        glob: str | None = None,
        regex: bool = False,
        whole_word: bool = False,
        expected_count: int | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Replace every match in the files that `search_files` covers, as one change.

        Without the right `expected_count` it raises `MatchError`, which gives the counts.
        With `regex`, `${1}` or `${name}` in `replacement` is a group.
        """
        return load(ChangeReceipt, self._call("replace_in_files", locals()))

    def delete_file(
        self,
        path: Location,
        *,
        expected_sha256: str | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Delete a file, or a link itself."""
        return load(ChangeReceipt, self._call("delete_file", locals()))

    def add_cell(
        self,
        path: Location,
        text: str,
        *,
        cell_type: Literal["code", "markdown", "raw"] = "code",
        before: Cell | None = None,
        expected_sha256: str | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Add a cell to a notebook, before another or last."""
        return load(ChangeReceipt, self._call("add_cell", locals()))

    def remove_cell(
        self,
        path: Location,
        cell: Cell,
        *,
        expected_sha256: str | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Remove a cell from a notebook."""
        return load(ChangeReceipt, self._call("remove_cell", locals()))

    def apply(
        self,
        operations: Iterable[Mapping[str, object]],
        *,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Make several operations as one change. Each sees the files as those before it leave them.

        An operation is an `op` ("edit", "write", "move", "move_lines", "delete", "add_cell"
        or "remove_cell") and the arguments of that method.
        """
        return load(ChangeReceipt, self._call("apply", locals()))

    def apply_patch(
        self,
        patch: str,
        *,
        format: PatchFormat | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Apply a V4A patch, a unified diff or SEARCH/REPLACE blocks as one change.

        A near miss is refused, and the error's `patch` is then the whole patch to resend.
        """
        return load(ChangeReceipt, self._call("apply_patch", locals()))

    def apply_lsp(
        self,
        edit: Mapping[str, object],
        *,
        unit: Unit = "utf16",
        expected_sha256: Mapping[str, str] | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Make a language server's `WorkspaceEdit` as one change.

        Such an edit has no guard. `expected_sha256` gives any file the hash that it had
        when the server saw it.
        """
        return load(ChangeReceipt, self._call("apply_lsp", locals()))

    def undo(
        self,
        change: int | None = None,
        *,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Take a change back as a new one, and keep later work.

        By default it is the latest that is neither undone nor an undo. Undoing an undo is redo.
        """
        return load(ChangeReceipt, self._call("undo", locals()))

    def history(
        self, *, path: Location | None = None, limit: int | None = None, before: int | None = None
    ) -> ChangeHistory:
        """List the changes, or those to one file or folder, newest first, starting below `before`."""
        return load(ChangeHistory, self._call("history", locals()))

    def diff_change(self, change: int) -> ChangeDiff:
        """Return what one change did, as `git diff` writes it."""
        return load(ChangeDiff, self._call("diff_change", locals()))

    def checkpoint(self, label: str | None = None) -> Checkpoint:
        """Record the files as they are, whoever wrote them."""
        return load(Checkpoint, self._call("checkpoint", locals()))

    def checkpoints(self) -> Rows[Checkpoint]:
        """List the checkpoints that are kept, newest first."""
        return Rows(load(Checkpoint, fields) for fields in self._call("checkpoints", {}))

    def diff_since(
        self, checkpoint: str, *, until: str | None = None, paths: Iterable[Location] | None = None
    ) -> CheckpointDiff:
        """Return the net difference from the checkpoint with this id to a later one, or to the files as they are."""
        return load(CheckpointDiff, self._call("diff_since", locals()))

    def restore(
        self,
        checkpoint: str,
        *,
        until: str | None = None,
        paths: Iterable[Location] | None = None,
        hunks: Iterable[str] | None = None,
        command_id: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> ChangeReceipt:
        """Take that difference back, or some of its `hunks`, as one change that can be undone.

        Later work stays, or else the restore is refused.
        """
        return load(ChangeReceipt, self._call("restore", locals()))

    def purge_history(self, path: Location) -> PurgedHistory:
        """Take every text of a file, or of all under a folder, out of the history and the checkpoints for good."""
        return load(PurgedHistory, self._call("purge_history", locals()))

    def close(self) -> None:
        """Close the workspace. Running calls finish, and later ones raise `StoreError`."""
        call("close_workspace", self._handle)

    def __enter__(self: Opened) -> Opened:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        elsewhere = "remote" if self._is_remote else "in_memory"
        return f"Workspace({str(self.root)!r})" if self.root else f"Workspace.{elsewhere}(...)"

    def _call(self, method: str, arguments: dict[str, Any]) -> Any:
        try:
            return call(method, self._handle, arguments_of(arguments))
        except GuardedEditsError as refusal:
            if self._checker and refusal.reason == "check_failed":
                self._checker.explain(refusal)
            raise
