"""Gathers what the readers find, within a limit on memory, and counts what they leave out."""

from collections import Counter
from enum import Enum

from robots.files.disk import MEGABYTE
from robots.recording.capture import limits
from robots.recording.traffic import Conversation, Headers, HttpExchange, Traffic

# What the objects cost beside their data, roughly.
CHUNK_BYTES = 14
_CONVERSATION_BYTES = 1000
_EXCHANGE_BYTES = 1500
_HEADER_BYTES = 220
_POINTER_BYTES = 8

_MAX_MESSAGE = f"{limits.MAX_MESSAGE_BYTES // MEGABYTE} MB"


class Loss(Enum):
    """A sentence about all losses of one kind, and the thing that it counts."""

    ENCRYPTED = (
        "Left out {}: TLS, DTLS and QUIC cannot be read. If the game is among them, "
        "use `sparring record` with a tls:// or wss:// URL.",
        "encrypted connection",
    )
    HTTP2 = "Left out {}: only HTTP/1 is read.", "HTTP/2 connection"
    UNREACHED = "Left out {} on which the proxy could not reach the server.", "connection"
    NO_START = "Left out the start of {} that began before the recording.", "connection"
    GAP = "Left out the rest of {} from a packet that the file lacks.", "connection"
    SNAPPED = (
        "Left out the rest of {} from a packet that was saved only in part. Capture with `tcpdump -s 0`.",
        "connection",
    )
    FRAGMENTS = "Left out {} whose IP fragments are not all in the file.", "packet"
    BAD_PACKET = "Left out {} with headers that are damaged or cut short.", "packet"
    UNKNOWN_LINK = "Left out {} of a link type that is not read. Capture on Ethernet or loopback.", "packet"
    NO_TIME = "Left out {} saved without a time.", "packet"
    BAD_HTTP = "Left out the rest of {} from bytes that are not valid HTTP.", "connection"
    OTHER_UPGRADE = "Left out the rest of {} from a change to a protocol other than WebSocket.", "connection"
    UNANSWERED = "Left out {} with no complete response.", "HTTP request"
    LARGE_BODY = f"Left out the body of {{}} larger than {_MAX_MESSAGE}.", "HTTP message"
    PACKED_BODY = "Left out the body of {} that gzip, deflate and br cannot unpack.", "HTTP message"
    UNSAVED_BODY = "The HAR file lacks the body of {}. Export it with content.", "HTTP response"
    BAD_WEBSOCKET = "Left out the rest of {} from a frame that is not valid.", "WebSocket connection"
    LARGE_MESSAGE = (
        f"Left out the rest of {{}} from a message larger than {_MAX_MESSAGE}.",
        "WebSocket connection",
    )
    PACKED_MESSAGE = "Left out {} compressed against data from before the recording.", "WebSocket message"
    NO_MESSAGES = (
        "Left out {} whose messages the HAR file lacks. Export it from Chrome or Edge, "
        "or use `sparring record`.",
        "WebSocket connection",
    )


class Full(Exception):
    """No more traffic fits in memory."""


class Damaged(Exception):
    """A file's own structure is broken. The argument ends a sentence about the file."""

    @classmethod
    def at(cls, offset: int) -> "Damaged":
        return cls(f"the record at byte {offset} is not valid. To use what comes before, cut the file there.")


class CutShort(Exception):
    """A file ends in the middle of a record."""


class Collector:
    def __init__(self) -> None:
        self.losses: Counter[Loss] = Counter()
        self.conversations: list[Conversation] = []
        self.http: list[HttpExchange] = []
        self._headers: dict[tuple[str, str], tuple[str, str]] = {}
        self._room = limits.MAX_KEPT_BYTES

    def reserve(self, size: int) -> None:
        """Never raises, so that no reader is stopped halfway through a step."""
        self._room -= size

    def release(self, size: int) -> None:
        self._room += size

    def check_room(self) -> None:
        """Raises Full."""
        if self._room < 0:
            raise Full

    @property
    def is_full(self) -> bool:
        return self._room < 0

    def leave_out(self, loss: Loss) -> None:
        self.losses[loss] += 1

    def inflated_in_vain(self) -> None:
        """A few bytes may inflate to the limit on a message. Taking some room for that bounds the time."""
        self._room -= MEGABYTE

    def add_conversation(self, conversation: Conversation) -> Conversation:
        self._room -= _CONVERSATION_BYTES + len(conversation.url)
        self._share_headers(conversation.request_headers, conversation.response_headers)
        conversation.ended = max(conversation.ended, conversation.opened)
        self.conversations.append(conversation)
        return conversation

    def add_chunk(
        self, conversation: Conversation, time: float, is_sent: bool, data: bytes, is_text: bool = False
    ) -> None:
        self._room -= CHUNK_BYTES + len(data)
        # Clocks are set back, and interfaces are saved in turns. The order in the file is the true one.
        if time > conversation.ended:
            conversation.ended = time
        conversation.chunks.append(conversation.ended, is_sent, data, is_text)

    def add_exchange(self, exchange: HttpExchange) -> None:
        bodies = len(exchange.request_body) + len(exchange.response_body)
        self._room -= _EXCHANGE_BYTES + len(exchange.url) + bodies
        self._share_headers(exchange.request_headers, exchange.response_headers)
        self.http.append(exchange)

    def _share_headers(self, *lists: Headers) -> None:
        """Most are the same in every request, and would take more memory than the bodies."""
        for headers in lists:
            self._room -= _POINTER_BYTES * len(headers)
            for index, pair in enumerate(headers):
                headers[index] = self._headers.setdefault(pair, pair)
                if headers[index] is pair:
                    self._room -= _HEADER_BYTES + len(pair[0]) + len(pair[1])

    def traffic(self) -> Traffic:
        conversations = sorted((each for each in self.conversations if each.chunks), key=lambda c: c.opened)
        losses = self.losses + Counter({Loss.NO_START: sum(not each.has_start for each in conversations)})
        return Traffic(
            conversations,
            sorted(self.http, key=lambda exchange: exchange.time),
            [_sentence(loss, losses[loss]) for loss in Loss if losses[loss]],
        )


def _sentence(loss: Loss, count: int) -> str:
    sentence, thing = loss.value
    return str(sentence).format(f"{count:,} {thing}{'s' * (count != 1)}")
