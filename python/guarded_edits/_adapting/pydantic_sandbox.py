"""A workspace of Pydantic AI as the `files` of a remote workspace."""

import posixpath
from collections.abc import Mapping, Sequence

from pydantic_ai.workspaces import Workspace, WorkspaceBackend, WorkspaceOutputLimitError

from .sandboxes import each, in_folder


class SandboxFiles:
    """The files of one of Pydantic AI's workspaces or back ends that can run commands, for `Workspace.remote`.

    `folder` is from its working directory.
    """

    __module__ = "guarded_edits.pydantic_ai"

    def __init__(self, workspace: WorkspaceBackend, folder: str = ".", *, timeout: float = 120.0) -> None:
        self._workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        self._folder, self._timeout = folder, timeout
        self.root = folder if folder.startswith("/") else None

    async def run(self, command: str) -> tuple[int, bytes]:
        try:
            result = await self._workspace.run(
                in_folder(self._folder, command), shell=True, timeout=self._timeout
            )
        except WorkspaceOutputLimitError as cut:
            return 0, cut.stdout.encode()
        return result.exit_code, (result.stdout + result.stderr).encode(errors="replace")

    async def read(self, paths: Sequence[str]) -> list[bytes | None]:
        return await each(self._read, paths)

    async def _read(self, path: str) -> bytes | None:
        try:
            return await self._workspace.read_bytes(posixpath.join(self._folder, path))
        except FileNotFoundError:
            return None

    async def write(self, files: Mapping[str, bytes]) -> None:
        await each(
            lambda path: self._workspace.write_bytes(posixpath.join(self._folder, path), files[path]), files
        )
