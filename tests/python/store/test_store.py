"""The store's rules, on both back ends."""

import contextlib
import datetime
import json
import random
import uuid
from pathlib import Path

import pytest
from guarded_edits import AppStore, ConflictError, NotFoundError, RangeEdit, read_window
from support import TRACES, refusal, swap, trace

MANIFEST = {"z": 1, "a": [10**30, "\0é"], "m": {}}


def test_save_keeps_what_it_does_not_name(store):
    assert store.save_app("a", ui="🐙\0", manifest=MANIFEST, skill="s", description="d\0") == {
        **dict(ok=True, name="a", version=1, created=True, size=2, prev_size=None, applied=0),
        **dict(manifest_action="replaced", replayed=False, rebased_from=None, note=None),
    }
    assert store.save_app("a", ui="", expected_version=1).manifest_action == "inherited"
    app = store.load_app("a")
    assert app == dict(name="a", version=2, description="d\0", ui="", manifest=MANIFEST, skill="s")
    assert list(app.manifest) == ["z", "a", "m"]
    assert store.save_app("a", clear=["manifest", "skill"], expected_version=2).manifest_action == "cleared"
    assert (store.get_app("a", slot="manifest").manifest, store.load_app("a").skill) == (None, None)
    assert store.load_app("a", version=1).ui == "🐙\0"
    assert '-  "z": 1,' in store.diff_app("a", 1, slot="manifest").diff


def test_wrong_requests_are_refused(store):
    store.save_app("a", ui="x")
    for name in ["", "A", "1a", "a_b", "a\n", "a" * 65, "../a", "a'; DROP TABLE x", None]:
        refusal("invalid_input", store.save_app, name, ui="x")
    for manifest in [
        [1],
        "[1]",
        '{"a": 1, "a": 2}',
        {"a": float("nan")},
        {"a": {1}},
        {1: 2},
        '{"a": "\\ud800"}',
    ]:
        refusal("invalid_input", store.save_app, "b", ui="x", manifest=manifest)
    refusal("invalid_input", store.save_app, "b", skill="no ui")
    refusal("invalid_input", store.save_app, "a", skill="s", clear=["skill"], expected_version=1)
    refusal("invalid_input", store.save_app, "a", clear=["ui"], expected_version=1)
    refusal("invalid_input", store.edit_app, "a", [], expected_version=1)
    refusal("invalid_input", store.edit_app, "a", swap("x", "y"), expected_version=1, slot="manifest")
    refusal("version_not_found", store.load_app, "a", version=2)
    assert isinstance(refusal("app_not_found", store.get_app, "aa"), NotFoundError | LookupError)
    refusal("app_not_found", store.save_app, "b", ui="x", expected_version=3)
    for call, arguments in [
        (store.save_app, []),
        (store.edit_app, [swap("x", "y")]),
        (store.restore_app, [1]),
        (store.delete_app, []),
    ]:
        assert refusal("expected_version_required", call, "a", *arguments).current_version == 1
        assert (
            refusal("version_conflict", call, "a", *arguments, expected_version=7).to_dict()[
                "expected_version"
            ]
            == 1
        )
    assert [app.version for app in store.list_apps()] == [1]


def test_an_edit_is_all_or_nothing(store):
    store.save_app("a", ui="one two", skill="one")
    refusal("no_match", store.edit_app, "a", swap("one", "1") + swap("three", "3"), expected_version=1)
    trial = store.edit_app("a", swap("one", "1"), expected_version=1, dry_run=True, command_id="c")
    assert (trial.size, "+1 two" in trial.diff, store.load_app("a").version) == (5, True, 1)
    assert (
        "nothing changed" in store.edit_app("a", swap("one", "one"), expected_version=1, command_id="c").note
    )
    receipt = store.edit_app(
        "a", [store.get_app("a", slot="skill").replace_with("two!")], expected_version=2, slot="skill"
    )
    assert (receipt.version, receipt.size, receipt.prev_size, receipt.applied) == (3, 4, 3, 1)
    assert store.load_app("a").ui == "one two"


