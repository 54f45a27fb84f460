"""The tools for files: ours, and those that models were trained on."""

import asyncio
import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from dialects import wrapped
from guarded_edits import AppStore, Toolbox, Workspace, parse_edits
from models import ALL, EDITOR, OWN, Model, save
from support import ROOT, refusal, swap
from trees import sha, texts


@pytest.mark.parametrize("format", ["mcp", "anthropic", "openai", "openai-chat", "gemini"])
def test_the_default_definitions_are_small(format):
    definitions = Toolbox(workspace=Workspace.in_memory()).definitions(format)
    assert [tool.get("function", tool)["name"] for tool in definitions] == OWN.split()
    assert len(json.dumps(definitions)) <= 5000


def test_what_is_offered():
    workspace, store = Workspace.in_memory({"a": "a"}), AppStore(":memory:")
    names = lambda *a, **k: [tool["name"] for tool in Toolbox(*a, **k).definitions()]  # noqa: E731
    assert names(store, workspace=workspace) == names(store)[3:] + OWN.split()
    assert (
        names(workspace=workspace, read_only=True)
        == names(workspace=Workspace.in_memory(read_only=True))
        == OWN.split()[:3]
    )
    for tool in Toolbox(workspace=workspace, tools=ALL).definitions():
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
    for options in [
        {"tools": ["memory"]},
        {"workspace": "."},
        {"apply_suggestions": ["similar"]},
        {"apply_suggestions": ["moved"]},
    ]:
        refusal("invalid_input", Toolbox, **options)
    model = Model(workspace, [EDITOR], read_only=True)
    model.ok(EDITOR, command="view", path="a")
    assert "read-only" in model.refused(EDITOR, command="create", path="b", file_text="")


def test_our_own_tools(holding):
    model = Model(holding({"d/a.py": "one\r\ntwo\r\nthree\r\nfour\r\nfive\r\n"}))
    assert (
        model.ok("read_file", path="d/a.py", start_line=2, end_line=3, offset=0, cell="")
        == "2\ttwo\n3\tthree"
    )
    assert (
        model.ok("search_files", query="o", path="", glob="") == "d/a.py:1:one\nd/a.py:2:two\nd/a.py:4:four"
    )
    assert (
        model.ok("edit_file", path="d/a.py", edits=swap("five", "5"))
        == "Change 1: Edited d/a.py\n3\tthree\n4\tfour\n5\t5"
    )
    assert model.ok("write_file", file_path="b", content="x") == "Change 2: Created b"
    assert model.ok("move_file", path="b", to="c") == "Change 3: Moved b to c"
    model.workspace.write_file("theirs", "")
    assert model.ok("undo_change", change=0) == "Change 5: Moved c to b"
    model.ok("delete_file", path="b")
    assert model.ok("list_files") == "d/a.py\ntheirs"
    data = model.toolbox.call("read_file", {"path": "d/a.py"})
    assert (data["ok"], data["total_lines"], data["sha256"]) == (True, 5, sha(data["text"]))


@pytest.mark.parametrize(
    ("tool", "read", "write"),
    [
        ("own", {}, {"text": "new\n"}),
        (EDITOR, {"command": "view"}, {"command": "create", "file_text": "new\n"}),
    ],
)
def test_only_a_file_that_was_read_as_it_is_can_be_replaced(holding, tool, read, write):
    model = Model(holding({"a": "1\n2\n"}))
    reader, writer = ["read_file", "write_file"] if tool == "own" else [tool, tool]
    assert "not read it" in model.refused(writer, path="a", **write)
    model.ok("edit_file", path="a", edits=swap("1", "one"))
    model.refused(writer, path="a", **write)
    model.ok("read_file", path="a", end_line=1)
    assert "all of it" in model.refused(writer, path="a", **write)
    model.ok(reader, path="./a", **read)
    save(model.workspace, "a", "theirs\n2\n")
    assert "changed since you read it" in model.refused(writer, path="a", **write)
    assert "someone else" in model.ok("edit_file", path="a", edits=swap("2", "two"))
    model.refused(writer, path="a", **write)
    model.ok(reader, path="a", **read)
    model.ok("edit_file", path="a", edits=swap("two", "2"))
    model.ok("move_file", path="a", to="b")
    model.ok(writer, path="b", **write)
    assert texts(model.workspace) == {"b": "new\n"}


