"""How well each rule holds simulated players at a 65% chance of winning their next game.

Players are logistic, and every rule meets the same players. The parts are even steps of 0.25 logit, several
decks for each player, a deck beyond the top level, and uneven tables. Exits with 1 when the first column
misses a bar.
"""

import argparse
import math
import sys
from itertools import accumulate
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


def drawn(dice, sd, count):
    return [dice.gauss(0, sd) for _ in range(count)]


def rotating(game):
    """Three decks, switched every other game."""
    return game // 2 % 3


# Each case has its decks' logits, the deck of a game, and the bar on the error.
DECKS = {
    "3 decks alike": (lambda dice: [0, 0, 0], rotating, 0.058),
    "3 decks at -0.39, 0, +0.39": (lambda dice: dice.sample([-0.39, 0, 0.39], 3), rotating, 0.066),
    "3 decks with sd 0.39": (lambda dice: drawn(dice, 0.39, 3), rotating, 0.066),
    "3 decks at -0.8, 0, +0.8": (lambda dice: dice.sample([-0.8, 0, 0.8], 3), rotating, 0.090),
    "3 decks with sd 0.8": (lambda dice: drawn(dice, 0.8, 3), rotating, 0.090),
    "1 deck": (lambda dice: [0], lambda game: 0, 0.052),
    "a new deck every 5, alike": (lambda dice: [0] * 40, lambda game: game // 5, 0.054),
    "a new deck every 5, sd 0.39": (lambda dice: drawn(dice, 0.39, 40), lambda game: game // 5, 0.086),
}
# Each has its steps in logits, and the bar on the error.
TABLES = {
    "3 presets 1.2 apart": ([1.2] * 2, 0.097),
    "11 values 0.6 apart": ([0.6] * 10, 0.063),
    "steps of 0.05, then 0.6": ([0.05] * 10 + [0.6] * 9, 0.061),
    "20 levels that are 9 bots": ([0, 0.6, 0, 0.6, 0, 0, 0.6] * 2 + [0, 0.6, 0, 0.6, 0], 0.063),
    "5 equal, then a jump of 1": ([0, 0, 0, 0, 1], 0.081),
    "the same amid steps of 0.25": ([0.25] * 7 + [0, 0, 0, 0, 1] + [0.25] * 7, 0.06),
}
PINNED_BARS = {"beside a deck above 20: error": (0, 0.08)}
WIN_RATE_BAR = (0.643, 0.657)
# Wider, since players near the ends of a short table lose part of their steps there.
TABLE_WIN_RATE_BAR = (0.635, 0.665)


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


def chance_against(difficulty, skill):
    """A skill is the difficulty at which the player wins at the target rate."""
    return 1 / (1 + math.exp(difficulty - skill - TARGET_LOGIT))


def least_error(difficulties, skill):
    """The error of one who knows the skill, and mixes the two nearest levels to win at the target rate."""
    misses = [chance_against(difficulty, skill) - TARGET for difficulty in difficulties]
    over, under = min(miss for miss in misses if miss >= 0), -max(miss for miss in misses if miss < 0)
    return 2 * over * under / (over + under)


def settled(ladder, difficulties, careers, dice):
    """The error and the mean win chance over games 31-200. A career is each game's skill and context."""
    chances = []
    for games in careers:
        player = ladder.new_player()
        for game, (skill, context) in enumerate(games):
            chance = chance_against(difficulties[ladder.level(player, context) - 1], skill)
            player = ladder.record(player, "win" if dice.random() < chance else "loss", context)
            chances += [chance] * (game >= 30)
    return summary(chances)


def measure_decks(named, players, seed):
    def careers(dice, logits, deck_of):
        for _ in range(players):
            skill, offsets = dice.uniform(2, 17) * SPACING, logits(dice)
            decks = map(deck_of, range(GAMES))
            yield [(skill + offsets[deck], f"deck:{deck}" if named else None) for deck in decks]

    difficulties, figures = [index * SPACING for index in range(LEVELS)], {}
    for name, (logits, deck_of, _) in DECKS.items():
        dice = Random(seed)
        found = settled(Ladder(), difficulties, careers(dice, logits, deck_of), dice)
        figures |= {f"{name}: {row}": figure for row, figure in found.items()}
    return figures


def measure_tables(known, players, seed):
    """Skills are spread evenly over all that the table can serve."""
    figures = {}
    for name, (steps, _) in TABLES.items():
        difficulties, dice = (0, *accumulate(steps)), Random(seed)
        ladder = Ladder(len(difficulties), difficulties=difficulties if known else ())
        careers = ([(dice.uniform(0, difficulties[-1]), None)] * GAMES for _ in range(players))
        found = settled(ladder, difficulties, careers, dice)
        skills = ((index + 0.5) / 1000 * difficulties[-1] for index in range(1000))
        found["least error"] = fmean(least_error(difficulties, skill) for skill in skills)
        figures |= {f"{name}: {row}": figure for row, figure in found.items()}
    return figures


def measure_pinned(named, players, seed):
    """Every other game is with a deck too strong for level 20. The figures are for the other deck."""
    ladder, dice, chances = Ladder(), Random(seed), []
    for _ in range(players):
        player, ideal_levels = ladder.new_player(), {"usual": dice.uniform(5, 16), "strong": 26}
        for game, deck in enumerate(["usual", "strong"] * (GAMES // 2)):
            context = deck if named else None
            chance = win_chance(ideal_levels[deck], ladder.level(player, context))
            player = ladder.record(player, "win" if dice.random() < chance else "loss", context)
            chances += [chance] * (game >= 30 and deck == "usual")
    return {f"beside a deck above 20: {row}": figure for row, figure in summary(chances).items()}


def summary(chances):
    return {"error": fmean(abs(chance - TARGET) for chance in chances), "win rate": fmean(chances)}


def bars_of(cases, win_rate):
    errors = {f"{name}: error": (0, case[-1]) for name, case in cases.items()}
    return errors | {f"{name}: win rate": win_rate for name in cases}


PARTS = {
    "even": (measure, {"adaptive": Ladder(), "fixed step": Ladder(rule="fixed"), "Elo, K=32": Elo()}, BARS),
    "decks": (measure_decks, {"contexts": True, "ignored": False}, bars_of(DECKS, WIN_RATE_BAR)),
    "pinned": (measure_pinned, {"contexts": True, "ignored": False}, PINNED_BARS),
    "uneven": (measure_tables, {"difficulty": True, "ignored": False}, bars_of(TABLES, TABLE_WIN_RATE_BAR)),
}


def report(figures, bars):
    """Print a column for each rule, and say whether the first misses a bar."""
    print(f"{'':42}{''.join(f'{name:>12}' for name in figures)}")
    missed = False
    for row, own in next(iter(figures.values())).items():
        verdict = ""
        if row in bars:
            low, high = bars[row]
            missed |= not low <= own <= high
            verdict = f"   {'ok' if low <= own <= high else 'MISSED'} ({low:g} to {high:g})"
        print(
            f"{row:42}{''.join(f'{column[row]:12.3g}' for column in figures.values())}{verdict}", flush=True
        )
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    missed = False
    for part in [options.only] if options.only else PARTS:
        measured, rules, bars = PARTS[part]
        missed |= report(
            {name: measured(rule, options.players, options.seed) for name, rule in rules.items()}, bars
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