def test_a_command_applies_once(store, location):
    store.save_app("a", ui="x")
    store.save_app("b", ui="x")
    sent = dict(edits=swap("x", "xx"), expected_version=1, command_id="c\0")
    refusal("no_match", store.edit_app, "a", **{**sent, "edits": swap("q", "")})
    first = store.edit_app("a", **sent, actor="one")
    store.delete_app("a", expected_version=2)
    with AppStore(location) as reopened:
        same = [{"new_string": "xx", "old_string": "x", "replace_all": False, "offset": None}]
        assert reopened.edit_app("a", **{**sent, "edits": same}, actor="two") == {
            **first.to_dict(),
            "replayed": True,
        }
    refusal("command_id_reused", store.edit_app, "a", **{**sent, "edits": swap("x", "y")})
    refusal("command_id_reused", store.restore_app, "a", 1, expected_version=3, command_id="c\0")
    refusal("app_not_found", store.edit_app, "a", **sent, dry_run=True)
    assert not store.edit_app("b", **sent).replayed


def test_history_outlives_a_delete(store):
    store.save_app("a", ui="one", skill="s", description="d", actor="human")
    store.delete_app("a", expected_version=1)
    assert (store.list_apps().total, refusal("app_not_found", store.load_app, "a").current_version) == (0, 2)
    refusal("version_not_found", store.restore_app, "a", 2, expected_version=2)
    assert store.restore_app("a", 1, expected_version=2).version == 3
    assert (store.load_app("a").skill, store.list_apps().apps[0].description) == ("s", "d")
    store.delete_app("a", expected_version=3)
    assert (store.save_app("a", ui="new").created, store.load_app("a").skill) == (True, None)
    history = store.app_history("a").history
    assert [entry.action for entry in history] == ["save", "delete", "restore", "delete", "save"]
    assert [(entry.version, entry.actor) for entry in store.app_history("a", before=3, limit=5)] == [
        (2, None),
        (1, "human"),
    ]
    assert (
        datetime.datetime.strptime(history[0].updated_at, "%Y-%m-%dT%H:%M:%S.%f%z").utcoffset().seconds == 0
    )


def test_apps_are_listed_in_byte_order(store):
    for name in ["ab", "a-c", "a1", "b"]:
        store.save_app(name, ui=name)
    page = store.list_apps(limit=2, after="a-c")
    assert (page.total, [(app.name, app.size) for app in page]) == (4, [("a1", 2), ("ab", 2)])


def span(text, offset, length, new):
    return [read_window(text, offset=offset, length=length).replace_with(new)]


COPIES = "<ul>\n<li>\nitem\n</li>\n<li>\nitem\n</li>\n</ul>\n"
NAMED = "<h1>a</h1>\n<p>item</p>\n<h1>b</h1>\n<p>item</p>\n"
MERGES = {
    "apart": ("one two", swap("one", "🐙"), span("one two", 4, 3, "2"), "🐙 2"),
    "adjacent": ("onetwo", swap("one", "1"), swap("two", "2"), "12"),
    "in the guard's unchanged part": ("one two", swap("one", "1"), swap("one two", "one 2"), None),
    "at an insertion point": ("one two", swap("one", "1"), span("one two", 3, 0, "!"), None),
    "a second match appears": ("one two", swap("one", "two"), swap("two", "2"), None),
    "replace_all gains a match": ("a b", swap("b", "a"), [{**swap("a", "x")[0], "replace_all": True}], None),
    "edits that build on each other": ("a b c", swap("c", "3"), swap("a", "x") + swap("x b", "y"), "y 3"),
    "over a save": ("one\ntwo\n", "zero\none\ntwo\n", span("one\ntwo\n", 4, 3, "2"), "zero\none\n2\n"),
    "over a save of one line": (
        "first, second, third",
        "1st, second, 3rd",
        swap("second", "2nd"),
        "1st, 2nd, 3rd",
    ),
    "over a save that adds a like line": (
        "<li>b</li>\n",
        "<li>a</li>\n<li>b</li>\n",
        swap("<li>b</li>", ""),
        "<li>a</li>\n\n",
    ),
    "between two changes of a save": ("<h1>Hi</h1>", "<h2>Hi</h2>", swap("Hi", "Bye"), "<h2>Bye</h2>"),
    "an insertion near a save's change": (
        "<h1>Shop</h1><hr>",
        "<h1>Store</h1><hr>",
        span("", 0, 0, "!"),
        "!<h1>Store</h1><hr>",
    ),
    "a save drops one copy": (
        COPIES,
        COPIES.replace("<li>\nitem\n</li>\n", "", 1),
        span(COPIES, 10, 4, "x"),
        None,
    ),
    "a save adds a copy": (
        COPIES,
        COPIES.replace("</ul>", "<li>\nitem\n</li>\n</ul>"),
        span(COPIES, 26, 4, "x"),
        None,
    ),
    "copies under their own headings": (
        NAMED,
        "<p>item</p>\n" + NAMED,
        span(NAMED, 37, 4, "x"),
        "<p>item</p>\n" + NAMED[:37] + "x</p>\n",
    ),
}


