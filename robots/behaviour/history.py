"""A robot's last messages, for error examples. Every message passes here, so secrets are learned here too."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.values import as_text, dig
from robots.system import secrets
from robots.wire.message import plain

# What an error example shows of the traffic before it.
RECENT_MESSAGES = 6
# Searching every message for secrets would cost more than reading it.
SAMPLES_OF_A_NAME = 20
_MAX_NAMES = 10_000
# More than this, and the keys are ids.
_MAX_KEYS = 8

# A direction, a name and a body.
Entry = tuple[str, str, Any]


class SecretSampler:
    """Finds out where each of a process's messages holds secrets, by searching its first ones whole."""

    __slots__ = ("_found_under", "_samples", "keys")

    def __init__(self) -> None:
        # By direction and name, once it is sampled: the keys of the body to search. Mostly there are none.
        self.keys: dict[str, dict[str, tuple[Any, ...]]] = {"sent": {}, "reply": {}, "push": {}}
        self._samples: Counter[tuple[str, str]] = Counter()
        # None for a body that is no mapping, which is always searched whole.
        self._found_under: dict[tuple[str, str], set[Any] | None] = {}

    def search(self, direction: str, name: str, body: Any, is_sample: bool, is_login: bool) -> None:
        body, kind = plain(body), (direction, name)
        if isinstance(body, dict):
            found: set[Any] | None = {key for key, item in body.items() if secrets.learn_from(item, str(key))}
        else:
            is_login = is_login and direction != "sent"
            found = None if secrets.learn_from_message(str(name), body, is_login) else set()
        if kind not in self._samples and len(self._samples) >= _MAX_NAMES:
            return
        self._samples[kind] += is_sample
        known = self._found_under.get(kind, set())
        keys = None if found is None or known is None or len(known) > _MAX_KEYS else known | found
        self._found_under[kind] = keys
        if keys is None:
            self.keys[direction].pop(name, None)
        elif self._samples[kind] >= SAMPLES_OF_A_NAME:
            self.keys[direction][name] = tuple(keys)


class History:
    __slots__ = ("_entries", "_keys", "_lifecycle", "_sampler")

    def __init__(self, sampler: SecretSampler, lifecycle: Lifecycle) -> None:
        self._entries: deque[Entry] = deque(maxlen=RECENT_MESSAGES)
        self._sampler = sampler
        self._keys = sampler.keys
        self._lifecycle = lifecycle

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)
        keys = self._keys[entry[0]].get(entry[1])
        if keys is None or not self._lifecycle.online:
            is_online = self._lifecycle.online
            self._sampler.search(entry[0], entry[1], entry[2], is_sample=is_online, is_login=not is_online)
        elif keys:
            body = entry[2]
            for key in keys:
                secret = body.get(key) if type(body) is dict else plain(dig(body, [str(key)]))
                secrets.learn_from(secret, str(key))

    def learn_secrets(self) -> None:
        """Before text about these messages is kept: one may hold a secret where its samples had none."""
        for direction, name, body in self._entries:
            self._sampler.search(direction, name, body, is_sample=False, is_login=False)


def describe_message(direction: str, name: str, body: Any) -> str:
    """Not masked yet."""
    body = plain(body)
    try:
        text = "" if body is None else repr(body) if isinstance(body, bytes) else as_text(body)
    except (TypeError, ValueError, RecursionError):
        text = secrets.abridge(body)
    return f"{direction} {name} {text}".rstrip()
