"""Checks that import Locust, and so need a process of their own: python -m tests.runs.in_locust NAME"""

from locust.stats import RequestStats  # isort: skip

import gc
import sys
import weakref

from robots.generator.garbage import GarbageCollector
from robots.locust_adapter import internals
from robots.locust_adapter import stats as locust_stats
from robots.metrics.recorder import Recorder


def locusts_stores_stay_bounded():
    """72 hours in steps of a minute, with 100,000 error texts that differ in more than digits."""
    stats, start, minutes = RequestStats(), 2_000_000_000, 72 * 60
    texts = ("".join(chr(ord("g") + int(digit)) for digit in str(number)) for number in range(10**6))
    for minute in range(minutes):
        recorder, now = Recorder(), start + 60 * minute
        recorder.request("look", 0.0004)
        for _ in range(23):
            recorder.failure("game_error", "buy", next(texts), latency_s=0.001)
        stats.log_error("GET", "/", next(texts))
        stats.history.append({"time": now})
        locust_stats.add_slice(stats, recorder.drain(), now)
    assert len(stats.errors) <= internals.MAX_ERROR_TEXTS + 1
    assert sum(error.occurrences for error in stats.errors.values()) == stats.num_failures == 24 * minutes
    assert len(stats.history) <= internals.MAX_HISTORY_POINTS
    assert stats.history[0] == {"time": start}
    for entry in (stats.total, *stats.entries.values()):
        assert len(entry.num_reqs_per_sec) + len(entry.num_fail_per_sec) <= 4
    look = stats.get("look", "robot")
    assert (look.num_requests, round(look.median_response_time, 2)) == (minutes, 0.4)


class Cycle:
    def __init__(self):
        self.itself = self


def the_whole_heap_is_walked_only_once_garbage_has_piled_up():
    collector, walks = GarbageCollector(), []
    gc.callbacks.append(lambda _phase, info: walks.append(info["generation"]))
    robots = [Cycle() for _ in range(300_000)]
    young = weakref.ref(Cycle())
    collector.collect_young()
    assert young() is None
    assert not any(collector.is_full_collection_due(len(robots)) for _ in range(100))
    assert set(walks) == {0}

    old, level = weakref.ref(robots[0]), sys.getallocatedblocks()
    for start in range(0, len(robots), 10_000):
        robots[start : start + 10_000] = [Cycle() for _ in range(10_000)]
        collector.collect_young()
        if collector.is_full_collection_due(len(robots)):
            collector.collect_all()
        assert sys.getallocatedblocks() < 1.35 * level
    assert old() is None


def robots_that_left_are_collected_while_others_keep_coming():
    collector = GarbageCollector()
    # At 400 a second, a quarter of about 1,000 and the spare 2,000 have left in the sixth second.
    due = [collector.is_full_collection_due(1000 + second, left=400) for second in range(6)]
    assert due == [False] * 5 + [True]
    collector.collect_all()
    assert not collector.is_full_collection_due(1006, left=400)


def a_few_dead_cycles_do_not_keep_much_memory():
    collector, dead = GarbageCollector(), []
    for _ in range(600):
        cycle = Cycle()
        cycle.buffer = bytes(1 << 20)
        collector.collect_young()
        dead.append(weakref.ref(cycle))
        del cycle
        if collector.is_full_collection_due(1):
            collector.collect_all()
        assert sum(each() is not None for each in dead) <= 30


if __name__ == "__main__":
    globals()[sys.argv[1]]()
