"""The settings of a Socket.IO server: its path, namespaces, acknowledgements and error code."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from robots.recording.dialogue import Dialogue
from robots.recording.protocol.columns import Key, Side, leaves_of
from robots.recording.protocol.engineio import engine_version, own_query
from robots.recording.protocol.frames import Frame
from robots.recording.protocol.novelty import Novelty
from robots.recording.protocol.protocol_settings import describe_errors
from robots.recording.protocol.refusals import NO_REFUSAL, Refusals, unseen_error_doubt
from robots.recording.protocol.samples import MOST_CHUNKS, MOST_CONVERSATIONS, Search, first_chunks, spread
from robots.recording.protocol.socketio_reading import (
    UNREADABLE,
    Event,
    SocketIoReader,
    events_in,
    packets_in,
    sent_body,
)
from robots.recording.protocol.wording import LeftOut, Notes, counted, refusal
from robots.recording.traffic import Conversation
from robots.system.secrets import is_secret_name
from robots.wire import ProtocolSpec
from robots.wire.bodies import Success
from robots.wire.socketio import SocketIoSpec, error_path_of
from robots.wire.socketio_packets import CONNECT, CONNECT_ERROR, MAIN_NAMESPACE

# However many connections there are, each is searched this far for the namespaces that it joins.
_FEWEST_CHUNKS = 100
_MOST_SHARED_NAMESPACES = 16
_VARIES = object()


class Sessions:
    """The connections to one Socket.IO server."""

    def __init__(self, conversations: list[Conversation]) -> None:
        """Raises InputError."""
        if any(engine_version(each.url) != "4" for each in conversations):
            raise refusal("The client speaks Socket.IO 2 or older, and robots speak versions 3 and 4.")
        most = max(_FEWEST_CHUNKS, 5 * MOST_CHUNKS // len(conversations))
        self._joined = {each: _joined(each, most) for each in conversations}
        counts = Counter(name for joined in self._joined.values() for name in joined)
        has_one_each = all(len(joined) <= 1 for joined in self._joined.values())
        # A namespace for each room or player stays in that player's URL.
        is_in_url = has_one_each and (len(counts) == 1 or any(map(str.isdigit, "".join(counts))))
        self.namespaces = () if is_in_url else tuple(dict(counts.most_common(_MOST_SHARED_NAMESPACES)))
        self._counts = counts

    def find_settings(self, notes: Notes) -> dict[str, Any]:
        """Raises InputError."""
        sample, faults = spread(list(self._joined), MOST_CONVERSATIONS), Counter[str]()
        events = [
            (number, event)
            for number, each in enumerate(sample)
            for event in events_in(first_chunks(each, len(sample)), self.namespaces, faults)
        ]
        if faults[UNREADABLE] > len(events) or not self._counts:
            raise refusal(
                "The traffic is Engine.IO, but it has no events that Socket.IO's default parser reads.",
                "Robots support no other parser.",
            )
        count = f"{counted(len(self._joined), 'connection')} speak Socket.IO 3 or 4"
        notes.found("socketio", f"{count}. The sample has {counted(len(events), 'packet')}.")
        socketio: dict[str, Any] = {}
        if (path := urlsplit(sample[0].url).path.rstrip("/") + "/") != SocketIoSpec().path:
            socketio["path"] = path
        if self.namespaces:
            socketio["namespaces"] = list(self.namespaces)
        self._doubt_namespaces(notes)
        socketio |= _acks([each for each in events if each[1].is_sent and each[1].asked is not None], notes)
        replies = [each for each in events if not each[1].is_sent and each[1].asked is not None]
        if replies and not _has_refusals(replies):
            more = replies + list(self._unusual_replies(replies))
            replies = more if _has_refusals(more) else replies
        return {"socketio": socketio or True} | ({"protocol": _errors(replies, notes)} if replies else {})

    def _unusual_replies(self, replies: list[tuple[int, Event]]) -> Iterator[tuple[int, Event]]:
        frames = [Frame(number, 0, b"", b"", event.arguments[:1]) for number, event in replies]
        novelty, search = Novelty(Side(False, frames)), Search()
        for number, (_, chunks) in enumerate(search.through(list(self._joined))):
            for event in events_in(chunks, self.namespaces, Counter()):
                search.spend(1)
                if not event.is_sent and event.asked is not None:
                    search.spend(len(leaves := list(leaves_of(event.arguments[:1]))))
                    if novelty.wants([], leaves):
                        yield number, event

    def _doubt_namespaces(self, notes: Notes) -> None:
        for name in self.namespaces:
            if self._counts[name] < len(self._joined):
                count = f"{self._counts[name]:,} of {counted(len(self._joined), 'connection')}"
                notes.doubt(f"Only {count} joined the namespace {name}. Every robot joins it.")
        if any(auth != next(iter(each.values())) for each in self._joined.values() for auth in each.values()):
            notes.doubt("The client gave its namespaces different `auth`. Robots give all of them the first.")

    def dialogues(self, socketio: SocketIoSpec, protocol: ProtocolSpec, left_out: LeftOut) -> list[Dialogue]:
        manual_acks, success = frozenset(socketio.manual_acks), Success(protocol.success)
        reader = SocketIoReader(socketio.namespaces, manual_acks, error_path_of(protocol), success)
        dialogues = []
        for conversation, joined in self._joined.items():
            if not joined:
                left_out.note(conversation, 1, "session", "no namespace was joined")
                continue
            parts = urlsplit(conversation.url)
            path = next(iter(socketio.namespaces or joined))
            url = parts._replace(
                path="" if path == MAIN_NAMESPACE else path, query=own_query(conversation.url)
            )
            auth = next((each for each in joined.values() if each), None)
            own = replace(conversation, url=url.geturl())
            dialogues.append(Dialogue(own, partial(reader.read, own, left_out), auth))
        return dialogues


def sent_events(sample: list[Conversation]) -> set[str]:
    flows = (events_in(first_chunks(each, len(sample)), (), Counter()) for each in sample)
    return {event.name for events in flows for event in events if event.is_sent}


def _joined(conversation: Conversation, most_chunks: int) -> dict[str, Any]:
    """The `auth` that the client gave, by namespace."""
    joined: dict[str, Any] = {}
    for _, is_sent, packet, content, _ in packets_in(islice(conversation.chunks, most_chunks), Counter()):
        if packet.kind == CONNECT_ERROR:
            joined.pop(packet.namespace, None)
        elif is_sent and packet.kind == CONNECT:
            joined[packet.namespace] = content
        elif not conversation.has_start:
            joined.setdefault(packet.namespace, None)
    return joined


def _acks(answers: list[tuple[int, Event]], notes: Notes) -> dict[str, Any]:
    """An answer that never varies is a setting. Any other is a row's to send."""
    by_name: dict[str, list[tuple[int, Event]]] = {}
    for number, event in answers:
        by_name.setdefault(event.name, []).append((number, event))
    acks, manual = {}, []
    for name, events in by_name.items():
        body = _fixed_answer(events)
        times = counted(len(events), "time")
        if body is _VARIES:
            manual.append(name)
            notes.found(
                "socketio.manual_acks", f"The client answered {name} {times}, by no rule that was found."
            )
        elif body is not None:
            acks[name] = body
            notes.found("socketio.acks", f"The client answered {name} in this way {times}.")
    return {key: value for key, value in (("acks", acks), ("manual_acks", manual)) if value}


