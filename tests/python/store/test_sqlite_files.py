"""SQLite as people handle it: URIs, read-only folders, backups and exports."""

import contextlib
import os
import sqlite3
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from guarded_edits import AppStore, Workspace
from support import COMMAND, contents, python, refusal, swap
from trees import delete, move


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "uri", ["file:a%20b.db", "file://{}/a b.db?mode=rwc", "file://localhost{}/a%20b.db#x"]
)
def test_a_uri_names_its_file(uri, tmp_path):
    with AppStore(uri.format(tmp_path)) as store:
        store.save_app("a", ui="x")
    assert os.listdir() == ["a b.db"]


def test_a_uris_mode_is_honoured():
    for mode in ["ro", "rw"]:
        assert "no store" in str(refusal("store_unavailable", AppStore, f"file:a.db?mode={mode}"))
    for uri in [
        "file:a.db?mode=r",
        "file:a.db?vfs=other",
        "file://host/a.db",
        "file:",
        "file::memory:?cache=shared",
    ]:
        refusal("invalid_input", AppStore, uri)
    for uri in ["file::memory:", "file:a.db?mode=memory"]:
        AppStore(uri).save_app("a", ui="x")
    assert os.listdir() == []
    with AppStore("a.db") as writer, AppStore("file:a.db?mode=ro") as reader:
        writer.save_app("a", ui="x")
        assert "read-only" in str(refusal("store_unavailable", reader.save_app, "b", ui="x"))
        assert reader.load_app("a").ui == "x"
    assert AppStore("file:a.db?mode=rw").save_app("b", ui="x").ok


def test_a_store_whose_name_is_like_a_uri_keeps_opening():
    AppStore("./file:a.db?mode=ro").save_app("a", ui="x")
    assert AppStore("file:a.db?mode=ro").load_app("a").ui == "x"


READER = """
import os, sys
from guarded_edits import AppStore, StoreError
if os.geteuid() == 0:
    os.setuid(65534)
store = AppStore(sys.argv[1])
for _ in sys.stdin:
    try:
        store.save_app("b", ui="x")
    except StoreError as error:
        print(store.load_app("a").ui, store.verify().ok, "read-only" in str(error), flush=True)
    sys.stdin.readline()
    print(store.load_app("a").ui, flush=True)
"""


@pytest.mark.parametrize("form", ["{}", "file:{}?mode=ro"])
def test_a_store_in_a_read_only_folder_is_read_and_its_owners_writes_are_seen(form):
    def ask():
        print(file=reader.stdin, flush=True)
        return reader.stdout.readline().strip()

    @contextlib.contextmanager
    def as_owner():
        path.parent.chmod(0o755)
        with AppStore(path) as store:
            path.parent.chmod(0o555)
            yield store
            path.parent.chmod(0o755)
        path.parent.chmod(0o555)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.db")
        with as_owner() as store:
            store.save_app("a", ui="1")
        with python(READER, form.format(path), stdin=subprocess.PIPE) as reader:
            assert (ask(), os.listdir(folder)) == ("1 True True", ["a.db"])
            with as_owner() as store:
                store.save_app("a", ui="2", expected_version=1)
            assert ask() == "2"
            with as_owner() as store:
                store.save_app("a", ui="3", expected_version=2)
                assert ask().startswith("3")
                reader.kill()


def test_the_command_puts_a_vacuumed_copy_in_wal_mode_only_to_write():
    def mode():
        with contextlib.closing(sqlite3.connect("copy.db")) as database:
            return database.execute("PRAGMA journal_mode").fetchone()[0]

    with AppStore("a.db") as store:
        store.save_app("a", ui="x")
    with contextlib.closing(sqlite3.connect("a.db")) as database:
        database.execute("VACUUM INTO 'copy.db'")
    subprocess.run([*COMMAND, "verify", "--store", "copy.db"], check=True)
    assert mode() == "delete"
    subprocess.run(
        [*COMMAND, "call", "delete_app", '{"name": "a", "expected_version": 1}', "--store", "copy.db"],
        check=True,
    )
    assert mode() == "wal"


