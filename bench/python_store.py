"""The store from Python."""

import itertools
import os
import random
import socket
import statistics
import struct
import sys
import tempfile
import time
import uuid
from pathlib import Path

from guarded_edits import AppStore
from plain import FullCopyStore

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))
from tcp_proxy import Proxy

TURNS, EDITS_A_TURN = 6, 300
SSL_REQUEST, GSS_REQUEST = 80877103, 80877104


def small_edit(version):
    """The old and new text of the edit to a version, for an app that starts with this version's mark."""
    return f"<!--v{version}-->", f"<!--v{version + 1}-->"


def marked(text):
    return text[: len(text) // 2] + small_edit(1)[0] + text[len(text) // 2 :]


def editor(store):
    def edit(old, new, expected_version, command_id):
        store.edit_app(
            "a",
            [{"old_string": old, "new_string": new}],
            expected_version=expected_version,
            command_id=command_id,
        )

    return edit


def mean_edit_times(editors):
    """Means, not medians: snapshots and checkpoints are part of the cost."""
    totals = dict.fromkeys(editors, 0.0)
    for turn in range(TURNS):
        for name, edit in editors.items():
            versions = range(1 + turn * EDITS_A_TURN, 1 + (turn + 1) * EDITS_A_TURN)
            calls = [(*small_edit(version), version, str(uuid.uuid4())) for version in versions]
            start = time.perf_counter()
            for call in calls:
                edit(*call)
            totals[name] += time.perf_counter() - start
    return {name: 1e6 * total / (TURNS * EDITS_A_TURN) for name, total in totals.items()}


def edits(workloads):
    text, server = marked(workloads["app"]), os.environ.get("GUARDED_EDITS_TEST_POSTGRES")
    for kind, sync in [
        (kind, sync) for kind in ["SQLite", "PostgreSQL"][: 1 + bool(server)] for sync in ["normal", "full"]
    ]:
        with (
            tempfile.TemporaryDirectory() as folder,
            AppStore(Path(folder, "a.db") if kind == "SQLite" else server, sync=sync) as store,
        ):
            existing = [app.version for app in store.list_apps() if app.name == "a"]
            first = store.save_app("a", ui=text, expected_version=existing[0] if existing else None).version
            theirs, ours = FullCopyStore(Path(folder, "b.db"), sync, text), editor(store)
            editors = {
                "ours": lambda old, new, version, id, f=ours, n=first: f(old, new, version + n - 1, id),
                "full copies": theirs.edit,
            }
            yield f"{kind}, {sync}", mean_edit_times(editors)
            assert store.load_app("a").ui == theirs.text()


def far_away(workloads):
    """Beside one bare exchange with the server, through the same proxy: a question that it answers in one byte."""
    server = os.environ.get("GUARDED_EDITS_TEST_POSTGRES")
    for milliseconds in [1, 20] if server else []:
        proxy, name = Proxy(server, milliseconds / 1000), f"far{milliseconds}"
        times = {"one round trip": [], "`edit_app`": [], "`get_app`": []}
        with AppStore(proxy.url) as store:
            store.save_app(name, ui=marked(workloads["app"]))
            for version in range(1, 201):
                edits = [dict(zip(["old_string", "new_string"], small_edit(version), strict=True))]
                with socket.create_connection(("127.0.0.1", proxy.port)) as bare:
                    # The first exchange waits for the server to start a process.
                    bare.sendall(struct.pack("!II", 8, SSL_REQUEST))
                    bare.recv(1)
                    marks = [time.perf_counter()]
                    bare.sendall(struct.pack("!II", 8, GSS_REQUEST))
                    assert bare.recv(1) in (b"N", b"G")
                    marks.append(time.perf_counter())
                    store.edit_app(name, edits, expected_version=version, command_id=str(uuid.uuid4()))
                    marks.append(time.perf_counter())
                    store.get_app(name, length=9)
                    marks.append(time.perf_counter())
                for samples, (start, end) in zip(times.values(), itertools.pairwise(marks), strict=True):
                    samples.append(1e6 * (end - start))
        yield (
            f"{milliseconds} ms added",
            {label: statistics.median(samples) for label, samples in times.items()},
        )


def history_length(workloads):
    """The two stores take turns. Both end equally far from their last snapshot."""
    counts, rng = {"at 1,000": 1000, "at 100,000": 100_000 - (100_000 - 1000) % 256 + 256}, random.Random(0)

    def medians(call):
        times = {label: [] for label in counts}
        for _, label in itertools.product(range(500), counts):
            start = time.perf_counter()
            call(label)
            times[label].append(1e6 * (time.perf_counter() - start))
        return {label: statistics.median(samples) for label, samples in times.items()}

    with tempfile.TemporaryDirectory() as folder:
        paths = {label: Path(folder, f"{count}.db") for label, count in counts.items()}
        stores = {label: AppStore(path, sync="normal") for label, path in paths.items()}
        editors = {}
        for label, store in stores.items():
            store.save_app("a", ui=marked(workloads["app"]))
            for version in range(1, counts[label]):
                editor(store)(*small_edit(version), version, str(uuid.uuid4()))
            editors[label] = lambda old, new, step, id, store=store, done=counts[label] - 1: editor(store)(
                *small_edit(done + step), done + step, id
            )
        yield (
            "read any version",
            medians(lambda at: stores[at].get_app("a", version=rng.randint(1, counts[at]), length=9)),
        )
        yield "open and read", medians(lambda at: AppStore(paths[at]).get_app("a", length=9))
        yield "write", mean_edit_times(editors)
