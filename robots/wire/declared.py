"""Messages to frames and back, for a protocol that is wholly declared.

This is the load generator's hot path. The `_flat_*` functions do the commonest protocols in one
call, and leave every unusual message to the general code, which alone words the errors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from robots.wire.bodies import Body, DocumentBody, Success
from robots.wire.errors import BodyError, WireError
from robots.wire.framing import Deliver
from robots.wire.header import Layout, Values
from robots.wire.message import UNNAMED, BareText, Message, plain
from robots.wire.names import MAX_NAME_CHARS, IdTable
from robots.wire.serializers import DUMP_FAULTS, PARSE_FAULTS
from robots.wire.spec import BodyFields
from robots.wire.struct_bodies import StructBody, fused_encoder

Encode = Callable[[str, Any, int], bytes]

_FLAT_DUMP_FAULTS = (KeyError, *DUMP_FAULTS)
_FLAT_PARSE_FAULTS = (AttributeError, *PARSE_FAULTS)


@dataclass(frozen=True, slots=True)
class Direction:
    """One direction of a protocol. `fields` holds only what the header does not carry."""

    layout: Layout
    table: IdTable
    fields: BodyFields
    body: Body
    success: Success

    @property
    def has_ids(self) -> bool:
        return self.layout.position("id") is not None or bool(self.table.is_listed and self.fields.name)

    @property
    def has_names(self) -> bool:
        return self.has_ids or self.fields.name is not None or self.body.names_messages


def compile_encoder(direction: Direction) -> Encode:
    """A function from a message to a whole frame, shared by every connection."""
    encode_body, write, id_of = direction.body.encode, direction.layout.write, direction.table.id_of
    header_has_id = direction.layout.position("id") is not None

    def encode(name: str, body: Any, seq: int) -> bytes:
        return write(encode_body(name, body, seq), id_of(name) if header_has_id else 0, seq)

    if isinstance(direction.body, StructBody):
        return fused_encoder(direction.body, direction.layout, direction.table, encode)
    flat = _flat_body(direction)
    return encode if flat is None or flat.constants else _flat_encoder(direction, flat, encode)


def _flat_body(direction: Direction) -> DocumentBody | None:
    """The body format, if it is one mapping with the protocol's keys among the message's own."""
    body, fields = direction.body, direction.fields
    if not isinstance(body, DocumentBody) or fields.payload or (fields.name and direction.table.is_listed):
        return None
    return None if any(len(path) > 1 or path[0].isdecimal() for path in body.paths) else body


def _flat_encoder(direction: Direction, flat: DocumentBody, general: Encode) -> Encode:
    name_key, seq_key, dump = flat.fields.name, flat.fields.seq, flat.serializer.dump
    write, ids = direction.layout.write, direction.table.ids
    header_has_id = direction.layout.position("id") is not None
    bare, max_body_bytes = not direction.layout.slots, direction.layout.max_body_bytes

    def encode(name: str, body: Any, seq: int) -> bytes:
        if body is None:
            body = {}
        elif type(body) is not dict or name_key in body or seq_key in body:
            return general(name, body, seq)
        if seq and seq_key:
            document = {name_key: name, seq_key: seq, **body} if name_key else {seq_key: seq, **body}
        else:
            document = {name_key: name, **body} if name_key else body
        try:
            data = dump(document)
            if bare and len(data) <= max_body_bytes:
                return data
            return write(data, ids[name] if header_has_id else 0, seq)
        except _FLAT_DUMP_FAULTS:
            return general(name, body, seq)

    return encode


class Decoder:
    """Turns frames into messages, leaving undecoded the pushes that nobody reads."""

    def __init__(self, direction: Direction, bare_texts: frozenset[bytes]) -> None:
        self._table = direction.table
        self._success = direction.success
        self._decode_body = direction.body.decode
        self._id_at, self._seq_at, self._error_at = map(direction.layout.position, ("id", "seq", "error"))
        self._has_names = direction.has_names
        # A frame with an id has a name already.
        self._bare_texts = bare_texts if self._id_at is None else frozenset()
        # With the sequence number in the body, only the body can tell a push from a reply.
        self._header_tells_pushes = self._id_at is not None and direction.fields.seq is None
        flat = _flat_body(direction)
        is_flat = flat and flat.fields.name and self._seq_at is None and self._error_at is None
        self._flat = flat if is_flat else None
        self.deliver = cache(self._compile)

    def _compile(self, wanted: frozenset[str] | None, lazy: bool) -> Deliver:
        """The function that a framer calls with each frame."""
        if self._flat:
            return _flat_deliver(self._flat, self._general(None, False))
        return self._general(wanted if self._header_tells_pushes else None, lazy)

    def _general(self, wanted: frozenset[str] | None, lazy: bool) -> Deliver:
        bare_texts = self._bare_texts
        longest_text = max(map(len, bare_texts), default=0)

        def deliver(data: bytes, values: Values, messages: list[Message]) -> None:
            if bare_texts and len(data) <= longest_text and data in bare_texts:
                messages.append(BareText(data.decode(), {}))
                return
            message = Message(UNNAMED)
            if self._id_at is not None:
                if (name := self._table.names.get(values[self._id_at])) is not None:
                    message.name = name
                else:
                    message.name, message.known = self._table.name_of(values[self._id_at])
            if self._seq_at is not None and values[self._seq_at] > 0:
                message.seq = values[self._seq_at]
            if self._error_at is not None:
                message.error = self._success.error_in(values[self._error_at])
            try:
                if not message.known:
                    self._decode_unknown(data, message)
                elif message.seq or wanted is None or message.name in wanted:
                    self._decode_body(data, message)
                if not lazy:
                    message.body = plain(message.body)
            except WireError as error:
                name = "" if self._has_names and message.name == UNNAMED else message.name
                if message.error is None or not (name or message.seq):
                    raise BodyError(str(error), name, message.seq) from None
                # Servers send a refusal's reason in any format, and its code decides.
                message.body = {}
            messages.append(message)

        return deliver

    def name_in(self, values: Values) -> str:
        """What a header alone says of its message's name. Empty if the name is in the body."""
        if self._id_at is None:
            return "" if self._has_names else UNNAMED
        return self._table.name_of(values[self._id_at])[0]

    def _decode_unknown(self, data: bytes, message: Message) -> None:
        """An unknown id may still answer a request, but its body may be in any format at all."""
        if message.seq or not self._header_tells_pushes:
            try:
                self._decode_body(data, message)
            except WireError:
                if message.seq:
                    raise


def _flat_deliver(flat: DocumentBody, general: Deliver) -> Deliver:
    name_key, seq_key, error_key = flat.fields.name, flat.fields.seq, flat.fields.error
    parse, error_in = flat.serializer.parse, flat.success.error_in

    def deliver(data: bytes, values: Values, messages: list[Message]) -> None:
        try:
            body = parse(data)
            name = body.pop(name_key, UNNAMED)
            seq = body.pop(seq_key, 0) if seq_key else 0
        except _FLAT_PARSE_FAULTS:
            return general(data, values, messages)
        if type(name) is not str or type(seq) is not int or len(name) > MAX_NAME_CHARS:
            return general(data, values, messages)
        error = body.get(error_key) if error_key else None
        return messages.append(Message(name, body, seq, None if error is None else error_in(error)))

    return deliver
