"""One connection, as its robot uses it: the waits, and what each event of its exchange means for the robot.

The loop reads it whenever data comes, also while the robot thinks. Replies are counted there, and the robot
is woken once per read, after every message in it has been taken in. Methods count their failures before
they raise.
"""

from __future__ import annotations

from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.connection_faults import ConnectionFaults
from robots.behaviour.definitions import MAIN, Endpoint
from robots.behaviour.errors import Retire
from robots.behaviour.event_types import REPLY, SENT
from robots.behaviour.expecting import note_open_wait, time_out
from robots.behaviour.values import TimedValue
from robots.client.errors import (
    ConnectFailed,
    Dropped,
    RowError,
    ScriptError,
    Timeout,
)
from robots.client.exchange import Exchange, Failure
from robots.client.loop import Alarm
from robots.client.requests import Call, Request, Wait
from robots.client.transport import Receiver, Transport
from robots.metrics.signs import SignKind
from robots.metrics.slice import CONNECTION, PUSH_HANDLER
from robots.wire import ChannelError, Message
from robots.wire.channel import Channel
from robots.wire.message import AckRequest, LikelyStray, Unreadable

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# An enum's member is slow to look up, and these are needed for every message.
_HEARD, _SENT, _REQUEST = SignKind.HEARD.value, SignKind.SENT.value, Wait.REQUEST


