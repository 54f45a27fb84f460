"""Stands between a store and its server on loopback: it counts round trips, delays them, or cuts one."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable
from typing import Literal
from urllib.parse import urlsplit


class Proxy:
    def __init__(self, url: str, latency: float = 0) -> None:
        """`latency` is the seconds that it adds to a round trip."""
        self._port, self._latency = urlsplit(url).port or 0, latency
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self.url = url.replace(f":{self._port}/", f":{self.port}/")
        self.at_commit: Literal["lose the commit", "lose the reply"] | Callable[[], object] | None = None
        # Some bytes, which request that holds them is meant, and what to do before it passes.
        self.at_request: tuple[bytes, int, Callable[[], object]] | None = None
        self.round_trips = 0
        self._is_answered = True
        _start(self._accept)

    def _accept(self) -> None:
        while True:
            client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
            muted = threading.Event()
            for source, target in [(client, server), (server, client)]:
                target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                line: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                _start(self._read, source, line, muted, source is client)
                _start(_deliver, line, source, target)

    def _read(
        self,
        source: socket.socket,
        line: "queue.SimpleQueue[tuple[float, bytes]]",
        muted: threading.Event,
        is_request: bool,
    ) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if muted.is_set() and not is_request:
                    if b"COMMIT\0" in data:
                        break
                    continue
                self.round_trips += is_request and self._is_answered
                self._is_answered = not is_request
                if is_request and self.at_request and self.at_request[0] in data:
                    mark, count, then = self.at_request
                    self.at_request = (mark, count - 1, then) if count > 1 else None
                    if count == 1:
                        then()
                if is_request and b"COMMIT\0" in data and self.at_commit:
                    action, self.at_commit = self.at_commit, None
                    if action == "lose the commit":
                        break
                    muted.set() if action == "lose the reply" else action()
                line.put((time.perf_counter() + self._latency / 2, data))
        line.put((0, b""))


def _deliver(
    line: "queue.SimpleQueue[tuple[float, bytes]]", source: socket.socket, target: socket.socket
) -> None:
    with contextlib.suppress(OSError):
        for due, data in iter(line.get, (0, b"")):
            time.sleep(max(0, due - time.perf_counter()))
            target.sendall(data)
    for end in (source, target):
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def _start(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
