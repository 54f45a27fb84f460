"""Folders as plain data, read and written without the library."""

import hashlib
import os
import random
from pathlib import Path
from weakref import WeakKeyDictionary

from guarded_edits import Workspace
from remotes import KINDS

STATE = ".guarded-edits"
_REMOTE_FOLDERS = WeakKeyDictionary()


def sha(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def noise(size, seed=0):
    """Lines that do not compress."""
    rng = random.Random(seed)
    return "".join(rng.randbytes(20).hex()[1:] + "\n" for _ in range(size // 40))


def fill(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def tree(root):
    """All but the state folder: a file's bytes, a link's target, and None for a folder."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != STATE]
        for path in (Path(folder, name) for name in folders + files):
            content = (
                os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
            )
            found[path.relative_to(root).as_posix()] = content
    return found


def folder_of(workspace):
    """Where its files are on this machine, if they are."""
    return workspace.root or _REMOTE_FOLDERS.get(workspace)


def texts(workspace):
    if not (folder := folder_of(workspace)):
        return workspace.files()
    return {path: content.decode() for path, content in tree(folder).items() if isinstance(content, bytes)}


def opener(kind, root):
    """Opens a workspace of some kind that holds some texts."""

    def remote(files=(), **options):
        workspace = Workspace.remote(KINDS[kind](fill(root, dict(files))), **options)
        _REMOTE_FOLDERS[workspace] = root
        return workspace

    if kind != "disk":
        return remote if kind in KINDS else Workspace.in_memory
    return lambda files=(), **options: Workspace(fill(root, dict(files)), sync="normal", **options)


def edit(path, old, new, **more):
    return {"op": "edit", "path": path, "edits": [{"old_string": old, "new_string": new}], **more}


def write(path, text, **more):
    return {"op": "write", "path": path, "text": text, **more}


def move(path, to, **more):
    return {"op": "move", "path": path, "to": to, **more}


def delete(path, **more):
    return {"op": "delete", "path": path, **more}
