"""A run over time, in bounded space: when the windows run out, neighbours merge in pairs."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import msgspec

from robots.metrics.by_name import ByName, Kind, Samples, Subject
from robots.metrics.counts import add_fields
from robots.metrics.histogram import Histogram

# Half of this is still more points than a trend needs or a chart can show apart.
MAX_WINDOWS = 240
# A sliver at the end of a run would show a rate that means nothing.
MIN_WINDOW_S = 0.5
# Each level costs memory in every window.
MAX_FOLLOWED_MESSAGES = 64
MAX_GAUGES = 64
MAX_FOLLOWED_PUSHES = 16
# Each costs up to about 100 bytes in every window. Those that the run meets later get no chart.
MAX_CHARTED: dict[Kind, int] = {"message": 400, "timer": 100}

# The names of levels.
PLAYERS = "players"
ONLINE = "online"
SERVER_RSS = "server.rss_bytes"
# From a JVM that tells no resident memory: what is in use after each collection of its old generation.
SERVER_LIVE = "server.live_bytes"
SERVER_DESCRIPTORS = "server.descriptors"
# Before the name of a level: how much of it came or went with whole processes.
TURNOVER = "turnover:"
# How much of its limit the process nearest to one has used.
SERVER_MEMORY_USE = "server.memory_use"
SERVER_DESCRIPTOR_USE = "server.descriptor_use"
SERVER_THREADS = "server.threads"
SERVER_CPU = "server.cpu_share"
GENERATOR_RSS = "generator.rss_bytes"
GENERATOR_CPU = "generator.cpu_share"
GENERATOR_LAG = "generator.lag_s"
# The longest each second, in any process.
GENERATOR_PAUSE = "generator.pause_s"
GAUGE = "gauge:"
# Followed by the name of a message or a timer.
# Its median each second, as a logarithm so that one outlier weighs little.
LOG_MEDIAN = "log_median:"


class Level(msgspec.Struct, array_like=True, gc=False):
    """The readings of one quantity within a window."""

    count: int
    total: float
    high: float

    @property
    def mean(self) -> float:
        return self.total / self.count


class Window(msgspec.Struct, omit_defaults=True):
    start_s: float = 0.0
    end_s: float = 0.0
    ticks: int = 0
    requests: int = 0
    failures: int = 0
    sends: int = 0
    sent_bytes: int = 0
    received_bytes: int = 0
    datagrams: int = 0
    own_drops: int = 0
    arrivals: int = 0
    dropped_arrivals: int = 0
    played_s: float = 0.0
    blocked_s: float = 0.0
    latency: Histogram = msgspec.field(default_factory=Histogram)
    levels: dict[str, Level] = {}
    by_name: ByName = msgspec.field(default_factory=ByName)

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def read(self, name: str, value: float | None) -> None:
        # A Prometheus gauge may be NaN or infinite.
        if value is not None and math.isfinite(value):
            self._add_level(name, Level(1, value, value))

    def absorb(self, later: "Window") -> None:
        self.end_s = later.end_s
        add_fields(self, later, but=("start_s", "end_s", "levels"))
        for name, level in later.levels.items():
            self._add_level(name, level)

    def _add_level(self, name: str, level: Level) -> None:
        mine = self.levels.get(name)
        if mine is not None:
            level = Level(mine.count + level.count, mine.total + level.total, max(mine.high, level.high))
        self.levels[name] = level


class Timeline(msgspec.Struct):
    ticks_per_window: int = 1
    windows: list[Window] = []

    def append(self, tick: Window) -> None:
        self._place(tick)
        # One window a tick: to do all of them when they merge in pairs would pause the robots.
        max((window.by_name for window in self.windows), key=lambda each: len(each.parts)).compact()

    def _place(self, tick: Window) -> None:
        if self.windows and (self.windows[-1].ticks < self.ticks_per_window or tick.length_s < MIN_WINDOW_S):
            self.windows[-1].absorb(tick)
            return
        if len(self.windows) >= MAX_WINDOWS:
            for first, second in zip(self.windows[::2], self.windows[1::2], strict=True):
                first.absorb(second)
            del self.windows[1::2]
            self.ticks_per_window *= 2
        self.windows.append(tick)

    @property
    def traffic_windows(self) -> list[Window]:
        """Bytes are counted up to a second late, so the last window also has those that were still due."""
        return self.windows[:-1] or self.windows

    def window_at(self, at_s: float) -> Window | None:
        index = bisect_left(self.windows, at_s, key=lambda window: window.end_s)
        return self.windows[index] if index < len(self.windows) else None

    def names(self, prefix: str) -> list[str]:
        """The levels that start with `prefix`, without it."""
        found = {name for window in self.windows for name in window.levels if name.startswith(prefix)}
        return sorted(name.removeprefix(prefix) for name in found)

    def by_name(self) -> dict[Subject, list[Samples]]:
        """For each charted message and timer, its samples in each window. Raises DamagedError."""
        subjects = [subject for window in self.windows for subject in window.by_name.first_met]
        unpacked, nothing = [window.by_name.unpacked() for window in self.windows], Samples()
        return {
            subject: [each.get(number, nothing) for each in unpacked]
            for number, subject in enumerate(subjects)
        }

    def levels(self, name: str) -> Iterator[tuple[float, Level]]:
        return ((window.middle_s, window.levels[name]) for window in self.windows if name in window.levels)

    def means(self, name: str) -> list[tuple[float, float]]:
        return [(at_s, level.mean) for at_s, level in self.levels(name)]

    def peak(self, name: str) -> float | None:
        return max((level.high for _, level in self.levels(name)), default=None)