def test_a_line_number_or_a_range_is_carried_over_others_changes(holding):
    model = Model(holding({"a": "alpha\nbeta\ngamma\ndelta\n"}))
    seen = model.toolbox.call("read_file", {"path": "a", "start_line": 4})
    save(model.workspace, "a", "title\nalpha\nbeta\ngamma\ndelta\n")
    model.ok(
        "edit_file",
        path="a",
        edits=[{key: seen[key] for key in ["offset", "returned", "hash"]} | {"new_string": "DELTA\n"}],
    )
    model.ok(EDITOR, command="view", path="a")
    save(model.workspace, "a", "head\ntitle\nalpha\nbeta\ngamma\nDELTA\n")
    model.ok(EDITOR, command="insert", path="a", insert_line=3, insert_text="after beta")
    assert texts(model.workspace)["a"] == "head\ntitle\nalpha\nbeta\nafter beta\ngamma\nDELTA\n"
    save(model.workspace, "a", "all new\nlines\n")
    assert "expected_sha256" not in model.refused(
        EDITOR, command="insert", path="a", insert_line=2, insert_text="x"
    )
    model.ok("search_files", query="lines")
    assert "in doubt" in model.refused(EDITOR, command="insert", path="a", insert_line=2, insert_text="x")
    model.ok(EDITOR, command="view", path="a")
    model.ok(EDITOR, command="insert", path="a", insert_line=2, insert_text="x")


def test_inserts_of_one_turn_count_the_same_lines(holding):
    model = Model(holding({f"{round}": "".join(f"l{n}\n" for n in range(1, 9)) for round in range(30)}))

    async def turn(path):
        calls = [
            dict(command="insert", path=path, insert_line=n, insert_text=f"after {n}") for n in range(1, 9)
        ]
        await asyncio.gather(*(model.toolbox.areply(EDITOR, call) for call in calls))

    for path in texts(model.workspace):
        model.ok(EDITOR, command="view", path=path)
        asyncio.run(turn(path))
    assert set(texts(model.workspace).values()) == {"".join(f"l{n}\nafter {n}\n" for n in range(1, 9))}


def test_text_in_the_wrong_field_and_an_edit_that_does_nothing_are_refused(holding):
    model = Model(holding({"a": "x\n"}))
    assert "`new_str`" in model.refused(EDITOR, command="str_replace", path="a", old_str="x", insert_text="y")
    assert "`file_text`" in model.refused(EDITOR, command="create", path="b", file_text="", new_str="y")
    assert "the same" in model.refused(EDITOR, command="str_replace", path="a", old_str="x", new_str="x")


def test_a_shortened_refusal_still_says_what_to_send():
    text = "".join(f"def f{n}(argument, *others, **more): return {n}\n" for n in range(9))
    told = Model(Workspace.in_memory({"a": text})).refused(
        "edit_file", path="a", edits=swap("def fx(argument, *other, **more)", "")
    )
    assert told.split("\n")[0].endswith("from the place that you mean.")
    assert told.split("\n")[1] == "1\t" + text.split("\n")[0]


