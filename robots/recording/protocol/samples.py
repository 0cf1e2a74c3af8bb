"""A bounded part of the traffic, on which a protocol is found."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from robots.recording.protocol.documents import WORD
from robots.recording.traffic import Chunk, Conversation
from robots.wire.protocol import scheme_of

MOST_CONVERSATIONS = 40
MOST_CHUNKS = 40_000
# Parsed, they take up to 25 times as much.
MOST_BYTES = 4 << 20
# For refusals. A step is a chunk, a frame or a value in a body, which each take about as long.
_SEARCHED_STEPS = 1_500_000
_SEARCHED_BYTES = 64 << 20
_SEARCHED_CONVERSATIONS = 5_000
_USUAL_WORDS = (b"ping", b"pong", b"heartbeat", b"keepalive")

T = TypeVar("T")


@dataclass
class Flow:
    """One direction of one conversation."""

    conversation: int
    has_start: bool
    pieces: list[bytes] = field(default_factory=list)
    # Of each piece, among those of both directions.
    turns: list[int] = field(default_factory=list)


@dataclass
class Sample:
    conversations: list[Conversation]
    # By whether the client sent them.
    flows: dict[bool, list[Flow]]
    # Whole WebSocket text messages such as "ping", which are not in the flows.
    words: Counter[bytes]
    # How many of the client's other pieces were text.
    sent_texts: int
    # All those that it was taken from.
    among: Sequence[Conversation]

    @property
    def scheme(self) -> str:
        return scheme_of(self.conversations[0].url)

    @property
    def is_stream(self) -> bool:
        return self.scheme in ("tcp", "tls")


class Search:
    """A much larger part than a sample, for what is rare. What a short conversation leaves goes to others."""

    def __init__(self) -> None:
        self._steps, self._bytes = _SEARCHED_STEPS, _SEARCHED_BYTES

    def through(self, among: Sequence[Conversation]) -> Iterator[tuple[Conversation, Iterator[Chunk]]]:
        chosen = sorted(spread(among, _SEARCHED_CONVERSATIONS), key=lambda each: each.chunks.size)
        for at, conversation in enumerate(chosen):
            yield conversation, self._chunks(conversation, len(chosen) - at)

    def spend(self, steps: int) -> None:
        self._steps -= steps

    def _chunks(self, conversation: Conversation, share: int) -> Iterator[Chunk]:
        steps_kept, bytes_kept = (each - max(each, 0) // share for each in (self._steps, self._bytes))
        for chunk in conversation.chunks:
            if self._steps <= steps_kept or self._bytes <= bytes_kept:
                return
            self._steps -= 1
            self._bytes -= len(chunk.data)
            yield chunk


def spread(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]


def first_chunks(conversation: Conversation, share: int) -> Iterator[Chunk]:
    """As many as one of `share` conversations may add to a sample."""
    room_bytes = MOST_BYTES // share
    for count, chunk in enumerate(conversation.chunks):
        if count >= MOST_CHUNKS // share or room_bytes <= 0:
            return
        room_bytes -= len(chunk.data)
        yield chunk


def is_heartbeat(word: bytes, count: int, conversations: int) -> bool:
    """A word that comes once in a connection may be a password."""
    return count > conversations or word.lower() in _USUAL_WORDS


def take_sample(conversations: Sequence[Conversation]) -> Sample:
    whole = [each for each in conversations if each.has_start]
    chosen = spread(whole, MOST_CONVERSATIONS)
    chosen += spread([each for each in conversations if not each.has_start], MOST_CONVERSATIONS - len(chosen))
    sample = Sample(chosen, {True: [], False: []}, Counter(), 0, conversations)
    for number, conversation in enumerate(chosen):
        has_start = conversation.has_start or not sample.is_stream
        flows = {is_sent: Flow(number, has_start) for is_sent in sample.flows}
        for turn, (_, is_sent, data, is_text) in enumerate(first_chunks(conversation, len(chosen))):
            if is_text and WORD.fullmatch(data):
                sample.words[data] += 1
            elif data:
                sample.sent_texts += is_sent and is_text
                flows[is_sent].pieces.append(data)
                flows[is_sent].turns.append(turn)
        for is_sent, flow in flows.items():
            if flow.pieces:
                sample.flows[is_sent].append(flow)
    return sample
