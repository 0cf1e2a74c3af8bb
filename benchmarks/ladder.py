"""How well each rule holds simulated players at a 65% chance of winning their next game.

Players are logistic, levels are 0.25 logit apart, and every rule meets the same players and dice.
Exits with 1 when the default rule misses a bar.
"""

import argparse
import math
import sys
from random import Random
from statistics import fmean, median

from robots.ladder import Ladder

TARGET, SPACING, LEVELS, GAMES = 0.65, 0.25, 20, 200
TARGET_LOGIT = math.log(TARGET / (1 - TARGET))
JUMP_LEVELS = 1.2 / SPACING
# A player has recovered at the first game whose win chance is this near the target.
RECOVERED = 0.10
BARS = {
    "win rate 31-200": (0.645, 0.655),
    "error 1-10": (0, 0.145),
    "error 11-30": (0, 0.088),
    "error 31-200": (0, 0.052),
    "games to recover from a jump": (0, 25),
    "games to recover from above 20": (0, 8),
}


class Elo:
    """Rates the player against frozen bots, and picks the level nearest to the target."""

    STEP_LOGITS = 32 * math.log(10) / 400

    def new_player(self):
        return 10.49

    def level(self, rating):
        return min(max(round(rating), 1), LEVELS)

    def record(self, rating, result):
        expected = win_chance(rating, self.level(rating))
        return rating + self.STEP_LOGITS * ((result == "win") - expected) / SPACING


def win_chance(ideal_level, level):
    return 1 / (1 + math.exp(SPACING * (level - ideal_level) - TARGET_LOGIT))


def career(rule, ideal_levels, dice):
    """The true win chance and the outcome of each game."""
    player, games = rule.new_player(), []
    for ideal in ideal_levels:
        chance = win_chance(ideal, rule.level(player))
        won = dice.random() < chance
        games.append((chance, won))
        player = rule.record(player, "win" if won else "loss")
    return games


def recovery(games):
    near = (count for count, (chance, _) in enumerate(games) if abs(chance - TARGET) < RECOVERED)
    return next(near, len(games))


def measure(rule, players, seed):
    dice = Random(seed)
    steady = [career(rule, [dice.uniform(3, 18)] * GAMES, dice) for _ in range(players)]
    jumps, returns, prodigies, learners = [], [], [], []
    for index in range(players):
        low = dice.uniform(3, 18 - JUMP_LEVELS)
        before, after = (low, low + JUMP_LEVELS) if index % 2 else (low + JUMP_LEVELS, low)
        jumps.append(recovery(career(rule, [before] * 100 + [after] * 100, dice)[100:]))
        returns.append(recovery(career(rule, [26] * 50 + [15] * 100, dice)[50:]))
        prodigies.append(recovery(career(rule, [19] * 100, dice)))
        learners += career(rule, [low + 0.025 * game for game in range(GAMES)], dice)[30:]

    def error(first, last):
        return fmean(abs(chance - TARGET) for games in steady for chance, _ in games[first - 1 : last])

    return {
        "win rate 31-200": fmean(won for games in steady for _, won in games[30:]),
        "error 1-10": error(1, 10),
        "error 11-30": error(11, 30),
        "error 31-200": error(31, 200),
        "games to recover from a jump": median(jumps),
        "games to recover from above 20": median(returns),
        "games to place a level-19 newcomer": median(prodigies),
        "win rate, gaining 5 levels in 200": fmean(won for _, won in learners),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rules = {"adaptive": Ladder(), "fixed step": Ladder(rule="fixed"), "Elo, K=32": Elo()}
    figures = {name: measure(rule, options.players, options.seed) for name, rule in rules.items()}
    print(f"{'':36}{''.join(f'{name:>12}' for name in rules)}")
    missed = False
    for row, own in figures["adaptive"].items():
        verdict = ""
        if row in BARS:
            low, high = BARS[row]
            missed |= not low <= own <= high
            verdict = f"   {'ok' if low <= own <= high else 'MISSED'} ({low:g} to {high:g})"
        print(f"{row:36}{''.join(f'{figures[name][row]:12.3g}' for name in rules)}{verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
