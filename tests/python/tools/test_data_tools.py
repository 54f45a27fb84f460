"""The data tools, and a toolbox that is confined to some apps."""

import json

import pytest
from guarded_edits import AppStore, Toolbox
from support import refusal, swap


@pytest.fixture
def store():
    with AppStore(":memory:") as opened:
        opened.save_app("mine", ui="<p>mine", manifest={"collections": {"tasks": {}}})
        opened.save_app("mind", ui="<p>theirs", manifest={"collections": {"diary": {}}})
        yield opened


def names(toolbox):
    return [tool["name"] for tool in toolbox.definitions()]


def test_they_are_offered_on_request(store):
    assert not any("data" in name for name in names(Toolbox(store)))
    assert sum(name.startswith("data_") for name in names(Toolbox(store, data=True))) == 9
    assert sum(name.startswith("data_") for name in names(Toolbox(store, data=True, read_only=True))) == 4
    assert "need a store" in str(refusal("invalid_input", Toolbox, data=True))


def test_their_arguments_and_results(store):
    call = Toolbox(store, data=True).call
    assert "`command_id`" in call("data_add_item", {"collection": "tasks", "fields": {}})["note"]
    # A strict provider sends an object as JSON text.
    added = call("data_add_item", {"collection": "tasks", "fields": '{"a": 1}', "command_id": "1"})
    item = {"id": added["id"], "group": "", "position": 1, "fields": {"a": 1}, "version": 1}
    assert (
        added.items()
        >= {"ok": True, "collection": "tasks", "seq": 1, "prev_collection_seq": 0, "item": item}.items()
    )
    listed = {
        "items": [item],
        "returned": 1,
        "total": 1,
        "version": 1,
        "settings_version": 0,
        "files_version": 0,
        "next_cursor": None,
    }
    assert call("data_list", {"collection": "tasks"}).items() >= listed.items()
    stale = call(
        "data_update_item", {"id": item["id"], "fields": {}, "expected_version": 9, "command_id": "2"}
    )
    assert (stale["ok"], stale["reason"], stale["item"]) == (False, "version_conflict", item)
    commands = [
        {"type": "move_item", "id": item["id"], "group": "g"},
        {"type": "delete_item", "id": item["id"]},
    ]
    batch = call("data_batch", {"commands": commands, "command_id": "3"})
    assert (batch["count"], batch["seq"], batch["results"][1]["deleted"], "item" in batch["results"][1]) == (
        2,
        3,
        True,
        False,
    )
    assert call("data_delete_item", {"id": item["id"], "command_id": "4"})["reason"] == "not_found"
    assert {
        event["actor"] for event in call("data_changes", {"collection": "tasks", "since": 0})["events"]
    } == {"agent"}
    assert (call("data_version", {})["seq"], call("data_collections", {})["collections"][0]["items"]) == (
        3,
        0,
    )


def test_a_page_shrinks_to_fit_and_loses_nothing(store):
    store.write_items(
        [{"type": "add_item", "collection": "tasks", "fields": {"n": n, "t": "x" * 1000}} for n in range(90)]
    )
    toolbox, seen, cursor = Toolbox(store, data=True), [], None
    while cursor or not seen:
        reply = toolbox.reply("data_list", {"collection": "tasks", "limit": 500, "cursor": cursor})
        assert len(reply.text) < 31_000
        seen, cursor = seen + [item["fields"]["n"] for item in reply.data["items"]], reply.data["next_cursor"]
    assert seen == list(range(90))


def test_a_write_can_be_proposed_and_is_committed_as_it_was_shown(store):
    toolbox = Toolbox(store, data=True)
    adding = toolbox.prepare("data_add_item", {"collection": "tasks", "fields": {"title": "tea"}})
    assert ('+    "title": "tea"' in adding.diff, store.list_collections().collections) == (True, [])
    saved = json.loads(json.dumps(adding.to_dict()))
    made, again = toolbox.commit(saved).data, toolbox.commit(saved).data
    assert (again["id"], again["replayed"], store.list_items("tasks").total) == (made["id"], True, 1)
    rejected, stale = (toolbox.prepare("data_delete_item", {"id": made["id"]}) for _ in range(2))
    assert toolbox.commit(rejected, hunks=[]).data["reason"] == "rejected"
    store.update_item(made["id"], {"title": "coffee"})
    assert toolbox.commit(stale).data["reason"] == "version_conflict"
    batch = toolbox.prepare(
        "data_batch", {"commands": [{"type": "add_item", "collection": "tasks", "fields": {}}] * 2}
    )
    assert toolbox.commit(batch, hunks=[hunk.id for hunk in batch.files[0].hunks]).is_error
    assert [item.fields for item in store.list_items("tasks")] == [{"title": "coffee"}]


