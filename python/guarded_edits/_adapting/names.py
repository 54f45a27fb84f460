"""Infers a conversation's name from its messages, where a framework gives it none."""

import hashlib
import json
import threading
from collections.abc import Iterable, Sequence

from .._api.tool_call import Origin

_MOST_CALLS = 10_000
# Each recent call's conversation, which so keeps its name in this process when its first messages are trimmed.
_NAMES: dict[str, str] = {}
_LOCK = threading.Lock()


def name_of(prompt: object, call_id: str) -> str:
    """Some providers number their calls, so an id alone would not tell two users apart."""
    return hashlib.sha256(json.dumps([prompt, call_id], sort_keys=True, default=str).encode()).hexdigest()[
        :32
    ]


def inferred(prompt: object, earlier: Sequence[str], first_in_turn: str) -> Origin:
    """Takes the user's first message, and the ids of the calls in earlier turns and of the first in this one."""
    with _LOCK:
        known = _NAMES.get(name_of(prompt, earlier[-1])) if earlier else None
        name = known or name_of(prompt, earlier[0] if earlier else first_in_turn)
        _NAMES[name_of(prompt, first_in_turn)] = name
        if len(_NAMES) > _MOST_CALLS:
            del _NAMES[next(iter(_NAMES))]
    return {"conversation": name, "is_inferred": True, "may_be_renamed": bool(earlier) and not known}


def recent(calls: Iterable[str | None]) -> list[str]:
    """The ids by which the core notices that a conversation was rewound. If it was not, the last ones are enough."""
    return [call for call in calls if call][-1000:]
