"""The robots' share of gevent's loop: the order of work in a turn, and their timers.

A turn has three passes: read and stamp every ready socket, let the robots act on what came and on their
timers, then stamp and write what they sent. So one robot's work never sits inside another's latency, and
system calls come in runs, which is about a sixth cheaper than mixing them with Python.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from heapq import heappop, heappush
from math import ceil, inf
from time import perf_counter
from typing import Any

from gevent import get_hub, getcurrent

from robots.client.transport import Transport

# The loop cannot sleep more exactly than this, so all alarms of one tick share its timer.
TICKS_PER_S = 1000
# Below sockets, so that a reply that has arrived is read before its timeout is judged.
_PRIORITY = -1
# Emptied ticks stay in the heap until they outnumber the others by this much.
_SPARE_TICKS = 1000


class Alarm:
    """Rings soon after the earliest time asked for. Its owner checks what is due, and sets it again.

    A later time changes nothing, so a deadline per request costs one comparison.
    """

    __slots__ = ("due_at", "ring", "tick")

    def __init__(self, ring: Callable[[], None]) -> None:
        self.ring: Callable[[], None] | None = ring
        self.due_at = inf
        self.tick = 0

    def set(self, due_at: float) -> None:
        if due_at < self.due_at:
            if self.tick:
                _loop.remove_alarm(self)
            self.due_at = due_at
            _loop.add_alarm(self)

    def close(self) -> None:
        """Also lets go of the owner, which is then freed without a full garbage collection."""
        if self.tick:
            _loop.remove_alarm(self)
        self.due_at, self.ring = -inf, None


class Loop:
    __slots__ = ("_alarms", "_ticks", "_timer", "_timer_tick", "reads", "turn", "writers")

    def __init__(self) -> None:
        # Text in place of bytes is the reason why a transport ended.
        self.reads: list[tuple[Transport, bytes | str, float]] = []
        # The transports to flush. A list only while robots act.
        self.writers: list[Transport] | None = None
        self.turn = 0
        self._alarms: dict[int, list[Alarm]] = {}
        self._ticks: list[int] = []
        self._timer: Any = None
        self._timer_tick = 0

    def add_read(self, transport: Transport, data: bytes | str) -> None:
        if not self.reads:
            get_hub().loop.run_callback(self.on_reads)
        self.reads.append((transport, data, perf_counter()))

    def on_reads(self) -> None:
        """For gevent to call once it has let every ready socket add to `reads`."""
        self._finish_turn(False)

    def _on_timer(self) -> None:
        self._finish_turn(True)

    def _finish_turn(self, is_timer_due: bool) -> None:
        self.turn += 1
        reads, self.reads = self.reads, []
        writers = self.writers = []
        for transport, data, read_at in reads:
            try:
                if transport.receiver is None:
                    continue
                if type(data) is bytes:
                    transport.receiver.on_data(data, read_at)
                else:
                    transport.receiver.on_end(str(data))
            except BaseException:
                get_hub().handle_error(transport, *sys.exc_info())
        if is_timer_due:
            self._ring_alarms()
        self.writers = None
        for transport in writers:
            transport.flush()

    def add_alarm(self, alarm: Alarm) -> None:
        tick = alarm.tick = max(ceil(alarm.due_at * TICKS_PER_S), 1)
        alarms = self._alarms.get(tick)
        if alarms is not None:
            alarms.append(alarm)
            return
        self._alarms[tick] = [alarm]
        heappush(self._ticks, tick)
        if self._timer is None or tick < self._timer_tick:
            self._start_timer(tick)

    def remove_alarm(self, alarm: Alarm) -> None:
        tick, alarm.tick = alarm.tick, 0
        alarms = self._alarms[tick]
        alarms.remove(alarm)
        if not alarms:
            del self._alarms[tick]
            if len(self._ticks) > 2 * len(self._alarms) + _SPARE_TICKS:
                self._ticks = sorted(self._alarms)

    def _start_timer(self, tick: int) -> None:
        if self._timer is not None:
            self._timer.close()
        self._timer_tick = tick
        self._timer = get_hub().loop.timer(max(tick / TICKS_PER_S - perf_counter(), 0.0), priority=_PRIORITY)
        self._timer.start(self._on_timer, update=True)

    def _ring_alarms(self) -> None:
        # Gathered first, so that an alarm that is set again for now lets the sockets have a turn.
        due: list[Alarm] = []
        ticks, last_tick = self._ticks, perf_counter() * TICKS_PER_S
        while ticks and (ticks[0] <= last_tick or ticks[0] not in self._alarms):
            due += self._alarms.pop(heappop(ticks), ())
        for alarm in due:
            alarm.due_at, alarm.tick = inf, 0
        self._timer.close()
        self._timer = None
        if ticks:
            self._start_timer(ticks[0])
        for alarm in due:
            try:
                if alarm.ring is not None:
                    alarm.ring()
            except BaseException:
                get_hub().handle_error(alarm, *sys.exc_info())


_loop = Loop()


def get_loop() -> Loop:
    return _loop


@contextmanager
def time_limit(deadline: Callable[[], float], error: BaseException) -> Iterator[None]:
    """Raise `error` in a block that waits through gevent. The deadline may move meanwhile."""
    waiting = getcurrent()

    def ring() -> None:
        if perf_counter() < (due_at := deadline()):
            alarm.set(due_at)
        else:
            waiting.throw(error)

    alarm = Alarm(ring)
    alarm.set(deadline())
    try:
        yield
    finally:
        alarm.close()
