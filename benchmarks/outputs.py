"""What each output costs the robots' thread, with 200 messages and 40,000 requests a second.

    python -m benchmarks.outputs [--seconds 300]

For each it prints the CPU time of a tick, and the longest that the loop was held at once. Both are medians
over the last 100 ticks; for saving, over those of them that saved.
"""

from robots.locust_adapter import stats as locust_stats  # isort: skip (Locust patches the process first.)

import argparse
import gc
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import gevent
from locust.stats import RequestStats

from robots.generator.background import TimeSlices
from robots.metrics.folder import RUN_FILE
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.recorder import Recorder
from robots.runs.outputs.journal import JournalOutput
from robots.runs.outputs.prometheus.output import PrometheusOutput
from robots.runs.outputs.saving import RunSaver
from robots.runs.ticks import Tick

MESSAGES, REQUESTS_PER_S, TIMED_TICKS = 200, 40_000, 100
# A tick at which no save is due takes less.
LEAST_SAVE_MS = 0.2


def cost_ms(work: Callable[[], object]) -> tuple[float, float]:
    """In all, and the most between two turns of the loop."""
    turns = [time.thread_time()]
    watcher = gevent.get_hub().loop.check()
    watcher.start(lambda: turns.append(time.thread_time()))
    work()
    watcher.close()
    turns.append(time.thread_time())
    held_s = max(later - earlier for earlier, later in pairwise(turns))
    return (turns[-1] - turns[0]) * 1000, held_s * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    seconds, rng, recorder = parser.parse_args().seconds, random.Random(1), Recorder()
    journal = Journal(None, RunPlan(scenario="wide", host="", seed=0, users=1000))
    kept, prometheus, tables = JournalOutput(), PrometheusOutput(), RequestStats()
    kept.open(journal)
    prometheus.open(journal)
    costs = defaultdict(list)
    gc.disable()  # As in a load process, which chooses when to collect.
    with tempfile.TemporaryDirectory() as folder:
        saver = RunSaver(journal, Path(folder))
        for at_s in range(1, seconds + 1):
            for number in range(REQUESTS_PER_S):
                recorder.request(f"message.{number % MESSAGES}", rng.lognormvariate(-5, 0.7))
            measured = recorder.drain()
            tick = Tick(at_s, [], measured, measured, players=1000, online=1000, reported_s=at_s)
            steps = {
                "Journal": partial(kept.write, tick),
                "Saving": lambda: saver.save_if_due(TimeSlices().pause),
                "Progress": journal.progress,
                "Prometheus": partial(prometheus.write, tick),
                "Locust's tables": lambda tick=tick: locust_stats.add_slice(
                    tables, tick.measured, time.time(), TimeSlices().pause
                ),
            }
            for name, step in steps.items():
                cost = cost_ms(step)
                if at_s > seconds - TIMED_TICKS and (name != "Saving" or cost[0] > LEAST_SAVE_MS):
                    costs[name].append(cost)
        saver.close()
        file_mb = Path(folder, RUN_FILE).stat().st_size / 2**20
    for name, pairs in costs.items():
        total_ms, held_ms = map(statistics.median, zip(*pairs, strict=True))
        print(f"{name:16}{total_ms:6.1f} ms, at most {held_ms:4.1f} ms at once")
    print(f"{RUN_FILE} is {file_mb:.1f} MB, and /metrics {len(prometheus.page) / 2**20:.2f} MB.")


if __name__ == "__main__":
    main()
