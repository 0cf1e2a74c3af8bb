"""The lane battle against its bars: speed, live battles on one core, balance, and the multiplier's curve.

Exits with 1 if any bar is missed. `balance` and `curve` take minutes.
"""

import argparse
import asyncio
import math
import sys
import time
from collections import Counter
from itertools import pairwise
from statistics import median

import msgspec

from robots.system.chance import derive_seed
from server_stub.lane import start_battle
from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.simulation import PROFILES, simulate
from server_stub.lane.tuning import play

BAR_BATTLES_PER_CPU_S = 25
REPEATS = 5
LIVE_BATTLES = 200
MULTIPLIERS = (0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2, 1.25)


def report(figure, bar, held):
    print(f"{figure}; the bar is {bar}{'' if held else ': MISSED'}", flush=True)
    return held


def speed(options):
    rates, lengths = [], []
    for seed in range(REPEATS):
        started = time.process_time()
        lengths.append(simulate(90, seed)["mean_seconds"])
        rates.append(90 / (time.process_time() - started))
    figure = (
        f"{median(rates):.1f} battles per CPU-second (from {min(rates):.1f} to {max(rates):.1f}), "
        f"of {median(lengths):.0f} s each"
    )
    return report(figure, BAR_BATTLES_PER_CPU_S, median(rates) >= BAR_BATTLES_PER_CPU_S)


async def keep_time(seed, seconds, lateness_s):
    """One battle on the wall clock, with two bots and its pushes encoded, joined somewhere in its course."""
    battle = start_battle({"seed": seed})
    joined_s = seed % 100
    battle.advance(joined_s)
    await asyncio.sleep(0)  # Every battle is wound forward before any clock starts.
    began = time.monotonic() + seed / LIVE_BATTLES - joined_s
    while battle.wake_s is not None and battle.wake_s <= joined_s + seconds:
        await asyncio.sleep(began + battle.wake_s - time.monotonic())
        due_s = battle.wake_s
        msgspec.json.encode(battle.advance(due_s))
        lateness_s.append(time.monotonic() - began - due_s)


def live(options):
    async def run():
        battles = asyncio.gather(
            *(keep_time(seed, options.seconds, lateness_s) for seed in range(LIVE_BATTLES))
        )
        await asyncio.sleep(0)
        started = time.process_time()
        await battles
        return (time.process_time() - started) / options.seconds

    lateness_s = []
    load = asyncio.run(run())
    missed = sum(late_s > 1 / TICKS_PER_SECOND for late_s in lateness_s)
    figure = (
        f"{LIVE_BATTLES} live battles use {load:.0%} of a core; {missed} of {len(lateness_s)} wake-ups "
        f"were a tick late, the worst by {max(lateness_s) * 1000:.0f} ms"
    )
    return report(figure, "no missed tick", not missed)


def meet(first, second, battles):
    """The first side's share of decisive battles, and the share of draws."""
    outcomes = Counter()
    for number in range(battles):
        sides = [{"profile": first}, {"profile": second}]
        battle = start_battle({"seed": derive_seed(number, first, second), "sides": sides})
        battle.advance(math.inf)
        outcomes[battle.result.outcome(0)] += 1
    return outcomes["win"] / (outcomes["win"] + outcomes["loss"]), outcomes["draw"] / battles


def balance(options):
    bars = [(name, name, 0.46, 0.54) for name in PROFILES]
    for better, worse, low, high in [
        ("strong", "middle", 0.65, 0.85),
        ("middle", "weak", 0.65, 0.85),
        ("weak", "random", 0.54, 1.0),
    ]:
        bars += [(better, worse, low, high), (worse, better, 1 - high, 1 - low)]
    held = []
    for first, second, low, high in bars:
        rate, draws = meet(first, second, options.battles)
        figure = f"{first} beats {second} in {rate:.1%}, with {draws:.1%} draws"
        held.append(
            report(figure, f"{low:.0%} to {high:.0%}, draws under 10%", low <= rate <= high and draws < 0.1)
        )
    return all(held)


def curve(options):
    seeds = range(options.battles // 4)
    rates = [
        sum(play(multiplier, "middle", seed) == "win" for seed in seeds) / len(seeds)
        for multiplier in MULTIPLIERS
    ]
    figure = ", ".join(
        f"x{multiplier}: {rate:.1%}" for multiplier, rate in zip(MULTIPLIERS, rates, strict=True)
    )
    # Sampling alone can lift a step by a point or two where the curve is flat.
    smooth = all(-0.02 < earlier - later < 0.3 for earlier, later in pairwise(rates))
    return report(
        f"middle wins {figure}", "a fall with no step over 30 points", smooth and rates[0] > rates[-1]
    )


PARTS = {"speed": speed, "live": live, "balance": balance, "curve": curve}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument(
        "--battles", type=int, default=1000, help="for each pairing; a quarter for each multiplier"
    )
    parser.add_argument("--seconds", type=float, default=20, help="of live play")
    options = parser.parse_args()
    simulate(1, 0)  # Loads the content.
    held = [PARTS[name](options) for name in options.only or PARTS]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
