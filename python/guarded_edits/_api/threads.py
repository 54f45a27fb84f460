"""Threads for awaited calls."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

# One for each loop, as the default executor is, so that a forked child gets threads of its own.
_WRITERS: WeakKeyDictionary[asyncio.AbstractEventLoop, ThreadPoolExecutor] = WeakKeyDictionary()


async def off_the_loop(call: Callable[[], object], writes: bool) -> object:
    """A write may wait for a lock, so it stays out of the executor that reads and other code share."""
    loop = asyncio.get_running_loop()
    if writes and loop not in _WRITERS:
        _WRITERS[loop] = ThreadPoolExecutor(16, "guarded-edits")
    return await loop.run_in_executor(
        _WRITERS[loop] if writes else None, contextvars.copy_context().run, call
    )
