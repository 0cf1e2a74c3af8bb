"""What can go wrong on a connection."""

import re

from robots.system.secret_values import MAX_SECRET_BYTES
from robots.system.secrets import redact_bytes

# Enough to recognise a header and the start of a body, on one line of a report.
SHOWN_BYTES = 24
_TOKEN_BYTES = 16
_LIKE_A_TOKEN = re.compile(rb"[\w.~+/=*-]{%d,}" % _TOKEN_BYTES)


class ChannelError(Exception):
    """The connection is over."""


class WireError(ChannelError):
    """The peer sent bytes that do not fit the protocol."""


class BodyError(WireError):
    """One frame's body cannot be read, but the next frame can. It has what is known of the message."""

    def __init__(self, reason: str, name: str = "", seq: int = 0) -> None:
        super().__init__(reason)
        self.name = name
        self.seq = seq


class Refused(WireError):
    """The peer answered the request for a WebSocket, or to join a Socket.IO namespace, with a no."""


class Closed(ChannelError):
    """The peer ended the connection in an orderly way."""

    def __init__(self, code: int | None = None, reason: str = "") -> None:
        super().__init__(code, reason)
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        code = "" if self.code is None else f" with code {self.code}"
        reason = f": {self.reason}" if self.reason else ""
        return f"the server closed the connection{code}{reason}"


class EncodeError(ValueError):
    """A message cannot be written in this protocol. The connection is unharmed."""


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise EncodeError(f"the text cannot be written as UTF-8: {error}") from None


def show_bytes(data: bytes | bytearray) -> str:
    """The first bytes in hex and as printable text, safe to put anywhere."""
    if not data:
        return "no bytes"
    # Masked before the cut, since half a secret would no longer be recognised.
    first = redact_bytes(bytes(data[: SHOWN_BYTES + MAX_SECRET_BYTES]), SHOWN_BYTES + _TOKEN_BYTES)
    # Bytes that cannot be read have named no secret, so one is known only by its looks.
    first = _LIKE_A_TOKEN.sub(lambda word: b"*" * len(word[0]), first)[:SHOWN_BYTES]
    text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in first)
    return f"{first.hex(' ')}{' ...' if len(data) > SHOWN_BYTES else ''} |{text}|"
