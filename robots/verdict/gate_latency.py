"""Gates that miss a limit on latency by themselves, or are only slower than their peers."""

import math
from collections.abc import Iterator
from statistics import median_low

from robots.metrics import figures
from robots.metrics.gates import ALL, ByPlayer, GateFigures
from robots.metrics.histogram import Histogram
from robots.metrics.pauses import LONGEST_UNSEEN_S
from robots.metrics.plan import Threshold
from robots.metrics.run import Run
from robots.verdict import generator, own_drops
from robots.verdict.gate_limits import GateLimits, is_clearly_over
from robots.verdict.peers import Measure, Symptom, at, worse_than_peers
from robots.verdict.readings import percent_of

# A slow gate takes this many times as long as its peers, and at least this much longer.
SLOW_RATIO, SLOW_BY_S = 2, 0.01
# Standard errors that go with CLEAR_CHANCE.
_CLEAR_Z = 3.1


class GateLatency:
    def __init__(self, run: Run, limits: GateLimits) -> None:
        self._run, self._limits, judged = run, limits, run.judged().totals
        # Players are counted over the whole run.
        self._whole = run.totals.gates
        self._gates = judged.gates
        self._dropped = own_drops.messages(judged)
        self._unseen = generator.allowance(run).unseen
        self._times = {name: each.times | {ALL: _merged(each)} for name, each in self._gates.items()}

    def symptoms(self) -> Iterator[Symptom]:
        names = sorted({key for gate in self._gates.values() for key in gate.times})
        for key, limit in self._limits.latencies(names):
            for name, peers in self._slower_than(key, limit.limit, len(names)).items():
                if self._misses(self._times[name][key], limit):
                    told = f"missed {limit.text}{_on(key)}: {self._compared(name, peers, key, limit.metric)}"
                    yield Symptom(name, "latency", told, True)
        for key, statistic in ((key, each) for each in ("p50", "p95") for key in (ALL, *names)):
            usual = [_statistic(each[key], statistic) for each in self._times.values() if key in each]
            usual_s = median_low([each for each in usual if each is not None] or [math.inf])
            slow_s = max(SLOW_RATIO * usual_s, usual_s + SLOW_BY_S)
            for name, peers in self._slower_than(key, slow_s, len(names)).items():
                if self._misses(self._times[name][key], Threshold("all", "", statistic, "<", slow_s, "")):
                    compared = self._compared(name, peers, key, statistic)
                    yield Symptom(name, "slow", f"was slower than other gates{_on(key)}: {compared}", False)
        yield from self._long_waits()

    def _long_waits(self) -> Iterator[Symptom]:
        """A gate that freezes for a moment makes each player wait once, which no percentile shows."""
        stall_s, measures = self._run.plan.stall_s, {}
        for name, by_name in self._times.items():
            times, players = by_name[ALL], self._whole[name].player_slowest
            least = times.count_from(stall_s) - self._dropped
            measures[name] = Measure(
                times.count_from(stall_s / 2), least, times.count, self._whole[name].parties, players
            )
        for name, peers in worse_than_peers(measures).items() if "stall" not in self._run.plan.ignore else ():
            told = (
                f"kept {measures[name].least:,.0f} requests waiting for over {figures.clock(stall_s)}: "
                f"{self._compared(name, peers, ALL, 'max')}"
            )
            yield Symptom(name, "slow", told, False)

    def _slower_than(self, key: str, slow_s: float, names: int) -> dict[str, Measure]:
        measures = {}
        for name, by_name in self._times.items():
            times = by_name.get(key, Histogram())
            slow, players = times.count_from(slow_s), self._whole[name].player_times.get(key, ByPlayer())
            measures[name] = Measure(
                slow, slow - self._dropped, times.count, self._whole[name].parties, players
            )
        return worse_than_peers(measures, names + 1)

    def _misses(self, times: Histogram, limit: Threshold) -> bool:
        """Beyond chance, and beyond the pauses that are too short to see."""
        if limit.metric == "mean":
            values, mean_s = times.values(), times.mean_s or 0.0
            error_s = math.sqrt(sum(count * (each - mean_s) ** 2 for each, count in values)) / times.count
            excused_s = self._unseen * LONGEST_UNSEEN_S + self._dropped * own_drops.RESEND_S / times.count
            return mean_s - _CLEAR_Z * error_s - excused_s > limit.limit
        share = 1 - percent_of(limit.metric) / 100
        return any(
            is_clearly_over(times.count_from(least_s) - self._dropped, times.count, allowed)
            for least_s, allowed in (
                (limit.limit + LONGEST_UNSEEN_S, share),
                (limit.limit, share + self._unseen * (1 - share)),
            )
        )

    def _compared(self, name: str, peers: Measure, key: str, statistic: str) -> str:
        own, others = Histogram(), Histogram()
        for each in (name, *peers.gates):
            gate = self._gates[each]
            (own if each == name else others).merge(
                gate.latency if key == ALL else gate.times.get(key, Histogram())
            )
        ours, theirs = (figures.latency(_statistic(times, statistic)) for times in (own, others))
        return f"its {statistic} was {'' if key == ALL else 'about '}{ours}, against {theirs} {at(peers)}"


def _merged(gate: GateFigures) -> Histogram:
    merged = Histogram()
    for times in gate.times.values():
        merged.merge(times)
    return merged


def _statistic(times: Histogram, statistic: str) -> float | None:
    return times.mean_s if statistic == "mean" else times.percentile(percent_of(statistic))


def _on(key: str) -> str:
    return "" if key == ALL else f" on {key}"
