"""Tells a robot's streams and rhythms when its sessions and states begin and end."""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import State
from robots.behaviour.rhythms import Rhythms
from robots.behaviour.streams import Streams

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime


class RealTime:
    """Only robots of a scenario that has streams or measured pushes have one."""

    __slots__ = ("_own_streams", "_streams", "rhythms")

    def __init__(self, runtime: Runtime) -> None:
        self._own_streams = runtime.kind.streams
        self._streams = Streams(runtime)
        self.rhythms: Rhythms = Rhythms(runtime)

    def begin_session(self) -> None:
        self._streams.start(self._own_streams, perf_counter())
        self.rhythms.begin_session()

    def begin_state(self, state: State) -> None:
        self._streams.start(state.streams, now := perf_counter())
        self.rhythms.set_state(state.name, state.streams + self._own_streams, now)

    def end_state(self, state: State) -> None:
        self._streams.stop(state.streams)

    def begin_pause(self) -> None:
        self.rhythms.set_state(None, self._own_streams, perf_counter())

    def end_session(self) -> None:
        self._streams.close()
        self.rhythms.end_session(perf_counter())
