"""Runs a command beside a throwaway PostgreSQL cluster on loopback.

The command finds it in GUARDED_EDITS_TEST_POSTGRES, and a PgBouncer in transaction mode before it in
GUARDED_EDITS_TEST_POOLER. Without those programs the command runs all the same, and its tests that need
them are skipped; in CI that is an error.
"""

import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

PASSWORD = "s3cret-word"
_ON_PATH = shutil.which("initdb")
_FOUND = [_ON_PATH] if _ON_PATH else sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
PROGRAMS = Path(_FOUND[-1]).resolve().parent if _FOUND else None
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _url(port: int) -> str:
    return f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"


class Cluster:
    def __init__(self, folder: Path, primary: "Cluster | None") -> None:
        self.folder, self.port = folder, _free_port()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self.url = _url(self.port)
        self.own(folder)
        if primary:
            self.run("pg_basebackup", "-D", "data", "-d", primary.url, "-R", "--checkpoint=fast", "--no-sync")
        else:
            self.write("password", PASSWORD)
            self.run(
                "initdb",
                "-D",
                "data",
                "-U",
                "tester",
                "--pwfile=password",
                "-A",
                "scram-sha-256",
                "--no-sync",
            )
        self.configure(
            f"port = {self.port}", "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"
        )

    def own(self, path: Path) -> None:
        if self.user:
            shutil.chown(path, self.user)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o600)
        self.own(self.folder / name)

    def configure(self, *settings: str) -> None:
        with (self.folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{setting}\n" for setting in settings)

    def run(self, program: str, *arguments: str) -> None:
        command = [f"{PROGRAMS}/{program}", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def control(self, action: str, mode: str = "fast") -> None:
        self.run("pg_ctl", action, "-D", str(self.folder / "data"), "-l", "log", "-m", mode, "--wait")


@contextlib.contextmanager
def cluster(primary: Cluster | None = None) -> Iterator[Cluster]:
    """With a `primary`, its synchronous standby."""
    with tempfile.TemporaryDirectory(prefix="guarded-edits-") as folder:
        made = Cluster(Path(folder), primary)
        made.control("start")
        try:
            if primary:
                primary.configure("synchronous_standby_names = '*'", "synchronous_commit = remote_apply")
                primary.control("reload")
                ask = ["psql", primary.url, "-XAtc", "SELECT sync_state FROM pg_stat_replication"]
                while subprocess.check_output(ask).strip() != b"sync":
                    time.sleep(0.01)
            yield made
        finally:
            if (made.folder / "data" / "postmaster.pid").exists():
                made.control("stop", "immediate")


class Pooler:
    def __init__(self, home: Cluster, settings: Iterable[str]) -> None:
        self._home, port = home, _free_port()
        self.url = _url(port)
        home.write("users", f'"tester" "{PASSWORD}"\n')
        self._settings = [
            *[
                "listen_addr = 127.0.0.1",
                f"listen_port = {port}",
                "unix_socket_dir =",
                "max_client_conn = 500",
            ],
            *["auth_type = scram-sha-256", "auth_file = users", "server_idle_timeout = 3"],
            # In turn, so that a client seldom gets the same connection twice.
            *["pool_mode = transaction", "server_round_robin = 1", *settings],
        ]
        self._configure(home)
        self.process = subprocess.Popen([f"{PGBOUNCER}", "-q", "pooler.ini"], cwd=home.folder, user=home.user)
        while self.process.poll() is None:
            with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                break

    def _configure(self, server: Cluster) -> None:
        place = f"host=127.0.0.1 port={server.port}"
        lines = ["[databases]", f"postgres = {place}", f"* = {place}", "[pgbouncer]", *self._settings, ""]
        self._home.write("pooler.ini", "\n".join(lines))

    def point_at(self, server: Cluster) -> None:
        self._configure(server)
        self.process.send_signal(signal.SIGHUP)


@contextlib.contextmanager
def pooler(server: Cluster, *settings: str) -> Iterator[Pooler]:
    made = Pooler(server, settings)
    with made.process:
        try:
            yield made
        finally:
            made.process.kill()


def main() -> int:
    if PROGRAMS is None:
        print("PostgreSQL's server is not installed, so whatever needs it is skipped.", file=sys.stderr)
        return 1 if os.environ.get("CI") else subprocess.call(sys.argv[1:])
    with cluster() as running, pooler(running) if PGBOUNCER else contextlib.nullcontext() as pool:
        urls = {
            "GUARDED_EDITS_TEST_POSTGRES": running.url,
            "GUARDED_EDITS_TEST_POOLER": pool.url if pool else "",
        }
        return subprocess.call(sys.argv[1:], env={**os.environ, **urls})


if __name__ == "__main__":
    sys.exit(main())
