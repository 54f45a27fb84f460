"""A toolbox's tools for Google's Agent Development Kit. Install `guarded-edits[google-adk]`."""

import json
from typing import Any

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai.types import FunctionDeclaration

from ._adapting.calls import tool_call
from ._api.tool_call import Origin
from ._api.toolbox import Toolbox

__all__ = ["tools"]


def tools(toolbox: Toolbox) -> list[BaseTool]:
    """Return the tools, for `Agent(name=..., tools=[*tools(toolbox)])`."""
    return [_Tool(toolbox, FunctionDeclaration(**definition)) for definition in toolbox.definitions("gemini")]


class _Tool(BaseTool):
    def __init__(self, toolbox: Toolbox, declaration: FunctionDeclaration) -> None:
        super().__init__(name=str(declaration.name), description=str(declaration.description))
        self._toolbox, self._declaration = toolbox, declaration

    def _get_declaration(self) -> FunctionDeclaration:
        return self._declaration.model_copy(deep=True)

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> dict[str, str]:
        session = tool_context.session
        # Agents that run in parallel are on branches, and do not see each other's messages.
        name = json.dumps([session.app_name, session.user_id, session.id, tool_context.branch])
        origin: Origin = {"call_id": tool_context.function_call_id, "conversation": name}
        reply = await tool_call(self._toolbox, self.name, args, origin).arun("reply_tool")
        return {"error" if reply["is_error"] else "output": reply["text"]}
