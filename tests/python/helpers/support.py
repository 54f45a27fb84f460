import contextlib
import gzip
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from guarded_edits import GuardedEditsError

ROOT = Path(__file__).resolve().parents[3]
POSTGRES = os.environ.get("GUARDED_EDITS_TEST_POSTGRES")
POOLER = os.environ.get("GUARDED_EDITS_TEST_POOLER")
COMMAND = [sys.executable, "-m", "guarded_edits"]
NODE_COMMAND = ["node", str(ROOT / "node" / "dist" / "command.js")]
TRACES = ["sveltecomponent", "json-crdt-patch"]

sys.path.append(str(ROOT / "scripts"))


def needs(found, what):
    """Skips a test without `what`. In CI, which installs everything, that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def trace(name):
    path = ROOT.parent / "shared" / "traces" / f"{name}.json.gz"
    if not path.exists():
        pytest.skip("the recordings in ../shared/traces are absent")
    return json.loads(gzip.decompress(path.read_bytes()))


def swap(old, new):
    return [{"old_string": old, "new_string": new}]


def refusal(reason, call, *arguments, **options):
    with pytest.raises(GuardedEditsError) as caught:
        call(*arguments, **options)
    assert caught.value.reason == reason, caught.value
    return caught.value


def contents(store, name):
    """Each version of an app with its entry in the history, newest first."""
    history = store.app_history(name).to_dict()["history"]
    return [
        [entry, entry["action"] == "delete" or store.load_app(name, version=entry["version"]).to_dict()]
        for entry in history
    ]


def items_of(store, collection, **options):
    pages = [store.list_items(collection, **options)]
    while pages[-1].next_cursor:
        pages.append(store.list_items(collection, cursor=pages[-1].next_cursor, **options))
    return [item.to_dict() for page in pages for item in page]


def data_of(store):
    """Each collection's items and its log."""
    names = [own.collection for own in store.list_collections()]
    return {
        name: [items_of(store, name), store.item_changes(name, since=0, limit=500).to_dict()]
        for name in names
    }


# Gives a test's `location` the pooler too.
through_the_pooler_too = pytest.mark.parametrize("location", ["sqlite", "postgres", "pooled"], indirect=True)


def psql(url, sql):
    return subprocess.run(
        ["psql", url, "-XAtc", sql], check=True, capture_output=True, text=True
    ).stdout.strip()


def run_sql(location, sql):
    """Changes a store behind its back."""
    if location.startswith("postgresql://"):
        psql(location, sql)
    else:
        with contextlib.closing(sqlite3.connect(location, isolation_level=None)) as database:
            database.execute(sql)


def python(code, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options
    )


def node(code, *arguments, **options):
    command = ["node", "--input-type=module", "-e", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, **options)


def output(process):
    text = process.communicate(timeout=600)[0]
    assert process.returncode == 0
    return text.strip()


@contextlib.contextmanager
def locked(location):
    """Another process keeps writers out of the store."""
    if location.startswith("postgresql://"):
        with subprocess.Popen(
            ["psql", location, "-XAtq"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as holder:
            print(
                "BEGIN; LOCK guarded_edits_versions IN EXCLUSIVE MODE; SELECT 1;",
                file=holder.stdin,
                flush=True,
            )
            holder.stdout.readline()
            yield
    else:
        code = "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('BEGIN IMMEDIATE')"
        code += "; print(flush=True); sys.stdin.read()"
        with python(code, location, stdin=subprocess.PIPE) as holder:
            holder.stdout.readline()
            yield


@contextlib.contextmanager
def http_server(*arguments, command=COMMAND, **environment):
    """Yields the server's process, with its loopback `port`."""
    arguments = [*command, "serve", "--http", "0", *map(str, arguments)]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, env={**os.environ, **environment}
    ) as server:
        try:
            server.port = int(server.stderr.readline().rpartition(":")[2].partition("/")[0])
            yield server
        finally:
            server.terminate()
        assert server.wait(20) == 0
        assert server.stderr.read() == ""


def post(connection, path, body, **headers):
    connection.request("POST", path, body if isinstance(body, str | bytes) else json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def script():
    """A model that reads an app, sends a near miss three times, and then takes the suggestion.

    It yields each tool call, and is sent the text that the framework showed it in answer.
    """
    app = json.loads((yield "get_app", {"name": "shop"}))
    call = {"app": "shop", "expected_version": app["version"], "command_id": "one"}
    for _ in range(3):
        refused = json.loads((yield "edit_app", {**call, "edits": swap("we're open", "we're closed")}))
    receipt = json.loads((yield "edit_app", {**call, "edits": [refused["problems"][0]["suggestion"]]}))
    assert receipt["version"] == 2


@contextlib.contextmanager
def shop(store):
    """The app that `script` edits, checked afterwards."""
    store.save_app("shop", ui="<p>we’re open</p>")
    yield
    assert store.load_app("shop").ui == "<p>we’re closed</p>"
