"""The layer between a connection's frames and its datagrams, such as a studio's own reliable UDP.

It does no I/O and reads no clock: every hook is given the time, and what it sends is collected afterwards.
"""

from collections.abc import Iterable
from math import inf
from typing import Any, ClassVar, TypeVar

from robots.wire.plugins import mark


class Transport:
    """Carries frames over UDP. One instance is made for each connection. Override what you need."""

    sparring_plugin: ClassVar[tuple[str, str]]
    # False while the layer's own handshake goes on. Nothing is given to `send` until it is true.
    ready: bool = True
    # These are set as soon as `__init__` returns.
    robot: Any = None
    timer_at: float = inf
    _datagrams: list[bytes]

    def attach(self, robot: Any, datagrams: list[bytes]) -> None:
        self.robot = robot
        self._datagrams = datagrams

    def opened(self, now: float) -> None:
        """Called once, before anything else."""

    def send(self, frame: bytes, name: str, now: float) -> None:
        """The robot sends the message `name`, which is encoded as `frame`."""
        self.send_datagram(frame)

    def receive(self, datagram: bytes, now: float) -> Iterable[bytes] | None:
        """The frames that this datagram completes. WireError refuses it, and Closed ends the connection."""
        return (datagram,)

    def on_timer(self, now: float) -> None:
        """The time given to `set_timer` has come. WireError gives the connection up."""

    def closing(self, now: float) -> None:
        """The robot is leaving: the place to say goodbye. Not called when a connection is cut."""

    def send_datagram(self, data: bytes) -> None:
        """It leaves when the hook returns."""
        self._datagrams.append(data)

    def set_timer(self, at: float) -> None:
        """Have `on_timer` called once. Of several times that are still to come, the earliest holds."""
        if at < self.timer_at:
            self.timer_at = at


TransportClass = TypeVar("TransportClass", bound=type[Transport])


def transport(cls: TransportClass) -> TransportClass:
    """Offer a `Transport` subclass to scenarios: `class MyLayer` becomes `transport: my_layer`."""
    mark(cls, Transport)
    return cls
