"""What a battle engine offers the battle service.

An engine does no I/O and reads no clock. Times are seconds since the battle began, passed in by the caller,
who may run them faster than the wall clock. Sides are 0 and 1.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

Body = dict[str, Any]


class Refused(Exception):
    """A command or set-up that the rules do not allow. Nothing has changed."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message or self.code


class Push(NamedTuple):
    """A message for one side's client, or for both when `side` is None. The body is plain JSON data."""

    name: str
    body: Body
    side: int | None = None


class Result(NamedTuple):
    """How a battle ended. With no winner it is a draw, unless it is `void` and counts for nobody."""

    winner: int | None
    reason: str
    void: bool = False

    def outcome(self, side: int) -> str:
        if self.void:
            return "void"
        if self.winner is None:
            return "draw"
        return "win" if self.winner == side else "loss"


class Battle(Protocol):
    @property
    def result(self) -> Result | None:
        """None while the battle runs."""

    @property
    def wake_s(self) -> float | None:
        """When `advance` next has work to do: 0 for a new battle, None for a finished one."""

    def advance(self, now_s: float) -> list[Push]:
        """Do everything that is due by `now_s`."""

    def command(self, side: int, name: str, body: Mapping[str, Any], now_s: float) -> list[Push]:
        """Carry out a client's command, whose body is untrusted, or raise `Refused`."""

    def forfeit(self, side: int, reason: str) -> list[Push]:
        """End the battle as a loss for `side`."""

    def snapshot(self, side: int) -> Body:
        """All that this side's client needs to draw the battle as it stands."""

    def dispose(self) -> None:
        """Break its reference cycles, so that it is freed at once and not in a pause for all battles.

        Only `result` may be read afterwards.
        """
