"""A sandbox session of the OpenAI Agents SDK as the `files` of a remote workspace."""

import io
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from agents.sandbox.errors import ExecTimeoutError, WorkspaceReadNotFoundError
from agents.sandbox.session import BaseSandboxSession

from .sandboxes import each, in_folder


class SandboxFiles:
    """The files of a session's workspace, or of a `folder` in it, for `Workspace.remote`."""

    __module__ = "guarded_edits.openai_agents"

    def __init__(self, session: BaseSandboxSession, folder: str = ".", *, timeout: float = 120.0) -> None:
        self._session, self._folder, self._timeout = session, folder, timeout
        self.root = posixpath.normpath(posixpath.join(session.state.manifest.root, folder))

    async def run(self, command: str) -> tuple[int, bytes]:
        try:
            # The default is a login shell, whose profile may change the folder.
            result = await self._session.exec(
                in_folder(self._folder, command), shell=["sh", "-c"], timeout=self._timeout
            )
        except ExecTimeoutError as error:
            raise TimeoutError(str(error)) from error
        return result.exit_code, result.stdout + result.stderr

    async def read(self, paths: Sequence[str]) -> list[bytes | None]:
        return await each(self._read, paths)

    async def _read(self, path: str) -> bytes | None:
        try:
            with await self._session.read(Path(self._folder, path)) as stream:
                return bytes(stream.read())
        except WorkspaceReadNotFoundError:
            return None

    async def write(self, files: Mapping[str, bytes]) -> None:
        await each(lambda path: self._session.write(Path(self._folder, path), io.BytesIO(files[path])), files)
