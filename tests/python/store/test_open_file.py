"""A SQLite store's files, while its own process also opens, copies or removes them.

Each scenario runs in a process of its own, since POSIX locks belong to a process.
"""

import os
import sqlite3

import pytest
from guarded_edits import AppStore
from support import output, python

SET_UP = """
import contextlib, os, shutil, sqlite3, subprocess, sys, threading, guarded_edits as g
path = sys.argv[1]
def elsewhere(code):
    code = f"import guarded_edits as g\\nwith g.AppStore({path!r}, timeout=60) as store: {code}"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()
def look():
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("SELECT count(*) FROM guarded_edits_versions").fetchall()
def back_up():
    shutil.copytree(os.path.dirname(path), os.path.dirname(path) + "-backup", dirs_exist_ok=True)
def reopen():
    look()
    g.AppStore(path).close()
store = g.AppStore(path, timeout=60)
version = store.save_app("a", ui="1").version
"""
SAVE_ON = """
try:
    for _ in range(5):
        version = store.save_app("a", ui=str(version + 1), expected_version=version).version
except g.StoreError as error:
    print(error.reason, end=" ")
print(version, elsewhere("print(store.load_app('a').version, store.verify().ok)"), flush=True)
os._exit(0)
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "apps.db"


@pytest.mark.parametrize("touch", ["look", "back_up", "reopen"])
def test_no_write_is_lost_once_the_host_has_opened_the_file(path, touch):
    assert output(python(f"{SET_UP}{touch}(); elsewhere('pass'){SAVE_ON}", path)) == "6 6 True"


@pytest.mark.parametrize("touch", ["look", "back_up"])
def test_without_lasting_locks_the_loss_is_noticed(path, touch):
    portable = {**os.environ, "GUARDED_EDITS_PORTABLE": "1"}
    code = f"{SET_UP}{touch}(); elsewhere('pass'){SAVE_ON}"
    assert output(python(code, path, env=portable)) == "store_unavailable 1 1 True"


def test_a_store_whose_files_were_moved_refuses_to_write(path):
    code = f"""{SET_UP}
os.rename(path, path + ".old")
try:
    store.save_app("b", ui="x")
except g.StoreError as error:
    print(error)
"""
    assert "moved" in output(python(code, path))


def test_writers_exclude_each_other_while_a_backup_runs(path, sized):
    rounds = sized(400, 20_000)
    write = f"[store.save_app(f'{{name}}{{n}}', ui='x' * 3000) for n in range({rounds})]"
    code = f"""{SET_UP}
done = threading.Event()
def keep_reading():
    while not done.is_set():
        open(path + "-shm", "rb").close()
threads = [threading.Thread(target=keep_reading), threading.Thread(target=elsewhere, args=[{"name = 'b'; " + write!r}])]
[thread.start() for thread in threads]
while store.list_apps(limit=0).total < 2 and threads[1].is_alive():
    pass
try:
    name = "c"; {write}
finally:
    threads[1].join(); done.set()
"""
    output(python(code, path))
    assert AppStore(path).verify() == {"ok": True, "problems": [], "versions": 1 + 2 * rounds}


def test_a_closed_store_is_one_file_also_beside_a_forked_child(path):
    code = f"""{SET_UP}
closed, tell_closed = os.pipe()
if os.fork() == 0:
    os.read(closed, 1)
    os._exit(0)
look(); store.close()
print(*os.listdir(os.path.dirname(path)))
os.write(tell_closed, b".")
"""
    assert output(python(code, path)) == "apps.db"


def test_a_vacuumed_backup_is_a_store_like_any_other(path, tmp_path):
    with AppStore(tmp_path / "first.db") as store:
        store.save_app("z", ui="x")
    database = sqlite3.connect(tmp_path / "first.db")
    database.execute("VACUUM INTO ?", [str(path)])
    database.close()
    assert output(python(f"{SET_UP}look(); elsewhere('pass'){SAVE_ON}", path)) == "6 6 True"
