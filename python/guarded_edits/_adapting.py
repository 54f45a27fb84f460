"""What the adapters for frameworks share."""

import json
from typing import Any, TypeAlias

from . import _native
from ._loading import Location
from ._results import ToolReply
from ._toolbox import Arguments, Toolbox
from ._workspace import Workspace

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
    as_text = _native.Tools.speaks_text(name)
    return _as_reply(json.loads(toolbox._tools.call(name, arguments, call_id, as_text, None)), as_text)


async def ashown(toolbox: Toolbox, name: str, arguments: Arguments, call_id: str | None) -> ToolReply:
    as_text = _native.Tools.speaks_text(name)
    return _as_reply(await toolbox._run(name, arguments, call_id, as_text=as_text), as_text)


def _as_reply(answer: dict[str, Any], is_reply: bool) -> ToolReply:
    if is_reply:
        return ToolReply(**answer)
    # Unescaped, for copying.
    return ToolReply(json.dumps(answer, ensure_ascii=False, separators=(",", ":")), not answer["ok"])
