"""Edits from other tools' splices, rebased edits, and offsets through a change."""

import random
from types import SimpleNamespace

import pytest
from guarded_edits import (
    StringEdit,
    TextEdit,
    apply_guarded_text_edits,
    edit_text,
    edits_from_lsp,
    guard_edits,
    read_window,
    rebase_edits,
)
from support import refusal, swap


def splice(start, end, replacement):
    return {"start": start, "end": end, "replacement": replacement}


def test_random_splices_apply_as_slicing_does():
    for seed in range(3000):
        rng = random.Random(seed)
        text = "".join(rng.choices("ab🐙\n", k=rng.randint(0, 12)))
        spans = [sorted(rng.choices(range(len(text) + 1), k=2)) for _ in range(4)]
        kept = []
        for index, (start, end) in enumerate(spans):
            if not any(start < other_end and other_start < end for other_start, other_end, _ in kept):
                kept.append((start, end, index))
        wanted = text
        for start, end, index in sorted(kept, reverse=True):
            wanted = f"{wanted[:start]}<{index}>{wanted[end:]}"
        edits = guard_edits(
            text, (splice(*span, f"<{index}>") for index, span in enumerate(spans)), overlaps="skip"
        )
        assert apply_guarded_text_edits(text, edits).text == wanted, seed
        assert sorted([*edits.skipped, *(index for *_, index in kept)]) == [0, 1, 2, 3], seed


def test_guarded_splices_are_refused_on_another_text():
    edits = guard_edits("🐙 a = 1", [SimpleNamespace(**splice(8, 8, ";"))], unit="utf16")
    assert apply_guarded_text_edits("🐙 a = 1", edits, unit="utf16").text == "🐙 a = 1;"
    refusal("guard_mismatch", apply_guarded_text_edits, "🐙 ab = 1", edits, unit="utf16")
    assert '"skip"' in str(refusal("overlap", guard_edits, "abc", [splice(0, 2, ""), splice(1, 3, "")]))
    refusal("invalid_range", guard_edits, "🐙", [splice(1, 2, "")], unit="utf16")


@pytest.mark.parametrize(("unit", "character"), [("utf16", 2), ("utf8", 4), ("codepoint", 1)])
def test_lsp_counts_in_the_servers_unit(unit, character):
    span = {"start": {"line": 1, "character": character}, "end": {"line": 1, "character": 99}}
    edits = edits_from_lsp("a\r🐙b\r\nc", [{"range": span, "newText": "B"}], unit=unit)
    assert apply_guarded_text_edits("a\r🐙b\r\nc", edits, unit=unit).text == "a\r🐙B\r\nc"


def test_rebased_edits_keep_their_forms():
    base, current = "one\ntwo\nthree\n", "🐙 zero\none\ntwo\nthree\n"
    assert rebase_edits(base, current, [TextEdit(4, 7, "two", "2")], unit="utf16") == [
        TextEdit(12, 15, "two", "2")
    ]
    mixed = rebase_edits(
        base, current, [StringEdit("one", "1"), read_window(base, start_line=3).replace_with("3")]
    )
    assert edit_text(current, mixed).text == "🐙 zero\n1\ntwo\n3"
    assert "+deux" in refusal("file_changed", rebase_edits, base, "one\ndeux\nthree\n", swap("two", "2")).diff
    refusal("no_match", rebase_edits, base, current, swap("zero", "0"))


def test_an_offset_follows_its_character():
    result = edit_text("🐙 call(a, b) end", swap("call(a, b)", "invoke(a, b)") + swap("end", "end!"))
    assert [result.map_offset(offset) for offset in [0, 2, 7, 13, 16]] == [0, 2, 9, 15, 19]
    assert edit_text("🐙ab", swap("🐙", ""), unit="utf16").map_offset(3) == 1
    refusal("invalid_range", result.map_offset, 17)
    refusal("invalid_input", result.map_offset, -1)
