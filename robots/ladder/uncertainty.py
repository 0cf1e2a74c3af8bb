"""How sure the ladder is of a player, which sets the size of each step.

It is a Kalman filter on logits. A context is the player's skill plus an offset. Given the skill, contexts
are taken to be independent, so each needs two numbers where the full filter would need a matrix.
The constants were searched for on simulated players; benchmarks/ladder.py judges any change.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from robots.ladder.player import Player, PlayerContext

# The variance that each game adds, because players change.
DRIFT = 0.0009
# The variance of a context's offset before its first game.
OFFSET_VARIANCE = 0.12
# The trend's weight for the latest game.
TREND_RATE = 0.07
# A trend within this many standard deviations of one game is luck. Beyond, it adds variance.
TREND_LUCK = 0.26
# With contexts, the skill and the context each have a trend, so luck has two chances to mislead.
SKILL_TREND_LUCK = 0.29
CONTEXT_TREND_LUCK = 0.4
# A context that is far off has been dragging the others with it, so its surprise adds to their variance too.
SPILL = 3.0


class Gains(NamedTuple):
    """Logits for each net win. A context that was not played gets its coupling times `skill`."""

    played: float
    skill: float


class Uncertainty:
    def __init__(self, target: float, max_variance: float) -> None:
        self._noise = target * (1 - target)
        self.max_variance = max_variance

    def widen(self, player: Player, variance: float) -> Player:
        """The player with a larger variance, because their skill may have changed in every context."""
        before, variance = player.variance, min(variance, self.max_variance)
        if variance <= before:
            return replace(player, variance=variance)
        new_share = (variance - before) / variance
        contexts = []
        for each in player.contexts:
            slack = 1 - each.coupling
            own = each.variance + slack * slack * before * new_share
            coupling = 1 - slack * (1 - new_share)
            contexts.append(
                PlayerContext(each.name, each.position, own, coupling, each.trend, each.losing_streak)
            )
        return replace(player, variance=variance, contexts=tuple(contexts))

    def learn(self, player: Player, net: float) -> tuple[float, float]:
        """The trend and the variance after a game of a player with no contexts. The variance is the gain."""
        trend, surprise = self._follow(player.trend, net, TREND_LUCK)
        variance = min(player.variance + DRIFT + surprise, self.max_variance)
        return trend, variance / (1 + self._noise * variance)

    def learn_in_context(self, player: Player, net: float, skill_net: float) -> tuple[Player, Gains]:
        """After a game in the player's last context. `skill_net` is the part that counts for the skill."""
        skill_trend, surprise = self._follow(player.trend, skill_net, SKILL_TREND_LUCK)
        player = self.widen(player, player.variance + DRIFT + surprise)
        *others, played = player.contexts
        trend, surprise = self._follow(played.trend, net, CONTEXT_TREND_LUCK)
        spill = SPILL * surprise * played.coupling * played.coupling
        if spill:
            others = [replace(each, variance=each.variance + spill) for each in others]
        own = min(played.variance + surprise + spill, self.max_variance)
        played = replace(played, trend=trend, variance=own)
        gains = self.gains(player, played)
        shrink = 1 + self._noise * played.variance
        variance = player.variance * shrink / (1 + self._noise * _total_variance(player, played))
        played = replace(played, variance=played.variance / shrink, coupling=played.coupling / shrink)
        return replace(player, variance=variance, trend=skill_trend, contexts=(*others, played)), gains

    def gains(self, player: Player, played: PlayerContext) -> Gains:
        total = _total_variance(player, played)
        shrink = 1 + self._noise * total
        return Gains(total / shrink, played.coupling * player.variance / shrink)

    def _follow(self, trend: float, net: float, luck: float) -> tuple[float, float]:
        """The new trend, and how far it is beyond luck."""
        trend += TREND_RATE * (net - trend)
        return trend, max(abs(trend) - luck * math.sqrt(self._noise), 0)


def _total_variance(player: Player, context: PlayerContext) -> float:
    return context.coupling * context.coupling * player.variance + context.variance
