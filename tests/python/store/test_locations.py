"""What names a store, and who may create one."""

import json
import os
import subprocess

import pytest
from guarded_edits import AppStore
from support import COMMAND, psql, refusal

READERS = [
    ["verify", "--store"],
    ["log", "--store"],
    ["diff", "a", "--store"],
    ["export", "out", "--store"],
    ["serve", "--read-only", "--store"],
    ["call", "list_apps", "{}", "--store"],
    ["call", "delete_app", '{"name": "a", "expected_version": 1}', "--store"],
]
MISTYPED_URLS = [
    "postgres:me:s3cret@db",
    "postgresql:/me:s3cret@db/apps",
    "postgresql//me:s3cret@db/apps",
    "POSTGRESQL:/me:s3cret@db",
    " postgresql://me:s3cret@db/apps",
    "/srv/postgresql:/me:s3cret@db/apps",
    "postgres:me:s3/cret@db",
    "me:s3cret@db/apps",
    "me:s3cret@db",
    "u:s3cret@db/apps",
    "host=db password = s3cret",
    "Host=db;Password=s3cret",
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    done = subprocess.run([*COMMAND, *arguments], input="", capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def assert_no_reader_finds(location):
    for arguments in [*([*reader, location] for reader in READERS), ["copy", location, "copy.db"]]:
        status, said = run(*arguments)
        assert (status, "There is no store at" in said) == (1, True), (arguments, said)


@pytest.mark.parametrize("path", ["typo.db", "run=3/typo.db", "C:\\data\\typo.db", "12:30.db"])
def test_reading_creates_no_file(path):
    os.mkdir("run=3")
    assert_no_reader_finds(path)
    assert json.loads(run("call", "find_text", '{"text": "a", "query": "a"}', "--store", path)[1])["ok"]
    assert (os.listdir(), os.listdir("run=3")) == (["run=3"], [])
    AppStore(path).close()
    assert run("verify", "--store", path)[0] == 0


def test_reading_leaves_an_empty_file_empty(tmp_path):
    (tmp_path / "empty.db").touch()
    assert_no_reader_finds("empty.db")
    assert [(path.name, path.stat().st_size) for path in tmp_path.iterdir()] == [("empty.db", 0)]


def test_an_import_of_no_folder_creates_no_store():
    assert (run("import", "typo", "--store", "apps.db")[0], os.listdir()) == (1, [])


def test_reading_creates_no_tables(postgres):
    assert_no_reader_finds(postgres)
    assert psql(postgres, "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()") == "0"


def test_a_reconnection_creates_no_tables(postgres):
    with AppStore(f"{postgres}&application_name=dropped") as store:
        psql(postgres, "DROP TABLE guarded_edits_format, guarded_edits_apps, guarded_edits_versions")
        psql(
            postgres,
            "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE application_name = 'dropped'",
        )
        assert "There is no store at" in str(refusal("store_unavailable", store.list_apps))


@pytest.mark.parametrize("url", MISTYPED_URLS)
def test_a_mistyped_url_is_no_file_name_and_is_never_shown(url):
    assert "cret" not in str(refusal("invalid_input", AppStore, url))
    for arguments in [["verify", "--store", url], ["verify", url], ["verify", f"--stor={url}"]]:
        status, said = run(*arguments)
        assert (status > 0, "cret" in said) == (True, False), said
    assert os.listdir() == []


def test_a_url_in_place_of_a_name_or_a_folder_is_never_shown():
    AppStore("apps.db").close()
    for command in ["log", "diff", "import", "export"]:
        status, said = run(command, "postgresql://me:s3cret@db/apps", "--store", "apps.db")
        assert (status, "cret" in said, os.listdir()) == (2, False, ["apps.db"])


def test_a_file_whose_name_is_like_credentials_still_opens():
    AppStore("./v:1@host.db").save_app("a", ui="x")
    assert AppStore("v:1@host.db").load_app("a").ui == "x"
