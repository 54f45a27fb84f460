"""What the adapters for sandboxes share."""

import asyncio
import posixpath
import shlex
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

Result = TypeVar("Result")

_MOST_AT_ONCE = 16


def in_folder(folder: str, command: str) -> str:
    return f"cd {shlex.quote(posixpath.join('.', folder))} && {command}"


async def each(transfer: Callable[[str], Awaitable[Result]], paths: Iterable[str]) -> list[Result]:
    """Transfers files side by side. It fails only once all have ended, so that none lands after a rollback."""
    slots = asyncio.Semaphore(_MOST_AT_ONCE)

    async def one(path: str) -> Result:
        async with slots:
            return await transfer(path)

    tasks = [asyncio.ensure_future(one(path)) for path in paths]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]
