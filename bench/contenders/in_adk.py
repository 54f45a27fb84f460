"""ADK's environment tools in its runner."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.environment import LocalEnvironment
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools.environment import EnvironmentToolset
from google.genai.types import Content, FunctionResponse, GenerateContentResponseUsageMetadata, Part

from .base import FILE, Call, Contender, Hook

SESSION = {"user_id": "one", "session_id": "one"}


class Scripted(BaseLlm):
    parts: list[Part]

    async def generate_content_async(self, *_request: Any, **_options: Any) -> AsyncGenerator[LlmResponse]:
        content = Content(role="model", parts=[self.parts.pop(0)])
        usage = GenerateContentResponseUsageMetadata(prompt_token_count=1, candidates_token_count=1)
        yield LlmResponse(content=content, usage_metadata=usage)


class Sandbox(LocalEnvironment):
    """As in ADK's environment for E2B, a read and a write are a request each."""

    before_trip: Hook

    async def read_file(self, path: Any, *, ctx: Any = None) -> bytes:
        self.before_trip()
        return await super().read_file(path, ctx=ctx)

    async def write_file(self, path: Any, content: str | bytes, *, ctx: Any = None) -> None:
        self.before_trip()
        await super().write_file(path, content, ctx=ctx)


def confirm_writes(tool: Any, args: Any, tool_context: Any) -> dict[str, str] | None:
    """These tools have no `require_confirmation`, so a callback asks for it."""
    if tool.name == "ReadFile" or tool_context.tool_confirmation:
        return None
    tool_context.request_confirmation(hint=str(args))
    tool_context.actions.skip_summarization = True
    return {"status": "waiting"}


class Adk(Contender):
    @cached_property
    def sessions(self) -> InMemorySessionService:
        sessions = InMemorySessionService()
        sessions.sessions.update(self.saved or {})
        return sessions

    def save(self) -> Any:
        return self.sessions.sessions

    def runner(self, parts: list[Part]) -> Runner:
        environment = Sandbox(working_dir=self.root)
        environment.before_trip = self.before_trip or (lambda: None)
        agent = LlmAgent(
            name="editor",
            model=Scripted(model="scripted", parts=parts),
            tools=[EnvironmentToolset(environment=environment)],
            before_tool_callback=confirm_writes if self.while_waiting else None,
        )
        return Runner(app_name="bench", agent=agent, session_service=self.sessions, auto_create_session=True)

    def read(self) -> Call:
        return "ReadFile", {"path": FILE}

    def overwrite(self, text: str) -> Call:
        return "WriteFile", {"path": FILE, "content": text}

    def edit(self, old: str, new: str) -> Call:
        return "EditFile", {"path": FILE, "old_string": old, "new_string": new}

    def turn(self, call: Call) -> None:
        runner = self.runner([Part.from_function_call(name=call[0], args=call[1]), Part(text="Done.")])

        async def send(part: Part) -> list[Any]:
            events = runner.run_async(**SESSION, new_message=Content(role="user", parts=[part]))
            return [made async for event in events for made in event.get_function_calls()]

        for made in asyncio.run(send(Part(text="Go on."))):
            if self.while_waiting and made.name == "adk_request_confirmation":
                self.while_waiting()
                yes = FunctionResponse(id=made.id, name=made.name, response={"confirmed": True})
                asyncio.run(send(Part(function_response=yes)))

    def events(self) -> list[Any]:
        return self.sessions.sessions["bench"]["one"]["one"].events

    def mark(self) -> Hook:
        count = len(self.events())
        return lambda: asyncio.run(
            self.runner([]).rewind_async(
                **SESSION, rewind_before_invocation_id=self.events()[count].invocation_id
            )
        )
