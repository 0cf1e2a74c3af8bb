"""Names the sick gates of a run.

A gate is named only if it is clearly worse than its peers, or was never reached while others were. That fails
the run if the gate by itself also misses a limit. Otherwise it is a warning. A gate is given the benefit of
the doubt for the generator's pauses and drops, and its peers are not.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from robots.metrics import figures
from robots.metrics.gates import ALL, ByPlayer, Faults, GateFigures
from robots.metrics.run import Finding, Run
from robots.metrics.slice import CONNECTION
from robots.verdict import generator, own_drops
from robots.verdict.gate_latency import SLOW_BY_S, SLOW_RATIO, GateLatency
from robots.verdict.gate_limits import GateLimits, is_clearly_over
from robots.verdict.peers import PLAYERS_CHANCE, Measure, Symptom, at, chance_of, worse_than_peers
from robots.verdict.tolerance import DEFAULT_AVAILABILITY, DEFAULT_ERROR_RATE

GateStatus = Literal["same", "unclear", "worse", "sick", "no samples"]

# A player who has waited this long for a first sign of its gate is not just starting.
_UNHEARD_S = 2.0
# Time is counted in these, so that each can hold at most one event.
_MOMENT_NS = 1e6


@dataclass(frozen=True)
class SickGate:
    finding: Finding
    is_failure: bool


def sick_gates(run: Run) -> dict[str, SickGate]:
    """By name, each with the symptom that says most."""
    if len(run.totals.gates) < 2 or not run.reached:
        return {}
    found: dict[str, SickGate] = {}
    for gate, kind, told, is_failure in _Examination(run).symptoms():
        if gate not in found or is_failure > found[gate].is_failure:
            message = f"Gate {gate} ({run.totals.gates[gate].address}) {told.rstrip('.')}."
            found[gate] = SickGate(Finding("sick_gate", message, {"gate": gate, "symptom": kind}), is_failure)
    return {gate: found[gate] for gate in run.totals.gates if gate in found}


def statuses(run: Run) -> dict[str, GateStatus]:
    status: dict[str, GateStatus] = {
        name: "same" if gate.connects else "no samples" for name, gate in run.totals.gates.items()
    }
    status |= dict.fromkeys(_looking_worse(run), "unclear")
    for name, gate in sick_gates(run).items():
        status[name] = "sick" if gate.is_failure else "worse"
    return status


def _looking_worse(run: Run) -> Iterator[str]:
    """Far behind the best gate, whether or not the rules name them."""
    gates = {name: gate for name, gate in run.judged().totals.gates.items() if gate.request_count}
    looks: list[tuple[Callable[[GateFigures], float], float]] = [
        (lambda gate: gate.failure_count / gate.request_count, DEFAULT_ERROR_RATE),
        (lambda gate: 1 - (1 if gate.availability is None else gate.availability), 1 - DEFAULT_AVAILABILITY),
        (lambda gate: gate.latency.percentile(50) or 0.0, SLOW_BY_S),
    ]
    for figure, least in looks:
        best = min(map(figure, gates.values()), default=0.0)
        yield from (
            name for name, gate in gates.items() if figure(gate) > max(SLOW_RATIO * best, best + least)
        )


class _Examination:
    def __init__(self, run: Run) -> None:
        judged = run.judged()
        self._run, self._totals, self._limits = run, judged.totals, GateLimits(judged)
        # Players are counted over the whole run.
        self._whole = run.totals.gates
        self._gates = {name: judged.totals.gates.get(name, GateFigures()) for name in self._whole}
        self._dropped = own_drops.messages(judged.totals)

    def symptoms(self) -> Iterator[Symptom]:
        yield from self._never_reached()
        yield from self._failed_connects()
        # The other figures would be the generator's.
        if not any(generator.overloads(self._run)):
            yield from self._drops()
            yield from self._failures()
            yield from self._blocked()
            yield from GateLatency(self._run, self._limits).symptoms()

    def _never_reached(self) -> Iterator[Symptom]:
        reached = [each for each in self._whole.values() if each.connects]
        others = sum(each.robots for each in reached)
        unheard = sum(max(each.robots - each.connects, 0) for each in reached)
        for name, gate in self._whole.items() if reached else ():
            faults, players = self._gates[name].unreached, figures.counted(gate.robots, "player")
            if gate.connects:
                continue
            if self._sure(faults) > 0:
                yield Symptom(
                    name, "unreached", f"was never reached by its {players}: {faults.message}", True
                )
            elif (
                not (self._run.totals.invalid or gate.failures)
                and gate.played_ns / 1e9 >= _UNHEARD_S * gate.robots
                and chance_of(gate.robots, gate.robots, unheard, others) < PLAYERS_CHANCE / len(self._whole)
            ):
                yield Symptom(name, "unreached", f"never answered its {players}", True)

    def _failed_connects(self) -> Iterator[Symptom]:
        measures = self._over_time(lambda gate: gate.unreached, lambda _: None)
        for name, peers in worse_than_peers(measures).items():
            gate = self._gates[name]
            tries = gate.unreached.count + gate.connects
            told = (
                f"could not be reached in {gate.unreached.count:,} of {tries:,} tries, against "
                f"{peers.amount:,.0f} {at(peers)}: {gate.unreached.message}"
            )
            is_failure = is_clearly_over(measures[name].least, tries, self._limits.connect_error_rate())
            yield Symptom(name, "connects", told, is_failure)

    def _drops(self) -> Iterator[Symptom]:
        measures = self._over_time(lambda gate: gate.drops, lambda gate: gate.player_drops)
        for name, peers in worse_than_peers(measures).items():
            own, robots = measures[name], self._whole[name].robots
            told = (
                f"dropped its {robots:,} players {own.amount:,.0f} times, against "
                f"{figures.counted(round(peers.amount), 'drop')} {at(peers)}"
            )
            is_failure = self._limits.are_too_many_drops(own.least, self._gates[name], robots)
            yield Symptom(name, "drops", told, is_failure)

    def _failures(self) -> Iterator[Symptom]:
        failing = {key for gate in self._gates.values() for key in gate.failures} - {CONNECTION}
        for key in [*sorted(failing), ALL]:
            faults = {name: self._faults_of(gate, key) for name, gate in self._gates.items()}
            measures = {
                name: self._measure(
                    name,
                    each.count,
                    self._sure(each),
                    max(self._tries(self._gates[name], key), each.count),
                    self._whole[name].player_failures.get(key, ByPlayer()),
                )
                for name, each in faults.items()
            }
            for name, peers in worse_than_peers(measures, len(failing) + 1).items():
                own = measures[name]
                told = (
                    f"failed {own.amount:,.0f} {'requests' if key == ALL else f'times on {key}'} "
                    f"({figures.percent(own.rate)}, against {figures.percent(peers.rate)} "
                    f"{at(peers)}): {faults[name].message}"
                )
                is_failure = is_clearly_over(own.least, own.whole, self._limits.error_rate(key))
                yield Symptom(name, "failures", told, is_failure)

    def _faults_of(self, gate: GateFigures, key: str) -> Faults:
        if key != ALL:
            return gate.failures.get(key, Faults())
        faults = Faults()
        for name in sorted(gate.failures, key=lambda name: -gate.failures[name].count):
            if self._limits.counts_among_all(name):
                faults.merge(gate.failures[name])
        return faults

    def _tries(self, gate: GateFigures, key: str) -> float:
        if key == ALL:
            return gate.request_count
        if self._totals.is_request(key):
            return gate.successes.get(key, 0) + gate.failures.get(key, Faults()).count
        # Its successes are not counted by gate.
        return self._totals.attempts(key).count * gate.played_ns / max(self._totals.players.played_ns, 1)

    def _blocked(self) -> Iterator[Symptom]:
        held_up, measures = own_drops.held_up_share(self._totals), {}
        for name, gate in self._gates.items():
            causes = list(filter(self._limits.counts_as_blocked, gate.blocked_ns))
            blocked_ns = sum(gate.blocked_ns[cause] for cause in causes)
            doubted_ns = sum(gate.doubted_ns.get(cause, 0) for cause in causes)
            least_ns = blocked_ns - doubted_ns - held_up * self._totals.players.played_ns
            amount, least, whole = (ns / _MOMENT_NS for ns in (blocked_ns, least_ns, gate.played_ns))
            players = self._whole[name].player_blocked
            measures[name] = Measure(amount, least, whole, self._whole[name].parties, players, gate.blocks)
        for name, peers in worse_than_peers(measures).items():
            own, causes_ns = measures[name], self._gates[name].blocked_ns
            cause = max(causes_ns, key=causes_ns.__getitem__)
            told = (
                f"blocked its players for {figures.percent(min(own.rate, 1))} of their time, "
                f"against {figures.percent(peers.rate)} {at(peers)}, mostly on "
                f"{'a lost connection' if cause == CONNECTION else cause}"
            )
            yield Symptom(name, "blocked", told, 1 - own.least / own.whole < self._limits.availability())

    def _over_time(
        self, faults_of: Callable[[GateFigures], Faults], players_of: Callable[[GateFigures], ByPlayer | None]
    ) -> dict[str, Measure]:
        return {
            name: self._measure(
                name,
                faults_of(gate).count,
                self._sure(faults_of(gate)),
                gate.played_ns / _MOMENT_NS,
                players_of(self._whole[name]),
            )
            for name, gate in self._gates.items()
        }

    def _measure(
        self, name: str, amount: float, least: float, whole: float, players: ByPlayer | None
    ) -> Measure:
        return Measure(amount, least, whole, self._whole[name].parties, players)

    def _sure(self, faults: Faults) -> int:
        return faults.count - faults.doubted - self._dropped
