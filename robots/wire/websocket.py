"""The client's side of a WebSocket.

Whole, unmasked data frames are nearly all the traffic, and are read and written here directly. Every
other frame (fragments, compressed frames, pings, closes, faults) goes to `websockets`' sans-IO layer,
always as whole frames, so that its parser is between frames whenever the direct path runs.
"""

import struct
from base64 import b64encode
from collections.abc import Mapping
from random import Random
from typing import Any

from websockets.extensions import Extension
from websockets.frames import CloseCode, Frame, Opcode, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import Protocol, Side, State

from robots.wire.declared import Encode
from robots.wire.deflate import restart_if_finished
from robots.wire.errors import Closed, EncodeError, WireError, show_bytes
from robots.wire.framing import Reader
from robots.wire.message import BareText, Message
from robots.wire.spec import WebSocketSpec
from robots.wire.upgrade import Upgrade, check_answer, upgrade_request

# Real answers to an upgrade request are a few hundred bytes.
MAX_HANDSHAKE_BYTES = 64 * 1024

WHOLE_TEXT, WHOLE_BINARY = 0x81, 0x82
COMPRESSED, OPCODE_BITS = 0x40, 0x0F
MASKED = 0x80
LENGTH_IN_2_BYTES, LENGTH_IN_8_BYTES = 126, 127

_short_head = struct.Struct("!BB4s").pack
_medium_head = struct.Struct("!BBH4s").pack
_long_head = struct.Struct("!BBQ4s").pack
# Masks guard proxies against hostile scripts in browsers; a robot's need not cost a system call.
_random_bits = Random().getrandbits


