"""What the adapters for frameworks share."""

from typing import TypeAlias

from .._host import call
from .._types.loading import Location
from .._types.results import ToolReply
from .toolbox import Arguments, Toolbox
from .workspace import Workspace

Files: TypeAlias = Location | Workspace | Toolbox


def toolbox_of(files: Files, *tools: str) -> Toolbox:
    """A toolbox with these tools, for a root, a workspace, or a toolbox that has them already."""
    if not isinstance(files, Toolbox):
        return Toolbox(workspace=files if isinstance(files, Workspace) else Workspace(files), tools=tools)
    if missing := set(tools) - {tool["name"] for tool in files.definitions("gemini")}:
        raise ValueError(f"This toolbox lacks {', '.join(sorted(missing))}. Name that in its `tools`.")
    return files


def shown(toolbox: Toolbox, name: str, arguments: Arguments, call_id: str | None) -> ToolReply:
    """A file tool's reply. The text tools and the store's answer with their data, as JSON."""
    return ToolReply(**call("show_tool", toolbox._handle, name, arguments, call_id))


async def ashown(toolbox: Toolbox, name: str, arguments: Arguments, call_id: str | None) -> ToolReply:
    return ToolReply(**await toolbox._run("show_tool", name, arguments, call_id))
