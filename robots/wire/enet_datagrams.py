"""Why ENet would drop a datagram. The library itself says nothing, and may take half of one."""

from robots.wire.errors import show_bytes

_SENT_TIME, _COMPRESSED, _PEER_ID = 0x8000, 0x4000, 0x0FFF
# By command number: its bytes without its data, and where the length of that data is.
_COMMANDS = {
    1: (8, 0), 2: (48, 0), 3: (44, 0), 4: (8, 0), 5: (4, 0), 6: (6, 4), 7: (8, 6), 8: (24, 6), 9: (8, 6),
    10: (12, 0), 11: (16, 0), 12: (24, 6),
}  # fmt: skip
# ENet's own buffer holds no more.
MAX_DATAGRAM_BYTES = 4096


def why_refused(datagram: bytes, session: int | None, may_be_compressed: bool) -> str | None:
    """For a host with one peer. `session` is None until the server has given one."""
    reason = _reason(datagram, session, may_be_compressed)
    return reason and f"a datagram was refused: {reason}; received {show_bytes(datagram)}"


def _reason(datagram: bytes, session: int | None, may_be_compressed: bool) -> str | None:
    size, word = len(datagram), int.from_bytes(datagram[:2])
    at = 4 if word & _SENT_TIME else 2
    if not at < size <= MAX_DATAGRAM_BYTES:
        return f"ENet has no datagram of {size} bytes"
    if word & _PEER_ID or session not in (None, word >> 12 & 3):
        return "it is not ENet, or is for another connection"
    if word & _COMPRESSED:
        return None if may_be_compressed else "it is compressed, which needs `compress: true` under `enet`"
    while at < size:
        if (command := _COMMANDS.get(datagram[at] & 15)) is None:
            return "it is not ENet, or has a checksum"
        fixed_bytes, length_at = command
        at += fixed_bytes + (length_at and int.from_bytes(datagram[at + length_at : at + length_at + 2]))
    return "its ENet command is cut short" if at > size else None
