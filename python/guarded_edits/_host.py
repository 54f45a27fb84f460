"""Calls the core's methods by name, and lets the core call back."""

import json
from collections.abc import Callable
from typing import Any

from . import _native

# The core writes no spaces around its JSON, so json.loads' search for them can be skipped.
_decode = json.JSONDecoder().raw_decode


def call(method: str, *arguments: object) -> Any:
    """Run one of the methods in the core's host/methods. Return its data, or the handle of the object that it makes."""
    result = _native.call(method, *arguments)
    return _decode(result)[0] if isinstance(result, str) else result


def callback(function: Callable[..., object]) -> _native.Handle:
    """Wrap a function of JSON values, which may only raise what is to end the program."""
    return _native.callback(lambda question: json.dumps(function(*json.loads(question))))
