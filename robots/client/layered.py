"""Runs a layer, such as KCP or a `@transport` plug-in, between a connection and its UDP socket.

After every hook, the layer's datagrams are written and its timer is set.
"""

import _socket
from math import inf
from time import perf_counter

from robots.client.errors import Disconnected, ScriptError
from robots.client.loop import Alarm
from robots.client.transport import Receiver, Stamped
from robots.client.udp import UdpTransport
from robots.metrics.recorder import Recorder
from robots.wire import layers
from robots.wire.errors import ChannelError, Closed
from robots.wire.pipeline import plugin_fault


class LayeredTransport(UdpTransport):
    __slots__ = ("_alarm", "_datagrams", "_upper", "layer")

    def __init__(
        self, bare: _socket.socket, recorder: Recorder, layer: layers.Transport, robot: object
    ) -> None:
        UdpTransport.__init__(self, bare, recorder)
        self._upper: Receiver | None = None
        self.layer = layer
        self._datagrams: list[bytes] = []
        self._alarm = Alarm(self._on_alarm)
        layer.attach(robot, self._datagrams)

    def start(self, receiver: Receiver) -> None:
        self._upper = receiver
        UdpTransport.start(self, _FromSocket(self))

    def open(self) -> None:
        self.layer.opened(perf_counter())
        self._settle(None)

    def is_ready(self) -> bool:
        return bool(self.layer.ready)

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        self.layer.send(data, name, perf_counter())
        self._settle(stamped)

    def close(self, abrupt: bool) -> None:
        if self._upper is None:
            return
        self._upper = None
        try:
            if not abrupt:
                self.layer.closing(perf_counter())
                self._settle(None)
        finally:
            self._alarm.close()
            UdpTransport.close(self, abrupt)

    def on_datagram(self, datagram: bytes, now: float) -> None:
        receiver, frames, fault = self._upper, [], None
        assert receiver is not None
        try:
            for frame in self.layer.receive(datagram, now) or ():
                frames.append(frame)
            self._settle(None)
        except Exception as error:
            fault = error
        receiver.on_heard(now)
        for frame in frames:
            if self.receiver is not None:
                receiver.on_data(frame, now)
        if isinstance(fault, Closed):
            receiver.on_end(str(fault))
        elif fault is not None:
            receiver.on_unreadable(
                str(fault if isinstance(fault, ChannelError) else plugin_fault(fault)), now
            )

    def on_end(self, reason: str) -> None:
        assert self._upper is not None
        self._upper.on_end(reason)

    def _on_alarm(self) -> None:
        now, layer, receiver = perf_counter(), self.layer, self._upper
        assert receiver is not None
        try:
            if now >= layer.timer_at:
                layer.timer_at = inf
                layer.on_timer(now)
            self._settle(None)
        except ChannelError as error:
            receiver.on_fault(Disconnected, str(error))
        except Exception as error:
            receiver.on_fault(ScriptError, str(plugin_fault(error)))

    def _settle(self, stamped: Stamped | None) -> None:
        if self._datagrams:
            try:
                for datagram in self._datagrams:
                    UdpTransport.write(self, datagram, stamped)
                    stamped = None
            finally:
                self._datagrams.clear()
        self._alarm.set(self.layer.timer_at)


class _FromSocket(Receiver):
    __slots__ = ("_owner",)

    def __init__(self, owner: LayeredTransport) -> None:
        self._owner = owner

    def on_data(self, data: bytes, now: float) -> None:
        self._owner.on_datagram(data, now)

    def on_end(self, reason: str) -> None:
        self._owner.on_end(reason)
