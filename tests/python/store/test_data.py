"""The apps' data, on both back ends."""

import json
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import AppStore, GuardedEditsError
from support import (
    COMMAND,
    ROOT,
    contents,
    data_of,
    items_of,
    psql,
    python,
    refusal,
    run_sql,
    through_the_pooler_too,
)

TASKS = {
    "title": {"type": "string", "required": True},
    "size": {"type": "number", "enum": [1, 2]},
    "tags": {"type": "array"},
}
MANIFEST = {"collections": {"tasks": {"strict": True, "fields": TASKS}}}


def format_of(location):
    if location.startswith("postgresql://"):
        return int(psql(location, "SELECT version FROM guarded_edits_format"))
    code = (
        "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute('PRAGMA user_version').fetchone())"
    )
    return int(python(code, location).communicate()[0])


@through_the_pooler_too
def test_seeded_writes_agree_with_a_dictionary(store):
    rng, model, seq = random.Random(3), {}, 0
    groups, values = (
        ["", "a", "é", "B", "a\0", "'; --"],
        [None, 1, -0.5, 2**70, "x", "\0🐙", [1, None], {"k": None}, True],
    )

    def last_in(collection, group):
        return max(
            (
                item["position"]
                for name, item in model.values()
                if (name, item["group"]) == (collection, group)
            ),
            default=0,
        )

    for _ in range(300):
        fields, seq = {rng.choice("abc"): rng.choice(values) for _ in range(2)}, seq + 1
        group, position = rng.choice(groups), rng.choice([None, None, -3, -0.25, 0, 1, 1e12])
        id, action = rng.choice([*model] or [None]), rng.random()
        if not id or action < 0.45:
            collection = rng.choice(["one", "two words"])
            receipt = store.add_item(collection, fields, group=group, position=position)
            position = last_in(collection, group) + 1 if position is None else position
            id = receipt.id
            model[id] = (collection, {"id": id, "group": group, "position": position, "fields": fields})
        elif action < 0.65:
            receipt, item = store.update_item(id, fields), model[id][1]
            item["fields"] = {
                key: value
                for key, value in (item["fields"] | fields).items()
                if fields.get(key, 0) is not None
            }
        elif action < 0.85:
            receipt, (collection, item) = store.move_item(id, group=group, position=position), model[id]
            default = item["position"] if item["group"] == group else last_in(collection, group) + 1
            item.update(group=group, position=default if position is None else position)
        else:
            assert (store.delete_item(id).deleted, bool(model.pop(id))) == (True, True)
            continue
        model[id][1]["version"] = seq
        assert (receipt.seq, receipt.item) == (seq, model[id][1])
    for collection in ["one", "two words"]:
        own = [item for name, item in model.values() if name == collection]
        own.sort(key=lambda item: (item["group"].encode(), item["position"], item["id"]))
        assert (items_of(store, collection, limit=7), store.list_items(collection).total) == (own, len(own))
        assert items_of(store, collection, group="a", limit=2) == [
            item for item in own if item["group"] == "a"
        ]
        assert items_of(store, collection, match={"a": "x"}, limit=2) == [
            item for item in own if item["fields"].get("a") == "x"
        ]
    assert store.verify().ok


@pytest.mark.parametrize(
    ("match", "found"),
    [
        ({"v": 3}, [3, 3.0]),
        ({"v": {"ne": 3, "exists": True}}, ["12", "Tea", 10, ["x", "team"]]),
        ({"v": {"gte": 10}}, ["12", 10]),
        ({"v": {"gt": 2, "lt": 10}}, [3, 3.0]),
        ({"v": {"lte": "2"}}, ["12", 10]),
        ({"v": {"contains": "TEA"}}, ["Tea", ["x", "team"]]),
        ({"v": {"prefix": "1"}}, ["12", 10]),
        ({"v": {"exists": False}}, [None]),
    ],
    ids=str,
)
def test_match(match, found):
    with AppStore(":memory:") as store:
        for value in [3, 3.0, "12", "Tea", 10, None, ["x", "team"]]:
            store.add_item("c", {"v": value})
        page = store.list_items("c", match=match)
        assert ([item.fields["v"] for item in page], page.total) == (found, len(found))
        assert "gte" in str(refusal("invalid_input", store.list_items, "c", match={"v": {"$gt": 1}}))


