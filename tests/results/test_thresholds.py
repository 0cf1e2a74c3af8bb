import pytest

from robots.metrics.recorder import Recorder
from robots.verdict.evaluation import evaluate
from robots.verdict.thresholds import parse_threshold


@pytest.fixture(scope="module")
def totals():
    """Ten seconds: 1,000 buys of 1 to 1,000 ms, the slowest 7 refused; and ten chat sends."""
    recorder = Recorder()
    for ms in range(1, 994):
        recorder.request("buy", ms / 1000)
    for ms in range(994, 1001):
        recorder.failure("game_error", "buy", "sold_out", latency_s=ms / 1000)
    for turn in range(10):
        recorder.sent("chat")
        recorder.timer("checkout", 2.0)
        recorder.counter("gold", 5)
        recorder.rate("won", turn < 6)
    recorder.counter("cheats", 0)
    return recorder.drain()


@pytest.mark.parametrize(
    ("target", "text", "status"),
    [
        ("buy", "p95 < 960ms", "pass"),
        ("buy", "p95 < 940ms", "fail"),
        ("buy", "P(99.9)<=1.1 S", "pass"),
        ("buy", "median ≤ 490ms", "fail"),
        ("buy", "avg < 501ms", "pass"),
        ("buy", "max < 1s", "fail"),
        ("buy", "min >= 1ms", "pass"),
        ("buy", "error_rate <= 0.7%", "pass"),
        ("buy", "error rate < 0.7 %", "fail"),
        ("buy", "error_rate < 0.01", "pass"),
        ("buy", "failures == 0", "fail"),
        ("buy", "count = 1000", "pass"),
        ("*", "rps >= 100", "pass"),
        ("*", "throughput > 100/s", "fail"),
        ("*", "count == 1000", "pass"),
        ("chat", "count == 10", "pass"),
        ("chat", "rps > 1", "fail"),
        ("timer:checkout", "p50 < 1s", "fail"),
        ("counter:gold", "count >= 50", "pass"),
        ("counter:gold", "rps > 5", "fail"),
        ("counter:cheats", "count == 0", "pass"),
        ("rate:won", "rate > 55%", "pass"),
        ("rate:won", "rate > 65%", "fail"),
        ("sell", "p95 < 1h", "no_samples"),
        ("sell", "error_rate < 1%", "no_samples"),
        ("sell", "count < 5", "no_samples"),
        ("chat", "max < 1h", "no_samples"),
        ("timer:other", "p50 < 1h", "no_samples"),
        ("counter:other", "count < 5", "no_samples"),
        ("rate:other", "rate < 5%", "no_samples"),
    ],
)
def test_a_threshold_is_held_to_its_figure(totals, target, text, status):
    result = evaluate([parse_threshold(target, text)], totals, 10)[-1]
    assert (result.target, result.status) == (target, status)


def test_each_holds_every_name_that_has_the_figure(totals):
    limits = [parse_threshold("each", "p50 < 1ms"), parse_threshold("each", "count > 100")]
    outcomes = [(result.target, result.status) for result in evaluate(limits, totals, 10)[1:]]
    assert outcomes == [("buy", "fail"), ("buy", "pass"), ("chat", "fail")]


def test_only_a_pooled_error_rate_replaces_the_default_one(totals):
    def texts(target, text):
        return [result.text for result in evaluate([parse_threshold(target, text)], totals, 10)]

    assert texts("*", "error_rate < 5%") == ["error_rate < 5%"]
    assert texts("*", "p95 < 1s") == ["error_rate < 1%", "p95 < 1s"]
    assert texts("buy", "error_rate < 5%") == ["error_rate < 1%", "error_rate < 5%"]


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        ("buy", "fast", "not a threshold"),
        ("buy", "p95 < 50", "needs a unit: 50ms"),
        ("buy", "p95 < 5%", "not a length of time"),
        ("buy", "p101 < 5ms", "not a percentile"),
        ("buy", "eror_rate < 1%", 'Did you mean "error_rate"'),
        ("buy", "error_rate < 5", "between 0% and 100%"),
        ("buy", "error_rate < 1", "1% or 100%"),
        ("buy", "error_rate < 0,5%", "not a limit"),
        ("buy", "count > nan", "not a limit"),
        ("rate:won", "p95 < 5ms", "use one of rate, count"),
        ("buy", "availability > 99%", 'goes under "\\*"'),
        ("timer:", "p95 < 5ms", "needs a name"),
    ],
)
def test_a_mistake_is_explained(target, text, message):
    with pytest.raises(ValueError, match=message):
        parse_threshold(target, text)


@pytest.mark.parametrize(
    ("target", "text", "value"),
    [
        ("sane", "error_rate < 5%", 1 / 50),
        ("flawless", "failures == 0", 0),
        ("connect", "error_rate < 5%", 1 / 25),
        ("connect", "max < 1s", 0.25),
        ("connection", "error_rate < 10%", 2 / 24),
        ("heartbeat", "failures == 0", 0),
        ("buy", "error_rate <= 50%", 1 / 2),
    ],
)
def test_what_is_counted_only_when_it_fails_is_judged_by_all_its_tries(target, text, value):
    recorder = Recorder()
    for _ in range(49):
        for name in ("sane", "flawless", "buy"):
            recorder.passed(name)
    for _ in range(24):
        recorder.connected(0.25)
    for kind, name in [("assert", "sane"), ("connect", "connect"), *[("disconnect", "connection")] * 2]:
        recorder.failure(kind, name, "")
    recorder.request("buy", 0.1)
    recorder.failure("game_error", "buy", "", latency_s=0.1)
    totals = recorder.drain()
    result = evaluate([parse_threshold(target, text)], totals, 10)[-1]
    assert (result.status, result.value) == ("pass", pytest.approx(value))
    each = {
        result.target: result.value
        for result in evaluate([parse_threshold("each", "error_rate < 5%")], totals, 10)[1:]
    }
    assert each == pytest.approx({"sane": 1 / 50, "connect": 1 / 25, "connection": 2 / 24, "buy": 1 / 2})
