"""How often the soak's trend checks are right, on seeded synthetic series whose truth is known.

    python benchmarks/detectors.py [--series 40] [--seed 1]

Each series goes through a real journal and the real checks, warm-up included. Exits with 1 unless at least
95% of the faulty series are caught and at most 2% of the healthy ones raise an alarm.
"""

import argparse
import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.recorder import Recorder
from robots.metrics.timeline import SERVER_DESCRIPTOR_USE, SERVER_DESCRIPTORS, SERVER_MEMORY_USE, SERVER_RSS
from robots.runs.conclusion import conclude
from robots.system.chance import stream
from robots.verdict.soak_spec import SoakSpec

LEAST_CAUGHT = 0.95
MOST_FALSE_ALARMS = 0.02
MB = 2**20
# Lengths of run, each with how many samples it gets.
RUNS = ((40, 40), (300, 300), (1800, 360), (8 * 3600, 480), (72 * 3600, 720))

Curve = Callable[[float], float]  # From the share of the run that has passed.


def noise(rng: random.Random, size: float, memory: float = 0.0) -> Curve:
    """Noise of standard deviation `size`, each value correlated with the one before by `memory`."""
    value = rng.gauss(0, size)

    def curve(_: float) -> float:
        nonlocal value
        value = memory * value + rng.gauss(0, size * math.sqrt(1 - memory**2))
        return value

    return curve


def leak(size: float, start: float = 0.0) -> Curve:
    return lambda x: size * max(x - start, 0) / (1 - start)


def staircase(rng: random.Random, size: float) -> Curve:
    steps, phase = rng.randint(8, 30), rng.random()
    return lambda x: size * math.floor(x * steps + phase) / steps


def sawtooth(rng: random.Random, size: float, fewest: float) -> Curve:
    teeth, phase = rng.uniform(fewest, 30), rng.random()
    return lambda x: size * ((x * teeth + phase) % 1)


def filling(size: float, full_at: float) -> Curve:
    return lambda x: size * min(x / full_at, 1)


def easing(size: float, pace: float) -> Curve:
    return lambda x: size * (1 - math.exp(-x / pace))


def step(size: float, at: float) -> Curve:
    return lambda x: size * (x > at)


def capped(start: float, size: float, full_at: float) -> Curve:
    return lambda x: size * min(max(x - start, 0) / (full_at - start), 1)


def scatter(rng: random.Random, size: float) -> Curve:
    """Skewed, as the lengths of matches are."""
    return lambda _: size * rng.lognormvariate(0, 0.5)


def bump(size: float, at: float, length: float) -> Curve:
    return lambda x: size * (at < x < at + length)


def spikes(rng: random.Random, size: float) -> Curve:
    return lambda _: size * (rng.random() < 0.03)


@dataclass(frozen=True)
class Family:
    """Series around a base of 100 to 200 MB, 100 to 200 descriptors, or 10 to 20 ms."""

    name: str
    check: str
    faulty: bool
    curves: Callable[[random.Random], list[Curve]]
    ramp: bool = False  # Players ramp up over 30 to 100% of the run, and each takes memory.
    limit: bool = False  # The highest value of the first curve is the process's limit.
    timer: bool = False  # The series is that of a timer, with one time in each sample.


def memory(name: str, curves: Callable[[random.Random], list[Curve]], faulty: bool = False) -> Family:
    return Family(name, "memory_leak", faulty, curves)


