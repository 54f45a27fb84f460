"""PostgreSQL as it is hosted: behind a transaction pooler, far away, and failing over."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import with_postgres
from guarded_edits import AppStore, StoreError
from support import needs, psql, refusal, swap
from tcp_proxy import Proxy
from with_postgres import PASSWORD


@contextlib.contextmanager
def pooler(cluster, *settings):
    needs(with_postgres.PGBOUNCER, "PgBouncer")
    with with_postgres.pooler(cluster, *settings) as running:
        yield running


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_nothing_is_left_on_a_poolers_connection(cluster):
    state = "SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements), "
    state += "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), "
    state += "(SELECT string_agg(name || setting, ',') FROM pg_settings WHERE name <> 'application_name')"
    psql(cluster.url, 'CREATE SCHEMA "My ""own"""')
    with pooler(cluster, "default_pool_size = 1") as pool:
        before = psql(pool.url, state)
        with AppStore(f"{pool.url}?pgbouncer=true&schema=My%20%22own%22", sync="normal") as store:
            store.save_app("a", ui="x")
            store.edit_app("a", swap("x", "y"), expected_version=1)
            refusal("no_match", store.edit_app, "a", swap("x", "y"), expected_version=2)
            assert store.prune_history(keep=1).removed == 1
            assert store.verify().ok
            assert psql(pool.url, state) == before
    assert psql(cluster.url, 'SELECT name FROM "My ""own""".guarded_edits_apps') == "a"


def test_an_edit_takes_two_round_trips_and_a_read_one(server):
    proxy = Proxy(server)
    with AppStore(proxy.url) as store:
        store.save_app("a", ui="0")
        for version in range(1, 21):
            proxy.round_trips = 0
            edit = swap(f"{version - 1}", f"{version}")
            store.edit_app("a", edit, expected_version=version, command_id=f"c{version}")
            assert proxy.round_trips == 2
            assert (store.load_app("a").ui, proxy.round_trips) == (f"{version}", 3)


def test_a_statement_that_fails_beside_the_commit_is_no_success(server):
    with AppStore(server) as store:
        store.save_app("a", ui="x")
        psql(server, "ALTER TABLE guarded_edits_versions ADD CHECK (key % 4294967296 < 2)")
        refusal("store_unavailable", store.edit_app, "a", swap("x", "y"), expected_version=1)
        assert store.load_app("a").ui == "x"


def both(first, second, query=""):
    return f"postgresql://tester:{PASSWORD}@127.0.0.1:{first.port},127.0.0.1:{second.port}/postgres{query}"


def fence(primary):
    """Leaves its connections open, and makes them read-only."""
    primary.configure("default_transaction_read_only = on")
    primary.control("reload")
    until(lambda: psql(primary.url, "SHOW transaction_read_only") == "on")


@pytest.mark.parametrize("query", ["", "?target_session_attrs=read-write"])
def test_a_connection_that_has_become_read_only_is_replaced_within_the_call(cluster, query):
    with with_postgres.cluster(cluster) as standby, AppStore(both(cluster, standby, query)) as store:
        store.save_app("a", ui="1")
        fence(cluster)
        assert "read-only" in str(refusal("store_unavailable", store.save_app, "b", ui="x")) or query
        standby.control("promote")
        with AppStore(standby.url) as other:
            other.save_app("a", ui="2", expected_version=1)
            # The old primary would call this a conflict.
            assert store.edit_app("a", swap("2", "3"), expected_version=2).version == 3
            assert other.load_app("a").ui == "3"


def test_target_session_attrs_chooses_as_psql_does(cluster):
    AppStore(cluster.url).close()
    with with_postgres.cluster(cluster) as standby:
        for kind in ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"]:
            for index, hosts in enumerate([(cluster, standby), (standby, cluster)]):
                url = both(*hosts, f"?target_session_attrs={kind}")
                with AppStore(f"{url}&application_name={kind}{index}"):
                    ours = f"SELECT count(*) FROM pg_stat_activity WHERE application_name = '{kind}{index}'"
                    assert psql(url, ours) == "1"


@pytest.mark.parametrize("how", ["killed", "fenced"])
@pytest.mark.parametrize("way", ["two hosts", "pooler"])
def test_a_failover_under_load_loses_nothing(cluster, way, how):
    stop, counts = threading.Event(), [0] * 4

    def write(writer):
        version = 1
        while not stop.is_set():
            edits = swap(f"<{writer}:{counts[writer]}>", f"<{writer}:{counts[writer] + 1}>")
            options = {"command_id": f"{writer}-{counts[writer]}", "on_conflict": "rebase"}
            for _ in range(3000):
                with contextlib.suppress(StoreError):
                    version = store.edit_app("a", edits, expected_version=version, **options).version
                    counts[writer] += 1
                    break
                time.sleep(0.02)

    with contextlib.ExitStack() as stack:
        standby = stack.enter_context(with_postgres.cluster(cluster))
        pool = way == "pooler" and stack.enter_context(pooler(cluster, "server_login_retry = 0.1"))
        store = stack.enter_context(AppStore(pool.url if pool else both(cluster, standby)))
        store.save_app("a", ui="<0:0><1:0><2:0><3:0>")
        writers = stack.enter_context(ThreadPoolExecutor(4)).map(write, range(4))
        stack.callback(stop.set)
        until(lambda: min(counts) > 10)
        if how == "killed":
            cluster.control("stop", "immediate")
        else:
            fence(cluster)
            until(lambda: psql(cluster.url, "SELECT count(backend_xid) FROM pg_stat_activity") == "0")
        standby.control("promote")
        if pool:
            pool.point_at(standby)
        before = max(counts)
        until(lambda: min(counts) > before + 10)
        stop.set()
        list(writers)
        with AppStore(standby.url) as after:
            assert after.load_app("a").ui == "".join(
                f"<{writer}:{count}>" for writer, count in enumerate(counts)
            )
            assert after.verify() == {"ok": True, "problems": [], "versions": 1 + sum(counts)}
