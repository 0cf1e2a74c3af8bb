"""Ids and layouts that change as a connection goes on.

Each phase is compiled once, as a protocol without phases is. A connection owns only a `Phase`, which points
at one of them for each direction. It switches between two frames, even within one read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from robots.files import quote, suggest
from robots.wire.bodies import Body
from robots.wire.declared import Decoder, Direction, compile_encoder
from robots.wire.errors import BodyError, EncodeError
from robots.wire.framing import Deliver
from robots.wire.header import Layout, Values
from robots.wire.message import Message
from robots.wire.names import IdTable
from robots.wire.spec import SIDES, SwitchSpec

# By the name of the message that sets them off.
Switches = Mapping[str, Sequence[SwitchSpec]]


@dataclass(frozen=True, slots=True)
class DeclaredPhase:
    sending: Direction
    receiving: Direction
    after_sent: Switches
    after_received: Switches


class Phases:
    """What all connections share. They start in the first."""

    def __init__(self, declared: Mapping[str, DeclaredPhase], bare_texts: frozenset[bytes]) -> None:
        self.declared = declared
        self.encoders = {name: compile_encoder(phase.sending) for name, phase in declared.items()}
        self.decoders = {name: Decoder(phase.receiving, bare_texts) for name, phase in declared.items()}
        self.sent_names = {name for phase in declared.values() for name in phase.sending.table.ids}
        # These are always decoded, since an error code in the body stops the switch.
        self._switching = frozenset(name for phase in declared.values() for name in phase.after_received)
        self.readers = cache(self._readers)

    def _readers(self, wanted: frozenset[str] | None, lazy: bool) -> dict[str, tuple[Deliver, Switches]]:
        wanted = None if wanted is None else wanted | self._switching
        return {
            name: (decoder.deliver(wanted, lazy), self.declared[name].after_received)
            for name, decoder in self.decoders.items()
        }


class Phase:
    """One connection's. Plug-ins read `send` and `receive`, and call `switch`.

    It stands in for the sending `Direction`, and for the `Decoder`, of a protocol without phases.
    """

    __slots__ = ("_is_reliable", "_phases", "_receive", "_send", "body", "layout", "table")

    body: Body
    layout: Layout
    table: IdTable

    def __init__(self, phases: Phases, is_reliable: bool) -> None:
        """Unless the transport `is_reliable`, a frame that cannot be read may be a stray one."""
        self._is_reliable = is_reliable
        self._phases = phases
        self.switch(next(iter(phases.declared)))

    @property
    def send(self) -> str:
        """The phase of the next message to the server."""
        return self._send

    @property
    def receive(self) -> str:
        """The phase of the next frame from the server."""
        return self._receive

    def switch(self, to: str, only: str | None = None) -> None:
        """Go to a phase in both directions, or `only` in "send" or "receive"."""
        declared = self._phases.declared
        if to not in declared:
            raise ValueError(f"the protocol has no phase {quote(to)}.{suggest(to, declared)}")
        if only is not None and only not in SIDES:
            raise ValueError(f'`only` is "send" or "receive", not {quote(only)}.')
        if only != "receive":
            self._send, sending = to, declared[to].sending
            self.body, self.layout, self.table = sending.body, sending.layout, sending.table
        if only != "send":
            self._receive = to

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        switches = self.before_sending(name)
        data = self._phases.encoders[self._send](name, body, seq)
        if switches:
            self.follow(switches)
        return data

    def before_sending(self, name: str) -> Sequence[SwitchSpec]:
        """The switches to follow once the message is encoded. Raises EncodeError if it is out of phase."""
        declared = self._phases.declared
        if name not in self.table.ids and name in self._phases.sent_names:
            own = " or ".join(
                quote(key) for key, phase in declared.items() if name in phase.sending.table.ids
            )
            raise EncodeError(
                f"{quote(name)} belongs to phase {own}, but the connection is in {quote(self._send)}."
            )
        return declared[self._send].after_sent.get(name, ())

    def follow(self, switches: Sequence[SwitchSpec]) -> None:
        for switch in switches:
            self.switch(switch.to, switch.only)

    def deliver(self, wanted: frozenset[str] | None, lazy: bool) -> Deliver:
        readers = self._phases.readers(wanted, lazy)

        def deliver(data: bytes, values: Values, messages: list[Message]) -> None:
            read, switches = readers[self._receive]
            try:
                read(data, values, messages)
            except BodyError as error:
                raise self.unreadable(error) from None
            if switches and messages[-1].error is None:
                self.follow(switches.get(messages[-1].name, ()))

        return deliver

    def unreadable(self, error: BodyError) -> BodyError:
        """The error with its phase. The server has moved on, whether or not we can read its message."""
        phase = self._receive
        if self._is_reliable:
            self.follow(self._phases.declared[phase].after_received.get(error.name, ()))
        return BodyError(f"in phase {quote(phase)}, {error}", error.name, error.seq)

    def name_in(self, values: Values) -> str:
        return self._phases.decoders[self._receive].name_in(values)
