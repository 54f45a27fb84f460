"""Threads for awaited calls, and the loops on which they call back."""

import asyncio
import contextvars
import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")

CALLERS_LOOP: contextvars.ContextVar[asyncio.AbstractEventLoop] = contextvars.ContextVar("CALLERS_LOOP")
# Two for each loop, so that a forked child gets threads of its own.
_POOLS: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[bool, ThreadPoolExecutor]] = WeakKeyDictionary()


async def off_the_loop(call: Callable[[], Result], may_wait: bool) -> Result:
    """A call that may wait for a lock holds up no read. Neither uses the default executor, which a callback may need."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    pools = _POOLS.setdefault(loop, {})
    if may_wait not in pools:
        pools[may_wait] = ThreadPoolExecutor(16, "guarded-edits")
    context.run(CALLERS_LOOP.set, loop)
    return await loop.run_in_executor(pools[may_wait], context.run, call)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def background_loop() -> asyncio.AbstractEventLoop:
    """For async callbacks in a program that has no loop."""
    return _loop_of(os.getpid())


@functools.cache
def _loop_of(_process: int) -> asyncio.AbstractEventLoop:
    loop, started = asyncio.new_event_loop(), threading.Event()
    loop.call_soon(started.set)
    threading.Thread(target=loop.run_forever, name="guarded-edits", daemon=True).start()
    started.wait()
    return loop
