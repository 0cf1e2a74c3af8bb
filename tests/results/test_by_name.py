"""Each message and timer over time: what is kept, and what is said of it."""

import math
import random

import msgspec
import pytest

from robots.metrics.by_name import Samples
from robots.metrics.folder import load_run
from robots.metrics.histogram import Histogram
from robots.metrics.timeline import MAX_CHARTED, Window
from robots.reports.report import report_html
from robots.reports.rises import find_rise
from robots.verdict.judge import result_of
from tests.results.runs import Play


def test_merged_windows_have_the_percentiles_of_all_their_samples(tmp_path):
    play, rng, seconds = Play(), random.Random(1), []
    for second in range(1000):
        # Every fourth second is quiet and slow, which a mean of percentiles would get far wrong.
        count, usual_s = (2, 0.9) if second % 4 == 0 else (30, 0.004)
        seconds.append([usual_s * rng.lognormvariate(0, 0.7) for _ in range(count)])
        for each in seconds[-1]:
            play.recorder.request("buy", each)
        if second >= 500:
            play.recorder.timer("buy", 2.0)
        play.failures(second == 700, "timeout").tick()
    (tmp_path / "run.json").write_bytes(msgspec.json.encode(play.journal.run))
    timeline = load_run(tmp_path).timeline
    by_name = timeline.by_name()
    assert timeline.ticks_per_window == 8
    for window, samples in zip(timeline.windows, by_name["message", "buy"], strict=True):
        times = sorted(each for second in seconds[int(window.start_s) : int(window.end_s)] for each in second)
        exact = [times[math.ceil(len(times) * percent / 100) - 1] for percent in (50, 95, 99)]
        assert samples.percentiles((50, 95, 99)) == pytest.approx(exact, rel=0.0511)
        failures = window.start_s <= 700 < window.end_s
        assert (samples.count, samples.failures) == (len(times) + failures, failures)
    assert [samples.count for samples in by_name["timer", "buy"]] == [0] * 62 + [4] + [8] * 62


def test_packing_is_spread_over_ticks_and_keeps_up():
    play, parts = Play(), []
    for _ in range(1900):
        play.steady(1, count=1)
        parts.append(sum(len(window.by_name.parts) for window in play.journal.run.timeline.windows))
    assert max(parts) <= 250
    assert parts[240] >= 239


def test_names_past_the_cap_are_in_the_table_and_the_report_says_so(tmp_path):
    play = Play(tmp_path)
    for number in range(MAX_CHARTED["message"] + 3):
        play.requests(1, name=f"m{number}")
    play.recorder.timer("match", 1.0)
    play.tick().finish()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (page.count('<section id="message-'), page.count('<section id="timer-')) == (400, 1)
    assert (
        "Only the first 400 messages that the run met have charts. The tables also have the other 3." in page
    )
    assert "<bdi>m402</bdi></td>" in page


def test_damaged_counts_cost_only_their_charts(tmp_path):
    run = Play().steady(3).finish().run
    run.timeline.windows[1].by_name.parts = [b"garbage"]
    page = report_html(result_of(run), tmp_path)
    assert "that part of run.json is damaged" in page and "Latency of all requests" in page


def rise_of(usual_ms, seconds=120, per_second=40, seed=1):
    rng = random.Random(seed)
    times = (
        Histogram.of(usual_ms(at, rng) / 1000 * rng.lognormvariate(0, 0.2) for _ in range(per_second))
        for at in range(seconds)
    )
    series = [Samples.of(each, each.count) for each in times]
    return find_rise([Window(at, at + 1) for at in range(seconds)], series)


@pytest.mark.parametrize(("per_second", "within_s"), [(3, 21), (40, 3)])
@pytest.mark.parametrize("step_s", [50, 55, 76])
def test_a_step_is_found_with_its_time_and_levels(per_second, within_s, step_s):
    rise = rise_of(lambda at, _: 300 if at >= step_s else 4, per_second=per_second)
    assert rise.from_s <= step_s <= rise.to_s <= rise.from_s + within_s
    p95 = math.exp(1.645 * 0.2)
    assert (rise.before_s, rise.after_s) == pytest.approx((0.004 * p95, 0.3 * p95), rel=0.15)


def test_a_step_is_not_credited_with_the_climb_that_follows_it():
    rise = rise_of(lambda at, _: 4 if at < 40 else 40 if at < 60 else 40 + 50 * (at - 60))
    assert rise.from_s <= 40 <= rise.to_s and rise.after_s < 0.07


NO_STEP = {
    "steady": lambda at, rng: 20,
    "one reply in twenty is slow": lambda at, rng: 400 if rng.random() < 0.05 else 4,
    "a heavy tail": lambda at, rng: 4 * rng.paretovariate(1),
    "a slow climb": lambda at, rng: 4 + 3 * at,
    "a spike": lambda at, rng: 300 if 12 <= at < 19 else 4,
    "a fall": lambda at, rng: 300 if at < 15 else 4,
    "too small to matter": lambda at, rng: 2 if at > 15 else 0.2,
}


@pytest.mark.parametrize("name", NO_STEP)
def test_nothing_is_claimed_without_a_step(name):
    assert not any(rise_of(NO_STEP[name], seconds, 20, seed) for seed in range(50) for seconds in (24, 60))
