"""Writes that are shown first, and then made as they were shown."""

import asyncio
import copy
import json
import os
import pickle
import random
import subprocess

import pytest
import xxhash
from guarded_edits import AppStore, Toolbox, Workspace
from support import node, output, python, swap
from trees import STATE, fill, sha, texts, tree

LINES = "".join(f"line {number}\n" for number in range(1, 31))
BOTH = LINES.replace("line 3\n", "three\n").replace("line 28\n", "twenty-eight\n")
FILES = {"a": LINES, "b": "it’s b\r\n", "d/e": "\ufeffe\n", "memories/m": "m\n"}
EDITOR = "str_replace_based_edit_tool"
TOOLS = [
    *["read_file", "edit_file", "write_file", "move_file", "delete_file", "undo_change", "accept_suggestion"],
    *["apply_patch", "memory", "str_replace_editor", EDITOR],
]
PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: z\n@@\n-line 30\n+last\n"
PATCH += "*** Add File: n\n+new\n*** Delete File: b\n*** End Patch\n"
CALLS = [
    ("edit_file", {"path": "a", "edits": swap("line 30", "last")}),
    ("edit_file", {"path": "a", "edits": [{"old_string": "line", "new_string": "🐙", "replace_all": True}]}),
    ("edit_file", {"path": "b", "edits": swap("b\n", "b\nmore\n")}),
    ("edit_file", {"path": "d/e", "edits": swap("e", "f")}),
    ("write_file", {"path": "a", "text": BOTH}),
    ("write_file", {"path": "new/file", "text": "no line break"}),
    ("write_file", {"path": "empty", "text": ""}),
    ("move_file", {"path": "a", "to": "x/y"}),
    ("move_file", {"path": "d", "to": "x"}),
    ("delete_file", {"path": "a"}),
    ("delete_file", {"path": "d", "recursive": True}),
    ("undo_change", {}),
    ("accept_suggestion", {"id": None}),
    ("apply_patch", {"patch": PATCH}),
    ("apply_patch", {"operation": {"type": "update_file", "path": "a", "diff": "@@\n-line 30\n+last\n"}}),
    (EDITOR, {"command": "insert", "path": "a", "insert_line": 2, "insert_text": "x\n"}),
    (EDITOR, {"command": "str_replace", "path": "a", "old_str": "line 30", "new_str": "x"}),
    ("str_replace_editor", {"command": "create", "path": "c", "file_text": "x\n"}),
    ("memory", {"command": "rename", "old_path": "/memories/m", "new_path": "/memories/n"}),
]


def started(root, **options):
    """It has made a change, read `a`, and been offered a suggestion."""
    toolbox = Toolbox(
        workspace=Workspace(fill(root, FILES), sync="normal", **options), tools=TOOLS, conversation="c"
    )
    toolbox.call("write_file", {"path": "own", "text": "own\n"})
    toolbox.call("read_file", {"path": "a"})
    toolbox.suggested = toolbox.call("edit_file", {"path": "b", "edits": swap("it's b", "it's x")})[
        "suggestion_id"
    ]
    return toolbox


def ids(proposal):
    return [hunk.id for file in proposal.files for hunk in file.hunks]


def only_files(root):
    return {path: content for path, content in tree(root).items() if content is not None}


@pytest.mark.parametrize(("tool", "arguments"), CALLS, ids=lambda value: str(value)[:60])
def test_a_commit_does_what_the_call_does_and_what_its_diff_says(tmp_path, tool, arguments):
    direct, proposing = started(tmp_path / "direct"), started(tmp_path / "root")
    sent = lambda toolbox: {"id": toolbox.suggested} if "id" in arguments else arguments  # noqa: E731
    wanted, before = direct.reply(tool, sent(direct)), tree(tmp_path / "root")
    proposal = proposing.prepare(tool, sent(proposing), call_id="1")
    assert (proposal.ok, proposal.reply, tree(tmp_path / "root")) == (True, None, before)
    other = Toolbox(workspace=Workspace(tmp_path / "root"), tools=TOOLS, conversation="c")
    reply = other.commit(json.loads(json.dumps(proposal.to_dict(), sort_keys=True)))
    # A commit lists the files that it creates last.
    assert sorted(reply.text.splitlines()) == sorted(wanted.text.splitlines())
    assert tree(tmp_path / "root") == tree(tmp_path / "direct")
    assert proposing.commit(proposal).data["replayed"]
    assert proposing.prepare(tool, sent(proposing), call_id="1").reply is not None or tool == "undo_change"
    assert tree(tmp_path / "root") == tree(tmp_path / "direct")
    # git is the judge of the diff. Diffs leave a byte order mark out.
    if "d/e" not in proposal.diff:
        judged = fill(tmp_path / "git", {**FILES, "own": "own\n"})
        subprocess.run(
            ["git", "apply", "-"], input=proposal.diff.encode(), cwd=judged, check=True, capture_output=True
        )
        assert only_files(judged) == only_files(tmp_path / "root")


