"""What refusals make of edits that real models sent and that did not match.

Usage: real_misses.py [--show PART]. It fails on a suggestion that is labelled harmful, or has no label yet.
The labels in real_misses.json are a model's, by the SHA-256 of the text that a suggestion gives.
"""

import argparse
import collections
import difflib
import hashlib
import json
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guarded_edits import GuardedEditsError, Problem, edit_text

HERE = Path(__file__).resolve().parent
MISSES = HERE.parents[2] / "shared" / "suites" / "real-misses.jsonl.xz"
PARTS = ["held out", "tuned on"]
ROWS = [
    "misses",
    "with a suggestion",
    "right",
    "harmful",
    "unread",
    "already applied",
    "old and new text the same",
    "with lines or matches shown",
    "with no place shown",
    "with a retry by the model",
    "whose place is shown",
]
Miss = dict[str, Any]


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def load() -> list[Miss]:
    return [json.loads(line) for line in lzma.decompress(MISSES.read_bytes()).splitlines()]


def part_of(miss: Miss) -> str:
    """Splits by transcript, so that no retry of a miss that was tuned on is held out."""
    return PARTS[1 - int(sha256(miss["source"].rpartition(":")[0])[:2], 16) % 2]


def refuse(miss: Miss) -> Problem:
    """As a plain string, so with no help from a history, other files or a known language."""
    try:
        edit_text(miss["text"], [{name: miss[name] for name in ("old_string", "new_string")}])
    except GuardedEditsError as error:
        return error.problems[0]
    raise AssertionError(f"{miss['source']} is no miss")


def shown_lines(text: str, problem: Problem) -> set[int]:
    shown = {int(number) for number in re.findall(r"(?m)^(\d+)\t", problem.message)}
    for edit in [problem.suggestion] if problem.suggestion else [place.edit for place in problem.matches]:
        first = text[: text.index(edit.old_string)].count("\n") + 1
        shown.update(range(first, first + edit.old_string.rstrip("\n").count("\n") + 1))
    return shown


def retried_lines(miss: Miss) -> Iterator[int]:
    """The lines that the model's own retry changed, or inserted between."""
    matcher = difflib.SequenceMatcher(
        None, miss["text"].split("\n"), miss["intended"].split("\n"), autojunk=False
    )
    for kind, start, end, *_ in matcher.get_opcodes():
        yield from {"equal": (), "insert": (start, start + 1)}.get(kind, range(start + 1, end + 1))


def outcomes(miss: Miss, problem: Problem, labels: dict[str, str]) -> Iterator[str]:
    yield "misses"
    shown = shown_lines(miss["text"], problem)
    if problem.suggestion:
        result = sha256(edit_text(miss["text"], [problem.suggestion]).text)
        yield "with a suggestion"
        yield "harmful" if result == miss.get("harmful") else labels.get(result[:16], "unread")
    elif problem.cause == "already_applied":
        yield "already applied"
    elif miss["old_string"] == miss["new_string"]:
        yield "old and new text the same"
    else:
        yield "with lines or matches shown" if shown else "with no place shown"
    if miss.get("intended"):
        yield "with a retry by the model"
        if shown.intersection(retried_lines(miss)):
            yield "whose place is shown"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", choices=PARTS, help="print each suggestion of this part as a diff")
    shown_part = parser.parse_args().show
    if not MISSES.exists():
        print("The recorded misses in ../shared/suites are absent.")
        return
    labels = json.loads((HERE / "real_misses.json").read_bytes())
    counts = {part: collections.Counter[str]() for part in PARTS}
    for miss in load():
        problem = refuse(miss)
        counts[part_of(miss)].update(outcomes(miss, problem, labels))
        if problem.suggestion and part_of(miss) == shown_part:
            result = edit_text(miss["text"], [problem.suggestion])
            print(sha256(result.text)[:16], miss["source"], result.diff(), sep="\n")
    print("| Real misses |", " | ".join(PARTS), "|\n| --- | ---: | ---: |")
    for row in ROWS:
        print(f"| {row} |", " | ".join(str(counts[part][row]) for part in PARTS), "|")
    sys.exit(any(count["harmful"] + count["unread"] for count in counts.values()))


if __name__ == "__main__":
    main()
