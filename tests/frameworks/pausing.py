"""Each framework's real loop with a scripted model, behind one interface, from a start or a pause to the next pause.

`run(turns)` starts, and `run(turns, paused, answer)` resumes. `answer` is True, False, or `hunks` and a `note`, or a
list with one of those for each question. All that a run leaves is in what it returns, which can be pickled.
"""

import asyncio
import contextlib
import copy
import json
import pickle
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from guarded_edits import Toolbox, Workspace


@dataclass
class Outcome:
    # The proposals that a person is shown.
    asked: list
    # What the model was told of each call, by its id, when it last answered.
    told: dict
    saved: object


def calls(turns, number):
    """Every user's calls have the same ids, as with providers that number them."""
    return [(name, sent, f"call_{number}_{at}") for at, (name, sent) in enumerate([*turns, []][number])]


def each(answer, questions):
    return zip(questions, answer if isinstance(answer, list) else [answer] * len(questions), strict=False)


class Framework:
    def __init__(self, root, approve=False):
        self.root, self.approve = root, approve
        self.toolbox = Toolbox(workspace=Workspace(root, sync="normal"))
        self.offered = self.offer()


class LangChain(Framework):
    is_async = False

    def offer(self):
        from guarded_edits.langchain import tools

        return tools(self.toolbox, approve=self.approve)

    def graph(self, model, saver):
        from langchain.agents import create_agent

        return create_agent(model, self.offered, checkpointer=saver)

    def run(self, turns, paused=None, answer=None, user="one"):
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.types import Command

        told, translate = {}, self.translate

        class Scripted(GenericFakeChatModel):
            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *arguments, **options):
                told.update({m.tool_call_id: m.text for m in messages if m.type == "tool"})
                made = calls(turns, sum(m.type == "ai" for m in messages))
                made = [
                    dict(zip(["name", "args", "id"], [*translate(name, sent), id], strict=True))
                    for name, sent, id in made
                ]
                return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=made))])

        saver, task = InMemorySaver(), {"messages": [f"I am {user}."]}
        if paused:
            for kept, saved in zip(
                [saver.storage[user], saver.writes, saver.blobs], paused.saved, strict=True
            ):
                kept.update(copy.deepcopy(saved))
            task = Command(resume=answer[0] if isinstance(answer, list) else answer or {"hunks": []})
        graph, config = self.graph(Scripted(messages=iter([])), saver), {"configurable": {"thread_id": user}}
        result = asyncio.run(graph.ainvoke(task, config)) if self.is_async else graph.invoke(task, config)
        saved = dict(saver.storage[user]), dict(saver.writes), dict(saver.blobs)
        return Outcome([pause.value for pause in result.get("__interrupt__", [])], told, saved)

    def translate(self, name, sent):
        return name, sent


class AsyncLangChain(LangChain):
    is_async = True


class ToolNode(LangChain):
    """All calls of a turn are one task, which runs again from its start."""

    def graph(self, model, saver):
        from langgraph import prebuilt
        from langgraph.graph import START, MessagesState, StateGraph

        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_node("tools", prebuilt.ToolNode(self.offered))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", prebuilt.tools_condition).compile(saver)


class Subgraph(AsyncLangChain):
    def graph(self, model, saver):
        from langgraph.graph import START, MessagesState, StateGraph

        graph = StateGraph(MessagesState).add_node("agent", super().graph(model, None))
        return graph.add_edge(START, "agent").compile(saver)


class DeepAgents(LangChain):
    def offer(self):
        from guarded_edits.deepagents import WorkspaceBackend

        return WorkspaceBackend(self.root, approve=self.approve)

    def graph(self, model, saver):
        from deepagents import create_deep_agent

        return create_deep_agent(model, backend=self.offered, checkpointer=saver)

    def translate(self, name, sent):
        fields = {"content": sent["text"]} if "text" in sent else sent.get("edits", [{}])[0]
        return name.replace("delete_file", "delete"), {"file_path": f"/{sent['path']}", **fields}


class AsyncDeepAgents(DeepAgents):
    is_async = True


class PydanticAi(Framework):
    def offer(self):
        from guarded_edits.pydantic_ai import tools

        return tools(self.toolbox, approve=self.approve)

    def run(self, turns, paused=None, answer=None, user="one"):
        from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
        from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        told = {}

        def respond(messages, info):
            parts = [part for message in messages for part in message.parts]
            told.update(
                {part.tool_call_id: part.content for part in parts if part.part_kind == "tool-return"}
            )
            made = calls(turns, sum(message.kind == "response" for message in messages))
            return ModelResponse([ToolCallPart(*call) for call in made] or [TextPart("done")])

        task = {"user_prompt": f"I am {user}."}
        if paused:
            answers = dict(each(answer, [asked["call_id"] for asked in paused.asked]))
            results = DeferredToolResults(
                approvals={id: bool(own) for id, own in answers.items()},
                metadata={id: own for id, own in answers.items() if isinstance(own, dict)},
            )
            task = {
                "message_history": ModelMessagesTypeAdapter.validate_json(paused.saved),
                "deferred_tool_results": results,
            }
        agent = Agent(FunctionModel(respond), tools=self.offered, output_type=[str, DeferredToolRequests])
        result = asyncio.run(agent.run(**task))
        asked = [] if result.output == "done" else list(result.output.metadata.values())
        return Outcome(asked, told, result.all_messages_json())


