"""Five-a-side turn-based battles for each CPU-second, as `sparring-server simulate --mode atb` plays them.

Exits with 1 below the bar.
"""

import argparse
import sys
import time
from statistics import median

from server_stub.atb import default_content
from server_stub.atb.simulation import simulate

BAR_BATTLES_PER_CPU_S = 30
REPEATS = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--battles", type=int, default=100, help=f"in each of {REPEATS} repeats")
    battles = parser.parse_args().battles
    default_content()
    rates, rounds = [], []
    for seed in range(REPEATS):
        started = time.process_time()
        report = simulate(battles, seed)
        rates.append(battles / (time.process_time() - started))
        rounds.append(report["mean_rounds"])
    print(
        f"{median(rates):.1f} battles per CPU-second (from {min(rates):.1f} to {max(rates):.1f}), "
        f"of {median(rounds):.0f} rounds each; the bar is {BAR_BATTLES_PER_CPU_S}"
    )
    return 0 if median(rates) >= BAR_BATTLES_PER_CPU_S else 1


if __name__ == "__main__":
    sys.exit(main())