def test_the_log_says_what_changed_and_who_did_it(store):
    assert (store.item_changes("c").events, store.list_items("c").total) == ([], 0)
    first = store.add_item("c", {"a": 1, "b": 2})
    store.add_item("other", {})
    store.update_item(first.id, {"a": None, "c": 3}, actor="human")
    store.move_item(first.id, group="done")
    store.delete_item(first.id)
    changes = store.item_changes("c", since=first.seq)
    assert [(event.seq, event.type, event.actor, event.fields, event.was) for event in changes] == [
        (3, "item_updated", "human", {"a": None, "c": 3}, {"a": 1, "c": None}),
        (4, "item_moved", None, {"group": "done", "position": 1}, {"group": "", "position": 1}),
        (5, "item_deleted", None, None, {"b": 2, "c": 3}),
    ]
    page = store.item_changes("c", since=0, limit=2)
    assert (page.next_since, page.latest_seq, page.total, page.dropped) == (3, 5, 4, 2)
    assert [event.seq for event in store.item_changes("c", limit=2)] == [4, 5]


def test_retries_versions_and_batches(store):
    first = store.add_item("c", {"n": 1}, command_id="one")
    store.update_item(first.id, {"n": 2})
    again = store.add_item("c", {"n": 1}, command_id="one")
    assert again.to_dict() == {**first.to_dict(), "replayed": True}
    refusal("command_id_reused", store.add_item, "c", {"n": 2}, command_id="one")
    refusal("not_found", store.delete_item, first.id, collection="other")
    conflict = refusal("version_conflict", store.delete_item, first.id, expected_version=1)
    assert (conflict.current_version, conflict.item["fields"]) == (2, {"n": 2})
    before, add = data_of(store), {"type": "add_item", "collection": "c", "fields": {}}
    for wrong, reason in [
        ({"type": "delete_item", "id": "none"}, "not_found"),
        ({**add, "id": first.id}, "invalid_input"),
    ]:
        assert refusal(reason, store.write_items, [add, wrong]).to_dict()["failed_index"] == 1
    assert data_of(store) == before
    batch = [add, {"type": "delete_item", "id": first.id}, add]
    made, replayed = (store.write_items(batch, command_id="two") for _ in range(2))
    assert [(own.id, True) for own in made] == [(own.id, own.replayed) for own in replayed]
    assert [item["position"] for item in items_of(store, "c")] == [2, 3]


@pytest.mark.parametrize("has_data", [False, True])
def test_every_write_must_fit_the_manifest(store, has_data):
    has_data and store.add_item("other", {})
    store.save_app("board", ui="<p>", manifest=MANIFEST)
    item = store.add_item("tasks", {"title": "a", "size": 2.0, "extra": None})
    for fields, told in [
        ({"title": None}, '"title" is required'),
        ({"title": 1}, '"string", not "number"'),
        ({"size": 3}, "one of [1,2]"),
        ({"tags": {}}, '"array", not "object"'),
        ({"titel": "a"}, '"titel" is not declared'),
    ]:
        assert told in str(refusal("invalid_input", store.update_item, item.id, fields))
        assert told in str(refusal("invalid_input", store.add_item, "tasks", {"title": "a", **fields}))
    store.delete_app("board", expected_version=1)
    store.add_item("tasks", {})
    store.restore_app("board", 1, expected_version=2)
    refusal("invalid_input", store.add_item, "tasks", {})


def test_limits(store, location):
    store.add_item("c", {"t": "x" * 32_760}, group="🐙" * 500)
    item = store.add_item("c", {"t": "x" * 20_000})
    for call, *arguments in [
        (store.add_item, "c", {"t": "x" * 32_761}),
        (store.update_item, item.id, {"u": "x" * 20_000}),
        (lambda: store.move_item(item.id, group="g" * 501),),
        (store.write_items, [{"type": "move_item", "id": item.id}] * 201),
    ]:
        refusal("limit_exceeded", call, *arguments)
    for name in ["", " c", "c\n", "c" * 129]:
        refusal("invalid_input", store.add_item, name, {})
    refusal("invalid_input", store.list_items, "c", cursor="zz")
    refusal("invalid_input", store.add_item, "c", {}, position=1e18)
    refusal("invalid_input", store.add_item, "c", f'{{"n": {"1" * 5000}}}')
    run_sql(location, "UPDATE guarded_edits_collections SET items = 1000000")
    assert "1000000 items" in str(refusal("limit_exceeded", store.add_item, "c", {}))
    assert "10000 collections" in str(refusal("limit_exceeded", store.add_item, "new", {}))


