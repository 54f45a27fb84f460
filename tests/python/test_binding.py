"""What is Python's own: its strings, its types, pickles and threads."""

import collections
import dataclasses
import hashlib
import json
import pickle
import random
import sys
import threading

import guarded_edits as ge
import numpy
import pydantic
import pytest
from support import output, python, refusal, swap

EDIT = {"start": 0, "end": 1, "expected": "a", "replacement": "b"}
ALPHABETS = ["ab\n", "aé", "a語", "a🐙", "aé語🐙"]


def test_results_are_canonical_strings_of_every_width():
    rng = random.Random(1)
    for _ in range(4000):
        text = "".join(rng.choices(rng.choice(ALPHABETS), k=rng.choice([0, 1, 3, 8]))) + "x" * rng.choice(
            [0, 2000]
        )
        start, end = sorted(rng.choices(range(min(len(text), 8) + 1), k=2))
        new = "".join(rng.choices(rng.choice(ALPHABETS), k=rng.randrange(3)))
        expected = text[:start] + new + text[end:]
        result = ge.apply_guarded_text_edits(
            text, [dict(start=start, end=end, expected=text[start:end], replacement=new)]
        )
        assert (result.text, result.text.isascii(), hash(result.text)) == (
            expected,
            expected.isascii(),
            hash(expected),
        )
        assert result.result_sha256 == hashlib.sha256(expected.encode()).hexdigest()
        assert ge.apply_guarded_text_edits(result.text, result.inverse()).text == text


def test_no_utf8_copy_is_left_on_the_text():
    text = "a語" * 1000
    before = sys.getsizeof(text)
    ge.apply_guarded_text_edits(text, [EDIT]).to_dict()
    ge.read_window(text)
    assert sys.getsizeof(text) == before


def test_an_edit_is_anything_with_its_fields():
    model = pydantic.create_model("Model", start=int, end=int, expected=str, replacement=str)
    kinds = [
        ge.TextEdit,
        model,
        dataclasses.make_dataclass("Own", EDIT),
        collections.namedtuple("Row", EDIT),
        collections.OrderedDict,
    ]
    for edit in [*(kind(**EDIT) for kind in kinds), {**EDIT, "end": numpy.int64(1)}]:
        assert ge.apply_guarded_text_edits("a", iter([edit])).text == "b"
    assert (
        ge.edit_text(
            "a b", [ge.StringEdit("b", "c"), ge.find_text("a b", "a").matches[0].replace_with("x")]
        ).text
        == "x c"
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [("start", bad) for bad in [1.0, float("nan"), True, "0", None, -(10**30), 10**5000]]
    + [("expected", bad) for bad in [b"a", 1, "\ud83d", "🐙\udc19", "\ud83d\udc19"]]
    + [("replacment", "x")],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_field_is_named(field, value):
    error = refusal("invalid_input", ge.apply_guarded_text_edits, "ab", [EDIT, {**EDIT, field: value}])
    assert (error.index, isinstance(error, ValueError)) == (1, True)
    assert field in str(error)


@pytest.mark.parametrize("text", [None, b"a", 1, "a\ud800", "🐙\udfff"], ids=ascii)
def test_a_wrong_text_is_refused_everywhere(text):
    for call, second in [
        (ge.apply_guarded_text_edits, []),
        (ge.edit_text, []),
        (ge.find_text, "a"),
        (ge.edits_between, "a"),
    ]:
        refusal("invalid_input", call, text, second)
    refusal("invalid_input", ge.read_window, text)
    refusal("invalid_input", ge.edits_between, "a", text)


def test_wrong_containers_and_options_are_refused():
    cycle = []
    cycle += [cycle, cycle]
    for edits in [None, "[]", EDIT, {1}, [1], [None], [{1: 2}], cycle]:
        refusal("invalid_input", ge.apply_guarded_text_edits, "a", edits)
    refusal("invalid_range", ge.apply_guarded_text_edits, "a", [{**EDIT, "end": 10**30}])
    assert "utf16" in str(refusal("invalid_input", ge.edit_text, "a", [], unit="utf-16"))
    refusal("invalid_input", ge.apply_guarded_text_edits, "a", [], expected_sha256="ab")
    refusal("invalid_input", ge.edit_text("a", []).diff, context=-1)


def results():
    with ge.AppStore(":memory:") as store:
        yield store.save_app("a", ui="é b", manifest={"k": [1]})
        yield from [
            store.get_app("a"),
            store.get_app("a", slot="manifest"),
            store.load_app("a"),
            store.verify(),
        ]
        yield from [
            store.search_app("a", "b"),
            store.list_apps(),
            store.app_history("a"),
            store.diff_app("a", 1),
        ]
    yield from [
        ge.edit_text("🐙a", swap("a", "é"), unit="utf8"),
        ge.read_window("a"),
        ge.find_text("aa", "a"),
    ]


@pytest.mark.parametrize("result", list(results()), ids=lambda result: type(result).__name__)
def test_results_are_immutable_plain_data(result):
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, repr(copy), hash(copy)) == (result, repr(result), hash(result))
    assert json.loads(json.dumps(copy.to_dict())) == result.to_dict()
    with pytest.raises(AttributeError):
        setattr(result, next(iter(result.to_dict())), None)


