"""What it costs to keep results: per request, over a simulated 72-hour soak, and for the reports.

    python benchmarks/journal.py [--hours 72]

The soak ticks once a simulated second and meets 100,000 different error texts. Exits with 1 if the
process's memory grows by more than 2 MB after the first quarter.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
from msgspec import msgpack

from robots.metrics.folder import RUN_FILE, save_run
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.recorder import Recorder
from robots.metrics.timeline import SERVER_DESCRIPTORS, SERVER_RSS
from robots.reports.outputs import write_outputs
from robots.runs.conclusion import conclude
from robots.verdict.soak_spec import SoakSpec

MB = 2**20
MOST_GROWTH_MB = 2
ERROR_TEXTS = 100_000
NAMES = [f"message.{letter}" for letter in "abcde"]
# Texts that differ only in digits would be grouped, which would make this easy.
DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def cost_per_request(rng: random.Random) -> None:
    """A second's worth of requests from a process at full speed, best of 20."""
    requests = [(rng.choice(NAMES), rng.lognormvariate(-6, 0.5)) for _ in range(40_000)]
    recorder, recording_s, draining_s = Recorder(), [], []
    for _ in range(20):
        began = time.process_time()
        for name, latency_s in requests:
            recorder.request(name, latency_s)
        recorded = time.process_time()
        msgpack.encode(recorder.drain())
        recording_s.append(recorded - began)
        draining_s.append(time.process_time() - recorded)
    record_us, drain_us = (min(times_s) / len(requests) * 1e6 for times_s in (recording_s, draining_s))
    print(f"A request costs {record_us:.2f} µs to record and {drain_us:.2f} µs to bucket.")


def long_soak(rng: random.Random, hours: float) -> float:
    """Returns the growth of this process's memory after the first quarter, in MB."""
    ticks = round(hours * 3600)
    plan = RunPlan(scenario="long", host="", seed=0, users=50, kind="soak", soak=SoakSpec().limits(ticks))
    journal, recorder, sizes_mb = Journal(None, plan), Recorder(), []
    for tick in range(1, ticks + 1):
        for name in NAMES:
            recorder.request(name, rng.lognormvariate(-6, 0.5))
        for error in range((tick - 1) * ERROR_TEXTS // ticks, tick * ERROR_TEXTS // ticks):
            text = f"no item {str(error).translate(DIGITS_TO_LETTERS)}"
            recorder.failure("game_error", NAMES[0], text, example=dict)
        journal.add(recorder.drain())
        journal.server({SERVER_RSS: rng.gauss(100, 1) * MB, SERVER_DESCRIPTORS: 60})
        journal.tick(tick, players=50, online=50)
        if tick % (ticks // 4) == 0:
            sizes_mb.append(psutil.Process().memory_info().rss / MB)
    print(f"Memory after each quarter of {hours:g} h: {', '.join(f'{size:.1f}' for size in sizes_mb)} MB.")
    result = conclude(journal, ticks)
    with tempfile.TemporaryDirectory() as scratch:
        began = time.process_time()
        save_run(Path(scratch), result.run)
        write_outputs(result, Path(scratch))
        cost_s, size_mb = time.process_time() - began, Path(scratch, RUN_FILE).stat().st_size / MB
    print(f"{RUN_FILE} is {size_mb:.1f} MB; it and the reports take {cost_s:.2f} CPU-seconds to write.")
    return sizes_mb[-1] - sizes_mb[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=72)
    rng, hours = random.Random(1), parser.parse_args().hours
    cost_per_request(rng)
    return 0 if long_soak(rng, hours) <= MOST_GROWTH_MB else 1


if __name__ == "__main__":
    sys.exit(main())
