"""Runs a layer, such as KCP or a `@transport` plug-in, between a connection and its UDP socket.

After every hook, the layer's datagrams are written and its timer is set.
"""

from math import inf
from time import perf_counter
from typing import Any

from robots.client.destination import Destination
from robots.client.errors import Disconnected, ScriptError
from robots.client.loop import Alarm
from robots.client.transport import Receiver, Stamped
from robots.client.udp import UdpTransport
from robots.metrics.recorder import Recorder
from robots.wire.errors import ChannelError, Closed, WireError
from robots.wire.kcp_layer import KcpLayer
from robots.wire.layers import Transport as Layer
from robots.wire.pipeline import plugin_fault


class LayeredTransport(UdpTransport):
    __slots__ = ("_alarm", "_datagrams", "_is_in_hook", "_is_peer_gone", "_upper", "layer")

    def __init__(self, destination: Destination, recorder: Recorder, layer: Layer, robot: Any) -> None:
        UdpTransport.__init__(self, destination, recorder)
        self.layer = layer
        # The connection, until it is closed. The socket's own receiver leads back to this object.
        self._upper: Receiver | None = None
        self._datagrams: list[bytes] = []
        self._alarm = Alarm(self._on_alarm)
        self._is_in_hook = self._is_peer_gone = False
        layer.attach(robot, self._datagrams, self._on_change, perf_counter())

    def start(self, receiver: Receiver) -> None:
        self._upper = receiver
        UdpTransport.start(self, _FromSocket(self))

    def open(self) -> None:
        self._is_in_hook = True
        try:
            self.layer.opened(perf_counter())
        finally:
            self._settle(None)

    def is_ready(self) -> bool:
        return bool(self.layer.ready)

    def end_handshake(self) -> None:
        if isinstance(self.layer, KcpLayer):
            self.layer.begin(perf_counter())

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        self._is_in_hook = True
        try:
            self.layer.send(data, name, perf_counter())
        finally:
            self._settle(stamped)

    def close(self, abrupt: bool) -> None:
        upper, fault = self._upper, None
        if upper is None:
            return
        if not (abrupt or self._is_peer_gone):
            self._is_in_hook = True
            try:
                self.layer.closing(perf_counter())
            except Exception as error:
                fault = error
            self._settle(None)
        self._upper = None
        self._alarm.close()
        UdpTransport.close(self, abrupt)
        self.layer.detach()
        if fault is not None:
            upper.on_fault(ScriptError, str(plugin_fault(fault)))

    def on_datagram(self, datagram: bytes, now: float) -> None:
        upper, fault = self._upper, None
        assert upper is not None
        frames: list[bytes] = []
        self._is_in_hook = True
        try:
            _collect(self.layer.receive(datagram, now), frames)
        except Exception as error:
            fault = error
        self._settle(None)
        upper.on_heard(now)
        if fault is not None and not isinstance(fault, Closed):
            upper.on_unreadable(str(fault if isinstance(fault, ChannelError) else plugin_fault(fault)), now)
        self._deliver(frames, now)
        if isinstance(fault, Closed):
            self.on_end(str(fault))

    def on_end(self, reason: str) -> None:
        self._is_peer_gone = True
        if self._upper is not None:
            self._upper.on_end(reason)

    def on_unreadable(self, reason: str, now: float) -> None:
        if self._upper is not None:
            self._upper.on_unreadable(reason, now)

    def _on_alarm(self) -> None:
        now, fault = perf_counter(), None
        frames: list[bytes] = []
        if now >= self.layer.timer_at:
            self.layer.timer_at, self._is_in_hook = inf, True
            try:
                _collect(self.layer.on_timer(now), frames)
            except Exception as error:
                fault = error
        self._settle(None)
        self._deliver(frames, now)
        if fault is None or self._upper is None:
            return
        if isinstance(fault, Closed):
            self.on_end(str(fault))
        elif isinstance(fault, ChannelError):
            self._upper.on_fault(Disconnected, str(fault))
        else:
            self._upper.on_fault(ScriptError, str(plugin_fault(fault)))

    def _on_change(self) -> None:
        """An op may call the layer's own methods too."""
        if not self._is_in_hook:
            self._settle(None)

    def _deliver(self, frames: list[bytes], now: float) -> None:
        for frame in frames:
            if self._upper is not None:
                self._upper.on_data(frame, now)

    def _settle(self, stamped: Stamped | None) -> None:
        self._is_in_hook = False
        if self._datagrams:
            try:
                for datagram in self._datagrams:
                    UdpTransport.write(self, datagram, stamped)
                    stamped = None
            finally:
                self._datagrams.clear()
        self._alarm.set(self.layer.timer_at)


def _collect(given: Any, frames: list[bytes]) -> None:
    """What a hook gives: nothing, one frame or several. Those before a fault are kept."""
    for frame in (given,) if isinstance(given, (bytes, bytearray, memoryview)) else given or ():
        if not isinstance(frame, (bytes, bytearray, memoryview)):
            raise WireError(f"a transport must give frames as bytes, not as {type(frame).__name__}")
        frames.append(bytes(frame))


class _FromSocket(Receiver):
    __slots__ = ("_owner",)

    def __init__(self, owner: LayeredTransport) -> None:
        self._owner = owner

    def on_data(self, data: bytes, now: float) -> None:
        self._owner.on_datagram(data, now)

    def on_heard(self, now: float) -> None:
        """The connection is told once the layer has seen the datagram."""

    def on_unreadable(self, reason: str, now: float) -> None:
        self._owner.on_unreadable(reason, now)

    def on_end(self, reason: str) -> None:
        self._owner.on_end(reason)
