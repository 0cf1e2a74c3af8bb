"""A protocol as a scenario declares it."""

from typing import Annotated, Any, Literal

from pydantic import Field

from robots.files import Spec
from robots.files.specs import Shorthand, one_or_many
from robots.wire.keys import FieldKey
from robots.wire.layout_spec import IntegerName, LayoutField, Layouts, Name

# Far above a game's largest usual message (a full state sync), far below a misread length.
DEFAULT_MAX_FRAME_BYTES = 4 * 1024 * 1024
# A robot may hold one whole frame in memory.
LARGEST_MAX_FRAME_BYTES = 1024 * 1024 * 1024

FieldType = IntegerName

SIDES = ("send", "receive")

Names = Annotated[tuple[str, ...], one_or_many()]
Codes = Annotated[tuple[bool | int | str, ...], Shorthand((bool, int, str), lambda code: [code])]


class HeaderField(Spec):
    """One integer of a frame's header."""

    field: str
    """length, id, seq, error, or a name of your own."""
    type: FieldType
    counts: Literal["body", "rest", "all"] | None = None
    """What a length counts: the body (default), all after this field, or all."""
    value: int | None = None
    """A constant: always sent, and checked on arrival."""
    default: int | None = None
    """Sent unless a plug-in sets the field; never checked."""


class BodyFields(Spec):
    """Body keys for what the header does not carry. `head.seq` is a nested key; 0 an array's first item."""

    name: FieldKey = None
    """The key of the message's name or id."""
    seq: FieldKey = None
    """The key of the number that pairs a reply with its request."""
    error: FieldKey = None
    """The key of the error code."""
    payload: FieldKey = None
    """The key under which an envelope holds the message."""


class MessagesSpec(Spec):
    """The settings that may differ between the phases of a connection."""

    messages: dict[str, int | str] | str | None = None
    """Ids by message name, a table with name and id columns, {enum: NAME} or {option: NAME}."""
    layouts: Layouts = Field(default_factory=dict)
    """For `body: struct`, the fields of each message, in wire order."""


class SwitchSpec(Spec):
    """A message after which a connection is in another phase."""

    sent: Name | None = None
    """A message to the server."""
    received: Name | None = None
    """A message from the server. One with an error code does not switch."""
    to: str
    """The next phase."""
    only: Literal["send", "receive"] | None = None
    """The one direction that switches, if not both."""


class PhaseSpec(MessagesSpec):
    """The messages of one phase, besides those that the protocol has in all."""

    send: MessagesSpec = MessagesSpec()
    """What differs in messages to the server."""
    receive: MessagesSpec = MessagesSpec()
    """What differs in messages from it."""
    switch: tuple[SwitchSpec, ...] = ()
    """The messages that end this phase."""


class DirectionSpec(MessagesSpec):
    """The settings that may differ between what robots send and what they receive."""

    header: tuple[HeaderField, ...] = ()
    """The header's fields, in wire order."""
    fields: BodyFields = BodyFields()
    """Body keys for what the header does not carry."""
    envelope: str | None = None
    """The protobuf type that wraps every message."""
    types: dict[str, str] = Field(default_factory=dict)
    """Protobuf types by message name, where they differ."""


class ProtocolSpec(DirectionSpec):
    """How messages become bytes."""

    body: Literal["json", "msgpack", "protobuf", "struct", "raw"] = "json"
    """The body's format."""
    records: dict[str, tuple[LayoutField, ...]] = Field(default_factory=dict)
    """Named groups of fields, which layouts use as types."""
    phases: dict[str, PhaseSpec] = Field(default_factory=dict)
    """Ids and layouts that change as a connection goes on. It starts in the first phase."""
    constants: dict[str, Any] = Field(default_factory=dict)
    """Keys added to every body or envelope sent."""
    success: Codes = ()
    """The error codes that mean success, in place of 0."""
    replies: dict[str, str] = Field(default_factory=dict)
    """Reply names by request name, such as "*Req": "*Rsp"."""
    max_seq: int | None = Field(None, ge=1, description="The sequence number after which 1 comes again.")
    max_frame_bytes: int = Field(
        DEFAULT_MAX_FRAME_BYTES, ge=1, le=LARGEST_MAX_FRAME_BYTES, description="The largest body allowed."
    )
    proto: Names = ()
    """.proto files, folders or globs of them, or compiled descriptor sets."""
    proto_paths: Names = ()
    """Folders in which .proto imports are found."""
    send: DirectionSpec = DirectionSpec()
    """What differs in messages to the server."""
    receive: DirectionSpec = DirectionSpec()
    """What differs in messages from it."""
    codec: str | None = None
    """A plug-in that turns frames into messages and back."""
    transforms: Names = ()
    """Compression, ciphers and checksums, in sending order."""

    def setting(self, side: str, key: str) -> tuple[Any, tuple[str, ...]]:
        """A direction's own value if it has one, else the shared value; and the keys that lead to it."""
        own = getattr(self, side)
        if key in own.model_fields_set:
            return getattr(own, key), (side, key)
        return getattr(self, key), (key,)

    def messages_of(self, side: str, phase: str | None) -> tuple[Any, tuple[str, ...]]:
        """The `messages` that one phase adds, or those that all have; and the keys that lead to them."""
        if phase is None:
            return self.setting(side, "messages")
        own = getattr(self.phases[phase], side)
        if "messages" in own.model_fields_set:
            return own.messages, ("phases", phase, side, "messages")
        return self.phases[phase].messages, ("phases", phase, "messages")


class TlsSpec(Spec):
    """Settings for tls:// and wss://."""

    verify: bool = True
    """Check the server's certificate and name."""
    ca: str | None = None
    """A PEM file of authorities to trust instead of the system's."""
    cert: str | None = None
    """A PEM client certificate."""
    key: str | None = None
    """Its private key, if in a file of its own."""
    server_name: str | None = None
    """The name to ask for and verify, if not the URL's."""


class WebSocketSpec(Spec):
    """Settings for ws:// and wss://."""

    frames: Literal["text", "binary"] | None = None
    """The kind of frame sent. By default text for bare JSON, else binary."""
    headers: dict[str, str] = Field(default_factory=dict)
    """HTTP headers for the opening request."""
    subprotocols: Names = ()
    """Subprotocols to offer."""
    compression: bool = False
    """Offer permessage-deflate, as browsers do."""
