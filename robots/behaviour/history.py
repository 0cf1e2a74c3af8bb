"""A robot's last messages, for error examples. Every message passes here, so secrets are learned here too."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from math import inf
from typing import Any

from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.values import as_text, dig
from robots.system import secrets
from robots.wire.message import plain

# What an error example shows of the traffic before it.
RECENT_MESSAGES = 6
_REPEATS_KEPT = 2
# Searching every message for secrets would cost more than reading it.
SAMPLES_OF_A_NAME = 20
_MAX_NAMES = 10_000
# More than this, and the keys are ids.
_MAX_KEYS = 8
# Its bit must fit in a C int.
_MAX_SIZE = 30

# A direction, a name and a body.
Entry = tuple[str, str, Any]


class Shape:
    """Where the messages of one name and direction hold secrets, as far as their samples show."""

    __slots__ = ("keys", "samples_left", "sizes")

    def __init__(self) -> None:
        self.samples_left: float = SAMPLES_OF_A_NAME
        # Those of the body to search. Mostly there are none.
        self.keys: tuple[Any, ...] = ()
        # A bit for each number of keys that was seen. A body with another number has a new field.
        self.sizes = 0

    def search(self, entry: Entry, is_login: bool) -> None:
        direction, name, body = entry[0], entry[1], plain(entry[2])
        if isinstance(body, dict):
            self.sizes |= 1 << min(len(body), _MAX_SIZE)
            found = [key for key, item in body.items() if secrets.learn_from(item, str(key))]
            if found and len(self.keys) <= _MAX_KEYS:
                self.keys = tuple({*self.keys, *found})
            has_no_place = len(self.keys) > _MAX_KEYS
        else:
            has_no_place = secrets.learn_from(body)
        if direction != "sent" and (is_login or secrets.is_secret_name(name)):
            has_no_place |= secrets.learn_unnamed(body) and not is_login
        if has_no_place:
            self.samples_left = inf
        elif self.samples_left and not is_login:
            self.samples_left -= 1


# For all robots of a process: by direction, and then by name.
Shapes = dict[str, dict[str, Shape]]
DIRECTIONS = ("sent", "reply", "push")


class History:
    __slots__ = ("_entries", "_last_secret", "_lifecycle", "_repeated", "_shapes")

    def __init__(self, shapes: Shapes, lifecycle: Lifecycle) -> None:
        self._entries: deque[Entry] = deque(maxlen=RECENT_MESSAGES)
        self._shapes = shapes
        self._lifecycle = lifecycle
        # Many games want the robot's token in every request.
        self._last_secret: Any = None
        # How many of the last entries are of a stream or a rhythm.
        self._repeated = 0

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)
        self._repeated = 0
        self._learn(entry)

    def append_repeated(self, entry: Entry) -> None:
        """For a stream or a rhythm. A few stand for all, or they would push out what led to an error."""
        if self._repeated < _REPEATS_KEPT:
            self._repeated += 1
            self._entries.append(entry)
        self._learn(entry)

    def _learn(self, entry: Entry) -> None:
        by_name = self._shapes[entry[0]]
        shape, body = by_name.get(entry[1]), entry[2]
        if (
            shape is None
            or shape.samples_left
            or not self._lifecycle.online
            or (type(body) is dict and not shape.sizes >> min(len(body), _MAX_SIZE) & 1)
        ):
            self._search(entry, not self._lifecycle.online)
            return
        for key in shape.keys:
            secret = body.get(key) if type(body) is dict else plain(dig(body, [str(key)]))
            if secret != self._last_secret:
                self._last_secret = secret
                secrets.learn_from(secret, str(key))

    def learn_secrets(self) -> None:
        """Before text about these messages is kept: one may hold a secret where its samples had none."""
        for entry in self._entries:
            self._search(entry, False)

    def _search(self, entry: Entry, is_login: bool) -> None:
        by_name = self._shapes[entry[0]]
        shape = by_name.get(entry[1]) or Shape()
        if len(by_name) < _MAX_NAMES:
            by_name[entry[1]] = shape
        shape.search(entry, is_login)


def describe_message(direction: str, name: str, body: Any) -> str:
    """Not masked yet."""
    body = plain(body)
    try:
        text = "" if body is None else repr(body) if isinstance(body, bytes) else as_text(body)
    except (TypeError, ValueError, RecursionError):
        text = secrets.abridge(body)
    return f"{direction} {name} {text}".rstrip()
