"""The numbered pushes of one player's battle. They serve a reconnect first, and then become the replay."""

from server_stub.store.replays import pack, unpack

# Small enough for any client's frame limit, large enough to compress well.
CHUNK_BYTES = 24_000


class Journal:
    def __init__(self, battle: str) -> None:
        self.count = 0
        self._battle = battle.encode()
        self._packed: list[bytes] = []
        self._packed_up_to: list[int] = []
        self._tail: list[bytes] = []
        self._tail_bytes = 0

    def add(self, name: str, body: bytes) -> bytes:
        """Number a push, whose body is a JSON object, and return the whole message."""
        self.count += 1
        rest = b"}" if body == b"{}" else b"," + body[1:]
        message = b'{"op":"%b","battle":"%b","n":%d%b' % (name.encode(), self._battle, self.count, rest)
        self._tail.append(message)
        self._tail_bytes += len(message)
        if self._tail_bytes >= CHUNK_BYTES:
            self._pack_tail()
        return message

    def after(self, seen: int) -> list[bytes]:
        """The messages numbered above `seen`, in order."""
        chunks = zip(self._packed, self._packed_up_to, strict=True)
        messages = [message for chunk, last in chunks if last > seen for message in unpack(chunk)]
        messages += self._tail
        missed = self.count - seen
        return messages[-missed:] if missed > 0 else []

    def chunks(self) -> list[bytes]:
        if self._tail:
            self._pack_tail()
        return self._packed

    def _pack_tail(self) -> None:
        self._packed.append(pack(self._tail))
        self._packed_up_to.append(self.count)
        self._tail, self._tail_bytes = [], 0
