"""What only a server has: URLs, TLS, lost connections and restarts."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import with_postgres
from guarded_edits import AppStore, StoreError
from support import COMMAND, needs, psql, refusal, swap
from tcp_proxy import Proxy
from with_postgres import PASSWORD


@pytest.mark.parametrize("command_id", ["mine", None])
@pytest.mark.parametrize("cut", ["lose the commit", "lose the reply"])
def test_an_unknown_outcome_is_safe_to_resend(server, cut, command_id):
    proxy = Proxy(server)
    with AppStore(proxy.url) as store:
        store.save_app("a", ui="x")
        proxy.at_commit = cut
        error = refusal(
            "outcome_unknown", store.edit_app, "a", swap("x", "xx"), expected_version=1, command_id=command_id
        )
        assert error.command_id == (command_id or error.to_dict()["command_id"])
        resent = store.edit_app("a", swap("x", "xx"), expected_version=1, command_id=error.command_id)
        assert (resent.version, resent.replayed, store.load_app("a").ui) == (2, cut == "lose the reply", "xx")


def test_writers_to_different_apps_do_not_wait(server):
    proxy, held, release = Proxy(server), threading.Event(), threading.Event()
    with (
        AppStore(proxy.url) as slow,
        AppStore(server, timeout=0.2) as other,
        ThreadPoolExecutor(1) as thread,
    ):
        proxy.at_commit = lambda: (held.set(), release.wait(60))
        writing = thread.submit(slow.save_app, "a", ui="x")
        assert held.wait(60)
        try:
            assert other.save_app("b", ui="x").ok
            refusal("store_busy", other.save_app, "a", ui="y")
        finally:
            release.set()
        assert writing.result().ok


@pytest.mark.parametrize("is_pooled", [False, True], ids=["direct", "pooled"])
def test_restarts_and_cut_connections_under_load(cluster, sized, is_pooled):
    needs(with_postgres.PGBOUNCER or not is_pooled, "PgBouncer")
    stop, reasons, counts = threading.Event(), set(), [0] * 4

    def write(writer):
        version = 1
        while not stop.is_set():
            edits = swap(f"<{writer}:{counts[writer]}>", f"<{writer}:{counts[writer] + 1}>")
            for _ in range(3000):
                try:
                    version = store.edit_app(
                        "a",
                        edits,
                        expected_version=version,
                        command_id=f"{writer}-{counts[writer]}",
                        on_conflict="rebase",
                    ).version
                    counts[writer] += 1
                    break
                except StoreError as error:
                    reasons.add(error.reason)
                    time.sleep(0.02)

    way = with_postgres.pooler(cluster, "server_login_retry = 0.1") if is_pooled else nullcontext(cluster)
    with way as reached, AppStore(reached.url) as store, ThreadPoolExecutor(4) as threads:
        store.save_app("a", ui="<0:0><1:0><2:0><3:0>")
        writers = [threads.submit(write, writer) for writer in range(4)]
        try:
            for round in range(sized(6, 60)):
                before = sum(counts)
                for _ in range(3000):
                    time.sleep(0.01 * (sum(counts) < before + 20))
                assert sum(counts) >= before + 20
                if round % 3:
                    cluster.control("restart", ["fast", "immediate"][round % 3 - 1])
                else:
                    psql(
                        cluster.url,
                        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                        "WHERE usename = 'tester' AND pid <> pg_backend_pid()",
                    )
        finally:
            stop.set()
        for writer in writers:
            writer.result()
        assert store.load_app("a").ui == "".join(f"<{writer}:{count}>" for writer, count in enumerate(counts))
        assert store.verify() == {"ok": True, "problems": [], "versions": 1 + sum(counts)}
    assert reasons <= {"store_unavailable", "outcome_unknown", "store_busy"}
    # A pooler holds new calls until its server is back, so only those under way can fail.
    assert is_pooled or "store_unavailable" in reasons


def test_sslmode_is_honoured(cluster, tmp_path, monkeypatch):
    def certificate(name, *options):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt", "-subj", f"/CN={name}"]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *options]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / f"{name}.crt"

    def is_encrypted(mode, root=None, host="127.0.0.1"):
        url = cluster.url.replace("127.0.0.1", host) + f"?application_name=probe{time.time_ns()}"
        with AppStore(f"{url}&sslmode={mode}" + (f"&sslrootcert={root}" if root else "")):
            sql = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) "
            sql += f"WHERE application_name = '{url.partition('=')[2]}'"
            return psql(cluster.url, sql) == "t"

    monkeypatch.setenv("HOME", str(tmp_path))
    assert not is_encrypted("prefer")
    refusal("store_unavailable", is_encrypted, "require")
    ours, other = certificate("ours"), certificate("other")
    extensions = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"]
    certificate("server", "-CA", "ours.crt", "-CAkey", "ours.key", *extensions)
    for name in ["server.crt", "server.key"]:
        cluster.write(f"data/{name}", (tmp_path / name).read_text())
    cluster.configure("ssl = on")
    cluster.control("restart")
    assert [is_encrypted(mode) for mode in ["disable", "prefer", "require"]] == [False, True, True]
    assert is_encrypted("verify-ca", ours)
    assert is_encrypted("verify-full", ours, "localhost")
    for mode, root in [
        ("verify-full", ours),
        ("verify-ca", other),
        ("require", other),
        ("verify-full", "system"),
    ]:
        assert "certificate" in str(refusal("store_unavailable", is_encrypted, mode, root))
    for mode in ["verify-full", "yes"]:
        refusal("invalid_input", is_encrypted, mode)


@pytest.mark.parametrize(
    "hosts",
    ["127.0.0.1:{port}/postgres?host={absent}", "/postgres?host={absent}&hostaddr=127.0.0.1&port={port}"],
)
def test_a_socket_in_the_url_leaves_tls_on_for_the_other_hosts(cluster, hosts):
    url = f"postgresql://tester:{PASSWORD}@{hosts}&sslmode=require"
    url = url.format(port=cluster.port, absent=cluster.folder / "absent")
    assert "does not support TLS" in str(refusal("store_unavailable", AppStore, url))


def test_a_socket_needs_no_tls(cluster):
    cluster.configure(f"unix_socket_directories = '{cluster.folder}'")
    cluster.control("restart")
    with AppStore(f"{cluster.url}?host={cluster.folder}&sslmode=require&application_name=local"):
        sql = "SELECT client_addr IS NULL FROM pg_stat_activity WHERE application_name = 'local'"
        assert psql(cluster.url, sql) == "t"


def test_an_escaped_sslmode_is_honoured(cluster):
    refusal("store_unavailable", AppStore, f"{cluster.url}?ssl%6Dode=require")


def test_no_password_is_ever_shown(postgres):
    assert PASSWORD not in repr(AppStore(postgres))
    wrong = [
        postgres.replace(PASSWORD, PASSWORD + "x"),
        postgres.replace("/postgres?", "/absent?"),
        postgres.replace(PASSWORD, f"x@{PASSWORD}"),
        postgres.replace("postgresql:", "mysql:"),
        postgres.replace("@127.0.0.1:", "@127.0.0.1:x"),
        postgres.replace(f":{PASSWORD}", "") + f"&password={PASSWORD}x",
        f"{postgres}&unknown=1",
        f"host=127.0.0.1 password={PASSWORD}",
    ]
    for arguments in [*(["verify", "--store", url] for url in wrong), ["verify", postgres], ["--help"]]:
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
        assert (done.returncode == 0) == (arguments == ["--help"])
        assert PASSWORD not in done.stdout + done.stderr


def test_the_tables_sit_beside_others(postgres):
    psql(postgres, "CREATE TABLE apps (name text); INSERT INTO apps VALUES ('theirs')")
    AppStore(postgres).save_app("a", ui="x")
    assert psql(postgres, "SELECT name FROM apps") == "theirs"
