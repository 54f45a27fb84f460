"""A workspace as the back end of deepagents' file tools. Install `guarded-edits[deepagents]`."""

import contextlib
import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from deepagents.backends import protocol
from deepagents.backends.utils import compile_grep_include_glob
from langchain_core.runnables import ensure_config

from ._adapting.approval import Approve, checked
from ._adapting.calls import Files, tool_call, toolbox_of
from ._adapting.graph import Step
from ._api.toolbox import Toolbox
from ._api.workspace import Workspace
from ._errors import GuardedEditsError
from ._record import load
from ._types.results import FileSummary, ToolReply

__all__ = ["WorkspaceBackend"]

_ERRORS = {
    "file_not_found": "file_not_found",
    "path_refused": "invalid_path",
    "io_error": "permission_denied",
}
_TOOLS = ["read_file", "edit_file", "write_file", "delete_file"]
# deepagents' own names for the tools that use a back end.
_WRITING = ["write_file", "edit_file", "delete"]
_USING = [*_WRITING, "read_file", "ls", "glob", "grep"]
# Where deepagents itself puts long results and old messages.
_PUT_ASIDE = re.compile(r"(^|/)(large_tool_results|conversation_history)/[^/]+$")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


def _inside(path: str | None) -> str:
    return (path or "").lstrip("/") or "."


@contextlib.contextmanager
def _in_order() -> Iterator[Step]:
    step = Step(ensure_config(), _USING)
    with step.running():
        step.wait()
        yield step