def test_parallel_calls_all_land_and_a_resend_lands_once(holding):
    model = Model(holding({"a": "".join(f"<{n}>\n" for n in range(32))}))
    model.ok("read_file", path="a")

    def send(n):
        call = dict(command="str_replace", path="a", old_str=f"<{n}>", new_str=f"<{n}>!")
        # Some providers give every call the same id.
        return model.toolbox.reply(EDITOR, call, call_id="call_0")

    with ThreadPoolExecutor(8) as pool:
        assert not any(reply.is_error for reply in pool.map(send, [*range(32)] * 2))
    assert texts(model.workspace)["a"] == "".join(f"<{n}>!\n" for n in range(32))
    assert "not made again" in send(0).text
    model.ok("write_file", path="a", text="")


MISS = "".join(f"    value_{n} = compute({n}, 'it's')\n" for n in range(30))
MISSED = MISS.replace("    ", "\t")


def id_in(text):
    return re.search(r'accept_suggestion with id "(\w+)"', text)[1]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit_file", {"path": "a", "edits": swap(MISS, MISS + "    done()\n")}),
        (EDITOR, {"command": "str_replace", "path": "a", "old_str": MISS, "new_str": MISS + "    done()\n"}),
        (
            "apply_patch",
            {
                "patch": wrapped(
                    "*** Update File: a\n", *(f" {line}\n" for line in MISS.splitlines()), "+    done()\n"
                )
            },
        ),
    ],
)
def test_a_near_miss_is_short_and_can_be_accepted_or_applied_at_once(tool, arguments):
    done = {"a": MISSED + "\tdone()\n"}
    model = Model(Workspace.in_memory({"a": MISSED}))
    text = model.refused(tool, **arguments)
    assert len(text) < 400
    assert ("old_string" in text, "old_str`" in text) == (tool == "edit_file", tool == EDITOR)
    replies = [
        model.toolbox.reply("accept_suggestion", {"id": id_in(text)}, call_id="again") for _ in range(2)
    ]
    assert ([reply.is_error for reply in replies], texts(model.workspace)) == ([False, False], done)
    assert "has changed since" in model.refused("accept_suggestion", id=id_in(text))

    text = Model(Workspace.in_memory({"a": MISSED}), [tool]).refused(tool, **arguments)
    assert len(text) <= len(MISS) + 400
    assert "\tvalue_29" in text

    Model(Workspace.in_memory({"a": MISSED}), apply_suggestions=["lookalike"]).refused(tool, **arguments)
    model = Model(Workspace.in_memory({"a": MISSED}), apply_suggestions=["whitespace"])
    assert "(whitespace)" in model.toolbox.reply(tool, arguments, call_id="once").text
    assert not model.toolbox.reply(tool, arguments, call_id="once").is_error
    assert texts(model.workspace) == done


def test_every_refusal_of_the_case_files_is_within_its_budget():
    cases = [
        case
        for name in ["field", "corrections"]
        for case in json.loads((ROOT / f"tests/cases/{name}.json").read_bytes())
    ]
    cases = [case for case in cases if case["call"] == "edit_text" and "refusal" in case]
    for case, tools in [
        (case, tools) for case in cases for tools in (["edit_file"], None) if "\ud800" not in case["text"]
    ]:
        reply = Toolbox(workspace=Workspace.in_memory({"a": case["text"]}), tools=tools).reply(
            "edit_file", {"path": "a", "edits": case["edits"]}
        )
        assert len(reply.text) <= sum(len(edit.get("old_string") or "") for edit in case["edits"]) + 400, (
            case["name"]
        )
    assert len(cases) > 30


def test_a_stores_suggestion_can_be_accepted_and_its_replies_are_plain():
    store = AppStore(":memory:")
    store.save_app("a", ui="<p>it’s open</p>\n<p>it’s late</p>")
    toolbox = Toolbox(store, tools=["get_app", "search_app", "edit_app", "accept_suggestion"])
    miss = {"app": "a", "expected_version": 1, "edits": swap("it's open", "it's shut")}
    text = toolbox.reply("edit_app", miss, call_id="one").text
    assert toolbox.call("accept_suggestion", {"id": id_in(text)})["version"] == 2
    assert toolbox.reply("get_app", {"name": "a"}).text.endswith("\n<p>it’s shut</p>\n<p>it’s late</p>")
    assert (
        toolbox.reply("search_app", {"name": "a", "query": "late"}).text
        == 'name="a" version=2 total=1\n2:<p>it’s late</p>\n'
    )
    miss |= {"expected_version": 2, "command_id": "two", "edits": swap("it's late", "it's early")}
    assert "lookalike" in Toolbox(store, apply_suggestions=["lookalike"]).call("edit_app", miss)["note"]


