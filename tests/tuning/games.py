"""Games whose true curves are known. Each curve gives difficulty in logits for ln(multiplier)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

SKILLS = {"weak": -1.1, "middle": 0.0, "strong": 1.1}
CURVES = {
    "straight": lambda knob: 5 * knob,
    "gentle": lambda knob: 1.3 * knob,
    "steep": lambda knob: 60 * (knob - 0.2),
    "far off": lambda knob: 8 * (knob - 1.6),
    "bent": lambda knob: 4 * (math.exp(1.5 * knob) - 1),
    "s-shaped": lambda knob: 2 * knob + 2 * math.tanh(5 * knob),
    "flat": lambda knob: 0,
    "backwards": lambda knob: -4 * knob,
    "cliff": lambda knob: 4 * knob + 1.5 * (knob > math.log(1.1)),
    "wall": lambda knob: 50 if knob > math.log(1.1) else -50,
    "stairs": lambda knob: 1.2 * math.floor(4 * knob),
    "peaks": lambda knob: 4 * knob - 12 * max(knob - math.log(1.8), 0),
    "dips": lambda knob: 4 * knob - 12 * min(knob - math.log(0.8), 0),
    "levels off": lambda knob: 1.2 * math.tanh(4 * knob),
}


@dataclass(frozen=True)
class Game:
    curve: str
    draws: float = 0.0
    # How much more the strong player feels the knob, and the weak one less.
    fan: float = 1.0

    def logit(self, multiplier, player):
        return SKILLS[player] - {"weak": 1 / self.fan, "middle": 1, "strong": self.fan}[player] * CURVES[
            self.curve
        ](math.log(multiplier))

    def __call__(self, multiplier, player, seed):
        dice = Random(seed)
        if dice.random() < self.draws:
            return "draw"
        return "win" if dice.random() < (1 + math.tanh(self.logit(multiplier, player) / 2)) / 2 else "loss"

    def errors(self, tuned):
        """Logits between each level and where it should be."""
        plan = tuned.plan
        wanted = math.log(plan.target / (1 - plan.target))
        return [
            self.logit(row.multiplier, "middle") - wanted + (row.level - (plan.levels + 1) / 2) * plan.spacing
            for row in tuned.levels
        ]


@dataclass(frozen=True)
class Rules:
    """A game whose `difficulty` is given for the value itself. At 0, the middle player wins 65%."""

    difficulty: Callable
    offsets: dict = field(default_factory=dict)

    def logit(self, value, player, context=None):
        return 0.62 + SKILLS[player] + self.offsets.get(context, 0) - self.difficulty(value)

    def __call__(self, value, player, seed, context=None):
        chance = (1 + math.tanh(self.logit(value, player, context) / 2)) / 2
        return "win" if Random(seed).random() < chance else "loss"

    def errors(self, tuned):
        """Logits between each level's true height above level 1 and the table's."""
        base = self.difficulty(tuned.levels[0].value)
        return [self.difficulty(row.value) - base - row.difficulty for row in tuned.levels]


STAIRCASE = Rules(lambda value: 0.6 * (round(value) - 6))


def kinds(tuned):
    return [finding.kind for finding in tuned.findings]


def watched(game, battles):
    def record(*battle):
        battles.append(battle)
        return game(*battle)

    return record


def rms(values):
    return math.sqrt(sum(value**2 for value in values) / len(values))


play = Game("straight")
