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
)
from robots.behaviour.ports import Call
from robots.swarm import outcomes
from robots.swarm.clock import Alarm
from robots.swarm.heartbeat import Pulse
from robots.swarm.line import Line
from robots.swarm.pending import Pending, Request
from robots.wire import Channel, ChannelError, Closed, Message

if TYPE_CHECKING:
    from robots.swarm.host import GreenletHost

# A path that sends calls without ever waiting for them is a mistake, not a load.
MAX_IN_FLIGHT = 10_000
_LOCAL_NUMBERS = 2**31


class SocketConnection:
    __slots__ = (
        "_alarm", "_awaited", "_channel", "_close_is_expected", "_endpoint", "_heard_at", "_host",
        "_is_ready", "_last_number", "_line", "_loss", "_number", "_pending", "_pulse", "_recorder",
        "_runtime", "_uses_seq", "is_open",
    )  # fmt: skip

    def __init__(
        self, host: GreenletHost, endpoint: Endpoint, bare: _socket.socket, channel: Channel
    ) -> None:
        self._host = host
        self._runtime = host.runtime
        self._recorder = host.runtime.recorder
        self._endpoint = endpoint
        self._channel = channel
        self._pending = Pending(endpoint.protocol)
        self._uses_seq = bool(endpoint.protocol.max_seq)
        self._last_number = endpoint.protocol.max_seq or _LOCAL_NUMBERS
        self._number = 0
        self._awaited: Request | None = None
        self._pulse: Pulse | None = None
        self._loss: RowError | None = None
        self._heard_at = perf_counter()
        self._alarm = Alarm(self._check_deadlines)
        self._is_ready = channel.ready
        self._close_is_expected = False
        self.is_open = True
        self._line = Line(bare, self._take_in, self._closed_by_server)

    @property
    def codec(self) -> Any:
        return self._channel.codec

    @property
    def transforms(self) -> Any:
        return self._channel.transforms

    def await_ready(self, began_at: float) -> None:
        """Finish the TLS and WebSocket handshakes."""
        if self._channel.outgoing:
            self._line.write(self._channel.take_outgoing())
        timeout_s = self._endpoint.timeout_s
        while self.is_open and not self._is_ready:
            if not self._runtime.wait(began_at + timeout_s) and not self._is_ready:
                self._lose(
                    ConnectFailed, f"the server accepted, but made no handshake within {timeout_s:g} s"
                )
        if not self._is_ready:
            self._refuse()
        self._recorder.connected(perf_counter() - began_at)

    def request(self, call: Call, body: Any) -> Any:
        request = self._awaited = self._send_request(call, body)
        while not request.is_done:
            self._host.wait(inf)
        self._awaited = None
        if request.error is not None:
            raise request.error
        return request.reply

    def begin(self, call: Call, body: Any, on_reply: Callable[[Any], None] | None) -> None:
        if len(self._pending.by_number) >= min(MAX_IN_FLIGHT, self._last_number - 1):
            raise ScriptError("too many calls are in flight. Use `await_replies`.")
        request = self._send_request(call, body)
        request.on_reply, request.row = on_reply, self._runtime.row

    def settle(self) -> None:
        calls = self._pending.calls()
        while self._pending.has_calls():
            self._host.wait(inf)
        for request in calls:
            if request.error is not None:
                raise request.error

    def send(self, name: str, body: Any) -> None:
        runtime = self._runtime
        if not self.is_open or (runtime.stopping and not runtime.reading):
            self._refuse()
        runtime.recent.append(("sent", name, body))
        data = self._channel.encode(name, body, self._one_way_number())
        if not runtime.reading:
            runtime.call_mark, runtime.sent_at = runtime.inbox.serial, perf_counter()
        self._recorder.sent(name)
        self._line.write(data)

    def is_quiet(self) -> bool:
        """Whether no latency is being measured."""
        return all(request.call.waiting for request in self._pending.calls())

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
        deadline = perf_counter() + timeout_s
        self._close_is_expected = True
        try:
            while self.is_open and self._runtime.wait(deadline):
                pass
        finally:
            self._close_is_expected = False
        if self.is_open:
            raise self._runtime.fail(
                Timeout(f"the server did not close within {timeout_s:g} s"), "connection"
            )

    def close(self, abrupt: bool = False) -> None:
        if not self.is_open:
            return
        if self._is_ready and not abrupt and (goodbye := self._channel.close()):
            self._line.write(goodbye)
        self._shut(abrupt)
        for request in self._pending.take_all():
            outcomes.abandoned(self._runtime, request)
        self._host.wake_soon()

    def drop(self) -> None:
        """Cut the connection from outside the robot, as a network fault would."""
        if self.is_open:
            self.close(abrupt=True)
            self._note_loss(Dropped())

    def _send_request(self, call: Call, body: Any) -> Request:
        runtime = self._runtime
        if runtime.world.holding:
            runtime.sit_out_pause()
        if runtime.stopping or not self.is_open:
            self._refuse()
        in_flight = self._pending.by_number
        number = self._number = self._number % self._last_number + 1
        if number in in_flight:
            number = self._next_number()
        runtime.recent.append(("sent", call.name, body))
        data = self._channel.encode(call.name, body, number if self._uses_seq else 0)
        runtime.call_mark = runtime.inbox.serial
        now = runtime.sent_at = perf_counter()
        deadline = now + (call.timeout_s or self._endpoint.timeout_s)
        request = in_flight[number] = Request(call, now, deadline, runtime.late_s)
        self._line.write(data, request)
        if deadline < self._alarm.due_at and self.is_open:
            self._alarm.set(deadline)
        return request

    def _next_number(self) -> int:
        for _ in range(self._last_number):
            self._number = self._number % self._last_number + 1
            if self._number not in self._pending.by_number:
                return self._number
        raise ScriptError("every sequence number is in flight.")

    def _one_way_number(self) -> int:
        return self._next_number() if self._endpoint.protocol.always_sends_seq else 0

    def _refuse(self) -> None:
        if self._runtime.stopping or (self._runtime.world.ending and not self.is_open):
            raise Retire
        self.raise_if_lost()
        raise ScriptError(f'connection "{self._endpoint.name}" is closed: use the `connect` op first.')

    def _take_in(self, data: bytes, now: float) -> None:
        self._heard_at = now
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
            elif (
                message.error is None
                and request.row is None
                and not (request.is_heartbeat or request.call.waiting)
            ):
                request.is_done, request.reply = True, message.body
                self._runtime.recent.append(("reply", request.call.name, message.body))
                self._recorder.request(request.call.name, now - request.sent_at + request.late_s)
            else:
                outcomes.answered(self._runtime, request, message, now)
                if request.is_heartbeat and self._pulse:
                    self._pulse.expects_answers = True
        if fault is not None:
            if isinstance(fault, Closed):
                self._closed_by_server(str(fault))
            else:
                self._lose(Undecodable, str(fault))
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
            self._runtime.blame(error, "heartbeat")
            self._recorder.path_ended("script")
            return
        if pulse:
            now = perf_counter()
            self._pending.by_number[number] = Request(
                call, now, now + self._endpoint.timeout_s, is_heartbeat=True
            )
        else:
            self._recorder.heartbeat(call.name, None)
        self._line.write(data)

    def _check_deadlines(self) -> None:
        now, pulse = perf_counter(), self._pulse
        for request in self._pending.take_expired(now):
            self._expire(request, now)
        if pulse and self.is_open:
            if now >= pulse.silent_at(self._heard_at):
                self._lose(Timeout, f"the server was silent for {pulse.rule.silence_s:g} s", "heartbeat")
            elif pulse.is_due(now):
                self._send_heartbeat(pulse.call, pulse)
        self._set_alarm()

    def _expire(self, request: Request, now: float) -> None:
        call, timeout_s = request.call, request.call.timeout_s or self._endpoint.timeout_s
        if request.is_heartbeat:
            outcomes.abandoned(self._runtime, request)
            if self._pulse and self._pulse.expects_answers and self._heard_at < request.sent_at:
                self._lose(
                    Timeout, f"the server went silent: no heartbeat within {timeout_s:g} s", "heartbeat"
                )
            return
        hint = self._channel.unfinished()
        if self._uses_seq and any(entry[:2] == ("push", call.name) for entry in self._runtime.recent):
            hint = "A message of that name came, but without the request's sequence number"
        reason = f"no reply within {timeout_s:g} s. {hint}".strip(". ")
        latency_s = None if call.waiting else now - request.sent_at + request.late_s
        error = outcomes.failed(self._runtime, request, Timeout(reason), latency_s)
        self._host.wake_soon()
        reconnects = self._endpoint.reconnect.on_timeout
        if self.is_open and (not self._uses_seq if reconnects is None else reconnects):
            self._lose(Timeout, "another request timed out, which closed the connection", cause=error)

    def _set_alarm(self) -> None:
        if self.is_open:
            times = [request.deadline for request in self._pending.by_number.values()]
            if self._pulse:
                times += [self._pulse.next_at, self._pulse.silent_at(self._heard_at)]
            self._alarm.set(min(times, default=inf))

    def _closed_by_server(self, reason: str) -> None:
        runtime = self._runtime
        expected = self._close_is_expected or self._endpoint.server_closes
        if half_frame := self._channel.unfinished():
            self._lose(Undecodable, f"{reason} in the middle of a frame. {half_frame}")
        elif self._is_ready and (runtime.leaving or (expected and not self._pending.has_calls())):
            self.close()
        else:
            self._lose(Disconnected, reason)

    def _lose(
        self, kind: type[RowError], reason: str, name: str = "connection", cause: RowError | None = None
    ) -> None:
        """End the connection for a fault. `cause` is that fault, if it is counted already."""
        if not self.is_open:
            return
        self._shut()
        if not self._is_ready:
            kind, name = ConnectFailed, "connect"
        for request in self._pending.take_all():
            if request.is_heartbeat:
                outcomes.abandoned(self._runtime, request)
            else:
                error = outcomes.failed(self._runtime, request, kind(reason))
                cause = cause or error
        if cause is None:
            cause = Dropped() if self._runtime.world.ending else self._runtime.fail(kind(reason), name)
        self._note_loss(cause)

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
