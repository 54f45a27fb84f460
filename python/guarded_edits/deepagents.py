"""A workspace as the back end of deepagents' file tools. Install `guarded-edits[deepagents]`."""

import contextlib
import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from deepagents.backends import protocol
from deepagents.backends.utils import compile_grep_include_glob
from langchain_core.runnables import ensure_config

from ._adapting.approval import Approve, checked
from ._adapting.calls import Files, tool_call, toolbox_of
from ._adapting.deepagents_sandbox import SandboxFiles
from ._adapting.graph import Step
from ._api.toolbox import Toolbox
from ._api.workspace import Workspace
from ._errors import GuardedEditsError
from ._record import load
from ._types.results import FileSummary, ToolReply

__all__ = ["SandboxFiles", "WorkspaceBackend"]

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
_PUT_ASIDE_FOLDER = re.compile(r"/(large_tool_results|conversation_history)(/|$)")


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

    It also takes one of deepagents' sandboxes, and then keeps its `execute` and its paths. For a
    sandbox, `options` are `root`, `allow_secrets` and those of `Workspace.remote`.
    """

    # The root, as the model knows it.
    _root = "/"

    def __new__(cls, files: object = None, **options: Any) -> "WorkspaceBackend":
        # deepagents goes by a back end's class to decide whether to offer `execute`.
        is_sandbox = cls is WorkspaceBackend and isinstance(files, protocol.SandboxBackendProtocol)
        return super().__new__(_Sandboxed if is_sandbox else cls)

    def __init__(
        self, files: Files | protocol.SandboxBackendProtocol, *, approve: Approve = False, **options: Any
    ) -> None:
        if options or isinstance(files, protocol.SandboxBackendProtocol):
            raise TypeError("Only `WorkspaceBackend(sandbox)` itself takes a sandbox and its options.")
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

    def _inside(self, path: str | None) -> str:
        return (path or "").lstrip("/") or "."

    def _info(self, file: FileSummary) -> protocol.FileInfo:
        return {"path": self._root + file.path, "is_dir": False, "size": file.size}

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        start = max(offset, 0)
        lines = {"path": self._inside(file_path), "start_line": start + 1, "end_line": start + max(limit, 1)}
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
            path=self._inside(file_path),
            old_string=old_string,
            new_string=new_string,
            replace_all=replace_all,
        )
        reply = self._write("edit_file", edit)
        if error := _error(reply):
            return protocol.EditResult(error)
        return protocol.EditResult(None, file_path, reply.data.get("replaced") or 1)

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        error = _error(self._write("write_file", {"path": self._inside(file_path), "text": content}))
        return protocol.WriteResult(error, None if error else file_path)

    def delete(self, file_path: str) -> protocol.DeleteResult:
        error = _error(self._write("delete_file", {"path": self._inside(file_path), "recursive": True}))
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
            own = self._shown.list_files(self._inside(path), recursive=False, ignored=True)
        except GuardedEditsError as refusal:
            return protocol.LsResult(error=str(refusal))
        entries = [
            *map(self._info, own.files),
            *(protocol.FileInfo(path=self._root + link) for link in own.links),
            *(protocol.FileInfo(path=f"{self._root}{folder}/", is_dir=True) for folder in own.folders),
        ]
        return protocol.LsResult(entries=sorted(entries, key=lambda entry: entry["path"]))

    @_in_order()
    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        try:
            is_chosen = _chooser(pattern, self._inside(path))
            files = self._shown.list_files(self._inside(path), glob=_by_extension(pattern), ignored=True)
        except (ValueError, GuardedEditsError) as refusal:
            return protocol.GlobResult(error=str(refusal))
        return protocol.GlobResult(matches=[self._info(file) for file in files if is_chosen(file.path)])

    @_in_order()
    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> protocol.GrepResult:
        try:
            is_chosen = _chooser(glob, self._inside(path)) if glob else bool
            # A match's context is cut where its line is long, so the match is the whole line.
            line = f".*{re.escape(pattern)}.*"
            found = self._shown.search_files(
                line, regex=True, path=self._inside(path), glob=_by_extension(glob), limit=sys.maxsize
            )
        except (ValueError, GuardedEditsError) as refusal:
            return protocol.GrepResult(error=str(refusal))
        matches = [
            protocol.GrepMatch(path=self._root + match.path, line=match.line, text=match.text)
            for match in found
            if is_chosen(match.path)
        ]
        kept = matches[:max_count]
        return protocol.GrepResult(matches=kept, truncated=len(matches) > len(kept))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        return [
            protocol.FileUploadResponse(path, self._upload(self._inside(path), content))
            for path, content in files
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
            return protocol.FileDownloadResponse(
                path, self._workspace.read_file(self._inside(path)).text.encode()
            )
        except GuardedEditsError as refusal:
            return protocol.FileDownloadResponse(path, error=_ERRORS.get(refusal.reason, str(refusal)))


class _Sandboxed(WorkspaceBackend, protocol.SandboxBackendProtocol):
    def __init__(
        self, files: protocol.SandboxBackendProtocol, *, approve: Approve = False, **options: Any
    ) -> None:
        self._sandbox, self._files = files, SandboxFiles(files, options.pop("root", None))
        secrets = options.pop("allow_secrets", ())
        # The sandbox's own transfers take any bytes, but know nothing of `deny`.
        self._denies = bool(options.get("deny"))
        workspace = Workspace.remote(self._files, **options)
        super().__init__(Toolbox(workspace=workspace, tools=_TOOLS, allow_secrets=secrets), approve=approve)
        self._root = self._files.address("")

    @property
    def id(self) -> str:
        return self._sandbox.id

    def execute(self, command: str, *, timeout: int | None = None) -> protocol.ExecuteResponse:
        takes_timeout = timeout is not None and protocol.execute_accepts_timeout(type(self._sandbox))
        return self._sandbox.execute(command, **{"timeout": timeout} if takes_timeout else {})

    def _inside(self, path: str | None) -> str:
        """Any other absolute path stays as it is, to be refused: in the root, `execute` would not find that file."""
        path = path or "/"
        for root in (f"{self._files.root}/", self._root):
            if f"{path}/".startswith(root):
                return super()._inside(path[len(root) :])
        return super()._inside(path) if path == "/" or _PUT_ASIDE_FOLDER.match(path) else path

    def _address(self, path: str) -> str:
        return self._files.address(self._inside(path))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        if self._denies:
            return super().upload_files(files)
        results = self._sandbox.upload_files([(self._address(path), content) for path, content in files])
        return [replace(result, path=path) for result, (path, _) in zip(results, files, strict=True)]

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        if self._denies:
            return super().download_files(paths)
        results = self._sandbox.download_files(list(map(self._address, paths)))
        return [replace(result, path=path) for result, path in zip(results, paths, strict=True)]


def _error(reply: ToolReply) -> str | None:
    """A back end can tell the model of a person's choice or note only as an error."""
    return f"Error: {reply.text}" if reply.is_error else reply.text if "review" in reply.data else None


def _chooser(glob: str, path: str) -> Callable[[str], bool]:
    """deepagents' globs are not those of `.gitignore`, so its own matcher decides."""
    matches, folder = compile_grep_include_glob(glob), posixpath.normpath(path)
    return lambda file: matches(
        posixpath.basename(file) if file == folder else posixpath.relpath(file, folder)
    )


def _by_extension(glob: str | None) -> str | None:
    """A glob of ours that takes all that theirs does, so that fewer files are looked at."""
    extension = re.search(r"\.\w+$", glob or "")
    return f"*{extension[0]}" if extension else None
