"""A connected UDP socket on gevent's loop, on which one datagram is one frame.

Opening it proves nothing. Until the server's first datagram, a refusal moves it to the name's next address
with what it has sent. After that, a refusal means that the server has gone.
"""

import errno
from math import inf
from time import perf_counter
from typing import Any

from gevent import get_hub

from robots.client.destination import Destination, show_address
from robots.client.loop import Alarm, get_loop
from robots.client.shortages import own_fault
from robots.client.transport import Receiver, Stamped, Transport
from robots.metrics.recorder import Recorder
from robots.system.udp import dropped_on_arrival, socket_for_strangers
from robots.wire.layers import MAX_DATAGRAM_BYTES, too_large

_READ_BYTES = 65536
_READABLE = 1
# Asking an empty socket costs a system call, so a turn reads one datagram. Only a socket that was readable in
# so many turns in a row is behind, and is read on: up to a limit, so that a flood cannot starve other robots.
_TURNS_BEHIND, _MOST_READS = 3, 32
# Datagrams read and dropped are told to the recorder this long after the first of them.
_COUNT_AFTER_S = 0.5
# A refusal takes one round trip, in which a robot sends fewer than this.
_MOST_KEPT = 64
# An address that has left datagrams unanswered for this long, and never answers, is tried last next time.
_MUTE_AFTER_S = 0.25

_loop = get_loop()


