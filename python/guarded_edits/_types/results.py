"""What the functions, the store and the workspace return. Generated from the Rust types by `make generate`. Do not edit."""

from dataclasses import dataclass
from typing import Any, Literal

from .._record import NO_ROWS, Page, Record, Rows
from . import methods


@dataclass(frozen=True, eq=False, repr=False)
class AppliedEdit(Record):
    """Where an edit's new text is in the result.

    Attributes:
        index: The edit's place in the input.
        result_start: Where its new text starts.
        result_end: Where its new text ends.
    """

    index: int
    result_start: int
    result_end: int


@dataclass(frozen=True, eq=False, repr=False)
class Candidate(Record):
    """One place that an edit could mean.

    Attributes:
        line: Its line, from 1.
        column: Its column in code points, from 1.
        edit: The edit that changes this place alone.
    """

    line: int
    column: int
    edit: Any


@dataclass(frozen=True, eq=False, repr=False)
class Problem(Record):
    """One failing edit, or in a workspace one failing file.

    Attributes:
        index: The edit's place in the input, or a hunk's in its file; 0 if the problem is the
            file's.
        reason: Why it failed.
        message: What is wrong, and where.
        cause: How what was sent differs from the text, if that is known.
        found: The text that is really there, or the nearest to what was sent.
        suggestion: The edit to send in this one's place. It is never applied for the caller.
        matches: The places to choose from, where the choice is the caller's.
        sent: The old text that was sent, for showing beside `found`.
        path: In a workspace, the file.
        operation: In a workspace's write, the operation's place in the input.
    """

    index: int
    reason: str
    message: str
    cause: str | None
    found: str | None
    suggestion: Any
    matches: Rows[Candidate]
    sent: str | None
    path: str | None = None
    operation: int | None = None

    _optional = ("path", "operation")

    _lists = (("matches", Candidate),)


@dataclass(frozen=True, eq=False, repr=False)
class ToolReply(Record):
    """What a model should read of a call.

    Attributes:
        text: Short plain text, worded as that tool's replies usually are.
        is_error: Whether the call was refused.
        data: The result or the refusal as a JSON object, which is what `call` gives.
    """

    text: str
    is_error: bool
    data: dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class DiffHunk(Record):
    """One part of a change, which is accepted or rejected as a whole.

    Attributes:
        id: What `hunks` picks it by.
        diff: Its lines of the unified diff. For a move or a new mode, the lines that say so.
    """

    id: str
    diff: str


@dataclass(frozen=True, eq=False, repr=False)
class FileDiff(Record):
    """What a change would do to one file, or to one text of an app.

    Attributes:
        path: Where it is after the change, or is until it is deleted.
        action: What becomes of it.
        hunks: The parts of its change. Creating or deleting it is one.
        moved_from: Where it is now, if it moves.
        old_text: Its text now, if it has one that changes.
        new_text: Its text as it would be, if it has one that changes.
        old_sha256: The SHA-256 of a file's bytes now.
        new_sha256: The SHA-256 that they would have.
        old_mode: Its mode as git writes it, unless that is 100644.
        new_mode: The mode that it would have, in the same way.
    """

    path: str
    action: Literal["created", "edited", "moved", "deleted"]
    hunks: Rows[DiffHunk]
    moved_from: str | None = None
    old_text: str | None = None
    new_text: str | None = None
    old_sha256: str | None = None
    new_sha256: str | None = None
    old_mode: str | None = None
    new_mode: str | None = None

    _optional = ("moved_from", "old_text", "new_text", "old_sha256", "new_sha256", "old_mode", "new_mode")

    _lists = (("hunks", DiffHunk),)


