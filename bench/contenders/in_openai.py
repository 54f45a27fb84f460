"""The OpenAI Agents SDK's own editor around `apply_diff`, which works on a sandbox session."""

import asyncio
import logging
from functools import cached_property
from typing import Any
from uuid import uuid4

from agents import Agent, Runner, set_tracing_disabled
from agents.sandbox import LocalSnapshotSpec, Manifest
from agents.sandbox.capabilities.tools import ExecCommandTool, SandboxApplyPatchTool
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseCustomToolCall

from .base import FILE, Call, Contender, Hook, Patches

set_tracing_disabled(True)
# It logs each refusal as an error.
logging.getLogger("openai.agents").setLevel(logging.CRITICAL)


def announced(method: Any, before: Hook) -> Any:
    async def call(*arguments: Any, **options: Any) -> Any:
        before()
        return await method(*arguments, **options)

    return call


class OpenAiPatch(Patches, Contender):
    @cached_property
    def loop(self) -> asyncio.Runner:
        return asyncio.Runner()

    @cached_property
    def session(self) -> Any:
        snapshot = LocalSnapshotSpec(base_path=self.root.parent / "snapshots")
        manifest = Manifest(root=str(self.root))
        session = self.loop.run(UnixLocalSandboxClient().create(manifest=manifest, snapshot=snapshot))
        self.loop.run(session.start())
        # A hosted session makes at least one request for each of these.
        for name in ["read", "write", "mkdir", "exec"] if self.before_trip else []:
            setattr(session, name, announced(getattr(session, name), self.before_trip))
        return session

    def read(self) -> Call:
        return "exec_command", {"cmd": f"cat {FILE}", "login": False}

    def turn(self, call: Call) -> None:
        (name, arguments), id = call, uuid4().hex
        if name == "apply_patch":
            made = ResponseCustomToolCall(
                type="custom_tool_call", call_id=id, name=name, input=arguments["patch"]
            )
        else:
            made = function_call(name, arguments, call_id=id)
        patching = SandboxApplyPatchTool(session=self.session, needs_approval=bool(self.while_waiting))
        agent = Agent(
            name="editor",
            model=ScriptedModel([[made], [assistant_message("Done.")]]),
            tools=[ExecCommandTool(session=self.session), patching],
        )
        result = self.loop.run(
            Runner.run(agent, [*(self.saved or []), {"role": "user", "content": "Go on."}])
        )
        if self.while_waiting and result.interruptions:
            self.while_waiting()
            state = result.to_state()
            state.approve(result.interruptions[0])
            result = self.loop.run(Runner.run(agent, state))
        self.saved = result.to_input_list()

    def save(self) -> Any:
        return self.saved

    def mark(self) -> Hook:
        """`stop` only saves a snapshot, and a session that resumes from its state restores that."""
        self.loop.run(self.session.stop())
        state = self.session.state.model_copy(deep=True)

        def go_back() -> None:
            self.session = self.loop.run(UnixLocalSandboxClient().resume(state))
            self.loop.run(self.session.start())

        return go_back

    def close(self) -> None:
        self.loop.run(self.session.shutdown())
        self.loop.close()
