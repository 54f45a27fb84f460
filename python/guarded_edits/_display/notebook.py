"""How each result shows in a notebook. A view takes the result's fields as plain data."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, TypeAlias

from .html import ADDED, NEUTRAL, REMOVED, clipped, faint, grid, left_out, marked, note, panel, row

Fields: TypeAlias = Mapping[str, Any]

_MOST_LINES = 120
_MOST_FILES = 20
MOST_ROWS = 50
_QUOTED_CHARACTERS = 1000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


def diff(unified: str, label: str = "") -> str:
    lines = [line for line in unified.split("\n")[2:] if line]
    if not lines:
        return panel(label or "Nothing changed", "")
    added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
    body = "".join(_diff_rows(lines[:_MOST_LINES])) + note(left_out(len(lines) - _MOST_LINES, "lines"))
    return panel(f"{label}{label and ' · '}Lines: {added:,} added, {removed:,} removed", body)


def file_diffs(unified: str) -> str:
    """A panel for each file. Only a file's own header starts a line without a sign."""
    parts = [part for part in re.split(r"(?m)^diff --git ", unified) if part]
    panels = []
    for part in parts[:_MOST_FILES]:
        head, mark, hunks = part.partition("\n--- ")
        names, *facts = head.strip().split("\n")
        path = re.split(r' "?b/', names)[-1].removesuffix('"')
        label = " · ".join(
            [
                f"<b>{clipped(path)}</b>",
                *(clipped(fact) for fact in facts if not fact.startswith("rename to")),
            ]
        )
        panels.append(diff(mark.lstrip() + hunks, label))
    return "".join(panels) + note(left_out(len(parts) - _MOST_FILES, "files")) or diff("")


def change(made: Fields) -> str:
    facts = [
        f"<b>Change {made['change']}</b>",
        f"{len(made['files']):,} file{'s' * (len(made['files']) != 1)}",
    ]
    facts += ["replayed"] * made["replayed"] + ["dry run: nothing was written"] * made.get("dry_run", False)
    warnings = "".join(note(clipped(warning)) for warning in made["warnings"][:_MOST_FILES])
    return panel(" · ".join(facts), warnings) + file_diffs(made["diff"])


def proposal(proposed: Fields) -> str:
    if reply := proposed["reply"]:
        text = clipped(reply["text"], _QUOTED_CHARACTERS)
        return (
            panel("<b>Nothing to approve</b>", note(text))
            if proposed["ok"]
            else refusal(reply["data"], reply["text"])
        )
    title = f"<b>{'Proposal' if proposed['plan'] else 'Preview'} of {clipped(proposed['tool'])}</b> · nothing was written"
    warnings = "".join(note(clipped(warning)) for warning in proposed["warnings"][:_MOST_FILES])
    return panel(title, warnings) + _with_hunks(proposed)


def checkpoint_diff(found: Fields) -> str:
    skipped = [f"{file['path']} was not compared: {file['reason']}" for file in found["skipped"]]
    notes = "".join(note(clipped(text)) for text in [*found["warnings"], *skipped][:_MOST_FILES])
    return (notes and panel("<b>Since the checkpoint</b>", notes)) + _with_hunks(found)


def _with_hunks(change: Fields) -> str:
    """Its diff, and the ids by which its hunks are picked."""
    hunks = [
        {"id": hunk["id"], "path": file["path"], "hunk": hunk["diff"].partition("\n")[0]}
        for file in change["files"]
        for hunk in file["hunks"]
    ]
    return file_diffs(change["diff"]) + (table(hunks[:MOST_ROWS], len(hunks)) if len(hunks) > 1 else "")


def _diff_rows(lines: list[str]) -> Iterator[str]:
    old = new = 0
    for is_change, group in itertools.groupby(lines, lambda line: line[0] in "-+\\"):
        block = list(group)
        if is_change:
            before, after = ([line[1:] for line in block if line[0] == sign] for sign in "-+")
            pairs = [marked(a, b) for a, b in zip(before, after, strict=False)]
            for index, line in enumerate(before):
                yield row(
                    [old + index, "", "−"],
                    pairs[index][0] if index < len(pairs) else clipped(line),
                    REMOVED,
                    3,
                )
            for index, line in enumerate(after):
                yield row(
                    ["", new + index, "+"], pairs[index][1] if index < len(pairs) else clipped(line), ADDED, 3
                )
            if before and after and sum(line[0] == "\\" for line in block) == 1:
                yield note(faint("The final newline differs."))
            old, new = old + len(before), new + len(after)
            continue
        for line in block:
            if hunk := _HUNK.match(line):
                yield row(["", "", ""], faint("⋯"), NEUTRAL, 3) if old or new else ""
                old, new = int(hunk[1]), int(hunk[2])
            else:
                yield row([old, new, ""], clipped(line[1:]), None, 3)
                old, new = old + 1, new + 1


