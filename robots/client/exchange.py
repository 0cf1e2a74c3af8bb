"""One connection's requests: which message answers which, when each times out, and the heartbeats.

It does no I/O and reads no clock. Its owner passes in what was read and the time, and gets events back.
Every request that goes in comes out exactly once: answered, as a `Failure`, or from `close`.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any, NamedTuple

from robots.client.errors import Dropped, ScriptError, Timeout, UnreadableBody
from robots.client.requests import Call, Heartbeat, Request, Wait
from robots.client.strays import LATE_REPLY, Strays
from robots.client.transport import Stamped, Transport
from robots.metrics.byte_counter import ByteCounter
from robots.metrics.pauses import Pauses
from robots.wire import ChannelError, Message, Protocol
from robots.wire.channel import Channel
from robots.wire.datagrams import DatagramChannel
from robots.wire.message import AckRequest, BareText, Unreadable

# A path that sends calls without ever waiting for them is a mistake, not a load.
MAX_IN_FLIGHT = 10_000
_MOST_NUMBERS = 2**62
# Replies later than this many other timeouts are taken for pushes.
_REMEMBERED_TIMEOUTS = 64
# An enum's member is slow to look up.
_HEARTBEAT = Wait.HEARTBEAT


class Failure(NamedTuple):
    """A request will get no reply. Without a request, it is the heartbeat as a whole that failed."""

    request: Request | None
    error: Exception
    is_server_silent: bool = False


# A request that was answered; a push, something to ignore if it is not `known`, or an Unreadable that is not
# known to answer a request; or the end of the stream.
Event = Request | Message | Failure | ChannelError


class Exchange:
    __slots__ = (
        "_always_sends_seq", "_answers", "_answers_heartbeats", "_beat_at", "_beat_body", "_encode",
        "_given_up", "_has_named_replies", "_heartbeat", "_last_number", "_number", "_outgoing", "_pauses",
        "_protocol", "_reader", "_received", "_rhythms", "_robot", "_sent", "_silence_s", "_strays",
        "_timeout_s", "_uses_seq", "_wrapper", "channel", "heard_at", "is_ready", "pending", "transport",
    )  # fmt: skip

    def __init__(
        self,
        protocol: Protocol,
        channel: Channel,
        transport: Transport,
        heartbeat: Heartbeat | None,
        timeout_s: float,
        pauses: Pauses,
        now: float,
        sent: ByteCounter,
        received: ByteCounter,
        robot: Any = None,
    ) -> None:
        """`timeout_s` and `robot` are for heartbeats. The generator's `pauses` use up no timeout."""
        self._robot = robot
        self._protocol = protocol
        self.channel = channel
        self._reader, self._encode = channel.shortcuts()
        self._outgoing = channel.unsent()
        self.transport = transport
        self._sent = sent
        self._received = received
        self._wrapper = channel.wrapper()
        self._timeout_s = timeout_s
        self._pauses = pauses
        # In the order of sending. Without sequence numbers on the wire, its keys stay local.
        self.pending: dict[int, Request] = {}
        self._uses_seq = bool(protocol.max_seq)
        self._rhythms = protocol.rhythms
        self._always_sends_seq = protocol.always_sends_seq
        self._has_named_replies = protocol.has_named_replies
        self._last_number = min(protocol.max_seq or _MOST_NUMBERS, _MOST_NUMBERS)
        self._number = 0
        self._given_up: deque[int] | None = None
        self._strays = Strays() if isinstance(channel, DatagramChannel) else None
        self._heartbeat = heartbeat
        self._answers = heartbeat.answer if heartbeat and heartbeat.answer else None
        self._silence_s: float | None = None
        # None while heartbeats are off.
        self._beat_body: Callable[[], Any] | None = None
        self._beat_at = inf
        # Many servers never answer heartbeats, so silence means nothing until one has, or is declared to.
        self._answers_heartbeats = bool(heartbeat and heartbeat.reply is not None)
        self.heard_at = now
        # Whether the transport's and the channel's handshakes are done.
        self.is_ready = False

    def tell_sends(self, listener: Callable[[str, Any], None]) -> None:
        """Give it the name and body of each message, before a codec can change the body."""
        encode = self._encode

        def tell_and_encode(name: str, body: Any, seq: int) -> bytes:
            listener(name, body)
            return encode(name, body, seq)

        self._encode = tell_and_encode

    def request(self, request: Request, body: Any) -> None:
        number = self._number = self._number % self._last_number + 1
        if self.pending:
            number = self._free_number()
        is_numbered = self._uses_seq and not (self._has_named_replies and request.call.reply)
        data = self._frame(request.call.name, body, number if is_numbered else 0)
        if self._strays is not None and not is_numbered:
            self.transport.read_ahead()
        self.pending[number] = request
        try:
            self.transport.write(data, request, request.call.name)
        except Exception:
            del self.pending[number]
            raise

    def send(self, name: str, body: Any, stamped: Stamped | None) -> None:
        """A message that has no reply."""
        number = 0
        if self._always_sends_seq:
            self._number = self._number % self._last_number + 1
            number = self._free_number() if self.pending else self._number
        self.transport.write(self._frame(name, body, number), stamped, name)

    def send_handshake(self) -> None:
        """Write what the channel has to say of its own."""
        if self.transport.is_ready():
            for name, data in self.channel.take_unsent():
                self.transport.write(data, None, name)
            self.is_ready = self.is_ready or self.channel.ready

    def hear(self, now: float) -> None:
        """The transport has heard from the server."""
        self.heard_at = now
        if not self.is_ready:
            self.send_handshake()

    def receive(self, data: bytes, now: float) -> list[Event]:
        self.heard_at = now
        fault = None
        messages: list[Message] = []
        try:
            self._reader.receive(data, messages)
        except ChannelError as error:
            fault = error
        except Exception as error:
            # Left to the loop, this would be printed and the robot would wait for ever.
            fault = ChannelError(f"{type(error).__name__}: {error}")
        if self._outgoing or not self.is_ready:
            self.send_handshake()
        events: list[Event] = []
        for message in messages:
            if self._answers is not None and self._is_servers_heartbeat(message):
                self._received.add_frame(message.name, message.size)
                events.append(self._answer(message, now))
                continue
            request = self._take_request(message, now) if self.pending else None
            if request is None:
                if message.known and (name := message.name):
                    self._received.add_frame(name, message.size)
                events.append(self._unasked(message, data, now))
                continue
            request.reply_bytes = size = message.size
            self._received.add_frame(request.call.name, size)
            if self._strays is not None:
                self._strays.answered(message, bool(message.seq and self._uses_seq), data, now)
            if type(message) is Unreadable:
                events.append(Failure(request, UnreadableBody(message.reason)))
                continue
            request.reply = message.body
            request.code = message.error
            if self._heartbeat is not None and request.wait is Wait.HEARTBEAT:
                self._answers_heartbeats = True
            events.append(request)
            if self._has_named_replies and type(message) is AckRequest:
                events.append(AckRequest(message.name, message.body, is_reply=True))
        if fault is not None:
            events.append(fault)
        return events

    def next_timer(self, now: float) -> float:
        """When `expire` is next due."""
        deadlines = [self._deadline(request, now) for request in self.pending.values()]
        return min(self._beat_at, self._silent_at(now), *deadlines)

    def expire(self, now: float) -> list[Failure]:
        """Give up on what is overdue, and send the heartbeat if it is due."""
        overdue = [number for number, request in self.pending.items() if self._deadline(request, now) <= now]
        if overdue:
            self._given_up = self._given_up or deque(maxlen=_REMEMBERED_TIMEOUTS)
            self._given_up.extend(overdue)
        for request in map(self.pending.__getitem__, overdue):
            if self._strays is not None and request.wait is Wait.REQUEST and not self._uses_seq:
                self._strays.gave_up(self._reply_name(request), request, now)
        failures = [self._timeout_of(self.pending.pop(number)) for number in overdue]
        if now >= self._silent_at(now):
            silence = Timeout(f"the server was silent for {self._silence_s:g} s")
            failures.append(Failure(None, silence, is_server_silent=True))
        elif now >= self._beat_at and not overdue:
            # After a timeout the owner may close. If it does not, the heartbeat is due again at once.
            failures += self.send_heartbeat(now)
        return failures

    def start_heartbeats(self, body: Callable[[], Any], now: float) -> None:
        if self._heartbeat:
            self._beat_body = body
            self._silence_s = self._heartbeat.silence_s or self.channel.silence_s
            self._beat_at = now + self._heartbeat.every_s if self._heartbeat.send else inf

    @contextmanager
    def heartbeats_paused(self) -> Iterator[None]:
        running = self._beat_body, self._beat_at
        self._beat_body, self._beat_at = None, inf
        try:
            yield
        finally:
            self._beat_body, self._beat_at = running

    def can_ping(self) -> bool:
        """Whether a heartbeat sent now must be answered."""
        return self.transport.receiver is not None and self._beat_at < inf and self._answers_heartbeats

    def send_heartbeat(self, now: float) -> list[Failure]:
        assert self._heartbeat and self._heartbeat.send and self._beat_body
        self._beat_at = now + self._heartbeat.every_s
        call = Call(self._heartbeat.send, reply=self._heartbeat.reply)
        request = Request(call, now, self._timeout_s, 0.0, Wait.HEARTBEAT)
        try:
            if self._heartbeat.is_bare:
                self._request_in_text(request)
            else:
                self.request(request, self._beat_body())
        except Exception as error:
            return [Failure(None, error)]
        return []

    def is_matched_by_number(self, request: Request) -> bool:
        return self._uses_seq and not (self._has_named_replies and request.call.reply)

    def is_reply_due(self, request: Request) -> bool:
        return request.wait is not Wait.HEARTBEAT or self._answers_heartbeats

    def has_room(self) -> bool:
        """For one more request, with a number to spare for a heartbeat."""
        return len(self.pending) < min(MAX_IN_FLIGHT, self._last_number - 1)

    def calls(self) -> list[Request]:
        return [request for request in self.pending.values() if request.wait is Wait.REQUEST]

    def close(self, abrupt: bool) -> list[Request]:
        """Returns the requests that this cuts off."""
        requests, self.pending = list(self.pending.values()), {}
        self.transport.close(abrupt)
        return requests

    def _frame(self, name: str, body: Any, seq: int) -> bytes:
        """Encode a message, and count its bytes."""
        if self._wrapper is None:
            data = self._encode(name, body, seq)
            self._sent.add_frame(name, len(data))
        else:
            before = self._wrapper.framed_bytes
            data = self._encode(name, body, seq)
            self._sent.add_frame(name, self._wrapper.framed_bytes - before)
        return data

    def _free_number(self) -> int:
        if len(self.pending) >= self._last_number:
            raise ScriptError("every sequence number is in flight.")
        while self._number in self.pending:
            self._number = self._number % self._last_number + 1
        return self._number

    def _request_in_text(self, request: Request) -> None:
        self._number = self._number % self._last_number + 1
        number = self._free_number()
        data = self.channel.encode_text(request.call.name, self._protocol.sending.layout, False)
        self.pending[number] = request
        self.transport.write(data, request, request.call.name)

    def _take_request(self, message: Message, now: float) -> Request | None:
        """The one that this message answers."""
        seq = message.seq
        if not (seq and self._uses_seq):
            return self._take_by_name(message, now)
        if self._rhythms and message.name in self._rhythms:
            request = self.pending.get(seq)
            if request is None or self._reply_name(request) != message.name:
                return None
        return self.pending.pop(seq, None)

    def _take_by_name(self, message: Message, now: float) -> Request | None:
        """The oldest request that this message answers though it has no sequence number."""
        number = self._number_by_name(message)
        if number is None or (self._strays is not None and now < self.pending[number].sent_at):
            return None
        return self.pending.pop(number)

    def _number_by_name(self, message: Message) -> int | None:
        for number, request in self.pending.items():
            # Heartbeats are often a kind of frame that has no room for a number.
            is_by_name = request.wait is _HEARTBEAT or not self.is_matched_by_number(request)
            if is_by_name and message.name == self._reply_name(request):
                return number
        return None

    def _reply_name(self, request: Request) -> str:
        call = request.call
        if request.wait is _HEARTBEAT and self._heartbeat and self._heartbeat.is_bare:
            return call.reply or call.name
        return call.reply or self._protocol.reply_name(call.name)

    def _is_servers_heartbeat(self, message: Message) -> bool:
        """Its number may be the server's own, and equal to a request's by chance."""
        if message.name not in (self._answers or ()) or not message.known or type(message) is Unreadable:
            return False
        if not (message.seq and self._uses_seq):
            return self._number_by_name(message) is None
        request = self.pending.get(message.seq)
        return request is None or self._reply_name(request) != message.name

    def _unasked(self, message: Message, data: bytes, now: float) -> Message:
        if self._given_up and message.seq in self._given_up and message.name not in self._rhythms:
            self._given_up.remove(message.seq)
            if self._strays is not None:
                self._strays.answered(message, True, data, now)
            return Message(LATE_REPLY, known=False)
        if self._strays is None or message.name in self._rhythms:
            return message
        return self._strays.sort(message, data, now)

    def _answer(self, message: Message, now: float) -> Failure:
        assert self._answers is not None
        name, fill, same_seq = self._answers[message.name]
        try:
            if isinstance(message, BareText):
                data = self.channel.encode_text(name, self._protocol.sending.layout, message.is_framed)
                self.transport.write(data, None, name)
            else:
                body = fill and fill(self._robot, message.body)
                if same_seq:
                    self.transport.write(self._frame(name, body, message.seq), None, name)
                else:
                    self.send(name, body, None)
        except Exception as error:
            return Failure(None, error)
        return Failure(Request(Call(name), now, 0.0, 0.0, Wait.HEARTBEAT), Dropped())

    def _timeout_of(self, request: Request) -> Failure:
        within = f"within {request.timeout_s:g} s"
        if request.wait is not Wait.HEARTBEAT:
            return Failure(request, Timeout(f"no reply {within}"))
        if self._answers_heartbeats and self.heard_at < request.sent_at:
            return Failure(request, Timeout(f"the server went silent: no heartbeat {within}"), True)
        if request.call.reply is not None:
            return Failure(request, Timeout(f"no {request.call.reply} {within}"))
        return Failure(request, Dropped())

    def _deadline(self, request: Request, now: float) -> float:
        return self._pauses.deadline(request.sent_at, request.timeout_s, now)

    def _silent_at(self, now: float) -> float:
        if self._beat_body is None or self._silence_s is None:
            return inf
        return self._pauses.deadline(self.heard_at, self._silence_s, now)
