"""How often soak checks and comparisons are right about pushes and bytes, on seeded runs of known truth.

    python benchmarks/push_detectors.py [--runs 40] [--seed 1]

Each run goes through a real journal and the real checks. A second's pushes share its jitter, loss comes in
bursts, and bytes come in phases. Exits with 1 unless, for soaks and for comparisons each, at least 95% of the
faulty runs are caught and at most 2% of the healthy ones raise any alarm.
"""

import argparse
import math
import random
import sys
from dataclasses import dataclass, replace

import numpy as np

from robots.metrics.feel import Feel
from robots.metrics.histogram import Histogram
from robots.metrics.journal import Journal
from robots.metrics.plan import PushPlan, RunPlan
from robots.metrics.players import PlayerTime
from robots.metrics.run import Run
from robots.metrics.slice import Slice
from robots.metrics.traffic import Flow, Traffic
from robots.system.chance import stream
from robots.verdict.compare import compare
from robots.verdict.judge import judge
from robots.verdict.soak_spec import SoakSpec

LEAST_CAUGHT = 0.95
MOST_FALSE_ALARMS = 0.02
# Lengths of run, each with how many samples it gets.
SOAKS = ((60, 60), (300, 300), (1800, 360), (8 * 3600, 480))
COMPARED = ((30, 30), (60, 60), (300, 300))
PLAYERS = (4, 16, 200)
EVERY_S = 0.05
TIMES_A_SAMPLE = 100


@dataclass(frozen=True)
class Server:
    jitter_s: float = 0.002
    # The share of seconds with a hitch of 0.1 to 0.5 s; and with a burst in which 10 to 60% is lost.
    hitches: float = 0.0
    bursts: float = 0.0
    loss: float = 0.0
    # How far loss and delay wander, as the deviation of a logarithm that changes over some ten samples.
    wander: float = 0.0
    # How much more a player gets in the busy half of a match.
    phases: float = 0.0
    beat_s: float = EVERY_S
    delay_s: float = 0.02
    push_bytes: float = 200


HEALTHY = {
    "clean": Server(),
    "0.2% loss": Server(loss=0.002),
    "2% loss": Server(loss=0.02),
    "5% loss, wandering": Server(loss=0.05, wander=0.2),
    "1% loss, wandering widely": Server(loss=0.01, wander=0.5),
    "bursts of loss": Server(loss=0.002, bursts=0.05),
    "hitches": Server(hitches=0.05),
    "much jitter": Server(jitter_s=0.015, wander=0.2),
    "bytes in phases": Server(phases=1),
}
# What changes from a server with 0.5% loss, and the figure that must show it.
BASE = Server(loss=0.005, hitches=0.02, wander=0.1, phases=0.2)
FAULTY = {
    "loss up to 5%": ({"loss": 0.05}, "loss"),
    "the beat slows to 80 ms": ({"beat_s": 0.08}, "gap"),
    "jitter up to 40 ms": ({"jitter_s": 0.04}, "gap"),
    "delay up to 50 ms": ({"delay_s": 0.05}, "delay"),
    "pushes twice as big": ({"push_bytes": 400}, "traffic"),
}


def play(server: Server, ends_as: Server, shape: tuple[int, int, int], rng: random.Random, soak: bool) -> Run:
    duration_s, samples, players = shape
    limits = SoakSpec().limits(duration_s) if soak else None
    pushes = {"snapshot": PushPlan(EVERY_S, has_sequence=True, has_delay=True)}
    journal = Journal(None, RunPlan(scenario="s", host="", seed=0, users=players, pushes=pushes, soak=limits))
    draw, played_s = np.random.default_rng(rng.getrandbits(64)), players * duration_s / samples
    mood, matches, phase = rng.gauss(0, 1), rng.uniform(3, 12), rng.random()
    for sample in range(1, samples + 1):
        x = sample / samples
        now = Server(**{key: was + x * (vars(ends_as)[key] - was) for key, was in vars(server).items()})
        mood = 0.9 * mood + rng.gauss(0, math.sqrt(1 - 0.9**2))
        weather, due = math.exp(now.wander * mood), round(played_s / now.beat_s)
        is_burst = rng.random() < now.bursts
        loss = rng.uniform(0.1, 0.6) if is_burst else min(now.loss * weather, 0.5)
        lost, count = int(draw.binomial(due, loss)), min(due, TIMES_A_SAMPLE)
        jitter_s = now.jitter_s * rng.lognormvariate(0, 0.3)
        gaps = abs(now.beat_s * draw.geometric(1 - loss, count) + draw.normal(0, jitter_s, count))
        delays = now.delay_s * weather + draw.exponential(jitter_s, count)
        if rng.random() < now.hitches:
            hitch_s = rng.uniform(0.1, 0.5)
            gaps[: count // 20] += hitch_s
            delays[: round(count * hitch_s)] += hitch_s / 2
        size = now.push_bytes * (1 + now.phases * ((x * matches + phase) % 1 > 0.5)) * rng.gauss(1, 0.05)
        feel = Feel(due - lost, lost, gap=Histogram.of(gaps.tolist()), delay=Histogram.of(delays.tolist()))
        inputs = round(played_s / EVERY_S)
        journal.add(
            Slice(
                sends={"input": inputs},
                pushes={"snapshot": due - lost},
                feel={"snapshot": feel},
                traffic=Traffic(Flow(20 * inputs), Flow(round(size * (due - lost)))),
                players=PlayerTime(played_ns=round(played_s * 1e9)),
            )
        )
        journal.tick(x * duration_s, players=players, online=players)
    journal.run.finished = True
    return journal.run


def alarms(kind: str, before: Server, after: Server, rng: random.Random) -> str:
    """The names of all that was found, when a server turns into another."""
    shape = (*rng.choice(SOAKS if kind == "soak" else COMPARED), rng.choice(PLAYERS))
    if kind == "soak":
        return " ".join(finding.kind for finding in judge(play(before, after, shape, rng, True)).findings)
    runs = (play(server, server, shape, rng, False) for server in (before, after))
    return " ".join(change.metric.replace("bytes", "traffic") for change in compare(*runs).regressions)


def measure(kind: str, runs: int, seed: int) -> bool:
    false_alarms = caught = 0
    for name, server in HEALTHY.items():
        found = [alarms(kind, server, server, stream(seed, kind, name, n)) for n in range(runs)]
        false_alarms += sum(map(bool, found))
        print(
            f"{kind:8}healthy {name:28}{sum(map(bool, found)):4} of {runs} {', '.join(filter(None, found))}"
        )
    for name, (change, figure) in FAULTY.items():
        worse = replace(BASE, **change)
        count = sum(figure in alarms(kind, BASE, worse, stream(seed, kind, name, n)) for n in range(runs))
        caught += count
        print(f"{kind:8}faulty  {name:28}{count:4} of {runs}")
    faulty, healthy = runs * len(FAULTY), runs * len(HEALTHY)
    print(f"Caught {caught / faulty:.1%} of {faulty}; alarms on {false_alarms / healthy:.1%} of {healthy}.")
    return caught >= LEAST_CAUGHT * faulty and false_alarms <= MOST_FALSE_ALARMS * healthy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="runs of each family")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    are_met = [measure(kind, options.runs, options.seed) for kind in ("soak", "compare")]
    return 0 if all(are_met) else 1


if __name__ == "__main__":
    sys.exit(main())
