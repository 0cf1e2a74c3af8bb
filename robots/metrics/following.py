"""Which messages, timers and pushes are followed over time, and what each second keeps of them."""

import math

from robots.metrics import push_figures, timeline
from robots.metrics.histogram import SMALLEST_S
from robots.metrics.slice import TIMER, Slice
from robots.metrics.timeline import Window


class Follower:
    def __init__(self) -> None:
        self._followed: tuple[set[str], set[str]] = set(), set()  # Messages, and timers.
        self._pushes: set[str] = set()

    def follow(self, window: Window, second: Slice) -> None:
        self._follow_medians(window, second)
        for name, feel in second.feel.items():
            if len(self._pushes) < timeline.MAX_FOLLOWED_PUSHES:
                self._pushes.add(name)
            if name in self._pushes:
                push_figures.follow(window, name, feel)

    def _follow_medians(self, window: Window, second: Slice) -> None:
        times = {TIMER + name: each for name, each in second.timers.items()}
        times |= {name: tally.latency for name, tally in second.requests.items()}
        for name, each in times.items():
            median_s = each.percentile(50)
            followed = self._followed[name.startswith(TIMER)]
            if median_s is not None and len(followed) < timeline.MAX_FOLLOWED_MESSAGES:
                followed.add(name)
            if median_s is not None and name in followed:
                window.read(timeline.LOG_MEDIAN + name, math.log(max(median_s, SMALLEST_S)))