@pytest.mark.parametrize(("text", "theirs", "ours", "merged"), MERGES.values(), ids=MERGES)
def test_rebase(store, text, theirs, ours, merged):
    store.save_app("a", ui=text)
    if isinstance(theirs, str):
        store.save_app("a", ui=theirs, expected_version=1)
    else:
        store.edit_app("a", theirs, expected_version=1)
    assert "rebase" in str(refusal("version_conflict", store.edit_app, "a", ours, expected_version=1))
    if merged is None:
        error = refusal(
            "version_conflict", store.edit_app, "a", ours, expected_version=1, on_conflict="rebase"
        )
        assert (type(error), error.current_version, error.diff in str(error), "@@" in error.diff) == (
            ConflictError,
            2,
            True,
            True,
        )
    else:
        assert store.edit_app("a", ours, expected_version=1, on_conflict="rebase").rebased_from == 1
        assert store.load_app("a").ui == merged


@pytest.mark.parametrize(
    "layout",
    [
        "<div>\n<h2>{0}</h2>\n<p>In stock</p>\n</div>\n",
        "<a id={0}>{0}<p>In stock</p></a>",
        "<li>In stock: {0}</li>\n",
    ],
)
def test_rebase_never_lands_on_another_card(store, layout):
    rng, names, merged = random.Random(1), ["Apples", "Pears", "Plums", "Kiwis", "Lemons", "Figs"], 0
    for round in range(300):
        before, after = rng.sample(names, rng.randint(2, 5)), rng.sample(names, rng.randint(1, 5))
        after = rng.choice([after, [*before, "Limes"], rng.sample(before, len(before)), before[1:]])
        name, target = f"a{round}", rng.randrange(len(before))
        store.save_app(name, ui="".join(map(layout.format, before)))
        edit = store.search_app(name, "In stock").matches[target].replace_with("Sold out")
        store.save_app(name, ui="".join(map(layout.format, after)), expected_version=1)
        with contextlib.suppress(ConflictError):
            store.edit_app(name, [edit], expected_version=1, on_conflict="rebase")
            card = layout.format(before[target])
            assert card.replace("In stock", "Sold out") in store.load_app(name).ui, (before, after, target)
            merged += 1
    assert merged > 5


def test_a_conflict_shows_a_change_far_into_one_line(store):
    store.save_app("a", ui="<p>x</p>" * 5000 + "old" + "<p>y</p>" * 5000)
    store.edit_app("a", swap("old", "NEW"), expected_version=1)
    assert "</p>NEW<p>" in refusal("version_conflict", store.delete_app, "a", expected_version=1).diff


def test_rebase_crosses_a_restore_but_no_delete(store):
    store.save_app("a", ui="one\ntwo\n")
    store.edit_app("a", swap("one", "uno uno"), expected_version=1)
    store.restore_app("a", 1, expected_version=2)
    store.edit_app("a", span("uno uno\ntwo\n", 8, 3, "2"), expected_version=2, on_conflict="rebase")
    assert store.load_app("a").ui == "one\n2\n"
    store.delete_app("a", expected_version=4)
    store.restore_app("a", 4, expected_version=5)
    refusal("version_conflict", store.edit_app, "a", swap("2", "3"), expected_version=4, on_conflict="rebase")