@dataclass(frozen=True, eq=False, repr=False)
class Proposal(methods.Proposal):
    """What a tool's call would write. Any process can commit its JSON.

    Attributes:
        ok: False if the call is refused.
        tool: The tool that was called.
        call_id: The id that the provider gave the call.
        reply: The call's answer, if there is nothing to approve: its refusal, or that it only read,
            or was made before.
        diff: The whole change, as `git diff` writes it.
        files: Its files, or the texts of its app.
        warnings: Anything that the person may not expect.
        plan: What else the commit needs. It is private, and a preview has none.
    """

    ok: bool
    tool: str
    call_id: str | None
    reply: ToolReply | None
    diff: str
    files: Rows[FileDiff]
    warnings: Rows[str]
    plan: str | None

    _lists = (
        ("files", FileDiff),
        ("warnings", None),
    )


@dataclass(frozen=True, eq=False, repr=False)
class OutlineSymbol(Record):
    """A function, a class, a section, a cell or the like. It is whole lines, with its decorators and its doc comment.

    Attributes:
        name: With the names of those around it, as in `Parser.parse`.
        kind: Such as `function`, `method`, `class` or `section`.
        start_line: Its first line, from 1.
        end_line: Its last line.
    """

    name: str
    kind: str
    start_line: int
    end_line: int


@dataclass(frozen=True, eq=False, repr=False)
class AppOutline(Page[OutlineSymbol]):
    """The symbols of a text slot.

    Attributes:
        name: The app.
        version: The version that was read.
        symbols: In order.
    """

    name: str
    version: int
    symbols: Rows[OutlineSymbol]

    _lists = (("symbols", OutlineSymbol),)


@dataclass(frozen=True, eq=False, repr=False)
class PatchHunk(Record):
    """Whole lines to replace, and what is said of their place.

    Attributes:
        old: The kept and removed lines.
        new: The kept and added lines.
        anchors: The lines that it comes after, outermost first.
        line: The line at which it says that it starts, from 1.
        at_end: Whether it says that it reaches the end of the file.
    """

    old: str
    new: str
    anchors: Rows[str]
    line: int | None
    at_end: bool

    _lists = (("anchors", None),)


@dataclass(frozen=True, eq=False, repr=False)
class PatchOperation(Record):
    """What a patch does to one file.

    Attributes:
        op: What is done.
        path: The file, as the patch names it.
        to: Where it is moved or copied to.
        text: The text of a new file.
        hunks: Its hunks, in order.
        executable: Whether it is to be executable, if the patch gives it a mode.
    """

    op: Literal["write", "edit", "move", "copy", "delete"]
    path: str
    to: str | None
    text: str | None
    hunks: Rows[PatchHunk]
    executable: bool | None

    _lists = (("hunks", PatchHunk),)


@dataclass(frozen=True, eq=False, repr=False)
class TextMatch(methods.TextMatch):
    """One match.

    Attributes:
        offset: Where it starts.
        length: Its size.
        end: Where it ends.
        text: The matched text.
        hash: The first 12 hex digits of its SHA-256.
        line: Its line, from 1.
        column: Its column, from 1.
        context: The match within its line, cut where that is long.
    """

    offset: int
    length: int
    end: int
    text: str
    hash: str
    line: int
    column: int
    context: str


@dataclass(frozen=True, eq=False, repr=False)
class FindResult(Page[TextMatch]):
    """What a search found.

    Attributes:
        total: How many matches there are, also beyond the limit.
        matches: The first of them.
    """

    total: int
    matches: Rows[TextMatch]

    _lists = (("matches", TextMatch),)


@dataclass(frozen=True, eq=False, repr=False)
class TextWindow(methods.TextWindow):
    """A part of a text.

    Attributes:
        text: The part itself.
        offset: Where it starts.
        returned: Its size.
        hash: The first 12 hex digits of its SHA-256.
        total: The size of the whole text.
        next_offset: Where to read on; none at the end.
        start_line: The line of its first character.
        end_line: The line of its last character.
    """

    text: str
    offset: int
    returned: int
    hash: str
    total: int
    next_offset: int | None
    start_line: int
    end_line: int


@dataclass(frozen=True, eq=False, repr=False)
class AppSummary(Record):
    """One app in a list.

    Attributes:
        name: The app.
        version: Its latest version.
        description: What it is for.
        size: The size of `ui` in code points.
        updated_at: When it was written, as ISO 8601 in UTC.
    """

    name: str
    version: int
    description: str
    size: int
    updated_at: str


