"""One of deepagents' sandboxes as the `files` of a remote workspace."""

import posixpath
from collections.abc import Mapping, Sequence

from deepagents.backends.protocol import SandboxBackendProtocol

from .sandboxes import in_folder

# What `timeout` exits with, and so what these back ends report.
_TIMED_OUT = 124
_PWD = 'printf "@%s\\n" "$PWD"'


class SandboxFiles:
    """The files under `root` in a sandbox, for `Workspace.remote`. The default is the folder in which commands start."""

    __module__ = "guarded_edits.deepagents"

    def __init__(self, sandbox: SandboxBackendProtocol, root: str | None = None) -> None:
        said = sandbox.execute(f"{_PWD} && {in_folder(root or '.', _PWD)}")
        folders = [line[1:] for line in said.output.splitlines() if line.startswith("@/")]
        if len(folders) != 2:
            raise ValueError(f"The sandbox could not enter the root: {said.output.strip()}")
        start, self.root = folders
        if self.root == "/":
            raise ValueError(
                'The root would be all of the sandbox. Name a folder, as in `root="/workspace"`.'
            )
        self._sandbox, self._address = sandbox, self.root
        if getattr(sandbox, "virtual_mode", False):
            self._address = posixpath.normpath("/" + posixpath.relpath(self.root, start))
        else:
            # A virtual path cannot have two dots in a row, which a file's name can.
            self.read = self._download

    def address(self, path: str) -> str:
        """The path by which the sandbox's own file methods know a file."""
        return posixpath.join(self._address, path)

    def run(self, command: str) -> tuple[int, bytes]:
        result = self._sandbox.execute(in_folder(self.root, command))
        if result.exit_code == _TIMED_OUT:
            raise TimeoutError(result.output)
        return result.exit_code or 0, result.output.encode(errors="replace")

    def write(self, files: Mapping[str, bytes]) -> None:
        for result in self._sandbox.upload_files(
            [(self.address(path), data) for path, data in files.items()]
        ):
            if result.error:
                raise OSError(f"{result.path}: {result.error}")

    def _download(self, paths: Sequence[str]) -> list[bytes | None]:
        results = self._sandbox.download_files(list(map(self.address, paths)))
        for result in results:
            if result.error not in (None, "file_not_found"):
                raise OSError(f"{result.path}: {result.error}")
        return [result.content for result in results]
