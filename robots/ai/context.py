"""What a tick returns, and the state that one owner keeps between ticks."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from random import Random
from typing import Any, NamedTuple


class Status(Enum):
    """How a node ended its tick. Only SUCCESS is true."""

    SUCCESS = "success"
    FAILURE = "failure"
    RUNNING = "running"

    def __bool__(self) -> bool:
        return self is SUCCESS


SUCCESS: Status = Status.SUCCESS
FAILURE: Status = Status.FAILURE
RUNNING: Status = Status.RUNNING

# Times are sums of floats: ten ticks of 0.1 s must end a wait of 1 s.
TIME_TOLERANCE = 1e-9


class Context:
    """All that a node may read or change. Compiled nodes are shared and hold no state."""

    __slots__ = ("event", "memory", "now", "owner", "random", "slots")

    def __init__(self, owner: Any, random: Random, now: float = 0.0) -> None:
        self.owner = owner
        self.random = random
        self.now = now
        self.event: Any = None
        self.memory: dict[str, Any] = {}
        self.slots: dict[int, Any] = {}


Tick = Callable[[Context], Any]
Halt = Callable[[Context], None]


class Compiled(NamedTuple):
    """A node as closures. `halt` stops whatever runs beneath it, and is harmless when nothing does."""

    tick: Tick
    halt: Halt


def halt_nothing(context: Context) -> None:
    """The halt of a node that never runs for longer than a tick."""
