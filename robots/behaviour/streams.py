"""Messages that a robot sends on a fixed beat, beside its path. The loop's timers send them.

A stream waits for its connection to be logged in, and for the values that its body reads.
"""

from __future__ import annotations

from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import Stream
from robots.behaviour.errors import MissingValue, Retire
from robots.client.errors import ScriptError
from robots.client.loop import Alarm

if TYPE_CHECKING:
    from robots.behaviour.connection import Connection
    from robots.behaviour.runtime import Runtime

# Beats that the generator is later for than this are left out, since a burst of them is no player's load.
MAX_CATCH_UP_S = 0.1
# Multiples of the golden ratio spread any number of robots evenly over a beat.
_SPREAD = (5**0.5 - 1) / 2


class Sender:
    """One stream of one robot."""

    __slots__ = (
        "_alarm", "_connection", "_due_at", "_every_s", "_has_failed", "_has_sent", "_held_by",
        "_is_in_phase", "_is_running", "_is_stamped", "_lifecycle", "_name", "_read_body", "_robot",
        "_runtime", "_stream", "_when",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, stream: Stream) -> None:
        self._runtime = runtime
        self._lifecycle = runtime.lifecycle
        self._stream = stream
        self._name = stream.send
        self._connection: Connection | None = None
        self._every_s = stream.every_s
        self._is_stamped = stream.body.has_stamp
        self._when = stream.when
        self._read_body = stream.body.getter_for(runtime.robot)
        self._robot = runtime.robot
        self._alarm = Alarm(self._on_alarm)
        self._due_at = -inf
        self._is_running = self._is_in_phase = False
        # Since it was started.
        self._has_sent = False
        self._has_failed = False
        self._held_by = ""

    def start(self, now: float) -> None:
        """It keeps its beat, so that a short path that is played again and again sends at the same rate."""
        self._is_running = True
        self._has_sent = self._has_failed = False
        self._held_by = ""
        if now - self._due_at > self._every_s:
            self._due_at, self._is_in_phase = now, False
        self._alarm.set(self._due_at)

    def stop(self) -> None:
        if not self._is_running:
            return
        self._is_running = False
        runtime = self._runtime
        is_well = self._lifecycle.online and not runtime.player.streak
        if self._held_by and is_well and self._stream not in runtime.context.started_streams:
            self._fail(ScriptError(f"the stream never sent: {self._held_by}"))

    def close(self) -> None:
        self.stop()
        self._alarm.close()

    def _on_alarm(self) -> None:
        if not self._is_running or self._lifecycle.stopping:
            return
        now = perf_counter()
        if now >= self._due_at:
            if now - self._due_at > MAX_CATCH_UP_S:
                self._due_at = now - (now - self._due_at) % self._every_s
            self._due_at += self._every_s
            if not self._is_in_phase:
                self._move_to_phase()
            try:
                self._send(now)
            except MissingValue as error:
                if self._has_sent:
                    self._fail(error)
                self._held_by = str(error)
            except Retire:
                pass
            except (Exception, SystemExit) as error:
                self._fail(error)
        self._alarm.set(self._due_at)

    def _move_to_phase(self) -> None:
        """Once, by up to half a beat. A steady ramp would otherwise put all robots at one point of the
        server's tick, and the delay would depend on which."""
        phase = self._robot.index * _SPREAD - self._due_at / self._every_s
        self._due_at += ((phase + 0.5) % 1 - 0.5) * self._every_s
        self._is_in_phase = True

    def _send(self, now: float) -> None:
        connection = self._connection
        if connection is None or not connection.is_playing:
            connection = self._connection = self._runtime.connections.by_name.get(self._stream.connection)
        if connection is None or not connection.is_playing:
            if connection is not None:
                connection.faults.note_need(connection)
            self._has_sent = False
            self._held_by = f'connection "{self._stream.connection}" was not open.'
            return
        if self._when is not None and not self._runtime.pushes.outside_turn(self._when):
            self._has_sent = False
            self._held_by = ""
            return
        connection.send_streamed(self._name, self._read_body(self._robot), now)
        if self._is_stamped:
            for meter in connection.meters.values():
                meter.note_stamped_input(self._every_s)
        if not self._has_sent:
            self._has_sent = True
            self._runtime.context.started_streams.add(self._stream)

    def _fail(self, error: BaseException) -> None:
        """Once for each start, since the same fault would come again on every beat."""
        if not self._has_failed:
            self._has_failed = True
            self._runtime.accounting.blame_outside_path(error, f"stream {self._name}")


class Streams:
    """All of one robot."""

    __slots__ = ("_runtime", "_senders")

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._senders: dict[Stream, Sender] = {}

    def start(self, streams: tuple[Stream, ...], now: float) -> None:
        for stream in streams:
            if stream not in self._senders:
                self._senders[stream] = Sender(self._runtime, stream)
            self._senders[stream].start(now)

    def stop(self, streams: tuple[Stream, ...]) -> None:
        for stream in streams:
            if stream in self._senders:
                self._senders[stream].stop()

    def close(self) -> None:
        for sender in self._senders.values():
            sender.close()
        self._senders.clear()
