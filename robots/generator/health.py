"""How hard a load process is working. A loop that runs late also reads replies late."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import gevent
import psutil

from robots.metrics.health import HealthSample
from robots.metrics.pauses import BEAT_S, Pauses
from robots.system.limits import millisecond_timers

# An idle loop's timers are up to a millisecond late.
_LATE_S = 0.002


class HealthMeter:
    def __init__(self, pauses: Pauses, search_wait_s: Callable[[], float] = float) -> None:
        self._search_wait_s = search_wait_s
        self._pauses = pauses
        self._process = psutil.Process()
        self._rss_bytes = 0
        self._lags_s: list[float] = []
        self._since = time.perf_counter()
        self._cpu_since = time.process_time()
        self._probe_due = self._since + BEAT_S
        self._idle_s = 0.0
        self._idle_since = self._since
        self._cleanup = ExitStack()
        self._cleanup.enter_context(millisecond_timers())
        self._time_waits(gevent.get_hub().loop)

    def close(self) -> None:
        self._cleanup.close()

    def probe_forever(self) -> None:
        while True:
            self._pauses.beat(now := time.perf_counter())
            self._probe_due = now + BEAT_S
            gevent.sleep(BEAT_S)
            self._lags_s.append(self._overdue_s())

    def read(self, held_s: dict[str, float]) -> HealthSample:
        """The health since the last reading."""
        gevent.get_hub().loop.update_now()  # On libuv, this counts the latest wait.
        now, cpu = time.perf_counter(), time.process_time()
        period_s = max(now - self._since, BEAT_S)
        # A pause that has just ended belongs to this period, whether or not the probe has run since.
        lags_s = self._lags_s
        if (overdue_s := self._overdue_s()) >= _LATE_S or not lags_s:
            lags_s.append(overdue_s)
            self._probe_due += overdue_s
        with suppress(OSError):  # Reading it takes a descriptor, and robots may hold them all.
            self._rss_bytes = self._process.memory_info().rss
        health = HealthSample(
            period_s=period_s,
            lag_mean_s=sum(lags_s) / len(lags_s),
            lag_max_s=max(lags_s),
            cpu_share=(cpu - self._cpu_since) / period_s,
            busy_share=max(1 - self._idle_s / period_s, 0.0),
            rss_bytes=self._rss_bytes,
            paused_s=self._pauses.within_s(self._since, now),
            held_s=held_s,
            late_share=sum(lag_s >= _LATE_S for lag_s in lags_s) / len(lags_s),
            search_wait_s=self._search_wait_s(),
        )
        self._since, self._cpu_since, self._lags_s, self._idle_s = now, cpu, [], 0.0
        return health

    def _time_waits(self, loop: Any) -> None:
        try:
            # The last thing that libev does before it waits, and the first thing after.
            self._cleanup.enter_context(loop.prepare(ref=False, priority=-2)).start(self._on_sleep)
            self._cleanup.enter_context(loop.check(ref=False, priority=2)).start(self._on_wake)
        except TypeError:  # libuv, the loop on Windows, has no such watchers.
            self._time_libuv_waits(loop)

    def _time_libuv_waits(self, loop: Any) -> None:
        """gevent updates the loop's clock after its work, so what libuv adds by itself is a wait."""
        update_now = loop.update_now
        update_now()
        updated_at = loop.now()

        def count_and_update() -> None:
            nonlocal updated_at
            self._idle_s += loop.now() - updated_at
            update_now()
            updated_at = loop.now()

        loop.update_now = count_and_update
        self._cleanup.callback(setattr, loop, "update_now", update_now)

    def _on_sleep(self) -> None:
        self._idle_since = time.perf_counter()

    def _on_wake(self) -> None:
        self._idle_s += time.perf_counter() - self._idle_since

    def _overdue_s(self) -> float:
        return max(time.perf_counter() - self._probe_due, 0.0)