def test_a_stale_range_is_told_where_its_span_went(store):
    store.save_app("a", ui="x=1 x=1 y=1")
    second, last = span("x=1 x=1 y=1", 4, 3, "x=2"), span("x=1 x=1 y=1", 8, 3, "y=2")
    store.edit_app("a", span("", 0, 0, "// top\n") + swap("y=1", "y=99"), expected_version=1)
    moved, changed = refusal("hash_mismatch", store.edit_app, "a", second + last, expected_version=2).problems
    assert (moved.cause, moved.suggestion.offset, changed.suggestion, changed.found) == (
        "moved",
        11,
        None,
        "y=99",
    )
    assert "get_app" in changed.message


def test_folders_round_trip_byte_for_byte(store, tmp_path):
    folder = tmp_path / "apps"
    store.save_app("a", ui="\ufeffa\r\n\0🐙", manifest=MANIFEST, skill="s\r", description="d")
    store.save_app("b", ui="")
    assert store.export_apps(folder) == store.export_apps(folder) == store.import_apps(folder) == ["a", "b"]
    assert (folder / "a" / "ui.html").read_bytes() == "\ufeffa\r\n\0🐙".encode()
    (folder / "a" / "manifest.json").write_bytes(
        json.dumps(MANIFEST, indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    )
    store.import_apps(folder)
    assert [app.version for app in store.list_apps()] == [1, 1]
    with AppStore(":memory:") as other:
        other.import_apps(folder)
        assert other.load_app("a") == store.load_app("a")

    (folder / "b" / "SKILL.md").write_text("new")
    refusal("already_exists", store.import_apps, folder)
    refusal("already_exists", store.export_apps, folder)
    store.import_apps(folder, overwrite=True)
    store.restore_app("b", 1, expected_version=2)
    store.export_apps(folder, overwrite=True)
    assert (store.load_app("b", version=2).skill, (folder / "b" / "SKILL.md").exists()) == ("new", False)


def test_one_bad_file_stops_the_whole_import(store, tmp_path):
    for name, content in [("a", b"fine"), ("b", b"caf\xe9")]:
        (tmp_path / "apps" / name).mkdir(parents=True)
        (tmp_path / "apps" / name / "ui.html").write_bytes(content)
    assert "b/ui.html" in str(refusal("invalid_input", store.import_apps, tmp_path / "apps"))
    assert store.list_apps().total == 0


@pytest.mark.parametrize("name", TRACES)
def test_recording_replays(location, name):
    recording, rng = trace(name), random.Random(1)
    text, version, samples = recording["startContent"], 1, {}
    with AppStore(location, sync="normal") as store:
        store.save_app(name, ui=text)
        for at, count, new in (
            patch for transaction in recording["txns"] for patch in transaction["patches"]
        ):
            edit = RangeEdit(at, count, read_window(text[at : at + count]).hash, new)
            version = store.edit_app(
                name, [edit], expected_version=version, command_id=str(uuid.uuid4())
            ).version
            text = text[:at] + new + text[at + count :]
            if rng.random() < 0.01:
                samples[version] = text
    if name == "sveltecomponent" and Path(location).exists():
        assert sum(path.stat().st_size for path in Path(location).parent.iterdir()) <= 6_000_000
    with AppStore(location) as store:
        assert store.load_app(name).ui == recording["endContent"]
        assert {version: store.load_app(name, version=version).ui for version in samples} == samples
        assert store.verify() == {"ok": True, "problems": [], "versions": version}


def test_line_endings_of_the_document_can_be_asked_for(store):
    store.save_app("a", ui="a\r\nb\r\n")
    call = dict(app="a", edits=swap("a\nb", "a\nx\nb"), expected_version=1, command_id="one")
    refusal("no_match", store.edit_app, **call)
    store.edit_app(**call, line_endings="document")
    assert store.load_app("a").ui == "a\r\nx\r\nb\r\n"
    refusal("command_id_reused", store.edit_app, **call)
