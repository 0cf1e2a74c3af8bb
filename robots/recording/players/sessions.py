"""What one player did on one connection, and what it had been told at each moment."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")


class Form(Enum):
    MESSAGE = auto()
    HTTP = auto()
    # Opening the connection. Its body holds the query, headers and auth.
    CONNECT = auto()
    # A stream that does not last for the whole session.
    START = auto()
    STOP = auto()
    # One send of a stream or a heartbeat.
    BEAT = auto()


class Kind(NamedTuple):
    """Steps that one row can stand for. A message has a variant for each of its uses."""

    form: Form
    name: str
    variant: int = 0


class Origin(NamedTuple):
    """Where a robot can get a value: "reply" or "response" of a Kind, or a "push", "draw" or "copy"."""

    role: str
    of: Kind | str


class Received(NamedTuple):
    # Its place among all the events of its session.
    order: float
    time: float
    body: Any


@dataclass(slots=True, eq=False)
class Step:
    session: "Session"
    order: int
    time: float
    kind: Kind
    body: Any
    # When its reply came, or else when it was sent.
    done: float
    reply: Received | None = None
    error: Any = None
    # The headers of an HTTP response.
    response: Any = None
    before: "Step | None" = None
    after: "Step | None" = None

    @property
    def ends_at(self) -> float:
        """The order up to which pushes came after this step, and before any other."""
        return self.after.order if self.after else float("inf")


@dataclass(eq=False)
class Session:
    opened: float
    ended: float
    has_start: bool
    # The player closed it, and all of it was read.
    has_end: bool
    steps: list[Step] = field(default_factory=list)
    # Samples of its streams and heartbeats.
    beats: list[Step] = field(default_factory=list)
    received: dict[Origin, list[Received]] = field(default_factory=dict)

    def latest(self, origin: Origin, before: float) -> Received | None:
        place = self.count(origin, before)
        return self.received[origin][place - 1] if place else None

    def count(self, origin: Origin, before: float) -> int:
        return bisect_left(self.received.get(origin, []), before, key=lambda each: each.order)

    def between(self, origin: Origin, start: float, end: float) -> Received | None:
        found = self.latest(origin, end)
        return found if found and found.order > start else None

    def pushes_between(self, start: float, end: float) -> Iterator[tuple[str, Received]]:
        for origin in self.received:
            if origin.role == "push" and (found := self.between(origin, start, end)):
                yield str(origin.of), found


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, from all parts of the sequence."""
    if len(items) <= most:
        return list(items)
    return [items[index * len(items) // most] for index in range(most)]
