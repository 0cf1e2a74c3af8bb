"""What carries a connection's bytes or datagrams."""

from math import inf
from typing import Protocol


class Stamped(Protocol):
    sent_at: float


class Receiver:
    __slots__ = ()

    def on_data(self, data: bytes, now: float) -> None:
        """One read or one datagram, with the time at which it was read."""
        raise NotImplementedError

    def on_end(self, reason: str) -> None:
        raise NotImplementedError


class Transport:
    """It never blocks. A transport with timers of its own, as for resending, gets them from its exchange."""

    __slots__ = ("receiver",)

    def start(self, receiver: Receiver) -> None:
        # None once it is closed, so that a closed connection is freed at once.
        self.receiver: Receiver | None = receiver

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
        self.receiver = None
