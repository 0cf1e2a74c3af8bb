"""Players for the ladder to serve."""

import math
from random import Random
from statistics import fmean

EVEN = tuple(0.25 * index for index in range(20))


def after(ladder, results, player=None, context=None):
    player = player or ladder.new_player()
    for result in results:
        player = ladder.record(player, result, context=context)
    return player


def chances(ladder, games, dice: Random, difficulties=EVEN):
    """The true chance of each game, given as a context and the difficulty at which 65% are won."""
    player, found = ladder.new_player(), []
    for context, skill in games:
        odds = 0.65 / 0.35 * math.exp(skill - difficulties[ladder.level(player, context) - 1])
        found.append(odds / (1 + odds))
        player = ladder.record(player, "win" if dice.random() < found[-1] else "loss", context)
    return found


def error(chances):
    return fmean(abs(chance - 0.65) for chance in chances)