def test_a_confined_toolbox_learns_nothing_of_other_apps(store):
    secret, _ = (
        store.add_item("diary", {"t": "theirs"}, command_id="known"),
        store.add_item("loose", {"t": "theirs"}),
    )
    store.add_item("settings", {"key": "k", "value": "theirs"}, group="mind")
    toolbox = Toolbox(store, data=True, apps=["mine", "minds"])
    write = {"expected_version": 1, "command_id": "c"}
    for tool, arguments in [
        *(
            (tool, {"name": name})
            for tool in ["get_app", "app_history", "app_errors"]
            for name in ["mind", "none"]
        ),
        ("search_app", {"name": "mind", "query": "p"}),
        ("diff_app", {"name": "mind", "from_version": 1}),
        ("edit_app", {"app": "mind", "edits": swap("p", "q"), **write}),
        ("edit_app", {"app": "mind", "edits": swap("p", "q"), "dry_run": True, **write}),
        ("save_app", {"name": "new", "ui": "x"}),
        ("delete_app", {"name": "mind", **write}),
        *(
            ("save_app", {"name": "mine", "manifest": {"collections": {name: {}}}, **write})
            for name in ["diary", "mind", "loose"]
        ),
        *(
            (tool, {"collection": name})
            for tool in ["data_list", "data_changes"]
            for name in ["diary", "mind", "settings"]
        ),
        ("data_list", {"collection": "settings", "group": "mind"}),
        ("data_add_item", {"collection": "diary", "fields": {}, "command_id": "c"}),
        ("data_add_item", {"collection": "settings", "fields": {}, "command_id": "c"}),
    ]:
        assert toolbox.call(tool, arguments)["reason"] == "not_allowed", (tool, arguments)
    assert toolbox.call("data_update_item", {"id": secret.id, "fields": {}, **write})["reason"] == "not_found"
    assert (
        toolbox.call(
            "data_add_item", {"collection": "diary", "fields": {"t": "theirs"}, "command_id": "known"}
        )["ok"]
        is False
    )
    assert '"mind"' not in toolbox.reply("get_app", {"name": "minds"}).text
    listed = toolbox.call("list_apps", {})
    assert ([app["name"] for app in listed["apps"]], listed["total"]) == (["mine"], 1)
    assert toolbox.call(
        "save_app", {"name": "minds", "ui": "x", "manifest": {"collections": {"tasks": {}, "fresh": {}}}}
    )["ok"]
    assert toolbox.call("data_add_item", {"collection": "fresh", "fields": {}, "command_id": "d"})["ok"]
    assert [own["collection"] for own in toolbox.call("data_collections", {})["collections"]] == ["fresh"]
    proposal = Toolbox(store).prepare("delete_app", {"name": "mind", "expected_version": 1})
    assert toolbox.commit(proposal).data["reason"] == "not_allowed"


def test_a_page_reaches_only_its_own_data(store):
    def ask(tool, **arguments):
        return json.loads(store.answer_page("mine", json.dumps({"tool": tool, "arguments": arguments})))

    secret = store.add_item("diary", {})
    assert ask("data_add_item", collection="tasks", fields={}, command_id="1", actor="agent")["ok"]
    assert store.item_changes("tasks").events[0].actor == "human"
    assert ask("data_delete_item", id=secret.id, command_id="2")["reason"] == "not_found"
    for answer in [
        ask("data_list", collection="diary"),
        ask("get_app", name="mine"),
        ask("data_batch", commands=[]),
    ]:
        assert answer["reason"] == "not_allowed"
    assert json.loads(store.answer_page("mine", "{"))["reason"] == "invalid_input"


def test_a_confined_model_cannot_claim_a_collection_for_its_deleted_items(store):
    store.delete_item(store.add_item("payroll", {"salary": 1}).id)
    claim = {"name": "mine", "manifest": {"collections": {"payroll": {}}}, "expected_version": 1}
    assert Toolbox(store, apps=["mine"]).call("save_app", claim)["reason"] == "not_allowed"


def test_a_reused_call_id_replays_only_while_its_write_shows(store):
    def send(tool, **arguments):
        return Toolbox(store, data=True).reply(tool, arguments, call_id="call_0").data

    added = send("data_add_item", collection="tasks", fields={})
    for done, is_replay in [(True, False), (True, True), (False, False), (True, False)]:
        assert send("data_update_item", id=added["id"], fields={"done": done})["replayed"] is is_replay
        assert store.list_items("tasks").items[0].fields == {"done": done}
    assert send("data_add_item", collection="tasks", fields={})["replayed"]
    store.delete_item(added["id"])
    assert (
        send("data_add_item", collection="tasks", fields={})["replayed"],
        store.list_items("tasks").total,
    ) == (False, 1)