@pytest.mark.parametrize("kind", ["file", "app"])
def test_any_choice_of_hunks_beside_a_persons_edits(tmp_path, kind, sized):
    """The oracle keeps a text as blocks, each of which the model or the person changes, or both."""
    rng, outcomes = random.Random(25), set()
    workspace, store = Workspace(tmp_path, sync="normal"), AppStore(":memory:")

    def joined(blocks):
        return "".join(
            "".join([*lines, *(f"gap {at}.{n}\n" for n in range(8))]) for at, lines in enumerate(blocks)
        )

    def changed(lines, who):
        at, count = rng.randrange(len(lines)), rng.randrange(3)
        new = [f"{who} {rng.random()} é🐙\n" for _ in range(rng.randrange(count == 0, 3))]
        return lines[:at] + new + lines[at + count :]

    for run in range(sized(150, 3000)):
        name, blocks = (
            f"t{run}",
            [[f"{block}.{line}\n" for line in range(3)] for block in range(rng.randrange(1, 7))],
        )
        models = {
            at: changed(blocks[at], "model")
            for at in rng.sample(range(len(blocks)), rng.randrange(1, len(blocks) + 1))
        }
        persons = {at: changed(blocks[at], "person") for at in range(len(blocks)) if rng.random() < 0.3}
        text = lambda changes: joined([changes.get(at, lines) for at, lines in enumerate(blocks)])  # noqa: B023, E731
        toolbox = Toolbox(store, workspace=workspace, conversation=name)
        if kind == "file":
            toolbox.call("write_file", {"path": name, "text": text({})})
            proposal = toolbox.prepare("write_file", {"path": name, "text": text(models)})
            if rng.random() < 0.5:
                fill(workspace.root, {name: text(persons)})
            elif persons:
                workspace.write_file(name, text(persons), expected_sha256=sha(text({})))
        else:
            store.save_app(name, ui=text({}))
            proposal = toolbox.prepare("save_app", {"name": name, "ui": text(models), "expected_version": 1})
            if persons:
                store.save_app(name, ui=text(persons), expected_version=1)
        chosen = {at: id for at, id in zip(sorted(models), ids(proposal), strict=True) if rng.random() < 0.7}
        reply = toolbox.commit(proposal, hunks=chosen.values())
        now = workspace.read_file(name).text if kind == "file" else store.load_app(name).ui
        shared = chosen.keys() & persons.keys()
        outcomes.add((reply.is_error, bool(shared), bool(persons)))
        if reply.is_error:
            assert (now, bool(shared or not chosen)) == (text(persons), True), reply
        elif not shared:
            assert now == text(persons | {at: models[at] for at in chosen})
        else:
            # In a block that both changed, each one's new lines stand, and each one's removed lines are gone.
            ours, theirs, base = (
                set(text(own).splitlines()) for own in ({at: models[at] for at in chosen}, persons, {})
            )
            assert sorted(now.splitlines()) == sorted((ours & theirs) | (ours | theirs) - base)
    assert outcomes >= {(False, False, True), (True, True, True), (False, False, False)}


def test_a_commit_never_searches_again(tmp_path):
    toolbox = started(tmp_path)
    proposal = toolbox.prepare(
        "edit_file",
        {"path": "a", "edits": [{"old_string": "line 30", "new_string": "x", "replace_all": True}]},
    )
    fill(tmp_path, {"a": "line 30\n" + LINES})
    assert toolbox.commit(proposal).data["replaced"] == 1
    assert (tmp_path / "a").read_text() == "line 30\n" + LINES.replace("line 30", "x")


