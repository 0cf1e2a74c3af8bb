"""Whether a load process kept up. One that did not has timed its own queue, not the server."""

import msgspec

from robots.metrics import figures
from robots.metrics.counts import add_counts

# Overload, as pairs of how busy the event loop is and how late it runs on average. The busier the loop, the
# surer it is that lag is robots queueing for it and not other programs sharing the core. The last pair is
# lag that swamps a game server's latency, whatever causes it.
OVERLOADS = ((0.9, 0.001), (0.7, 0.002), (0.0, 0.05))
# Robots that stand this long while their routes are searched no longer make the load that was asked for.
MAX_SEARCH_WAIT_S = 1.0
# Less than this much overload is a start-up burst or a hiccup.
OVERLOADED_SHARE = 0.1
OVERLOADED_S = 3.0
SHORT_RUN_SHARE = 0.6
# A process that got less of a core than this share of the time it wanted one was kept from it.
STARVED_SHARE = 0.6
MAX_PLUGINS_NAMED = 20


class HealthSample(msgspec.Struct, frozen=True):
    """How one load process fared over a period."""

    period_s: float
    lag_mean_s: float
    lag_max_s: float
    cpu_share: float
    busy_share: float = 0.0
    """Time not spent waiting for sockets. Unlike CPU time, it shows saturation on a shared core."""
    rss_bytes: int = 0
    paused_s: float = 0.0
    held_s: dict[str, float] = {}
    """The parts of that in which a plug-in was running, by its name."""
    late_share: float = 0.0
    """The share of the loop's beats that were late, if only by too little to count as a pause."""
    search_wait_s: float = 0.0
    """How long the oldest search for a route had waited at the period's end."""


class GeneratorHealth(msgspec.Struct):
    measured_s: float = 0.0
    cpu_s: float = 0.0
    lag_max_s: float = 0.0
    rss_bytes: int = 0
    rss_peak_bytes: int = 0
    overloaded_s: float = 0.0
    overloaded_periods: int = 0
    overloaded_lag_s: float = 0.0  # The sum of those periods' mean lags.
    starved_s: float = 0.0  # The part of the overload in which it was kept from the CPU.
    paused_s: float = 0.0
    late_s: float = 0.0
    held_s: dict[str, float] = {}
    # The overloaded time in which robots waited long for their routes.
    searching_s: float = 0.0

    def add(self, health: HealthSample) -> None:
        period_s = health.period_s
        self.measured_s += period_s
        self.cpu_s += health.cpu_share * period_s
        self.lag_max_s = max(self.lag_max_s, health.lag_max_s)
        self.rss_bytes = health.rss_bytes
        self.rss_peak_bytes = max(self.rss_peak_bytes, health.rss_bytes)
        self.paused_s += health.paused_s
        self.late_s += health.late_share * period_s
        add_counts(self.held_s, health.held_s, MAX_PLUGINS_NAMED)
        # On a shared machine, a loop that never rests may still get only part of a core.
        busy_share = max(health.cpu_share, health.busy_share)
        is_late = any(busy_share >= share and health.lag_mean_s >= lag_s for share, lag_s in OVERLOADS)
        if is_late or health.search_wait_s >= MAX_SEARCH_WAIT_S:
            self.overloaded_s += period_s
            self.searching_s += period_s * (health.search_wait_s >= MAX_SEARCH_WAIT_S)
            self.overloaded_periods += 1
            self.overloaded_lag_s += health.lag_mean_s
            if health.cpu_share < STARVED_SHARE * max(busy_share, health.paused_s / period_s):
                self.starved_s += period_s

    @property
    def holder(self) -> str | None:
        """The plug-in that held the process longest, if plug-ins account for most of its pauses."""
        is_most = self.held_s and sum(self.held_s.values()) >= self.paused_s / 2
        return max(self.held_s, key=self.held_s.__getitem__) if is_most else None

    @property
    def starved(self) -> bool:
        return self.starved_s > self.overloaded_s / 2 and not self.holder

    @property
    def cpu_share(self) -> float:
        return self.cpu_s / self.measured_s if self.measured_s else 0.0

    @property
    def overloaded(self) -> bool:
        most_of_run = self.overloaded_s >= SHORT_RUN_SHARE * self.measured_s
        if self.overloaded_periods < 2:
            return most_of_run and self.overloaded_s >= OVERLOADED_S
        return most_of_run or self.overloaded_s >= max(OVERLOADED_S, OVERLOADED_SHARE * self.measured_s)

    def describe_overload(self) -> str:
        return (
            f"{figures.clock(self.overloaded_s)} of {figures.clock(self.measured_s)}, with "
            f"{figures.latency(self.overloaded_lag_s / self.overloaded_periods)} of loop lag "
            f"and {self.cpu_share:.0%} of a core"
        )
