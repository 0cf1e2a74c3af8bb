"""One robot's conversation over one socket.

The loop reads it whenever data comes, also while the robot thinks, and stamps each read at once. Replies
are measured and counted there; the robot is woken once per read, after every message in it has been taken in.
Whatever ends a connection is counted once per request that it cuts off, or once if there is none.
"""

from __future__ import annotations

import _socket
from collections.abc import Callable, Sequence
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.accounting import Request, Wait, account, account_cut_off, account_drop, begin
from robots.behaviour.definitions import MAIN, Endpoint
from robots.behaviour.errors import (
    ConnectFailed,
    Disconnected,
    Dropped,
    Retire,
    RowError,
    ScriptError,
    Timeout,
    Undecodable,
    UpgradeRefused,
)
from robots.behaviour.expecting import note_open_wait, time_out
from robots.behaviour.ports import Call
from robots.client.heartbeat import Pulse
from robots.client.pending import Pending
from robots.client.tcp import TcpTransport
from robots.client.timers import Alarm
from robots.metrics.signs import SignKind
from robots.metrics.slice import CONNECTION, HEARTBEAT
from robots.wire import Channel, ChannelError, Closed, Message
from robots.wire.errors import Refused

if TYPE_CHECKING:
    from robots.generator.robot_greenlet import GreenletHost

# A path that sends calls without ever waiting for them is a mistake, not a load.
MAX_IN_FLIGHT = 10_000
_LOCAL_NUMBERS = 2**31
# An enum's member is slow to look up, and these are needed for every message.
_HEARD, _SENT, _HEARTBEAT = SignKind.HEARD.value, SignKind.SENT.value, Wait.HEARTBEAT


