"""The layer between a connection's frames and its datagrams, such as a studio's own reliable UDP.

It does no I/O and reads no clock: every hook is given the time, and what it sends is collected afterwards.
"""

import inspect
from collections.abc import Callable, Iterable
from math import inf
from typing import Any, ClassVar, TypeVar

from robots.wire.errors import EncodeError
from robots.wire.plugins import mark

# What fits an IPv4 packet.
MAX_DATAGRAM_BYTES = 65507

Frames = Iterable[bytes] | bytes | None


def too_large(datagram: bytes) -> EncodeError:
    return EncodeError(f"{len(datagram):,} bytes do not fit a datagram, which holds {MAX_DATAGRAM_BYTES:,}")


class Transport:
    """Carries frames over UDP. One instance is made for each connection. Override what you need."""

    sparring_plugin: ClassVar[tuple[str, str]]
    # False while the layer's own handshake goes on. Nothing is given to `send` until it is true.
    ready: bool = True
    # These are set as soon as `__init__` returns.
    robot: Any = None
    timer_at: float = inf
    _datagrams: list[bytes]
    _on_change: Callable[[], None] | None = None
    _attached_at = -inf

    def attach(
        self,
        robot: Any,
        datagrams: list[bytes],
        on_change: Callable[[], None] | None = None,
        now: float = -inf,
    ) -> None:
        self.robot = robot
        self._datagrams = datagrams
        self._on_change = on_change
        self._attached_at = now

    def detach(self) -> None:
        """So that a closed connection is freed at once."""
        self._on_change = None

    def opened(self, now: float) -> None:
        """Called once, before anything else."""

    def send(self, frame: bytes, name: str, now: float) -> None:
        """The robot sends the message `name`, which is encoded as `frame`."""
        self.send_datagram(frame)

    def receive(self, datagram: bytes, now: float) -> Frames:
        """The frames that this datagram completes. WireError refuses it, and Closed ends the connection."""
        return (datagram,)

    def on_timer(self, now: float) -> Frames:
        """The time given to `set_timer` has come. WireError gives the connection up."""
        return None

    def closing(self, now: float) -> None:
        """The robot is leaving: the place to say goodbye. Not called after a cut or the server's close."""

    def send_datagram(self, data: bytes) -> None:
        """It leaves when the hook returns."""
        if type(data) is not bytes:
            data = memoryview(data).tobytes()
        if len(data) > MAX_DATAGRAM_BYTES:
            raise too_large(data)
        self._datagrams.append(data)
        if self._on_change is not None:
            self._on_change()

    def set_timer(self, at: float) -> None:
        """Have `on_timer` called once. Of several times that are still to come, the earliest holds."""
        if at < self.timer_at:
            if at < self._attached_at:
                raise ValueError(f"set_timer takes a time, not a duration: write `now + {at:g}`")
            self.timer_at = at
            if self._on_change is not None:
                self._on_change()


_HOOKS = {
    "opened": ("now",),
    "send": ("frame", "name", "now"),
    "receive": ("datagram", "now"),
    "on_timer": ("now",),
    "closing": ("now",),
}

TransportClass = TypeVar("TransportClass", bound=type[Transport])


def transport(cls: TransportClass) -> TransportClass:
    """Offer a `Transport` subclass to scenarios: `class MyLayer` becomes `transport: my_layer`."""
    mark(cls, Transport)
    for name, parameters in _HOOKS.items():
        hook, title = getattr(cls, name), f"`{name}` of transport {cls.__name__}"
        is_lazy = inspect.isgeneratorfunction(hook) and name not in ("receive", "on_timer")
        if is_lazy or inspect.iscoroutinefunction(hook):
            raise TypeError(f"{title} would never run: write a plain method, without async or yield")
        try:
            inspect.signature(hook).bind(None, *parameters)
        except TypeError:
            raise TypeError(f"{title} must take (self, {', '.join(parameters)})") from None
    return cls