@pytest.mark.parametrize("kind", ["file", "app"])
def test_an_insertion_is_carried_between_changes_to_like_lines(tmp_path, kind):
    toolbox, store = started(tmp_path), AppStore(":memory:")
    own, edits = (
        LINES.replace("line 10\n", "P\n").replace("line 20\n", "Q\n"),
        swap("line 15\n", "line 15\nnew\n"),
    )
    if kind == "file":
        proposal = toolbox.prepare("edit_file", {"path": "a", "edits": edits})
        fill(tmp_path, {"a": own})
    else:
        store.save_app("a", ui=LINES)
        proposal = (toolbox := Toolbox(store)).prepare(
            "edit_app", {"app": "a", "expected_version": 1, "edits": edits}, call_id="1"
        )
        store.save_app("a", ui=own, expected_version=1)
    assert not toolbox.commit(proposal).is_error
    now = (tmp_path / "a").read_text() if kind == "file" else store.load_app("a").ui
    assert now == own.replace("line 15\n", "line 15\nnew\n")


def test_the_model_is_told_what_was_rejected_and_knows_what_stands(tmp_path):
    toolbox = started(tmp_path)
    proposal = toolbox.prepare("write_file", {"path": "a", "text": "top\n" + BOTH})
    first, last = ids(proposal)
    reply = toolbox.commit(proposal, hunks=[last], note="Leave the top.")
    assert (reply.is_error, reply.data["rejected"]) == (False, [first])
    assert reply.text.endswith("+three\n line 4\n line 5\n line 6\nThe person says: Leave the top.")
    toolbox.call(EDITOR, {"command": "insert", "path": "a", "insert_line": 10, "insert_text": "x\n"})
    assert "line 10\nx\n" in (tmp_path / "a").read_text()
    assert toolbox.commit(proposal).data["replayed"]
    assert "three" not in (tmp_path / "a").read_text()


def test_a_rejected_proposal_stays_rejected(tmp_path):
    toolbox = started(tmp_path)
    proposal = toolbox.prepare(*CALLS[0])
    reply = toolbox.commit(proposal, hunks=[], note="No.")
    assert (reply.is_error, reply.data["reason"], reply.text.endswith("The person says: No.")) == (
        True,
        "rejected",
        True,
    )
    assert toolbox.commit(proposal).is_error
    assert (tmp_path / "a").read_text() == LINES


def test_a_call_with_nothing_to_approve_has_its_reply(tmp_path):
    toolbox = started(tmp_path)
    refused, read = (
        toolbox.prepare("edit_file", {"path": "a", "edits": swap("absent", "")}),
        toolbox.prepare("read_file", {"path": "a"}),
    )
    assert (refused.ok, refused.reply.data["reason"], refused.files, read.ok) == (False, "no_match", [], True)
    assert [toolbox.commit(own) for own in (refused, read)] == [refused.reply, read.reply]
    assert pickle.loads(pickle.dumps(refused)) == refused


@pytest.mark.parametrize(
    ("call", "meanwhile"),
    [
        (CALLS[0], {"a": LINES.replace("line 30", "mine")}),
        (CALLS[5], {"new/file": "mine"}),
        (CALLS[7], {"x/y": "mine"}),
        (CALLS[9], {"a": LINES + "mine\n"}),
        (CALLS[10], {"d/mine": "mine"}),
        (CALLS[11], {"own": "own\nmine\n"}),
        (CALLS[13], {"b": "mine"}),
    ],
)
def test_a_persons_work_is_never_lost(tmp_path, call, meanwhile):
    toolbox = started(tmp_path)
    proposal = toolbox.prepare(*call)
    before = tree(fill(tmp_path, meanwhile))
    assert (toolbox.commit(proposal).is_error, tree(tmp_path)) == (True, before)


def test_a_file_that_became_a_link_is_not_followed(tmp_path):
    toolbox = started(tmp_path / "root")
    proposal = toolbox.prepare(*CALLS[0])
    os.rename(tmp_path / "root" / "a", tmp_path / "root" / "other")
    os.symlink("other", tmp_path / "root" / "a")
    assert toolbox.commit(proposal).is_error
    assert (tmp_path / "root" / "other").read_text() == LINES


