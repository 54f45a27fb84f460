"""In each real framework, a scripted model fixes a near miss from what it was shown."""

import asyncio
import itertools

import pytest
from guarded_edits import AppStore, Toolbox
from support import script, shop


@pytest.fixture
def toolbox():
    with AppStore(":memory:") as store, shop(store):
        yield Toolbox(store)


class Model:
    def __init__(self):
        self.script, self.ids = script(), (f"call{number}" for number in itertools.count())

    def next_call(self, shown):
        try:
            return *self.script.send(shown), next(self.ids)
        except StopIteration:
            return None


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain(toolbox, is_async):
    from guarded_edits.langchain import tools
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    model = Model()

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *arguments, **options):
            call = model.next_call(messages[-1].content if isinstance(messages[-1], ToolMessage) else None)
            calls = [dict(zip(["name", "args", "id"], call, strict=True))] if call else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])

    agent, task = create_agent(Scripted(messages=iter([])), tools(toolbox)), {"messages": ["Close the shop."]}
    messages = (asyncio.run(agent.ainvoke(task)) if is_async else agent.invoke(task))["messages"]
    assert [m.status for m in messages if isinstance(m, ToolMessage)] == [
        "success",
        *["error"] * 3,
        "success",
    ]


def test_openai_agents(toolbox):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
    from guarded_edits.openai_agents import tools

    model = Model()

    def respond(request):
        call = model.next_call(request.input[-1].get("output"))
        return [function_call(call[0], call[1], call_id=call[2]) if call else assistant_message("done")]

    agent = Agent(name="editor", model=ScriptedModel([ModelStep.respond(respond)] * 6), tools=tools(toolbox))
    assert (
        asyncio.run(
            Runner.run(agent, "Close the shop.", run_config=RunConfig(tracing_disabled=True))
        ).final_output
        == "done"
    )


def test_pydantic_ai(toolbox):
    from guarded_edits.pydantic_ai import tools
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    model = Model()

    def respond(messages, info):
        call = model.next_call(messages[-1].parts[-1].content if len(messages) > 1 else None)
        return ModelResponse([ToolCallPart(*call) if call else TextPart("done")])

    assert (
        asyncio.run(Agent(FunctionModel(respond), tools=tools(toolbox)).run("Close the shop.")).output
        == "done"
    )
