"""Threads for awaited calls."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")

# One for each loop, as the default executor is, so that a forked child gets threads of its own.
_WRITERS: WeakKeyDictionary[asyncio.AbstractEventLoop, ThreadPoolExecutor] = WeakKeyDictionary()


async def off_the_loop(call: Callable[[], Result], may_wait: bool) -> Result:
    """A call that may wait for a lock, or for another call, stays out of the executor that others share."""
    loop = asyncio.get_running_loop()
    if may_wait and loop not in _WRITERS:
        _WRITERS[loop] = ThreadPoolExecutor(16, "guarded-edits")
    return await loop.run_in_executor(
        _WRITERS[loop] if may_wait else None, contextvars.copy_context().run, call
    )
