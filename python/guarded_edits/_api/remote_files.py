"""Answers the core's questions about remote files, from the user's `files` object."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import operator
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from typing import Any

from .threads import CALLERS_LOOP, background_loop, running_loop

_TIMEOUTS = (TimeoutError, asyncio.TimeoutError, concurrent.futures.TimeoutError, subprocess.TimeoutExpired)


def _encoded(data: bytes) -> str:
    return b64encode(data).decode()


# How each method's result goes to the core.
_RESULTS: dict[str, Callable[[Any], object]] = {
    "read": lambda files: [None if file is None else _encoded(file) for file in files],
    "write": lambda _: None,
    "remove": lambda _: None,
    "list": lambda files: [(path, operator.index(size)) for path, size in files],
    "run": lambda result: (operator.index(result[0]), _encoded(result[1])),
}


class RemoteFiles:
    def __init__(self, files: object) -> None:
        self._files, self._loop = files, running_loop()

    def methods(self) -> dict[str, object]:
        root = getattr(self._files, "root", None)
        has = {name: callable(getattr(self._files, name, None)) for name in _RESULTS}
        is_unlimited = getattr(self._files, "takes_long_commands", None) is True
        return {**has, "takes_long_commands": is_unlimited, "root": root if isinstance(root, str) else None}

    def __call__(self, method: str, argument: Any, _purpose: str) -> dict[str, object]:
        if method == "write":
            argument = {path: b64decode(data) for path, data in argument}
        try:
            result = getattr(self._files, method)(argument)
            return {
                "value": _RESULTS[method](self._awaited(result) if inspect.isawaitable(result) else result)
            }
        except Exception as error:
            message = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
            return {"timeout" if isinstance(error, _TIMEOUTS) else "error": message}

    def _awaited(self, result: Awaitable[object]) -> object:
        """A client is often bound to a loop, so all calls stay on one for as long as it runs."""
        loops = (loop for loop in (self._loop, CALLERS_LOOP.get(None)) if loop and loop.is_running())
        loop = self._loop = next(loops, None) or background_loop()
        if loop is running_loop():
            if inspect.iscoroutine(result):
                result.close()
            raise RuntimeError(
                "it is async, and this call would block its event loop. "
                "Use `await toolbox.areply(...)` or `await asyncio.to_thread(workspace.method, ...)`"
            )

        async def wait() -> object:
            return await result

        future = asyncio.run_coroutine_threadsafe(wait(), loop)
        try:
            while not future.done() and loop.is_running():
                concurrent.futures.wait([future], timeout=0.1)
            if future.cancelled() or not future.done():
                raise TimeoutError("its event loop stopped it")
            return future.result()
        finally:
            with contextlib.suppress(RuntimeError):
                future.cancel()
