"""Plays one robot and tells every state, row and message as it happens."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import gevent

from robots.ai import Route
from robots.behaviour.context import RunContext
from robots.behaviour.coordination import TypeShare
from robots.behaviour.definitions import MAIN, Endpoint, Playbook, Row
from robots.behaviour.history import Entry, History, Shapes, describe_message
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.robot import Robot
from robots.behaviour.walking import describe_walk
from robots.cluster.assignment import Assigner
from robots.cluster.coordinator import Coordinator
from robots.cluster.delay_join import DelayJoin
from robots.generator.pool import RobotPool
from robots.metrics.recorder import Recorder
from robots.metrics.slice import Slice
from robots.system.secrets import redact, redact_bytes
from robots.wire import Channel

# Enough to show a reconnect, without repeating one fault until the time is up.
MAX_RECONNECTS = 2
_GRACE_S = 2.0
_POLL_S = 0.05
_HEX_BYTES_A_LINE = 16
_MAX_HEX_BYTES = 1024
_LONGEST_HEADER_BYTES = 64
_ZLIB_OR_GZIP = zlib.MAX_WBITS + 32
# Far more than the bytes that are shown usually hold.
_MOST_DECOMPRESSED_BYTES = 32 * _MAX_HEX_BYTES
_STATE, _ROW, _DETAIL = range(3)


class Tracer(Recorder):
    def __init__(self, show: Callable[[str], None], with_hex: bool) -> None:
        super().__init__()
        self._show = show
        self.with_hex = with_hex
        self._began_at = perf_counter()
        # Masked only when shown: a frame's bytes come before the message that names its secrets.
        self._unshown: list[tuple[str, str | bytes]] = []

    def follow(
        self,
        playbook: Playbook,
        *,
        index: int,
        seed: int,
        rounds: int | None,
        url: str,
        ports: Mapping[str, int],
        is_over: Callable[[], bool],
    ) -> Slice:
        """Play robot `index` as a run with this seed would. In a party it plays alone, as the leader."""
        type_name = Assigner(playbook.type_shares).assignment(index).type
        coordinator = Coordinator([TypeShare(type_name, 1)], first_index=index)

        def tell_coordinator(request: list[Any]) -> None:
            for _, notice in coordinator.handle("", request):
                pool.hear(notice)

        context = _TracedContext(self._traced(playbook, type_name, rounds), self, seed, url, ports)
        pool = RobotPool(context, tell_coordinator)
        self._show(f"Robot {index} is a {type_name}; seed {seed}.")
        playing = gevent.spawn(pool.play)
        while not playing.ready() and not is_over():
            playing.join(_POLL_S)
            self._flush()
        for loop in pool.loops():
            for connection in loop.runtime.connections.by_name.values():
                if names := ", ".join(request.call.name for request in connection.exchange.calls()):
                    waiting = f"{names} has no reply yet. {connection.exchange.channel.unfinished()}"
                    self.tell(_STATE, f"the trace ends while {waiting.strip()}")
        try:
            pool.stop(_GRACE_S, is_hurried=lambda: True)
            playing.get()
            join = DelayJoin(playbook.push_measures, self)
            join.add("", context.delays.take(perf_counter()))
            join.finish()
        finally:
            self._flush()
        return self.drain()

    def tell(self, depth: int, text: str) -> None:
        self._unshown.append((f"{perf_counter() - self._began_at:8.3f}  {'  ' * depth}", text))

    def state(self, robot_type: str, state: str) -> None:
        super().state(robot_type, state)
        self.tell(_STATE, f"state {state}")

    def connected(self, latency_s: float) -> None:
        super().connected(latency_s)
        self.tell(_STATE, f"connected in {latency_s * 1000:.2f} ms")

    def request(self, name: str, latency_s: float) -> None:
        super().request(name, latency_s)
        self.tell(_DETAIL, f"{self._shown(name)} took {latency_s * 1000:.2f} ms")

    def heartbeat(self, name: str, latency_s: float | None) -> None:
        super().heartbeat(name, latency_s)
        self.tell(_DETAIL, f"heartbeat {self._shown(name)}")

    def unknown(self, label: str) -> None:
        super().unknown(label)
        self.tell(_DETAIL, f"ignored: {self._shown(label)}")

    def failure(self, kind: str, name: str, message: str, **details: Any) -> None:
        super().failure(kind, name, message, **details)
        self.tell(_DETAIL, f"FAILED {kind} {self._shown(name)}: {message}")

    def _traced(self, playbook: Playbook, type_name: str, rounds: int | None) -> Playbook:
        kind, target = playbook.types[type_name], playbook.endpoints[MAIN]
        limit = (
            MAX_RECONNECTS if target.reconnect.limit is None else min(target.reconnect.limit, MAX_RECONNECTS)
        )
        return replace(
            playbook,
            rows={id: self._traced_row(row) for id, row in playbook.rows.items()},
            types={type_name: replace(kind, rounds=rounds or kind.rounds)},
            endpoints={
                **playbook.endpoints,
                MAIN: replace(target, reconnect=replace(target.reconnect, limit=limit)),
            },
        )

    def _traced_row(self, row: Row) -> Row:
        def run(robot: Robot) -> Any:
            self.tell(_ROW, f"row {row.id}: {row.op}  ({row.where})")
            if row.may_block:
                self._flush()
            return row.run(robot)

        return replace(row, run=run)

    def tell_bytes(self, direction: str, frame: bytes) -> None:
        self.tell(_DETAIL, f"{direction} {len(frame)} bytes")
        self._unshown.append((" " * 16, frame))

    def _flush(self) -> None:
        unshown, self._unshown = self._unshown, []
        for margin, told in unshown:
            if isinstance(told, str):
                self._show(margin + redact(told))
            else:
                self._show_bytes(margin, redact_bytes(_without_compressed_secrets(told), _MAX_HEX_BYTES))

    def _show_bytes(self, margin: str, shown: bytes) -> None:
        for offset in range(0, len(shown), _HEX_BYTES_A_LINE):
            piece = shown[offset : offset + _HEX_BYTES_A_LINE]
            letters = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in piece)
            self._show(f"{margin}{offset:04x}  {piece.hex(' '):{3 * _HEX_BYTES_A_LINE}} {letters}")


def _without_compressed_secrets(frame: bytes) -> bytes:
    """Anyone could decompress the bytes of a body, so one that holds a secret is masked whole."""
    for start in range(min(len(frame), _LONGEST_HEADER_BYTES)):
        with suppress(zlib.error):
            body = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(frame[start:], _MOST_DECOMPRESSED_BYTES)
            if redact_bytes(body) != body:
                return frame[:start] + b"*" * (len(frame) - start)
    return frame


class _TracedContext(RunContext):
    def __init__(
        self, playbook: Playbook, tracer: Tracer, seed: int, url: str, ports: Mapping[str, int]
    ) -> None:
        super().__init__(playbook, tracer, seed, url, ports)
        self._tracer = tracer
        self.wanted = None

    def new_history(self, lifecycle: Lifecycle) -> History:
        return _ToldMessages(self._tracer, self.shapes, lifecycle)

    def open_channel(self, endpoint: Endpoint, url: str, robot: Any, tap: Any = None) -> Channel:
        return super().open_channel(
            endpoint, url, robot, self._tracer.tell_bytes if self._tracer.with_hex else tap
        )

    def say(self, index: int, text: str) -> None:
        self._tracer.tell(_DETAIL, f"says {text}")

    def note_walk(self, route: Route, speed: float) -> None:
        self._tracer.tell(_DETAIL, describe_walk(route, speed))


class _ToldMessages(History):
    """Takes the place of a robot's recent messages, so that a run pays nothing for tracing."""

    def __init__(self, tracer: Tracer, shapes: Shapes, lifecycle: Lifecycle) -> None:
        super().__init__(shapes, lifecycle)
        self._tracer = tracer

    def append(self, entry: Entry) -> None:
        super().append(entry)
        self.learn_secrets()
        self._tracer.tell(_DETAIL, describe_message(*entry))

    def append_repeated(self, entry: Entry) -> None:
        self.append(entry)