@dataclass(frozen=True, eq=False, repr=False)
class AppList(Page[AppSummary]):
    """A page of apps.

    Attributes:
        total: How many apps there are in all.
        apps: The page, by name.
    """

    total: int
    apps: Rows[AppSummary]

    _lists = (("apps", AppSummary),)


@dataclass(frozen=True, eq=False, repr=False)
class AppWindow(TextWindow):
    """A window of a text slot.

    Attributes:
        name: The app.
        version: The version that was read.
    """

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class AppManifest(Record):
    """An app's manifest.

    Attributes:
        name: The app.
        version: The version that was read.
        manifest: The manifest, if the app has one.
    """

    name: str
    version: int
    manifest: dict[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class AppMatches(FindResult):
    """What a search of an app found.

    Attributes:
        name: The app.
        version: The version that was read.
    """

    name: str
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class Receipt(methods.Receipt):
    """What a write did.

    Attributes:
        ok: Always true; a refusal has false.
        name: The app.
        version: The version that was written, or on a dry run would be.
        created: Whether the app was absent or deleted before.
        size: Code points in the slot that was edited, else in `ui`.
        prev_size: The same before the write; none on create.
        applied: How many edits were applied.
        manifest_action: What became of the manifest.
        replayed: Whether this repeats the receipt of an earlier call with the same `command_id`.
        rebased_from: The version that the edits were made against, if they were rebased over later
            ones.
        note: Anything that the caller may not expect.
        diff: On a dry run, what would change.
    """

    ok: bool
    name: str
    version: int
    created: bool
    size: int
    prev_size: int | None
    applied: int
    manifest_action: Literal["inherited", "replaced", "cleared"]
    replayed: bool
    rebased_from: int | None
    note: str | None
    diff: str | None = None

    _optional = ("diff",)


@dataclass(frozen=True, eq=False, repr=False)
class HistoryEntry(Record):
    """One version in a history.

    Attributes:
        version: Its number.
        action: What made it.
        actor: Who made it.
        size: The size of `ui` in code points.
        updated_at: When it was written, as ISO 8601 in UTC.
        undoes: The version that it took back, if `undo_app` made it.
    """

    version: int
    action: Literal["save", "edit", "restore", "delete"]
    actor: str | None
    size: int
    updated_at: str
    undoes: int | None = None

    _optional = ("undoes",)


@dataclass(frozen=True, eq=False, repr=False)
class History(Page[HistoryEntry]):
    """A page of an app's versions.

    Attributes:
        name: The app.
        history: The page, newest first.
    """

    name: str
    history: Rows[HistoryEntry]

    _lists = (("history", HistoryEntry),)


@dataclass(frozen=True, eq=False, repr=False)
class AppDiff(methods.AppDiff):
    """How a slot differs between two versions.

    Attributes:
        name: The app.
        from_version: The old side.
        to_version: The new side.
        diff: A unified diff; empty if they are equal.
    """

    name: str
    from_version: int
    to_version: int
    diff: str


@dataclass(frozen=True, eq=False, repr=False)
class App(Record):
    """A whole app.

    Attributes:
        name: The app.
        version: The version that was read.
        description: What it is for; may be empty.
        ui: Its HTML source.
        manifest: Its manifest, if it has one.
        skill: Its Markdown instructions, if it has any.
    """

    name: str
    version: int
    description: str
    ui: str
    manifest: dict[str, Any] | None
    skill: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Item(Record):
    """One record of an app's data.

    Attributes:
        id: Unique across collections.
        group: Its group within the collection; may be empty.
        position: Its place within the group.
        fields: Its content.
        version: The `seq` of its last write.
    """

    id: str
    group: str
    position: float
    fields: dict[str, Any]
    version: int


@dataclass(frozen=True, eq=False, repr=False)
class ItemReceipt(Record):
    """What a write did to an item.

    Attributes:
        ok: Always true; a refusal has false.
        id: The item.
        collection: Its collection.
        seq: The write's number among all writes to the store's data.
        prev_collection_seq: That of the write to this collection before it; 0 if there was none.
        replayed: Whether this repeats the receipt of an earlier call with the same `command_id`.
        note: Anything that the caller may not expect.
        deleted: Whether the item was deleted.
        item: The item after the write, unless it was deleted.
    """

    ok: bool
    id: str
    collection: str
    seq: int
    prev_collection_seq: int
    replayed: bool
    note: str | None
    deleted: bool
    item: Item | None = None

    _optional = ("item",)

    _parts = (("item", Item),)


@dataclass(frozen=True, eq=False, repr=False)
class BatchReceipt(Page[ItemReceipt]):
    """What a batch did.

    Attributes:
        ok: Always true; a refusal has false.
        count: How many writes were made.
        seq: The number of the last one.
        results: Their receipts, in order.
    """

    ok: bool
    count: int
    seq: int
    results: Rows[ItemReceipt]

    _lists = (("results", ItemReceipt),)


@dataclass(frozen=True, eq=False, repr=False)
class ItemList(Page[Item]):
    """A page of a collection.

    Attributes:
        collection: The collection.
        items: The page, by group, position and id.
        returned: How many items the page has.
        total: How many there are on all pages.
        version: The `seq` of the collection's last write.
        settings_version: The same for the collection `settings`.
        next_cursor: The `cursor` for the next page, if there is one.
    """

    collection: str
    items: Rows[Item]
    returned: int
    total: int
    version: int
    settings_version: int
    next_cursor: str | None

    _lists = (("items", Item),)


@dataclass(frozen=True, eq=False, repr=False)
class ItemEvent(Record):
    """One change to a collection.

    Attributes:
        seq: Its number among all writes to the store's data.
        type: Its kind.
        id: The item; none for a purge.
        actor: Who made it. A write from a running app has "human".
        ts: When, as ISO 8601 in UTC.
        fields: What it set: fields, or for a move the group and the position.
        was: What those were before, or all the fields of a deleted item.
    """

    seq: int
    type: Literal["item_added", "item_updated", "item_moved", "item_deleted", "purged"]
    id: str | None
    actor: str | None
    ts: str
    fields: dict[str, Any] | None
    was: dict[str, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class ItemEvents(Page[ItemEvent]):
    """A page of a collection's log.

    Attributes:
        collection: The collection.
        events: The page, oldest first.
        latest_seq: The `seq` of the collection's last write.
        next_since: The `since` for what follows this page.
        total: How many changes there are after `since`.
        dropped: How many of those are not on this page.
    """

    collection: str
    events: Rows[ItemEvent]
    latest_seq: int
    next_since: int
    total: int
    dropped: int

    _lists = (("events", ItemEvent),)


@dataclass(frozen=True, eq=False, repr=False)
class CollectionSummary(Record):
    """One collection in a list.

    Attributes:
        collection: Its name.
        items: How many items it has.
        version: The `seq` of its last write.
        last_activity: When that was, as ISO 8601 in UTC.
    """

    collection: str
    items: int
    version: int
    last_activity: str


@dataclass(frozen=True, eq=False, repr=False)
class CollectionList(Page[CollectionSummary]):
    """The collections that have been written to.

    Attributes:
        collections: All of them, by name.
    """

    collections: Rows[CollectionSummary]

    _lists = (("collections", CollectionSummary),)


@dataclass(frozen=True, eq=False, repr=False)
class AppError(Record):
    """An error that an app did not catch.

    Attributes:
        message: What the browser said. The app can choose this text.
        line: Its line in `ui`, from 1, if that is known.
        column: Its column, in UTF-16 units from 1.
        source: That line's text, around the column.
    """

    message: str
    line: int | None
    column: int | None
    source: str | None


@dataclass(frozen=True, eq=False, repr=False)
class AppErrors(Page[AppError]):
    """The errors that the views of one version of an app have reported.

    Attributes:
        name: The app.
        version: The version.
        errors: The first ten that differ. It is empty too if nobody has opened that version.
    """

    name: str
    version: int
    errors: Rows[AppError]

    _lists = (("errors", AppError),)


@dataclass(frozen=True, eq=False, repr=False)
class PrunedApp(Record):
    """What a prune did to one app.

    Attributes:
        name: The app.
        removed: How many versions were removed.
        oldest_version: The oldest version that is left.
    """

    name: str
    removed: int
    oldest_version: int


@dataclass(frozen=True, eq=False, repr=False)
class PrunedHistory(Page[PrunedApp]):
    """What a prune did.

    Attributes:
        removed: How many versions were removed in all.
        apps: Each app that was looked at, by name.
    """

    removed: int
    apps: Rows[PrunedApp]

    _lists = (("apps", PrunedApp),)


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Record):
    """The outcome of checking a whole store.

    Attributes:
        ok: Whether every version was rebuilt and matched its checksums.
        problems: What is wrong, and where.
        versions: How many versions were checked.
    """

    ok: bool
    problems: Rows[str]
    versions: int

    _lists = (("problems", None),)


@dataclass(frozen=True, eq=False, repr=False)
class FileWindow(TextWindow):
    """A window of a file.

    Attributes:
        path: The file, from the root and with links followed.
        sha256: The SHA-256 of all its bytes, to send as `expected_sha256`.
    """

    path: str
    sha256: str


@dataclass(frozen=True, eq=False, repr=False)
class Outline(Page[OutlineSymbol]):
    """The symbols of a text.

    Attributes:
        symbols: In order. Each comes before those inside it.
        note: Why some may be missing.
    """

    symbols: Rows[OutlineSymbol]
    note: str | None = None

    _optional = ("note",)

    _lists = (("symbols", OutlineSymbol),)


@dataclass(frozen=True, eq=False, repr=False)
class FileSummary(Record):
    """One file in a list.

    Attributes:
        path: From the root.
        size: In bytes.
    """

    path: str
    size: int


@dataclass(frozen=True, eq=False, repr=False)
class FileList(Page[FileSummary]):
    """A page of files.

    Attributes:
        total: How many files there are, on all pages.
        files: This page, by path.
        links: The symlinks among them, which are not followed.
        folders: The folders among them, if the list is not recursive.
        note: Any folders that could not be read, and why a list is empty.
    """

    total: int
    files: Rows[FileSummary]
    links: Rows[str] = NO_ROWS
    folders: Rows[str] = NO_ROWS
    note: str | None = None

    _optional = ("links", "folders", "note")

    _lists = (
        ("files", FileSummary),
        ("links", None),
        ("folders", None),
    )


@dataclass(frozen=True, eq=False, repr=False)
class FileMatch(TextMatch):
    """One match in a file.

    Attributes:
        path: The file, from the root.
        before: The lines before it, with `context`. A long one is cut.
        after: The lines after it.
    """

    path: str
    before: Rows[str] = NO_ROWS
    after: Rows[str] = NO_ROWS

    _optional = ("before", "after")

    _lists = (
        ("before", None),
        ("after", None),
    )


@dataclass(frozen=True, eq=False, repr=False)
class FileCount(Record):
    """A file that has matches.

    Attributes:
        path: From the root.
        count: How many.
    """

    path: str
    count: int


@dataclass(frozen=True, eq=False, repr=False)
class FileMatches(Page[FileMatch]):
    """What a search of files found.

    Attributes:
        total: How many matches there are, also beyond the limit.
        matches: This page of them, by path and offset.
        files: With `files_only`, this page of the files instead.
        next_offset: The `offset` of the next page, if there is one.
        note: Any files that could not be searched, binary ones aside, and why nothing was found.
    """

    total: int
    matches: Rows[FileMatch]
    files: Rows[FileCount] = NO_ROWS
    next_offset: int | None = None
    note: str | None = None

    _optional = ("files", "next_offset", "note")

    _lists = (
        ("matches", FileMatch),
        ("files", FileCount),
    )


@dataclass(frozen=True, eq=False, repr=False)
class ChangedFile(Record):
    """One file of a change.

    Attributes:
        path: Where it is after the change, or was until it was deleted.
        action: What became of it.
        sha256: The SHA-256 of its bytes after the change; none if it was deleted.
        moved_from: Where it was, if it moved.
    """

    path: str
    action: Literal["created", "edited", "moved", "deleted"]
    sha256: str | None
    moved_from: str | None = None

    _optional = ("moved_from",)


@dataclass(frozen=True, eq=False, repr=False)
class ChangeReceipt(methods.ChangeReceipt):
    """What a write to a workspace did.

    Attributes:
        ok: Always true; a refusal has false.
        change: The change's number, or on a dry run the one that it would get.
        files: Its files, in the order in which they were first named.
        diff: The whole change, as `git diff` writes it.
        warnings: Anything that the caller may not expect.
        replayed: Whether this repeats the receipt of an earlier call with the same `command_id`.
        dry_run: True if nothing was written, because this was a dry run.
    """

    ok: bool
    change: int
    files: Rows[ChangedFile]
    diff: str
    warnings: Rows[str]
    replayed: bool
    dry_run: bool = False

    _optional = ("dry_run",)

    _lists = (
        ("files", ChangedFile),
        ("warnings", None),
    )


@dataclass(frozen=True, eq=False, repr=False)
class ChangeEntry(methods.ChangeEntry):
    """One change in a history.

    Attributes:
        change: Its number.
        actor: Who made it, if they said.
        updated_at: When, as ISO 8601 in UTC.
        files: Its files.
        undoes: The change that it took back, if it is an undo.
    """

    change: int
    actor: str | None
    updated_at: str
    files: Rows[ChangedFile]
    undoes: int | None

    _lists = (("files", ChangedFile),)


@dataclass(frozen=True, eq=False, repr=False)
class ChangeHistory(Page[ChangeEntry]):
    """A page of a workspace's history.

    Attributes:
        history: The changes, newest first.
    """

    history: Rows[ChangeEntry]

    _lists = (("history", ChangeEntry),)


@dataclass(frozen=True, eq=False, repr=False)
class SkippedFile(Record):
    """A path that a checkpoint does not have, and that a restore leaves alone.

    Attributes:
        path: From the root.
        reason: Why.
    """

    path: str
    reason: Literal["too_large", "unreadable", "special", "in_use", "purged", "moved_in", "ignored"]


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoint(methods.Checkpoint):
    """The files as they were at one moment.

    Attributes:
        id: What `diff_since` and `restore` take.
        label: The text that it was given.
        created_at: When, as ISO 8601 in UTC.
        files: How many files and links it has.
        skipped: What it could not record. Ignored and denied paths are not listed.
    """

    id: str
    label: str | None
    created_at: str
    files: int
    skipped: Rows[SkippedFile]

    _lists = (("skipped", SkippedFile),)


@dataclass(frozen=True, eq=False, repr=False)
class CheckpointDiff(methods.CheckpointDiff):
    """The net difference since a checkpoint.

    Attributes:
        diff: All of it, as `git diff` writes it.
        files: The files that differ, with the hunks that `restore` can pick.
        skipped: The paths that could not be compared.
        warnings: Anything that a person may not expect, such as that git is on another branch.
    """

    diff: str
    files: Rows[FileDiff]
    skipped: Rows[SkippedFile]
    warnings: Rows[str]

    _lists = (
        ("files", FileDiff),
        ("skipped", SkippedFile),
        ("warnings", None),
    )


@dataclass(frozen=True, eq=False, repr=False)
class PurgedHistory(Record):
    """What a purge took out of the history.

    Attributes:
        paths: Each name under which the history had the files.
        changes: How many changes had one.
    """

    paths: Rows[str]
    changes: int

    _lists = (("paths", None),)


@dataclass(frozen=True, eq=False, repr=False)
class ChangeDiff(methods.ChangeDiff):
    """What one change did.

    Attributes:
        change: Its number.
        diff: The whole change, as `git diff` writes it.
    """

    change: int
    diff: str
