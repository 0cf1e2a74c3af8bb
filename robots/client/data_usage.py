"""One player's bytes, over all its sockets, second by second.

Only a second in which it sent or read something costs a timer. The others are counted at the next such one.
"""

from math import floor, inf
from time import perf_counter
from typing import Protocol

from robots.client.loop import Alarm
from robots.metrics.recorder import Recorder

# Robots' seconds end on this grid, so that they share wake-ups.
_STEPS_PER_S = 10
# A rate over less time than this would show one message as a flood.
_LEAST_SPAN_S = 0.5


class Counted(Protocol):
    @property
    def sent_bytes(self) -> int: ...

    @property
    def received_bytes(self) -> int: ...


class DataUsage:
    __slots__ = (
        "_alarm", "_closed_received", "_closed_sent", "_counted_received", "_counted_sent", "_from",
        "_is_busy", "_open", "_received", "_sent",
    )  # fmt: skip

    def __init__(self, recorder: Recorder) -> None:
        self._sent = recorder.sent_bytes
        self._received = recorder.received_bytes
        self._open: list[Counted] = []
        # The bytes of the sockets that have closed, and all that the recorder has been told.
        self._closed_sent = self._closed_received = self._counted_sent = self._counted_received = 0
        # When the first second that has no rate yet began. Infinite between two sessions.
        self._from = inf
        self._is_busy = False
        self._alarm = Alarm(self._on_alarm)

    def opened(self, socket: Counted) -> None:
        self._open.append(socket)

    def closed(self, socket: Counted) -> None:
        self._open.remove(socket)
        self._closed_sent += socket.sent_bytes
        self._closed_received += socket.received_bytes

    def begin_session(self, now: float) -> None:
        self._from = floor(now * _STEPS_PER_S) / _STEPS_PER_S

    def touch(self, now: float) -> float:
        """Bytes are passing. Returns the time before which that need not be said again."""
        if self._from < inf:
            self._catch_up(now)
            self._is_busy = True
            self._alarm.set(self._from + 1)
        return self._from + 1

    def end_session(self, now: float) -> None:
        if self._from < inf:
            self._catch_up(now)
        self._count(now - self._from)
        self._from, self._is_busy = inf, False

    def close(self, now: float) -> None:
        self.end_session(now)
        self._alarm.close()

    def _on_alarm(self) -> None:
        if self._from < inf:
            self._catch_up(perf_counter())
        if self._is_busy:
            self._alarm.set(self._from + 1)

    def _catch_up(self, now: float) -> None:
        seconds = int(now - self._from)
        if seconds <= 0:
            return
        self._from += seconds
        if self._is_busy:
            self._is_busy = False
            self._count(1.0)
            seconds -= 1
        self._sent.add_idle(seconds)
        self._received.add_idle(seconds)

    def _count(self, span_s: float) -> None:
        sent, received = self._closed_sent, self._closed_received
        for socket in self._open:
            sent += socket.sent_bytes
            received += socket.received_bytes
        self._sent.add_total(sent - self._counted_sent)
        self._received.add_total(received - self._counted_received)
        if span_s >= _LEAST_SPAN_S:
            self._sent.add_rate((sent - self._counted_sent) / span_s)
            self._received.add_rate((received - self._counted_received) / span_s)
        self._counted_sent, self._counted_received = sent, received
