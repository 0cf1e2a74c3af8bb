"""The datagrams between one client and one server."""

from robots.recording.capture.collector import CHUNK_BYTES, Collector, Loss
from robots.recording.capture.encryption import are_encrypted_datagrams
from robots.recording.capture.server import Server
from robots.recording.traffic import Chunks, Conversation

_SAMPLE_DATAGRAMS = 16


class UdpStream:
    def __init__(self, collector: Collector, server: Server, client: Server, opened: float) -> None:
        self._collector, self._ports = collector, (server.port, client.port)
        self.plain = collector.add_conversation(Conversation(server.url_as("udp"), client.host, opened))
        self._count = 0
        self._is_over = self.is_encrypted = False

    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        if not self._is_over:
            self._collector.add_chunk(self.plain, time, is_sent, data)
            self._count += 1
            if self._count == _SAMPLE_DATAGRAMS:
                self._check_encryption()

    def end(self, time: float, closed_by: str | None) -> None:
        if not self._is_over and self._count < _SAMPLE_DATAGRAMS:
            self._check_encryption()
        self._is_over = True

    def cut_off(self) -> None:
        """A datagram was saved only in part."""
        if not self._is_over:
            self.end(0, None)
            if not self.is_encrypted:
                self._collector.leave_out(Loss.SNAPPED)

    def discard(self) -> None:
        self._collector.release(self.plain.chunks.size + CHUNK_BYTES * self._count)
        self.plain.chunks, self._is_over = Chunks(), True

    def _check_encryption(self) -> None:
        if are_encrypted_datagrams([chunk.data for chunk in self.plain.chunks], self._ports):
            self.is_encrypted = True
            self._collector.leave_out(Loss.ENCRYPTED)
            self.discard()
