"""Tells TLS, DTLS and QUIC by their record headers."""

import re
from collections.abc import Sequence

_TLS_HELLO = re.compile(rb"\x16\x03[\x00-\x04]..\x01", re.DOTALL)
_TLS_RECORD = re.compile(rb"[\x14-\x17]\x03[\x01-\x03]")
_TLS_HEADER_BYTES, _MAX_TLS_RECORD_BYTES = 5, 18 * 1024
_DTLS_RECORD = re.compile(rb"[\x14-\x17]\xfe[\xfd\xff]\x00")
_DTLS_HEADER_BYTES = 13
# A long header of version 1, version 2 or a draft. The first datagram is always padded.
_QUIC_OPENING = re.compile(
    rb"[\xc0-\xff](\x00\x00\x00\x01|\x6b\x33\x43\xcf|\xff\x00\x00.)[\x00-\x14]", re.DOTALL
)
_MIN_QUIC_OPENING_BYTES = 1200
_QUIC_PORT, _QUIC_FIXED_BIT = 443, 0x40


def starts_tls(data: bytes | bytearray) -> bool:
    return _TLS_HELLO.match(data) is not None


def is_tls_midway(pieces: Sequence[bytes]) -> bool:
    """Whether records follow each other to the end of one direction, from the start of one of its pieces."""
    data, start = b"".join(pieces), 0
    tried = set()
    for piece in pieces:
        at, records = start, 0
        while at not in tried and _TLS_RECORD.match(data, at):
            tried.add(at)
            size = int.from_bytes(data[at + 3 : at + _TLS_HEADER_BYTES])
            if not 0 < size <= _MAX_TLS_RECORD_BYTES:
                break
            at, records = at + _TLS_HEADER_BYTES + size, records + 1
        if records and (at == len(data) or (at > len(data) - _TLS_HEADER_BYTES and records > 1)):
            return True
        start += len(piece)
    return False


def are_encrypted_datagrams(first: Sequence[bytes], ports: tuple[int, int]) -> bool:
    """Judges a flow by its first datagrams. WebRTC sends STUN before DTLS, so any of them may show it."""
    for data in first:
        if _DTLS_RECORD.match(data) and 0 < int.from_bytes(data[11:13]) <= len(data) - _DTLS_HEADER_BYTES:
            return True
        if _QUIC_OPENING.match(data) and len(data) >= _MIN_QUIC_OPENING_BYTES:
            return True
    # After its opening, QUIC shows only one fixed bit, beside bits that its cipher makes random.
    has_fixed_bit = all(data and data[0] & _QUIC_FIXED_BIT for data in first)
    return _QUIC_PORT in ports and has_fixed_bit and len({data[0] for data in first}) > len(first) // 2 > 0
