"""The ordered bytes of one TCP connection. Its first bytes tell whether it is HTTP, WebSocket or neither."""

from dataclasses import dataclass
from typing import Protocol

from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.encryption import is_tls_midway, starts_tls
from robots.recording.capture.http_messages import may_start_request, starts_request
from robots.recording.capture.http_stream import HttpStream
from robots.recording.capture.server import Server
from robots.recording.capture.websocket_stream import WebSocketStream, find_frames
from robots.recording.traffic import Chunk, Chunks, Conversation

_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n"
_TLS_HELLO_BYTES = 6
# Each piece has the whole opening looked at again.
_OPENING_PIECES = 256
# How much of a connection with no start is looked at. It may begin inside a large message.
_SAMPLE_PIECES, _SAMPLE_BYTES = 64, 256 * 1024
_PIECE_BYTES = 150
# Fewer could be chance. An unmasked frame is only a type and a length, which other protocols have too.
_MIN_FRAMES, _MIN_FRAMES_WITH_NO_CLIENT = 2, 4


class _Decoder(Protocol):
    def feed(self, time: float, is_sent: bool, data: bytes) -> None: ...

    def end(self, time: float, closed_by: str | None) -> None: ...


class _Ignored:
    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        pass

    def end(self, time: float, closed_by: str | None) -> None:
        pass


@dataclass
class _Plain:
    collector: Collector
    conversation: Conversation

    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        self.collector.add_chunk(self.conversation, time, is_sent, data)

    def end(self, time: float, closed_by: str | None) -> None:
        self.conversation.ended = max(self.conversation.ended, time)
        self.conversation.closed_by = closed_by


class TcpStream:
    """With no start, `server` and `client` may be the wrong way round. HTTP and WebSocket then show it."""

    def __init__(
        self, collector: Collector, server: Server, client: Server, opened: float, has_start: bool = True
    ) -> None:
        self._collector, self._server, self._client = collector, server, client
        self._opened, self._has_start = opened, has_start
        self._held: list[Chunk] = []
        self._held_bytes = 0
        self._opening = bytearray()
        self._decoder: _Decoder | None = None
        self._is_swapped = False
        # Set if the bytes are in the game's own framing.
        self.plain: Conversation | None = None
        self.is_encrypted = False

    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        if self._decoder:
            self._decoder.feed(time, is_sent != self._is_swapped, data)
            return
        self._held.append(Chunk(time, is_sent, data))
        self._held_bytes += _PIECE_BYTES + len(data)
        self._collector.reserve(_PIECE_BYTES + len(data))
        if self._has_start:
            opening = self._opening
            opening += data if is_sent else b""
            may_be_tls = opening[:1] == b"\x16" and len(opening) < _TLS_HELLO_BYTES
            has_room = len(self._held) < _OPENING_PIECES
            needs_more = is_sent and has_room and (may_be_tls or may_start_request(opening))
        else:
            needs_more = len(self._held) < _SAMPLE_PIECES and self._held_bytes < _SAMPLE_BYTES
        if not needs_more:
            self._decide()

    def end(self, time: float, closed_by: str | None) -> None:
        if self._held:
            self._decide()
        if self._is_swapped and closed_by:
            closed_by = "server" if closed_by == "client" else "client"
        if self._decoder:
            self._decoder.end(time, closed_by)
        self._decoder = _Ignored()

    def discard(self) -> None:
        """For a connection that never reached the server."""
        self._collector.release(self._held_bytes)
        if self.plain:
            self.plain.chunks = Chunks()

    def _decide(self) -> None:
        self._collector.release(self._held_bytes)
        self._decoder = self._by_opening() if self._has_start else self._by_sample()
        held, self._held, self._held_bytes, self._opening = self._held, [], 0, bytearray()
        for chunk in held:
            self.feed(chunk.time, chunk.is_sent, chunk.data)

    def _by_opening(self) -> _Decoder:
        if starts_request(self._opening):
            return HttpStream(self._collector, self._server, self._client.host)
        if starts_tls(self._opening):
            return self._ignore(Loss.ENCRYPTED)
        if self._opening.startswith(_HTTP2_PREFACE):
            return self._ignore(Loss.HTTP2)
        if self._held[0].data.startswith(b"HTTP/1."):
            # A browser opened a spare connection, and the server timed it out.
            return _Ignored()
        return self._as_plain()

    def _by_sample(self) -> _Decoder:
        pieces = [[chunk.data for chunk in self._held if chunk.is_sent == side] for side in (False, True)]
        if any(map(is_tls_midway, pieces)):
            return self._ignore(Loss.ENCRYPTED)
        for index, chunk in enumerate(self._held):
            if starts_request(chunk.data):
                self._take_as_client(chunk.is_sent)
                if index:
                    self._collector.leave_out(Loss.NO_START)
                del self._held[:index]
                return HttpStream(self._collector, self._server, self._client.host)
        for client_side in (True, False):
            found = [find_frames(pieces[side], is_masked=side == client_side) for side in (False, True)]
            needed = _MIN_FRAMES if pieces[client_side] else _MIN_FRAMES_WITH_NO_CLIENT
            frames, skipped = sum(count for _, count in found), sum(first for first, _ in found)
            is_framed = all(count or not side for (_, count), side in zip(found, pieces, strict=True))
            # Among many pieces of another protocol, the last may look like a frame by chance.
            if is_framed and frames >= needed + min(skipped, 2 * _MIN_FRAMES_WITH_NO_CLIENT) // 2:
                self._skip_pieces([first for first, _ in found])
                self._take_as_client(client_side)
                return WebSocketStream(self._collector, self._conversation("ws", "wss"))
        return self._as_plain()

    def _skip_pieces(self, counts: list[int]) -> None:
        held, self._held = self._held, []
        for chunk in held:
            counts[chunk.is_sent] -= 1
            if counts[chunk.is_sent] < 0:
                self._held.append(chunk)

    def _take_as_client(self, side: bool) -> None:
        if not side:
            self._is_swapped, self._server, self._client = True, self._client, self._server

    def _conversation(self, plain: str, secure: str) -> Conversation:
        url = self._server.url_as(plain, secure)
        return Conversation(url, self._client.host, self._opened, has_start=self._has_start)

    def _as_plain(self) -> _Decoder:
        self.plain = self._collector.add_conversation(self._conversation("tcp", "tls"))
        return _Plain(self._collector, self.plain)

    def _ignore(self, loss: Loss) -> _Decoder:
        self.is_encrypted = loss is Loss.ENCRYPTED
        self._collector.leave_out(loss)
        return _Ignored()
