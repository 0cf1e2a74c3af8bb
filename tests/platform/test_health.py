import socket
import threading
import time
from contextlib import suppress

import gevent.socket
import pytest

from robots.generator.health import HealthMeter
from robots.metrics.pauses import Pauses

# Blocking stands in for work on a shared core: the loop is busy, and uses no CPU.
WORK_S = 0.004


def in_timers(work):
    while True:
        gevent.sleep(WORK_S)
        work()


def in_callbacks(work):
    while True:
        gevent.sleep(WORK_S)
        gevent.spawn(work).join()


def in_reads(work):
    pair = socket.socketpair()
    ours, theirs = gevent.socket.socket(fileno=pair[0].detach()), pair[1]

    def answer():
        with theirs, suppress(OSError):
            while theirs.recv(1):
                time.sleep(WORK_S)
                theirs.send(b".")

    threading.Thread(target=answer).start()
    with ours:
        while True:
            ours.send(b".")
            ours.recv(1)
            work()


@pytest.mark.parametrize("load", [in_timers, in_callbacks, in_reads])
@pytest.mark.parametrize("work_s", [0, WORK_S, 10 * WORK_S])
def test_the_busy_share_is_the_time_not_spent_waiting(load, work_s):
    worked_s = []

    def work():
        began = time.perf_counter()
        time.sleep(work_s)
        worked_s.append(time.perf_counter() - began)

    meter = HealthMeter(Pauses())
    greenlets = [gevent.spawn(meter.probe_forever), gevent.spawn(load, work)]
    gevent.sleep(0.5)
    health = meter.read({})
    busy_share = sum(worked_s) / health.period_s
    gevent.killall(greenlets)
    meter.close()
    # The loop's own work comes on top.
    assert busy_share - 0.05 < health.busy_share < busy_share + 0.25


def test_a_pause_counts_once_in_its_own_period_even_if_the_probe_has_not_run_since():
    meter = HealthMeter(Pauses())
    probe = gevent.spawn(meter.probe_forever)
    gevent.sleep(0.03)
    time.sleep(1)
    paused = meter.read({})
    gevent.sleep(0.03)
    after = meter.read({})
    probe.kill()
    meter.close()
    # At most three beats were on time, and one was about a second late.
    assert paused.lag_mean_s > 0.2
    assert after.lag_max_s < 0.9
