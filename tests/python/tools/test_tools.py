"""The toolbox: its definitions, its leniency and its bounds."""

import asyncio
import json
import re

import jsonschema
import pytest
from guarded_edits import AppStore, Toolbox, edit_schema, edit_text, parse_edits
from support import refusal, swap

FORMATS = ["mcp", "anthropic", "openai", "openai-chat", "gemini"]
TEXT_TOOLS = ["apply_guarded_text_edits", "find_text", "convert_offsets"]
KEYWORDS = {"type", "description", "properties", "required", "items", "enum", "additionalProperties"}


@pytest.fixture
def store():
    with AppStore(":memory:") as opened:
        opened.save_app("a", ui="one two")
        yield opened


@pytest.fixture
def call(store):
    """Calls a tool, and holds its answer to the tool's output schema."""
    toolbox = Toolbox(store)
    schemas = {tool["name"]: tool["outputSchema"] for tool in toolbox.definitions()}

    def checked(name, arguments):
        answer = toolbox.call(name, arguments)
        jsonschema.validate(answer, schemas[name])
        assert not answer["ok"] or name in TEXT_TOOLS or list(answer.items())[-1] == ("eot", "·eot")
        return answer

    return checked


def nodes(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from nodes(child)


@pytest.mark.parametrize("format", FORMATS)
def test_definitions_follow_their_providers_rules(store, format):
    tools = [tool.get("function", tool) for tool in Toolbox(store).definitions(format)]
    schemas = [tool.get("inputSchema") or tool.get("input_schema") or tool["parameters"] for tool in tools]
    assert len(tools) == 12
    assert all(
        re.fullmatch(r"[a-z_]{1,64}", tool["name"]) and len(tool["description"]) <= 1024 for tool in tools
    )
    assert all(schema["type"] == "object" for schema in schemas)
    assert all(tool.get("strict", False) == format.startswith("openai") for tool in tools)
    sent = [[tool["name"], tool["description"], schema] for tool, schema in zip(tools, schemas, strict=True)]
    assert len(json.dumps(sent, separators=(",", ":"))) <= 10_000
    for schema in [*schemas, edit_schema(format)]:
        jsonschema.Draft202012Validator.check_schema(schema)
        for node in nodes(schema):
            assert set(node) <= KEYWORDS
            if format.startswith("openai") and "object" in node["type"]:
                assert (node["required"], node["additionalProperties"]) == (list(node["properties"]), False)
            if format.startswith("openai") and "enum" in node:
                assert (None in node["enum"]) == ("null" in node["type"])
            if format == "gemini":
                assert node["type"] in ["string", "integer", "boolean", "array"] or node["properties"]
                assert "additionalProperties" not in node


def test_the_providers_own_libraries_take_the_definitions(store):
    import anthropic.types
    import google.genai.types
    import mcp.types
    import openai.types.chat
    import openai.types.responses
    from agents.strict_schema import ensure_strict_json_schema
    from pydantic import TypeAdapter

    kinds = [mcp.types.Tool, anthropic.types.ToolParam, openai.types.responses.FunctionToolParam]
    kinds += [openai.types.chat.ChatCompletionFunctionToolParam, google.genai.types.FunctionDeclaration]
    for format, kind in zip(FORMATS, kinds, strict=True):
        assert len(TypeAdapter(list[kind]).validate_python(Toolbox(store).definitions(format))) == 12
    for tool in Toolbox(store).definitions("openai"):
        assert ensure_strict_json_schema(json.loads(json.dumps(tool["parameters"]))) == tool["parameters"]


def test_annotations_are_true(store):
    hints = {tool["name"]: tool["annotations"] for tool in Toolbox(store).definitions()}
    safe = {"destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
    assert (hints["apply_guarded_text_edits"], hints["edit_app"]) == (
        {**safe, "readOnlyHint": True},
        {**safe, "readOnlyHint": False, "destructiveHint": True},
    )
    read_only = [tool["name"] for tool in Toolbox(store, read_only=True).definitions()]
    assert read_only == [name for name, hint in hints.items() if hint["readOnlyHint"]]


def test_every_tool_runs_on_a_strict_call(store, call):
    sent = dict(
        name="a",
        app="a",
        text="a",
        query="a",
        offsets=[1],
        source="utf8",
        target="utf16",
        from_version=1,
        version=1,
        command_id="c",
    )
    for tool in Toolbox(store).definitions("openai"):
        fields = tool["parameters"]["properties"]
        arguments = {
            name: None if "null" in field["type"] else sent.get(name) for name, field in fields.items()
        }
        if "edits" in fields:
            edit = dict.fromkeys(fields["edits"]["items"]["properties"])
            guarded = dict(start=0, end=1, expected="a", replacement="b")
            arguments["edits"] = [guarded if "start" in edit else {**edit, **swap("one", "1")[0]}]
        if "expected_version" in fields:
            arguments["expected_version"] = store.get_app("a").version
        jsonschema.validate(arguments, tool["parameters"])
        assert call(tool["name"], arguments)["ok"]


def test_arguments_are_read_as_models_send_them(store, call):
    window = call("get_app", {"app": "a", "offset": "4", "length": 3.0})
    edit = {
        "offset": window["offset"],
        "returned": "3",
        "length": 3,
        "hash": window["hash"],
        "new_string": "3",
    }
    assert call(
        "edit_app",
        json.dumps(
            dict(name="a", edits=json.dumps(edit), expected_version="1", command_id="c", dry_run="false")
        ),
    )["ok"]
    assert call(
        "save_app", {"name": "a", "manifest": '{"n": 12345678901234567890123}', "expected_version": 2}
    )["ok"]
    assert (store.load_app("a").ui, call("get_app", {"name": "a", "slot": "manifest"})["manifest"]) == (
        "one 3",
        {"n": 12345678901234567890123},
    )
    for raw in [
        swap("a", "b"),
        swap("a", "b")[0],
        {"edits": swap("a", "b")},
        json.dumps({"edits": json.dumps(swap("a", "b"))}),
    ]:
        assert edit_text("a", parse_edits(raw)).text == "b"
    assert refusal("invalid_input", parse_edits, [swap("a", "b")[0], {"old_string": "a"}]).index == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("find_text", {"text": 1, "query": "1"}, "`text`"),
        ("find_text", '{"text": "\\ud83d", "query": "1"}', "surrogate"),
        ("find_text", '{"text": "a", "query": "a", "query": "b"}', "twice"),
        ("find_text", '{"text": ', "JSON"),
        ("find_text", "[" * 100_000, "JSON"),
        ("get_app", {"name": "a", "app": "b"}, "two names"),
        ("get_app", {"name": "a", "offset": "1.5"}, "`offset`"),
        ("get_app", {"name": "a", "strat_line": 1}, "`start_line`"),
        ("save_app", {"name": "a", "ui": "", "expected_version": 1}, "`ui`"),
        ("edit_app", {"app": "a", "edits": swap("one", "1"), "expected_version": 1}, "`command_id`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_is_refused(call, tool, arguments, named):
    answer = call(tool, arguments)
    assert (answer["ok"], answer["reason"], named in answer["note"]) == (False, "invalid_input", True)


def test_a_toolbox_offers_and_decides_only_what_it_is_told(store):
    assert [tool["name"] for tool in Toolbox().definitions()] == TEXT_TOOLS
    for arguments, options in [
        ([], {"tools": ["get_app"]}),
        ([store], {"tools": ["get"]}),
        (["apps.db"], {}),
    ]:
        refusal("invalid_input", Toolbox, *arguments, **options)
    assert not Toolbox(store, read_only=True).call("delete_app", {"name": "a", "expected_version": 1})["ok"]
    toolbox = Toolbox(store, tools=["edit_app"], actor="agent", on_conflict="rebase")
    assert not toolbox.call("get_app", {"name": "a"})["ok"]
    for word in ["one", "two"]:
        arguments = dict(
            app="a",
            edits=swap(word, "x"),
            expected_version=1,
            command_id=word,
            actor="human",
            on_conflict="fail",
        )
        assert asyncio.run(toolbox.acall("edit_app", arguments))["ok"]
    assert [entry.actor for entry in store.app_history("a")] == ["agent", "agent", None]


def test_a_model_is_not_told_to_rebase_where_it_may_not(store):
    store.save_app("a", ui="one two three", expected_version=1)
    arguments = dict(app="a", edits=swap("one", "1"), expected_version=1, command_id="c")
    notes = [Toolbox(store, on_conflict=rule).call("edit_app", arguments)["note"] for rule in (None, "fail")]
    assert ["rebase" in note for note in notes] == [True, False]


def test_a_long_app_is_read_in_parts(store, call):
    text = "<p id=n>" + "🐙 line\n" * 10_000 + "</p>"
    store.save_app("a", ui=text, expected_version=1)
    parts = [call("get_app", {"name": "a"})]
    while parts[-1].get("truncated"):
        assert (parts[-1]["returned"], "Do not save" in parts[-1]["note"]) == (30_000, True)
        parts.append(call("get_app", {"name": "a", "offset": parts[-1]["next_offset"]}))
    assert "".join(part["text"] for part in parts) == text
    assert call("get_app", {"name": "a", "start_line": 2})["offset"] == 15
    assert (
        call("get_app", {"name": "a", "node": "n"})["text"]
        == call("get_app", {"name": "a", "length": 10**6})["text"]
        == text
    )


def test_every_other_answer_is_bounded(store, call):
    for version in range(1, 150):
        store.save_app("a", ui="line\n" * 40_000, expected_version=version)
        store.save_app(f"b{version}", ui="x", description="d" * 5000)
    for tool, arguments in [
        ("list_apps", {"limit": 1000}),
        ("app_history", {"name": "a"}),
        ("diff_app", {"name": "a", "from_version": 1}),
        ("search_app", {"name": "a", "query": "line", "limit": 10**6}),
        ("search_app", {"name": "a", "query": "(?s).+", "regex": True}),
        (
            "edit_app",
            dict(
                app="a",
                edits={**swap("line", "row")[0], "replace_all": True},
                expected_version=150,
                command_id="c",
                dry_run=True,
            ),
        ),
    ]:
        answer = call(tool, arguments)
        assert answer["truncated"]
        assert answer["note"]
        assert len(json.dumps(answer)) < 60_000
