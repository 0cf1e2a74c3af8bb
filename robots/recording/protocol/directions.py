"""Both directions of one recorded connection, read with a protocol that was written for the client.

The server's direction is read just as a robot reads it. The client's needs its own instances of the
transforms, which hear of every message as the first ones do, so that their keys change at the same points.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, cast

from robots.wire import Codec, Frame, Message, Protocol, Transform, WireError
from robots.wire.datagrams import open_datagram_framer
from robots.wire.declared import Decoder, Direction
from robots.wire.framing import Deliver, Reader, open_framer
from robots.wire.header import Values
from robots.wire.keys import take
from robots.wire.phases import Phase, Phases
from robots.wire.pipeline import Pipeline, plugin_fault
from robots.wire.plugins import Plugin

_NEEDS_DECODE_SENT = "the codec's `decode` cannot read what the client sends, so it needs a `decode_sent`"


class SentDecoder:
    """Reads what the client sent, and gives the bodies that rows would have."""

    def __init__(self, protocol: Protocol, sending: Direction, bare_texts: frozenset[bytes]) -> None:
        self._constants = _constant_paths(protocol, sending)
        decoder = Decoder(sending, bare_texts)
        self.name_in, self._read = decoder.name_in, decoder.deliver(None, False)
        self._has_body_ids = sending.table.is_listed and sending.layout.position("id") is None

    def deliver(self, wanted: object = None, lazy: bool = False) -> Deliver:
        return self._as_row if self._constants or self._has_body_ids else self._read

    def _as_row(self, data: bytes, values: Values, messages: list[Message]) -> None:
        self._read(data, values, messages)
        message = messages[-1]
        if self._has_body_ids and message.body is not None and message.name.removeprefix("id ").isdecimal():
            # A row may name an id that the table lacks.
            message.name, message.known = message.name.removeprefix("id "), True
        for path in self._constants:
            if type(message.body) is list and len(path) == 1:
                del message.body[int(path[0]) : int(path[0]) + 1]
            else:
                take(message.body, path)


def _constant_paths(protocol: Protocol, sending: Direction) -> list[list[str]]:
    """Where the constants are in a decoded body. An array has lost its name and number by then."""
    if sending.fields.payload or protocol.codec:
        return []
    paths = [key.split(".") for key in protocol.spec.constants]
    if not getattr(sending.body, "is_array", False):
        return paths
    hidden = [int(key.strip("[]").split(".")[0]) for key in (sending.fields.name, sending.fields.seq) if key]
    places = [int(path[0]) for path in paths if len(path) == 1]
    return [[str(at - sum(each < at for each in hidden))] for at in sorted(places, reverse=True)]


class _SentInPhases:
    def __init__(self, protocol: Protocol, decoders: Mapping[str, SentDecoder], phase: Phase) -> None:
        self._declared, self._decoders, self._phase = protocol.phases or {}, decoders, phase

    def name_in(self, values: Values) -> str:
        return self._decoders[self._phase.send].name_in(values)

    def deliver(self, wanted: object = None, lazy: bool = False) -> Deliver:
        def deliver(data: bytes, values: Values, messages: list[Message]) -> None:
            self._decoders[phase := self._phase.send].deliver()(data, values, messages)
            self._phase.follow(self._declared[phase].after_sent.get(messages[-1].name, ()))

        return deliver


class _OneWay(Transform):
    """Undoes a transform in one direction, and tells the instances of both about each message."""

    def __init__(self, own: Transform, is_own_inverse: bool, tell: list[Callable[[Message], None]]) -> None:
        self._own, self._is_own_inverse, self._tell = own, is_own_inverse, tell

    def decode(self, frame: Frame) -> None:
        if self._own.active:
            (self._own.encode if self._is_own_inverse else self._own.decode)(frame)

    def received(self, message: Message) -> None:
        for tell in self._tell:
            tell(message)


class _OneWayStream(_OneWay):
    def decode_stream(self, data: bytes) -> bytes:
        if not self._own.active:
            return data
        return (self._own.encode_stream if self._is_own_inverse else self._own.decode_stream)(data)


class _SentCodec(Codec):
    """For a codec with no `decode_sent`. What `decode` gives must encode to the same bytes, in any order."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    def decode(self, frame: Frame) -> Iterator[Message]:
        try:
            messages = list(self._codec.decode(frame) or ())
            made = [self._codec.encode(each.name, each.body, each.seq) for each in messages]
        except Exception as error:
            raise WireError(f"{_NEEDS_DECODE_SENT} ({plugin_fault(error)})") from None
        bodies = [each.body if isinstance(each, Frame) else each for each in made]
        again = b"".join(each.encode() if isinstance(each, str) else each for each in bodies)
        if sorted(b"".join(again.split())) != sorted(b"".join(frame.body.split())):
            raise WireError(_NEEDS_DECODE_SENT)
        yield from messages


