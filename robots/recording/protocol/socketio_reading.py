"""A Socket.IO session as messages, named and shaped as robots' rows have them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from robots.recording.dialogue import Heard
from robots.recording.protocol.wording import LeftOut
from robots.recording.traffic import Chunk, Conversation
from robots.wire.bodies import Success
from robots.wire.errors import WireError
from robots.wire.socketio_packets import ACK, EVENT, Packet, read_content, read_packet
from robots.wire.socketio_session import ACK_PREFIX, ARGUMENTS, arguments_of, body_of, error_in

# Far more than a player leaves unanswered. Past it the oldest is forgotten, so memory stays flat.
_MOST_OPEN_ACKS = 10_000
UNREADABLE = "Socket.IO's default parser cannot read such a packet"


class Whole(NamedTuple):
    """A packet with its attachments in place."""

    time: float
    is_sent: bool
    packet: Packet
    content: Any
    size: int


class Event(NamedTuple):
    """An event, or the acknowledgement of one."""

    time: float
    is_sent: bool
    name: str
    arguments: list[Any]
    # The event and its acknowledgement share it. The client's own numbers repeat between namespaces.
    number: int
    size: int
    # For an acknowledgement, the event's arguments.
    asked: list[Any] | None = None


def packets_in(chunks: Iterable[Chunk], faults: Counter[str]) -> Iterator[Whole]:
    """Engine.IO's own packets, such as pings, are skipped."""
    waiting: dict[bool, tuple[Packet, int, list[bytes]]] = {}
    for time, is_sent, data, is_text in chunks:
        try:
            attachments: list[bytes] = []
            if is_text:
                if data[:1] != b"4":
                    continue
                packet, size = read_packet(data), len(data)
                if packet.attachments:
                    waiting[is_sent] = packet, size, attachments
                    continue
            elif is_sent in waiting:
                packet, size, attachments = waiting[is_sent]
                attachments.append(data)
                if len(attachments) < packet.attachments:
                    continue
                del waiting[is_sent]
                size += sum(map(len, attachments))
            else:
                raise WireError
            content = read_content(packet, attachments)
        except (WireError, UnicodeError):
            faults[UNREADABLE] += 1
        else:
            yield Whole(time, is_sent, packet, content, size)


def events_in(chunks: Iterable[Chunk], namespaces: tuple[str, ...], faults: Counter[str]) -> Iterator[Event]:
    """With no `namespaces`, each connection has one of its own."""
    unanswered: dict[tuple[bool, str, int], tuple[str, list[Any], int]] = {}
    count = 0
    for time, is_sent, (kind, _, namespace, number, _), arguments, size in packets_in(chunks, faults):
        if kind not in (EVENT, ACK):
            continue
        if type(arguments) is not list or (kind == EVENT and not arguments):
            faults[UNREADABLE] += 1
        elif namespaces and namespace not in namespaces:
            faults["robots do not join that namespace"] += 1
        elif kind == EVENT:
            name = str(arguments.pop(0))
            if namespaces and namespace != namespaces[0]:
                name = f"{namespace}:{name}"
            if number is not None:
                count += 1
                unanswered[is_sent, namespace, number] = name, arguments, count
                if len(unanswered) > _MOST_OPEN_ACKS:
                    del unanswered[next(iter(unanswered))]
            yield Event(time, is_sent, name, arguments, 0 if number is None else count, size)
        elif number is not None and (asked := unanswered.pop((not is_sent, namespace, number), None)):
            yield Event(time, is_sent, asked[0], arguments, asked[2], size, asked[1])
        else:
            faults["the event that was acknowledged is not in the recording"] += 1


def sent_body(arguments: list[Any]) -> Any:
    """The body of a row that sends these arguments. A row with no body sends none."""
    if len(arguments) == 1 and arguments_of(arguments[0]) == arguments:
        return arguments[0]
    return {ARGUMENTS: arguments} if arguments else None


@dataclass
class SocketIoReader:
    namespaces: tuple[str, ...]
    # Robots acknowledge all other events by themselves.
    manual_acks: frozenset[str]
    error_path: list[str]
    success: Success

    def read(self, conversation: Conversation, left_out: LeftOut) -> Iterator[Heard]:
        faults: Counter[str] = Counter()
        path = self.error_path
        try:
            for time, is_sent, name, arguments, number, size, asked in events_in(
                conversation.chunks, self.namespaces, faults
            ):
                if not is_sent:
                    is_ack = asked is not None
                    error = error_in(arguments, path, self.success) if is_ack or len(path) > 1 else None
                    yield Heard(time, False, name, body_of(arguments), number if is_ack else 0, error, size)
                elif asked is None:
                    yield Heard(time, True, name, sent_body(arguments), number, None, size)
                elif name in self.manual_acks:
                    yield Heard(time, True, ACK_PREFIX + name, sent_body(arguments), 0, None, size)
        finally:
            for reason, count in faults.items():
                left_out.note(conversation, count, "message", reason)
