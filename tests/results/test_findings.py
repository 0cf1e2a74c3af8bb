import math
import subprocess
import sys

import pytest
from pydantic import ValidationError

from robots.metrics.run import Stuck
from robots.metrics.timeline import SERVER_DESCRIPTOR_USE, SERVER_DESCRIPTORS, SERVER_RSS
from robots.reports.tables import headline
from robots.verdict.soak_spec import SoakSpec
from tests.results.runs import MB, Play
from tests.support import ROOT


def soak(rss_mb=lambda x: 100, *, length_s=60, players=lambda x: 50, ms=lambda x: 5, more=None, **options):
    """Sixty samples of curves over x, the share of the run that has passed."""
    play = Play(soak=options.pop("soak", {}), length_s=length_s, **options)
    for sample in range(1, 61):
        x = sample / 60
        rss_bytes = (rss_mb(x) + play.random.gauss(0, 0.2)) * MB
        levels = {SERVER_RSS: rss_bytes, **(more(x) if more else {})}
        gauges = levels.pop("gauges", None)
        play.journal.server(levels, gauges)
        play.requests(ms=ms(x)).tick(players=round(players(x)), length_s=length_s / 60)
    return play


def statuses(result):
    return {name: check.status for name, check in result.judgement.checks.items()}


def found(result):
    return [finding.kind for finding in result.judgement.findings]


def test_a_healthy_soak_passes_every_check():
    play = soak(gauges=["battles"], more=lambda x: {SERVER_DESCRIPTORS: 60, "gauges": {"battles": 12}})
    play.journal.stuck([])
    play.journal.sessions(before=3, after=3)
    result = play.finish()
    assert (result.verdict, set(statuses(result).values()), len(statuses(result))) == ("pass", {"ok"}, 8)


@pytest.mark.parametrize("length_s", [40, 1800, 72 * 3600])
def test_a_leak_is_found_with_its_rate_at_any_length_of_run(length_s):
    result = soak(lambda x: 100 + 30 * x, length_s=length_s).finish()
    (finding,) = result.judgement.findings
    assert (result.verdict, finding.kind) == ("fail", "memory_leak")
    assert finding.evidence["low"] < 30 * MB * 3600 / length_s < finding.evidence["high"]
    assert "RSS grows" in finding.message and "MB/h, 95% interval" in finding.message


@pytest.mark.parametrize(
    ("rss_mb", "status"),
    [
        pytest.param(lambda x: 100 + 200 * min(x, 0.6), "unclear", id="a cache that fills"),
        pytest.param(lambda x: 200 - 100 * math.exp(-4 * x), "unclear", id="a cache that eases off"),
        pytest.param(lambda x: 40 * math.log(2 + 40 * x), "unclear", id="a logarithm"),
        pytest.param(lambda x: 100 + 50 * (x > 0.74), "unclear", id="one step"),
        pytest.param(lambda x: 100 + 60 * (x * 2.99 % 1), "ok", id="a sawtooth that ends on a peak"),
        pytest.param(lambda x: 100 + 3 * x, "ok", id="growth below the least"),
    ],
)
def test_these_are_not_leaks_and_those_that_grew_are_named_on_the_verdict_line(rss_mb, status):
    result = soak(rss_mb).finish()
    assert (result.verdict, statuses(result)["memory_leak"]) == ("pass", status)
    assert ("; unclear memory_leak" in headline(result)) == (status == "unclear")


@pytest.mark.parametrize("start", [0.7, 0.8, 0.88])
def test_growth_that_began_late_and_goes_on_is_a_leak(start):
    (finding,) = soak(lambda x: 100 + 300 * max(x - start, 0)).finish().judgement.findings
    assert (finding.kind, finding.evidence["shape"]) == ("memory_leak", "late")


@pytest.mark.parametrize(("limit", "status"), [(1024, "found"), (65_536, "unclear")])
def test_growth_that_stopped_is_a_leak_if_a_limit_stopped_it(limit, status):
    def more(x):
        return {SERVER_DESCRIPTORS: (count := min(60 + 2000 * x, 1024)), SERVER_DESCRIPTOR_USE: count / limit}

    assert statuses(soak(more=more).finish())["descriptor_leak"] == status


@pytest.mark.parametrize(("until", "status"), [(1, "found"), (0.7, "ok")])
def test_latency_that_stepped_up_is_drift_if_it_stayed(until, status):
    assert statuses(soak(ms=lambda x: 50 if 0.5 < x <= until else 5).finish())["latency_drift"] == status