class _OwnSentCodec(Codec):
    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    def decode(self, frame: Frame) -> Iterable[Message]:
        return self._codec.decode_sent(frame)


class Directions:
    """What all connections share."""

    def __init__(
        self, protocol: Protocol, bare_texts: frozenset[bytes], robot: Any, own_inverses: frozenset[str]
    ) -> None:
        """`own_inverses` are the transforms whose `encode` undoes itself, as a stream cipher's does."""
        self._protocol, self._robot, self._own_inverses = protocol, robot, own_inverses
        self.sent = SentDecoder(protocol, protocol.sending, bare_texts)
        self._received = Decoder(protocol.receiving, bare_texts)
        declared = protocol.phases or {}
        self._phases = Phases(declared, bare_texts) if declared else None
        self._sent_by_phase = {
            name: SentDecoder(protocol, phase.sending, bare_texts) for name, phase in declared.items()
        }

    def open(self, is_datagram: bool, is_whole: bool, outbox: list[tuple[str, Any]]) -> list[Reader]:
        """The server's and the client's. What the plug-ins themselves would send goes to `outbox`."""
        protocol = self._protocol
        phase = Phase(self._phases, not is_datagram) if self._phases else None
        sent = _SentInPhases(protocol, self._sent_by_phase, phase) if phase else self.sent
        decoders = [cast(Decoder, each) for each in (phase or self._received, sent)]
        layouts = (protocol.receiving.layout, protocol.sending.layout)
        framer: Any = open_datagram_framer if is_datagram else partial(open_framer, is_whole=is_whole)
        if not protocol.codec and not protocol.transforms:
            return [framer(layouts[at], decoders[at].deliver(None, False), None) for at in range(2)]

        def start(plugin: Plugin, is_heard: bool) -> Any:
            plugin.attach(self._robot, protocol.spec.max_frame_bytes, outbox if is_heard else [])
            plugin.phase = phase
            plugin.opened()
            return plugin

        transforms: list[dict[str, Transform]] = [{}, {}]
        for name, kind in protocol.transforms.items():
            both = [start(kind(), True), start(kind(), False)]
            one_way = _OneWay if kind.decode_stream is Transform.decode_stream else _OneWayStream
            transforms[0][name] = one_way(both[0], False, [each.received for each in both])
            transforms[1][name] = one_way(both[1], name in self._own_inverses, [each.sent for each in both])
        codecs: list[Codec | None] = [None, None]
        if protocol.codec:
            codec = codecs[0] = start(protocol.codec(), True)
            if protocol.codec.decode_sent is Codec.decode_sent:
                codecs[1] = _SentCodec(start(protocol.codec(), False))
            else:
                codecs[1] = _OwnSentCodec(codec)
        return [
            Pipeline(protocol.sending, layouts[at], decoders[at], codecs[at], transforms[at], None, framer)
            for at in range(2)
        ]
