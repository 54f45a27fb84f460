"""Pruning and purging: what is removed is gone, and nothing else changes."""

import contextlib
import datetime
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import AppStore, GuardedEditsError, Toolbox
from support import (
    COMMAND,
    ROOT,
    contents,
    needs,
    psql,
    python,
    refusal,
    run_sql,
    swap,
    through_the_pooler_too,
)
from tcp_proxy import Proxy

FIXTURE = ROOT / "tests" / "fixtures" / "format-1.db"


def step(store, version, name="a", **options):
    edits = swap(f"<{version}>", f"<{version + 1}>")
    return store.edit_app(name, edits, expected_version=version, command_id=f"c{version}", **options)


def grow(store, count, name="a"):
    store.save_app(name, ui="<1> end", description="about", command_id="create")
    for version in range(1, count):
        step(store, version, name)


def versions(store, name="a"):
    return [entry.version for entry in store.app_history(name)][::-1]


def format_of(location):
    if location.startswith("postgresql://"):
        return int(psql(location, "SELECT version FROM guarded_edits_format"))
    with contextlib.closing(sqlite3.connect(location)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def command(*arguments):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_kept_versions_are_as_they_were(store, location):
    grow(store, 300)
    before = contents(store, "a")
    # The first is a delta and the second a snapshot, as is every 256th version.
    for keep, removed in [(290, 10), (44, 246), (44, 0), (1, 43)]:
        pruned = store.prune_history("a", keep=keep)
        assert pruned == {
            "removed": removed,
            "apps": [{"name": "a", "removed": removed, "oldest_version": 301 - keep}],
        }
        with AppStore(location) as uncached:
            assert contents(uncached, "a") == before[:keep]
        assert store.verify() == {"ok": True, "problems": [], "versions": keep}
    assert step(store, 300).version == 301
    assert AppStore(location).load_app("a").ui == "<301> end"


def test_a_version_goes_only_if_both_rules_let_it(store):
    grow(store, 4)
    time.sleep(0.01)
    moment = datetime.datetime.now()
    time.sleep(0.01)
    step(store, 4), step(store, 5)
    grow(store, 2, "b")
    for age in [
        3600,
        0.5e4,
        "30d",
        "2 weeks",
        "P1Y",
        "2020-01-31",
        datetime.timedelta(days=1),
        datetime.date(2020, 1, 1),
    ]:
        assert store.prune_history(older_than=age).removed == 0
    assert store.prune_history(keep=4, older_than=moment).removed == 2
    assert store.prune_history(keep=1, older_than=moment).removed == 2
    assert (versions(store), versions(store, "b")) == ([5, 6], [1, 2])
    time.sleep(0.01)
    assert [app.oldest_version for app in store.prune_history(older_than=0)] == [6, 2]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep": 0},
        {"keep": -1},
        *({"older_than": age} for age in [-1, "30", "6m", "-3d", "soon", True, "2026-01-31T12:00"]),
    ],
    ids=str,
)
def test_a_prune_in_doubt_is_refused(options):
    with AppStore(":memory:") as store:
        grow(store, 3)
        refusal("invalid_input", store.prune_history, **options)
        assert versions(store) == [1, 2, 3]


def test_a_pruned_versions_refusal_names_the_oldest(store):
    grow(store, 9)
    store.prune_history(keep=3)
    for call in [
        lambda: store.load_app("a", version=6),
        lambda: store.diff_app("a", 2),
        lambda: store.restore_app("a", 1, expected_version=9),
        lambda: store.undo_app("a", 7),
    ]:
        assert "oldest that is kept is 7" in str(refusal("version_not_found", call))
    assert "7 to 9" in str(refusal("version_not_found", store.load_app, "a", version=10))
    assert "note" not in Toolbox(store).call("app_history", {"name": "a"})
    refusal("no_match", store.edit_app, "a", swap("<2> end", "x"), expected_version=9)
    assert store.edit_app("a", swap("end", "fin"), expected_version=7, on_conflict="rebase").rebased_from == 7


