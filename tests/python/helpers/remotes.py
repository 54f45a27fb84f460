"""`files` objects over a local folder, and wrappers that count or fail their calls."""

import os
import subprocess

FILE_METHODS = ["read", "write", "remove", "list"]


class Folder:
    """Like an object store, it has no empty folders."""

    def __init__(self, folder):
        self.folder, self.root = folder, str(folder)

    def read(self, paths):
        return [
            (self.folder / path).read_bytes() if os.path.isfile(self.folder / path) else None
            for path in paths
        ]

    def write(self, files):
        for path, data in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(data)

    def remove(self, paths):
        for path in paths:
            file = self.folder / path
            file.unlink()
            while (file := file.parent) != self.folder and not any(file.iterdir()):
                file.rmdir()

    def list(self, folder):
        files = (path for path in (self.folder / folder).rglob("*") if path.is_file())
        return [(path.relative_to(self.folder).as_posix(), path.stat().st_size) for path in files]


class Sandbox(Folder):
    def run(self, command):
        done = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True)
        return done.returncode, done.stdout + done.stderr


class Watched:
    """Records each call as `(method, argument, result)`. `around(method, argument, call)` may take a call's place."""

    def __init__(self, files, methods=(*FILE_METHODS, "run")):
        self.calls, self.around, self.root = [], None, files.root
        for name in methods:
            if hasattr(files, name):
                setattr(self, name, self._watching(name, getattr(files, name)))

    def _watching(self, name, method):
        def call(argument):
            self.calls.append(record := [name, argument, None])
            record[2] = self.around(name, argument, method) if self.around else method(argument)
            return record[2]

        return call

    def during(self, work, *arguments, **options):
        self.calls = []
        work(*arguments, **options)
        return self.calls


KINDS = {"callbacks": Folder, "shell": Sandbox}