@pytest.mark.parametrize(
    "path", ["../outside", ".git/config", "denied", ".env", f"{STATE}/index", "checked", "link/x"]
)
def test_a_dict_passes_the_workspaces_rules_again(tmp_path, path):
    """It is forged whole, so that only the rules can refuse it."""
    toolbox = started(
        tmp_path / "root", deny=["denied"], check=lambda path, old, new: "No." if path == "checked" else None
    )
    fill(tmp_path, {"root/.env": "old\n", "elsewhere/keep": ""})
    os.symlink(tmp_path / "elsewhere", tmp_path / "root" / "link")
    call = (
        ("edit_file", {"path": "forged", "edits": swap("old", "new")})
        if path == ".env"
        else ("write_file", {"path": "forged", "text": "new\n"})
    )
    fill(tmp_path / "root", {"forged": "old\n"} if path == ".env" else {})
    forged = json.loads(json.dumps(toolbox.prepare(*call).to_dict()).replace("forged", path))
    hunk = forged["files"][0]["hunks"][0]
    hunk["id"] = hunk_id(path, hunk["diff"])
    before, reply = tree(tmp_path), toolbox.commit(forged)
    assert (reply.is_error, "altered" in reply.text, tree(tmp_path)) == (True, False, before)


def hunk_id(path, diff):
    return f"h{xxhash.xxh3_64_intdigest(diff.encode(), xxhash.xxh3_64_intdigest(path.encode())) >> 16:012x}"


def test_a_dict_with_any_field_changed_writes_what_its_diff_shows_or_nothing(tmp_path):
    def places(value, path=()):
        items = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
        )
        return [own for key, item in items for own in [(*path, key), *places(item, (*path, key))]]

    wanted = started(tmp_path / "wanted")
    shape, before = wanted.prepare(*CALLS[13]).to_dict(), tree(tmp_path / "wanted")
    wanted.commit(shape)
    for number, (place, value) in enumerate(
        (place, value) for place in places(shape) for value in [None, "x", [], 7]
    ):
        toolbox = started(tmp_path / str(number))
        owner = altered = copy.deepcopy(toolbox.prepare(*CALLS[13]).to_dict())
        for key in place[:-1]:
            owner = owner[key]
        owner[place[-1]] = value
        reply = toolbox.commit(altered)
        assert tree(tmp_path / str(number)) == (before if reply.is_error else tree(tmp_path / "wanted")), (
            place
        )


def test_what_is_no_proposal_of_this_workspace_is_refused(tmp_path):
    toolbox, other = started(tmp_path / "root"), started(tmp_path / "other")
    own = toolbox.prepare(*CALLS[0])
    read_only = Toolbox(workspace=Workspace(tmp_path / "root"), read_only=True)
    for reply, words in [
        (toolbox.commit(other.prepare(*CALLS[0])), "another workspace"),
        (toolbox.commit({}), "not one that `prepare` gave"),
        (toolbox.commit(None), "not one that `prepare` gave"),
        (toolbox.commit(own, hunks=["h0"]), "not the `id` of a hunk"),
        (toolbox.commit(own, hunks=ids(own)[0]), "`hunks`"),
        (toolbox.commit(toolbox.preview(CALLS[0][0], json.dumps(CALLS[0][1]))), "preview cannot"),
        (read_only.commit(own), "read-only"),
    ]:
        assert (reply.is_error, words in reply.text) == (True, True), reply
    assert (tmp_path / "root" / "a").read_text() == LINES


def test_four_processes_commit_one_proposal_once(tmp_path):
    proposal = started(tmp_path).prepare(
        "edit_file", {"path": "a", "edits": swap("line 30\n", "line 30\nmore\n")}
    )
    in_python = """import json, sys; from guarded_edits import *
print(json.dumps(Toolbox(workspace=Workspace(sys.argv[1])).commit(json.loads(sys.argv[2])).data["replayed"]))"""
    in_node = """import { Toolbox, Workspace } from "guarded-edits";
        const toolbox = new Toolbox({ workspace: await Workspace.open(process.argv[1]) });
        console.log((await toolbox.commit(JSON.parse(process.argv[2]))).data.replayed)"""
    sent = tmp_path, json.dumps(proposal.to_dict())
    running = [python(in_python, *sent), node(in_node, *sent), python(in_python, *sent), node(in_node, *sent)]
    assert sorted(map(output, running)) == ["false", "true", "true", "true"]
    assert (tmp_path / "a").read_text() == LINES + "more\n"


