"""What carries a connection's bytes or datagrams."""

from collections.abc import Callable
from math import inf
from typing import Protocol


class Stamped(Protocol):
    sent_at: float


class Transport:
    """It never blocks. A transport with timers of its own, as for resending, gets them from its exchange."""

    __slots__ = ("is_open", "on_data", "on_end")

    def start(self, on_data: Callable[[bytes, float], None], on_end: Callable[[str], None]) -> None:
        """`on_data` gets each read with its time. `on_end` gets the reason why no more will come."""
        self.is_open = True
        self.on_data = on_data
        self.on_end = on_end

    def write(self, data: bytes, stamped: Stamped | None) -> None:
        """The data may wait for `flush`. `stamped` is given the time at which it leaves."""
        raise NotImplementedError

    def flush(self) -> None:
        pass

    def next_timer(self) -> float:
        return inf

    def on_timer(self, now: float) -> None:
        pass

    def close(self, abrupt: bool) -> None:
        self.is_open = False
        # Without this cycle, a closed connection is freed at once.
        del self.on_data, self.on_end
