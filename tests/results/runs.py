"""Runs played on a simulated clock, through a real recorder and a real journal."""

import random

from robots.metrics.health import HealthSample
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.recorder import Recorder
from robots.runs.conclusion import conclude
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
        return self

    def steady(self, seconds=10, count=20, ms=5, **tick):
        for _ in range(seconds):
            self.requests(count, ms).tick(**tick)
        return self

    def finish(self, baseline=None):
        self.journal.add(self.recorder.drain())
        self.journal.watch.end(self.now_s)
        self.journal.watch.close()
        return conclude(self.journal, self.now_s, baseline)
