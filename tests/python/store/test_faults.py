"""Every acknowledged write is kept, whatever fails. `--long` runs the long form."""

import http.client
import random
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from guarded_edits import AppStore
from support import http_server, locked, output, post, python, refusal, swap, through_the_pooler_too

WRITER = """
import sys, guarded_edits
store = guarded_edits.AppStore(sys.argv[1], sync=sys.argv[2])
version = store.get_app("a", length=0).version
while True:
    edits = [{"old_string": "[", "new_string": "[" + "." * (version % 7)},
             {"old_string": f"<{version}>", "new_string": f"<{version + 1}>"}]
    version = store.edit_app("a", edits, expected_version=version, command_id=f"c{version}").version
    sys.stdout.write(f"{version}\\n")
    sys.stdout.flush()
"""


@through_the_pooler_too
def test_a_killed_writer_loses_nothing(location, sized):
    rng = random.Random(1)
    with AppStore(location) as store:
        store.save_app("a", ui="[]<1>")
    for _ in range(sized(25, 1000)):
        with python(WRITER, location, rng.choice(["full", "normal"])) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() * 0.003)
            writer.send_signal(signal.SIGKILL)
            acknowledged = int((first + writer.stdout.read()).split()[-1])
        # Opened anew each time, so that each kill is followed by a real recovery.
        with AppStore(location) as store:
            edits = swap("[", "[" + "." * (acknowledged % 7)) + swap(
                f"<{acknowledged}>", f"<{acknowledged + 1}>"
            )
            resent = store.edit_app("a", edits, expected_version=acknowledged, command_id=f"c{acknowledged}")
            app, dots = store.load_app("a"), sum(version % 7 for version in range(acknowledged + 1))
            assert (resent.version, app.version) == (acknowledged + 1, acknowledged + 1)
            assert app.ui == f"[{'.' * dots}]<{app.version}>"
    assert AppStore(location).verify().ok


def test_a_full_disk_harms_nothing(tmp_path):
    # A limit on file size fails writes as a full disk does, and needs no privilege.
    code = """
import os, resource, signal, sys, guarded_edits as g
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
store, version = g.AppStore(sys.argv[1]), None
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, -1))
try:
    while True:
        version = store.save_app("a", ui=os.urandom(9000).hex(), expected_version=version).version
except g.StoreError as error:
    assert error.reason == "store_unavailable" and store.load_app("a").version == version, error
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
print(store.save_app("a", ui="room again", expected_version=version).version)
"""
    version = int(output(python(code, tmp_path / "a.db")))
    assert AppStore(tmp_path / "a.db").verify() == {"ok": True, "problems": [], "versions": version}


def test_a_read_only_file_is_read_and_not_written():
    code = """
import os, sys
from guarded_edits import AppStore, StoreError
if os.geteuid() == 0:
    os.setuid(65534)
store = AppStore(sys.argv[1])
try:
    store.save_app("b", ui="x")
except StoreError as error:
    print(store.load_app("a").ui, error.reason)
"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.db")
        with AppStore(path) as store:
            store.save_app("a", ui="kept")
        path.parent.chmod(0o777)
        path.chmod(0o444)
        before = path.read_bytes()
        assert (output(python(code, path)), path.read_bytes()) == ("kept store_unavailable", before)


@through_the_pooler_too
def test_a_lock_held_too_long_is_reported(location):
    with AppStore(location, timeout=0.2) as store:
        store.save_app("a", ui="x")
        with locked(location):
            refusal("store_busy", store.edit_app, "a", swap("x", "y"), expected_version=1, command_id="c")
            assert store.load_app("a").ui == "x"
        assert store.edit_app("a", swap("x", "y"), expected_version=1, command_id="c").version == 2


@through_the_pooler_too
def test_a_closed_store_refuses(store):
    store.close()
    store.close()
    assert "closed" in str(refusal("store_unavailable", store.list_apps))


@through_the_pooler_too
def test_a_forked_child_and_its_parent_both_keep_their_writes(location):
    code = """
import os, sys, guarded_edits as g
store = g.AppStore(sys.argv[1])
store.save_app("before", ui="x")
(opened, tell_opened), (closed, tell_closed) = os.pipe(), os.pipe()
if os.fork() == 0:
    own = g.AppStore(sys.argv[1])
    store.save_app("inherited", ui="x")
    os.write(tell_opened, b".")
    os.read(closed, 1)
    own.save_app("own", ui="x")
    os._exit(0)
os.close(tell_opened)
os.read(opened, 1)
store.save_app("parent", ui="x")
store.close()
os.write(tell_closed, b".")
sys.exit(os.wait()[1])
"""
    output(python(code, location))
    with AppStore(location) as store:
        assert ([app.name for app in store.list_apps()], store.verify().ok) == (
            ["before", "inherited", "own", "parent"],
            True,
        )


@through_the_pooler_too
def test_a_fork_in_the_middle_of_a_call_is_refused(location):
    code = """
import os, sys, threading, time, guarded_edits as g
store = g.AppStore(sys.argv[1], timeout=60)
waiting = threading.Thread(target=store.save_app, args=["a"], kwargs={"ui": "x"})
waiting.start()
time.sleep(0.5)
if os.fork() == 0:
    try:
        store.list_apps()
    except g.StoreError as error:
        store.close()
        print(error.reason, flush=True)
    os._exit(0)
os.wait()
"""
    AppStore(location).close()
    with locked(location):
        process = python(code, location)
        assert process.stdout.readline() == "store_unavailable\n"
    output(process)
    assert AppStore(location).load_app("a").ui == "x"


@through_the_pooler_too
def test_64_clients_on_two_servers_lose_nothing(location, sized):
    rounds, apps = sized(40, 1563), 8
    with AppStore(location) as store:
        for app in range(apps):
            store.save_app(f"a{app}", ui="".join(f"<{client}:0>\n" for client in range(app, 64, apps)))

    def work(client, steps):
        connection = http.client.HTTPConnection("127.0.0.1", servers[client // apps % 2].port, timeout=120)
        for step in steps:
            edits = swap(f"<{client}:{step}>", f"<{client}:{step + 1}>")
            request = dict(
                app=f"a{client % apps}",
                edits=edits,
                expected_version=versions[client],
                command_id=f"{client}-{step}",
                on_conflict="rebase",
            )
            answers = (post(connection, "/call/edit_app", request) for _ in range(20))
            versions[client] = next(answer for status, answer in answers if status != 503)["version"]

    versions, memory, arguments = [1] * 64, [], ["--store", location, "--sync", "normal"]
    with http_server(*arguments) as one, http_server(*arguments) as two, ThreadPoolExecutor(64) as clients:
        servers = [one, two]
        for steps in [range(rounds // 4), range(rounds // 4, rounds)]:
            list(clients.map(work, range(64), [steps] * 64))
            memory.append(max(psutil.Process(server.pid).memory_info().rss for server in servers) >> 20)
    print(
        f"{64 * rounds} edits; the larger server had {memory[0]} MiB after a quarter, {memory[1]} MiB at the end"
    )
    assert memory[1] - memory[0] < 16
    with AppStore(location) as store:
        for app in range(apps):
            assert store.load_app(f"a{app}").ui == "".join(
                f"<{client}:{rounds}>\n" for client in range(app, 64, apps)
            )
        assert store.verify() == {"ok": True, "problems": [], "versions": apps + 64 * rounds}