def test_the_editor_takes_calls_as_models_send_them(holding):
    model = Model(holding({"d/a": "one\rtwo\nthree", "d/e/f/g": "", ".hidden": ""}))
    filled = dict(file_text="", old_str="", new_str="", view_range=[], insert_line=1, insert_text="")
    call = lambda **arguments: model.ok("str_replace_editor", **filled | arguments)  # noqa: E731
    assert call(command="view", path="d/a").endswith("on d/a:\n     1\tone\n     2\ttwo\n     3\tthree")
    assert call(command="view", path=".").splitlines()[1:] == ["./d/", "./d/a", "./d/e/"]
    call(command="insert", path="d/a", insert_line=2, new_str="2.5")
    call(command="insert", path="d/a", insert_line=4, insert_text="four\n")
    call(command="str_replace", path="d/a", old_str="2.5\n", new_str="half\n", view_range="")
    assert texts(model.workspace)["d/a"] == "one\rtwo\nhalf\nthree\nfour"
    call(command="create", path="b", file_text="b\n")
    call(command="insert", path="b", insert_line=0, insert_text="a")
    assert call(command="view", path="b", view_range=[2, -1]).endswith(":\n     2\tb")
    call(command="undo_edit", path="d/a")
    assert "2.5" in texts(model.workspace)["d/a"]
    assert "from 0 to that" in model.refused(
        EDITOR, command="insert", path="b", insert_line=3, insert_text="c"
    )
    assert "has 2 lines" in model.refused(EDITOR, command="view", path="b", view_range=[3, 3])
    assert "`file_text` is missing" in model.refused(EDITOR, command="create", path="c")
    told = model.refused(EDITOR, command="str_replace", path="d/a", old_str="o", new_str="0")
    assert ("at lines 1, 2, 5" in told, "replace_all" in told) == (True, False)


def test_edits_are_taken_with_raw_line_breaks_and_other_tools_names(holding):
    model = Model(holding({"a": "1\n2\n"}))
    model.ok("edit_file", path="a", edits='[{"old_str": "1\n2", "new_str": "\t\\"\n"}]')
    assert texts(model.workspace) == {"a": '\t"\n\n'}
    assert parse_edits('{"oldText": "a\nb", "newText": ""}') == swap("a\nb", "")


def test_a_placeholder_may_not_stand_for_deleted_lines(holding):
    body, lazy = "a()\nb()\nc()\n", "// ... rest of the code unchanged\n"
    model = Model(holding({"a": body, "b": lazy + "x\n"}))
    model.ok("read_file", path="a")
    for tool, arguments in [
        ("edit_file", {"path": "a", "edits": swap(body, f"A()\n{lazy}")}),
        ("write_file", {"path": "a", "text": f"a()\n{lazy}"}),
        ("apply_patch", {"patch": wrapped(f"*** Update File: a\n-b()\n-c()\n+{lazy}")}),
    ]:
        assert "placeholder" in model.refused(tool, **arguments)
    model.ok("edit_file", path="b", edits=swap(lazy + "x", lazy + "y"))
    model.workspace.edit_file("a", swap(body, lazy))