def _fixed_answer(events: list[tuple[int, Event]]) -> Any:
    bodies = [sent_body(event.arguments) for _, event in events]
    asked = [sent_body(event.asked or []) for _, event in events]
    # What only one player sent may be that player's own.
    are_several = len({number for number, _ in events}) > 1

    def rule(values: list[Any], sources: list[Any], reference: str) -> Any:
        if values == sources and None not in values:
            return reference
        first = values[0]
        is_plain = type(first) in (bool, int, float) or (type(first) is str and first.isalpha())
        return first if are_several and is_plain and values.count(first) == len(values) else _VARIES

    if all(body is None for body in bodies):
        return None
    if not all(type(body) is dict and body.keys() == bodies[0].keys() for body in bodies):
        return rule(bodies, asked, "$message")
    answer = {
        key: rule(
            [body[key] for body in bodies],
            [each.get(key) if type(each) is dict else None for each in asked],
            f"$message.{key}",
        )
        for key in bodies[0]
    }
    is_safe = all(key.isidentifier() and not is_secret_name(key) for key in answer)
    return answer if is_safe and _VARIES not in answer.values() else _VARIES


def _has_refusals(replies: list[tuple[int, Event]]) -> bool:
    _errors(replies, notes := Notes())
    return not any(each.startswith(NO_REFUSAL) for each in notes.doubts)


def _errors(replies: list[tuple[int, Event]], notes: Notes) -> dict[str, Any]:
    lists = [event.arguments for _, event in replies]
    succeeded = sum(len(each) > 1 and each[0] is None for each in lists)
    if succeeded and all(len(each) < 2 or not (each[0] and each[1]) for each in lists):
        count = f"{succeeded:,} of {counted(len(lists), 'acknowledgement')}"
        notes.found(
            "protocol.fields", f"{count} have null before their result, as in callback(error, result)."
        )
        if not any(each and each[0] is not None for each in lists):
            notes.doubt(unseen_error_doubt("`error: 0`"))
        return {"fields": {"error": 0}}
    firsts = [each[0] if each and type(each[0]) is dict else None for each in lists]
    side = Side(
        False, [Frame(number, 0, b"", b"", first) for (number, _), first in zip(replies, firsts, strict=True)]
    )
    errors = Refusals(side, range(len(replies)), ()).in_body([event.name for _, event in replies])
    if not errors:
        notes.found("protocol.fields", "Not seen: the error code. `error` is a guess.")
        notes.doubt(unseen_error_doubt("`error: error`"))
        return {"fields": {"error": "error"}}
    describe_errors(errors, notes)
    key = errors[0].column
    assert isinstance(key, Key)
    return {"fields": {"error": key.setting}} | (
        {"success": errors[0].success[0]} if errors[0].success else {}
    )
