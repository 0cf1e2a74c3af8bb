"""Which gates are clearly worse than the others, by one measure.

A gate's rate must be twice that of its peers, and chance must hardly explain it. Events alone cannot show
that: one bad account fails again and again, and has to play on some gate. So the gate's players, each counted
once, must be worse off too. Every test is harder the more gates and names are tried.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from robots.metrics.gates import ByPlayer
from robots.verdict.intervals import CLEAR_CHANCE, LEAST_HITS

_LEAST_RATIO = 2
# Where the events are clear and nearly all of a gate's players suffer. Four beside four are just enough.
PLAYERS_CHANCE, _NEARLY_ALL = 0.03, 0.75
# In steps of a player's figure, which makes about a fifth. Healthy players differ that much by chance.
_NEARLY_AS_BAD = 2
_NEGLIGIBLE = 1e-9
_PEERS_NAMED = 2


@dataclass(frozen=True)
class Measure:
    """`amount` out of `whole`, such as failures out of requests."""

    amount: float
    # The least that it can be, given the generator's own faults.
    least: float
    whole: float
    parties: int
    # None where no account can be the cause.
    players: ByPlayer | None
    # How many separate events made the amount, if that is not the amount itself.
    events: int | None = None
    # Whose figures these are, if they are the peers'.
    gates: tuple[str, ...] = ()

    @property
    def rate(self) -> float:
        return self.amount / self.whole if self.whole else 0.0


class Symptom(NamedTuple):
    gate: str
    kind: str
    # It completes "Gate NAME (ADDRESS) ...".
    told: str
    is_failure: bool


def worse_than_peers(measures: Mapping[str, Measure], names: int = 1) -> dict[str, Measure]:
    """Those gates, each with the sum of its peers. `names` is how many such measures are tried."""
    measures = {gate: each for gate, each in measures.items() if each.whole}
    order = sorted(measures, key=lambda gate: -measures[gate].least / measures[gate].whole)
    count, peers = len(order), None
    # Sick gates must not excuse each other, so the worst few are held against the rest together.
    for worst in range(count - 1, 0, -1):
        peers = _sum([measures[order[worst]], *filter(None, [peers])])
        if not _is_worse(measures[order[worst - 1]], peers, count, names):
            continue
        found = [gate for gate in order[:worst] if _is_worse(measures[gate], peers, count, names)]
        if _is_worse(_sum(map(measures.__getitem__, found)), peers, math.comb(count, len(found)), names):
            # One that is as bad as a named gate, with as many players, is not left to look healthy.
            fewest = measures[order[worst - 1]].parties
            found = [gate for gate in order[:worst] if gate in found or measures[gate].parties >= fewest]
            return dict.fromkeys(found, replace(peers, gates=tuple(sorted(order[worst:]))))
    return {}


def at(peers: Measure) -> str:
    """Completes "against 2% ..."."""
    names = peers.gates
    return f"at {' and '.join(names)}" if len(names) <= _PEERS_NAMED else f"at {len(names)} other gates"


def chance_of(hits: int, tries: int, other_hits: int, other_tries: int) -> float:
    """That so many of all hits fall among these tries, if all tries are alike: Fisher's exact test."""
    tries, other_tries = max(tries, hits), max(other_tries, other_hits)
    if hits * other_tries <= other_hits * tries:
        return 1.0
    every = _log_ways(tries + other_tries, hits + other_hits)
    chance = 0.0
    for more in range(min(tries - hits, other_hits) + 1):
        term = math.exp(_log_ways(tries, hits + more) + _log_ways(other_tries, other_hits - more) - every)
        chance += term
        if term <= chance * _NEGLIGIBLE:
            break
    return chance


def _is_worse(own: Measure, peers: Measure, choices: int, names: int) -> bool:
    if own.least <= 0 or own.least / own.whole < _LEAST_RATIO * peers.rate:
        return False
    clear = CLEAR_CHANCE / choices / names
    events = int(own.least) if own.events is None else int(own.events * own.least / own.amount)
    are_events_clear = events >= LEAST_HITS and (
        chance_of(events, round(own.whole), _events(peers), round(peers.whole)) <= clear
    )
    if own.players is None or peers.players is None:
        return are_events_clear
    # Players' figures include the warm-up, so they decide alone only if the judged events are as many.
    may_decide = own.events is not None or events >= own.parties / 2
    for cut, players in _cuts(own.players):
        bar = clear * may_decide
        if are_events_clear:
            bar = (PLAYERS_CHANCE if players >= _NEARLY_ALL * own.parties else CLEAR_CHANCE) / choices
        as_bad = peers.players.count_from(cut - _NEARLY_AS_BAD)
        if players > 1 and chance_of(players, own.parties, as_bad, peers.parties) < bar:
            return True
    return False


def _cuts(players: ByPlayer) -> list[tuple[int, int]]:
    """The least of their values and the middle one, each with how many players have at least that."""
    counts = [(step, players.count_from(step)) for step in sorted(players.steps)]
    return counts[:1] + [each for each in counts if each[1] >= counts[0][1] / 2][-1:]


def _events(measure: Measure) -> int:
    return round(measure.amount) if measure.events is None else measure.events


def _sum(measures: Iterable[Measure]) -> Measure:
    parts, players = list(measures), ByPlayer()
    for part in parts:
        players.merge(part.players or ByPlayer())
    return Measure(
        sum(part.amount for part in parts),
        sum(part.least for part in parts),
        sum(part.whole for part in parts),
        sum(part.parties for part in parts),
        None if parts[0].players is None else players,
        None if parts[0].events is None else sum(map(_events, parts)),
    )


def _log_ways(of: int, take: int) -> float:
    return math.lgamma(of + 1) - math.lgamma(take + 1) - math.lgamma(of - take + 1)
