"""The segments of one TCP connection into its two streams.

A segment is passed on once all the bytes before it have been, and all that it acknowledges. So an answer
never comes before its request, and a packet that the file lacks ends both directions at that point.
"""

import heapq

from dpkt.tcp import TH_ACK, TH_FIN, TH_RST, TH_SYN

from robots.files.disk import MEGABYTE
from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.tcp_stream import TcpStream

_MASK, _HALF = (1 << 32) - 1, 1 << 31
# More than a sender has in flight. Past it, the awaited packet will not come.
_MAX_WAITING_BYTES = 16 * MEGABYTE
_SEGMENT_BYTES = 250

# Position, order of arrival, time, acknowledged number or None, data, whether it has FIN, bytes not saved.
_Segment = tuple[int, int, float, int | None, bytes, bool, int]


def _distance(number: int, position: int) -> int:
    """How far a 32-bit sequence number is ahead of a position, which does not wrap."""
    return ((number - position + _HALF) & _MASK) - _HALF


class _Direction:
    __slots__ = ("first_number", "is_finished", "position", "waiting")

    def __init__(self) -> None:
        self.first_number: int | None = None
        self.position: int | None = None
        self.waiting: list[_Segment] = []
        self.is_finished = False


class TcpReassembly:
    def __init__(self, collector: Collector, stream: TcpStream, opened: float) -> None:
        self._collector, self.stream = collector, stream
        self._directions = (_Direction(), _Direction())
        self._time = opened
        self._closed: tuple[float, str] | None = None
        self._arrivals = self._waiting_bytes = 0
        self._is_over = False

    def is_replaced_by(self, is_sent: bool, number: int, flags: int) -> bool:
        """Whether this SYN opens another connection between the same ports."""
        direction = self._directions[is_sent]
        if direction.first_number is None:
            return not (flags & TH_ACK and self._directions[not is_sent].first_number is not None)
        return number != direction.first_number or (self._is_over and self._closed is not None)

    def add(
        self, time: float, is_sent: bool, number: int, ack: int, flags: int, data: bytes, missing: int
    ) -> None:
        if self._is_over:
            return
        direction, other = self._directions[is_sent], self._directions[not is_sent]
        if flags & TH_RST:
            self._close(time, is_sent)
            self.end()
            return
        if flags & TH_SYN:
            direction.first_number = number
            number += 1
            if direction.position is None:
                direction.position = number
        # Where one of the two SYNs is not in the file.
        if other.position is None and direction.first_number is not None and flags & TH_ACK:
            other.position, other.first_number = ack, (ack - 1) & _MASK
        if not (data or missing or flags & TH_FIN):
            return
        if direction.position is None:
            direction.position = number
        start = direction.position + _distance(number, direction.position)
        needs = ack if flags & TH_ACK else None
        if start == direction.position and not (self._waiting_bytes or missing or _is_early(needs, other)):
            self._pass_on(time, is_sent, data, bool(flags & TH_FIN))
            return
        self._arrivals += 1
        segment = start, self._arrivals, time, needs, data, bool(flags & TH_FIN), missing
        heapq.heappush(direction.waiting, segment)
        self._hold(_SEGMENT_BYTES + len(data))
        while self._pass_on_next(is_sent) or self._pass_on_next(not is_sent):
            pass
        if self._waiting_bytes > _MAX_WAITING_BYTES:
            self.end()

    def _pass_on_next(self, is_sent: bool) -> bool:
        direction = self._directions[is_sent]
        if not direction.waiting or direction.position is None:
            return False
        start, _, time, needs, data, has_fin, missing = direction.waiting[0]
        seen = direction.position - start
        is_new = seen < len(data) + missing + has_fin and not direction.is_finished
        other = self._directions[not is_sent]
        if is_new and (seen < 0 or (_is_early(needs, other) and not _is_waiting_for(other, direction))):
            return False
        heapq.heappop(direction.waiting)
        self._hold(-_SEGMENT_BYTES - len(data))
        if is_new and missing:
            self.end(Loss.SNAPPED)
        elif is_new:
            self._pass_on(time, is_sent, data[seen:], has_fin)
        return True

    def _pass_on(self, time: float, is_sent: bool, data: bytes, has_fin: bool) -> None:
        direction = self._directions[is_sent]
        assert direction.position is not None
        if direction.is_finished:
            return
        direction.position += len(data) + has_fin
        if time > self._time:
            self._time = time
        if data:
            self.stream.feed(self._time, is_sent, data)
        if has_fin:
            direction.is_finished = True
            self._close(self._time, is_sent)
            if self._directions[not is_sent].is_finished:
                self.end()

    def _hold(self, size: int) -> None:
        self._waiting_bytes += size
        self._collector.reserve(size)

    def _close(self, time: float, is_sent: bool) -> None:
        self._closed = self._closed or (time, "client" if is_sent else "server")

    def end(self, loss: Loss | None = None) -> None:
        if self._is_over:
            return
        self._is_over = True
        if self._waiting_bytes:
            loss = loss or Loss.GAP
            self._hold(-self._waiting_bytes)
            for direction in self._directions:
                direction.waiting.clear()
        self.stream.end(*(self._closed if self._closed and not loss else (self._time, None)))
        if loss and not self.stream.is_encrypted:
            self._collector.leave_out(loss)


def _is_early(acknowledged: int | None, other: _Direction) -> bool:
    if acknowledged is None or other.position is None or other.is_finished:
        return False
    return 0 < _distance(acknowledged, other.position) < _MAX_WAITING_BYTES


def _is_waiting_for(direction: _Direction, other: _Direction) -> bool:
    """A repeat joined with newer data acknowledges more, so each direction may wait for the other."""
    if not direction.waiting or direction.position is None:
        return False
    start, _, _, needs, *_ = direction.waiting[0]
    return start <= direction.position and _is_early(needs, other)
