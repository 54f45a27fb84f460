"""Text edits for AI agents that apply exactly or not at all.

>>> from guarded_edits import edit_text
>>> edit_text("Hello, world", [{"old_string": "world", "new_string": "you"}]).text
'Hello, you'

Edit with `apply_guarded_text_edits` and `edit_text`, read with `read_window` and
`find_text`, change files in a `Workspace`, keep versions in an `AppStore`, and hand it
all to a model as a `Toolbox`. Every refusal is a `GuardedEditsError` that says what to send next.
"""

from ._native import VERSION as _VERSION
from ._native import EditResult, apply_guarded_text_edits, edit_text

__version__: str = _VERSION
__all__ = [
    "App",
    "AppDiff",
    "AppError",
    "AppErrors",
    "AppList",
    "AppManifest",
    "AppMatches",
    "AppOutline",
    "AppPreview",
    "AppStore",
    "AppSummary",
    "AppWindow",
    "AppliedEdit",
    "BatchReceipt",
    "Candidate",
    "ChangeDiff",
    "ChangeEntry",
    "ChangeHistory",
    "ChangeReceipt",
    "ChangedFile",
    "Checkpoint",
    "CheckpointDiff",
    "CollectionList",
    "CollectionSummary",
    "ConflictError",
    "DiffHunk",
    "EditResult",
    "FileCount",
    "FileDiff",
    "FileList",
    "FileMatch",
    "FileMatches",
    "FileSummary",
    "FileWindow",
    "FindResult",
    "GuardMismatchError",
    "GuardedEditsError",
    "GuardedSplices",
    "History",
    "HistoryEntry",
    "InvalidInputError",
    "Item",
    "ItemEvent",
    "ItemEvents",
    "ItemList",
    "ItemReceipt",
    "LineEdit",
    "MatchError",
    "NotFoundError",
    "Outline",
    "OutlineSymbol",
    "PatchHunk",
    "PatchOperation",
    "Problem",
    "Proposal",
    "PrunedApp",
    "PrunedHistory",
    "PurgedHistory",
    "RangeEdit",
    "Receipt",
    "SkippedFile",
    "StoreError",
    "StringEdit",
    "SymbolEdit",
    "TextEdit",
    "TextMatch",
    "TextWindow",
    "ToolReply",
    "Toolbox",
    "Verification",
    "Workspace",
    "apply_guarded_text_edits",
    "convert_offsets",
    "edit_schema",
    "edit_text",
    "edits_between",
    "edits_from_lsp",
    "find_text",
    "guard_edits",
    "outline",
    "parse_edits",
    "parse_patch",
    "read_window",
    "rebase_edits",
]

# The rest loads on first use: `dataclasses` and `typing` alone take longer than Python's own start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api.store import AppStore
    from ._api.text import (
        convert_offsets,
        edits_between,
        edits_from_lsp,
        find_text,
        guard_edits,
        outline,
        parse_patch,
        read_window,
        rebase_edits,
    )
    from ._api.toolbox import Toolbox, edit_schema, parse_edits
    from ._api.workspace import Workspace
    from ._errors import (
        ConflictError,
        GuardedEditsError,
        GuardMismatchError,
        InvalidInputError,
        MatchError,
        NotFoundError,
        StoreError,
    )
    from ._types.edits import LineEdit, RangeEdit, StringEdit, SymbolEdit, TextEdit
    from ._types.methods import AppPreview, GuardedSplices
    from ._types.results import (
        App,
        AppDiff,
        AppError,
        AppErrors,
        AppliedEdit,
        AppList,
        AppManifest,
        AppMatches,
        AppOutline,
        AppSummary,
        AppWindow,
        BatchReceipt,
        Candidate,
        ChangedFile,
        ChangeDiff,
        ChangeEntry,
        ChangeHistory,
        ChangeReceipt,
        Checkpoint,
        CheckpointDiff,
        CollectionList,
        CollectionSummary,
        DiffHunk,
        FileCount,
        FileDiff,
        FileList,
        FileMatch,
        FileMatches,
        FileSummary,
        FileWindow,
        FindResult,
        History,
        HistoryEntry,
        Item,
        ItemEvent,
        ItemEvents,
        ItemList,
        ItemReceipt,
        Outline,
        OutlineSymbol,
        PatchHunk,
        PatchOperation,
        Problem,
        Proposal,
        PrunedApp,
        PrunedHistory,
        PurgedHistory,
        Receipt,
        SkippedFile,
        TextMatch,
        TextWindow,
        ToolReply,
        Verification,
    )
else:
    del TYPE_CHECKING

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in (
                "_types.edits",
                "_types.results",
                "_errors",
                "_api.text",
                "_api.store",
                "_api.toolbox",
                "_api.workspace",
            ):
                members = vars(__import__(f"{__name__}.{module}", fromlist=[name]))
                if name in members:
                    return globals().setdefault(name, members[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
