"""Runs a command beside a throwaway PostgreSQL cluster on loopback.

The command finds it in GUARDED_EDITS_TEST_POSTGRES. Without PostgreSQL's programs the command runs
all the same, and its PostgreSQL tests are skipped; in CI that is an error.
"""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PASSWORD = "s3cret-word"
_ON_PATH = shutil.which("initdb")
_FOUND = [_ON_PATH] if _ON_PATH else sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
PROGRAMS = Path(_FOUND[-1]).resolve().parent if _FOUND else None


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.own(folder)
        self.write("password", PASSWORD)
        self.run(
            "initdb", "-D", "data", "-U", "tester", "--pwfile=password", "-A", "scram-sha-256", "--no-sync"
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
def cluster() -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="guarded-edits-") as folder:
        made = Cluster(Path(folder))
        made.control("start")
        try:
            yield made
        finally:
            made.control("stop", "immediate")


def main() -> int:
    if PROGRAMS is None:
        print("PostgreSQL's server is not installed, so whatever needs it is skipped.", file=sys.stderr)
        return 1 if os.environ.get("CI") else subprocess.call(sys.argv[1:])
    with cluster() as running:
        return subprocess.call(sys.argv[1:], env={**os.environ, "GUARDED_EDITS_TEST_POSTGRES": running.url})


if __name__ == "__main__":
    sys.exit(main())
