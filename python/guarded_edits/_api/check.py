"""Runs a workspace's `check` for the core, which takes a message and never an exception."""

import inspect
import threading
from collections.abc import Callable
from typing import TypeAlias

Check: TypeAlias = Callable[[str, str | None, str | None], str | None]


class Checker(threading.local):
    """What the check raised is kept for the thread that made the call."""

    raised: Exception | None = None

    def __init__(self, check: Check) -> None:
        self._check = check

    def __call__(self, path: str, old: str | None, new: str | None) -> str | None:
        try:
            verdict: object = self._check(path, old, new)
        except Exception as error:
            self.raised = error
            verdict = f"{type(error).__name__}: {error}"
        if inspect.iscoroutine(verdict):
            verdict.close()
        if verdict is None or isinstance(verdict, str):
            return verdict.encode(errors="backslashreplace").decode() if verdict else None
        return f"it must return a message or None, not a {type(verdict).__name__}."

    def explain(self, refusal: Exception) -> None:
        """Make what the check raised the refusal's cause."""
        refusal.__cause__, self.raised = self.raised, None
