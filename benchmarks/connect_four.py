"""A table for OpenSpiel's connect four, against fresh games. Run as: python -m benchmarks.connect_four

Exits with 1 when a seat at one of five levels is over 0.2 logit from the table.
"""

import argparse
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from examples.tuning.connect_four import SEATS, play
from robots.system.chance import SEED_LIMIT
from robots.tuning import Plan, tune

BAR_LOGITS = 0.2


def logit(chance):
    return math.log(chance / (1 - chance))


def measure(battles, games, seed):
    plan = Plan(range=(2, 1000), integer=True, contexts=tuple(SEATS), battles=battles, seed=seed)
    tuned = tune("examples/tuning/connect_four.py:play", plan)
    print(f"{len(tuned.levels)} levels; offsets {tuned.ladder().contexts}; findings {tuned.findings}")
    # A tune's own seeds are all below the limit.
    misses, first_seed = [], SEED_LIMIT
    with ProcessPoolExecutor() as pool:
        for row in (tuned.levels[round(share * (len(tuned.levels) - 1) / 4)] for share in range(5)):
            for seat, offset in tuned.ladder().contexts.items():
                predicted = {player: logit(rate) + offset for player, rate in row.win_rates.items()}
                # Whom the ladder would send to this level, as nearly as it can.
                player = min(predicted, key=lambda name: abs(predicted[name] - plan.target_logit))
                seeds = range(first_seed, first_seed := first_seed + games)
                results = list(pool.map(partial(play, row.value, player, context=seat), seeds, chunksize=50))
                misses.append(math.log(results.count("win") / results.count("loss")) - predicted[player])
                print(
                    f"  level {row.level:2}, {row.value:3} simulations, {player:6} {seat:6} {misses[-1]:+.2f}"
                )
    print(f"Worst {max(map(abs, misses)):.2f}; rms {math.hypot(*misses) / math.sqrt(len(misses)):.2f}")
    return tuned.passed and max(map(abs, misses)) <= BAR_LOGITS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--battles", type=int, default=10_000)
    parser.add_argument("--games", type=int, default=3_000, help="Fresh games for each level and seat.")
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(not measure(**vars(parser.parse_args())))
