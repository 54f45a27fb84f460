"""Each adapter in its real framework's loop, with a scripted model."""

import asyncio
import json

import lz4.block
import pytest
import scripted
from guarded_edits import Toolbox, Workspace
from model_calls import CASES, check, put
from scripted import Model


@pytest.fixture
def toolbox(tmp_path):
    return Toolbox(workspace=Workspace(tmp_path))


@pytest.fixture
def model(tmp_path):
    with Model(scripted.own_tools, tmp_path) as model:
        yield model


def has_call_ids(root):
    """Whether each change was made under the id that the model gave its call."""
    stored = [path.read_bytes().split(b"\xff")[1] for path in (root / ".guarded-edits").glob("*.change")]
    bits = ["".join(f"{byte & 0x3F:06b}" for byte in header) for header in stored]
    packed = [int(own[: len(own) // 8 * 8], 2).to_bytes(len(own) // 8, "big") for own in bits]
    return all(
        json.loads(lz4.block.decompress(header)[16:])["command"][0].startswith("call_") for header in packed
    )


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("script", [scripted.text_editor, scripted.memory, scripted.own_tools])
def test_anthropic(tmp_path, toolbox, script, is_async):
    import anthropic
    import httpx2 as httpx
    from guarded_edits import anthropic as ours

    def respond(request):
        sent = json.loads(request.content)
        assert model.asked or sent["tools"][0].get("type") == {
            "text_editor": "text_editor_20250728",
            "memory": "memory_20250818",
        }.get(script.__name__)
        results = [
            (part["content"], part.get("is_error", False))
            for part in sent["messages"][-1]["content"]
            if part["type"] == "tool_result"
        ]
        calls = [
            {"type": "tool_use", "name": name, "input": arguments, "id": id}
            for name, arguments, id in model.turn(results)
        ]
        message = {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        return httpx.Response(
            200,
            json=message
            | {
                "content": calls or [{"type": "text", "text": "done"}],
                "stop_reason": "tool_use" if calls else "end_turn",
            },
        )

    name = "async_" * is_async + script.__name__.removeprefix("own_")
    tools = getattr(ours, name)(toolbox) if script is scripted.own_tools else [getattr(ours, name)(tmp_path)]
    kind, http = (
        (anthropic.AsyncAnthropic, httpx.AsyncClient) if is_async else (anthropic.Anthropic, httpx.Client)
    )
    client = kind(api_key="none", http_client=http(transport=httpx.MockTransport(respond)))
    with Model(script, tmp_path) as model:
        task = [{"role": "user", "content": [{"type": "text", "text": "Edit."}]}]
        done = client.beta.messages.tool_runner(
            model="m", max_tokens=9, tools=tools, messages=task
        ).until_done()
        assert (asyncio.run(done) if is_async else done).content[0].text == "done"


@pytest.mark.parametrize("script", [scripted.apply_patch, scripted.own_tools])
def test_openai_agents(tmp_path, toolbox, script):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
    from guarded_edits.openai_agents import apply_patch_tool, tools
    from openai.types.responses import ResponseApplyPatchToolCall

    def call(name, arguments, id):
        if name != "apply_patch":
            return function_call(name, arguments, call_id=id)
        return ResponseApplyPatchToolCall(
            id=id, call_id=id, type="apply_patch_call", status="completed", operation=arguments
        )

    def respond(request):
        results = [
            (item["output"], item.get("status") == "failed" or None)
            for item in request.input
            if "output" in item
        ]
        return [call(*parts) for parts in model.turn(results)] or [assistant_message("done")]

    offered = [apply_patch_tool(tmp_path)] if script is scripted.apply_patch else tools(toolbox)
    with Model(script, tmp_path) as model:
        agent = Agent(name="editor", model=ScriptedModel([ModelStep.respond(respond)] * 6), tools=offered)
        assert (
            asyncio.run(Runner.run(agent, "Edit.", run_config=RunConfig(tracing_disabled=True))).final_output
            == "done"
        )
    assert has_call_ids(tmp_path)


def chat_model(model):
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *arguments, **options):
            results = [(m.text, m.status == "error") for m in messages if isinstance(m, ToolMessage)]
            calls = [dict(zip(["name", "args", "id"], call, strict=True)) for call in model.turn(results)]
            return ChatResult(
                generations=[ChatGeneration(message=AIMessage("" if calls else "done", tool_calls=calls))]
            )

    return Scripted(messages=iter([]))


def invoke(agent, is_async):
    task = {"messages": ["Edit."]}
    assert (asyncio.run(agent.ainvoke(task)) if is_async else agent.invoke(task))["messages"][
        -1
    ].content == "done"


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain(tmp_path, toolbox, model, is_async):
    from guarded_edits.langchain import tools
    from langchain.agents import create_agent

    invoke(create_agent(chat_model(model), tools(toolbox)), is_async)
    assert has_call_ids(tmp_path)


@pytest.mark.parametrize("is_async", [False, True])
def test_deepagents(tmp_path, is_async):
    from deepagents import create_deep_agent
    from guarded_edits.deepagents import WorkspaceBackend

    with Model(scripted.deep_agent, tmp_path) as model:
        invoke(create_deep_agent(chat_model(model), backend=WorkspaceBackend(tmp_path)), is_async)


def test_deepagents_uploads_downloads_and_deletes():
    from guarded_edits.deepagents import WorkspaceBackend

    backend = WorkspaceBackend(Workspace.in_memory({"d/e/a": "old", "d/b": "x x\n\ny"}))
    assert [
        bool(made.error) for made in backend.upload_files([("/d/e/a", "é".encode()), ("/i.png", b"\x89PNG")])
    ] == [False, True]
    assert [(got.content, got.error) for got in backend.download_files(["/d/e/a", "/no"])] == [
        ("é".encode(), None),
        (None, "file_not_found"),
    ]
    assert [entry["path"] for entry in backend.ls("/d/").entries] == ["/d/b", "/d/e/"]
    assert (backend.read("/d/b", 1, 1).next_offset, backend.edit("/d/b", "x", "z", True).occurrences) == (
        2,
        2,
    )
    assert (backend.delete("/d").path, backend.ls("/").entries) == ("/d", [])


def test_pydantic_ai(tmp_path, toolbox, model):
    from guarded_edits.pydantic_ai import tools
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages, info):
        assert {tool.strict for tool in info.function_tools} == {False}
        results = [(part.content, getattr(part, "outcome", "") == "failed") for part in messages[-1].parts]
        return ModelResponse([ToolCallPart(*call) for call in model.turn(results)] or [TextPart("done")])

    assert asyncio.run(Agent(FunctionModel(respond), tools=tools(toolbox)).run("Edit.")).output == "done"
    assert has_call_ids(tmp_path)


def test_google_adk(tmp_path, toolbox, model):
    from google.adk import Agent
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai import types
    from guarded_edits.google_adk import tools

    class Scripted(BaseLlm):
        async def generate_content_async(self, request, stream=False):
            assert len(request.config.tools[0].function_declarations) == 11
            answers = [
                part.function_response.response
                for part in request.contents[-1].parts
                if part.function_response
            ]
            calls = model.turn([(*answer.values(), "error" in answer) for answer in answers])
            parts = [
                types.Part(function_call=types.FunctionCall(name=name, args=arguments, id=id))
                for name, arguments, id in calls
            ]
            yield LlmResponse(content=types.Content(role="model", parts=parts or [types.Part(text="done")]))

    agent = Agent(name="editor", model=Scripted(model="scripted"), tools=[*tools(toolbox)])
    assert (
        asyncio.run(InMemoryRunner(agent).run_debug("Edit.", quiet=True))[-1].content.parts[0].text == "done"
    )
    assert has_call_ids(tmp_path)


def test_smolagents(toolbox, model):
    import smolagents
    from guarded_edits.smolagents import tools
    from smolagents.models import ChatMessage, ChatMessageToolCall, ChatMessageToolCallFunction

    class Scripted(smolagents.Model):
        def generate(self, messages, **options):
            calls = model.turn([(messages[-1].content[0]["text"], None)]) or [
                ("final_answer", {"answer": "done"}, "last")
            ]
            made = [
                ChatMessageToolCall(ChatMessageToolCallFunction(arguments, name), id, "function")
                for name, arguments, id in calls
            ]
            return ChatMessage("assistant", "", made)

    assert smolagents.ToolCallingAgent(tools(toolbox), Scripted(), verbosity_level=-1).run("Edit.") == "done"


def test_claude_agent_sdk(toolbox, model):
    """It has no fake model. Its own server is called as the command that it starts would call it."""
    from claude_agent_sdk import create_sdk_mcp_server
    from guarded_edits.claude_agent_sdk import tools
    from mcp import Client

    async def run():
        async with Client(create_sdk_mcp_server("files", tools=tools(toolbox))["instance"]) as client:
            assert (await client.list_tools()).tools[0].annotations.read_only_hint
            results = None
            while calls := model.turn(results):
                answers = await asyncio.gather(
                    *(client.call_tool(name, arguments) for name, arguments, _ in calls)
                )
                results = [(answer.content[0].text, answer.is_error) for answer in answers]

    asyncio.run(run())


def test_a_toolbox_must_have_the_tool(toolbox):
    from guarded_edits.anthropic import text_editor

    with pytest.raises(ValueError, match="lacks str_replace_based_edit_tool"):
        text_editor(toolbox)


@pytest.mark.parametrize(
    "case", [case for case in CASES if "Each name" in case["name"]], ids=lambda case: case["name"]
)
def test_the_claude_agent_sdk_lets_other_tools_names_through(case, tmp_path):
    from claude_agent_sdk import create_sdk_mcp_server
    from guarded_edits.claude_agent_sdk import tools
    from mcp import Client

    toolbox = Toolbox(workspace=Workspace(put(tmp_path, case["files"])))

    async def send(tool, arguments):
        async with Client(create_sdk_mcp_server("files", tools=tools(toolbox))["instance"]) as client:
            answer = await client.call_tool(tool, arguments)
            return answer.content[0].text, answer.is_error

    check(case, tmp_path, lambda *call: asyncio.run(send(*call)))


def test_deepagents_lists_and_searches_as_its_own_back_end_does(tmp_path):
    from deepagents.backends import FilesystemBackend
    from guarded_edits.deepagents import WorkspaceBackend

    names = ["top.py", "src/app/main.py", "src/app/a.txt", "src/chart.py/x.js", ".github/ci.yml", "out/b.py"]
    put(
        tmp_path,
        {**dict.fromkeys(names, ""), ".gitignore": "out\n", "src/a.py": f"x {'long ' * 90}x\ny\nx\n"},
    )
    (tmp_path / "empty").mkdir()
    ours, theirs = WorkspaceBackend(tmp_path), FilesystemBackend(tmp_path, virtual_mode=True)
    paths = lambda infos: sorted((info["path"], info["is_dir"]) for info in infos)  # noqa: E731
    for folder in ["/", "/src", "/src/app/", "/empty"]:
        assert paths(ours.ls(folder).entries) == paths(theirs.ls(folder).entries)
        for glob in ["*", "*.py", "/*.py", "**/*.yml", "*.yml", "app/*", "src/**/*.py", "app", "*.{py,js}"]:
            assert paths(ours.glob(glob, folder).matches) == paths(theirs.glob(glob, folder).matches), (
                folder,
                glob,
            )
    for glob, most in [(None, None), ("*.py", 2), ("src/*.py", 1), ("*.txt", None)]:
        own, other = (backend.grep("x", "/", glob, max_count=most) for backend in (ours, theirs))
        assert (own.matches, own.truncated) == (other.matches, other.truncated)
    assert ours.glob("../*").error


def calling(*calls):
    """A model that makes these calls, one in each turn, whichever agent asks."""
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Calling(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def turn(number, call):
        return (
            AIMessage("", tool_calls=[dict(name=call[0], args=call[1], id=str(number))]) if call else "done"
        )

    return Calling(messages=iter(turn(*pair) for pair in enumerate(calls)))


def test_deepagents_keeps_threads_and_sub_agents_apart(tmp_path):
    from deepagents import create_deep_agent
    from guarded_edits.deepagents import WorkspaceBackend

    def write(text):
        return "write_file", {"file_path": "/a", "content": text}

    (tmp_path / "a").write_text("old\n")
    read, task = (
        ("read_file", {"file_path": "/a"}),
        ("task", {"description": "Go.", "subagent_type": "general-purpose"}),
    )
    model = calling(
        read, None, write("other thread"), None, task, write("sub-agent"), None, None, write("reader"), None
    )
    agent = create_deep_agent(model, backend=WorkspaceBackend(tmp_path))
    for thread, wanted in [("1", "old\n"), ("2", "old\n"), ("1", "old\n"), ("1", "reader")]:
        agent.invoke({"messages": ["Go."]}, {"configurable": {"thread_id": thread}})
        assert (tmp_path / "a").read_text() == wanted


def test_deepagents_follows_no_link_and_shows_no_secret(tmp_path):
    from guarded_edits.deepagents import WorkspaceBackend

    put(tmp_path, {"denied/a": "SECRET\n", "link": {"symlink": "denied"}, "own/.env": "SECRET\n"})
    backend = WorkspaceBackend(tmp_path)
    answers = [backend.read("/link/a"), backend.edit("/link/a", "SECRET", "x"), backend.ls("/link")]
    assert all("symlink" in answer.error for answer in [*answers, backend.grep("SECRET", "/link")])
    assert backend.grep("SECRET", "/own").matches == []
    assert "allow_secrets" in backend.read("/own/.env").error