class Connection(Receiver):
    __slots__ = (
        "_accounting", "_alarm", "_context", "_endpoint", "_history", "_inbox", "_lifecycle", "_pacer",
        "_pushes", "_recorder", "_runtime", "_signs_due_at", "_touch_at", "_waiter", "close_is_expected",
        "exchange", "faults", "has_sent_one_way", "inbox_serial", "is_open", "is_playing", "is_unheard",
        "meters", "opened_at", "opening", "sent_at", "unreadable_at", "waiting_call",
    )  # fmt: skip

    def __init__(
        self, runtime: Runtime, endpoint: Endpoint, channel: Channel, transport: Transport, opened_at: float
    ) -> None:
        self._runtime = runtime
        self._accounting = runtime.accounting
        self._context = runtime.context
        self._history = runtime.history
        self._inbox = runtime.inbox
        self._lifecycle = runtime.lifecycle
        self._pacer = runtime.pacer
        self._pushes = runtime.pushes
        self._recorder = runtime.recorder
        self._waiter = runtime.waiter
        self._endpoint = endpoint
        self._signs_due_at = self._recorder.signs.due_at
        self.exchange = Exchange(
            endpoint.protocol, channel, transport, endpoint.heartbeat, endpoint.timeout_s,
            self._recorder.pauses, perf_counter(), self._recorder.sent_bytes, self._recorder.received_bytes,
            runtime.robot,
        )  # fmt: skip
        if self._context.delays.keyed:
            self.exchange.tell_sends(partial(self._context.delays.note_sent, runtime.robot))
        self._alarm = Alarm(self._on_alarm)
        self.opened_at = opened_at
        self.opening: Request | None = None
        # A call that waits for an opponent, while the robot waits for it.
        self.waiting_call: Request | None = None
        self.faults = ConnectionFaults(runtime, endpoint)
        self.close_is_expected = False
        # It is ready, though nothing shows yet that a server is there.
        self.is_unheard = False
        self.unreadable_at = -inf
        # When the robot last sent, and the inbox's serial then.
        self.sent_at = -inf
        self.inbox_serial = 0
        self.has_sent_one_way = False
        self.is_open = True
        # Its handshake and login are done, and it is still open.
        self.is_playing = False
        self.meters = self._pushes.new_meters(endpoint, opened_at)
        transport.start(self)
        runtime.data_usage.opened(transport)
        self._touch_at = runtime.data_usage.touch(perf_counter())

    def await_ready(self, opening: Request) -> None:
        """Finish the handshakes of the transport, TLS and WebSocket."""
        self.opening, transport = opening, self.exchange.transport
        try:
            transport.open()
            self.exchange.send_handshake()
            self._set_alarm()
            while self.is_open and not self.exchange.is_ready:
                deadline = self._recorder.pauses.deadline(opening.sent_at, opening.timeout_s, perf_counter())
                if perf_counter() < deadline:
                    self._waiter.wait(deadline, None)
                else:
                    within = f"within {opening.timeout_s:g} s"
                    began = "accepted, but made no" if transport.is_proven() else "did not answer the"
                    self.faults.lose(self, ConnectFailed, f"the server {began} handshake {within}")
            if not self.exchange.is_ready:
                self._refuse()
        except BaseException:
            self.close(True)
            raise
        self.opening = None
        self._set_unheard(not transport.is_proven())
        if self.is_unheard:
            opening.is_done = True
        else:
            self._accounting.account(opening, perf_counter(), None)

    def start(self, call: Call, body: Any) -> Request:
        """Send a request, and leave the waiting to the caller."""
        if self._context.holding:
            self._lifecycle.sit_out_pause()
        if self._lifecycle.stopping or not self.is_open:
            self._refuse()
        now, timeout_s = perf_counter(), call.timeout_s or self._endpoint.timeout_s
        request = Request(call, now, timeout_s, self._pacer.late_s, _REQUEST)
        if now >= self._touch_at:
            self._touch_at = self._runtime.data_usage.touch(now)
        if (fixed := call.fixed) is None:
            self._history.note_message(SENT, call.name, body, 0, now)
        else:
            self._history.note_fixed(fixed, now)
        self.exchange.request(request, body)
        if self.meters:
            self._pushes.note_passed(call.name, now)
        self.sent_at = now
        self.inbox_serial = self._inbox.serial
        if now + timeout_s < self._alarm.due_at:
            self._alarm.set(now + timeout_s)
        return request

    def request(self, call: Call, body: Any) -> Any:
        """Send a request, and wait for the reply's body."""
        request = self.start(call, body)
        if call.waiting:
            self._await_opponent(request)
        while not request.is_done:
            self._waiter.wait(inf, request)
        if request.error is not None:
            raise request.error
        return request.reply

    def start_and_play_on(self, call: Call, body: Any) -> None:
        if not self.exchange.has_room():
            raise ScriptError("too many calls are in flight. Use `await_replies`.")
        request = self.start(call, body)
        request.row, request.awaited_at = self._runtime.paths.row, inf
        self.has_sent_one_way = False

    def send(self, name: str, body: Any) -> None:
        is_own_turn = not self._pushes.is_in_handler
        # It may be the start of a request that a measured push answers.
        if is_own_turn and self._context.holding:
            self._lifecycle.sit_out_pause()
        if not self.is_open or (is_own_turn and self._lifecycle.stopping):
            self._refuse()
        now = perf_counter()
        self._history.note_message(SENT, name, body, 0, now)
        if now >= self._touch_at:
            self._touch_at = self._runtime.data_usage.touch(now)
        self.exchange.send(name, body, self if is_own_turn else None)
        if is_own_turn:
            self.has_sent_one_way = True
            self.sent_at = now
            self.inbox_serial = self._inbox.serial
        if self.meters:
            self._pushes.note_passed(name, now)
        self._recorder.sent(name)
        if now >= self._signs_due_at[_SENT]:
            self._recorder.signs.note(SignKind.SENT, now)

    def send_streamed(self, name: str, body: Any, now: float) -> None:
        """No row waits for what answers it, so it starts no measured time."""
        if now >= self._touch_at:
            self._touch_at = self._runtime.data_usage.touch(now)
        self._history.note_repeated(SENT, name, body, 0, now)
        self.exchange.send(name, body, None)
        self._recorder.sent(name)
        if now >= self._signs_due_at[_SENT]:
            self._recorder.signs.note(SignKind.SENT, now)

    def begin_play(self) -> None:
        self.is_playing = self.is_open

    def settle(self) -> None:
        """Wait for every reply that is still due."""
        calls = self.exchange.calls()
        self._await(calls)
        for request in calls:
            if request.error is not None:
                raise request.error

    def settle_to_leave(self) -> None:
        """The same, with the replies to heartbeats that must come."""
        exchange = self.exchange
        if (
            self._context.ending
            and exchange.can_ping()
            and self._runtime.connections.last_send()[0] > exchange.heard_at
        ):
            # Only a reply can show that the server outlived the last one-way messages.
            self.faults.handle(self, exchange.send_heartbeat(perf_counter()), perf_counter())
        with exchange.heartbeats_paused():
            self._set_alarm()
            self._await([request for request in exchange.pending.values() if self.must_come(request)])
        self._set_alarm()

    def is_quiet(self) -> bool:
        return all(request.call.waiting for request in self.exchange.calls())

    def is_awaiting(self) -> bool:
        """Whether a reply is due that the end of the run must wait for."""
        return any(map(self.must_come, self.exchange.pending.values()))

    def raise_if_lost(self) -> None:
        if self.faults.loss is not None:
            self.faults.note_need(self)
            raise self.faults.loss.with_traceback(None)

    def start_heartbeats(self) -> None:
        if self._endpoint.heartbeat and self.is_open:
            robot = self._runtime.robot
            body = partial(TimedValue(self._endpoint.heartbeat.body).getter_for(robot), robot)
            self.exchange.start_heartbeats(body, perf_counter())
            self._set_alarm()

    def await_close(self, timeout_s: float | None) -> None:
        timeout_s, began_at = timeout_s or self._endpoint.timeout_s, perf_counter()
        self.close_is_expected = True
        try:
            while self.is_open and self._lifecycle.wait_within(began_at, timeout_s):
                pass
        finally:
            self.close_is_expected = False
        if self.is_open:
            error = Timeout(f"the server did not close within {timeout_s:g} s")
            raise self._accounting.fail(error, CONNECTION)

    def close(self, abrupt: bool) -> None:
        if (
            self.is_open
            and self.exchange.is_ready
            and not abrupt
            and (goodbye := self.exchange.channel.close())
        ):
            self.exchange.transport.write(goodbye, None)
        if self.is_open:
            for request in self.shut(abrupt):
                self._accounting.account(request, perf_counter(), Dropped())

    def drop(self) -> None:
        if self.is_open:
            self.close(True)
            self.faults.note_loss(self, Dropped())

    def on_data(self, data: bytes, now: float) -> None:
        if now >= self._signs_due_at[_HEARD]:
            self._recorder.signs.note(SignKind.HEARD, now)
        if now >= self._touch_at:
            self._touch_at = self._runtime.data_usage.touch(now)
        events = self.exchange.receive(data, now)
        for event in events:
            if type(event) is Request:
                request = event
                call = request.call
                if request.wait is _REQUEST:
                    self._history.note_message(REPLY, call.name, request.reply, request.reply_bytes, now)
                    if self.meters:
                        self._pushes.note_passed(
                            call.reply or self._endpoint.protocol.reply_name(call.name), now
                        )
                # A push handler may have closed the connection before this reply.
                self._accounting.account(request, now, None if self.is_open else Dropped())
                if call.store is not None and request.error is None:
                    try:
                        call.store(self._runtime.robot, request.reply)
                    except ScriptError as error:  # A reply that is kept as `position` may be no point.
                        request.error = self._accounting.fail(error, call.name, None, request)
            elif type(event) is Message:
                self._pushes.receive(event, now, self.meters)
            elif isinstance(event, ChannelError):
                self.faults.end_stream(self, event)
            elif isinstance(event, Failure):
                self.faults.handle(self, [event], now)
            elif isinstance(event, Message):
                self._receive_unusual(event, now)
        self._waiter.notify()

    def on_heard(self, now: float) -> None:
        if now >= self._signs_due_at[_HEARD]:
            self._recorder.signs.note(SignKind.HEARD, now)
        if now >= self._touch_at:
            self._touch_at = self._runtime.data_usage.touch(now)
        self.exchange.hear(now)
        if self.is_unheard:
            self._recorder.first_heard()
            self._set_unheard(False)
        if self.opening is not None:
            self._waiter.wake_soon()

    def on_unreadable(self, reason: str, now: float) -> None:
        self._receive_unusual(Unreadable("", reason=reason), now)

    def on_fault(self, kind: type[RowError], reason: str) -> None:
        self.faults.on_fault(self, kind, reason)

    def on_end(self, reason: str) -> None:
        self.faults.on_end(self, reason)

    def _set_unheard(self, is_unheard: bool) -> None:
        self.is_unheard = is_unheard
        if self._endpoint.name == MAIN:
            self._lifecycle.set_unheard(is_unheard)

    def _receive_unusual(self, message: Message, now: float) -> None:
        if isinstance(message, LikelyStray) and not self._pushes.is_read(message.name):
            self._recorder.unknown(message.label)
            return
        if isinstance(message, Unreadable):
            self.unreadable_at = now
            self._pushes.receive_unreadable(message, now)
            return
        if not (isinstance(message, AckRequest) and message.is_reply):
            self._pushes.receive(message, now, self.meters)
        if isinstance(message, AckRequest) and self.is_open:
            try:
                if answer := self._endpoint.protocol.acknowledgement(message, self._runtime.robot):
                    name, body = answer
                    self._history.note_message(SENT, name, body, 0, now)
                    self.exchange.send(name, body, None)
                    self._recorder.sent(name)
            except Exception as error:
                self._accounting.blame_outside_path(error, PUSH_HANDLER + message.name)

    def _await_opponent(self, request: Request) -> None:
        self.waiting_call = request
        try:
            while not request.is_done:
                if request.error is not None:
                    raise time_out(self._runtime, request, str(request.error))
                if self._lifecycle.stopping:
                    note_open_wait(self._runtime, request)
                    raise Retire
                self._waiter.wait(inf, request)
        finally:
            self.waiting_call = None

    def _await(self, requests: list[Request]) -> None:
        now = perf_counter()
        for request in requests:
            request.awaited_at = min(request.awaited_at, now)
        for request in requests:
            while not request.is_done:
                self._waiter.wait(inf, request)

    def must_come(self, request: Request) -> bool:
        """Whether it is a failure if this has no reply, whatever other robots do."""
        return self.exchange.is_reply_due(request) and not (request.call.waiting and self._context.ending)

    def _refuse(self) -> None:
        if self._lifecycle.stopping or (self._context.ending and not self.is_open):
            raise Retire
        self.raise_if_lost()
        raise ScriptError(f'connection "{self._endpoint.name}" is closed: use the `connect` op first.')

    def _set_alarm(self) -> None:
        self._alarm.set(self.exchange.next_timer(perf_counter()))

    def _on_alarm(self) -> None:
        now = perf_counter()
        # It may send a heartbeat.
        if self._endpoint.heartbeat is not None:
            self._touch_at = self._runtime.data_usage.touch(now)
        self.faults.handle(self, self.exchange.expire(now), now)
        self._set_alarm()

    def shut(self, abrupt: bool) -> list[Request]:
        self.is_open = self.is_playing = False
        for meter in self.meters.values():
            meter.close(perf_counter())
        if self._endpoint.name == MAIN:
            self._lifecycle.went_offline()
        self._alarm.close()
        self._waiter.wake_soon()
        requests = self.exchange.close(abrupt)
        self._runtime.data_usage.closed(self.exchange.transport)
        return requests
