"""How near `tune` comes to a known truth. Run as: python -m benchmarks.tuning

Exits with 1 when a bar is missed.
"""

import argparse
import math
import sys
from bisect import bisect
from statistics import fmean, pstdev

from robots.tuning import Plan, tune
from tests.tuning.games import STAIRCASE, Game, Rules, kinds, rms

SMOOTH_BAR, DECLARED_BAR, FALSE_ALARM_BAR = 0.10, 0.12, 1 / 20
UNEVEN_EDGES = [1.4, 2.9, 3.6, 4.9, 5.5, 6.9, 7.6, 8.9, 10.1]
UNDECLARED = {
    "0.6 logit at each whole number": (STAIRCASE, (1, 11)),
    "0.4 logit at each whole number": (Rules(lambda value: 0.4 * (round(value) - 9)), (1, 17)),
    "0.6 logit at an odd width": (Rules(lambda value: 0.6 * (math.floor(value * 7.3) - 8)), (0.3, 2)),
    "0.6 logit at uneven widths": (Rules(lambda value: 0.6 * (bisect(UNEVEN_EDGES, value) - 5)), (1, 11)),
    "one cliff of 1.5 logits": (Game("cliff"), None),
}
DECLARED = {
    "staircase, 1..11": (STAIRCASE, {"range": (1, 11), "integer": True}),
    "a count, 0..2000": (
        Rules(lambda value: 0.9 * math.log((value + 1) / 30)),
        {"range": (0, 2000), "integer": True},
    ),
    "three named knobs": (
        Rules(lambda bot: (900 - bot["wait"]) / 400 + 2 * bot["attack"] + 0.7 * bot["depth"] - 4.5),
        {"knobs": {"wait": "900..100", "attack": "0.5..1.5", "depth": [1, 2, 3, 4]}},
    ),
}


def tunes(game, seeds, **settings):
    return [tune(game, Plan(seed=seed, **settings)) for seed in range(seeds)]


def measure_smooth(seeds):
    print(f"Smooth knobs: level error in logits rms, over {seeds} seeds")
    passed = True
    for curve, battles in [("straight", 2_000), ("straight", 10_000), ("bent", 10_000), ("s-shaped", 10_000)]:
        runs = tunes(Game(curve), seeds, battles=battles)
        errors = [rms(Game(curve).errors(tuned)) for tuned in runs]
        alarms = sum(not tuned.passed for tuned in runs)
        figures = f"mean {fmean(errors):.3f}, worst {max(errors):.3f}, {alarms} false alarms"
        print(f"  {curve:9} {battles:6,} battles: {figures}")
        passed &= alarms <= FALSE_ALARM_BAR * seeds and (battles < 10_000 or fmean(errors) <= SMOOTH_BAR)
    return passed


def measure_undeclared(seeds):
    print("Steps that were not declared")
    passed = True
    for name, (game, ends) in UNDECLARED.items():
        found = sum("cliff" in kinds(tuned) for tuned in tunes(game, seeds, range=ends))
        print(f"  {name:32} found in {found} of {seeds}")
        passed &= game is not STAIRCASE or found == seeds
    return passed


def measure_declared(seeds):
    print("Declared steps: error of the difficulties in logits rms, mean and worst")
    passed = True
    for name, (game, settings) in DECLARED.items():
        runs = tunes(game, seeds, **settings)
        among, above = ([measure(game.errors(tuned)) for tuned in runs] for measure in (pstdev, rms))
        print(
            f"  {name:18} among the levels {fmean(among):.3f}, {max(among):.3f}; above level 1 "
            f"{fmean(above):.3f}, {max(above):.3f}; {sum(not tuned.passed for tuned in runs)} false alarms"
        )
        passed &= game is not STAIRCASE or fmean(above) <= DECLARED_BAR
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    count = parser.parse_args().seeds
    met = [measure(count) for measure in (measure_smooth, measure_undeclared, measure_declared)]
    sys.exit(not all(met))
