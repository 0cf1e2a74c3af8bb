"""Orders to a battle service and its notices back, the same in-process as over a worker's pipes.

A service answers in order. An order with a `ticket` gets one `Answer`, after the pushes that it caused.
"""

from msgspec import Raw, Struct

from server_stub.rules.battle import Body


class Open(Struct, tag=True):
    key: str
    ticket: int
    mode: str
    setup: Body


class Command(Struct, tag=True):
    key: str
    ticket: int
    side: int
    name: str
    body: Body


class Snapshot(Struct, tag=True):
    key: str
    ticket: int
    side: int


class Forfeit(Struct, tag=True):
    key: str
    side: int
    reason: str


class Answer(Struct, tag=True):
    key: str
    ticket: int
    body: Body = {}
    code: str | None = None
    message: str = ""
    # The command ended the battle, so `Ended` comes next.
    final: bool = False


class Pushed(Struct, tag=True):
    """Each push is its name, its side (None for both) and its body, encoded once for all who get it."""

    key: str
    pushes: list[tuple[str, int | None, Raw]]


class Ended(Struct, tag=True):
    key: str
    winner: int | None
    reason: str
    void: bool
    duration_s: float = 0.0


class Ticked(Struct, tag=True):
    """Timers run since the last such notice, and how many of them ran a whole tick late."""

    ticks: int
    late: int


Order = Open | Command | Snapshot | Forfeit
Notice = Answer | Pushed | Ended | Ticked
