"""How near `tune` and `audit` come to a known truth. Run as: python -m benchmarks.tuning

Exits with 1 when the mean error of a 10,000-battle tune is over 0.10 logit.
"""

import argparse
import sys
from statistics import fmean

import numpy as np

from robots.tuning import Plan, tune
from robots.tuning.audit.auditing import audit
from tests.tuning.games import Game, rms
from tests.tuning.logs import as_log, simulate

BAR_LOGITS = 0.10
WORLDS = {
    "adaptive rule": {},
    "fixed-step rule": {"rule": "fixed"},
    "players improve": {"learning": 0.008},
    "players drift": {"drift": 0.06},
    "log starts mid-career": {"skip": 60},
}


def measure_tune(seeds):
    print(f"Level error in logits rms, over {seeds} seeds")
    passed = True
    for curve, battles in [("straight", 2_000), ("straight", 10_000), ("bent", 10_000), ("s-shaped", 10_000)]:
        game = Game(curve)
        runs = [tune(game, Plan(battles=battles, seed=seed)) for seed in range(seeds)]
        errors = [rms(game.errors(tuned)) for tuned in runs]
        print(
            f"  {curve:9} {battles:6,} battles: mean {fmean(errors):.3f}, worst {max(errors):.3f}, "
            f"{sum(error > BAR_LOGITS for error in errors)} over {BAR_LOGITS}, "
            f"{sum(not tuned.passed for tuned in runs)} false alarms"
        )
        passed &= battles < 10_000 or fmean(errors) <= BAR_LOGITS
    return passed


def measure_audit():
    print("Mean step from logs of 1,000 players and 80 games each; the truth is 0.250")
    for name, world in WORLDS.items():
        found = audit(as_log(simulate(players=1000, **world)), 0.65)
        rows = [row for row in found.levels if row.step is not None]
        rates = np.array([row.win_rate for row in rows])
        naive = -np.polyfit([row.level for row in rows], np.log(rates / (1 - rates)), 1)[0]
        held = sum(row.low <= 0.25 <= row.high for row in rows)
        print(
            f"  {name:22} {found.mean_step:.3f} ± {found.mean_step_error:.3f}; raw rates {naive:+.3f}; "
            f"{held} of {len(rows)} intervals hold the truth"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    within_bar = measure_tune(parser.parse_args().seeds)
    measure_audit()
    sys.exit(not within_bar)