class UdpTransport(Transport):
    __slots__ = (
        "_count_alarm", "_counted_drops", "_destination", "_first_sent_at", "_held", "_is_proven", "_kept",
        "_last_turn", "_reader", "_recorder", "_socket", "_stamped", "_strangers", "_strangers_reader",
        "_turns_in_a_row", "_uncounted",
    )  # fmt: skip

    def __init__(self, destination: Destination, recorder: Recorder) -> None:
        """Raises OSError."""
        self._destination = destination
        self._recorder = recorder
        self._held: bytes | None = None
        self._stamped: Stamped | None = None
        self._is_proven = False
        # What it would send again to another address.
        self._kept: list[tuple[bytes, Stamped | None]] = []
        self._first_sent_at = inf
        self._last_turn = self._turns_in_a_row = self._uncounted = 0
        self._socket, self._strangers = self._connect()
        self._count_alarm = Alarm(self._count)

    def start(self, receiver: Receiver) -> None:
        Transport.start(self, receiver)
        self._watch()

    def is_proven(self) -> bool:
        return self._is_proven

    def has_other_address(self) -> bool:
        return bool(self._destination.untried)

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        if len(data) > MAX_DATAGRAM_BYTES:
            raise too_large(data)
        if self._held is not None:
            self.flush()
        self._held = data
        self._stamped = stamped
        if _loop.writers is None:
            self.flush()
        else:
            _loop.writers.append(self)

    def flush(self) -> None:
        data = self._held
        if data is None:
            return
        self._held = None
        if not self._is_proven:
            self._keep(data)
        if self._stamped is not None:
            self._stamped.sent_at = perf_counter()
            self._stamped = None
        try:
            self.sent_bytes += self._socket.send(data)
        except OSError as error:
            self._on_send_error(error, data)

    def read_ahead(self) -> None:
        for _ in range(_MOST_READS):
            if not self._read_one():
                self._turns_in_a_row = 0
                return

    def close(self, abrupt: bool) -> None:
        self.flush()
        if self.receiver is None:
            return
        Transport.close(self, abrupt)
        if not (self._is_proven or abrupt) and perf_counter() - self._first_sent_at >= _MUTE_AFTER_S:
            self._destination.failed()
        self._count()
        self._count_alarm.close()
        self._close_sockets()

    def _connect(self) -> tuple[Any, Any]:
        bare = self._destination.connect()
        try:
            return bare, socket_for_strangers(bare)
        except OSError:
            bare.close()
            raise

    def _watch(self) -> None:
        self._counted_drops = 0
        self._reader: Any = get_hub().loop.io(self._socket.fileno(), _READABLE)
        self._reader.start(self._read)
        if self._strangers is not None:
            self._strangers_reader: Any = get_hub().loop.io(self._strangers.fileno(), _READABLE)
            self._strangers_reader.start(self._read_stranger)

    def _close_sockets(self) -> None:
        self._reader.close()
        self._socket.close()
        if self._strangers is not None:
            self._strangers_reader.close()
            self._strangers.close()

    def _read(self) -> None:
        self._turns_in_a_row = self._turns_in_a_row + 1 if _loop.turn == self._last_turn + 1 else 1
        self._last_turn = _loop.turn
        if self._turns_in_a_row < _TURNS_BEHIND:
            self._read_one()
        else:
            self.read_ahead()

    def _read_one(self) -> bool:
        """Whether there was one."""
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return False
        except OSError as error:
            self._on_read_error(error)
            return False
        self._take(data)
        return True

    def _take(self, data: bytes) -> None:
        _loop.add_read(self, data)
        self.received_bytes += len(data)
        self._uncounted += 1
        if self._uncounted == 1:
            self._count_alarm.set(perf_counter() + _COUNT_AFTER_S)
            if not self._is_proven and self.receiver is not None:
                self._is_proven = True
                self._kept.clear()
                self._destination.worked()
                self.receiver.on_heard(perf_counter())

    def _read_stranger(self) -> None:
        try:
            _, sender = self._strangers.recvfrom(1)
        except OSError:
            return
        if self.receiver is not None:
            reason = (
                f"a foreign datagram came from {show_address(sender)}. "
                f"Only those from {show_address(self._socket.getpeername())} are read"
            )
            self.receiver.on_unreadable(reason, perf_counter())

    def _count(self) -> None:
        """A socket drops only while it has datagrams to read, so an idle one need not be asked."""
        if self._uncounted:
            drops = dropped_on_arrival(self._socket)
            self._recorder.datagrams(self._uncounted, drops - self._counted_drops)
            self._uncounted, self._counted_drops = 0, drops

    def _keep(self, data: bytes) -> None:
        self._first_sent_at = min(self._first_sent_at, perf_counter())
        if self._destination.untried and len(self._kept) < _MOST_KEPT:
            self._kept.append((data, self._stamped))

    def _on_read_error(self, error: OSError) -> None:
        if error.errno != errno.EMSGSIZE:
            self._fail(error)
            return
        # A router wants smaller packets, and the system will split the next ones. libuv stops at any error.
        self._reader.stop()
        self._reader.start(self._read)

    def _on_send_error(self, error: OSError, data: bytes) -> None:
        if error.errno == errno.EMSGSIZE:
            # It may be that router's news of an earlier datagram.
            try:
                self.sent_bytes += self._socket.send(data)
                return
            except OSError as again:
                error = again
        if isinstance(error, BlockingIOError) or error.errno == errno.ENOBUFS:
            self._recorder.datagrams(0, 1)
        else:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        if self.receiver is None:
            return
        # An error is told before the datagrams that came earlier, which may be the server's last words.
        for _ in range(_MOST_READS):
            try:
                self._take(self._socket.recv(_READ_BYTES))
            except OSError:
                break
        if not self._is_proven:
            self._destination.failed()
            if self._destination.untried and self._move_on():
                return
        place = show_address(self._destination.address)
        # Windows calls a closed port a reset.
        if isinstance(error, ConnectionRefusedError | ConnectionResetError):
            state = "has been closed" if self._is_proven else "is closed: nothing listens there"
            _loop.add_read(self, f"the UDP port {place} {state}")
        else:
            _loop.add_read(self, f"cannot send to {place}: {error.strerror or error}")

    def _move_on(self) -> bool:
        """To the next address, if it can be used."""
        try:
            sockets = self._connect()
        except OSError as error:
            if reason := own_fault(error):
                self._recorder.invalid(reason)
            return False
        self._close_sockets()
        self._socket, self._strangers = sockets
        self._watch()
        held = self._held, self._stamped
        kept, self._kept, self._first_sent_at = self._kept, [], inf
        for data, stamped in kept:
            self._held, self._stamped = data, stamped
            self.flush()
        self._held, self._stamped = held
        return True
