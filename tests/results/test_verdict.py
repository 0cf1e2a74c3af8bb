import pytest

from robots.metrics.outline import Outline, RobotOutline
from robots.metrics.run import Recovery
from tests.results.runs import Play

SLOW = {"buy": ["p95 < 1ms"]}


def test_a_healthy_run_passes_with_no_reasons():
    result = Play(thresholds={"buy": ["p95 < 50ms"]}).steady().finish()
    assert (result.verdict, result.exit_code, result.reasons) == ("pass", 0, [])


def test_a_missed_threshold_fails_and_is_named():
    result = Play(thresholds=SLOW).steady().finish()
    assert (result.verdict, result.exit_code) == ("fail", 1)
    assert result.reasons[0].startswith("buy: p95 < 1ms was missed")


@pytest.mark.parametrize("kind", ["connect", "disconnect", "decode", "timeout", "game_error"])
@pytest.mark.parametrize(("failures", "verdict"), [(2, "pass"), (3, "fail")])
def test_every_kind_of_failed_request_counts_in_the_error_rate(kind, failures, verdict):
    assert Play().failures(failures, kind).steady(10, 20).finish().verdict == verdict


def test_no_samples_is_invalid():
    play = Play()
    play.recorder.connected(0.001)
    play.recorder.heartbeat("ping", None)
    play.recorder.sent("move")
    result = play.tick().finish()
    assert (result.verdict, result.exit_code) == ("invalid", 3)
    assert result.reasons[0].startswith(
        "No samples: the robots only sent, and heard nothing. Add a heartbeat"
    )


def test_one_threshold_without_samples_is_invalid():
    result = Play(thresholds={"sell": ["p95 < 1s"]}).steady().finish()
    assert (result.verdict, result.reasons) == (
        "invalid",
        ["sell: p95 < 1s has no samples, so it proves nothing."],
    )


def test_a_target_never_reached_is_invalid_and_says_why():
    result = Play().failures(50, "connect", "connect", "Connection refused").tick(online=0).finish()
    assert result.verdict == "invalid"
    assert result.reasons == ["The target tcp://127.0.0.1:7000 was never reached: Connection refused."]


def test_a_server_that_exits_before_first_contact_is_invalid():
    play = Play()
    play.journal.server_exited(0, "exited with code 2")
    result = play.finish()
    assert (result.verdict, result.judgement.findings) == ("invalid", [])
    assert "exited with code 2" in result.reasons[0]


SPOILERS = {
    "interrupted": lambda play: play.journal.interrupted("SIGTERM"),
    "lost": lambda play: play.journal.invalid("Worker 2 was lost."),
    "descriptors": lambda play: play.recorder.invalid("The generator ran out of descriptors."),
    "overloaded": lambda play: play.steady(10, lag_s=0.2, cpu=1),
    "step_limit": lambda play: play.recorder.path_ended("step_limit"),
}


@pytest.mark.parametrize("word", SPOILERS)
def test_invalid_outranks_a_missed_threshold_but_not_a_server_exit(word):
    def result(exits):
        play = Play(thresholds=SLOW).steady()
        SPOILERS[word](play)
        if exits:
            play.journal.server_exited(9, "was killed by SIGKILL", "last words")
        return play.finish()

    spoilt, crashed = result(exits=False), result(exits=True)
    assert (spoilt.verdict, crashed.verdict) == ("invalid", "fail")
    assert word in spoilt.reasons[0]
    assert spoilt.judgement.generator_limited == (word in ("descriptors", "overloaded"))
    assert crashed.reasons[0] == "At 9s the server was killed by SIGKILL. Its log ends: last words"
    assert crashed.judgement.findings[0].detail == "last words"


@pytest.mark.parametrize(("faulty", "verdict"), [(10, "pass"), (11, "invalid")])
def test_over_one_percent_of_paths_ended_by_the_script_is_invalid(faulty, verdict):
    play = Play().steady()
    for path in range(1000):
        play.recorder.path_ended("script" if path < faulty else "timeout" if path < 500 else None)
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("calm_s", "busy_s", "lag_s", "cpu", "verdict"),
    [
        (0, 10, 0.004, 1.0, "invalid"),  # Robots queue for a full core.
        (0, 10, 0.3, 0.1, "invalid"),  # Something blocks the loop.
        (0, 2, 0.3, 1.0, "invalid"),  # All of a short run.
        (50, 10, 0.1, 1.0, "invalid"),  # The last stage of a ramp.
        (9, 1, 0.8, 1.0, "pass"),  # One hiccup.
        (8, 2, 0.1, 1.0, "pass"),  # Everyone connecting at once.
        (0, 10, 0.015, 0.3, "pass"),  # A busy neighbour.
        (0, 10, 0.0005, 0.95, "pass"),  # Busy, but nobody waits.
    ],
)
def test_only_a_saturated_generator_is_overloaded(calm_s, busy_s, lag_s, cpu, verdict):
    assert Play().steady(calm_s).steady(busy_s, lag_s=lag_s, cpu=cpu).finish().verdict == verdict


def test_a_loop_that_hardly_rests_is_overloaded_on_however_little_of_a_core():
    assert Play().steady(lag_s=0.0015, cpu=0.3, busy=0.99).finish().verdict == "invalid"
    assert Play().steady(lag_s=0.003, cpu=0.3, busy=0.8).finish().verdict == "invalid"


def test_a_missed_threshold_comes_with_a_warning_if_the_generator_fell_behind_briefly():
    result = Play(thresholds=SLOW).steady(2, lag_s=0.1, cpu=1).steady(28).finish()
    assert result.verdict == "fail"
    assert "fell behind for 2s of 30s" in result.judgement.warnings[0]


