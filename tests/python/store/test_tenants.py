"""Many stores on one PostgreSQL server, with a schema for each."""

import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from guarded_edits import AppStore, Toolbox
from support import POSTGRES, locked, needs, psql, refusal


@pytest.fixture
def database():
    needs(POSTGRES, "PostgreSQL")
    psql(POSTGRES, f"CREATE DATABASE {(name := f'test_{uuid.uuid4().hex}')}")
    return f"{POSTGRES.rpartition('/')[0]}/{name}"


def connections(database):
    return int(
        psql(
            POSTGRES,
            f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{database.rpartition('/')[2]}'"
            " AND backend_type = 'client backend'",
        )
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_500_tenants_share_a_few_connections_and_no_row(database):
    spellings = ["schema={}", "options=-csearch_path%3D{}"]
    psql(database, "".join(f"CREATE SCHEMA t{n};" for n in range(500)))
    stores = [
        AppStore(f"{database}?{spellings[n % 2].format(f't{n}')}", sync="normal", timeout=60)
        for n in range(500)
    ]

    def use(n):
        stores[n].save_app("app", ui=f"<p>{n}", command_id="same")
        stores[n].add_item("app", {"tenant": n}, command_id="same")
        return connections(database) if n % 25 == 0 else 0

    def read(n):
        return stores[n].load_app("app").ui, [item.fields for item in stores[n].list_items("app")]

    with ThreadPoolExecutor(120) as pool:
        assert 1 < max(pool.map(use, range(500))) <= 24
        assert list(pool.map(read, range(500))) == [(f"<p>{n}", [{"tenant": n}]) for n in range(500)]
    wait_for(lambda: connections(database) == 0)
    assert read(7) == ("<p>7", [{"tenant": 7}])


def test_other_settings_get_other_connections_within_the_same_bound(database):
    stores = [AppStore(f"{database}?application_name=a{n}") for n in range(40)]
    wait_for(lambda: connections(database) <= 24)
    assert "nobody" in str(
        refusal("store_unavailable", AppStore, f"{database}?application_name=a39&user=nobody")
    )
    assert all(store.list_apps().total == 0 for store in stores)
    for store in stores:
        store.close()
    psql(POSTGRES, f"DROP DATABASE {database.rpartition('/')[2]}")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_makes_connections_of_its_own(database):
    with AppStore(database) as store:
        if (child := os.fork()) == 0:
            try:
                os._exit(int(store.add_item("c", {}).seq != 1))
            finally:
                os._exit(1)
        assert (os.waitpid(child, 0)[1], store.list_items("c").total) == (0, 1)


def test_a_tenant_that_is_held_up_holds_up_no_other(database, tmp_path):
    psql(database, "CREATE SCHEMA t0; CREATE SCHEMA t1")
    stuck = [AppStore(f"{database}?schema=t0", timeout=60) for _ in range(2)]
    (tmp_path / "a").mkdir()
    (tmp_path / "a/ui.html").write_text("<p>")
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(40) as pool, locked(f"{database}?options=-csearch_path%3Dt0"):
        writes = [
            pool.submit(stuck[0].import_apps, tmp_path),
            pool.submit(stuck[1].save_app, "same", ui="<p>"),
        ]
        wait_for(lambda: int(psql(database, waiting)) >= 2)
        other = AppStore(f"{database}?schema=t1")
        assert (other.save_app("same", ui="<p>").version, other.add_item("same", {}).seq) == (1, 1)
        more = [AppStore(f"{database}?schema=t0", timeout=60) for _ in range(30)]
        writes += [pool.submit(store.save_app, f"a{n}", ui="<p>") for n, store in enumerate(more)]
        wait_for(lambda: int(psql(database, waiting)) >= 18)
        assert other.list_items("same").total == 1
    assert all(write.result() for write in writes)


def test_two_confined_models_cannot_claim_one_collection_at_once(database):
    def claim(app):
        arguments = {"name": app, "ui": "<p>", "manifest": {"collections": {app[1:]: {}}}}
        return Toolbox(store, apps=[app]).call("save_app", arguments)["ok"]

    with AppStore(database) as store, ThreadPoolExecutor(2) as pool:
        assert [sum(pool.map(claim, [f"a{n}", f"b{n}"])) for n in range(20)] == [1] * 20


@pytest.mark.parametrize("schema", ["", "t" * 64])
def test_a_schema_that_could_be_another_tenants_is_refused(schema):
    assert "63 bytes" in str(
        refusal("invalid_input", AppStore, f"postgresql://127.0.0.1:9/a?schema={schema}")
    )
