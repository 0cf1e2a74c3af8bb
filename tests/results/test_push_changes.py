"""Pushes and bytes that get worse: within a soak, and against a baseline."""

import random
import subprocess
import sys

import pytest
from pydantic import ValidationError

from robots.verdict.compare import compare
from robots.verdict.soak_spec import SoakSpec
from tests.results.runs import Play
from tests.support import ROOT

DRIFTS = ("gap_drift", "loss_drift", "delay_drift", "traffic_drift")


def played(second=lambda x: {}, requests=lambda x: 0, lag_s=lambda x: 0.001, **plan):
    """Forty seconds. Each function is of the share of the run that has passed."""
    play = Play(**plan)
    for tick in range(1, 41):
        x = tick / 40
        play.snapshots(**second(x)).requests(requests(x)).tick(lag_s=lag_s(x))
    return play.finish()


def drifts(result):
    return {name: check.status for name, check in result.judgement.checks.items() if name in DRIFTS}


@pytest.mark.parametrize(
    ("second", "check"),
    [
        (lambda x: {"gap_ms": 50 + 50 * x}, "gap_drift"),
        (lambda x: {"gap_ms": [50] * 199 + [50 + 1500 * x]}, "gap_drift"),
        (lambda x: {"lost": round(20 * x)}, "loss_drift"),
        (lambda x: {"delay_ms": 20 + 60 * (x > 0.6)}, "delay_drift"),
        (lambda x: {"size": round(100 + 200 * x)}, "traffic_drift"),
        (lambda x: {"lost": 2, "gap_ms": [50] * 197 + [50 + 50 * (x > 0.6)] + [100] * 2}, None),
        (lambda x: {"lost": 2 + 60 * (x == 0.9), "gap_ms": 50 + 5 * x}, None),
    ],
)
def test_a_soak_finds_each_drift_and_no_other(second, check):
    result = played(second, soak={})
    assert drifts(result) == {name: "found" if name == check else "ok" for name in DRIFTS}
    assert result.verdict == ("fail" if check else "pass")


@pytest.mark.parametrize(
    ("options", "check", "why", "verdict"),
    [
        (
            {"second": lambda x: {"delay_ms": 20 + 20 * x, "clock_error_s": 0.008}},
            "delay_drift",
            "clocks",
            "pass",
        ),
        (
            {"second": lambda x: {"gap_ms": 50 + 40 * x}, "lag_s": lambda x: 0.04 * x},
            "gap_drift",
            "pauses",
            "pass",
        ),
        (
            {"second": lambda x: {"size": round(100 + 200 * x)}, "requests": lambda x: round(400 * x)},
            "traffic_drift",
            "robots also sent more",
            "pass",
        ),
        (
            {"second": lambda x: dict.fromkeys(("lost", "own_drops"), round(20 * x))},
            "loss_drift",
            "own socket",
            "invalid",
        ),
        (
            {"second": lambda x: {"gap_ms": 50 + 50 * x, "own_drops": round(20 * x)}},
            "gap_drift",
            "own socket",
            "invalid",
        ),
    ],
)
def test_drift_that_may_be_our_own_is_unclear(options, check, why, verdict):
    result = played(soak={}, **options)
    assert (result.verdict, drifts(result)[check]) == (verdict, "unclear")
    assert why in result.judgement.checks[check].note


def test_bytes_that_rise_with_the_battles_in_progress_are_no_drift():
    """Battles begin at a steady rate. With this seed, chance puts more of them near the end."""
    rng = random.Random(267)
    battles = [(start, start + rng.uniform(5, 15)) for start in (rng.uniform(-15, 40) for _ in range(30))]

    def second(x):
        return {"size": 100 + 40 * sum(start <= round(40 * x) < end for start, end in battles)}

    result = played(second, soak={})
    assert (result.verdict, drifts(result)["traffic_drift"]) == ("pass", "unclear")


def test_a_stray_drop_does_not_excuse_growing_loss():
    assert played(lambda x: {"lost": round(20 * x), "own_drops": x == 1}, soak={}).verdict == "fail"


def test_a_soak_lists_only_the_drifts_that_it_measures_or_requires():
    assert drifts(Play(soak={}).steady(2).finish()) == {}
    result = Play(soak={"require": ["loss_drift"]}).steady(2).finish()
    assert (result.verdict, drifts(result)) == ("invalid", {"loss_drift": "skipped"})


def test_the_least_growth_is_a_setting():
    def second(x):
        return {"lost": round(20 * x), "size": round(100 + 200 * x)}

    assert played(second, soak={"loss_growth": "10%", "traffic_growth": "8KB/s"}).verdict == "pass"
    for setting, advice in (({"loss_growth": 2}, "like 1%"), ({"traffic_growth": "8KB"}, "8KB/s")):
        with pytest.raises(ValidationError, match=advice):
            SoakSpec(**setting)


@pytest.fixture(scope="module")
def baseline():
    return played(lambda x: {"lost": 1}).run


@pytest.mark.parametrize(
    ("second", "worse"),
    [
        (lambda x: {"lost": 6}, {"loss"}),
        (lambda x: {"lost": round(1 + 20 * x)}, {"loss"}),
        (lambda x: {"gap_ms": [50] * 190 + [200] * 10}, {"gap.p99"}),
        (lambda x: {"delay_ms": 30}, {"delay.p50", "delay.p95", "delay.p99"}),
        (lambda x: {"size": 150}, {"bytes received"}),
        pytest.param(lambda x: {"lost": 1 + 300 * (x == 0.5)}, set(), id="one burst"),
        pytest.param(lambda x: {"lost": 6, "own_drops": 5}, set(), id="our own drops"),
        pytest.param(lambda x: {"delay_ms": 30, "clock_error_s": 0.008}, set(), id="the clocks"),
    ],
)
def test_a_regression_needs_evidence(baseline, second, worse):
    assert {change.metric for change in compare(baseline, played(second).run).regressions} == worse


def test_robots_that_play_faster_may_move_more_bytes(baseline):
    assert not compare(baseline, played(lambda x: {"size": 200}, lambda x: 200).run).regressions


def test_what_cannot_be_compared_is_named(baseline):
    other = played(lambda x: {"delay_ms": 90, "untimed": 900, "size": 500}, users=80).run
    comparison = compare(baseline, other)
    assert (comparison.regressions, comparison.left_out) == (
        [],
        ["throughput", "bytes", "delay of push:snapshot"],
    )


@pytest.mark.long
@pytest.mark.timeout(900)
def test_the_checks_catch_faults_and_raise_few_false_alarms():
    done = subprocess.run(
        [sys.executable, ROOT / "benchmarks/push_detectors.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
