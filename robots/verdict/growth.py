"""The soak checks that look for lasting growth: in memory, descriptors, gauges and latency."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import median
from typing import TYPE_CHECKING

from robots.files.disk import MEGABYTE
from robots.metrics import figures, timeline
from robots.metrics.plan import Check, Growth, SoakLimits
from robots.metrics.run import CheckResult, Finding, Run
from robots.metrics.slice import TIMER
from robots.metrics.timeline import Window

if TYPE_CHECKING:
    from robots.verdict.trends import Trend

WARMUP_SHARE = 0.2
MAX_WARMUP_S = 1800.0
# More players rightly take more memory, so trends are read where their number stays within this share...
STEADY_BAND = 0.03
# (or, for arrivals, within this many standard deviations of chance)
_CHANCE_SIGMAS = 3
# ...and only if that covers enough of the run that a slow ramp cannot pass for it.
MIN_STEADY_SHARE = 0.3
# Growth is told by how a series ends, so no more of that stretch's end may go unsampled.
MAX_UNSAMPLED_SHARE = 0.2
# When everything slows down together, a few messages show it as well as all of them.
MAX_DRIFTS_NAMED = 3
# A process that has used this much of a limit is at it.
AT_LIMIT = 0.95
# In standard errors, for a series that wanders. A step is picked from many places, so it takes more.
LEAST_STRENGTH = {"steady": 3.0, "risen": 4.5, "step": 6.0}

Outcome = CheckResult | list[Finding]


@dataclass(frozen=True)
class Kind:
    check: Check
    heading: str
    unit: str = ""
    unit_size: float = 1.0
    use: str = ""  # The level that says how much of its limit is used.
    # One step in memory may be a cache or a pool. In what players feel, it stays with them for good.
    is_felt: bool = False
    # It moves with the network or the matches for many seconds at a time, so a rise must stand out from that.
    wanders: bool = False

    def figure(self, value: float) -> str:
        return figures.number(round(value / self.unit_size, 3))

    def course(self, trend: "Trend") -> str:
        return (
            f"from {self.figure(trend.first)} to {self.figure(trend.last)}{self.unit} "
            f"between {figures.clock(trend.from_s)} and {figures.clock(trend.to_s)}"
        )


_MEMORY = Kind("memory_leak", "Memory leak", " MB", MEGABYTE, timeline.SERVER_MEMORY_USE)
_DESCRIPTORS = Kind("descriptor_leak", "Descriptor leak", use=timeline.SERVER_DESCRIPTOR_USE)
_GAUGE = Kind("gauge_growth", "Growing gauge")
_LATENCY = Kind("latency_drift", "Latency drift", " ms", 0.001, is_felt=True)
_FELT = "the time-weighted mean of all requests"


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float]]
    level: str = ""  # Its name in the timeline, if it is there as it stands.
    # What else rose, as a clause after "but", and how much of the series' rise that can account for.
    doubts: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, object] = field(default_factory=dict)

    def doubt(self, trend: "Trend") -> str | None:
        rise = trend.last - trend.first
        return next((why for why, explained in self.doubts.items() if 0 < explained >= rise / 2), None)


def rise_of(points: Sequence[tuple[float, float]]) -> float:
    """From the first ninth to the last."""
    values, part = [value for _, value in points], len(points) // 9 + 1
    return median(values[-part:]) - median(values[:part]) if values else 0.0


def _steady_windows(run: Run, warmup_s: float) -> list[Window]:
    """The longest stretch after warm-up with a steady number of players; empty if it is too short."""
    windows = [window for window in run.timeline.windows if window.start_s >= warmup_s]
    players = [window.levels[timeline.PLAYERS].mean for window in windows]
    longest = _longest_steady(windows, players, by_chance=run.plan.arrivals is not None)
    if run.plan.arrivals:
        # At a steady rate, a server that slows keeps more players waiting. Those are no change of load.
        resting = [each - w.latency.total_s / w.length_s for each, w in zip(players, windows, strict=True)]
        longest = max(longest, _longest_steady(windows, resting, by_chance=True), key=len)
    return longest if len(longest) >= MIN_STEADY_SHARE * len(windows) else []


def _longest_steady(windows: list[Window], players: list[float], by_chance: bool) -> list[Window]:
    """`by_chance` if players stay for random times, so that their number varies as a Poisson count does."""
    longest: list[Window] = []
    for start, level in enumerate(players):
        end, band = start, max(STEADY_BAND * level, by_chance * _CHANCE_SIGMAS * math.sqrt(max(level, 1)))
        while (
            end < len(players)
            and (level > 0 or (by_chance and windows[start].arrivals))
            and abs(players[end] - level) <= band
        ):
            end += 1
        if end - start > len(longest):
            longest = windows[start:end]
    return longest


class GrowthChecks:
    def __init__(self, run: Run, limits: SoakLimits) -> None:
        self._run = run
        self._limits = limits
        warmup_s = (
            min(WARMUP_SHARE * run.duration_s, MAX_WARMUP_S) if limits.warmup_s is None else limits.warmup_s
        )
        self.windows = _steady_windows(run, max(warmup_s, run.plan.warmup_s))

    def memory(self) -> Outcome:
        if self._run.timeline.peak(timeline.SERVER_LIVE) is None:
            return self._check_processes(_MEMORY, "RSS", timeline.SERVER_RSS, self._limits.memory)
        # A JVM's old generation fills with garbage too, so only its collections can show a leak.
        live, used = (
            self._check_processes(_MEMORY, label, name, self._limits.memory)
            for label, name in (
                ("the JVM's memory after collections", timeline.SERVER_LIVE),
                ("the JVM's memory in use", timeline.SERVER_RSS),
            )
        )
        if isinstance(live, list) or live.status != "skipped":
            return live
        if isinstance(used, list) and used[0].evidence["shape"] != "limit":
            return CheckResult(
                "unclear",
                "A longer run would settle it: the JVM's memory in use grew, but its old generation was "
                "collected too rarely to tell a leak from garbage.",
            )
        return used

    def descriptors(self) -> Outcome:
        label = "the number of open descriptors"
        return self._check_processes(
            _DESCRIPTORS, label, timeline.SERVER_DESCRIPTORS, self._limits.descriptors
        )

    def gauges(self) -> Outcome:
        if not self._limits.gauges:
            return CheckResult("skipped", "The scenario names no gauges.")
        series = [self._level(name, timeline.GAUGE + name) for name in self._limits.gauges]
        outcome = self.check(_GAUGE, series, self._limits.gauge)
        missing = [each.label for each in series if self._run.timeline.peak(each.level) is None]
        if missing and not isinstance(outcome, list):
            return CheckResult("skipped", f"The server never reported {', '.join(missing)}.")
        return outcome

    def latency(self) -> Outcome:
        series, lag = [], {"so did the load generator's lag": rise_of(self.means(timeline.GENERATOR_LAG))}
        for percent in (50, 95):
            points = ((window.middle_s, window.latency.percentile(percent)) for window in self.windows)
            measured = [(at_s, value) for at_s, value in points if value is not None]
            series.append(Series(f"p{percent} of all requests", measured, "", lag, {"percentile": percent}))
        for name in self._run.timeline.names(timeline.LOG_MEDIAN):
            logarithms = self.means(timeline.LOG_MEDIAN + name)
            # Early in a run only a timer's short times have ended, which would look like growth.
            timer = self._run.totals.timers.get(name.removeprefix(TIMER)) if name.startswith(TIMER) else None
            from_s = min(timer.max_s, self._run.duration_s / 2) if timer else 0.0
            medians = [(at_s, math.exp(value)) for at_s, value in logarithms if at_s >= from_s]
            series.append(Series(f"p50 of {name}", medians, "", lag, {"percentile": 50}))
        # Slow players send few requests, so they hardly move a percentile. They do most of the waiting.
        felt = [(each.middle_s, felt_s) for each in self.windows if (felt_s := each.latency.weighted_mean_s)]
        series.append(Series(_FELT, felt, "", lag, {"percentile": 99}))
        outcome = self.check(_LATENCY, series, self._limits.latency)
        if not isinstance(outcome, list):
            return outcome
        # That mean is the hardest figure to act on, so it is told only when no other shows the drift.
        return ([each for each in outcome if each.evidence["series"] != _FELT] or outcome)[:MAX_DRIFTS_NAMED]

    def means(self, name: str) -> list[tuple[float, float]]:
        """A level over the judged part of the run."""
        return [(each.middle_s, each.levels[name].mean) for each in self.windows if name in each.levels]

    def _level(self, label: str, name: str, a_player: float = 1.0) -> Series:
        """`a_player` is how much of it one more player may rightly take."""
        more_players = rise_of(self.means(timeline.PLAYERS)) if self._run.plan.arrivals else 0.0
        return Series(
            label, self.means(name), name, {"so did the number of players": more_players * a_player}
        )

    def _check_processes(self, kind: Kind, label: str, name: str, least: Growth) -> Outcome:
        """A sum over processes. One that joins is no leak, and one that leaves must hide none."""
        total, shifts = self._level(label, name, kind.unit_size), dict(self.means(timeline.TURNOVER + name))
        of_total = self.check(kind, [total], least)
        if not shifts:
            return of_total
        points = [(at_s, value - shifts.get(at_s, 0.0)) for at_s, value in total.points]
        own = self.check(
            kind,
            [Series(f"{label}, apart from processes joining or leaving,", points, name, total.doubts)],
            least,
        )
        if isinstance(of_total, list) and not isinstance(own, list):
            return CheckResult("unclear", f"Processes kept joining, and {label} grew only with their number.")
        return own

    def check(self, kind: Kind, series: Sequence[Series], least: Growth) -> Outcome:
        if not self.windows:
            return CheckResult("skipped", "There was no long stretch with steady players after warm-up.")
        if not any(each.points for each in series):
            return CheckResult("skipped", "There were no samples of it after warm-up.")
        # Imported here because scipy is slow to load, and only soaks need it.
        from robots.verdict.trends import fit_trend

        fitted = [(each, trend) for each in series if (trend := fit_trend(each.points, least))]
        if found := self._at_limit(kind, series[0], least) or [
            _finding(kind, each, trend) for each, trend in fitted if _is_lasting(kind, each, trend)
        ]:
            return found
        if not kind.is_felt and (cut := next(filter(self._stops_early, series), None)):
            return CheckResult(
                "skipped", f"The samples of {cut.label} stop at {figures.clock(cut.points[-1][0])}."
            )
        if not fitted:
            return CheckResult("skipped", "There were too few samples after warm-up. Run for longer.")
        for each, trend in fitted:
            if trend.shape not in ("flat", "swinging") and (
                each is fitted[0][0] or trend.low > 0 or trend.shape != "risen"
            ):
                why = each.doubt(trend) or "it is slowing or uneven"
                return CheckResult(
                    "unclear",
                    f"A longer run would settle it: {each.label} went {kind.course(trend)}, but {why}.",
                )
        first, trend = fitted[0]
        if trend.shape == "swinging":
            return CheckResult(
                "ok", f"It rises and comes back down: {first.label} went {kind.course(trend)}."
            )
        limit = f"{kind.figure(least.least(trend.first))}{kind.unit}"
        return CheckResult("ok", f"Within the limit of {limit}: {first.label} went {kind.course(trend)}.")

    def _at_limit(self, kind: Kind, series: Series, least: Growth) -> list[Finding]:
        """Growth that ran into a limit is flat from then on, and may have got there during the warm-up."""
        from robots.verdict.trends import fit_line

        windows = [
            each for each in _steady_windows(self._run, 0) if {kind.use, series.level} <= each.levels.keys()
        ]
        full = [index for index, each in enumerate(windows) if each.levels[kind.use].mean >= AT_LIMIT]
        if not full or not full[0] or full[-1] < len(windows) * 2 // 3:
            return []
        points = [(each.middle_s, each.levels[series.level].mean) for each in windows[: full[0] + 1]]
        trend = fit_line(points)
        if trend.last - trend.first < least.least(trend.first):
            return []
        message = (
            f"{kind.heading}: {series.label} grew {kind.course(trend)}, and ran into the server's limit."
        )
        return [Finding(kind.check, message, _evidence(series, trend) | {"shape": "limit"})]

    def _stops_early(self, series: Series) -> bool:
        start_s, end_s = self.windows[0].start_s, self.windows[-1].end_s
        allowed_s = max(MAX_UNSAMPLED_SHARE * (end_s - start_s), 3 * self._limits.sample_every_s)
        return bool(series.points) and end_s - series.points[-1][0] > allowed_s


def _is_lasting(kind: Kind, series: Series, trend: "Trend") -> bool:
    shapes = ("steady", "late", "step") if kind.is_felt else ("steady", "late")
    if series.doubt(trend) or not (kind.is_felt or trend.shape in shapes):
        return False
    if kind.wanders and trend.shape in LEAST_STRENGTH:
        from robots.verdict.trends import strength

        # A noisy slope can look like a step, which then fits it badly.
        readings = [trend, replace(trend, shape="risen")] if trend.shape == "step" else [trend]
        return any(strength(series.points, each) >= LEAST_STRENGTH[each.shape] for each in readings)
    return trend.shape in shapes


def _finding(kind: Kind, series: Series, trend: "Trend") -> Finding:
    if trend.shape == "step":
        message = (
            f"{kind.heading}: {series.label} stepped up from {kind.figure(trend.first)} to "
            f"{kind.figure(trend.last)}{kind.unit} at about {figures.clock(trend.from_s)}, and stayed there."
        )
    else:
        message = (
            f"{kind.heading}: {series.label} {'ends growing' if trend.shape == 'late' else 'grows'} "
            f"{kind.figure(trend.slope)}{kind.unit}{' an hour' if '/' in kind.unit else '/h'}, "
            f"95% interval {kind.figure(trend.low)} to {kind.figure(trend.high)} ({kind.course(trend)})."
        )
    return Finding(kind.check, message, _evidence(series, trend))


def _evidence(series: Series, trend: "Trend") -> dict[str, object]:
    return {"series": series.label, "level": series.level, **series.evidence, **asdict(trend)}