def test_writers_in_several_stores_lose_no_update(location):
    def count(_):
        with AppStore(location, sync="normal", timeout=60) as store:
            store.add_item("own", {})
            barrier.wait()
            for _ in range(20):
                while True:
                    item = store.list_items("own").items[0]
                    try:
                        store.update_item(
                            item.id, {"n": item.fields.get("n", 0) + 1}, expected_version=item.version
                        )
                        break
                    except GuardedEditsError as refused:
                        if refused.reason != "version_conflict":
                            raise
            assert store.verify().ok

    barrier = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool, AppStore(location) as store:
        list(pool.map(count, range(4)))
        assert [(item.position, item.fields.get("n")) for item in store.list_items("own")] == [
            (1, 80),
            (2, None),
            (3, None),
            (4, None),
        ]


def test_a_kill_loses_no_acknowledged_write_and_splits_no_batch(location, sized):
    code = """import itertools, sys, guarded_edits
store = guarded_edits.AppStore(sys.argv[1], sync="normal")
for n in itertools.count(int(sys.argv[2])):
    store.write_items([{"type": "add_item", "collection": c, "fields": {"n": n}} for c in "ab"], command_id=str(n))
    print(n, flush=True)"""
    rng, acknowledged = random.Random(1), 0
    for _ in range(sized(8, 300)):
        with python(code, location, acknowledged) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() / 50)
            writer.send_signal(signal.SIGKILL)
            acknowledged = int((first + writer.stdout.read()).split("\n")[-2])
    with AppStore(location) as store:
        assert store.verify().ok
        # On PostgreSQL a commit that was sent may still be under way.
        store.add_item("last", {})
        a, b = ([item["fields"]["n"] for item in items_of(store, name, limit=500)] for name in "ab")
    assert a == b == list(range(len(a)))
    assert len(a) - acknowledged in (1, 2)


@pytest.mark.parametrize("earlier", [1, 2])
def test_an_earlier_format_moves_to_the_third_with_its_first_item(location, tmp_path, earlier):
    fixture = ROOT / "tests" / "fixtures" / f"format-{earlier}.db"
    if location.startswith("postgresql://"):
        subprocess.run([*COMMAND, "copy", shutil.copy(fixture, tmp_path), location], check=True)
    else:
        shutil.copy(fixture, location)
    expected = json.loads(fixture.with_suffix(".json").read_bytes())["apps"]
    with AppStore(location) as store, AppStore(location) as other:
        store.save_app("board", ui="<p>", manifest=MANIFEST)
        refusal("invalid_input", store.add_item, "tasks", {})
        assert (format_of(location), other.list_items("tasks").total) == (earlier, 0)
        store.add_item("tasks", {"title": "a"})
        assert (format_of(location), other.list_items("tasks").total) == (3, 1)
        assert {name: contents(other, name) for name in expected} == expected
        store.prune_history(keep=1)
        assert (format_of(location), store.verify().ok) == (3, True)


def filled(store):
    store.save_app("board", ui="<p>", manifest=MANIFEST)
    ids = [store.add_item("tasks", {"title": f"task {n}"}, command_id=f"c{n}").id for n in range(4)]
    store.update_item(ids[0], {"size": 1})
    store.move_item(ids[1], group="done", position=0.5)
    store.delete_item(ids[2])
    store.add_item("loose", '{"z": 1, "big": 12345678901234567890123}')
    store.add_item("settings", {"key": "k", "value": "task preference"}, group="board")
    return ids


def test_a_copy_and_a_backup_have_the_data_its_log_and_its_rules(store, location, tmp_path):
    ids, copy = filled(store), tmp_path / "copy.db"
    store.backup(copy)
    store.update_item(ids[3], {"size": 2})
    assert subprocess.run([*COMMAND, "copy", location, copy]).returncode == 0
    with AppStore(copy) as copied:
        assert (data_of(copied), copied.verify().ok) == (data_of(store), True)
        assert copied.add_item("tasks", {"title": "task 0"}, command_id="c0").replayed
        refusal("invalid_input", copied.add_item, "tasks", {})
        copied.add_item("loose", {})
    store.add_item("loose", {})
    assert (
        "history of its own"
        in subprocess.run([*COMMAND, "copy", location, copy], capture_output=True, text=True).stderr
    )


