"""Match logs whose truth is known."""

import csv
import math
from datetime import datetime, timedelta
from random import Random

import numpy as np

from robots.ladder import Ladder
from robots.tuning.audit.matchlog import MatchLog

EVEN = [0.25] * 19


def simulate(steps=EVEN, *, players=400, games=80, rule="adaptive", learning=0.0, drift=0.0, skip=0, seed=1):
    """Rows of player, level and result. `skip` games of each career come before the log begins."""
    dice, ladder = Random(seed), Ladder(rule="fixed" if rule == "fixed" else "adaptive")
    difficulties = np.concatenate([[0], np.cumsum(steps)]).tolist()
    rows = []
    for index in range(players):
        skill = math.log(0.65 / 0.35) + dice.uniform(difficulties[2], difficulties[17])
        pace, player = learning * dice.uniform(0, 2), ladder.new_player()
        for game in range(skip + games):
            level = {"none": 10, "random": dice.randint(1, 20)}.get(rule) or ladder.level(player)
            won = dice.random() < 1 / (1 + math.exp(difficulties[level - 1] - skill))
            if game >= skip:
                rows.append((f"p{index:04}", level, "win" if won else "loss"))
            player = ladder.record(player, "win" if won else "loss")
            skill += pace + dice.gauss(0, drift)
    return rows


def simulate_private_decks(*, players=300, games=150, spread=0.5, seed=1):
    """As `simulate`, with a deck. Each player has three that nobody else has, and the ladder learns them."""
    dice, ladder = Random(seed), Ladder()
    rows = []
    for index in range(players):
        skill, player = math.log(0.65 / 0.35) + dice.gauss(sum(EVEN) / 2, 0.7), ladder.new_player()
        decks = [(f"deck {index}.{number}", dice.gauss(0, spread)) for number in range(3)]
        for _ in range(games):
            deck, offset = dice.choice(decks)
            level = ladder.level(player, deck)
            won = dice.random() < 1 / (1 + math.exp(sum(EVEN[: level - 1]) - skill - offset))
            rows.append((f"p{index:04}", level, "win" if won else "loss", deck))
            player = ladder.record(player, "win" if won else "loss", deck)
    return rows


def as_log(rows):
    names, players = np.unique([row[0] for row in rows], return_inverse=True)
    levels, wins = np.array([row[1] for row in rows]), np.array([row[2] == "win" for row in rows])
    return MatchLog(names.tolist(), players, levels, wins, {})


def write_log(path, rows, *contexts):
    start = datetime(2025, 3, 10)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["player", "level", "result", *contexts, "time"])
        writer.writerows([*row, start + timedelta(minutes=17 * at)] for at, row in enumerate(rows))
    return path
