"""Reading a text and making edits for it, so that nobody has to count characters."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from .._host import call
from .._record import load
from .._types.edits import PatchFormat, TextEdit, Unit
from .._types.loading import EditLike, GuardedEditLike, Location, load_edit, spelled
from .._types.methods import GuardedSplices
from .._types.results import FindResult, Outline, PatchOperation, TextWindow


def read_window(
    text: str,
    *,
    offset: int | None = None,
    length: int | None = None,
    start_line: int | None = None,
    end_line: int | None = None,
    node: str | None = None,
    unit: Unit = "codepoint",
) -> TextWindow:
    """Return a part of `text`, with the hash that a RANGE edit needs to replace it.

    Choose it by `offset` and `length`; by `start_line` and `end_line`, which count
    from 1 and are both included; or by `node`, the HTML element with that
    `data-oma-node` or else that `id`. With none of these it is the whole text.
    A window that runs past the end is cut there.
    """
    options = dict(
        offset=offset, length=length, start_line=start_line, end_line=end_line, node=node, unit=unit
    )
    return load(TextWindow, call("read_window", text, options))


def find_text(
    text: str,
    query: str,
    *,
    regex: bool = False,
    ignore_case: bool = False,
    limit: int = 100,
    unit: Unit = "codepoint",
) -> FindResult:
    """Return how often `query` occurs in `text`, and the first `limit` matches.

    A regular expression runs in linear time, so it has no look-around and no
    back-references. Its `^` and `$` match at each line.
    """
    options = dict(regex=regex, ignore_case=ignore_case, limit=limit, unit=unit)
    return load(FindResult, call("find_text", text, {"query": query, "options": options}))


def outline(text: str, path: Location) -> Outline:
    """Return the symbols of `text`: its functions, classes, sections or cells, with their lines.

    Only the extension of `path` counts, which gives the language.
    """
    return load(Outline, call("outline_text", text, {"path": spelled(path)}))


def convert_offsets(text: str, offsets: Iterable[int], source: Unit, target: Unit) -> list[int]:
    """Return `offsets`, which count `source` units into `text`, in `target` units."""
    arguments = dict(offsets=offsets, source=source, target=target)
    return list(call("convert_offsets", text, arguments))


def edits_between(old: str, new: str, *, unit: Unit = "codepoint") -> list[TextEdit]:
    """Return small guarded edits that turn `old` into `new`."""
    return [load(TextEdit, edit) for edit in call("edits_between", old, new, {"unit": unit})]


def rebase_edits(
    base: str, current: str, edits: Iterable[EditLike | GuardedEditLike], *, unit: Unit = "codepoint"
) -> list[Any]:
    """Return the edits that do to `current` what `edits` do to `base`, in the same forms and order.

    It raises `ConflictError` if `current` differs where they apply, or leaves their place in doubt.
    """
    arguments = dict(base=base, current=current, edits=edits, options={"unit": unit})
    return list(map(load_edit, call("rebase_edits", "", arguments)))


def guard_edits(
    text: str,
    splices: Iterable[GuardedEditLike],
    *,
    unit: Unit = "codepoint",
    overlaps: Literal["refuse", "skip"] = "refuse",
) -> GuardedSplices:
    """Return guarded edits from a linter's or compiler's `{start, end, replacement}`.

    Offsets count `unit`, in and out. Insertions at one place keep their order. With "skip",
    a splice that overlaps an earlier one is left out, and the list's `skipped` says which.
    """
    arguments = dict(splices=splices, options=dict(unit=unit, overlaps=overlaps))
    made = call("guard_edits", text, arguments)
    edits = GuardedSplices(map(load_edit, made["edits"]))
    edits.skipped = made["skipped"]
    return edits


def edits_from_lsp(
    text: str, text_edits: Iterable[Mapping[str, object]], *, unit: Unit = "utf16"
) -> list[TextEdit]:
    """Return guarded edits from a language server's `TextEdit`s. Their offsets count `unit` too."""
    arguments = dict(text_edits=text_edits, options={"unit": unit})
    return [load(TextEdit, edit) for edit in call("edits_from_lsp", text, arguments)]


def parse_patch(patch: str, *, format: PatchFormat | None = None) -> list[PatchOperation]:
    """Return what a patch would do to each file, without applying it."""
    return [load(PatchOperation, fields) for fields in call("parse_patch", patch, {"format": format})]
