"""The shipped level table on the real lane engine, with seeds that its tune never used.

With the controller on, each profile must win 65 ± 3% after its first 30 games and settle at a level of
its own. With it off, fresh battles at five levels must fall within 0.25 logit of the table's prediction.
Exits with 1 on a miss.
"""

import argparse
import json
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import server_stub
from robots.ladder import Ladder
from robots.system.chance import SEED_LIMIT, stream
from server_stub.lane.tuning import content_hash, play

TABLE = Path(server_stub.__file__).parent / "content" / "levels.json"
PROFILES = ("weak", "middle", "strong")
PLACING_GAMES, CAREER_GAMES = 30, 200
RATE_TOLERANCE, LOGIT_TOLERANCE = 0.03, 0.25
# Each level is played by a profile whose games there are close enough for 1,000 battles to measure.
FIXED_LEVELS = {1: "weak", 5: "weak", 10: "middle", 15: "strong", 20: "strong"}


def fresh_seeds(count, *labels):
    """A tune's seeds are all below SEED_LIMIT."""
    return stream(1, *labels).sample(range(SEED_LIMIT, 2 * SEED_LIMIT), count)


def career(ladder, profile, index):
    """The level and the result of each game after placing."""
    player, games = ladder.new_player(), []
    for seed in fresh_seeds(CAREER_GAMES, profile, index):
        level = ladder.level(player)
        games.append((level, play(ladder.multiplier(level), profile, seed)))
        player = ladder.record(player, games[-1][1])
    return games[PLACING_GAMES:]


def win_rate(results):
    return results.count("win") / (results.count("win") + results.count("loss"))


def logit(rate):
    return math.log(rate / (1 - rate))


def report(line, holds):
    print(f"{line}   {'ok' if holds else 'MISSED'}", flush=True)
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--careers", type=int, default=5, help="for each profile")
    parser.add_argument("--battles", type=int, default=1000, help="at each fixed level")
    options = parser.parse_args()
    ladder, rows = Ladder.from_file(options.table), json.loads(options.table.read_bytes())["levels"]
    held, settled = [report("The table was tuned on this content", ladder.content_hash == content_hash())], []
    with ProcessPoolExecutor() as pool:
        for profile in PROFILES:
            careers = pool.map(partial(career, ladder, profile), range(options.careers))
            levels, results = zip(*(game for games in careers for game in games), strict=True)
            settled.append(fmean(levels))
            line = f"{profile:7} wins {win_rate(results):.1%} of {len(results)} at level {settled[-1]:.1f}"
            held.append(report(line, abs(win_rate(results) - ladder.target) <= RATE_TOLERANCE))
        held.append(report("They settle over a level apart", all(b - a > 1 for a, b in pairwise(settled))))
        for level, profile in FIXED_LEVELS.items():
            battle = partial(play, ladder.multiplier(level), profile)
            rate = win_rate(list(pool.map(battle, fresh_seeds(options.battles, level), chunksize=20)))
            predicted = rows[level - 1]["win_rates"][profile]
            miss = logit(rate) - logit(predicted)
            line = (
                f"level {level:2} {profile:7} wins {rate:.1%}, predicted {predicted:.1%}: {miss:+.2f} logit"
            )
            held.append(report(line, abs(miss) <= LOGIT_TOLERANCE))
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
