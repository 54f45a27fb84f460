"""What is stored keeps opening, and what is not ours, too new or damaged is left alone."""

import contextlib
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from guarded_edits import AppStore, NotFoundError, StoreError
from support import COMMAND, ROOT, contents, data_of, refusal, run_sql, swap

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("format-*.db")), ids=lambda path: path.stem)
def test_each_format_opens_whole(fixture, location, tmp_path):
    subprocess.run([*COMMAND, "copy", shutil.copy(fixture, tmp_path), location], check=True)
    expected = json.loads(fixture.with_suffix(".json").read_bytes())
    for place in [tmp_path / fixture.name, location]:
        with AppStore(place) as store:
            assert {name: contents(store, name) for name in expected["apps"]} == expected["apps"]
            assert data_of(store) == expected.get("data", {})
            receipts = [getattr(store, method)(**request) for method, request in expected["commands"]]
            assert all(getattr(receipt, "results", [receipt])[0].replayed for receipt in receipts)
            for method, request in expected.get("too old", []):
                refusal("command_id_reused", getattr(store, method), **request)
            oldest = expected["apps"]["notes"][-1][0]["version"]
            assert store.edit_app(
                "notes", swap("last", "final"), expected_version=oldest, on_conflict="rebase"
            ).ok
            assert store.verify().ok


def test_copy_goes_both_ways_and_adds_only_what_is_new(postgres, tmp_path):
    def copy(source, target):
        return subprocess.run([*COMMAND, "copy", source, target], capture_output=True, text=True)

    with AppStore(tmp_path / "a.db") as first:
        first.save_app("a", ui="0 .", description="d")
        for version in range(1, 601):
            first.edit_app("a", swap(".", f"{version} ."), expected_version=version, command_id=f"c{version}")
            if version % 300 == 0:
                assert copy(tmp_path / "a.db", postgres).returncode == 0
        assert copy(postgres, tmp_path / "b.db").returncode == 0
        with AppStore(tmp_path / "b.db") as last:
            assert (contents(last, "a"), last.list_apps()) == (contents(first, "a"), first.list_apps())
            assert last.edit_app("a", swap(".", "7 ."), expected_version=7, command_id="c7").replayed
            last.delete_app("a", expected_version=601)
        first.save_app("a", ui="diverged", expected_version=601)
    assert "its own history" in copy(tmp_path / "a.db", tmp_path / "b.db").stderr


def test_a_newer_store_is_refused(location):
    AppStore(location).close()
    is_file = Path(location).exists()
    run_sql(location, "PRAGMA user_version = 4" if is_file else "UPDATE guarded_edits_format SET version = 4")
    before = is_file and Path(location).read_bytes()
    refusal("store_too_new", AppStore, location)
    assert before == (is_file and Path(location).read_bytes())


@pytest.mark.parametrize("kind", ["another database", "text", "one byte", "cut short", "overwritten"])
def test_other_files_are_left_untouched(kind, tmp_path):
    path, whole = tmp_path / "file", (FIXTURES / "format-1.db").read_bytes()
    if kind == "another database":
        run_sql(str(path), "CREATE TABLE apps (name)")
    else:
        kinds = {
            "text": b"notes\n" * 999,
            "one byte": b"x",
            "cut short": whole[:5000],
            "overwritten": whole[:100] + b"x" * 9000,
        }
        path.write_bytes(kinds[kind])
    before = path.read_bytes()
    refusal("store_corrupt", AppStore, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", ["UPDATE {} SET payload = record", "UPDATE {} SET record = payload", "DELETE FROM {}"]
)
@pytest.mark.parametrize("version", [1, 2], ids=["snapshot", "change"])
def test_damage_is_never_returned_as_text(store, location, damage, version):
    store.save_app("a", ui="one two three")
    store.edit_app("a", swap("one", "1"), expected_version=1)
    store.edit_app("a", swap("two", "2"), expected_version=2)
    run_sql(location, damage.format("guarded_edits_versions") + f" WHERE key % 4294967296 = {version}")
    with AppStore(location) as reopened:
        refusal("store_corrupt", reopened.load_app, "a")
        refusal("store_corrupt", reopened.edit_app, "a", swap("three", "3"), expected_version=3)
    assert store.verify().problems == [f'version {version} of "a" is missing or fails its checksum']


def test_no_flipped_bit_gives_wrong_text(tmp_path):
    whole, rng, noticed = (FIXTURES / "format-1.db").read_bytes(), random.Random(1), 0
    expected = json.loads((FIXTURES / "format-1.json").read_bytes())["apps"]["notes"]
    for round, at in enumerate(rng.sample([at for at, byte in enumerate(whole) if byte], 400)):
        path = tmp_path / f"{round}.db"
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        try:
            with AppStore(path) as store:
                is_sound = store.verify().ok
                if is_sound:
                    assert contents(store, "notes") == expected
                for entry, app in expected:
                    with contextlib.suppress(StoreError, NotFoundError):
                        assert store.load_app("notes", version=entry["version"]) == app
                noticed += not is_sound
        except StoreError:
            noticed += 1
    assert noticed > 200
