"""Which messages, timers and pushes are followed over time, and what each second keeps of them."""

import math
from collections import Counter

from robots.metrics import push_figures, timeline
from robots.metrics.by_name import Samples, Subject, pack
from robots.metrics.histogram import SMALLEST_S
from robots.metrics.slice import TIMER, Slice
from robots.metrics.timeline import Window


class Follower:
    def __init__(self) -> None:
        self._followed: tuple[set[str], set[str]] = set(), set()  # Messages, and timers.
        self._pushes: set[str] = set()
        self._numbers: dict[Subject, int] = {}
        self._charted: Counter[str] = Counter()  # By kind.

    def follow(self, window: Window, second: Slice) -> None:
        self._follow_medians(window, second)
        self._keep_samples(window, second)
        for name, feel in second.feel.items():
            if len(self._pushes) < timeline.MAX_FOLLOWED_PUSHES:
                self._pushes.add(name)
            if name in self._pushes:
                push_figures.follow(window, name, feel)

    def _keep_samples(self, window: Window, second: Slice) -> None:
        numbered = {}
        for name, tally in second.requests.items():
            if (number := self._number(("message", name), window)) is not None:
                numbered[number] = Samples.of(tally.latency, tally.count, tally.failures)
        for name, times in second.timers.items():
            if (number := self._number(("timer", name), window)) is not None:
                numbered[number] = Samples.of(times, times.count)
        if numbered:
            window.by_name.parts.append(pack(numbered))

    def _number(self, subject: Subject, window: Window) -> int | None:
        kind = subject[0]
        if subject not in self._numbers and self._charted[kind] < timeline.MAX_CHARTED[kind]:
            self._numbers[subject] = len(self._numbers)
            self._charted[kind] += 1
            window.by_name.first_met.append(subject)
        return self._numbers.get(subject)

    def _follow_medians(self, window: Window, second: Slice) -> None:
        times = {TIMER + name: each for name, each in second.timers.items()}
        times |= {name: tally.latency for name, tally in second.requests.items()}
        for name, each in times.items():
            followed = self._followed[name.startswith(TIMER)]
            if each.count and len(followed) < timeline.MAX_FOLLOWED_MESSAGES:
                followed.add(name)
            if name in followed and (median_s := each.percentile(50)) is not None:
                window.read(timeline.LOG_MEDIAN + name, math.log(max(median_s, SMALLEST_S)))
