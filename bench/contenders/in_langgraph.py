"""LangChain's text editor, deepagents' tools and ours, each in a LangGraph agent with a checkpointer."""

from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend, LocalShellBackend
from guarded_edits import Toolbox, Workspace
from guarded_edits.deepagents import SandboxFiles
from guarded_edits.langchain import tools
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_anthropic.middleware import FilesystemClaudeTextEditorMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from remote import Distant

from .base import FILE, Call, Contender, EditorCommands, Hook, Patches

THREAD = {"configurable": {"thread_id": "one"}}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, *_tools: Any, **_options: Any) -> Any:
        return self


class Sandbox(Distant):
    def __init__(self, root: Path, before_trip: Hook) -> None:
        super().__init__(root)
        self._before_trip = before_trip

    def _trip(self) -> LocalShellBackend:
        self._before_trip()
        return super()._trip()


class InLangGraph(Contender):
    @abstractmethod
    def agent(self, model: Scripted) -> Any: ...

    @cached_property
    def saver(self) -> InMemorySaver:
        saver = InMemorySaver()
        for table, rows in zip(tables(saver), self.saved or [{}] * 3, strict=True):
            table.update(rows)
        return saver

    def save(self) -> Any:
        return [dict(table) for table in tables(self.saver)]

    def turn(self, call: Call) -> None:
        made = AIMessage("", tool_calls=[{"name": call[0], "args": call[1], "id": uuid4().hex}])
        agent = self.agent(Scripted(messages=iter([made, "Done."])))
        if "__interrupt__" in agent.invoke({"messages": ["Go on."]}, THREAD):
            if self.while_waiting and call != self.read():
                self.while_waiting()
            agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)

    def mark(self) -> Hook:
        """LangGraph's time travel: the thread forks at this checkpoint."""
        agent = self.agent(Scripted(messages=iter(["Back."])))
        earlier = agent.get_state(THREAD)

        def go_back() -> None:
            messages = agent.invoke({"messages": ["Go back."]}, earlier.config)["messages"]
            assert messages[:-2] == earlier.values["messages"]

        return go_back


def tables(saver: InMemorySaver) -> list[Any]:
    return [saver.storage["one"], saver.writes, saver.blobs]


class LangChainEditor(EditorCommands, InLangGraph):
    is_local_only = True

    def agent(self, model: Scripted) -> Any:
        asking = [HumanInTheLoopMiddleware({self.tool: True})] if self.while_waiting else []
        editor = FilesystemClaudeTextEditorMiddleware(root_path=str(self.root))
        return create_agent(model, middleware=[editor, *asking], checkpointer=self.saver)


class DeepAgents(InLangGraph):
    def agent(self, model: Scripted) -> Any:
        on_disk = FilesystemBackend(self.root, virtual_mode=True)
        return create_deep_agent(
            model,
            backend=Sandbox(self.root, self.before_trip) if self.before_trip else on_disk,
            interrupt_on={"write_file": True, "edit_file": True} if self.while_waiting else None,
            checkpointer=self.saver,
        )

    @property
    def path(self) -> str:
        return str(self.root / FILE) if self.before_trip else f"/{FILE}"

    def read(self) -> Call:
        return "read_file", {"file_path": self.path}

    def overwrite(self, text: str) -> Call:
        return "write_file", {"file_path": self.path, "content": text}

    def edit(self, old: str, new: str) -> Call:
        return "edit_file", {"file_path": self.path, "old_string": old, "new_string": new}


class Ours(InLangGraph):
    @cached_property
    def workspace(self) -> Workspace:
        if self.before_trip:
            return Workspace.remote(SandboxFiles(Sandbox(self.root, self.before_trip)))
        return Workspace(self.root)

    def agent(self, model: Scripted) -> Any:
        toolbox = Toolbox(workspace=self.workspace, tools=sorted({self.read()[0], self.edit("", "")[0]}))
        return create_agent(model, tools(toolbox, approve=bool(self.while_waiting)), checkpointer=self.saver)

    def mark(self) -> Hook:
        checkpoint = self.workspace.checkpoint()
        return lambda: self.workspace.restore(checkpoint.id)


class OurEditor(EditorCommands, Ours):
    pass


class OurPatch(Patches, Ours):
    def read(self) -> Call:
        return "read_file", {"path": FILE}
