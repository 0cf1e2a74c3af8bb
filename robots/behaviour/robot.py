"""The robot that ops, predicates and handlers are given. Its methods block this robot alone."""

from __future__ import annotations

import math
from collections.abc import Mapping, MutableMapping, Sequence
from random import Random
from time import perf_counter
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, IDLE, MAIN
from robots.behaviour.expecting import await_push
from robots.behaviour.flow import row_id
from robots.behaviour.runtime import Runtime
from robots.behaviour.values import as_text
from robots.behaviour.walker import KeptWithPosition, walker_of
from robots.behaviour.walking import Walk
from robots.client.errors import ScriptError
from robots.client.requests import Call, allowed_codes
from robots.files import parse_duration, parse_span
from robots.metrics.slice import TIMER
from robots.system.chance import CountedStream
from robots.system.secrets import learn_from, redact

if TYPE_CHECKING:
    from robots.behaviour.context import RunContext
    from robots.behaviour.party import Membership

Time = float | str


class Robot:
    __slots__ = (
        "_counted", "_started_at", "account", "index", "kept", "party", "previous_state", "random", "round",
        "runtime", "saved", "state", "type", "vars",
    )  # fmt: skip

    def __init__(
        self,
        index: int,
        type: str,
        context: RunContext,
        reuse: int = 0,
        account: Mapping[str, Any] | None = None,
    ) -> None:
        playbook = context.playbook
        self.index = index
        self.type = type
        self.state = context.machines[type].idle
        self.previous_state = IDLE
        # How many states the robot has played.
        self.round = 0
        self._counted, self._started_at = 0, perf_counter()
        if account is None:
            account = {} if playbook.accounts is None else playbook.accounts[index]
        self.account: Mapping[str, Any] = account
        if self.account:
            learn_from(self.account)
        self.vars: Mapping[str, Any] = playbook.vars
        # A robot that takes over an index must not repeat its UUIDs.
        self.random: Random = CountedStream.of(context.seed, f"robot {reuse}" if reuse else "robot", index)
        # Until the path ends, and for the robot's life.
        self.saved: dict[str, Any] = {}
        self.kept: MutableMapping[str, Any] = {}
        self.party: dict[str, Any] = {}
        self.runtime: Runtime = Runtime(self, context, reuse)
        if self.runtime.walker:
            self.kept = KeptWithPosition(self.runtime.walker)

    @property
    def counter(self) -> int:
        """1, 2, 3 and so on: each read gives the next number, as a client numbers its inputs."""
        self._counted += 1
        return self._counted

    @property
    def time_ms(self) -> int:
        """Milliseconds since the robot started, as a client's own clock counts them."""
        return int((perf_counter() - self._started_at) * 1000)

    def call(
        self,
        name: str,
        /,
        body: Any = None,
        *,
        timeout: Time | None = None,
        reply: str | None = None,
        allow: Any = None,
        connection: str = MAIN,
        waiting: bool = False,
        **fields: Any,
    ) -> Any:
        """Send a request and return its reply's body. Raises GameError, Timeout or Disconnected."""
        call = Call(_name(name), _seconds(timeout), reply, allowed_codes(allow), waiting)
        answer = self._in_turn().connections.get(connection).request(call, _body(body, fields))
        self.runtime.paths.note_progress()
        return answer

    def send(self, name: str, /, body: Any = None, *, connection: str = MAIN, **fields: Any) -> None:
        """Send a message that has no reply."""
        if not self.runtime.pushes.is_in_handler:
            self.runtime.lifecycle.limit_loop()
        self.runtime.connections.get(connection).send(_name(name), _body(body, fields))
        self.runtime.connections.flush()

    def expect(
        self, name: str | Sequence[str], where: Mapping[str, Any] | None = None, **options: Any
    ) -> Any:
        """Take the oldest unused push that matches and return its body. Has the options of `expect_any`."""
        return self.expect_any([name] if isinstance(name, str) else name, where, **options)[1]

    def expect_any(
        self,
        names: Sequence[str],
        where: Mapping[str, Any] | None = None,
        *,
        timeout: Time | None = None,
        since: str | None = None,
        waiting: bool = False,
        measure: str | None = None,
        allow: Any = None,
    ) -> tuple[str, Any]:
        """Take the oldest unused push of any of these names; return its name and body."""
        codes = allowed_codes(allow)
        push = await_push(self._in_turn(), names, where, _seconds(timeout), since, waiting, measure, codes)
        self.runtime.paths.note_progress()
        return push.name, push.body

    def think(self, time: Time) -> None:
        """Pause for some seconds, or for a time such as "500ms" or "1s..3s". Pushes are still read."""
        self._in_turn().lifecycle.rest(self.random.uniform(*parse_span(time)))

    def walk(
        self,
        to: Any,
        speed: float | None = None,
        *,
        wait: bool = True,
        within: float | None = None,
        nearest: bool = False,
    ) -> None:
        """Walk to a point, or to "random". `kept["position"]` says where the robot is at each moment."""
        walker_of(self._in_turn()).walk(Walk(to, speed, within, nearest), wait)

    def await_arrival(self) -> None:
        walker_of(self._in_turn()).await_arrival()

    def stop_walking(self) -> None:
        walker_of(self.runtime).stop()

    def http(
        self,
        method: str,
        url: str,
        *,
        name: str | None = None,
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        headers: Mapping[str, Any] | None = None,
        allow: Any = None,
        timeout: Time | None = None,
        response: str | None = None,
    ) -> Any:
        """Make an HTTP request and return its body. A status from 400 up is a GameError."""
        runtime = self._in_turn()
        call = Call(
            name or f"{method.upper()} {urlsplit(url).path}", _seconds(timeout), None, allowed_codes(allow)
        )
        if url.startswith("/"):
            target = urlsplit(runtime.connections.target_url())
            url = urljoin(f"{'https' if target.scheme in ('wss', 'tls') else 'http'}://{target.netloc}", url)
        text_headers = {key: as_text(value) for key, value in (headers or {}).items()}
        if isinstance(form, Mapping):
            form = {key: as_text(item) if isinstance(item, bool) else item for key, item in form.items()}
        answer = runtime.connections.http(
            call, method, url, {"json": json, "data": form, "headers": text_headers}, response
        )
        runtime.paths.note_progress()
        return answer

    def connect(self, name: str = MAIN, *, login: bool = True) -> None:
        """Open a connection, after its `locate`. The main one is followed by the robot's login."""
        self._in_turn().connections.open(name, login)

    def disconnect(self, name: str = MAIN, *, abrupt: bool = False) -> None:
        """Close a connection. `abrupt` resets it, as a lost signal or a killed client does."""
        self.runtime.connections.leave(name, abrupt)

    def codec(self, connection: str = MAIN) -> Any:
        """This connection's own instance of the protocol plug-in."""
        return self.runtime.connections.get(connection).exchange.channel.codec

    def transform(self, name: str, connection: str = MAIN) -> Any:
        """This connection's own instance of a cipher, checksum or compression plug-in."""
        return self.runtime.connections.get(connection).exchange.channel.transforms[name]

    def phase(self, connection: str = MAIN) -> Any:
        """This connection's phase, with `send`, `receive` and `switch`. None without `phases`."""
        return self.runtime.connections.get(connection).exchange.channel.phase

    def transport(self, connection: str = MAIN) -> Any:
        """This connection's own instance of its `transport` plug-in."""
        return getattr(self.runtime.connections.get(connection).exchange.transport, "layer", None)

    def run_path(self, row: int | str, *, max_steps: int = DEFAULT_MAX_STEPS) -> None:
        """Run a path from the tables. It shares `saved` with the caller, and raises if it fails."""
        self._in_turn().paths.run(row_id(row), max_steps)

    def barrier(self, name: str = "barrier", *, timeout: Time | None = None) -> None:
        """Wait until the whole party has come here."""
        self._membership().barrier(name, _seconds(timeout))

    def share(self, name: str, value: Any = None, *, timeout: Time | None = None) -> Any:
        """Return the leader's value to every member of the party."""
        return self._membership().share(name, value, _seconds(timeout))

    def count(self, name: str, amount: float = 1) -> None:
        self.runtime.recorder.counter(name, _finite(amount))

    def rate(self, name: str, hit: object) -> None:
        self.runtime.recorder.rate(name, bool(hit))

    def record_time(self, name: str, seconds: float) -> None:
        self.runtime.recorder.timer(name, _finite(seconds))
        self.runtime.accounting.note_pause_in(TIMER + str(name), seconds, perf_counter())

    def say(self, text: object) -> None:
        """Write a line to the trace or to the run's log."""
        self.runtime.context.say(self.index, redact(str(text)))

    def _in_turn(self) -> Runtime:
        if self.runtime.pushes.is_in_handler:
            raise ScriptError("a push handler may send, but not wait. Keep a value for a row to act on.")
        self.runtime.lifecycle.limit_loop()
        return self.runtime

    def _membership(self) -> Membership:
        membership = self._in_turn().membership
        if membership is None:
            raise ScriptError(f'robots of type "{self.type}" have no party.')
        return membership


def _name(name: Any) -> Any:
    if not isinstance(name, (str, int)):
        raise ScriptError(f"a message's name must be text, not {name!r}.")
    return name


def _seconds(time: Time | None) -> float | None:
    return None if time is None else parse_duration(time)


def _body(body: Any, fields: dict[str, Any]) -> Any:
    return {**(body or {}), **fields} if fields else body


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ScriptError(f"{number} cannot be counted.")
    return number
