"""The `kcp` key of a connection."""

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from robots.files import Spec, quote
from robots.files.specs import Period

MAX_U32 = 2**32 - 1


def as_u32(value: Any) -> int:
    """Text is taken too, as from a table or the environment. Raises ValueError."""
    number = int(value) if isinstance(value, str) and value.strip().isdecimal() else value
    # A server in Java or C# may write the same 32 bits as a negative number.
    if type(number) is not int or not -(2**31) <= number <= MAX_U32:
        raise ValueError(f"{quote(value)} is not a whole number of 32 bits")
    return number & MAX_U32


def _number_or_value(value: Any) -> int | str:
    return value if isinstance(value, str) and "$" in value else as_u32(value)


U32OrValue = Annotated[
    int | str, PlainValidator(_number_or_value), WithJsonSchema({"type": ["integer", "string"]})
]


class KcpSpec(Spec):
    """The limits are those past which KCP would silently use another value."""

    conv: U32OrValue | None = None
    """The conversation id: a number or a `$value`. By default each connection has its own."""
    after_handshake: bool = False
    """The `handshake` path runs over plain UDP, and KCP starts on the same socket when it ends."""
    send_window: Annotated[int, Field(ge=1, le=4096)] = 128
    """How many segments may be unacknowledged."""
    receive_window: Annotated[int, Field(ge=128, le=4096)] = 256
    """How many segments the server may send ahead."""
    no_delay: bool = True
    """Resend after 30 ms at the earliest in place of 100 ms, and back off more gently."""
    interval: Period = 0.01
    """How often resends are looked at, from 10ms to 5s."""
    fast_resend: Annotated[int, Field(ge=0, le=255)] = 2
    """Resend a segment once this many later ones are acknowledged. 0 waits for its timeout."""
    congestion_control: bool = False
    """Send less after a loss, as TCP does."""
    mtu: Annotated[int, Field(ge=50, le=65507)] = 1400
    """The largest datagram that a robot sends."""
    stream: bool = False
    """KCP's stream mode: bytes with no boundaries between messages."""
    dead_after: Period = 10.0
    """The connection is lost when the server has acknowledged nothing for this long."""

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        if not 0.01 <= self.interval <= 5:
            raise ValueError('"interval" must be from 10ms to 5s. A number with no unit is seconds')
        return self
