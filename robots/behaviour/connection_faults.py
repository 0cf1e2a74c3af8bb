"""What a timeout, a bad read or the end of a connection means for its robot, and how each is counted.

Whatever ends a connection is counted once per request that it cuts off, or once if there is none. Methods are
given the connection, since a reference back to it would keep a closed one from being freed at once.
"""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import MAIN, Endpoint
from robots.client.errors import (
    ConnectFailed,
    Disconnected,
    Dropped,
    RowError,
    ScriptError,
    Timeout,
    Undecodable,
    UnreadableBody,
    UpgradeRefused,
)
from robots.client.exchange import Failure
from robots.client.requests import Request, Wait
from robots.metrics.signs import SignKind
from robots.metrics.slice import CONNECT, CONNECTION, HEARTBEAT
from robots.wire import ChannelError, Closed
from robots.wire.errors import Refused

if TYPE_CHECKING:
    from robots.behaviour.connection import Connection
    from robots.behaviour.runtime import Runtime


class ConnectionFaults:
    __slots__ = ("_endpoint", "_is_given_up", "_runtime", "loss", "lost_at")

    def __init__(self, runtime: Runtime, endpoint: Endpoint) -> None:
        self._runtime = runtime
        self._endpoint = endpoint
        # Why the connection ended, unless the robot closed it.
        self.loss: RowError | None = None
        self.lost_at = 0.0
        self._is_given_up = False

    def note_need(self, connection: Connection) -> None:
        """A row or a stream has found it closed."""
        if self.loss is not None and not self._is_given_up and self._runtime.rejoining is not None:
            self._runtime.rejoining.note_need(self._endpoint.name, connection)

    def give_up(self) -> None:
        self._is_given_up = True

    def on_fault(self, connection: Connection, kind: type[RowError], reason: str) -> None:
        if kind is not ScriptError:
            self.lose(connection, kind, reason, is_cut=False)
            return
        self._runtime.accounting.blame_outside_path(error := kind(reason), CONNECTION)
        if connection.is_open:
            # The requests that this cuts off are not the server's failures.
            connection.close(True)
            self.note_loss(connection, error)

    def on_end(self, connection: Connection, reason: str) -> None:
        is_ready = connection.exchange.is_ready
        is_leaving = self._runtime.lifecycle.leaving
        is_expected = is_leaving or connection.close_is_expected or self._endpoint.server_closes
        if connection.is_unheard:
            self.lose(connection, ConnectFailed, reason, CONNECT)
        elif half_frame := connection.exchange.channel.unfinished():
            self.lose(connection, Undecodable, f"{reason} in the middle of a frame. {half_frame}")
        elif is_ready and is_expected and not connection.exchange.calls():
            connection.close(False)
        elif is_ready and is_leaving and self._runtime.paths.is_at_last_request():
            self._runtime.recorder.signs.note(SignKind.LOGOUT_CUT, perf_counter())
            connection.close(False)
        else:
            self.lose(connection, Disconnected, reason)

    def end_stream(self, connection: Connection, fault: ChannelError) -> None:
        if connection.exchange.is_ready and self._runtime.connections.in_flight:
            # The push that it waits for may have come just before the end.
            self._runtime.waiter.notify()
        if isinstance(fault, Closed):
            self.on_end(connection, str(fault))
        else:
            self.lose(
                connection,
                UpgradeRefused if isinstance(fault, Refused) else Undecodable,
                str(fault),
                is_cut=False,
            )

    def handle(self, connection: Connection, failures: list[Failure], now: float) -> None:
        for request, error, is_server_silent in failures:
            if request is None and is_server_silent:
                self.lose(connection, Timeout, str(error), HEARTBEAT)
            elif request is None or not isinstance(error, RowError):
                self._runtime.accounting.blame_outside_path(error, HEARTBEAT)
            elif request.wait is Wait.REQUEST and not isinstance(error, UnreadableBody):
                self._time_out(connection, request, str(error), now)
            elif is_server_silent and not connection.is_open:
                self._runtime.accounting.account(request, now, Dropped())
            else:
                self._runtime.accounting.account(request, now, error)
                if is_server_silent:
                    self.lose(connection, Timeout, str(error), cause=error)
        if failures:
            self._runtime.waiter.wake_soon()

    def _time_out(self, connection: Connection, request: Request, reason: str, now: float) -> None:
        uses_seq = connection.exchange.is_matched_by_number(request)
        hint = connection.exchange.channel.unfinished()
        if uses_seq and self._endpoint.protocol.has_named_replies and not hint:
            hint = "No acknowledgement came. If the server answers with an event, name that in `reply`"
        elif uses_seq and self._runtime.history.has_recent_push(request.call.name):
            hint = "A message of that name came, but without the request's sequence number"
        if connection.unreadable_at >= request.sent_at:
            hint = "A message that could not be read came meanwhile"
        elif connection.is_unheard:
            hint = "Nothing has come from this server"
        error = Timeout(f"{reason}. {hint}".strip(". "))
        if request is connection.waiting_call and self._runtime.membership:
            # Only the robot's own greenlet can ask its party whose failure this is.
            request.error, error.counted = error, True
        else:
            self._runtime.accounting.account(request, now, error)
        reconnects = self._endpoint.reconnect.on_timeout
        if reconnects is None:
            reconnects = not uses_seq or connection.exchange.transport.has_other_address()
        if reconnects:
            self.lose(
                connection, Timeout, "another request timed out, which closed the connection", cause=error
            )

    def lose(
        self,
        connection: Connection,
        kind: type[RowError],
        reason: str,
        name: str = CONNECTION,
        cause: RowError | None = None,
        is_cut: bool = True,
    ) -> None:
        """End the connection for a fault. `cause` is that fault, if it is counted already.

        Without `is_cut`, the robot hangs up on bytes that it cannot use, which is no sign of a crash.
        """
        if not connection.is_open:
            return
        accounting, now = self._runtime.accounting, perf_counter()
        was_online, online = self._runtime.lifecycle.online, self._runtime.context.online
        cut_off, measured = connection.shut(False), self._runtime.connections.in_flight
        if connection.opening and not connection.exchange.is_ready:
            cut_off, kind = [connection.opening], kind if issubclass(kind, ConnectFailed) else ConnectFailed
        elif measured and measured.awaited_at and not measured.is_done:
            cut_off.append(measured)
        is_own_doing = cause is not None
        for request in cut_off:
            if request.wait is Wait.HEARTBEAT or not connection.must_come(request):
                accounting.account(request, now, Dropped())
            else:
                # Only the first to time out has a latency; the connection's end failed the others.
                accounting.account(request, now, Disconnected(reason) if is_own_doing else kind(reason))
                cause = cause or request.error
        if cause is None:
            cause = Dropped() if self._runtime.context.ending else accounting.fail(kind(reason), name)
        self.note_loss(connection, cause)
        if was_online and not connection.is_unheard and not isinstance(cause, Dropped):
            if self._endpoint.name == MAIN:
                accounting.cut_off(cause, now)
            if kind is not Timeout:
                accounting.dropped(connection.opened_at, now, online, is_cut)

    def note_loss(self, connection: Connection, loss: RowError) -> None:
        self.loss, self.lost_at = loss, perf_counter()
        if self._endpoint.name == MAIN and connection.exchange.is_ready:
            self._runtime.lifecycle.connection_lost(loss)
