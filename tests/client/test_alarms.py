import tracemalloc
from time import perf_counter

import gevent

from robots.client.loop import Alarm
from tests.behaviour.rig import until


def test_alarms_ring_in_order_at_their_earliest_time_and_never_early():
    rung, now = [], perf_counter()
    alarms = {name: Alarm(lambda name=name: rung.append((name, perf_counter() - now))) for name in "abcd"}
    for name, after_s in [("a", 0.06), ("b", 60), ("b", 0.02), ("c", 0.04), ("c", 60), ("d", 0.01)]:
        alarms[name].set(now + after_s)
    alarms["d"].close()
    until(lambda: len(rung) == 3)
    assert [name for name, _ in rung] == ["b", "c", "a"]
    assert all(at_s >= due_s - 1e-6 for (_, at_s), due_s in zip(rung, (0.02, 0.04, 0.06), strict=True))


def test_an_alarm_that_is_always_due_lets_others_run():
    rings = []
    alarm = Alarm(lambda: (rings.append(1), alarm.set(0.0)))
    alarm.set(0.0)
    gevent.sleep(0.02)
    until(lambda: len(rings) > 1)
    alarm.close()
    count = len(rings)
    gevent.sleep(0.01)
    assert len(rings) == count


def test_far_deadlines_that_are_given_up_leave_nothing_behind():
    now = perf_counter()
    tracemalloc.start()
    for step in range(50_000):
        alarm = Alarm(print)
        alarm.set(now + 600 + step)
        alarm.close()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000