class OpenAiAgents(Framework):
    always = False

    def offer(self):
        from guarded_edits.openai_agents import tools

        return tools(self.toolbox, approve=self.approve)

    def item(self, name, sent, id):
        from agents.testing import function_call

        return function_call(name, sent, call_id=id)

    def run(self, turns, paused=None, answer=None, user="one"):
        from agents import Agent, RunConfig, Runner, RunState
        from agents.testing import ModelStep, ScriptedModel, assistant_message
        from guarded_edits.openai_agents import decide, proposal

        told = {}

        def respond(request):
            told.update({item["call_id"]: item["output"] for item in request.input if "output" in item})
            made = calls(turns, len({id.split("_")[1] for id in told}))
            return [self.item(*call) for call in made] or [assistant_message("done")]

        async def run():
            agent = Agent(
                name="editor", model=ScriptedModel([ModelStep.respond(respond)] * 9), tools=self.offered
            )
            task = f"I am {user}."
            if paused:
                task = await RunState.from_json(agent, json.loads(paused.saved))
                for item, own in each(answer, task.get_interruptions()):
                    if isinstance(own, dict):
                        decide(task, item, **own)
                    task.approve(item, always_approve=self.always) if own else task.reject(item)
            return await Runner.run(agent, task, run_config=RunConfig(tracing_disabled=True))

        result = asyncio.run(run())
        asked = [proposal(result, item).to_dict() for item in result.interruptions]
        # A database may store the keys in another order.
        return Outcome(asked, told, json.dumps(result.to_state().to_json(), sort_keys=True))


@contextlib.contextmanager
def anthropic_api(turns, told):
    """The Messages API on loopback, for the command that the Claude Agent SDK starts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            parts = [
                part for m in sent["messages"] if isinstance(m["content"], list) for part in m["content"]
            ]
            told.update(
                {part["tool_use_id"]: str(part["content"]) for part in parts if part["type"] == "tool_result"}
            )
            made = calls(turns, len({id.split("_")[1] for id in told})) if sent.get("tools") else []
            message = {
                "id": f"m{len(told)}",
                "type": "message",
                "role": "assistant",
                "model": "m",
                "content": [],
            }
            events = [
                {
                    "type": "message_start",
                    "message": message | {"usage": {"input_tokens": 1, "output_tokens": 1}},
                }
            ]
            blocks = [
                (
                    {"type": "tool_use", "id": id, "name": f"mcp__files__{name}", "input": {}},
                    {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
                )
                for name, arguments, id in made
            ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "done"})]
            for index, (block, delta) in enumerate(blocks):
                events += [
                    {"type": "content_block_start", "index": index, "content_block": block},
                    {"type": "content_block_delta", "index": index, "delta": delta},
                    {"type": "content_block_stop", "index": index},
                ]
            delta = {"stop_reason": "tool_use" if made else "end_turn"}
            events += [
                {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 1}},
                {"type": "message_stop"},
            ]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(
                "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
            )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class ClaudeAgentSdk(Framework):
    """A second hook defers a call that has not been answered, which ends the run."""

    def offer(self):
        from guarded_edits.claude_agent_sdk import options

        return options(self.toolbox, approve=self.approve)

    def run(self, turns, paused=None, answer=None, user="one"):
        import claude_agent_sdk as sdk

        told, asked = {}, []
        answers = dict(each(answer, [own["call_id"] for own in paused.asked])) if paused else {}
        [ours] = self.offered["hooks"]["PreToolUse"]

        async def defer(event, call_id, context):
            output = await ours.hooks[0](event, call_id, context)
            if (
                proposal := output["hookSpecificOutput"]["updatedInput"].get("proposal")
            ) and call_id not in answers:
                asked.append(proposal)
                return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "defer"}}
            return output

        async def can_use_tool(name, sent, context):
            if "proposal" not in sent:
                return sdk.PermissionResultAllow()
            own = answers[context.tool_use_id]
            assert context.decision_reason.strip() == sent["proposal"]["diff"].strip()
            if isinstance(own, dict):
                return sdk.PermissionResultAllow(updated_input=sent | {"decision": own})
            return sdk.PermissionResultAllow() if own else sdk.PermissionResultDeny(message="Rejected.")

        async def run(url):
            home = self.root.parent / "claude"
            home.mkdir(exist_ok=True)
            environment = {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": "none",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CONFIG_DIR": str(home),
            }
            options = sdk.ClaudeAgentOptions(
                mcp_servers=self.offered["mcp_servers"],
                hooks={"PreToolUse": [sdk.HookMatcher(ours.matcher, [defer])]},
                can_use_tool=can_use_tool,
                tools=[],
                cwd=home,
                env=environment,
                resume=paused and paused.saved,
            )
            async with sdk.ClaudeSDKClient(options) as client:
                if not paused:
                    await client.query(f"I am {user}.")
                return [message async for message in client.receive_response()][-1].session_id

        with anthropic_api(turns, told) as url:
            return Outcome(asked, told, asyncio.run(asyncio.wait_for(run(url), 60)))


def unless_draft(proposal):
    return proposal.files[0].path != "draft.txt"


if __name__ == "__main__":
    name, root, *arguments = pickle.load(sys.stdin.buffer)
    outcome = globals()[name](root, unless_draft).run(
        *arguments[:1], arguments[1] and Outcome(*arguments[1]), arguments[2]
    )
    pickle.dump(list(vars(outcome).values()), sys.stdout.buffer)
