"""The case files that all three languages read, and the two recordings."""

import itertools
import json

import guarded_edits
import pytest
from guarded_edits import GuardedEditsError, apply_guarded_text_edits
from support import ROOT, TRACES, trace

CASES = [
    case
    for path in sorted((ROOT / "tests" / "cases").glob("*.json"))
    for case in json.loads(path.read_bytes())
]
CLASSES = {
    "InvalidInputError": "invalid_input invalid_range overlap shared_start",
    "GuardMismatchError": "guard_mismatch hash_mismatch",
    "MatchError": "no_match multi_match node_not_found node_ambiguous",
}


def run(case, edits):
    arguments = [edits] if edits is not None else case.get("arguments", {}).values()
    return getattr(guarded_edits, case["call"])(case["text"], *arguments, **case.get("options", {}))


# A list of dicts takes the binding's fast path, and a tuple the core's reader.
@pytest.mark.parametrize("container", [list, tuple])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, container):
    edits = container(case["edits"]) if "edits" in case else None
    if isinstance(case.get("result"), list):
        assert run(case, edits) == case["result"]
    elif "result" in case:
        result = run(case, edits).to_dict()
        assert {field: result[field] for field in case["result"]} == case["result"]
    else:
        with pytest.raises(GuardedEditsError) as caught:
            run(case, edits)
        error, seen = caught.value, caught.value.to_dict()
        assert error.reason in CLASSES[type(error).__name__].split()
        if error.problems:
            suggestions = {problem.index: problem.suggestion for problem in error.problems}
            retry = [suggestions.get(index, edit) for index, edit in enumerate(edits)]
            seen.update(
                cause=error.problems[0].cause,
                after_retry=run(case, retry).text if all(suggestions.values()) else None,
            )
        assert {field: seen[field] for field in case["refusal"]} == case["refusal"]


@pytest.mark.parametrize("name", TRACES)
def test_recording_replays(name):
    recording = trace(name)
    text = recording["startContent"]
    for patches in (transaction["patches"] for transaction in recording["txns"]):
        apart = all(a[0] > b[0] and a[0] >= b[0] + b[1] for a, b in itertools.pairwise(patches))
        for batch in [patches] if apart else [[patch] for patch in patches]:
            edits = [
                dict(start=at, end=at + n, expected=text[at : at + n], replacement=new)
                for at, n, new in batch
            ]
            text = apply_guarded_text_edits(text, edits).text
    assert text == recording["endContent"]
