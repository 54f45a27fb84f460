"""How often one retry fixes a spoiled edit. The files are real; the edits and the spoiling are synthetic.

Usage: suggestions.py [TRIALS] [--seed N] [--show ROW]. It fails on any suggestion for the wrong place.
"""

import argparse
import collections
import random
import re
import sys
from dataclasses import replace

import corpus
import spoilers
from guarded_edits import GuardedEditsError, apply_guarded_text_edits, convert_offsets, edit_text, read_window
from spoilers import WORD, Edit, Trial
from structures import structural_edit

OUTCOMES = ["fixed", "no suggestion", "wrong text", "wrong place", "false already_applied"]
MECHANICAL = ["line_endings", "whitespace", "lookalike", "unicode_form", "escapes", "line_numbers"]


def true_edit(text, rng):
    """Changes a word, adds a line or removes one, within a block of up to eight lines."""
    lines = re.findall(r"[^\n]*\n", text)
    first = rng.randrange(len(lines))
    block = lines[first : first + rng.randint(1, 8)]
    before, old, after = "".join(lines[:first]), "".join(block), "".join(lines[first + len(block) :])
    at = rng.randrange(len(block))
    start, line = len("".join(block[:at])), block[at]
    words = list(WORD.finditer(line))
    if not words or not block[0].strip() or not block[-1].strip():
        return None
    way = rng.randrange(4)
    if way < 2:
        word = rng.choice(words)
        start, end, added = start + word.start(), start + word.end(), "renamed"
    elif way == 2:
        start = end = start + len(line)
        added = re.match(r"[ \t]*", line)[0] + "added(line)\n"
    elif len(block) > 2:
        end, added = start + len(line), ""
    else:
        return None
    edit = Edit(before, old[:start], old[start:end], old[end:], after, added)
    if edit.suffix and rng.random() < 0.5:
        edit = replace(edit, suffix=edit.suffix[:-1], after="\n" + after)
    return edit


def is_unique(edit):
    """Whether no other run of as many lines, clear of this one, has two thirds of its words."""
    words = set(re.findall(r"\w+", edit.old))
    size = edit.old.rstrip().count("\n") + 1
    for side in (edit.before, edit.after):
        shared = [words.intersection(re.findall(r"\w+", line)) for line in side.split("\n")]
        if any(3 * len(set().union(*shared[at : at + size])) >= 2 * len(words) for at in range(len(shared))):
            return False
    return True


def with_copies(edit, rng):
    """The edit among copies of its block that each differ from it in one word."""

    def copy():
        word = rng.choice(list(WORD.finditer(edit.old)))
        return (
            edit.old[: word.start()]
            + rng.choice([word[0] + "2", "other"])
            + edit.old[word.end() :].rstrip("\n")
            + "\n"
        )

    return replace(
        edit,
        before=edit.before + copy() + copy(),
        after="\n" * (edit.after[:1] == "\n") + copy() + edit.after,
    )


def judge(function, true, sent, text=None):
    """The outcome of sending `sent` and then its suggestion; None if it was not refused as a miss."""
    text = true.text if text is None else text
    try:
        function(text, [sent])
    except GuardedEditsError as error:
        problem = error.problems[0]
    else:
        return None
    if problem.reason == "multi_match":
        return None
    if problem.cause == "already_applied" and text == true.text:
        return "false already_applied", problem
    if problem.suggestion is None:
        return "no suggestion", problem
    result = function(text, [problem.suggestion]).text
    if result == true.result:
        return "fixed", problem
    in_place = (
        result.startswith(true.before.rstrip()) and result.endswith(true.after.lstrip()) and text == true.text
    )
    return "wrong text" if in_place else "wrong place", problem


def by_string(spoil, among_copies=False):
    def attempt(edit, rng):
        edit = with_copies(edit, rng) if among_copies else edit
        trial = spoil(Trial(edit, edit.old, edit.new), rng)
        if not trial or trial.old in trial.true.text or not (among_copies or is_unique(edit)):
            return None
        return judge(edit_text, trial.true, {"old_string": trial.old, "new_string": trial.new})

    return attempt


def guarded(edit, start, end):
    return {"start": start, "end": end, "expected": edit.old, "replacement": edit.new}


def offset_unit(edit, rng):
    span = [len(edit.before), len(edit.before + edit.old)]
    start, end = convert_offsets(edit.text, span, "codepoint", rng.choice(["utf8", "utf16"]))
    return judge(apply_guarded_text_edits, edit, guarded(edit, start, end))


def moved(edit, rng):
    start = max(0, len(edit.before) + rng.choice([-1, 1]) * rng.randint(1, 2 ** rng.randint(1, 11)))
    if not is_unique(edit):
        return None
    if rng.random() < 0.5:
        return judge(apply_guarded_text_edits, edit, guarded(edit, start, start + len(edit.old)))
    return judge(edit_text, edit, replace(read_window(edit.old).replace_with(edit.new), offset=start))


def resent(edit, rng):
    """Here any suggestion is for the wrong place."""
    edit = with_copies(edit, rng)
    function, sent = rng.choice(
        [
            (edit_text, {"old_string": edit.old, "new_string": edit.new}),
            (edit_text, replace(read_window(edit.old).replace_with(edit.new), offset=len(edit.before))),
            (apply_guarded_text_edits, guarded(edit, len(edit.before), len(edit.before + edit.old))),
        ]
    )
    return judge(function, edit, sent, edit.result)


ROWS = {
    "offset_unit": offset_unit,
    "moved": moved,
    **{name: by_string(getattr(spoilers, name)) for name in [*MECHANICAL, "similar", "combined"]},
    "line_endings, among copies": by_string(spoilers.line_endings, among_copies=True),
    "whitespace, among copies": by_string(spoilers.whitespace, among_copies=True),
    "similar, among copies": by_string(spoilers.similar, among_copies=True),
    "sent twice, among copies": resent,
}


GENERATORS = {"by the line": true_edit, "by structure": structural_edit}


def count_outcomes(attempt, generate, kinds, rng, arguments):
    counts = collections.Counter()
    while counts.total() < arguments.trials:
        edit = generate(rng.choice(rng.choice(list(kinds.values()))), rng)
        if edit and WORD.search(edit.old) and (judged := attempt(edit, rng)):
            counts[judged[0]] += 1
            if arguments.show and judged[0] != "fixed":
                print(f"{judged[0]}: {edit.old!r} -> {edit.new!r}\n  {judged[1].to_dict()}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="?", default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", choices=ROWS, help="run one row, and print each trial that is not fixed")
    arguments = parser.parse_args()
    kinds = corpus.load(arguments.seed)
    print(", ".join(f"{len(texts)} {kind}" for kind, texts in kinds.items()), "files")
    wrong_places = 0
    for title, generate in GENERATORS.items():
        print(f"\n| Edited {title} |", " | ".join(OUTCOMES), "|\n| --- " + "| ---: " * len(OUTCOMES) + "|")
        for name in [arguments.show] if arguments.show else ROWS:
            rng = random.Random(f"{name} {arguments.seed}")
            counts = count_outcomes(ROWS[name], generate, kinds, rng, arguments)
            shares = [f"{counts[outcome] / counts.total():.1%}" for outcome in OUTCOMES[:2]]
            print(f"| {name} |", " | ".join(shares + [str(counts[o]) for o in OUTCOMES[2:]]), "|", flush=True)
            wrong_places += counts["wrong place"]
    sys.exit(1 if wrong_places else 0)


if __name__ == "__main__":
    main()