def test_a_resend_replays_or_is_refused_as_too_old(store):
    grow(store, 3)
    merged = {"expected_version": 1, "on_conflict": "rebase", "command_id": "merged"}
    store.edit_app("a", swap("end", "end!"), **merged)
    store.save_app("a", ui="<5>", expected_version=4)
    step(store, 5), step(store, 6)
    store.prune_history(keep=2)
    assert [step(store, version).replayed for version in (5, 6)] == [True, True]
    for resend in [lambda: step(store, 2), lambda: store.edit_app("a", swap("end", "end!"), **merged)]:
        assert "oldest version kept is 6" in str(refusal("version_conflict", resend))
    assert versions(store) == [6, 7]


@pytest.mark.parametrize("how", ["purge", "delete and prune"])
def test_a_forgotten_app_is_not_created_again_by_a_resend(store, how):
    for round in range(3):
        assert store.save_app("a", ui="secret", command_id=f"create{round}").version == 2 * round + 1
        if how == "purge":
            store.purge_app("a", expected_version=2 * round + 1)
        else:
            store.delete_app("a", expected_version=2 * round + 1)
            store.prune_history(keep=1)
        for earlier in range(round + 1):
            refusal("command_id_reused", store.save_app, "a", ui="secret", command_id=f"create{earlier}")
        assert "restore_app" not in str(refusal("app_not_found", store.load_app, "a"))
        assert (versions(store), store.list_apps().total, store.verify().ok) == ([2 * round + 2], 0, True)


def test_a_purge_needs_the_version_and_can_be_sent_again(store):
    grow(store, 3)
    refusal("expected_version_required", store.purge_app, "a")
    refusal("version_conflict", store.purge_app, "a", expected_version=2)
    refusal("app_not_found", store.purge_app, "b", expected_version=1)
    first = store.purge_app("a", expected_version=3)
    assert (first.version, first.created, first.note) == (4, False, None)
    assert store.purge_app("a", expected_version=3) == {**first.to_dict(), "replayed": True}
    store.save_app("a", ui="new")
    refusal("version_conflict", store.purge_app, "a", expected_version=3)


@pytest.mark.parametrize("versions", ["< 3", "= 3", "> 0"])
def test_a_damaged_app_can_be_purged(store, location, versions):
    grow(store, 3)
    run_sql(location, f"UPDATE guarded_edits_versions SET record = payload WHERE key % 4294967296 {versions}")
    AppStore(location).purge_app("a", expected_version=3)
    assert store.verify().ok


def test_rows_that_no_prune_removed_are_damage(store, location):
    grow(store, 9)
    store.prune_history(keep=5)
    run_sql(location, "DELETE FROM guarded_edits_versions WHERE key % 4294967296 = 5")
    assert not store.verify().ok
    refusal("store_corrupt", AppStore(location).load_app, "a")


def test_no_byte_of_a_purged_app_stays_in_the_files(tmp_path):
    secrets = iter([f"{random.Random(seed).getrandbits(128):032x}" for seed in range(400)])
    used = []

    def secret():
        used.append(next(secrets))
        return used[-1]

    def found():
        files = subprocess.check_output(["cat", *tmp_path.iterdir()])
        return sum(text.encode() in files for text in used)

    with AppStore(tmp_path / "a.db") as store, AppStore(tmp_path / "a.db") as other:
        grow(store, 1, "kept")
        store.save_app(
            "a", ui=f"{secret()}.", skill=secret(), manifest={"key": secret()}, command_id=secret()
        )
        # Earlier prunes, replaced descriptions and a neighbour's rows all leave copies in freed space.
        for version in range(1, 120):
            step(other, version, "kept")
            if version % 3:
                store.edit_app("a", swap(".", f"{secret()}."), expected_version=version, actor=secret())
            else:
                store.save_app("a", description=secret() + " " * version * 20, expected_version=version)
            if version % 50 == 0:
                store.prune_history("a", keep=5)
        assert found() > 100
        store.purge_app("a", expected_version=120)
        assert found() == 0
        assert (other.load_app("kept").ui, step(other, 120, "kept").ok, other.verify().ok) == (
            "<120> end",
            True,
            True,
        )