class SocketConnection:
    __slots__ = (
        "_alarm", "_answers_heartbeats", "_awaited", "_channel", "_close_is_expected", "_endpoint",
        "_heard_at", "_host", "_is_ready", "_last_number", "_line", "_loss", "_number", "_opening",
        "_pending", "_pulse", "_recorder", "_runtime", "_uses_seq", "is_open",
    )  # fmt: skip

    def __init__(
        self, host: GreenletHost, endpoint: Endpoint, bare: _socket.socket, channel: Channel, opening: Request
    ) -> None:
        self._host = host
        self._runtime = host.runtime
        self._recorder = host.runtime.recorder
        self._endpoint = endpoint
        self._channel = channel
        self._opening = opening
        self._pending = Pending(endpoint.protocol)
        self._uses_seq = bool(endpoint.protocol.max_seq)
        self._last_number = endpoint.protocol.max_seq or _LOCAL_NUMBERS
        self._number = 0
        self._awaited: Request | None = None
        self._pulse: Pulse | None = None
        # Many servers never answer heartbeats, so silence means nothing until one has, or is declared to.
        self._answers_heartbeats = bool(endpoint.heartbeat and endpoint.heartbeat.reply is not None)
        self._loss: RowError | None = None
        self._heard_at = perf_counter()
        self._alarm = Alarm(self._check_deadlines)
        self._is_ready = channel.ready
        self._close_is_expected = False
        self.is_open = True
        self._line = TcpTransport(bare, self._take_in, self._closed_by_server)

    @property
    def codec(self) -> Any:
        return self._channel.codec

    @property
    def transforms(self) -> Any:
        return self._channel.transforms

    def await_ready(self) -> None:
        """Finish the TLS and WebSocket handshakes."""
        if self._channel.outgoing:
            self._line.write(self._channel.take_outgoing())
        opening = self._opening
        while self.is_open and not self._is_ready:
            if perf_counter() < (deadline := self._deadline(opening)):
                self._host.wait(deadline)
            else:
                self._lose(
                    ConnectFailed,
                    f"the server accepted, but made no handshake within {opening.timeout_s:g} s",
                )
        if not self._is_ready:
            self._refuse()
        account(self._runtime, opening, perf_counter())

    def request(self, call: Call, body: Any) -> Any:
        request = self._awaited = self._send_request(call, body)
        while not request.is_done:
            if call.waiting:
                self._await_opponent(request)
            else:
                self._host.wait(inf)
        self._awaited = None
        if request.error is not None:
            raise request.error
        return request.reply

    def begin(self, call: Call, body: Any, on_reply: Callable[[Any], None] | None) -> None:
        if len(self._pending.by_number) >= min(MAX_IN_FLIGHT, self._last_number - 1):
            raise ScriptError("too many calls are in flight. Use `await_replies`.")
        request = self._send_request(call, body)
        request.on_reply, request.row, request.awaited_at = on_reply, self._runtime.row, inf

    def settle(self) -> None:
        calls = self._pending.calls()
        self._await(calls)
        for request in calls:
            if request.error is not None:
                raise request.error

    def settle_to_leave(self) -> None:
        self._awaited = None
        pulse, self._pulse = self._pulse, None
        has_sent_last = self._runtime.context.ending and self._runtime.sent_at > self._heard_at
        if pulse and pulse.rule.send and self._answers_heartbeats and has_sent_last:
            # Only a reply can show that the server outlived the last one-way messages.
            self._send_heartbeat(pulse.call, pulse)
            self._set_alarm()
        try:
            self._await([request for request in self._pending.by_number.values() if self._must_come(request)])
        finally:
            self._pulse = pulse
            self._set_alarm()

    def send(self, name: str, body: Any) -> None:
        runtime = self._runtime
        # It may be the start of a request that a measured push answers.
        if runtime.context.holding and not runtime.reading:
            runtime.sit_out_pause()
        if not self.is_open or (runtime.stopping and not runtime.reading):
            self._refuse()
        runtime.recent.append(("sent", name, body))
        data = self._channel.encode(name, body, self._one_way_number())
        now, signs = perf_counter(), self._recorder.signs
        if not runtime.reading:
            runtime.call_mark, runtime.sent_at = runtime.inbox.serial, now
        self._recorder.sent(name)
        if now >= signs.due_at[_SENT]:
            signs.note(SignKind.SENT, now)
        self._line.write(data)

    def is_quiet(self) -> bool:
        """Whether no latency is being measured."""
        return all(request.call.waiting for request in self._pending.calls())

    def is_awaiting(self) -> bool:
        return any(map(self._must_come, self._pending.by_number.values()))

    def describe_waiting(self) -> str:
        names = ", ".join(request.call.name for request in self._pending.calls())
        return names and f"{names} has no reply yet. {self._channel.unfinished()}".strip()

    def raise_if_lost(self) -> None:
        if self._loss is not None:
            raise self._loss.with_traceback(None)

    def start_heartbeat(self) -> None:
        if self._endpoint.heartbeat and self.is_open:
            self._pulse = Pulse(self._endpoint.heartbeat, perf_counter())
            self._set_alarm()

    def await_close(self, timeout_s: float | None) -> None:
        timeout_s = timeout_s or self._endpoint.timeout_s
        began_at = perf_counter()
        self._close_is_expected = True
        try:
            while self.is_open and self._runtime.wait_within(began_at, timeout_s):
                pass
        finally:
            self._close_is_expected = False
        if self.is_open:
            raise self._runtime.fail(Timeout(f"the server did not close within {timeout_s:g} s"), CONNECTION)

    def close(self, abrupt: bool = False) -> None:
        if not self.is_open:
            return
        if self._is_ready and not abrupt and (goodbye := self._channel.close()):
            self._line.write(goodbye)
        self._shut(abrupt)
        now = perf_counter()
        for request in self._pending.take_all():
            account(self._runtime, request, now, Dropped())
        self._host.wake_soon()

    def drop(self) -> None:
        """Cut the connection from outside the robot, as a network fault would."""
        if self.is_open:
            self.close(abrupt=True)
            self._note_loss(Dropped())

    def _send_request(self, call: Call, body: Any) -> Request:
        runtime = self._runtime
        request = begin(runtime, call, call.timeout_s or self._endpoint.timeout_s)
        if runtime.stopping or not self.is_open:
            self._refuse()
        in_flight = self._pending.by_number
        number = self._number = self._number % self._last_number + 1
        if number in in_flight:
            number = self._next_number()
        runtime.recent.append(("sent", call.name, body))
        data = self._channel.encode(call.name, body, number if self._uses_seq else 0)
        runtime.call_mark = runtime.inbox.serial
        runtime.sent_at = request.sent_at
        deadline = request.sent_at + request.timeout_s
        in_flight[number] = request
        self._line.write(data, request)
        if deadline < self._alarm.due_at and self.is_open:
            self._alarm.set(deadline)
        return request

    def _await_opponent(self, request: Request) -> None:
        if request.error is not None:
            self._awaited = None
            raise time_out(self._runtime, request, str(request.error))
        if self._runtime.stopping:
            note_open_wait(self._runtime, request)
            raise Retire
        self._host.wait(inf)

    def _await(self, requests: list[Request]) -> None:
        now = perf_counter()
        for request in requests:
            request.awaited_at = min(request.awaited_at, now)
        for request in requests:
            while not request.is_done:
                self._host.wait(inf)

    def _must_come(self, request: Request) -> bool:
        """Whether it is a failure if this has no reply, whatever other robots do."""
        if request.wait is Wait.HEARTBEAT:
            return self._answers_heartbeats
        return not (request.call.waiting and self._runtime.context.ending)

    def _deadline(self, request: Request) -> float:
        return self._runtime.deadline(request.sent_at, request.timeout_s)

    def _next_number(self) -> int:
        for _ in range(self._last_number):
            self._number = self._number % self._last_number + 1
            if self._number not in self._pending.by_number:
                return self._number
        raise ScriptError("every sequence number is in flight.")

    def _one_way_number(self) -> int:
        return self._next_number() if self._endpoint.protocol.always_sends_seq else 0

    def _refuse(self) -> None:
        if self._runtime.stopping or (self._runtime.context.ending and not self.is_open):
            raise Retire
        self.raise_if_lost()
        raise ScriptError(f'connection "{self._endpoint.name}" is closed: use the `connect` op first.')

    def _take_in(self, data: bytes, now: float) -> None:
        self._heard_at, signs = now, self._recorder.signs
        if now >= signs.due_at[_HEARD]:
            signs.note(SignKind.HEARD, now)
        messages: Sequence[Message]
        channel, fault = self._channel, None
        try:
            messages = channel.feed(data)
        except ChannelError as error:
            messages, fault = error.messages, error
        except Exception as error:
            # Left to the loop, this would be printed and the robot would wait for ever.
            messages, fault = [], ChannelError(f"{type(error).__name__}: {error}")
        if channel.outgoing:
            self._line.write(channel.take_outgoing())
        if not self._is_ready:
            self._is_ready = channel.ready or bool(messages)
        pending = self._pending
        for message in messages:
            if message.seq and self._uses_seq:
                request = pending.by_number.pop(message.seq, None)
            else:
                request = pending.take_by_name(message)
            if request is None:
                self._take_unasked(message, now, len(data) // len(messages))
                continue
            request.reply = message.body
            if request.wait is _HEARTBEAT:
                self._answers_heartbeats = True
            else:
                self._runtime.recent.append(("reply", request.call.name, message.body))
            account(self._runtime, request, now, None, message.error)
            if request.on_reply and request.error is None:
                request.on_reply(message.body)
        if fault is not None:
            if self._is_ready and self._runtime.in_flight and self._host.parked is not None:
                # The push that it waits for may have come just before the end.
                self._host.parked.switch(True)
            if isinstance(fault, Closed):
                self._closed_by_server(str(fault))
            else:
                self._lose(UpgradeRefused if isinstance(fault, Refused) else Undecodable, str(fault))
        parked, awaited = self._host.parked, self._awaited
        # A robot that thinks, or waits for another reply, has no use for pushes yet.
        if parked is not None and (awaited.is_done if awaited else not self._runtime.resting):
            parked.switch(True)

    def _take_unasked(self, message: Message, now: float, size: int) -> None:
        heartbeat = self._endpoint.heartbeat
        if message.seq and self._pending.is_late_reply(message.seq):
            self._recorder.unknown("late reply")
        elif not message.known:
            self._recorder.unknown(message.name)
        elif heartbeat and message.name in heartbeat.answer:
            self._send_heartbeat(Call(heartbeat.answer[message.name]), None)
        else:
            self._runtime.receive(message.name, message.body, now, size, message.error)

    def _send_heartbeat(self, call: Call, pulse: Pulse | None) -> None:
        """With a `pulse` it is our own, which may be answered; without, it answers the server's."""
        if not self.is_open:
            return
        try:
            number = self._next_number() if pulse else self._one_way_number()
            body = pulse.body(self._runtime.robot) if pulse else None
            data = self._channel.encode(call.name, body, number if self._uses_seq else 0)
        except Exception as error:
            self._runtime.blame(error, HEARTBEAT)
            self._recorder.path_ended("script")
            return
        if pulse:
            self._pending.by_number[number] = Request(
                call, perf_counter(), self._endpoint.timeout_s, wait=Wait.HEARTBEAT
            )
        else:
            self._recorder.heartbeat(call.name, None)
        self._line.write(data)

    def _check_deadlines(self) -> None:
        now, pulse = perf_counter(), self._pulse
        for request in self._pending.take_expired(now, self._deadline):
            self._expire(request, now)
        if pulse and self.is_open:
            if now >= self._silent_at(pulse):
                self._lose(Timeout, f"the server was silent for {pulse.rule.silence_s:g} s", HEARTBEAT)
            elif pulse.is_due(now):
                self._send_heartbeat(pulse.call, pulse)
        self._set_alarm()

    def _expire(self, request: Request, now: float) -> None:
        call, timeout_s = request.call, request.timeout_s
        self._host.wake_soon()
        if request.wait is Wait.HEARTBEAT:
            self._miss_heartbeat(request, now)
            return
        hint = self._channel.unfinished()
        if self._uses_seq and any(entry[:2] == ("push", call.name) for entry in self._runtime.recent):
            hint = "A message of that name came, but without the request's sequence number"
        reason = f"no reply within {timeout_s:g} s. {hint}".strip(". ")
        error = Timeout(reason)
        if call.waiting and request is self._awaited and self._runtime.membership:
            # Only the robot's own greenlet can ask its party whose failure this is.
            request.error, error.counted = error, True
        else:
            account(self._runtime, request, now, error)
        reconnects = self._endpoint.reconnect.on_timeout
        if self.is_open and (not self._uses_seq if reconnects is None else reconnects):
            self._lose(Timeout, "another request timed out, which closed the connection", cause=error)

    def _miss_heartbeat(self, request: Request, now: float) -> None:
        within = f"within {request.timeout_s:g} s"
        if self._answers_heartbeats and self._heard_at < request.sent_at and self.is_open:
            error = Timeout(f"the server went silent: no heartbeat {within}")
            account(self._runtime, request, now, error)
            self._lose(Timeout, str(error), cause=error)
        elif request.call.reply is not None:
            account(self._runtime, request, now, Timeout(f"no {request.call.reply} {within}"))
        else:
            account(self._runtime, request, now, Dropped())

    def _silent_at(self, pulse: Pulse) -> float:
        return (
            inf
            if pulse.rule.silence_s is None
            else self._runtime.deadline(self._heard_at, pulse.rule.silence_s)
        )

    def _set_alarm(self) -> None:
        if self.is_open:
            times = list(map(self._deadline, self._pending.by_number.values()))
            if self._pulse:
                times += [self._pulse.next_at, self._silent_at(self._pulse)]
            self._alarm.set(min(times, default=inf))

    def _closed_by_server(self, reason: str) -> None:
        runtime = self._runtime
        expected = self._close_is_expected or self._endpoint.server_closes
        if half_frame := self._channel.unfinished():
            self._lose(Undecodable, f"{reason} in the middle of a frame. {half_frame}")
        elif self._is_ready and not self._pending.has_calls() and (runtime.leaving or expected):
            self.close()
        elif self._is_ready and runtime.leaving and runtime.is_at_last_request():
            self._recorder.signs.note(SignKind.LOGOUT_CUT, perf_counter())
            self.close()
        else:
            self._lose(Disconnected, reason)

    def _lose(
        self, kind: type[RowError], reason: str, name: str = CONNECTION, cause: RowError | None = None
    ) -> None:
        """End the connection for a fault. `cause` is that fault, if it is counted already."""
        if not self.is_open:
            return
        runtime, now = self._runtime, perf_counter()
        was_online, online = runtime.online, runtime.context.online
        self._shut()
        cut_off = self._pending.take_all()
        if not self._is_ready:
            cut_off, kind = [self._opening], kind if issubclass(kind, ConnectFailed) else ConnectFailed
        elif (measured := runtime.in_flight) and measured.awaited_at and not measured.is_done:
            cut_off.append(measured)
        is_own_doing = cause is not None
        for request in cut_off:
            if request.wait is Wait.HEARTBEAT or not self._must_come(request):
                account(runtime, request, now, Dropped())
            else:
                # Only the first to time out has a latency; the connection's end failed the others.
                account(runtime, request, now, Disconnected(reason) if is_own_doing else kind(reason))
                cause = cause or request.error
        if cause is None:
            cause = Dropped() if runtime.context.ending else runtime.fail(kind(reason), name)
        self._note_loss(cause)
        if was_online and not isinstance(cause, Dropped):
            if self._endpoint.name == MAIN:
                account_cut_off(runtime, cause, now)
            if kind is not Timeout:
                account_drop(runtime, self._opening.sent_at, now, online)

    def _note_loss(self, loss: RowError) -> None:
        self._loss = loss
        if self._endpoint.name == MAIN and self._is_ready:
            self._runtime.interruption = loss
        self._host.wake_soon()

    def _shut(self, abrupt: bool = False) -> None:
        self.is_open = False
        if self._endpoint.name == MAIN:
            self._runtime.set_online(False)
        self._alarm.close()
        self._line.close(abrupt)
