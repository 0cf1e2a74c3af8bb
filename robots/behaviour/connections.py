"""A robot's connections, and opening one: locate the server, connect, shake hands, log in."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour import event_types
from robots.behaviour.connection import Connection
from robots.behaviour.definitions import MAIN, Endpoint
from robots.behaviour.errors import MissingValue, Retire
from robots.behaviour.values import url_getter
from robots.client.accounting import CONNECT_OTHER, CONNECT_TARGET
from robots.client.connect import Connector, address_of
from robots.client.cookies import CookieJar
from robots.client.errors import Dropped, RowError, ScriptError
from robots.client.requests import Call, Request, Wait
from robots.client.schemes import OPENERS
from robots.client.sources import RobotSource
from robots.files.problems import suggest
from robots.wire.protocol import scheme_of

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime
    from robots.client.http import HttpClient

_AFTER_HOST = re.compile(r"(?<![:/])/.*|\?.*")
_url_getter = lru_cache(maxsize=64)(url_getter)


class Connections:
    __slots__ = ("_cookies", "_earlier_send", "_http", "_runtime", "by_name", "in_flight")

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.by_name: dict[str, Connection] = {}
        # What the robot waits for besides its sockets' own calls. The end of the run waits for it too.
        self.in_flight: Request | None = None
        self._http: HttpClient | None = None
        # For the robot's life, from its first HTTP request.
        self._cookies: CookieJar | None = None
        # `last_send` over the connections that have been replaced.
        self._earlier_send = perf_counter(), 0

    def get(self, name: str) -> Connection:
        if name in self.by_name:
            return self.by_name[name]
        self._endpoint(name)
        hint = "`locate` runs before it is made" if name == MAIN else "use the `connect` op first"
        raise ScriptError(f'connection "{name}" is not open: {hint}.')

    def open(self, name: str, login: bool) -> None:
        runtime, endpoint = self._runtime, self._endpoint(name)
        if name in self.by_name:
            self._earlier_send = self.last_send()
        self.close(name)
        self.by_name.pop(name, None)
        if name == MAIN:
            runtime.inbox.forget()
        runtime.lifecycle.check_in()
        if endpoint.locate is not None:
            try:
                runtime.paths.run(endpoint.locate)
            finally:
                # An idle HTTP connection would double the descriptors of a run.
                self._close_http()
        url = self._written_target() if name == MAIN else endpoint.url
        connection = self.by_name[name] = self._connect(endpoint, str(_url_getter(url)(runtime.robot)))
        try:
            if endpoint.handshake is not None:
                runtime.paths.run(endpoint.handshake)
                connection.exchange.transport.end_handshake()
            connection.start_heartbeats()
            if name == MAIN and login and runtime.kind.login is not None:
                runtime.paths.run(runtime.kind.login)
        except Exception:
            connection.close(False)
            raise
        connection.begin_play()
        if name == MAIN and self.by_name[MAIN].is_open:
            runtime.lifecycle.went_online()

    def reopen(self, name: str) -> None:
        """If that fails, the connection stays lost, and is not one that the scenario forgot to open."""
        lost = self.by_name[name]
        try:
            self.open(name, login=False)
        except BaseException:
            self.by_name[name] = lost
            raise

    def leave(self, name: str, abrupt: bool) -> None:
        """The scenario is done with it, even if it was lost."""
        self.close(name, abrupt)
        if name != MAIN and name in self.by_name:
            self.by_name[name].faults.give_up()

    def close(self, name: str, abrupt: bool = False) -> None:
        self.flush()
        if name in self.by_name:
            self.by_name[name].close(abrupt)
        if name == MAIN:
            self._runtime.lifecycle.forget_loss()
        elif self._runtime.rejoining is not None:
            self._runtime.rejoining.settle(name)

    def close_all(self) -> None:
        for name in self.by_name:
            self.close(name)
        self._close_http()

    def drop_all(self) -> None:
        """Cut them from outside the robot, as a network fault would."""
        self._runtime.lifecycle.set_recovering(True)
        for name in sorted(self.by_name, key=lambda name: name != MAIN):
            self.by_name[name].drop()

    def settle_to_leave(self) -> None:
        for connection in list(self.by_name.values()):
            with suppress(RowError):
                connection.settle_to_leave()

    def http(self, call: Call, method: str, url: str, parts: dict[str, Any], kept_as: str | None) -> Any:
        """Returns the body. `kept_as` names the whole response, which is None if none came."""
        runtime, main = self._runtime, self._endpoint(MAIN)
        if self._http is None:
            # Here, since it imports `ssl`, which Locust must patch first.
            from robots.client.http import HttpClient

            self._cookies = CookieJar()
            self._http = HttpClient(
                self._connector(), self._cookies, runtime.recorder.pauses, main.protocol, self._known_target
            )
            runtime.data_usage.opened(self._http)
        runtime.lifecycle.sit_out_pause()
        if runtime.lifecycle.stopping:
            raise Retire
        self.flush()
        self._note_message(event_types.SENT, call.name, parts["json"] or parts["data"])
        request = Request(
            call, perf_counter(), call.timeout_s or main.timeout_s, runtime.pacer.late_s, Wait.REQUEST
        )
        self.in_flight, response = request, None
        sent_before, received_before = self._http.sent_bytes, self._http.received_bytes
        try:
            response = self._http.fetch(request, method, url, parts, self._note_http)
        except (RowError, Retire) as error:
            runtime.accounting.account(
                request, perf_counter(), error if isinstance(error, RowError) else Dropped()
            )
            raise
        finally:
            self.in_flight = None
            runtime.recorder.sent_bytes.add_frame(call.name, self._http.sent_bytes - sent_before)
            runtime.recorder.received_bytes.add_frame(call.name, self._http.received_bytes - received_before)
            runtime.data_usage.touch(perf_counter())
            if kept_as:
                runtime.robot.kept[kept_as] = response
                runtime.robot.saved.pop(kept_as, None)
        self._note_message(event_types.REPLY, call.name, request.reply)
        runtime.accounting.account(request, perf_counter(), None)
        if request.error is not None:
            raise request.error
        return request.reply

    def target_url(self) -> str:
        """As far as its host and port. The rest may hold what a login has yet to give."""
        return str(_url_getter(_AFTER_HOST.sub("", self._written_target()))(self._runtime.robot))

    def with_cookies(self, url: str, headers: dict[str, str]) -> dict[str, str]:
        """The headers of a WebSocket's opening request."""
        return self._cookies.add_to(url, headers, time.time()) if self._cookies else headers

    def flush(self) -> None:
        """Before the robot reaches the server in another way, which must not overtake what it has sent."""
        for connection in self.by_name.values():
            connection.exchange.transport.flush()

    def flush_sends(self) -> None:
        """Before the user's Python. A call stays held, or the time of that Python would be in its latency."""
        for connection in self.by_name.values():
            if connection.has_sent_one_way:
                connection.exchange.transport.flush()

    def set_in_flight(self, request: Request | None) -> None:
        self.in_flight = request

    def last_send(self) -> tuple[float, int]:
        """When the robot's last message left, and the inbox's serial then."""
        self.flush()
        return max(
            [self._earlier_send, *((each.sent_at, each.inbox_serial) for each in self.by_name.values())]
        )

    def has_requests_in_flight(self) -> bool:
        return self.in_flight is not None or any(each.is_awaiting() for each in self.by_name.values())

    def is_quiet(self) -> bool:
        """Whether no latency is being measured."""
        return self.in_flight is None and all(each.is_quiet() for each in self.by_name.values())

    def _endpoint(self, name: str) -> Endpoint:
        endpoints = self._runtime.context.playbook.endpoints
        if name not in endpoints:
            raise ScriptError(f'there is no connection "{name}".{suggest(name, endpoints)}')
        return endpoints[name]

    def _connect(self, endpoint: Endpoint, url: str) -> Connection:
        runtime = self._runtime
        address = address_of(url, endpoint.protocol)
        channel = runtime.context.open_channel(endpoint, url, runtime.robot)
        runtime.lifecycle.sit_out_pause()
        runtime.history.note_url(event_types.CONNECT, endpoint.name, url, perf_counter())
        call = CONNECT_TARGET if endpoint.name == MAIN else CONNECT_OTHER
        opening = self.in_flight = Request(call, perf_counter(), endpoint.timeout_s, 0.0, Wait.CONNECT)
        ending: RowError = Dropped()
        try:
            transport = OPENERS[scheme_of(url)](
                self._connector(), address, opening, endpoint.protocol, runtime.robot
            )
            connection = Connection(runtime, endpoint, channel, transport, opening.sent_at)
            connection.await_ready(opening)
            return connection
        except RowError as error:
            ending = error
            raise
        finally:
            self.in_flight = None
            if not opening.is_done:
                runtime.accounting.account(opening, perf_counter(), ending)

    def _note_message(self, kind: str, name: str, body: Any) -> None:
        self._runtime.history.note_message(kind, name, body, 0, perf_counter())

    def _note_http(self, method: str, url: str) -> None:
        self._runtime.history.note_url(event_types.HTTP, method, url, perf_counter())

    def _known_target(self) -> str:
        try:
            return self.target_url()
        except MissingValue:
            # The login is about to name the host, so it runs on a server of its own.
            return self._written_target().partition("$")[0] or "wss://"

    def _written_target(self) -> str:
        return self._runtime.context.target_of(self._runtime.robot.index)

    def _connector(self) -> Connector:
        runtime = self._runtime
        source = RobotSource(runtime.context.sources, runtime.robot.index)
        return Connector(source, runtime.waiter, runtime.recorder)

    def _close_http(self) -> None:
        if self._http is not None:
            self._http.close()
