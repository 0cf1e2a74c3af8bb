"""Which battles to play next. A round depends only on the plan and on the battles before it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

import numpy as np

from robots.system.chance import SEED_LIMIT, stream
from robots.tuning.calibrate.curve import Curve
from robots.tuning.calibrate.fitting import fit
from robots.tuning.calibrate.placing import level_positions, snap, span
from robots.tuning.calibrate.stairs import SUSPICION, find_stairs
from robots.tuning.calibrate.wins import Played, Wins, tried_range
from robots.tuning.logistic import Array
from robots.tuning.plan import Battle, Plan, Side

PILOT_SHARE, CHECK_SHARE = 0.2, 0.1
PILOT_ROUNDS, CLOSE_ROUNDS = 4, 5
# The check is kept to few places, so that each has enough battles to fail.
CHECKED_LEVELS, CHECKED_CONTEXTS = 5, 2
# Different values in one round. For a smooth knob, each round's fall between those of the others.
GRID_POINTS = 48
# Logits beyond the end levels that are played, since a curve is least sure at the edge of its data.
PILOT_MARGIN, CLOSE_MARGIN = 1.0, 0.4
# Every level is placed from the middle player, whose own error would otherwise be most of theirs.
MIDDLE_WEIGHT = 5.0
# Before this share of the battles, a suspected staircase is only noise.
FIRST_AIM_SHARE = 0.3
# A lopsided game tells less, so a value that nobody matches gets up to this many times the battles.
MAX_LOPSIDED_WEIGHT = 2.5
# With no range given, a round goes no further than double or half of what was tried, where a game may
# not have been run before.
MAX_WIDENING = math.log(2)

Pairing = tuple[float, Side]


@dataclass(frozen=True)
class Schedule:
    """The rounds from one count of battles to another. Any battles after them join the check."""

    start: int
    end: int

    def _rounds(self, start: int, share: float, count: int) -> list[range]:
        size = round((self.end - self.start) * share / count)
        return [range(start + size * done, start + size * (done + 1)) for done in range(count)]

    @property
    def pilot(self) -> list[range]:
        return self._rounds(self.start, PILOT_SHARE, PILOT_ROUNDS)

    @property
    def close(self) -> list[range]:
        return self._rounds(self.pilot[-1].stop, 1 - PILOT_SHARE - CHECK_SHARE, CLOSE_ROUNDS)

    @property
    def check_start(self) -> int:
        return self.close[-1].stop


@dataclass(frozen=True)
class Known:
    """What the battles before a round have shown."""

    tally: Wins
    tried: Array
    # None until a battle has been decisive.
    curve: Curve | None

    @classmethod
    def from_battles(cls, played: Sequence[Played], plan: Plan) -> "Known":
        tally = Wins.of(played, plan)
        return cls(
            tally, tried_range(played, plan), fit(tally, plan, draws=0).best if len(tally.games) else None
        )


class Dealer:
    """Makes battles of pairings. No seed is used twice, and a resumed tune gets the same ones."""

    def __init__(self, plan: Plan, used: Iterable[int]) -> None:
        self._plan, self._used, self._random = plan, set(used), stream(plan.seed, "seeds")

    def battle(self, position: float, side: Side) -> Battle:
        while (seed := self._random.randrange(SEED_LIMIT)) in self._used:
            pass
        self._used.add(seed)
        return Battle(self._plan.knob.value(position), side.player, seed, side.context)


def pilot_round(plan: Plan, numbers: range, known: Known) -> list[Pairing]:
    """All sides alike, evenly over where the levels seem to lie."""
    curve, tried = known.curve, known.tried
    if plan.uses_every_value:
        positions = np.array(plan.knob.every_position())
    else:
        ends = (
            plan.knob.first
            if curve is None
            else _allowed(plan, span(curve, plan, plan.knob.limits, PILOT_MARGIN), tried)
        )
        positions = np.linspace(ends[0], ends[1], min(GRID_POINTS, len(numbers)))
    last = max(len(numbers) - 1, 1)
    return [
        (
            positions[min(done * len(positions) // last, len(positions) - 1)],
            plan.sides[number % len(plan.sides)],
        )
        for done, number in enumerate(numbers)
    ]


def close_round(plan: Plan, numbers: range, known: Known, pilot: Curve) -> list[Pairing]:
    """Evenly over the levels, each played mostly by those whose games there are close."""
    dice, size, curve = stream(plan.seed, "round", numbers.start), len(numbers), known.curve
    assert curve is not None
    if plan.knob.count is None:
        points = min(GRID_POINTS, size)
        shares = (np.arange(points) + dice.random()) / points
        positions = _allowed(plan, _spread(plan, curve, shares, CLOSE_MARGIN), known.tried)
    elif plan.uses_every_value:
        positions = np.array(plan.knob.every_position())
    else:
        # The same values in every round, so that each is measured. The pilot is less sure of the ends.
        shares = np.linspace(0, 1, max(GRID_POINTS, 2 * plan.levels))
        positions = snap(plan, _spread(plan, pilot, shares, 1.5 * CLOSE_MARGIN))
    if (
        plan.knob.may_hide_steps
        and not plan.uses_every_value
        and numbers.start > FIRST_AIM_SHARE * plan.battles
    ):
        positions = _aim_at_steps(plan, known, curve, positions, dice)
    chances = curve.chances(positions)
    # The constant leaves someone to draw where every game is lopsided.
    evenness = 4 * chances * (1 - chances) + 1e-6
    weights = np.minimum(evenness.max(axis=1) ** -0.5, MAX_LOPSIDED_WEIGHT if plan.knob.count else 1)
    if plan.uses_every_value:
        # A value that was added for a top-up must catch up with the others.
        had = (known.tally.positions == positions[:, None]) @ known.tally.games
        weights = np.maximum(weights / weights.sum() * (had.sum() + size) - had, 0)
    places = np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(size) + 0.5) / size)
    return [(positions[place], _draw_side(plan, evenness[place], dice)) for place in places]


def check_round(plan: Plan, size: int, curve: Curve, levels: Array) -> list[Pairing]:
    """At levels from end to end, by whoever is closest there."""
    contexts = cycle(range(len(plan.contexts) or 1))
    pairings = []
    for position in levels[np.unique(np.linspace(0, len(levels) - 1, CHECKED_LEVELS).round().astype(int))]:
        gaps = np.abs(curve.logits(curve.difficulty(position)))
        for _ in range(min(gaps.shape[1], CHECKED_CONTEXTS)):
            context = next(contexts)
            pairings.append((position, plan.sides[gaps[:, context].argmin() * gaps.shape[1] + context]))
    return [pairings[done % len(pairings)] for done in range(size)]


def _aim_at_steps(plan: Plan, known: Known, curve: Curve, positions: Array, dice: Random) -> Array:
    levels = level_positions(curve, plan, known.tried)
    stairs = find_stairs(known.tally, curve, plan, levels) if len(levels) > 1 else None
    # Where values are measured one by one, aiming takes battles from them, so it needs more cause.
    if stairs is None or stairs.evidence < (0 if plan.knob.count else SUSPICION):
        return positions
    among = (stairs.edges[0] < positions) & (positions < stairs.edges[-1])
    return np.where(among, snap(plan, stairs.aim(positions, dice)), positions)


def _draw_side(plan: Plan, evenness: Array, dice: Random) -> Side:
    weights = evenness.reshape(len(plan.players), -1) ** 2
    weights[plan.middle] *= MIDDLE_WEIGHT
    return dice.choices(plan.sides, weights.ravel().tolist())[0]


def _spread(plan: Plan, curve: Curve, shares: Array, margin: float) -> Array:
    """Where the range leaves no margin, its battles go to the end value."""
    low, high = curve.trend(span(curve, plan, plan.knob.limits, 0)) + np.array([-margin, margin])
    return np.asarray(np.clip(curve.position(low + shares * (high - low)), *plan.knob.limits))


def _allowed(plan: Plan, positions: Array, tried: Array) -> Array:
    low, high = min(tried[0], plan.knob.first[0]), max(tried[1], plan.knob.first[1])
    return np.asarray(np.clip(positions, low - MAX_WIDENING, high + MAX_WIDENING))