def test_errors_survive_pickling():
    error = refusal("no_match", ge.edit_text, "we’re", swap("we're", "we'd"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.to_dict(), copy.problems) == (
        ge.MatchError,
        str(error),
        error.to_dict(),
        error.problems,
    )
    assert copy.problems[0].suggestion == ge.StringEdit("we’re", "we’d")


def test_long_calls_release_the_gil():
    text, ticks, stop = "word " * 4_000_000, [], threading.Event()
    result = ge.edit_text(text, [])

    def tick():
        while not stop.wait(0.0001):
            ticks.append(None)

    interval = sys.getswitchinterval()
    # The other thread now runs only where the GIL is given up.
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=tick)
    thread.start()
    try:
        for call in [lambda: result.result_sha256, lambda: ge.find_text(text, "word", limit=0)]:
            before = len(ticks)
            call()
            assert len(ticks) > before
    finally:
        stop.set()
        sys.setswitchinterval(interval)
        thread.join()


def test_editing_needs_no_other_module():
    code = """
import sys
before = set(sys.modules)
import guarded_edits
guarded_edits.edit_text("a", [])
print(sorted(set(sys.modules) - before))
"""
    assert output(python(code)) == "['guarded_edits', 'guarded_edits._native']"


def test_an_iterable_argument_may_be_any_iterable():
    edit = ge.StringEdit("a", "b")
    assert [ge.edit_text("a", edits).text for edits in [{edit}, {1: edit}.values(), frozenset([edit])]] == [
        "b"
    ] * 3
    assert ge.convert_offsets("é", {1}, "codepoint", "utf8") == [2]
    assert len(ge.Toolbox(tools={"find_text": 1}.keys()).definitions()) == 1
    with ge.AppStore(":memory:") as store:
        store.save_app("a", ui="a", skill="s")
        store.save_app("a", clear={"skill"}, expected_version=1)
        store.edit_app("a", {edit}, expected_version=2)
        assert (store.load_app("a").ui, store.load_app("a").skill) == ("b", None)


def test_a_page_gives_rows_by_their_places():
    found = ge.find_text("a a a", "a")
    assert (found[-1], found[:2], found["total"]) == (found.matches[2], found.matches[:2], 3)


def test_in_agrees_with_iteration():
    with ge.AppStore(":memory:") as store:
        store.save_app("a", ui="x y")
        stranger = ge.find_text("z", "z").matches[0]
        for page in [
            ge.find_text("x x", "x"),
            store.search_app("a", "y"),
            store.list_apps(),
            store.app_history("a"),
        ]:
            assert [row in page for row in [*page, stranger]] == [*[True] * len([*page]), False]
    assert "total" in ge.find_text("x", "x")


def test_an_iterable_in_another_place_is_named_for_what_it_is():
    assert "type set" in str(refusal("invalid_input", ge.find_text, "a", {"a"}))


def test_a_subclass_keeps_its_own_fields():
    @dataclasses.dataclass(frozen=True)
    class Reviewed(ge.StringEdit):
        why: str | None = None

    assert Reviewed("a", "b").to_dict() == {"old_string": "a", "new_string": "b", "why": None}
