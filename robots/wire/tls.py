"""TLS over memory buffers.

Imported only when needed: Locust patches `ssl`, and warns if it was imported first.
"""

import ssl
from contextlib import suppress
from pathlib import Path

from robots.wire.errors import Closed, WireError, show_bytes
from robots.wire.framing import Reader
from robots.wire.message import Message
from robots.wire.spec import TlsSpec

# The most that one TLS record holds. Feeding OpenSSL no more at a time also keeps its buffers small.
RECORD_BYTES = 16 * 1024


def make_context(spec: TlsSpec, folder: Path) -> ssl.SSLContext:
    """Raises OSError if a certificate or key cannot be used."""
    context = ssl.create_default_context(cafile=folder / spec.ca if spec.ca else None)
    if not spec.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if spec.cert:
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(folder / spec.cert, folder / spec.key if spec.key else None, password="")
    return context


def why_untrusted(error: ssl.SSLCertVerificationError, key: str) -> str:
    return (
        f"the server's certificate is not trusted: {error.verify_message.rstrip('.')}. "
        f"Set `ca`, `server_name` or `verify: false` under `{key}`."
    )


class Tls(Reader):
    """The client's side of one TLS connection. Bytes put in `unsealed` leave at the next `seal`."""

    __slots__ = ("_from_peer", "_inner", "_session", "_to_peer", "ready", "unsealed")

    def __init__(self, context: ssl.SSLContext, server_name: str | None) -> None:
        self.ready = False
        self.unsealed = bytearray()
        self._from_peer = ssl.MemoryBIO()
        self._to_peer = ssl.MemoryBIO()
        self._session = context.wrap_bio(self._from_peer, self._to_peer, server_hostname=server_name)

    def start(self, inner: Reader) -> None:
        self._inner = inner
        with suppress(ssl.SSLWantReadError):
            self._session.do_handshake()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        try:
            for at in range(0, len(data), RECORD_BYTES):
                self._from_peer.write(data[at : at + RECORD_BYTES])
                self._read_records(messages)
        except ssl.SSLZeroReturnError:
            raise Closed from None
        except ssl.SSLCertVerificationError as error:
            raise WireError(why_untrusted(error, "tls")) from None
        except ssl.SSLError as error:
            raise WireError(f"TLS failed ({error.reason}); received {show_bytes(data)}") from None

    def _read_records(self, messages: list[Message]) -> None:
        try:
            if not self.ready:
                self._session.do_handshake()
                self.ready = True
            while self._from_peer.pending or self._session.pending():
                plain = self._session.read(RECORD_BYTES)
                if not plain:
                    raise Closed
                self._inner.receive(plain, messages)
        except ssl.SSLWantReadError:
            return

    def seal(self) -> bytes:
        """The records that are due to the peer."""
        if self.unsealed and self.ready:
            # Writing fails only in a session that `receive` has already reported as ended.
            with suppress(ssl.SSLError):
                self._session.write(self.unsealed)
            self.unsealed.clear()
        return self._to_peer.read()

    def close(self) -> bytes:
        records = self.seal()
        # The peer's own goodbye is not waited for.
        with suppress(ssl.SSLError):
            self._session.unwrap()
        return records + self._to_peer.read()
