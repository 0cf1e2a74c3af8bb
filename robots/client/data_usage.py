"""One player's bytes, over all its sockets."""

from typing import Protocol

from robots.metrics.recorder import Recorder

# A rate over less time than this would show one message as a flood, so its bytes go into the next.
_LEAST_SPAN_S = 0.5


class Counted(Protocol):
    @property
    def sent_bytes(self) -> int: ...

    @property
    def received_bytes(self) -> int: ...


class DataUsage:
    __slots__ = ("_closed", "_counted", "_open", "_rated", "_rated_at", "_recorder")

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._open: list[Counted] = []
        # Bytes sent and received: by the sockets that have closed; told to the recorder; in a rate so far.
        self._closed = self._counted = self._rated = (0, 0)
        # None between two sessions.
        self._rated_at: float | None = None

    def opened(self, socket: Counted) -> None:
        self._open.append(socket)

    def closed(self, socket: Counted) -> None:
        self._open.remove(socket)
        self._closed = self._closed[0] + socket.sent_bytes, self._closed[1] + socket.received_bytes
        self._count()

    def begin_session(self, now: float) -> None:
        self._rated, self._rated_at = self._counted, now

    def end_session(self, now: float) -> None:
        self.sample(now)
        self._rated_at = None

    def sample(self, now: float) -> None:
        self._count()
        if self._rated_at is not None and (span_s := now - self._rated_at) >= _LEAST_SPAN_S:
            self._recorder.sent_bytes.add_rate((self._counted[0] - self._rated[0]) / span_s)
            self._recorder.received_bytes.add_rate((self._counted[1] - self._rated[1]) / span_s)
            self._rated, self._rated_at = self._counted, now

    def _count(self) -> None:
        sent, received = self._closed
        for socket in self._open:
            sent += socket.sent_bytes
            received += socket.received_bytes
        if sent != self._counted[0] or received != self._counted[1]:
            self._recorder.sent_bytes.add_total(sent - self._counted[0])
            self._recorder.received_bytes.add_total(received - self._counted[1])
            self._counted = sent, received