def test_the_memory_stays_in_its_folder_and_overwrites_nothing(holding):
    model = Model(holding({"secret": "s"}))
    assert model.ok("memory", command="view", path="/memories").endswith("(none)")
    assert (
        model.ok("memory", command="create", path="/memories/d/a.md", file_text="a\n")
        == "File created successfully at: /memories/d/a.md"
    )
    assert '"/memories/d/a.md" already exists' in model.refused(
        "memory", command="create", path="/memories/d/a.md", file_text=""
    )
    model.ok("memory", command="create", path="/memories/b.md", file_text="b\n")
    model.refused("memory", command="rename", old_path="/memories/b.md", new_path="/memories/d/a.md")
    model.ok("memory", command="rename", old_path="/memories/d", new_path="/memories/e")
    assert model.ok("memory", command="view", path="/memories/").splitlines()[1:] == [
        "2B\t/memories/b.md",
        "/memories/e/",
        "2B\t/memories/e/a.md",
    ]
    for path in ["/secret", "/memories/../secret", "/memories", "/memoriesx/a"]:
        model.refused("memory", command="delete", path=path)
    model.ok("memory", command="delete", path="/memories/e")
    assert texts(model.workspace) == {"secret": "s", "memories/b.md": "b\n"}


def test_apply_patch_takes_the_responses_apis_operations(holding):
    model = Model(holding({"a": "a\n", "b": "b\n"}))
    send = lambda how, **operation: how("apply_patch", operation=operation)  # noqa: E731
    assert (
        send(model.ok, type="create_file", path="c", diff="+c\n+d")
        == "Success. Updated the following files:\nA c"
    )
    assert send(
        model.ok, type="update_file", path="a", diff="@@\n-a\n+A\n*** End Patch", move_to="z"
    ).endswith("M z\n\nz:\n1\tA")
    assert "one file" in send(
        model.refused, type="update_file", path="z", diff="-A\n+a\n*** Delete File: b\n"
    )
    send(model.ok, type="delete_file", path="b", diff="")
    assert texts(model.workspace) == {"z": "A\n", "c": "c\nd\n"}


def test_every_answer_is_bounded_and_says_how_to_go_on():
    files = {
        "long": "".join(f"line {n}\n" for n in range(9000)),
        "wide": "é" * 70_000,
        **{f"d/{n}": "" for n in range(900)},
    }
    model = Model(Workspace.in_memory(files))
    for path in ["long", "wide"]:
        read, more = "", {}
        while more is not None:
            text = model.ok("read_file", path=path, **more)
            assert len(text) < 31_000
            read += "".join(re.findall(r"(?m)^\d+\t(.*)", text))
            more = (told := re.search(r"Read on with (\w+) (\d+)", text)) and {told[1]: told[2]}
        assert read == files[path].replace("\n", "")
        assert len(model.ok("write_file", path=path, text=files[path].upper())) < 2000
    assert "view_range [" in model.ok(EDITOR, command="view", path="long")
    assert re.search(r"902 in all.*after", model.ok("list_files"))
    assert "first 100 of 9000" in model.ok("search_files", query="LINE")


def test_a_search_is_no_longer_than_greps():
    model = Model(Workspace(ROOT / "core", read_only=True), None)
    theirs = subprocess.check_output(["grep", "-rHn", "OnceLock", "src"], cwd=ROOT / "core", text=True)
    ours = model.ok("search_files", query="OnceLock", path="src")
    assert len(ours.splitlines()) == len(theirs.splitlines())
    assert len(ours) <= 1.3 * len(theirs)


def test_a_cancelled_write_that_waits_is_not_made(holding):
    holds, release = threading.Event(), threading.Event()
    workspace = holding({}, check=lambda *_: (holds.set(), release.wait(), None)[2])
    toolbox = Toolbox(workspace=workspace)

    async def run():
        first = asyncio.create_task(toolbox.areply("write_file", {"path": "a", "text": ""}))
        await asyncio.to_thread(holds.wait)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(toolbox.areply("write_file", {"path": "b", "text": ""}), 0.1)
        release.set()
        await first
        await asyncio.sleep(0.2)

    asyncio.run(run())
    assert texts(workspace) == {"a": ""}
