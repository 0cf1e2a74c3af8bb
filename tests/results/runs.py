"""Runs played on a simulated clock, through a real recorder and a real journal."""

import random

from robots.metrics.feel import Feel
from robots.metrics.health import HealthSample
from robots.metrics.histogram import Histogram
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.players import PlayerTime
from robots.metrics.recorder import Recorder
from robots.metrics.slice import Slice
from robots.metrics.traffic import RATE_SCALE, Flow, Traffic
from robots.runs.conclusion import conclude
from robots.runs.outputs.saving import RunSaver
from robots.verdict.soak_spec import SoakSpec
from robots.verdict.thresholds import parse_threshold

MB = 2**20


class Play:
    def __init__(self, folder=None, thresholds=None, soak=None, gauges=(), length_s=60, **plan):
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        limits = [parse_threshold(key, text) for key, texts in (thresholds or {}).items() for text in texts]
        plan = {"scenario": "shop", "host": "tcp://127.0.0.1:7000", "seed": 7, "users": 50} | plan
        if soak is not None:
            spec = SoakSpec(**soak)
            soak, plan = spec.limits(length_s, gauges), plan | {"stall_s": spec.stall, "ignore": spec.ignore}
        self.journal = Journal(folder, RunPlan(thresholds=tuple(limits), soak=soak, **plan))
        self.saver = folder and RunSaver(self.journal, folder)
        self.recorder = Recorder()
        self.random = random.Random(plan["seed"])
        self.now_s = 0

    def requests(self, count=20, ms=5, name="buy"):
        for _ in range(count):
            self.recorder.request(name, ms / 1000 * self.random.lognormvariate(0, 0.2))
        return self

    def failures(self, count, kind="game_error", name="buy", message="sold_out", **details):
        for _ in range(count):
            self.recorder.failure(kind, name, message, **details)
        return self

    def snapshots(
        self, count=200, gap_ms=50, delay_ms=20, size=100, own_drops=0, players=10, name="snapshot", **counts
    ):
        """One second in which each player sent 20 inputs of 10 bytes."""
        gaps, delays = (
            Histogram.of(each / 1000 for each in (ms if isinstance(ms, list) else [ms] * count))
            for ms in (gap_ms, delay_ms)
        )
        flows = (
            Flow(total, {message: total}, Histogram.of([total / players * RATE_SCALE] * players))
            for message, total in (("input", 200 * players), (name, count * size))
        )
        measured = Slice(
            sends={"input": 20 * players},
            pushes={name: count},
            feel={name: Feel(count, gap=gaps, delay=delays, **counts)},
            traffic=Traffic(*flows, datagrams=count, own_drops=own_drops),
            players=PlayerTime(played_ns=players * 10**9),
        )
        self.journal.add(measured)
        return self

    def tick(self, players=50, online=None, lag_s=0.001, cpu=0.2, busy=0.2, length_s=1, held_s=None):
        self.now_s += length_s
        self.journal.add(self.recorder.drain())
        paused_s = lag_s if lag_s >= 0.05 else 0
        self.journal.generator(
            "local", HealthSample(length_s, lag_s, lag_s, cpu, busy, 80 * MB, paused_s, held_s or {})
        )
        online = players if online is None else online
        self.journal.tick(self.now_s, players=players, online=online)
        self.journal.watch.add(self.recorder.take_signs(0))
        self.journal.watch.advance(self.now_s, players=players, online=online)
        if self.saver:
            self.saver.save_if_due()
            self.saver.wait()  # On this clock, the disk takes no time.
        return self

    def steady(self, seconds=10, count=20, ms=5, **tick):
        for _ in range(seconds):
            self.requests(count, ms).tick(**tick)
        return self

    def finish(self, baseline=None):
        self.journal.add(self.recorder.drain())
        self.journal.watch.end(self.now_s)
        self.journal.watch.close()
        if self.saver:
            self.saver.close()
        return conclude(self.journal, self.now_s, baseline)
