"""What can stand in a history, numbered once for all robots of a process."""

from __future__ import annotations

from math import inf
from typing import Any

from robots.behaviour.body_copies import copy_of
from robots.system import secrets
from robots.wire.message import plain

# Each of these has a body or a text.
SENT, REPLY, PUSH, CONNECT, HTTP, FAILED = "sent", "reply", "push", "connect", "http", "FAILED"
# These have none. STREAMED stands for a count of messages.
STATE, ROW, STREAMED = "state", "row", "streamed"
MESSAGE_KINDS = (SENT, REPLY, PUSH)
KINDS_WITH_BODY = (*MESSAGE_KINDS, CONNECT, HTTP, FAILED)
_KINDS = (*KINDS_WITH_BODY, STATE, ROW, STREAMED)

# Searching every message for secrets would cost more than reading it.
SAMPLES_OF_A_NAME = 20
# Of each kind that a server or a script can name freely.
_MAX_NAMES = 10_000
# A number must fit in 16 bits.
_MAX_TYPES = 65_000
_OTHER = "(other)"
# More than this, and the keys are ids.
_MAX_KEYS = 8
# Its bit must fit in a C int.
_MAX_SIZE = 30


class FixedMessage:
    """What a row sends, if its name and body are known at load."""

    __slots__ = ("body", "copy", "name")

    def __init__(self, name: str, body: Any) -> None:
        self.name = name
        self.body = body
        self.copy = copy_of(body, 0)


class EventType:
    """One kind and name. For a message, also where it holds secrets, as far as its samples show."""

    __slots__ = ("fixed_copy", "keys", "kind", "name", "number", "samples_left", "sizes")

    def __init__(self, number: int, kind: str, name: Any, fixed_copy: Any = None) -> None:
        self.number = number
        # If every message of this type has the same body, that is kept here, and by no robot.
        self.fixed_copy = fixed_copy
        self.kind = kind
        self.name = name
        self.samples_left: float = inf if name is _OTHER else SAMPLES_OF_A_NAME
        # Those of the body to search. Mostly there are none.
        self.keys: tuple[Any, ...] = ()
        # A bit for each number of keys that was seen. A body with another number has a new field.
        self.sizes = 0

    def is_known(self, body: Any) -> bool:
        """Whether only its `keys` can hold secrets."""
        return not self.samples_left and (
            type(body) is not dict or self.sizes >> min(len(body), _MAX_SIZE) & 1 == 1
        )

    def search(self, name: str, body: Any, is_login: bool) -> None:
        body = plain(body)
        if isinstance(body, dict):
            self.sizes |= 1 << min(len(body), _MAX_SIZE)
            found = [key for key, item in body.items() if secrets.learn_from(item, str(key))]
            if found and len(self.keys) <= _MAX_KEYS:
                self.keys = tuple({*self.keys, *found})
            has_no_place = len(self.keys) > _MAX_KEYS
        else:
            has_no_place = secrets.learn_from(body)
        if self.kind != SENT and (is_login or secrets.is_secret_name(name)):
            has_no_place |= secrets.learn_unnamed(body) and not is_login
        if has_no_place:
            self.samples_left = inf
        elif self.samples_left and not is_login:
            self.samples_left -= 1


class EventTypes:
    __slots__ = ("_by_kind", "_fixed", "_rows", "by_number")

    def __init__(self) -> None:
        self.by_number: list[EventType] = []
        self._by_kind: dict[str, dict[Any, EventType]] = {kind: {} for kind in _KINDS}
        self._fixed: dict[FixedMessage, EventType] = {}
        self._rows = self._by_kind[ROW]
        for kind in _KINDS:
            self._add(kind, _OTHER)

    def of(self, kind: str, name: Any) -> EventType:
        by_name = self._by_kind[kind]
        found = by_name.get(name)
        if found is not None:
            return found
        if len(self.by_number) >= _MAX_TYPES or (len(by_name) >= _MAX_NAMES and kind in KINDS_WITH_BODY):
            return by_name[_OTHER]
        return self._add(kind, name)

    def of_row(self, id: str) -> EventType:
        found = self._rows.get(id)
        return found if found is not None else self.of(ROW, id)

    def of_fixed(self, message: FixedMessage) -> EventType | None:
        """None if there is no number left for it."""
        found = self._fixed.get(message)
        if found is None and len(self.by_number) < _MAX_TYPES:
            found = self._fixed[message] = EventType(len(self.by_number), SENT, message.name, message.copy)
            self.by_number.append(found)
            found.search(message.name, message.body, False)
        return found

    def _add(self, kind: str, name: Any) -> EventType:
        added = EventType(len(self.by_number), kind, name)
        self._by_kind[kind][name] = added
        self.by_number.append(added)
        return added