def test_a_backup_is_one_moment_of_a_live_store(store, tmp_path):
    stop = threading.Event()

    def write():
        version = 1
        while not stop.is_set():
            for name in "ab":
                store.edit_app(name, swap(".", "x."), expected_version=version, command_id=f"c{version}")
            version += 1

    for name in "ab":
        store.save_app(name, ui=".", description=name)
    store.edit_app("a", swap(".", "x."), expected_version=1, command_id="c1")
    (tmp_path / "backups").mkdir()
    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        try:
            assert [store.backup(f"backups/{index}.db") for index in range(8)] == [["a", "b"]] * 8
        finally:
            stop.set()
        writing.result()
    assert sorted(os.listdir("backups")) == [f"{index}.db" for index in range(8)]
    for index in range(8):
        with AppStore(f"backups/{index}.db") as backup:
            first, second = (app.version for app in backup.list_apps())
            assert (first - second in (0, 1), backup.verify().ok) == (True, True)
            assert backup.edit_app("a", swap(".", "x."), expected_version=1, command_id="c1").replayed
    assert contents(AppStore("backups/0.db"), "b")[-1] == contents(store, "b")[-1]


def test_a_backup_replaces_nothing_and_leaves_no_part():
    with AppStore("a.db") as store:
        store.save_app("a", ui="x")
    Path("old.db-wal").touch()
    with AppStore("a.db") as store:
        for path in ["a.db", "old.db"]:
            refusal("already_exists", store.backup, path)
        for path in ["", ":memory:", "absent/b.db", "postgresql://me:s3cret@db/apps"]:
            assert "s3cret" not in str(refusal("invalid_input", store.backup, path))
        assert 'no folder "absent"' in str(refusal("invalid_input", store.backup, "absent/b.db"))
    subprocess.run([*COMMAND, "backup", "b.db", "--store", "a.db"], check=True)
    with contextlib.closing(sqlite3.connect("a.db", isolation_level=None)) as database:
        database.execute("UPDATE guarded_edits_versions SET payload = record")
    with AppStore("a.db") as store:
        refusal("store_corrupt", store.backup, "c.db")
    assert (sorted(os.listdir()), os.stat("b.db").st_mode & 0o777) == (["a.db", "b.db", "old.db-wal"], 0o600)


def test_names_that_windows_reserves_are_escaped_and_come_back():
    names = ["aux", "com1", "com10", "con", "console", "lpt9", "nul", "prn"]
    with AppStore(":memory:") as store, AppStore(":memory:") as other:
        for name in names:
            store.save_app(name, ui=name)
        assert store.export_apps("out") == other.import_apps("out") == names
        assert sorted(os.listdir("out")) == [
            "aux_",
            "com10",
            "com1_",
            "con_",
            "console",
            "lpt9_",
            "nul_",
            "prn_",
        ]
        assert [other.load_app(name).ui for name in names] == names
        os.rename("out/con_", "out/con")
        assert store.export_apps("out") == other.import_apps("out") == names
        os.rename("out/nul_", "out/con_")
        assert "both" in str(refusal("invalid_input", other.import_apps, "out"))


def test_a_workspace_parts_no_database_from_its_log():
    workspace, endings = Workspace("."), ["", "-wal", "-shm"]
    with AppStore("a.db") as store:
        store.save_app("a", ui="only in the log")
        for operations in [
            *([delete(f"a.db{ending}")] for ending in endings),
            *([move(f"a.db{ending}", "b")] for ending in endings),
            [move("a.db", "b.db"), move("a.db-wal", "c.db-wal"), move("a.db-shm", "b.db-shm")],
        ]:
            assert "until it is closed" in str(refusal("path_refused", workspace.apply, operations))
        workspace.apply([delete(f"a.db{ending}") for ending in endings], dry_run=True)
        # Copies are what a crash leaves.
        for ending in endings:
            Path(f"cut.db{ending}").write_bytes(Path(f"a.db{ending}").read_bytes())
    workspace.apply([move(f"cut.db{ending}", f"data/cut.db{ending}") for ending in endings])
    workspace.move_file("a.db", "data/a.db")
    assert [AppStore(f"data/{name}.db").load_app("a").ui for name in ("a", "cut")] == ["only in the log"] * 2


def test_other_files_may_have_a_log_s_name():
    workspace = Workspace.in_memory({"work": "text", "work-journal": "text", "lone-wal": ""})
    for path in ["work-journal", "lone-wal"]:
        workspace.delete_file(path)
    assert workspace.files() == {"work": "text"}