def test_an_export_comes_back_whole(store, tmp_path):
    def without_versions(store):
        return {
            name: [{**item, "version": 0} for item in items] for name, (items, _) in data_of(store).items()
        }

    ids, folder = filled(store), tmp_path / "out"
    store.export_apps(folder)
    with AppStore(":memory:") as other:
        assert (other.import_apps(folder), other.import_apps(folder).skipped) == (["board"], [])
        assert without_versions(other) == without_versions(store)
        store.delete_item(ids[0])
        refusal("already_exists", store.export_apps, folder)
        store.export_apps(folder, overwrite=True)
        refusal("already_exists", other.import_apps, folder)
        other.import_apps(folder, overwrite=True)
        assert (without_versions(other), other.verify().ok) == (without_versions(store), True)
        file = folder / "data.jsonl"
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
        other.import_apps(folder)
        file.write_bytes(file.read_bytes() + b'{"collection": "c"}')
        assert "line 6" in str(refusal("invalid_input", other.import_apps, folder))


def test_an_import_says_what_it_passed_over(tmp_path):
    for path in ["a/ui.html", "a/fixtures.json", "a/images/x.png", "b/index.html", "LICENSE"]:
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).write_text("x")
    skipped = ["LICENSE", "a/fixtures.json", "a/images/", "b/"]
    assert AppStore(":memory:").import_apps(tmp_path / "in").skipped == skipped
    said = subprocess.check_output(
        [*COMMAND, "import", tmp_path / "in", "--store", tmp_path / "a.db"], text=True
    )
    assert said.partition("Passed over:")[2].split() == skipped


def test_a_purge_takes_the_data_that_is_the_apps_alone(store, location, tmp_path):
    filled(store)
    store.save_app("board", manifest={"collections": {"loose": {}}}, expected_version=1)
    store.save_app("other", ui="<p>", manifest={"collections": ["loose"]})
    store.add_item("board", {"title": "task of its own name"})
    moved = store.add_item("settings", {"key": "m", "value": "task moved"})
    store.move_item(moved.id, group="board")
    store.add_item("settings", {"key": "locale", "value": "fr"})
    assert '"loose"' in store.purge_app("board", expected_version=2).note
    assert {own.collection: own.items for own in store.list_collections()} == {
        "board": 0,
        "loose": 1,
        "settings": 1,
        "tasks": 0,
    }
    assert "task " not in json.dumps(data_of(store))
    assert not any(b"task " in file.read_bytes() for file in tmp_path.glob("apps.db*"))
    refusal("command_id_reused", store.add_item, "tasks", {"title": "task 0"}, command_id="c0")
    store.backup(tmp_path / "copy.db")
    with AppStore(tmp_path / "copy.db") as copy:
        assert (data_of(copy), copy.verify().ok, store.verify().ok) == (data_of(store), True, True)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE guarded_edits_items SET item = id",
        "UPDATE guarded_edits_items SET sort_key = 7",
        "DELETE FROM guarded_edits_items WHERE sort_key = (SELECT min(sort_key) FROM guarded_edits_items)",
        "UPDATE guarded_edits_events SET event = collection WHERE seq = 2",
        "DELETE FROM guarded_edits_events WHERE seq = 1",
        "UPDATE guarded_edits_collections SET items = 9",
    ],
)
def test_verify_finds_damage(store, location, damage):
    filled(store)
    run_sql(location, damage)
    assert not store.verify().ok
    if damage.startswith("UPDATE guarded_edits_items"):
        refusal("store_corrupt", store.list_items, "tasks")


def test_an_export_is_of_one_moment(store, tmp_path):
    def replace_the_token():
        token = store.add_item("token", {}).id
        started.set()
        while not done.is_set():
            batch = [
                {"type": "delete_item", "id": token},
                {"type": "add_item", "collection": "token", "fields": {}},
            ]
            token = store.write_items(batch).results[1].id

    for _ in range(15):
        store.write_items([{"type": "add_item", "collection": "other", "fields": {}}] * 200)
    started, done = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writer, counts = pool.submit(replace_the_token), set()
        try:
            started.wait(30)
            for _ in range(15):
                store.export_apps(tmp_path / "out", overwrite=True)
                counts.add((tmp_path / "out/data.jsonl").read_text().count('"token"'))
        finally:
            done.set()
    assert (writer.result(), counts) == (None, {1})