class WorkspaceBackend(protocol.BackendProtocol):
    """For `create_deep_agent(backend=WorkspaceBackend(root))`. The model knows the root as `/`.

    It takes a root, a workspace or a toolbox, and holds only text. `approve` is as in
    `guarded_edits.langchain.tools`.
    """

    def __init__(self, files: Files, *, approve: Approve = False) -> None:
        given = toolbox_of(files, *_TOOLS)
        assert given._workspace
        self._workspace: Workspace = given._workspace
        # deepagents checks its `permissions` against the path as it is sent, which a link would get around.
        options = {**given._options, "follow_links": False, "tools": _TOOLS}
        self._toolbox = Toolbox(workspace=given._workspace, **options)
        self._shown = self._workspace._for_model(
            allow_secrets=given._options["allow_secrets"], follow_links=False
        )
        self._approve = checked(approve)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        start = max(offset, 0)
        lines = {"path": _inside(file_path), "start_line": start + 1, "end_line": start + max(limit, 1)}
        with _in_order() as step:
            seen = tool_call(self._toolbox, "read_file", lines, step.origin).run("call_tool")
        if not seen["ok"]:
            return protocol.ReadResult(error=seen["note"])
        text = seen["text"].replace("\r\n", "\n").replace("\r", "\n")
        text += " [The rest of this line is too long to show.]" * (
            seen.get("truncated", False) and text[-1] != "\n"
        )
        data = protocol.FileData(content=text, encoding="utf-8")
        if not seen["total_lines"]:
            return protocol.ReadResult(file_data=data)
        first, last, total = seen["start_line"], seen["end_line"], seen["total_lines"]
        return protocol.ReadResult(None, data, total, first, last, last if last < total else None)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> protocol.EditResult:
        edit = dict(
            path=_inside(file_path), old_string=old_string, new_string=new_string, replace_all=replace_all
        )
        reply = self._write("edit_file", edit)
        if error := _error(reply):
            return protocol.EditResult(error)
        return protocol.EditResult(None, file_path, reply.data.get("replaced") or 1)

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        error = _error(self._write("write_file", {"path": _inside(file_path), "text": content}))
        return protocol.WriteResult(error, None if error else file_path)

    def delete(self, file_path: str) -> protocol.DeleteResult:
        error = _error(self._write("delete_file", {"path": _inside(file_path), "recursive": True}))
        return protocol.DeleteResult(error, None if error else file_path)

    def _write(self, tool: str, arguments: dict[str, Any]) -> ToolReply:
        step = Step(ensure_config(), _USING)
        call = tool_call(self._toolbox, tool, arguments, step.origin)
        with step.running():
            is_put_aside = step.tool not in (None, *_WRITING) and _PUT_ASIDE.search(arguments["path"])
            if self._approve and step.runs_tools and not is_put_aside:
                return step.approved(call, self._approve)
            step.wait()
            return load(ToolReply, call.run("reply_tool"))

    @_in_order()
    def ls(self, path: str) -> protocol.LsResult:
        try:
            own = self._shown.list_files(_inside(path), recursive=False, ignored=True)
        except GuardedEditsError as refusal:
            return protocol.LsResult(error=str(refusal))
        entries = [
            *map(_info, own.files),
            *(protocol.FileInfo(path=f"/{link}") for link in own.links),
            *(protocol.FileInfo(path=f"/{folder}/", is_dir=True) for folder in own.folders),
        ]
        return protocol.LsResult(entries=sorted(entries, key=lambda entry: entry["path"]))

    @_in_order()
    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        try:
            is_chosen = _chooser(pattern, path)
            files = self._shown.list_files(_inside(path), glob=_by_extension(pattern), ignored=True)
        except (ValueError, GuardedEditsError) as refusal:
            return protocol.GlobResult(error=str(refusal))
        return protocol.GlobResult(matches=[_info(file) for file in files if is_chosen(file.path)])

    @_in_order()
    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> protocol.GrepResult:
        try:
            is_chosen = _chooser(glob, path) if glob else bool
            found = self._shown.search_files(
                pattern, path=_inside(path), glob=_by_extension(glob), limit=sys.maxsize
            )
            places = list({(match.path, match.line): None for match in found if is_chosen(match.path)})
            kept = places[:max_count]
            # A match's context is cut where its line is long.
            lines = {file: _LINE_BREAK.split(self._shown.read_file(file).text) for file in dict(kept)}
        except (ValueError, GuardedEditsError) as refusal:
            return protocol.GrepResult(error=str(refusal))
        matches = [
            protocol.GrepMatch(path=f"/{file}", line=line, text="".join(lines[file][line - 1 : line]))
            for file, line in kept
        ]
        return protocol.GrepResult(matches=matches, truncated=len(places) > len(kept))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        return [
            protocol.FileUploadResponse(path, self._upload(_inside(path), content)) for path, content in files
        ]

    def _upload(self, path: str, content: bytes) -> str | None:
        """The program's own write, which replaces a file that the model has not read."""
        try:
            try:
                sha256 = self._workspace.read_file(path, length=0).sha256
            except LookupError:
                sha256 = None
            self._workspace.write_file(path, content.decode(), expected_sha256=sha256)
        except UnicodeDecodeError:
            return "It is not UTF-8 text, and a workspace holds only text."
        except GuardedEditsError as refusal:
            return _ERRORS.get(refusal.reason, str(refusal))
        return None

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        return list(map(self._download, paths))

    def _download(self, path: str) -> protocol.FileDownloadResponse:
        try:
            return protocol.FileDownloadResponse(path, self._workspace.read_file(_inside(path)).text.encode())
        except GuardedEditsError as refusal:
            return protocol.FileDownloadResponse(path, error=_ERRORS.get(refusal.reason, str(refusal)))


def _error(reply: ToolReply) -> str | None:
    """A back end can tell the model of a person's choice or note only as an error."""
    return f"Error: {reply.text}" if reply.is_error else reply.text if "review" in reply.data else None


def _info(file: FileSummary) -> protocol.FileInfo:
    return {"path": f"/{file.path}", "is_dir": False, "size": file.size}


def _chooser(glob: str, path: str | None) -> Callable[[str], bool]:
    """deepagents' globs are not those of `.gitignore`, so its own matcher decides."""
    matches, folder = compile_grep_include_glob(glob), posixpath.normpath(_inside(path))
    return lambda file: matches(
        posixpath.basename(file) if file == folder else posixpath.relpath(file, folder)
    )


def _by_extension(glob: str | None) -> str | None:
    """A glob of ours that takes all that theirs does, so that fewer files are looked at."""
    extension = re.search(r"\.\w+$", glob or "")
    return f"*{extension[0]}" if extension else None
