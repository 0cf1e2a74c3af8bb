"""A conversation as messages, read lazily with a known protocol."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from robots.recording.dialogue import Heard
from robots.recording.protocol.boundaries import first_boundary
from robots.recording.protocol.directions import Directions
from robots.recording.protocol.samples import first_chunks
from robots.recording.protocol.wording import SIDES, LeftOut, counted
from robots.recording.traffic import Chunk, Conversation
from robots.wire import ChannelError, Closed, Message, Protocol
from robots.wire.message import UNNAMED, BareText, Unreadable
from robots.wire.pipeline import plugin_fault
from robots.wire.protocol import scheme_of

# Stands for a client's number 0, which means none in `Heard`. Robots' own numbers stay below it.
FIRST_SEQ = 2**31
# A direction that begins inside a larger frame is left out.
SEARCHED_BYTES = 1 << 18
# Below this share of readable messages in a direction, a protocol does not fit.
_FITTING_SHARE = 0.9
# The bytes that follow a fault's reason may hold a secret.
_SHOWN_BYTES = re.compile(r"; received (?:[0-9a-f]{2} |no bytes).*?(?:\|\.?(?= [A-Z]|$)|$)")

Unwrap = Callable[[Iterable[Chunk]], Iterable[Chunk]]


class Tally:
    """What became of one conversation, by whether the client sent it."""

    def __init__(self) -> None:
        self.read = [0, 0]
        self.unreadable = [0, 0]
        self.is_lost = [False, False]
        # Amounts by their unit and reason.
        self.left_out: Counter[tuple[str, str]] = Counter()
        self.first_fault = ""

    def fault(self, is_sent: bool, reason: str) -> None:
        self.unreadable[is_sent] += 1
        if not self.first_fault:
            number = self.read[is_sent] + self.unreadable[is_sent]
            self.first_fault = (
                f"message {number:,} {SIDES[is_sent]}: {_SHOWN_BYTES.sub('.', reason).rstrip('.')}"
            )


@dataclass
class Trial:
    """How well a protocol reads a sample."""

    fits: bool
    read: int
    first_fault: str
    sent_names: set[str]


class Reader:
    def __init__(
        self,
        protocol: Protocol,
        bare_texts: frozenset[bytes],
        opening: re.Pattern[bytes] | None = None,
        replies_to_zero: frozenset[str] = frozenset(),
        *,
        is_named_by_key: bool = False,
        robot: Any = None,
        own_inverses: frozenset[str] = frozenset(),
        unwrap: Unwrap | None = None,
    ) -> None:
        """`opening` is how bodies begin, if that is known. `unwrap` takes a layer such as KCP off."""
        self.protocol = protocol
        self._bare_texts, self._opening, self._unwrap = bare_texts, opening, unwrap
        self._replies_to_zero, self._is_named_by_key = replies_to_zero, is_named_by_key
        self._directions = Directions(protocol, bare_texts, robot, own_inverses)
        self.deliver_sent = self._directions.sent.deliver()

    def read(self, conversation: Conversation, left_out: LeftOut) -> Iterator[Heard]:
        tally = Tally()
        try:
            heard = self._heard(conversation, conversation.chunks, tally)
            yield from self._with_first_seq(heard) if self._replies_to_zero else heard
        finally:
            for (unit, reason), amount in tally.left_out.items():
                left_out.note(conversation, amount, unit, reason)

    def trial(self, conversations: Sequence[Conversation]) -> Trial:
        tallies, names = [Tally() for _ in conversations], set()
        for conversation, tally in zip(conversations, tallies, strict=True):
            chunks = first_chunks(conversation, len(conversations))
            names |= {each.name for each in self._heard(conversation, chunks, tally) if each.is_sent}
        # A port scanner's connection says nothing about the game's protocol.
        players = [tally for tally in tallies if any(tally.read)]
        read, bad = (
            [sum(getattr(t, key)[at] for t in players) for at in (0, 1)] for key in ("read", "unreadable")
        )
        fits = all(read[at] >= _FITTING_SHARE * (read[at] + bad[at]) for at in (0, 1)) and bool(read[True])
        fits &= sum(not any(tally.is_lost) for tally in players) * 2 >= len(tallies)
        faults = (
            f"It first fails in connection {number}, at {tally.first_fault}."
            for number, tally in enumerate(tallies, 1)
            if tally.first_fault
        )
        whole = f"It finds {counted(read[True], 'whole message')} {SIDES[True]}."
        return Trial(fits, sum(read), next(faults, whole), names)

    def _heard(self, conversation: Conversation, chunks: Iterable[Chunk], tally: Tally) -> Iterator[Heard]:
        scheme = scheme_of(conversation.url)
        is_stream = scheme in ("tcp", "tls")
        is_joined = self._unwrap is not None and self.protocol.receiving.layout.length_at is not None
        own: list[tuple[str, Any]] = []
        try:
            readers = self._directions.open(scheme in ("udp", "kcp") and not is_joined, not is_stream, own)
        except Exception as error:
            tally.fault(True, str(plugin_fault(error)))
            return
        if is_stream and not conversation.has_start:
            chunks = self._from_first_boundaries(conversation, chunks, tally)
        has_seq, bare_texts, read, is_lost = (
            self.protocol.max_seq,
            self._bare_texts,
            tally.read,
            tally.is_lost,
        )
        messages: list[Message] = []
        for time, is_sent, data, is_text in self._unwrap(chunks) if self._unwrap else chunks:
            if is_text and data in bare_texts:
                yield Heard(time, is_sent, data.decode(), {}, size=len(data), is_bare=True)
                continue
            if is_lost[is_sent]:
                tally.left_out["byte", "they follow a header that does not fit the protocol"] += len(data)
                continue
            try:
                readers[is_sent].receive(data, messages)
            except Closed:
                pass
            except ChannelError as error:
                is_lost[is_sent] = is_stream or readers[is_sent].unfinished() != ""
                messages.append(Unreadable("", reason=str(error)))
            for message in messages:
                is_usual = type(message) is Message and message.known and not own
                if (is_usual and message.name != UNNAMED) or self._keeps(message, is_sent, own, tally):
                    read[is_sent] += 1
                    yield Heard(
                        time,
                        is_sent,
                        message.name,
                        message.body,
                        message.seq if has_seq else 0,
                        None if is_sent else message.error,
                        message.size,
                        type(message) is BareText,
                    )
            messages.clear()
        for at, reader in enumerate(readers):
            if not is_lost[at] and getattr(reader, "framer", reader).unfinished():
                tally.left_out["message", "the recording ends inside a frame"] += 1

    def _keeps(self, message: Message, is_sent: bool, own: list[tuple[str, Any]], tally: Tally) -> bool:
        """For all but the usual messages."""
        if isinstance(message, Unreadable):
            tally.fault(is_sent, message.reason)
            reason = "the protocol cannot read such a body"
        elif not is_sent:
            return True
        elif own and own[0][0] == message.name:
            # A plug-in sends this by itself, so a row would send it twice.
            del own[0]
            return False
        elif not message.known:
            reason = "the protocol does not know the id or the type that the client sent"
        elif message.name != UNNAMED:
            return True
        elif self._is_named_by_key and type(message.body) is dict and len(message.body) == 1:
            message.name = str(next(iter(message.body)))
            return True
        elif self.protocol.sending.has_names:
            reason = "the client sent no name"
        else:
            return True
        tally.left_out["message", reason] += 1
        return False

    def _from_first_boundaries(
        self, conversation: Conversation, chunks: Iterable[Chunk], tally: Tally
    ) -> Iterator[Chunk]:
        skipped = [self._first_boundary(conversation, is_sent) for is_sent in (False, True)]
        for chunk in chunks:
            size = min(skipped[chunk.is_sent], len(chunk.data))
            if size:
                skipped[chunk.is_sent] -= size
                tally.left_out["byte", "the recording begins inside a frame"] += size
            if size < len(chunk.data):
                yield chunk._replace(data=chunk.data[size:]) if size else chunk

    def _first_boundary(self, conversation: Conversation, is_sent: bool) -> int:
        """More than all of its bytes if there is none."""
        direction = self.protocol.sending if is_sent else self.protocol.receiving
        if direction.layout.length_at is None:
            return 0
        gathered = bytearray()
        for chunk in first_chunks(conversation, 1):
            gathered += chunk.data if chunk.is_sent == is_sent else b""
            if len(gathered) > 2 * SEARCHED_BYTES:
                break
        data = bytes(gathered)

        def is_frame(at: int, start: int, end: int) -> bool:
            if self._opening and start < end and not self._opening.match(data, start):
                return end - start < 32 and data[start:end] in self._bare_texts
            messages: list[Message] = []
            try:
                self._directions.open(False, False, [])[is_sent].receive(data[at:end], messages)
            except ChannelError:
                return False
            needs_name = direction.has_names and start < end
            return all(
                type(each) is not Unreadable
                and each.known
                and (each.name != UNNAMED or each.seq or not needs_name)
                for each in messages
            )

        found = first_boundary(direction.layout, data, range(min(len(data), SEARCHED_BYTES)), is_frame)
        return conversation.chunks.size if found is None else found

    def _with_first_seq(self, heard: Iterator[Heard]) -> Iterator[Heard]:
        is_first, is_waiting = True, False
        for each in heard:
            if each.is_sent and is_first and not each.is_bare:
                is_first, is_waiting = False, not each.seq
                yield each._replace(seq=each.seq or FIRST_SEQ)
            elif is_waiting and not (each.is_sent or each.seq) and each.name in self._replies_to_zero:
                is_waiting = False
                yield each._replace(seq=FIRST_SEQ)
            else:
                yield each
