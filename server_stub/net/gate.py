"""The gate: it accepts connections, carries whole messages both ways, and drops clients that misbehave.

A connection's requests are handled one at a time, in order. All that is sent to it in one turn of the
loop goes out in one write.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Protocol, cast

import msgspec

from server_stub.net.framing import HEADER_BYTES, HTTP_OPENING, BadClient, LengthFraming, WebFraming
from server_stub.service.faults import Faults

# A client that waits for each reply is never limited. One that sends ahead of its replies may have this
# many messages in a burst, and this many a second from then on.
FLOOD_BURST = 2000
FLOOD_PER_S = 1000
# Requests held back behind a slow one.
MAX_BACKLOG_BYTES = 1 << 20
# Room for a whole lane battle resent at once. A client with more than this unread has stopped reading.
MAX_UNSENT_BYTES = 4 << 20
# How long a dropped client has to read why.
LINGER_S = 2.0


class Session(Protocol):
    def receive(self, message: bytes) -> asyncio.Future[None] | None:
        """Handle a request. If a future is returned, the next request waits for it."""

    def lost(self) -> None: ...


class Gate:
    def __init__(
        self, open_session: Callable[["Link"], Session], metrics: Callable[[], str], faults: Faults
    ) -> None:
        self.open_session, self.metrics, self.faults = open_session, metrics, faults
        self.links: set[Link] = set()
        self.kicks: Counter[str] = Counter()
        self.loop = asyncio.get_running_loop()
        self._unflushed: list[Link] = []

    def flush_soon(self, link: "Link") -> None:
        if not self._unflushed:
            self.loop.call_soon(self._flush)
        self._unflushed.append(link)

    def kick_silent(self, silence_s: float) -> None:
        cutoff = time.monotonic() - silence_s
        for link in [link for link in self.links if link.heard_at < cutoff]:
            link.kick("idle")

    def close(self) -> None:
        for link in list(self.links):
            link.close()

    def _flush(self) -> None:
        links, self._unflushed = self._unflushed, []
        for link in links:
            link.flush()


class Link(asyncio.Protocol):
    def __init__(self, gate: Gate) -> None:
        self.heard_at = time.monotonic()
        self._gate = gate
        self._opening = b""
        self._framing: LengthFraming | WebFraming | None = None
        self._session: Session | None = gate.open_session(self)
        self._backlog: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._busy = False
        self._outbox: list[bytes] = []
        self._allowance: float = FLOOD_BURST

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._gate.links.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_session()

    def data_received(self, data: bytes) -> None:
        if self._session is None:
            return
        if self._framing is None:
            data = self._opening = self._opening + data
            if len(data) < HEADER_BYTES:
                return
            self._framing = (
                WebFraming(self._gate.metrics) if data.startswith(HTTP_OPENING) else LengthFraming()
            )
            self._opening = b""
        framing = self._framing
        try:
            messages = framing.feed(data)
            self._admit(messages, framing.frames if isinstance(framing, WebFraming) else len(messages))
        except BadClient as fault:
            self.kick(str(fault))
            return
        self._work()
        self.flush()
        if isinstance(framing, WebFraming) and framing.finished:
            self.close()

    def send(self, message: bytes) -> None:
        if delay_s := self._gate.faults.delay_s:
            self._gate.loop.call_later(delay_s, self._queue, message)
        else:
            self._queue(message)

    def flush(self) -> None:
        messages, self._outbox = self._outbox, []
        transport = self._transport
        if self._framing is None or transport.is_closing():
            return
        transport.write(self._framing.pack(messages))
        if transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            self._gate.kicks["not_reading"] += 1
            transport.abort()

    def kick(self, reason: str) -> None:
        self._gate.kicks[reason] += 1
        self._queue(msgspec.json.encode({"op": "kicked", "reason": reason}))
        self.close(reason)

    def close(self, reason: str | None = None) -> None:
        self.flush()
        transport = self._transport
        if isinstance(self._framing, WebFraming) and not transport.is_closing():
            transport.write(self._framing.closing_bytes(reason))
        if transport.get_write_buffer_size():
            self._gate.loop.call_later(LINGER_S, transport.abort)
        transport.close()
        self._end_session()

    def _queue(self, message: bytes) -> None:
        if not self._outbox:
            self._gate.flush_soon(self)
        self._outbox.append(message)

    def _admit(self, messages: list[bytes], frames: int) -> None:
        if not frames:
            return
        now = time.monotonic()
        ahead = frames if self._busy else frames - 1
        self._allowance = min(self._allowance + (now - self.heard_at) * FLOOD_PER_S, FLOOD_BURST) - ahead
        self.heard_at = now
        self._backlog += messages
        self._backlog_bytes += sum(map(len, messages))
        if self._allowance < 0 or self._backlog_bytes > MAX_BACKLOG_BYTES:
            raise BadClient("flooding")

    def _work(self, finished: asyncio.Future[None] | None = None) -> None:
        if finished:
            self._busy = False
        while self._backlog and self._session and not self._busy:
            message = self._backlog.popleft()
            self._backlog_bytes -= len(message)
            try:
                pending = self._session.receive(message)
            except BadClient as fault:
                self.kick(str(fault))
                return
            if pending:
                self._busy = True
                pending.add_done_callback(self._work)

    def _end_session(self) -> None:
        self._gate.links.discard(self)
        session, self._session = self._session, None
        if session:
            session.lost()
