"""Match logs with decks and seats, whose truth is known."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import accumulate
from random import Random

import numpy as np

from robots.ladder import Ladder
from robots.tuning.audit.contexts import ContextColumn
from tests.tuning.logs import as_log

STEP, TARGET = 0.25, 0.65
AT_TARGET = math.log(TARGET / (1 - TARGET))
# Connect four: 75% when moving first, and 59% when second.
SEATS = {"first": 0.367, "second": -0.367}
DECKS = {"rush": 0.39, "midrange": 0.0, "control": -0.39}


@dataclass(frozen=True)
class Column:
    # The logits that each context adds to the player's chance.
    offsets: dict
    # "random", "favourite" (strong players mostly take the first), "fixed" (they always do),
    # "loser" (takes the first) or "own" (each player has four, and the first are the most popular).
    choice: str = "random"
    # The standard deviation of each player's own offsets around those.
    personal: float = 0.0

    def hand(self, dice, standing):
        """The contexts that a player takes from. `standing` is 0 for the weakest and 1 for the strongest."""
        names = list(self.offsets)
        favourite = names[min(int((1 - standing) * len(names)), len(names) - 1)]
        if self.choice == "own":
            popularity = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
            return dice.choices(names, cum_weights=popularity, k=4)
        return {"favourite": names + [favourite] * 3 * len(names), "fixed": [favourite]}.get(
            self.choice, names
        )

    def pick(self, dice, hand, won_last):
        return hand[won_last] if self.choice == "loser" else dice.choice(hand)


class Ignoring:
    def __init__(self):
        self._ladder = Ladder()
        self._player = self._ladder.new_player()

    def level(self, contexts):
        return self._ladder.level(self._player)

    def record(self, contexts, level, won):
        self._player = self._ladder.record(self._player, "win" if won else "loss")


@dataclass
class Compensating:
    """Learns a skill and an offset for each context, from the offsets that it is `told`."""

    told: dict
    means: dict = field(default_factory=dict)
    variances: dict = field(default_factory=lambda: defaultdict(lambda: 0.15, skill=1.4))

    def _strength(self, contexts):
        return sum(self.means.setdefault(key, self.told.get(key, 0)) for key in ("skill", *contexts))

    def level(self, contexts):
        return min(max(round(10 + self._strength(contexts) / STEP), 1), 20)

    def record(self, contexts, level, won):
        chance = 1 / (1 + math.exp(STEP * (level - 10) - self._strength(contexts) - AT_TARGET))
        keys, noise = ("skill", *contexts), chance * (1 - chance)
        damping = 1 + noise * sum(self.variances[key] for key in keys)
        for key in keys:
            gain = self.variances[key] / damping
            self.means[key] += gain * (won - chance)
            self.variances[key] *= 1 - gain * noise
        self.variances["skill"] += 0.001


def simulate_contexts(columns, *, ladder="ignores", players=300, games=60, seed=1):
    """Rows of player, level, result and each column's context. A ladder "ignores", "learns" or is "told"."""
    dice, rows = Random(seed), []
    truth = {(at, name): offset for at, each in enumerate(columns) for name, offset in each.offsets.items()}
    for index in range(players):
        standing, won = dice.random(), False
        skill = AT_TARGET + STEP * (3 + 15 * standing)
        hands = [column.hand(dice, standing) for column in columns]
        own = {
            (at, name): dice.gauss(0, columns[at].personal) for at, hand in enumerate(hands) for name in hand
        }
        rule = Ignoring() if ladder == "ignores" else Compensating(truth if ladder == "told" else {})
        for _ in range(games):
            names = [column.pick(dice, hand, won) for column, hand in zip(columns, hands, strict=True)]
            keys = list(enumerate(names))
            level = rule.level(keys)
            edge = skill + sum(truth[key] + own[key] for key in keys) - STEP * level
            won = dice.random() < 1 / (1 + math.exp(-edge))
            rule.record(keys, level, won)
            rows.append((f"p{index:04}", level, "win" if won else "loss", *names))
    return rows


def as_context_log(rows, *headings):
    columns = []
    for place, heading in enumerate(headings, 3):
        names, codes = np.unique(["", *(row[place] for row in rows)], return_inverse=True)
        columns.append(ContextColumn(heading, names.tolist(), codes[1:]))
    return replace(as_log(rows), contexts=columns)


def many_decks(count, spread):
    dice = Random(0)
    return {f"deck {number}": dice.gauss(0, spread) for number in range(count)}
