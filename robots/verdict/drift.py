"""The soak checks of what players feel: the gaps, loss and delay of pushes, and each player's bytes."""

from collections.abc import Callable, Iterator
from statistics import fmean

from robots.metrics import push_figures, timeline
from robots.metrics.feel import PUSH, Feel
from robots.metrics.plan import Check, SoakLimits
from robots.metrics.run import CheckResult, Run
from robots.verdict.growth import MAX_DRIFTS_NAMED, GrowthChecks, Kind, Outcome, Series, rise_of

# A share of fewer pushes than this moves in steps that look like a trend, so windows are taken together...
_LEAST_PUSHES_A_POINT = 400
# ...as long as that leaves this many points.
_LEAST_POINTS = 16

_GAP = Kind("gap_drift", "Gap drift", " ms", 0.001, is_felt=True, wanders=True)
_DELAY = Kind("delay_drift", "Delay drift", " ms", 0.001, is_felt=True, wanders=True)
_LOSS = Kind("loss_drift", "Loss drift", "%", 0.01, is_felt=True, wanders=True)
_TRAFFIC = Kind("traffic_drift", "Traffic drift", " KB/s", 1024, wanders=True)


class DriftChecks:
    def __init__(self, run: Run, limits: SoakLimits, growth: GrowthChecks) -> None:
        self._run = run
        self._limits = limits
        self._growth = growth
        self._windows = growth.windows
        self._pushes = run.measured_pushes

    def makers(self) -> dict[Check, Callable[[], Outcome]]:
        """The checks that have something to look at, or that the scenario requires."""
        plans, feels = self._pushes.values(), self._run.totals.feel.values()
        checks: list[tuple[Check, Callable[[], Outcome], bool]] = [
            ("gap_drift", self._gaps, any(p.every_s for p in plans) or any(f.gap.count for f in feels)),
            ("loss_drift", self._loss, any(plan.has_sequence for plan in plans)),
            ("delay_drift", self._delays, any(plan.has_delay for plan in plans)),
            ("traffic_drift", self._traffic, self._run.has_traffic),
        ]
        return {name: make for name, make, applies in checks if applies or name in self._limits.require}

    def _gaps(self) -> Outcome:
        series = list(self._percentiles("gap"))
        # A hitch every few seconds moves no typical second, and players spend much of their time in it.
        series += [
            Series(
                f"the time-weighted mean gap of {PUSH}{name}",
                self._growth.means(push_figures.level(push_figures.WEIGHTED_GAP, name)),
                doubts=self._pauses(),
                evidence={"push": name, "percentile": 99},
            )
            for name in self._pushes
        ]
        return _one_for_each_push(self._growth.check(_GAP, series, self._limits.gap))

    def _delays(self) -> Outcome:
        series = list(self._percentiles("delay"))
        return _one_for_each_push(self._growth.check(_DELAY, series, self._limits.delay))

    def _percentiles(self, series: str) -> Iterator[Series]:
        for name in self._pushes:
            doubts = self._pauses()
            if series == "delay":
                errors_s = self._growth.means(push_figures.level(push_figures.CLOCK_ERROR, name))
                # The clocks may have been off one way at first, and the other way at last.
                doubts["the clocks of the machines may differ by that much"] = 2 * max(
                    (error_s for _, error_s in errors_s), default=0.0
                )
            loss = push_figures.loss(self._run.totals.feel.get(name, Feel())) or 0.0
            for percent in push_figures.PERCENTILES:
                # With a steady loss of 1%, chance decides whether a second's p99 is one beat or two.
                if series == "gap" and 1 / 2 < loss / (1 - percent / 100) < 2:
                    continue
                points = push_figures.percentiles(self._windows, name, series, percent)
                yield Series(
                    f"{series}.p{percent} of {PUSH}{name}",
                    [(at_s, seconds) for at_s, seconds in points if seconds is not None],
                    doubts=doubts,
                    evidence={"push": name, "percentile": percent},
                )

    def _pauses(self) -> dict[str, float]:
        return {"so did the load generator's pauses": rise_of(self._growth.means(timeline.GENERATOR_PAUSE))}

    def _loss(self) -> Outcome:
        series = [
            Series(f"the loss of {PUSH}{name}", self._loss_points(name), evidence={"push": name})
            for name in self._pushes
        ]
        return _one_for_each_push(self._growth.check(_LOSS, series, self._limits.loss))

    def _loss_points(self, name: str) -> list[tuple[float, float]]:
        counts = [(window.middle_s, *push_figures.lost_of(window, name)) for window in self._windows]
        counts = [each for each in counts if each[2] > 0]
        enough = int(sum(expected for _, _, expected in counts) / _LEAST_PUSHES_A_POINT)
        parts, points = min(max(enough, _LEAST_POINTS), len(counts)), []
        for part in range(parts):
            times_s, lost, expected = zip(
                *counts[part * len(counts) // parts : (part + 1) * len(counts) // parts], strict=True
            )
            points.append((fmean(times_s), max(sum(lost), 0) / sum(expected)))
        return points

    def _traffic(self) -> Outcome:
        until_s = max((window.end_s for window in self._run.timeline.traffic_windows), default=0.0)
        windows = [window for window in self._windows if window.played_s and window.end_s <= until_s]
        activity = [(each.middle_s, (each.requests + each.sends) / each.played_s) for each in windows]
        series = []
        for direction in ("received", "sent"):
            points = [
                (each.middle_s, getattr(each, f"{direction}_bytes") / each.played_s) for each in windows
            ]
            # Robots that play faster, as on a server that has warmed up, rightly move more bytes.
            messages = sum(rate for _, rate in activity)
            busier = rise_of(activity) * sum(rate for _, rate in points) / messages if messages else 0.0
            doubts = {"robots also sent more messages": busier}
            series.append(Series(f"what each player {direction}", points, doubts=doubts))
        return self._growth.check(_TRAFFIC, series, self._limits.traffic)


def _one_for_each_push(outcome: Outcome) -> Outcome:
    if isinstance(outcome, CheckResult):
        return outcome
    first = {finding.evidence["push"]: finding for finding in reversed(outcome)}
    return [first[name] for name in sorted(first)][:MAX_DRIFTS_NAMED]