def test_a_purge_says_so_if_a_reader_keeps_the_text_in_the_log(tmp_path):
    code = "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('BEGIN')"
    code += "; d.execute('SELECT * FROM guarded_edits_apps').fetchall(); print(flush=True); sys.stdin.read()"
    with AppStore(tmp_path / "a.db", timeout=0.2) as store:
        store.save_app("a", ui="x", description="s3cret")
        with python(code, tmp_path / "a.db", stdin=subprocess.PIPE) as reader:
            reader.stdout.readline()
            said = str(refusal("store_busy", store.purge_app, "a", expected_version=1))
        assert ("may still be" in said, "Nothing was changed" in said) == (True, False)
        assert store.purge_app("a", expected_version=1).replayed
        assert b"s3cret" not in subprocess.check_output(["cat", *tmp_path.iterdir()])


@through_the_pooler_too
def test_readers_see_no_damage_meanwhile(location, tmp_path, sized):
    stop = threading.Event()

    def repeat(work):
        count = 0
        while not stop.is_set():
            count += 1
            try:
                work(count)
            except GuardedEditsError as error:
                # Only a version that was asked for by number can be gone.
                is_gone = work is read_old and error.reason.startswith("version_")
                if error.reason != "app_not_found" and not is_gone:
                    raise
        return count

    def read_latest(_):
        with AppStore(location) as uncached:
            app = uncached.load_app("a")
        assert app.ui == f"<{app.version}> end"

    def read_old(count):
        version = max(1, reader.get_app("a", length=0).version - count % 6)
        assert reader.load_app("a", version=version).ui == f"<{version}> end"
        reader.edit_app("a", swap("end", ""), expected_version=version, on_conflict="rebase", dry_run=True)

    def verify(_):
        assert reader.verify().problems == []

    def copy(count):
        reader.export_apps(tmp_path / "export", overwrite=True)
        reader.backup(tmp_path / f"{count}.db")
        assert AppStore(tmp_path / f"{count}.db").verify().problems == []

    with (
        AppStore(location, sync="normal") as store,
        AppStore(location) as reader,
        ThreadPoolExecutor(4) as threads,
    ):
        grow(store, 1)
        readers = threads.map(repeat, [read_latest, read_old, verify, copy])
        try:
            version = 1
            for round in range(1, sized(300, 10_000)):
                version = step(store, version).version
                if round % 100 == 0:
                    store.purge_app("a", expected_version=version)
                    version = store.save_app("a", ui=f"<{version + 2}> end").version
                elif round % 3 == 0:
                    store.prune_history(keep=1 + round % 4)
        finally:
            stop.set()
        assert min(readers) > 1


@pytest.mark.parametrize("how", ["prune", "purge"])
def test_a_backup_starts_an_app_again_if_it_is_forgotten_half_way(postgres, tmp_path, how):
    def forget():
        if how == "prune":
            store.prune_history(keep=2)
        else:
            store.purge_app("a", expected_version=600)

    proxy = Proxy(postgres)
    with AppStore(postgres, sync="normal") as store, AppStore(proxy.url) as slow:
        grow(store, 600)
        # By then the first 256 versions have been copied.
        proxy.at_request = (b"payload FROM", 2, forget)
        slow.backup(tmp_path / "backup.db")
        assert proxy.at_request is None
        with AppStore(tmp_path / "backup.db") as backup:
            assert (contents(backup, "a"), backup.verify().ok) == (contents(store, "a"), True)
            assert backup.list_apps() == store.list_apps()


def test_a_copy_goes_on_across_prunes_on_either_side(store, location, tmp_path):
    target = tmp_path / "copy.db"
    grow(store, 10)
    assert command("copy", location, target)[0] == 0
    store.prune_history(keep=1)
    step(store, 10), step(store, 11)
    assert command("copy", location, target)[0] == 0
    with AppStore(target) as copy:
        assert (copy.verify().versions, copy.load_app("a").ui, format_of(str(target))) == (12, "<12> end", 1)
        copy.prune_history(keep=1)
        step(store, 12)
        assert command("copy", location, target)[0] == 0
        assert (versions(copy), copy.verify().ok) == ([12, 13], True)
    store.purge_app("a", expected_version=13)
    assert "has pruned the versions" in command("copy", location, target)[1]


def test_the_format_rises_only_when_something_is_forgotten(store, location):
    grow(store, 3)
    store.undo_app("a", 3)
    store.prune_history(keep=4)
    refusal("version_conflict", store.purge_app, "a", expected_version=1)
    assert format_of(location) == 1
    store.prune_history(keep=3)
    assert format_of(location) == 2


