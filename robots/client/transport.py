"""What carries a connection's bytes or datagrams."""

from typing import Protocol

from robots.client.errors import RowError


class Stamped(Protocol):
    sent_at: float


class Receiver:
    __slots__ = ()

    def on_data(self, data: bytes, now: float) -> None:
        """One read or one frame, with the time at which it was read."""
        raise NotImplementedError

    def on_heard(self, now: float) -> None:
        """The server's first datagram came, or one that a layer took. Any frames in it follow."""
        raise NotImplementedError

    def on_unreadable(self, reason: str, now: float) -> None:
        """A datagram was refused. The connection goes on."""
        raise NotImplementedError

    def on_end(self, reason: str) -> None:
        """The server closed the connection, or the network broke it."""
        raise NotImplementedError

    def on_fault(self, kind: type[RowError], reason: str) -> None:
        """The transport cannot go on, and that is an error whatever the robot is doing."""
        raise NotImplementedError


class Transport:
    """It never blocks. One that has timers, as for resending, keeps an `Alarm` of its own."""

    __slots__ = ("received_bytes", "receiver", "sent_bytes")

    def start(self, receiver: Receiver) -> None:
        # None once it is closed, so that a closed connection is freed at once.
        self.receiver: Receiver | None = receiver
        # All that went through the socket, without the headers of IP, TCP and UDP.
        self.sent_bytes = self.received_bytes = 0

    def open(self) -> None:
        """Begin its own handshake, if it has one."""

    def is_ready(self) -> bool:
        """Whether that handshake is done."""
        return True

    def end_handshake(self) -> None:
        """The connection's `handshake` path has run."""

    def is_proven(self) -> bool:
        """Whether a server is known to be at the other end. Opening a UDP socket does not show that."""
        return True

    def has_other_address(self) -> bool:
        """Whether no server has answered at this address, and its name has more."""
        return False

    def read_ahead(self) -> None:
        """Read and stamp what has arrived, so that it cannot pass for the answer to what is sent next."""

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        """The frame of the message `name`. It may wait for `flush`; `stamped` is told when it leaves."""
        raise NotImplementedError

    def flush(self) -> None:
        pass

    def close(self, abrupt: bool) -> None:
        self.receiver = None
