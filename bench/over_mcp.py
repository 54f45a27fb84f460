"""Edits over MCP stdio."""

import contextlib
import functools
import itertools
import os
import shlex
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from files import Rows, filled, mean_times
from guarded_edits import AppStore
from python_store import marked
from rpc import OURS, Client, FilesystemServer
from workloads import scripted_page


def _edit_app(client: Client, old: str, new: str) -> None:
    edits, version = [{"old_string": old, "new_string": new}], int(old.strip("<!-v>"))
    client.call("edit_app", app="a", edits=edits, expected_version=version, command_id=str(uuid.uuid4()))


def _do_nothing(client: Client, *_: str) -> None:
    client.call("convert_offsets", text="", offsets=[], source="utf8", target="utf8")


def apps(workloads: Mapping[str, Any]) -> Rows:
    """`BENCH_BESIDE` may hold the command of another build, such as the last release's."""
    builds = {"`edit_app`": OURS, "another build": shlex.split(os.environ.get("BENCH_BESIDE", ""))}
    for name, ui in [("in markup", marked(workloads["app"])), ("in a script", scripted_page(160_000))]:
        with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
            stores, editors = [], {}
            for build, command in builds.items():
                if command:
                    stores.append(path := Path(folder, f"{len(stores)}.db"))
                    with AppStore(path) as store:
                        store.save_app("a", ui=ui)
                    client = Client(*command, "serve", "--sync", "normal", "--store", path)
                    running.enter_context(client.process)
                    editors[build] = functools.partial(_edit_app, client)
                    editors.setdefault("a call that does no work", functools.partial(_do_nothing, client))
            yield name, mean_times(editors, 400)
            assert len({AppStore(path).load_app("a").ui for path in stores}) == 1


def _edit_file(client: Client, path: Path, old: str, new: str) -> None:
    client.call("edit_file", path=path.name, edits=[{"old_string": old, "new_string": new}])


def files(workloads: Mapping[str, Any]) -> Rows:
    sizes = {"30 KB": (30_000, 200), "200 KB": (200_000, 60), "1 MB": (1_000_000, 30)}
    for sync, (name, (size, changes)) in itertools.product(["full", "normal"], sizes.items()):
        with tempfile.TemporaryDirectory() as folder:
            [ours], [theirs] = (filled(Path(folder, own), workloads["app"], 1, size) for own in "ab")
            client = Client(*OURS, "serve", "--sync", sync, "--root", ours.parent)
            server = FilesystemServer(theirs.parent)
            editors = {
                "ours": functools.partial(_edit_file, client, ours),
                "MCP filesystem server": functools.partial(server.edit, theirs),
            }
            with client.process, server.process:
                yield f"{name}, {sync}", mean_times(editors, changes)
            assert ours.read_bytes() == theirs.read_bytes()