PRUNER = """
import sys, guarded_edits
store = guarded_edits.AppStore(sys.argv[1])
print(flush=True)
sys.stdin.readline()
if sys.argv[2] == "prune":
    store.prune_history("notes", keep=2)
else:
    store.purge_app("notes", expected_version=int(sys.argv[3]))
"""


def kill_in_the_middle(location, start):
    """Yields once after each attempt: one that is killed at each of its writes in turn, and then one that is not."""
    if location.startswith("postgresql://"):
        # The format is raised after the rows are deleted, so a lock on it holds the transaction there.
        with subprocess.Popen(
            ["psql", location, "-XAtq"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as holder:
            print(
                "BEGIN; LOCK guarded_edits_format IN EXCLUSIVE MODE; SELECT 1;", file=holder.stdin, flush=True
            )
            holder.stdout.readline()
            with start() as process:
                print(file=process.stdin, flush=True)
                waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'guarded_edits_format'::regclass"
                while psql(location, waiting) == "0":
                    assert process.poll() is None
                process.send_signal(signal.SIGKILL)
        yield
        with start() as process:
            process.communicate("\n")
        yield
        return
    for count in range(1, 500):
        with start() as process:
            fault = [
                "-e",
                "trace=pwrite64",
                "-e",
                f"inject=pwrite64:signal=KILL:when={count}",
                "-o",
                os.devnull,
            ]
            with subprocess.Popen(
                ["strace", "-p", str(process.pid), *fault], stderr=subprocess.PIPE
            ) as tracer:
                tracer.stderr.readline()
                process.communicate("\n")
        yield
        if process.returncode == 0:
            return


@pytest.mark.parametrize("how", ["prune", "purge"])
def test_a_migration_that_is_killed_is_whole_or_absent(location, tmp_path, how):
    needs(shutil.which("strace"), "strace")
    expected = json.loads(FIXTURE.with_suffix(".json").read_bytes())["apps"]
    latest, formats = expected["notes"][0][0]["version"], []
    if location.startswith("postgresql://"):
        assert command("copy", shutil.copy(FIXTURE, tmp_path), location)[0] == 0

    def start():
        if not location.startswith("postgresql://"):
            shutil.copy(FIXTURE, location)
        process = python(PRUNER, location, how, latest, stdin=subprocess.PIPE)
        process.stdout.readline()
        return process

    for _ in kill_in_the_middle(location, start):
        with AppStore(location) as store:
            now = {name: contents(store, name) for name in expected}
            assert store.verify().ok
        formats.append(format_of(location))
        if formats[-1] == 1:
            assert now == expected
        elif how == "prune":
            assert now == {**expected, "notes": expected["notes"][:2]}
        else:
            assert ([entry["version"] for entry, _ in now["notes"]], {**now, "notes": 0}) == (
                [latest + 1],
                {**expected, "notes": 0},
            )
    assert (formats[0], formats[-1], sorted(formats)) == (1, 2, formats)


def test_the_command_forgets_and_no_model_can(tmp_path):
    path = tmp_path / "a.db"
    with AppStore(path) as store:
        grow(store, 5)
        for tool in ["prune_history", "purge_app", "backup"]:
            refusal("invalid_input", Toolbox, store, tools=[tool])
            assert command("call", tool, "{}", "--store", path)[0] == 1
    assert command("prune", "--store", path)[0] == 2
    assert command("prune", "--older-than", "30d", "--store", path) == (0, "Removed 0 versions.\n")
    assert command("prune", "a", "--keep", 2, "--store", path) == (
        0,
        "Removed 3 versions.\n  a now starts at version 4\n",
    )
    assert command("diff", "a", "--store", path)[1].startswith("--- ")
    command("prune", "--keep", 1, "--store", path)
    assert command("diff", "a", "--store", path) == command("diff", "a", 4, "--store", path)
    assert command("diff", "a", "--store", path)[0] == 1
    assert '"3600s"' in command("prune", "--older-than", 3600, "--store", path)[1]
    assert command("prune", "--older-than", "3600s", "--store", path) == (0, "Removed 0 versions.\n")
    assert "it is now 5" in command("purge", "a", "--store", path)[1]
    assert command("purge", "a", "--expected-version", 5, "--store", path) == (0, "Purged 1 app.\n  a\n")
