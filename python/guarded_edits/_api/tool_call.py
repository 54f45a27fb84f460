"""One call of a tool, as the core's methods for it take it."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from .._host import call
from .._native import Handle


class Origin(TypedDict, total=False):
    """What a provider or a framework says of a call. The core's `Origin` describes each field."""

    call_id: str | None
    conversation: str | None
    agent: str | None
    turn: str | None
    is_inferred: bool
    may_be_renamed: bool
    calls: list[str]


@dataclass(frozen=True)
class ToolCall:
    toolbox: Handle
    name: str
    arguments: object
    origin: Origin = field(default_factory=Origin)

    def run(self, method: str, *more: object) -> Any:
        return call(method, self.toolbox, self.name, self.arguments, self.origin, *more)

    async def arun(self, method: str, *more: object) -> Any:
        """Run on a thread, after the conversation's earlier calls."""
        from .threads import off_the_loop

        begun = self.run("begin_call")
        try:
            return await off_the_loop(
                lambda: call(method, self.toolbox, self.name, self.arguments, begun, *more),
                call("call_may_wait", begun),
            )
        finally:
            call("end_call", begun)