def window(part: Fields) -> str:
    lines = re.split(r"\r\n|\r|\n", part["text"], maxsplit=_MOST_LINES)
    count = part["end_line"] - part["start_line"] + 1
    shown = lines[: min(count, _MOST_LINES)]
    body = "".join(row([part["start_line"] + index], clipped(line)) for index, line in enumerate(shown))
    source = f"<b>{escape(part['name'])}</b> version {part['version']} · " if "name" in part else ""
    source += f"<b>{clipped(part['path'])}</b> · " if "path" in part else ""
    title = f"{source}offset {part['offset']:,}, {part['returned']:,} of {part['total']:,} · hash {escape(part['hash'])}"
    return panel(title, body + note(left_out(count - len(shown), "lines")))


def table(shown: Sequence[Fields], total: int) -> str:
    body = grid(list(shown[0]), [list(fields.values()) for fields in shown]) if shown else ""
    return panel(f"{total:,} in all", body + note(left_out(total - len(shown), "rows")))


def receipt(made: Fields) -> str:
    size = f"{made['size']:,}" if made["prev_size"] is None else f"{made['prev_size']:,} → {made['size']:,}"
    facts = [f"<b>{escape(made['name'])}</b> version {made['version']}", f"{size} characters"]
    facts += [word for word in ("created", "replayed") if made[word]]
    return panel(" · ".join(facts), note(escape(made["note"] or ""))) + (
        diff(made["diff"]) if made.get("diff") else ""
    )


def refusal(error: Fields, brief: str) -> str:
    title = f"<b>Refused: {escape(error['reason'])}</b>"
    if not error.get("problems"):
        message = note(escape(brief))
        return panel(title, message, REMOVED) + (diff(error["diff"]) if error.get("diff") else "")
    shown = error["problems"][:MOST_ROWS]
    more = note(left_out(error["problem_count"] - len(shown), "failing edits"))
    body = "".join(map(_problem, shown)) + more
    changed = re.split(r"(?m)^(?=--- .*\n\+\+\+ .*\n@@ )", error.get("diff", ""))
    return panel(f"{title} · nothing was changed", body, REMOVED) + "".join(
        diff(part, "Changed since") for part in changed if part
    )


def _problem(problem: Fields) -> str:
    cause = f" ({escape(problem['cause'])})" if problem["cause"] else ""
    heading = f"Edit {problem['index']}" + (f" of {clipped(problem['path'])}" if "path" in problem else "")
    # A problem of the whole file names that file itself.
    is_of_file = "path" in problem and json.dumps(problem["path"], ensure_ascii=False) in problem["message"]
    parts = [note(("" if is_of_file else f"<b>{heading}{cause}:</b> ") + escape(problem["message"]))]
    if problem["sent"] is not None and problem["found"] is not None and problem["sent"] != problem["found"]:
        sent, found = marked(problem["sent"], problem["found"], _QUOTED_CHARACTERS)
        parts += [row(["sent"], sent, REMOVED, 12), row(["found"], found, ADDED, 12)]
    elif problem["found"] is not None:
        parts.append(row(["found"], clipped(problem["found"], _QUOTED_CHARACTERS), None, 12))
    offers = [("send this", problem["suggestion"])] if problem["suggestion"] else []
    for label, edit in offers + [(f"line {match['line']}", match["edit"]) for match in problem["matches"]]:
        text = edit if isinstance(edit, str) else json.dumps(edit, ensure_ascii=False)
        parts.append(row([label], clipped(text, _QUOTED_CHARACTERS), NEUTRAL, 12))
    return "".join(parts)


def preview(name: str, version: int, page: str) -> str:
    # Without allow-same-origin, the app has an origin of its own and cannot touch the page around it.
    frame = (
        f'<iframe sandbox="allow-scripts allow-forms" referrerpolicy="no-referrer" title="{escape(name)}" '
        f'style="display:block;width:100%;height:480px;border:0;background:#fff" srcdoc="{escape(page)}">'
        "</iframe>"
    )
    return panel(f"<b>{escape(name)}</b> version {version}", frame)
