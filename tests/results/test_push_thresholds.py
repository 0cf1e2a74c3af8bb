"""Limits on pushes and bytes, and the verdicts that they give."""

from xml.etree import ElementTree

import pytest

from robots.metrics.histogram import Histogram
from robots.metrics.plan import PushPlan
from robots.metrics.slice import Slice
from robots.reports.ci import junit_xml
from robots.verdict.thresholds import parse_threshold
from tests.results.runs import Play

RISING_MS = list(range(1, 101)) * 2


def judged(target, text, **second):
    """Ten seconds of ten players. Each second brings 200 snapshots of 100 bytes, and 200 inputs of 10."""
    play = Play(thresholds={target: [text]})
    for _ in range(10):
        play.snapshots(**second).tick()
    return play.finish()


@pytest.mark.parametrize(
    ("target", "text", "value", "verdict"),
    [
        ("push:snapshot", "loss < 20%", 0.2, "fail"),
        ("push:snapshot", "loss <= 20%", 0.2, "pass"),
        ("push:snapshot", "lost == 0", 500, "fail"),
        ("push:snapshot", "reordered < 50", 40, "pass"),
        ("push:snapshot", "reordered < 1%", 0.02, "fail"),
        ("push:snapshot", "duplicated == 0", 20, "fail"),
        ("push:snapshot", "duplicated < 2 %", 0.01, "pass"),
        ("push:snapshot", "count >= 2000", 2000, "pass"),
        ("push:snapshot", "rate > 250/s", 200, "fail"),
        ("push:snapshot", "gap.p99.5 < 150ms", 0.1, "pass"),
        ("push:snapshot", "Gap.P(95) < 90ms", 0.095, "fail"),
        ("push:snapshot", "gap.max < 100ms", 0.1, "fail"),
        ("push:snapshot", "gap.min >= 1ms", 0.001, "pass"),
        ("push:snapshot", "gap.avg < 51ms", 0.0505, "pass"),
        ("push:snapshot", "delay.median < 15ms", 0.02, "fail"),
        ("traffic:*", "received < 200KB", 200_000, "pass"),
        ("traffic:*", "sent < 16kbit/s", 2000, "fail"),
        ("traffic:*", "player.received.p95 < 1.9 kB/s", 2000, "fail"),
        ("traffic:*", "player.sent.mean < 2kbps", 200, "pass"),
        ("traffic:snapshot", "received > 0.1MiB/s", 20_000, "fail"),
        ("traffic:input", "player.sent.mean <= 200B/s", 200, "pass"),
        ("traffic:input", "received < 1GB", None, "invalid"),
        ("push:other", "loss < 100%", None, "invalid"),
        ("push:other", "lost == 0", None, "invalid"),
        ("push:other", "gap.max < 1h", None, "invalid"),
        ("push:other", "delay.p95 < 1h", None, "invalid"),
        ("push:other", "count < 5", None, "invalid"),
    ],
)
def test_a_threshold_is_held_to_its_figure(target, text, value, verdict):
    result = judged(target, text, gap_ms=RISING_MS, lost=50, reordered=4, duplicated=2)
    held = result.judgement.thresholds[-1]
    assert (held.target, held.value, result.verdict) == (
        target,
        value and pytest.approx(value, rel=0.005),
        verdict,
    )


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("2 KB", 2048),
        ("1MiB", 2**20),
        ("3 bytes/sec", 3),
        ("1Mbit/s", 125_000),
        ("1Mbps", 125_000),
        ("1KBps", 1024),
    ],
)
def test_bytes_go_in_steps_of_1024_and_bits_in_steps_of_1000(text, limit):
    assert parse_threshold("traffic:*", f"sent < {text}").limit == limit


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        ("push:snapshot", "gap < 50ms", "needs a statistic, as in gap.p95"),
        ("push:snapshot", "gap.p99 < 50", "needs a unit"),
        ("push:snapshot", "p95 < 50ms", "gap.p95, delay.p95"),
        ("push:snapshot", "dealy.p95 < 50ms", 'Did you mean "delay.p95"'),
        ("push:snapshot", "loss < 2", "between 0% and 100%"),
        ("push:snapshot", "reordered < 0.01", "a share like 1%"),
        ("push:snapshot", "received < 1MB", "goes under traffic:"),
        ("snapshot", "loss < 2%", "goes under push:NAME"),
        ("*", "gap.p99 < 1s", "goes under push:NAME"),
        ("traffic:*", "sent < 500", "like 5MB"),
        ("traffic:*", "sent < 5Mb/s", "Write 5MB/s or 5Mbit/s"),
        ("traffic:*", "player.sent.p95 < 5KB", "Write 5KB/s"),
        ("traffic:input", "player.sent.p95 < 5KB/s", "has only player.sent.mean"),
    ],
)
def test_a_mistake_is_explained(target, text, message):
    with pytest.raises(ValueError, match=message):
        parse_threshold(target, text)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("< 14ms", "fail"),
        ("< 16ms", "invalid"),
        ("< 24ms", "invalid"),
        ("< 26ms", "pass"),
        ("> 18ms", "invalid"),
    ],
)
def test_a_delay_is_judged_only_beyond_the_error_of_the_clocks(text, verdict):
    result = judged("push:snapshot", f"delay.p95 {text}", clock_error_s=0.005)
    assert result.verdict == verdict
    assert result.judgement.thresholds[-1].shown == "20 ms ± 5 ms between the clocks"
    errors = ElementTree.fromstring(junit_xml(result)).findall(".//error")
    assert len(errors) == 2 * (verdict == "invalid")


@pytest.mark.parametrize(
    ("text", "untimed", "verdict"),
    [
        ("delay.p95 < 100ms", 100, "pass"),
        ("delay.p95 < 100ms", 600, "invalid"),
        ("delay.mean < 100ms", 600, "invalid"),
        # A quarter of all took 20 ms: that settles the p95, but not the median.
        ("delay.p95 < 10ms", 600, "fail"),
        ("delay.p50 < 10ms", 600, "invalid"),
    ],
)
def test_a_minority_of_timed_pushes_proves_only_what_the_rest_cannot_change(text, untimed, verdict):
    assert judged("push:snapshot", text, untimed=untimed).verdict == verdict


def test_a_gap_that_our_own_pause_made_is_not_the_servers():
    play = Play(thresholds={"push:snapshot": ["gap.max < 200ms"]}).snapshots(gap_ms=[50] * 199 + [550])
    paused, unpaused = ({"gap:snapshot": Histogram.of([seconds])} for seconds in (0.55, 0.05))
    play.journal.add(Slice(paused=paused, unpaused=unpaused))
    result = play.tick().finish()
    assert result.verdict == "invalid" and "the load generator paused" in result.reasons[0]


@pytest.mark.parametrize(("lag_s", "verdict"), [(0.001, "fail"), (0.9, "invalid")])
def test_nor_are_the_bytes_that_were_read_together_after_one(lag_s, verdict):
    play = Play(thresholds={"traffic:*": ["player.received.max < 3KB/s"]})
    for second in range(30):
        play.snapshots(count={9: 20, 10: 380}.get(second, 200)).tick(lag_s=lag_s if second == 9 else 0.001)
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("plan", "verdict"), [(PushPlan(0.05), "invalid"), (PushPlan(has_delay=True), "pass")]
)
def test_a_measured_push_that_never_came_is_named(plan, verdict):
    judgement = Play(pushes={"snapshot": plan}).steady(3).finish().judgement
    assert judgement.verdict == verdict and "never came" in (judgement.reasons + judgement.warnings)[0]
