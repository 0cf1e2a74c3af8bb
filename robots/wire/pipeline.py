"""Messages to frames and back on a connection that has plug-ins.

Frames are taken strictly one at a time, so a message that switches a cipher on applies to the very
next byte, even when both came in one read.
"""

import traceback
from collections.abc import Callable, Mapping
from typing import Any

from robots.system.secrets import redact
from robots.wire.declared import Decoder, Direction
from robots.wire.errors import BodyError, ChannelError, Closed, EncodeError, WireError, utf8
from robots.wire.framing import Deliver, Framer, Reader, Tap
from robots.wire.header import Layout, Values
from robots.wire.message import Frame, Message
from robots.wire.names import MAX_NAME_CHARS
from robots.wire.phases import Phase
from robots.wire.plugins import Codec, Plugin, Transform


class Pipeline(Reader):
    """One connection's codec and transforms, around the declared framing."""

    def __init__(
        self,
        sending: Direction,
        incoming_layout: Layout,
        decoder: Decoder,
        codec: Codec | None,
        transforms: Mapping[str, Transform],
        tap: Tap | None,
        open_framer: Callable[[Layout, Deliver, Tap | None], Framer],
        phase: Phase | None = None,
    ) -> None:
        self._phase = phase
        self.codec = codec
        self.transforms = transforms
        self.framer: Framer = open_framer(incoming_layout, self._deliver, tap)
        # Frames that the plug-ins themselves sent, already encoded, with their names.
        self.answers: list[tuple[str, bytes | str]] = []
        self._sending = phase or sending
        self._has_id = sending.layout.position("id") is not None
        self._incoming_names = incoming_layout.names
        self._decoder = phase or decoder
        self._deliver_declared = self._decoder.deliver(None, False)
        self._outbox: list[tuple[str, Any]] = []
        self._outward = tuple(transforms.values())
        self._inward = self._outward[::-1]
        self._on_stream = [t for t in self._inward if type(t).decode_stream is not Transform.decode_stream]

    def start(self, robot: Any, max_frame_bytes: int) -> None:
        plugins: list[Plugin] = [*self._outward, *([self.codec] if self.codec else [])]
        for plugin in plugins:
            plugin.attach(robot, max_frame_bytes, self._outbox)
            if self._phase is not None:
                plugin.phase = self._phase
        for plugin in plugins:
            plugin.opened()
        self._encode_outbox()

    def encode(self, name: str, body: Any, seq: int) -> bytes | str:
        """A whole frame; text only if the codec gave text and nothing has changed it since."""
        switches = None if self._phase is None else self._phase.before_sending(name)
        data = self.frame((self.codec or self._sending.body).encode(name, body, seq), name, body, seq)
        if switches and self._phase is not None:
            self._phase.follow(switches)
        return data

    def frame(self, made: Any, name: str, body: Any, seq: int) -> bytes | str:
        """Pass a message that is encoded already through the transforms, and give it its header."""
        layout = self._sending.layout
        if isinstance(made, str):
            if not self._outward and not layout.slots:
                return made
            made = utf8(made)
        if type(made) is bytes and not self._outward:
            return layout.write(made, self._sending.table.id_of(name) if self._has_id else 0, seq)
        if isinstance(made, (bytes, bytearray)):
            made = Frame(bytes(made))
        elif not isinstance(made, Frame):
            raise EncodeError(
                f"a codec's encode must return bytes, text or a Frame, not {type(made).__name__}"
            )
        frame = Frame(made.body, {"seq": seq, **made.header})
        if self._has_id and "id" not in frame.header:
            frame.header["id"] = self._sending.table.id_of(name)
        active = [transform for transform in self._outward if transform.active]
        for transform in active:
            transform.encode(frame)
        data = layout.write_fields(frame.body, frame.header)
        for transform in active:
            data = transform.encode_stream(data)
        for transform in self._outward:
            transform.sent(Message(name, body, seq))
        return data

    def receive(self, data: bytes, messages: list[Message]) -> None:
        try:
            if self._on_stream:
                self._receive_stream(data, messages)
            else:
                self.framer.receive(data, messages)
        except ChannelError:
            raise
        except Exception as error:
            raise plugin_fault(error) from error

    def _receive_stream(self, data: bytes, messages: list[Message]) -> None:
        at = 0
        while at < len(data):
            piece = data[at : at + (self.framer.missing_bytes() or len(data))]
            at += len(piece)
            for transform in self._on_stream:
                if transform.active:
                    piece = transform.decode_stream(piece)
            self.framer.receive(bytes(piece), messages)

    def _deliver(self, data: bytes, values: Values, messages: list[Message]) -> None:
        first = len(messages)
        frame = Frame(data, dict(zip(self._incoming_names, values, strict=True)))
        fault = None
        try:
            for transform in self._inward:
                if transform.active:
                    transform.decode(frame)
            if self.codec is None:
                self._deliver_declared(frame.body, [frame.header[n] for n in self._incoming_names], messages)
            else:
                for message in self.codec.decode(frame) or ():
                    messages.append(_checked(message))
        except Closed:
            raise
        except Exception as error:
            fault = error if isinstance(error, BodyError) else self._body_error(error, frame, values)
        # A fault in these leaves a plug-in without its key or its answer, so it ends the connection.
        try:
            for transform in self._inward:
                for message in messages[first:]:
                    transform.received(message)
            if self._outbox:
                self._encode_outbox()
        except ChannelError:
            raise
        except Exception as error:
            raise plugin_fault(error) from error
        if fault is not None:
            raise fault

    def _body_error(self, error: Exception, frame: Frame, values: Values) -> BodyError:
        reason = str(error if isinstance(error, ChannelError) else plugin_fault(error))
        fault = BodyError(
            reason, "" if self.codec else self._decoder.name_in(values), frame.header.get("seq", 0)
        )
        return fault if self._phase is None else self._phase.unreadable(fault)

    def _encode_outbox(self) -> None:
        while self._outbox:
            name, body = self._outbox.pop(0)
            self.answers.append((name, self.encode(name, body, 0)))


def _checked(message: Any) -> Message:
    if isinstance(message, Message) and isinstance(message.name, str) and isinstance(message.seq, int):
        if len(message.name) > MAX_NAME_CHARS:
            raise WireError(f"a message's name is over {MAX_NAME_CHARS} characters")
        return message
    raise WireError(
        "a codec's decode must give Message objects, each with a text name and a whole-number seq"
    )


def plugin_fault(error: Exception) -> WireError:
    """Bad bytes make a plug-in raise anything at all; say what and where."""
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        # A method that we offer, such as `send_datagram`, is not where the mistake is.
        if not where or frame.f_globals.get("__name__") != "robots.wire.layers":
            where = f" in {frame.f_code.co_qualname}, line {line}"
    return WireError(f"a plug-in raised {type(error).__name__}{where}: {redact(str(error)):.200}")