def test_one_long_pause_of_the_generator_is_a_warning():
    result = Play().steady().tick(lag_s=4, length_s=4).steady().finish()
    assert result.verdict == "pass"
    assert "paused for up to 4,000 ms" in result.judgement.warnings[0]


@pytest.mark.parametrize(
    ("recovered_s", "limit_s", "verdict"),
    [(3, 5, "pass"), (6, 5, "fail"), (None, 5, "fail"), (60, None, "pass")],
)
def test_a_reconnect_storm_is_held_to_its_limit(recovered_s, limit_s, verdict):
    play = Play().steady()
    play.journal.recovery(Recovery(5, 50, recovered_s, limit_s))
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("load", "told"),
    [
        ({"cpu": 0.15, "busy": 0.95}, "starved of CPU"),
        ({"cpu": 0.95, "busy": 0.95}, "Use fewer players"),
        (
            {"cpu": 0.95, "busy": 0.95, "held_s": {"plan in ops.py": 0.9}},
            "went on the plug-in plan in ops.py",
        ),
        (
            {"cpu": 0.01, "busy": 0.95, "held_s": {"fetch in ops.py": 0.9}},
            "went on the plug-in fetch in ops.py",
        ),
    ],
)
def test_an_overload_is_told_from_starvation_and_from_a_plug_in(load, told):
    (reason,) = Play().steady(lag_s=0.1, **load).finish().reasons
    assert told in reason


@pytest.mark.parametrize(("paused_s", "verdict"), [(0.9, "invalid"), (0.3, "fail")])
def test_a_threshold_missed_only_through_our_pause_proves_nothing(paused_s, verdict):
    play = Play(thresholds={"*": ["max < 500ms"]}).steady()
    play.recorder.request("buy", 1.0)
    play.recorder.paused("buy", 1.0, paused_s)
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("late_s", "limit", "verdict"), [(2, "15ms", "invalid"), (0, "15ms", "fail"), (2, "2ms", "fail")]
)
def test_a_loop_that_is_often_a_little_late_also_reads_replies_late(late_s, limit, verdict):
    play = Play(thresholds={"*": [f"p99 < {limit}"]}).steady().requests(20, ms=18)
    play.journal.run.generators["local"].late_s = late_s
    assert play.finish().verdict == verdict


def test_a_sure_miss_fails_a_run_beside_one_that_our_pause_explains():
    play = Play(thresholds={"*": ["max < 500ms", "p50 < 1ms"]}).steady()
    play.recorder.request("buy", 1.0)
    play.recorder.paused("buy", 1.0, 0.9)
    result = play.finish()
    assert (result.verdict, [reason.split(" was")[0] for reason in result.reasons]) == (
        "fail",
        ["all requests: p50 < 1ms"],
    )


@pytest.mark.parametrize(("doubted", "verdict"), [(True, "invalid"), (False, "fail")])
def test_failures_that_our_pause_may_have_caused_prove_nothing(doubted, verdict):
    assert Play().steady().failures(50, "disconnect", doubted=doubted).finish().verdict == verdict


@pytest.mark.parametrize(("floor", "verdict"), [(15, "invalid"), (25, "fail")])
def test_a_floor_on_throughput_allows_for_the_time_that_we_stood_still(floor, verdict):
    play = Play(thresholds={"*": [f"rps > {floor}"]}).steady(10, 20).tick(lag_s=5, length_s=5)
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("failures", "successes", "thresholds", "verdict"),
    [
        (2, 0, {}, "pass"),  # Too few to tell.
        (3, 0, {}, "fail"),
        (3, 97, {}, "pass"),  # 1% gives three in a hundred about one time in twelve.
        (10, 90, {}, "fail"),
        (50, 0, {"*": ["error_rate < 1%"]}, "fail"),
        (50, 50, {"*": ["error_rate < 20%"]}, "pass"),
        (50, 0, {"*": ["error_rate < 20%"]}, "pass"),
        (500, 500, {"mail": ["error_rate < 60%"]}, "pass"),  # Also over 1% of all requests.
        (500, 500, {"each": ["error_rate < 60%"]}, "pass"),
        (500, 0, {"mail": ["failures <= 500"]}, "pass"),
        (500, 500, {"mail": ["error_rate < 60%"], "*": ["error_rate < 1%"]}, "fail"),
    ],
)
def test_one_message_that_clearly_fails_fails_the_run_unless_that_is_tolerated(
    failures, successes, thresholds, verdict
):
    play = Play(thresholds=thresholds).steady(10, 1000).requests(successes, name="mail")
    assert play.failures(failures, name="mail").finish().verdict == verdict


@pytest.mark.parametrize(
    ("kind", "name", "verdict"),
    [("disconnect", "connection", "pass"), ("assert", "sane", "fail"), ("timeout", "gift", "fail")],
)
def test_among_few_requests_one_drop_is_a_hiccup_and_a_step_that_never_worked_is_not(kind, name, verdict):
    assert Play().steady(2).failures(1, kind, name).finish().verdict == verdict


def test_requests_that_the_end_cut_off_are_a_warning():
    play = Play().steady()
    play.recorder.unanswered()
    result = play.finish()
    assert result.verdict == "pass"
    assert result.judgement.warnings[0].startswith("1 request had no reply")


def test_a_run_of_logins_alone_is_invalid():
    outline = Outline(robots=(RobotOutline("shopper", 1, states=()),), rows=())
    result = Play(outline=outline).steady().finish()
    assert result.verdict == "invalid"
    assert result.reasons[0].startswith("No robot played a state")