class WebSocket(Reader):
    __slots__ = (
        "_bare_texts", "_binary_reader", "_binary_start", "_checks_bytes", "_deflate", "_encode",
        "_fragments", "_fragments_are_text", "_held", "_longest_bare_text", "_max_bytes", "_needed_bytes",
        "_opening", "_outgoing", "_protocol", "_text_reader", "_text_start", "framed_bytes", "ready",
    )  # fmt: skip

    def __init__(
        self,
        url: str,
        spec: WebSocketSpec,
        headers: Mapping[str, str],
        text: bool,
        max_bytes: int,
        bare_texts: frozenset[bytes] = frozenset(),
    ) -> None:
        """`text` says that the bytes to send are always UTF-8."""
        self.ready = False
        # The first byte of a frame made from text, and from bytes.
        self._text_start = WHOLE_BINARY if spec.frames == "binary" else WHOLE_TEXT
        self._binary_start = self._text_start if text or spec.frames else WHOLE_BINARY
        self._checks_bytes = self._binary_start == WHOLE_TEXT and not text
        self._bare_texts = bare_texts
        self._longest_bare_text = max(map(len, bare_texts)) if bare_texts else -1
        self._deflate: Extension | None = None
        self._max_bytes = max_bytes
        self._held: bytearray | None = None
        self._needed_bytes = 0
        # The size of all that it was given to send.
        self.framed_bytes = 0
        self._fragments: bytearray | None = None
        self._fragments_are_text = False
        self._protocol: Protocol | None = None
        request = upgrade_request(url, tuple(spec.subprotocols), tuple(headers.items()), spec.compression)
        self._opening: tuple[Upgrade, bytes] | None = request, b64encode(_random_bits(128).to_bytes(16))

    @property
    def is_open(self) -> bool:
        """Whether data frames may still be sent."""
        return self.ready and (self._protocol is None or self._protocol.state is State.OPEN)

    def start(self, inner: Reader, encode: Encode, outgoing: bytearray) -> None:
        assert self._opening is not None
        self._text_reader = self._binary_reader = inner
        self._encode = encode
        self._outgoing = outgoing
        request, key = self._opening
        outgoing += request.data.replace(request.key, key)

    def read_binary_with(self, reader: Reader) -> None:
        """For a protocol in which the kind of a frame has a meaning."""
        self._binary_reader = reader

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        return self.wrap(self._encode(name, body, seq))

    def wrap(self, payload: bytes, is_text: bool = False) -> bytes:
        start = self._text_start if is_text else self._binary_start
        if self._checks_bytes and not is_text and not _is_utf8(payload):
            raise EncodeError(
                f"a text frame must be UTF-8, and this is not: {show_bytes(payload)}. "
                "Set `frames: binary` under `websocket`."
            )
        self.framed_bytes += len(payload)
        if self._deflate is not None:
            payload = bytes(self._deflate.encode(Frame(Opcode(start & OPCODE_BITS), payload)).data)
            start |= COMPRESSED
        mask = _random_bits(32).to_bytes(4)
        size = len(payload)
        if size < LENGTH_IN_2_BYTES:
            return _short_head(start, MASKED | size, mask) + apply_mask(payload, mask)
        if size <= 0xFFFF:
            return _medium_head(start, MASKED | LENGTH_IN_2_BYTES, size, mask) + apply_mask(payload, mask)
        return _long_head(start, MASKED | LENGTH_IN_8_BYTES, size, mask) + apply_mask(payload, mask)

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if not self.ready:
            data = self._receive_handshake(data)
        elif self._held is not None:
            self._held += data
            if len(self._held) < self._needed_bytes:
                return
            data = bytes(self._held)
            self._held = None
        at = 0
        size = len(data)
        while at < size:
            start = at + 2
            length = data[at + 1] if start <= size else 0
            if length >= LENGTH_IN_2_BYTES or length > self._max_bytes:
                start, length = self._read_long_length(data, at)
            end = start + length
            if end > size:
                self._held = bytearray(data[at:])
                self._needed_bytes = end - at
                return
            first = data[at]
            if first == WHOLE_TEXT and self._fragments is None:
                payload = data[start:end]
                if length > self._longest_bare_text and payload.isascii():
                    self._text_reader.receive(payload, messages)
                else:
                    self._receive_text(payload, messages)
            elif first == WHOLE_BINARY and self._fragments is None:
                self._binary_reader.receive(data[start:end], messages)
            else:
                self._receive_rare(data[at:end], messages)
            at = end

    def _receive_text(self, payload: bytes, messages: list[Message]) -> None:
        try:
            text = payload.decode()
        except UnicodeDecodeError as error:
            self._library().fail(CloseCode.INVALID_DATA, "invalid UTF-8")
            self._flush()
            raise WireError(
                f"a WebSocket text frame is not UTF-8 at byte {error.start}, so the robot closed with code "
                f"1007; received {show_bytes(payload)}"
            ) from None
        if len(payload) <= self._longest_bare_text and payload in self._bare_texts:
            messages.append(BareText(text, {}, is_framed=False))
        else:
            self._text_reader.receive(payload, messages)

    def _read_long_length(self, data: bytes, at: int) -> tuple[int, int]:
        """Where the payload starts and its length, which is 0 until the whole head is here."""
        length = data[at + 1]
        if length & MASKED:
            raise WireError(f"a server's WebSocket frame may not be masked; received {show_bytes(data[at:])}")
        start = at + 2 + {LENGTH_IN_2_BYTES: 2, LENGTH_IN_8_BYTES: 8}.get(length, 0)
        if start > len(data):
            return start, 0
        if length >= LENGTH_IN_2_BYTES:
            length = int.from_bytes(data[at + 2 : start])
        if length > self._max_bytes:
            raise WireError(
                f"a WebSocket frame of {length} bytes is over max_frame_bytes; "
                f"received {show_bytes(data[at:])}"
            )
        return start, length

    def _receive_rare(self, data: bytes, messages: list[Message]) -> None:
        protocol = self._library()
        protocol.receive_data(data)
        self._flush()
        if protocol.close_rcvd is not None:
            raise Closed(int(protocol.close_rcvd.code), protocol.close_rcvd.reason)
        if protocol.parser_exc is not None:
            raise WireError(f"a bad WebSocket frame ({protocol.parser_exc}); received {show_bytes(data)}")
        for frame in protocol.events_received():
            if isinstance(frame, Frame) and frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                if self._fragments is None:
                    self._fragments, self._fragments_are_text = bytearray(), frame.opcode is Opcode.TEXT
                self._fragments += frame.data
                if frame.fin:
                    payload, self._fragments = bytes(self._fragments), None
                    if self._deflate is not None:
                        restart_if_finished(self._deflate)
                    if self._fragments_are_text:
                        self._receive_text(payload, messages)
                    else:
                        self._binary_reader.receive(payload, messages)

    def _receive_handshake(self, data: bytes) -> bytes:
        """Gather the server's answer, and return the bytes that follow it."""
        held = self._held = self._held or bytearray()
        searched = max(len(held) - 3, 0)
        held += data
        if not b"HTTP/".startswith(held[:5]):
            raise WireError(f"the server does not speak WebSocket; received {show_bytes(held)}")
        end = held.find(b"\r\n\r\n", searched) + 4
        if end < 4:
            if len(held) > MAX_HANDSHAKE_BYTES:
                raise WireError(f"the answer to the WebSocket request is over {MAX_HANDSHAKE_BYTES} bytes")
            return b""
        self._held = None
        assert self._opening is not None
        self._deflate = check_answer(bytes(held[:end]), *self._opening)
        self._opening, self.ready = None, True
        return bytes(held[end:])

    def unfinished(self) -> str:
        if self._held:
            what = "a WebSocket frame" if self.ready else "the answer to the WebSocket request"
            return f"{what} stops after {len(self._held)} bytes; received {show_bytes(self._held)}"
        return "" if self._fragments is None else "a WebSocket message lacks its last fragment"

    def close(self) -> None:
        if self.is_open:
            self._library().send_close(CloseCode.NORMAL_CLOSURE)
            self._flush()

    def _library(self) -> Protocol:
        """Many connections need none until they close."""
        if self._protocol is None:
            self._protocol = Protocol(Side.CLIENT, max_size=self._max_bytes)
            self._protocol.extensions = [self._deflate] if self._deflate else []
        return self._protocol

    def _flush(self) -> None:
        self._outgoing += b"".join(self._library().data_to_send())


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
