"""What following every message costs: the journal's CPU each second, run.json, and writing the report.

    python benchmarks/report.py [--messages 200] [--hours 72]

The run has a full timeline. A long run is played with fewer ticks that each hold more requests, so its
windows are as full as real ones; the tick is timed on ordinary seconds before that.
"""

import argparse
import math
import random
import statistics
import time
from pathlib import Path

import msgspec

from robots.metrics.histogram import Histogram
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.slice import Slice, Tally
from robots.metrics.timeline import MAX_WINDOWS
from robots.runs.conclusion import conclude

REQUESTS_PER_S = 25  # Of each message.
SPREAD = 0.5  # Of the logarithm of latency: p99 is about three times p50.
MOST_DRAWN = 20_000


def draw(rng: random.Random, length_s: float) -> Histogram:
    count = round(REQUESTS_PER_S * length_s)
    return Histogram.of(rng.lognormvariate(math.log(0.005), SPREAD) for _ in range(min(count, MOST_DRAWN)))


def play(messages: int, ticks: int, length_s: float) -> tuple[Journal, list[float]]:
    """The journal, and the CPU seconds of each tick."""
    rng, costs_s = random.Random(1), []
    journal = Journal(None, RunPlan(scenario="many", host="tcp://127.0.0.1:1", seed=1, users=1000))
    drawn = [draw(rng, length_s) for _ in range(101)]
    for tick in range(1, ticks + 1):
        chosen = {f"lobby.service_{n}.GetDetails": rng.choice(drawn) for n in range(messages)}
        measured = Slice(requests={name: Tally(each.count, latency=each) for name, each in chosen.items()})
        journal.add(measured)
        began = time.process_time()
        journal.tick(tick * length_s, players=1000, online=1000)
        costs_s.append(time.process_time() - began)
    return journal, costs_s


def show_files(label: str, journal: Journal) -> None:
    from robots.reports.report import report_html

    began = time.process_time()
    stored = msgspec.json.encode(journal.run)
    encoding_s = time.process_time() - began
    result = conclude(journal, journal.run.duration_s)
    began = time.process_time()
    page = report_html(result, Path("run")).encode()
    print(
        f"{label}: run.json {len(stored) / 1e6:.2f} MB, encoded in {encoding_s * 1000:.1f} ms; "
        f"report.html {len(page) / 1e6:.2f} MB in {time.process_time() - began:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=200)
    parser.add_argument("--hours", type=float, default=72)
    given = parser.parse_args()
    journal, costs_s = play(given.messages, 4 * MAX_WINDOWS, 1)
    print(f"A tick: mean {statistics.fmean(costs_s) * 1000:.1f} ms, longest {max(costs_s) * 1000:.1f} ms")
    show_files("16 minutes", journal)
    journal, _ = play(given.messages, MAX_WINDOWS, given.hours * 3600 / MAX_WINDOWS)
    show_files(f"{given.hours:g} hours", journal)


if __name__ == "__main__":
    main()
