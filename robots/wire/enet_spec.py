"""The `enet` key of a connection."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robots.files import Spec, quote
from robots.files.specs import Period, Shorthand
from robots.wire.kcp_spec import U32OrValue

Delivery = Literal["reliable", "unreliable", "unsequenced"]
_Channel = Annotated[int, Field(ge=0, le=254)]
_MessageName = Annotated[str, Field(coerce_numbers_to_str=True)]
# From then on ENet itself may give up, and the library has no way to change that.
_LONGEST_SILENCE_S = 5


class EnetMessageSpec(Spec):
    channel: _Channel | None = None
    """Its channel, in place of the connection's."""
    delivery: Delivery | None = None
    """How it is delivered, in place of the connection's way."""


class EnetSpec(Spec):
    channels: Annotated[int, Field(ge=1, le=255)] | None = None
    """How many channels to ask for. By default all that the server allows."""
    channel: _Channel = 0
    """The channel of a message that `messages` gives none."""
    delivery: Delivery = "reliable"
    """How a message is delivered unless `messages` says otherwise."""
    messages: dict[
        _MessageName, Annotated[EnetMessageSpec, Shorthand((str,), lambda way: {"delivery": way})]
    ] = Field(default_factory=dict)
    """The channel and the delivery of each message that robots send, or only its delivery."""
    connect_data: U32OrValue = 0
    """The number that the server gets with the connection: a number or a `$value`."""
    compress: bool = False
    """Use ENet's range coder. The server must do the same."""
    throttle: bool = True
    """Both ends drop some unreliable messages while the round trip grows, as ENet does by default."""
    dead_after: Period | None = None
    """The connection is lost after this much silence, from 1s to 5s. By default ENet decides."""

    def route(self, name: str) -> tuple[int, Delivery]:
        own = self.messages.get(name)
        if own is None:
            return self.channel, self.delivery
        return self.channel if own.channel is None else own.channel, own.delivery or self.delivery

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        users = {'"channel"': self.channel} | {quote(name): self.route(name)[0] for name in self.messages}
        for user, channel in users.items():
            if self.channels and channel >= self.channels:
                raise ValueError(
                    f'{user} is on channel {channel}, which needs "channels: {channel + 1}" or more'
                )
        if self.dead_after and not 1 <= self.dead_after <= _LONGEST_SILENCE_S:
            raise ValueError(
                '"dead_after" must be from 1s to 5s. ENet pings every 0.5s, and may give up after 5s'
            )
        return self
