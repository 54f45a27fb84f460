"""The text functions in Python. Each section yields a row's name and its contenders' times."""

import difflib

import plain
from guarded_edits import apply_guarded_text_edits, edit_text, edits_between
from timing import over_calls, race


def with_hashes(text, edits):
    result = apply_guarded_text_edits(text, edits)
    return result.text, result.original_sha256, result.result_sha256


def text_only(text, edits):
    return (apply_guarded_text_edits(text, edits).text,)


def _guarded(workloads, contenders):
    for workload in workloads["guarded"]:
        yield (
            workload["name"],
            race(workload["text"], {name: over_calls(workload, f) for name, f in contenders.items()}),
        )


def hashed(workloads):
    for name, times in _guarded(
        workloads, {"ours": with_hashes, "simple": plain.hashed, "once": plain.hashed_encoding_once}
    ):
        yield name, {"ours": times["ours"], "plain": min(times["simple"], times["once"])}


def unhashed(workloads):
    return _guarded(
        workloads,
        {"ours": text_only, "plain": plain.text_only, "plain, no surrogate check": plain.text_only_unchecked},
    )


def strings(workloads):
    from deepagents.backends.utils import perform_string_replacement

    for workload in workloads["strings"]:

        def theirs(text, edits=workload["edits"]):
            for edit in edits:
                text, _ = perform_string_replacement(text, edit["old_string"], edit["new_string"])
            return text

        contenders = {
            "ours": lambda text, edits=workload["edits"]: edit_text(text, edits).text,
            "deepagents": theirs,
        }
        yield workload["name"], race(workload["text"], contenders)


def diffs(workloads):
    for workload in workloads["diffs"]:
        yield _diffs(workload["name"], workload["text"], workload["edits"])


def _diffs(name, text, edits):
    result = apply_guarded_text_edits(text, edits)

    def by_lines(old):
        before, after = old.splitlines(True), result.text.splitlines(True)
        opcodes = difflib.SequenceMatcher(None, before, after).get_opcodes()
        return before, [(a, b, after[c:d]) for tag, a, b, c, d in opcodes if tag != "equal"]

    def new_text(found):
        if isinstance(found, list):
            return apply_guarded_text_edits(text, found).text
        for start, end, lines in reversed(found[1]):
            found[0][start:end] = lines
        return "".join(found[0])

    contenders = {"ours": lambda old: edits_between(old, result.text), "difflib": by_lines}
    return name, race(text, contenders, new_text)
