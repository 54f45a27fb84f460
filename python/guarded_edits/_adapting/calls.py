"""A framework's call of a tool, and what its model is shown of the reply."""

import json
from typing import NamedTuple, TypeAlias

from .._api.tool_call import Origin, ToolCall
from .._api.toolbox import Toolbox
from .._api.workspace import Workspace
from .._host import call
from .._types.loading import Location
from .._types.results import ToolReply

Files: TypeAlias = Location | Workspace | Toolbox


class Shown(NamedTuple):
    """A file tool's reply. The text tools and the store's answer with their data, as JSON."""

    text: str
    is_error: bool


def toolbox_of(files: Files, *tools: str) -> Toolbox:
    """A toolbox with these tools, for a root, a workspace, or a toolbox that has them already."""
    if not isinstance(files, Toolbox):
        return Toolbox(workspace=files if isinstance(files, Workspace) else Workspace(files), tools=tools)
    if missing := set(tools) - {tool["name"] for tool in files.definitions("gemini")}:
        raise ValueError(f"This toolbox lacks {', '.join(sorted(missing))}. Name that in its `tools`.")
    return files


def tool_call(toolbox: Toolbox, name: str, arguments: object, origin: Origin) -> ToolCall:
    return ToolCall(toolbox._handle, name, arguments, origin)


def shown(tool: str, reply: ToolReply) -> Shown:
    if call("traits", tool)["replies_in_text"]:
        return Shown(reply.text, reply.is_error)
    return Shown(json.dumps(reply.data, ensure_ascii=False, separators=(",", ":")), reply.is_error)
