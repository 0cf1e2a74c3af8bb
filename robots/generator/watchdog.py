"""A thread that names a plug-in that holds the event loop, and stops one that never lets go."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from types import FrameType
from typing import Any

from gevent.monkey import get_original

from robots.behaviour.errors import Retire
from robots.metrics.pauses import Pauses
from robots.metrics.run import EXIT_CODES
from robots.system.deadman import dead_mans_switch
from robots.system.signals import main_thread_interrupter

# Longer than an op should ever compute, and shorter than a master waits for a worker's heartbeat.
MAX_HOLD_S = 5.0
_LOOKS_A_SECOND = 10
_LOOK_EVERY_S = 1 / _LOOKS_A_SECOND
# A plug-in that cannot be interrupted for this long is in a C call, and the run can never be finished.
_MAX_UNINTERRUPTIBLE_S = 10.0
_STUCK_MESSAGE = (
    "INVALID  A plug-in held the load generator inside a C call, which cannot be stopped. "
    "`sparring report` makes the reports. It was here:"
)

_start_thread = get_original("_thread", "start_new_thread")
_thread_id = get_original("_thread", "get_ident")
_new_lock = get_original("_thread", "allocate_lock")
_sleep = get_original("time", "sleep")


class Watchdog:
    def __init__(self, pauses: Pauses, plugin_files: Collection[str], on_stop: Callable[[str], None]) -> None:
        """`on_stop` is given the reason, in the main thread, as a plug-in is stopped."""
        self._pauses = pauses
        self._files = plugin_files
        self._on_stop = on_stop
        self._main = _thread_id()
        self._held_s: defaultdict[str, float] = defaultdict(float)
        self._stops = 0
        self._is_open = True
        self._closing = _new_lock()
        self._cleanup = ExitStack()
        self._interrupt = self._cleanup.enter_context(main_thread_interrupter(self._stop_plugin))
        if plugin_files:
            self._show_life = self._cleanup.enter_context(dead_mans_switch(_STUCK_MESSAGE))
            _start_thread(self._watch, ())

    def take_held_s(self) -> dict[str, float]:
        held_s, self._held_s = self._held_s, defaultdict(float)
        return dict(held_s)

    def close(self) -> None:
        with self._closing:
            self._is_open = False
        self._cleanup.close()
        if sys.gettrace() is _trace_nothing:
            sys.settrace(None)

    def _watch(self) -> None:
        hold_s, beat, cpu_s = 0.0, self._pauses.calm_until, time.process_time()
        for look in count():
            with self._closing:
                if not self._is_open:
                    return
                if not look % _LOOKS_A_SECOND:
                    self._show_life()
            looked_at = time.perf_counter()
            _sleep(_LOOK_EVERY_S)
            now, cpu_before_s, cpu_s = time.perf_counter(), cpu_s, time.process_time()
            # Time in which the whole process stood still is not the plug-in's.
            passed_s = min(now - looked_at, _LOOK_EVERY_S + cpu_s - cpu_before_s)
            if beat != self._pauses.calm_until:
                hold_s, beat = 0.0, self._pauses.calm_until
            if now <= beat or not (frames := self._plugin_frames(sys._current_frames().get(self._main))):
                continue
            hold_s += passed_s
            self._held_s[_describe(frames[-1])] += passed_s
            if hold_s >= MAX_HOLD_S + _MAX_UNINTERRUPTIBLE_S:
                os.write(1, f"INVALID  {_reason(frames)} It could not be stopped.\n".encode())
                os._exit(EXIT_CODES["invalid"])
            if self._is_open and (hold_s >= MAX_HOLD_S or self._stops):
                self._interrupt()

    def _plugin_frames(self, frame: FrameType | None) -> list[FrameType]:
        """The innermost first."""
        frames = []
        while frame is not None:
            if frame.f_code.co_filename in self._files:
                frames.append(frame)
            frame = frame.f_back
        return frames

    def _stop_plugin(self, frame: FrameType | None) -> None:
        if not (frames := self._plugin_frames(frame)):
            return
        if not self._stops:
            self._on_stop(_reason(frames))
        else:
            # It caught the last one, with a bare `except`. The next is raised again inside that handler.
            sys.settrace(_trace_nothing)
            for each in frames:
                each.f_trace = _raise_at_next_line
        self._stops += 1
        raise Retire


def _describe(frame: FrameType) -> str:
    return f"{frame.f_code.co_name} in {Path(frame.f_code.co_filename).name}"


def _reason(frames: list[FrameType]) -> str:
    line = f"{Path(frames[0].f_code.co_filename).name}:{frames[0].f_lineno}"
    return (
        f"The plug-in {frames[-1].f_code.co_name} ({line}) held the load generator for {MAX_HOLD_S:g} s, "
        "so no other robot could play. Make it call robot.think now and then, or do that work at load."
    )


def _trace_nothing(*_: object) -> None:
    pass


def _raise_at_next_line(_frame: FrameType, event: str, _argument: object) -> Any:
    if event == "line":
        raise Retire
    return _raise_at_next_line
