"""What the server pushes, as whole WebSocket frames."""

import struct

_TEXT, _BINARY = 0x81, 0x82
_SNAPSHOT_ID = 2


def _frame(kind: int, payload: bytes) -> bytes:
    if len(payload) <= 125:
        return struct.pack(">BB", kind, len(payload)) + payload
    return struct.pack(">BBH", kind, 126, len(payload)) + payload


def _entity(number: int) -> bytes:
    """One of a Snapshot's `entities` in scenarios/game.proto. Each value follows its field's tag."""
    fields = struct.pack("<BBBfBfBB", 0x08, number, 0x15, number * 1.5, 0x1D, number * -2.5, 0x20, 100)
    return bytes((0x12, len(fields))) + fields


def _snapshot() -> bytes:
    body = bytes((0x08, 42)) + b"".join(map(_entity, range(1, 11)))
    return struct.pack(">IHH", len(body), _SNAPSHOT_ID, 0) + body


MOVED = _frame(_TEXT, b'{"op":"moved","tick":42,"player":7,"x":10.5,"y":-17.5,"hp":100}')
SNAPSHOT = _frame(_BINARY, _snapshot())
