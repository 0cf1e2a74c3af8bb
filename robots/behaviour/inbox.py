"""The pushes that a robot has read and no row has used yet."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Sequence
from typing import Any

import msgspec

from robots.behaviour.matching import matches

SINCE = ("path", "call", "login")
# Far above what a path leaves unread; past either, the oldest of the commonest push is dropped.
MAX_PUSHES = 1000
MAX_BYTES = 8 * 1024 * 1024
# Python may ask for any push since login. Keeping them all would cost megabytes a robot.
KEPT_FOR_PYTHON = 8


class Push(msgspec.Struct, gc=False):
    serial: int
    name: str
    body: Any
    read_at: float
    size: int
    error: Any = None


def check_since(since: str | None) -> None:
    if since is not None and since not in SINCE:
        raise ValueError(f'since is one of {", ".join(SINCE)}, not "{since}".')


class Inbox:
    __slots__ = ("_bytes", "_count", "_queues", "path_serial", "serial")

    def __init__(self) -> None:
        self._queues: dict[str, deque[Push]] = {}
        self._count = 0
        self._bytes = 0
        # Counts every push, so a copy of it marks a moment.
        self.serial = 0
        self.path_serial = 0

    def __len__(self) -> int:
        return self._count

    def begin_path(self, lasting: Container[str], newest: int) -> None:
        if self._count:
            self.forget(lasting, newest)
        self.path_serial = self.serial

    def add(self, name: str, body: Any, read_at: float, size: int, error: Any = None) -> None:
        self.serial += 1
        queue = self._queues.get(name)
        if queue is None:
            queue = self._queues[name] = deque()
        queue.append(Push(self.serial, name, body, read_at, size, error))
        self._count += 1
        self._bytes += size
        while self._count > MAX_PUSHES or (self._bytes > MAX_BYTES and self._count > 1):
            # A flood of one push must not wash out the rare one that a row is waiting for.
            self._remove(max(self._queues.values(), key=len), 0)

    def take(self, names: Sequence[str], where: Any, after: int) -> Push | None:
        """Remove and return the oldest matching push that came after the moment `after`."""
        oldest: tuple[Push, int] | None = None
        for name in names:
            for position, push in enumerate(self._queues.get(name, ())):
                if push.serial > after and (not where or matches(push.body, where)):
                    if oldest is None or push.serial < oldest[0].serial:
                        oldest = push, position
                    break
        if oldest is None:
            return None
        self._remove(self._queues[oldest[0].name], oldest[1])
        return oldest[0]

    def forget(self, but: Container[str] = (), newest: int = 0) -> None:
        """Drop all pushes, except those named in `but` and the `newest` of each other name."""
        for name, queue in list(self._queues.items()):
            while len(queue) > newest and name not in but:
                self._remove(queue, 0)

    def _remove(self, queue: deque[Push], position: int) -> None:
        push = queue[position]
        del queue[position]
        self._count -= 1
        self._bytes -= push.size
        if not queue:
            del self._queues[push.name]
