"""Ready `files` objects for `Workspace.remote`: behind a command prefix, or in an fsspec file system."""

import os
import posixpath
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._adapting.sandboxes import in_folder
from ._types.loading import Location

__all__ = ["CommandFiles", "FsspecFiles"]


class CommandFiles:
    """The files under `root` wherever a command prefix leads, such as `["ssh", host]` or `["docker", "exec", "-i", name]`.

    The prefix must pass its standard input on. The other side needs only a POSIX shell and its
    utilities. `timeout` is the seconds that one command may take.
    """

    takes_long_commands = True

    def __init__(self, prefix: Sequence[str], root: Location, *, timeout: float = 120.0) -> None:
        if isinstance(prefix, str):
            raise TypeError('The prefix must be a list of words, such as ["ssh", "host"].')
        self._command, self._folder, self._timeout = [*prefix, "sh"], os.fspath(root), timeout
        self.root = self._folder if self._folder.startswith("/") else None

    def run(self, command: str) -> tuple[int, bytes]:
        # As input, the command is not split into words again, as ssh would do to an argument.
        script = in_folder(self._folder, command).encode() + b"\n"
        try:
            done = subprocess.run(self._command, input=script, capture_output=True, timeout=self._timeout)
        except subprocess.TimeoutExpired:
            # Its own message would show the prefix, which may hold a credential, to the model.
            raise TimeoutError(f"no answer in {self._timeout:g} seconds") from None
        return done.returncode, done.stdout + done.stderr


class FsspecFiles:
    """The files under an fsspec URL, such as `s3://bucket/project`. Install `guarded-edits[fsspec]`.

    `options` go to the file system. Symbolic links are not listed, and are never followed.
    """

    def __init__(self, url: str, **options: Any) -> None:
        from fsspec.core import url_to_fs  # type: ignore[import-untyped, import-not-found, unused-ignore]

        self._fs, folder = url_to_fs(url, **options)
        self._prefix: str = folder.rstrip("/") + "/"
        self.root = self._prefix if self._prefix.startswith("/") else None

    def read(self, paths: Iterable[str]) -> list[bytes | None]:
        folders = self._folders()
        return [self._fs.cat_file(self._prefix + path) if folders.has_file(path) else None for path in paths]

    def write(self, files: Mapping[str, bytes]) -> None:
        for path, data in files.items():
            self._fs.makedirs(posixpath.dirname(self._prefix + path), exist_ok=True)
            self._fs.pipe_file(self._prefix + path, data)

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._fs.rm_file(self._prefix + path)

    def list(self, folder: str) -> Iterator[tuple[str, int]]:
        return self._folders().files_under(folder)

    def _folders(self) -> "_Folders":
        # Some file systems remember their listings, and others may have written since.
        self._fs.invalidate_cache()
        return _Folders(self._fs, self._prefix)


class _Folders:
    """Goes by listings alone. fsspec's `find` hides errors, its `cat` takes a path for a glob, and both follow links."""

    def __init__(self, fs: Any, prefix: str) -> None:
        self._fs, self._prefix = fs, prefix
        self._listed: dict[str, dict[str, Any]] = {}

    def has_file(self, path: str) -> bool:
        return self._kind(path) == "file"

    def files_under(self, folder: str) -> Iterator[tuple[str, int]]:
        for name, entry in self._entries(folder).items():
            path = posixpath.join(folder, name)
            if _is_link(entry):
                continue
            if entry["type"] == "directory":
                yield from self.files_under(path)
            elif entry["type"] == "file":
                yield path, entry["size"]

    def _kind(self, path: str) -> str | None:
        folder, name = posixpath.split(path)
        entry = self._entries(folder).get(name)
        if entry and _is_link(entry):
            raise PermissionError(f"{path!r} is a symbolic link, which is not followed")
        return entry and entry["type"]

    def _entries(self, folder: str) -> dict[str, Any]:
        if folder not in self._listed:
            is_there = not folder or self._kind(folder) == "directory"
            self._listed[folder] = self._ls(self._prefix + folder) if is_there else {}
        return self._listed[folder]

    def _ls(self, place: str) -> dict[str, Any]:
        try:
            entries = self._fs.ls(place, detail=True)
        except FileNotFoundError:
            return {}
        # An object store may list a folder's own marker in it.
        inside = (entry for entry in entries if entry["name"].strip("/") != place.strip("/"))
        return {posixpath.basename(entry["name"].rstrip("/")): entry for entry in inside}


def _is_link(entry: Mapping[str, Any]) -> bool:
    return bool(entry.get("islink")) or entry["type"] == "link"