def test_latency_that_rose_with_our_own_lag_is_not_the_servers():
    play = Play(soak={}).steady(30, ms=2).steady(30, ms=22, lag_s=0.02)
    assert statuses(play.finish())["latency_drift"] == "unclear"


@pytest.mark.parametrize(("full_at", "status"), [(0.5, "ok"), (1, "skipped")])
def test_memory_that_follows_a_ramp_in_players_is_no_leak(full_at, status):
    def players(x):
        return 1000 * min(x / full_at, 1)

    assert statuses(soak(lambda x: 100 + players(x), players=players).finish())["memory_leak"] == status


def test_a_leak_after_a_ramp_is_found():
    assert found(soak(lambda x: 100 + 50 * x, players=lambda x: 1000 * min(2 * x, 1)).finish()) == [
        "memory_leak"
    ]


def test_the_scenario_sets_what_counts():
    assert found(soak(lambda x: 100 + 30 * x, soak={"memory_growth": "50 MB"}).finish()) == []
    assert found(soak(lambda x: 100 + 30 * x, soak={"ignore": ["memory_leak"]}).finish()) == []
    assert found(soak(lambda x: 100 + 4 * x, soak={"memory_growth": "1%"}).finish()) == ["memory_leak"]


def test_descriptors_and_named_gauges_are_followed():
    def more(x):
        return {SERVER_DESCRIPTORS: 60 + 40 * x, "gauges": {"keys": 500 * x, "rooms": 9, "unnamed": 900 * x}}

    result = soak(gauges=["keys", "rooms"], more=more).finish()
    assert found(result) == ["descriptor_leak", "gauge_growth"]
    assert "gauge: keys grows" in result.reasons[1]


@pytest.mark.parametrize("typo", [{}, {"typo": math.nan}])
def test_a_gauge_with_no_readings_is_not_ok(typo):
    result = soak(gauges=["rooms", "typo"], more=lambda x: {"gauges": {"rooms": 9, **typo}}).finish()
    assert statuses(result)["gauge_growth"] == "skipped"
    assert "typo" in result.judgement.checks["gauge_growth"].note


def test_latency_drift_is_found_even_in_one_rare_message():
    assert set(found(soak(ms=lambda x: 5 + 30 * x).finish())) == {"latency_drift"}
    play = Play(soak={})
    for second in range(60):
        play.requests(200).requests(2, ms=5 + 2 * second, name="mail.list").tick()
    (reason,) = play.finish().reasons
    assert reason.startswith("Latency drift: p50 of mail.list grows")


def test_too_little_data_is_skipped_said_on_the_verdict_line_and_invalid_if_required():
    result = Play(soak={}).steady(5).finish()
    assert (result.verdict, statuses(result)["memory_leak"]) == ("pass", "skipped")
    assert "skipped memory_leak" in headline(result)
    required = Play(soak={"require": ["latency_drift"]}).steady(5).finish()
    assert required.verdict == "invalid"
    assert "latency_drift was skipped" in required.reasons[0]


@pytest.mark.parametrize(("sampled_s", "status"), [(55, "ok"), (45, "skipped")])
def test_a_check_whose_samples_stop_early_is_skipped(sampled_s, status):
    play = Play(soak={})
    for second in range(60):
        play.journal.server({SERVER_RSS: 100 * MB if second < sampled_s else None})
        play.steady(1)
    assert statuses(play.finish())["memory_leak"] == status


def test_stuck_robots_are_named_with_state_and_row_even_if_they_come_free():
    play = soak()
    for for_s in (20, 30):
        play.journal.stuck([Stuck(robot, "duelist", "queue", "duel.yaml:14", for_s) for robot in (3, 4)])
    play.journal.stuck([])
    assert play.finish().reasons == [
        "Stuck robots: 2 robots made no progress for up to 30s, in state queue of duelist, at duel.yaml:14."
    ]


def test_sessions_left_after_everyone_has_gone_are_found():
    play = soak()
    play.journal.sessions(before=2, after=14)
    assert found(play.finish()) == ["session_leak"]


def test_sampling_adapts_to_the_length_of_the_run():
    assert [SoakSpec().limits(length_s).sample_every_s for length_s in (40, 72 * 3600)] == [1, 30]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory_growth": 20}, "like 20MB"),
        ({"latency_growth": "-1ms"}, "like 5ms"),
        ({"require": ["stall"], "ignore": ["stall"]}, "both required and ignored"),
        ({"ignore": ["server_exit"]}, "cannot be ignored"),
    ],
)
def test_mistaken_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        SoakSpec(**settings)


@pytest.mark.long
def test_the_detectors_meet_their_rates_on_synthetic_series():
    done = subprocess.run([sys.executable, ROOT / "benchmarks/detectors.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
