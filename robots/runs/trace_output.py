"""Tells every state, row and message of a traced robot as it happens, and its partners' failures."""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

from robots.ai import Route
from robots.behaviour import event_types
from robots.behaviour.context import RunContext
from robots.behaviour.definitions import Endpoint, Playbook, Row
from robots.behaviour.history import MAX_EVENTS, History
from robots.behaviour.history_text import describe_message, describe_url
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.robot import Robot
from robots.behaviour.walking import describe_walk
from robots.metrics.recorder import Recorder
from robots.system.secrets import redact, redact_bytes
from robots.wire import Channel

# A replay may go on for a long path after the point where the run's robot failed.
_STEPS_KEPT = 100 * MAX_EVENTS
_FAILURES_KEPT = 1000
_HEX_BYTES_A_LINE = 16
_MAX_HEX_BYTES = 1024
_LONGEST_HEADER_BYTES = 64
_ZLIB_OR_GZIP = zlib.MAX_WBITS + 32
# Far more than the bytes that are shown usually hold.
_MOST_DECOMPRESSED_BYTES = 32 * _MAX_HEX_BYTES
_STATE, _ROW, _DETAIL = range(3)


class Step(NamedTuple):
    """A state by its name, or a row by its id."""

    round: int
    kind: str
    name: str


class Failure(NamedTuple):
    round: int
    kind: str
    name: str
    message: str
    where: str


class TraceOutput(Recorder):
    def __init__(self, show: Callable[[str], None], with_hex: bool) -> None:
        super().__init__()
        self._show = show
        self.with_hex = with_hex
        self._began_at = perf_counter()
        # Masked only when shown: a frame's bytes come before the message that names its secrets.
        self._unshown: list[tuple[str, str | bytes]] = []
        # The newest of each, for holding a replay against its run.
        self.steps: deque[Step] = deque(maxlen=_STEPS_KEPT)
        self.failures: deque[Failure] = deque(maxlen=_FAILURES_KEPT)
        self.round = 0

    def tell(self, depth: int, text: str) -> None:
        self._unshown.append((f"{perf_counter() - self._began_at:8.3f}  {'  ' * depth}", text))

    def note(self, text: str) -> None:
        self.tell(_STATE, text)

    def state(self, robot_type: str, state: str) -> None:
        super().state(robot_type, state)
        self.round += 1
        self.steps.append(Step(self.round, event_types.STATE, state))
        self.tell(_STATE, f"round {self.round}: state {state}")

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
        self.failures.append(Failure(self.round, kind, self._shown(name), message, details.get("where", "")))
        self.tell(_DETAIL, f"FAILED {kind} {self._shown(name)}: {message}")

    def traced_row(self, row: Row) -> Row:
        def run(robot: Robot) -> Any:
            self.steps.append(Step(self.round, event_types.ROW, row.id))
            self.tell(_ROW, f"row {row.id}: {row.op}  ({row.where})")
            if row.may_block:
                self.flush()
            return row.run(robot)

        return replace(row, run=run)

    def tell_bytes(self, direction: str, frame: bytes) -> None:
        self.tell(_DETAIL, f"{direction} {len(frame)} bytes")
        self._unshown.append((" " * 16, frame))

    def flush(self) -> None:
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


class PartnerOutput(Recorder):
    def __init__(self, output: TraceOutput) -> None:
        super().__init__()
        self._output = output

    def failure(self, kind: str, name: str, message: str, **details: Any) -> None:
        super().failure(kind, name, message, **details)
        self._output.note(f"partner {details.get('robot')} FAILED {kind} {self._shown(name)}: {message}")


class TracedContext(RunContext):
    def __init__(
        self, playbook: Playbook, output: TraceOutput, seed: int, url: str, ports: Mapping[str, int]
    ) -> None:
        rows = {id: output.traced_row(row) for id, row in playbook.rows.items()}
        super().__init__(replace(playbook, rows=rows), output, seed, url, ports)
        self._output = output
        self.wanted = None

    def new_history(self, lifecycle: Lifecycle) -> History:
        return _ToldHistory(self._output, self, lifecycle)

    def open_channel(self, endpoint: Endpoint, url: str, robot: Any, tap: Any = None) -> Channel:
        return super().open_channel(
            endpoint, url, robot, self._output.tell_bytes if self._output.with_hex else tap
        )

    def say(self, index: int, text: str) -> None:
        self._output.tell(_DETAIL, f"says {text}")

    def note_walk(self, route: Route, speed: float) -> None:
        self._output.tell(_DETAIL, describe_walk(route, speed))


class _ToldHistory(History):
    """Takes the place of a robot's history, so that a run pays nothing for tracing."""

    def __init__(self, output: TraceOutput, context: RunContext, lifecycle: Lifecycle) -> None:
        super().__init__(context.event_types, lifecycle)
        self._output = output
        self._context = context

    def note_message(self, kind: str, name: str, body: Any, frame_bytes: int, now: float) -> None:
        super().note_message(kind, name, body, frame_bytes, now)
        self._context.event_types.of(kind, name).search(name, body, False)
        self._output.tell(_DETAIL, describe_message(kind, name, body))

    def note_fixed(self, fixed: event_types.FixedMessage, now: float) -> None:
        self.note_message(event_types.SENT, fixed.name, fixed.body, 0, now)

    def note_repeated(self, kind: str, name: str, body: Any, frame_bytes: int, now: float) -> None:
        self.note_message(kind, name, body, frame_bytes, now)

    def note_url(self, kind: str, name: str, url: str, now: float) -> None:
        super().note_url(kind, name, url, now)
        depth = _STATE if kind == event_types.CONNECT else _DETAIL
        self._output.tell(depth, describe_url(kind, name, url, self._context.playbook))