APP_CALLS = [
    ("save_app", {"name": "new", "ui": "<p>", "manifest": {"a": [1, 2]}}),
    ("save_app", {"name": "app", "ui": BOTH, "skill": "skill", "expected_version": 2}),
    ("edit_app", {"app": "app", "expected_version": 2, "edits": swap("line 30", "last")}),
    ("restore_app", {"name": "app", "version": 1, "expected_version": 2}),
    ("undo_app", {"name": "app", "version": 2}),
    ("delete_app", {"name": "app", "expected_version": 2}),
]


@pytest.mark.parametrize(("tool", "arguments"), APP_CALLS, ids=lambda value: str(value)[:40])
def test_an_apps_commit_does_what_the_call_does(store, location, tool, arguments):
    def everything(store):
        return [store.load_app(app.name).to_dict() | {"updated_at": 0} for app in store.list_apps()]

    direct = AppStore(":memory:")
    for own in (store, direct):
        own.save_app("app", ui="first\n" + LINES, manifest={"big": 2**70})
        own.save_app("app", ui=LINES, expected_version=1)
    before, wanted = everything(store), Toolbox(direct, tools=[tool]).call(tool, arguments, call_id="1")
    proposal = Toolbox(store, tools=[tool]).prepare(tool, arguments, call_id="1")
    assert (wanted["ok"], bool(proposal.diff), everything(store)) == (True, True, before)
    with AppStore(location) as again:
        replies = [
            Toolbox(again, tools=[tool]).commit(json.loads(json.dumps(proposal.to_dict()))) for _ in range(2)
        ]
    assert [(reply.data["version"], reply.data["replayed"]) for reply in replies] == [
        (wanted["version"], flag) for flag in (False, True)
    ]
    assert (everything(store), store.verify().ok) == (everything(direct), True)


def test_an_app_that_changed_is_not_deleted(store):
    store.save_app("app", ui=LINES)
    proposal = Toolbox(store).prepare("delete_app", {"name": "app", "expected_version": 1})
    store.save_app("app", ui=LINES + "mine\n", expected_version=1)
    assert (Toolbox(store).commit(proposal).data["reason"], store.load_app("app").version) == (
        "version_conflict",
        2,
    )


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize(
    ("tool", "arguments"), [call for call in CALLS if "id" not in call[1]], ids=lambda value: str(value)[:60]
)
def test_each_start_of_a_call_has_a_preview(tmp_path, tool, arguments, ensure_ascii):
    toolbox, whole = started(tmp_path), json.dumps(arguments, ensure_ascii=ensure_ascii)
    before, state, wanted = tree(tmp_path), toolbox.state(), toolbox.prepare(tool, whole)
    for length in range(len(whole) + 1):
        preview = toolbox.preview(tool, whole[:length])
        assert {file.path for file in preview.files} <= {"a", *(file.path for file in wanted.files)}, whole[
            :length
        ]
        assert (preview.ok, preview.plan) == (True, None), (whole[:length], preview.reply)
    assert (preview.files, tree(tmp_path), toolbox.state()) == (wanted.files, before, state)


def test_a_preview_has_the_text_so_far(holding):
    toolbox = Toolbox(workspace=holding({"a": "one\ntwo\n"}))
    start = '{"path": "a", "edits": [{"old_string": "one", "new_string": "1"}, '
    start += '{"old_string": "two", "new_string": "2\\n\\ud83d'
    assert toolbox.preview("edit_file", start).files[0].new_text == "1\n2\n\n"
    assert toolbox.preview("edit_file", start[:-32]).files[0].new_text == "1\ntwo\n"


def test_awaited_proposals(holding):
    async def run():
        return await toolbox.acommit(await toolbox.aprepare(*CALLS[0]))

    toolbox = Toolbox(workspace=(workspace := holding(FILES)))
    assert (asyncio.run(run()).is_error, texts(workspace)["a"]) == (False, LINES.replace("line 30", "last"))


def test_a_proposal_shows_as_a_diff(page):
    toolbox = Toolbox(workspace=Workspace.in_memory({"<i>a": LINES}))
    edits = swap("line 30", "<img src=x onerror=alert(1)>") + swap("line 1\n", "")
    proposal = toolbox.prepare("edit_file", {"path": "<i>a", "edits": edits})
    page.set_content(proposal._repr_html_() + toolbox.prepare("edit_file", {"path": "<b>"})._repr_html_())
    shown = page.inner_text("body")
    assert all(
        words in shown for words in ["Proposal of edit_file", "<i>a", "<img src=x", *ids(proposal), "Refused"]
    )
    assert page.locator("img, i").count() == 0