FAMILIES = (
    memory("flat, 2 MB of white noise", lambda r: [noise(r, 2)]),
    memory("flat, 3 MB of noise, autocorrelation 0.9", lambda r: [noise(r, 3, 0.9)]),
    memory("flat, 3 MB of noise, autocorrelation 0.99", lambda r: [noise(r, 3, 0.99)]),
    memory("sawtooth of 20-100 MB, 2-30 teeth", lambda r: [sawtooth(r, r.uniform(20, 100), 2), noise(r, 1)]),
    memory("100 MB cache, full at 20-75%", lambda r: [filling(100, r.uniform(0.2, 0.75)), noise(r, 1, 0.8)]),
    memory("100 MB cache, easing off", lambda r: [easing(100, r.uniform(0.05, 0.33)), noise(r, 1, 0.8)]),
    memory("cache under a sawtooth", lambda r: [filling(80, r.uniform(0.2, 0.7)), sawtooth(r, 30, 5)]),
    memory("one step of 50 MB", lambda r: [step(50, r.random()), noise(r, 1, 0.8)]),
    memory("spikes of 80 MB", lambda r: [spikes(r, 80), noise(r, 1)]),
    Family("a ramp in players", "memory_leak", False, lambda r: [noise(r, 1, 0.8)], ramp=True),
    Family("descriptors swinging by 8", "descriptor_leak", False, lambda r: [noise(r, 8, 0.8)]),
    Family("latency wandering by 2 ms", "latency_drift", False, lambda r: [noise(r, 2, 0.9), spikes(r, 200)]),
    memory("100 MB cache that fills late", lambda r: [capped(r.uniform(0.5, 0.65), 100, 0.8), noise(r, 1)]),
    memory("100 MB on a logarithm", lambda r: [lambda x: 27 * math.log(1 + 40 * x), noise(r, 0.1)]),
    memory("80 MB for a while", lambda r: [bump(80, r.uniform(0.3, 0.7), 0.2), noise(r, 1, 0.8)]),
    Family(
        "a pool of 200 descriptors", "descriptor_leak", False, lambda r: [filling(200, r.uniform(0.2, 0.7))]
    ),
    Family(
        "latency up 100 ms for a while",
        "latency_drift",
        False,
        lambda r: [bump(100, r.uniform(0.3, 0.7), 0.15)],
    ),
    Family("a timer that scatters", "latency_drift", False, lambda r: [scatter(r, 1000)], timer=True),
    memory("leak of 10-20 MB, 0.3 MB noise", lambda r: [leak(r.uniform(10, 20)), noise(r, 0.3, 0.8)], True),
    memory("leak of 40-200 MB, 2 MB noise", lambda r: [leak(r.uniform(40, 200)), noise(r, 2, 0.9)], True),
    memory("leak of 20-100 MB in steps", lambda r: [staircase(r, r.uniform(20, 100))], True),
    memory("leak of 100 MB under a 30 MB sawtooth", lambda r: [leak(100), sawtooth(r, 30, 5)], True),
    memory("leak of 40 MB after a cache", lambda r: [leak(40), filling(100, r.uniform(0.1, 0.4))], True),
    memory("leak of 50 MB from mid-run", lambda r: [leak(50, r.uniform(0.3, 0.55)), noise(r, 1)], True),
    memory("leak of 50 MB with spikes", lambda r: [leak(50), spikes(r, 80), noise(r, 1)], True),
    Family("30-300 descriptors", "descriptor_leak", True, lambda r: [leak(r.uniform(30, 300)), noise(r, 2)]),
    Family(
        "latency up 20-100 ms",
        "latency_drift",
        True,
        lambda r: [leak(r.uniform(20, 100)), noise(r, 1, 0.8), spikes(r, 200)],
    ),
    memory(
        "leak of 40-200 MB in the last 15-35%",
        lambda r: [leak(r.uniform(40, 200), r.uniform(0.65, 0.85)), noise(r, 1, 0.8)],
        True,
    ),
    memory(
        "late leak after a cache",
        lambda r: [leak(100, r.uniform(0.65, 0.8)), filling(60, 0.35), noise(r, 1)],
        True,
    ),
    Family(
        "memory up to its limit",
        "memory_leak",
        True,
        lambda r: [filling(400, r.uniform(0.1, 0.9)), noise(r, 1)],
        limit=True,
    ),
    Family(
        "descriptors up to their limit",
        "descriptor_leak",
        True,
        lambda r: [filling(900, r.uniform(0.1, 0.9))],
        limit=True,
    ),
    Family(
        "latency steps up 20-500 ms",
        "latency_drift",
        True,
        lambda r: [step(r.uniform(20, 500), r.uniform(0.35, 0.85)), noise(r, 1, 0.8), spikes(r, 200)],
    ),
    Family(
        "a timer up 1-3 s",
        "latency_drift",
        True,
        lambda r: [leak(r.uniform(1000, 3000)), scatter(r, 200)],
        timer=True,
    ),
)


def status_of(family: Family, rng: random.Random) -> str:
    duration_s, samples = rng.choice(RUNS)
    plan = RunPlan(scenario="series", host="", seed=0, users=500, soak=SoakSpec().limits(duration_s))
    journal, recorder = Journal(None, plan), Recorder()
    base, curves = rng.uniform(100, 200), family.curves(rng)
    crowd = filling(500, rng.uniform(0.3, 1) if family.ramp else 1e-9)
    for sample in range(1, samples + 1):
        x = sample / samples
        players, change = round(crowd(x)), sum(curve(x) for curve in curves)
        use = (base + change) / (base + curves[0](1)) if family.limit else 0.2
        if family.check == "memory_leak":
            rss_bytes = (base + change + 0.3 * players * family.ramp) * MB
            journal.server({SERVER_RSS: rss_bytes, SERVER_MEMORY_USE: use})
        elif family.check == "descriptor_leak":
            journal.server({SERVER_DESCRIPTORS: round(base + change), SERVER_DESCRIPTOR_USE: use})
        elif family.timer:
            recorder.timer("match", change / 1000)
            journal.add(recorder.drain())
        else:
            for _ in range(20):
                recorder.request("call", max(base / 10 + change, 0.1) * rng.lognormvariate(0, 0.2) / 1000)
            journal.add(recorder.drain())
        journal.tick(x * duration_s, players=players, online=players)
    return conclude(journal, duration_s).judgement.checks[family.check].status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=40, help="series of each family")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    alarms: dict[bool, list[bool]] = {True: [], False: []}
    for family in FAMILIES:
        statuses = [status_of(family, stream(options.seed, family.name, n)) for n in range(options.series)]
        raised = [status == "found" for status in statuses]
        alarms[family.faulty] += raised
        counts = f"{sum(raised):4} of {len(raised)} found, {statuses.count('unclear'):3} unclear"
        print(f"{'faulty' if family.faulty else 'healthy':8}{family.name:46}{counts}")
    caught, false_alarms = (sum(alarms[faulty]) / len(alarms[faulty]) for faulty in (True, False))
    print(f"Caught {caught:.1%} of {len(alarms[True])} faulty series.")
    print(f"False alarms on {false_alarms:.1%} of {len(alarms[False])} healthy series.")
    return 0 if caught >= LEAST_CAUGHT and false_alarms <= MOST_FALSE_ALARMS else 1


if __name__ == "__main__":
    sys.exit(main())
