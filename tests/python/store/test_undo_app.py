"""Taking one version of an app back."""

import random

import pytest
from guarded_edits import AppStore, ConflictError, Toolbox, Workspace
from support import refusal, swap


def edit(store, old, new, **options):
    return store.edit_app("a", swap(old, new), expected_version=store.load_app("a").version, **options)


def test_later_versions_are_kept_and_an_undo_can_be_undone(store):
    store.save_app("a", ui="one 🐙 two three")
    edit(store, "two", "2"), edit(store, "one", "1"), edit(store, "three", "3")
    assert "+1 🐙 two 3" in store.undo_app("a", 2, dry_run=True).diff
    assert store.undo_app("a", 2, command_id="u", actor="me").version == 5
    assert store.undo_app("a", 2, command_id="u").replayed
    assert "undo version 5" in str(refusal("version_conflict", store.undo_app, "a", 2))
    assert (store.load_app("a").ui, store.app_history("a").history[0].undoes) == ("1 🐙 two 3", 2)
    refusal("version_conflict", store.undo_app, "a", 5, expected_version=4)
    store.undo_app("a", 5)
    assert store.load_app("a").ui == "1 🐙 2 3"
    store.undo_app("a", 2)
    assert store.edit_app("a", swap("1", "I"), expected_version=4, on_conflict="rebase").ok
    assert (store.load_app("a").ui, store.verify().ok) == ("I 🐙 two 3", True)


def test_a_collision_changes_nothing_until_the_later_version_is_undone(store):
    store.save_app("a", ui="red apple, green pear")
    edit(store, "red", "blue"), edit(store, "blue", "pink"), edit(store, "pear", "plum")
    error = refusal("version_conflict", store.undo_app, "a", 2)
    assert (error.current_version, "+pink apple" in error.diff) == (4, True)
    store.undo_app("a", 3), store.undo_app("a", 2)
    assert store.load_app("a").ui == "red apple, green plum"


@pytest.mark.parametrize(
    "edits",
    [
        [
            ("<h2>List</h2>\n<li>milk</li>\n", "<h2>List</h2>\n"),
            ("<h2>Notes</h2>", "<li>milk</li>\n<h2>Notes!</h2>"),
        ],
        [
            ("<li>milk</li>\n<h2>Notes</h2>", "<h2>Notes</h2>"),
            ("<h2>List</h2>\n", "<h2>List!</h2>\n<li>milk</li>\n"),
        ],
    ],
)
def test_removed_text_is_not_put_back_where_a_later_write_has_inserted(edits):
    text = "<h2>List</h2>\n<li>milk</li>\n<h2>Notes</h2>\n"
    store, workspace = AppStore(":memory:"), Workspace.in_memory({"a": text})
    store.save_app("a", ui=text)
    for old, new in edits:
        edit(store, old, new)
        workspace.edit_file("a", swap(old, new))
    refusal("version_conflict", store.undo_app, "a", 2)
    refusal("file_changed", workspace.undo, 1)


def test_a_save_is_taken_back_in_every_slot(store):
    store.save_app(
        "a", ui="<h1>Old title</h1>\n<p>some body</p>", manifest={"colour": "red", "size": 1}, description="d"
    )
    changed = {"ui": "<h1>New title</h1>\n<p>some body</p>", "manifest": {"colour": "blue", "size": 1}}
    store.save_app("a", **changed, skill="added", description="e", expected_version=1)
    store.save_app("a", manifest={"colour": "blue", "size": 2}, expected_version=2)
    edit(store, "body", "text")
    store.undo_app("a", 2)
    app = store.load_app("a")
    assert (app.ui, app.manifest) == ("<h1>Old title</h1>\n<p>some text</p>", {"colour": "red", "size": 2})
    assert (app.skill, store.list_apps().apps[0].description, store.verify().ok) == (None, "d", True)


def test_a_merge_that_would_spoil_the_manifest_is_refused(store):
    rest = {"name": "a long enough value", "other": "to keep the two apart"}
    store.save_app("a", ui="x", manifest={"key": 1, **rest})
    store.save_app("a", manifest=rest, expected_version=1)
    store.save_app("a", manifest={**rest, "key": 2}, expected_version=2)
    assert "manifest.json" in str(refusal("version_conflict", store.undo_app, "a", 2))


def test_creating_and_deleting_are_taken_back(store):
    store.save_app("a", ui="x", description="d")
    edit(store, "x", "y")
    refusal("version_conflict", store.undo_app, "a", 1)
    store.undo_app("a", 2), store.undo_app("a", 1)
    refusal("app_not_found", store.undo_app, "a", 3)
    assert store.undo_app("a", 4).created
    assert (store.load_app("a").ui, store.list_apps().apps[0].description) == ("x", "d")
    store.delete_app("a", expected_version=5)
    store.save_app("a", ui="another")
    refusal("version_conflict", store.undo_app, "a", 6)
    refusal("version_not_found", store.undo_app, "a", 8)


def test_it_is_a_tool_when_named(store):
    store.save_app("a", ui="x")
    edit(store, "x", "y")
    tools, call = Toolbox(store, tools=["undo_app"]), {"app": "a", "version": "2"}
    assert [tools.reply("undo_app", call, call_id="1").is_error for _ in range(2)] == [False, False]
    assert (store.load_app("a").ui, store.load_app("a").version) == ("x", 3)


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_cells_that_know_their_writers_and_with_the_workspace(seed):
    """Each write sets one cell. An undo must put back its cell's old value, or be refused if that was set again."""
    rng, cells, writes, undone = random.Random(seed), [f"[c{index}]" for index in range(12)], {}, 0
    store, workspace = AppStore(":memory:"), Workspace.in_memory({})
    store.save_app("a", ui=" - ".join(cells))
    workspace.write_file("a", " - ".join(cells))
    while len(writes) < 300:
        version = len(writes) + 2
        if writes and rng.random() < 0.5:
            target = rng.choice(list(writes)[-12:])
            cell, new, old = writes[target]
            try:
                store.undo_app("a", target)
            except ConflictError as error:
                if cells[cell] == old and "already" not in str(error):
                    raise
                refusal("file_changed", workspace.undo, target, dry_run=True)
                continue
            workspace.undo(target)
            assert cells[cell] in (old, new)
            undone += 1
        else:
            cell, new = rng.randrange(12), f"[{chr(0x4E00 + version) * 3}]"
            edit(store, cells[cell], new)
            workspace.edit_file("a", swap(cells[cell], new))
        writes[version], cells[cell] = (cell, cells[cell], new), new
        assert store.load_app("a").ui == " - ".join(cells) == workspace.read_file("a").text
    assert (undone > 50, store.verify().ok) == (True, True)
