"""The memory tool in Anthropic's tool runner."""

from typing import Any
from uuid import uuid4

import httpx2
from anthropic import Anthropic
from anthropic.lib.tools._beta_builtin_memory_tool import BetaLocalFilesystemMemoryTool

from .base import FILE, Call, Contender, EditorCommands, no_way_back


class AnthropicMemory(EditorCommands, Contender):
    tool, path = "memory", f"/memories/{FILE}"
    is_local_only = True

    def runner(self, replies: list[dict[str, Any]]) -> Any:
        def respond(_request: httpx2.Request) -> httpx2.Response:
            usage = {"input_tokens": 1, "output_tokens": 1}
            return httpx2.Response(
                200, json={"id": "m", "role": "assistant", "usage": usage, **replies.pop(0)}
            )

        client = Anthropic(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(respond)))
        return client.beta.messages.tool_runner(
            model="scripted",
            max_tokens=1,
            tools=[BetaLocalFilesystemMemoryTool(str(self.root.parent))],
            messages=[*(self.saved or []), {"role": "user", "content": "Go on."}],
        )

    def turn(self, call: Call) -> None:
        use = {"type": "tool_use", "id": uuid4().hex, "name": call[0], "input": call[1]}
        runner = self.runner(
            [
                {"content": [use], "stop_reason": "tool_use"},
                {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"},
            ]
        )
        messages = [{"role": "user", "content": "Go on."}]
        for message in runner:
            # The runner's pause is the body of this loop, which comes before the call runs.
            if self.while_waiting and message.stop_reason == "tool_use" and call != self.read():
                self.while_waiting()
            messages.append(message.to_param())
            if results := runner.generate_tool_call_response():
                messages.append(results)
        self.saved = [*(self.saved or []), *messages]

    def save(self) -> Any:
        return self.saved

    def mark(self) -> None:
        no_way_back([*dir(BetaLocalFilesystemMemoryTool), *dir(self.runner([]))])
