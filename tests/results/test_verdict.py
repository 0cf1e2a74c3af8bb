import pytest

from robots.metrics.outline import Outline, RobotOutline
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
    play.recorder.heartbeat("ping", 0.001)
    result = play.tick().finish()
    assert (result.verdict, result.exit_code) == ("invalid", 3)
    assert result.reasons == ["No samples: the robots made no request."]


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


def test_a_remote_server_that_vanishes_fails_however_small_the_error_rate():
    result = Play().steady(10, 1000).failures(1, "connect", "connect").tick(online=0).tick(online=0).finish()
    assert (result.verdict, [finding.kind for finding in result.judgement.findings]) == (
        "fail",
        ["server_exit"],
    )


def test_a_refused_connect_is_no_vanishing_if_the_server_is_heard_again_or_others_are_online():
    assert Play().steady().failures(1, "connect").tick(online=0).steady(1).finish().verdict == "pass"
    assert Play().steady().failures(1, "connect").tick(online=49).finish().verdict == "pass"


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
    play.journal.recovery(5, dropped=50, recovered_s=recovered_s, limit_s=limit_s)
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("timeouts", "recovers", "verdict"), [(50, False, "fail"), (49, False, "pass"), (50, True, "pass")]
)
def test_a_server_that_hangs_for_good_fails_though_the_error_rate_holds(timeouts, recovers, verdict):
    play = Play().steady(10, 1000).tick().failures(timeouts, "timeout").tick().steady(int(recovers))
    result = play.finish()
    assert result.verdict == verdict
    assert [finding.kind for finding in result.judgement.findings] == ["stall"] * (verdict == "fail")


@pytest.mark.parametrize(
    ("silent_s", "waiting", "slowest_ms", "verdict"),
    [(4, 50, 5, "invalid"), (1, 50, 5, "pass"), (4, 5, 5, "pass"), (4, 50, 5000, "pass")],
)
def test_a_run_that_ends_in_an_unusual_silence_proves_nothing(silent_s, waiting, slowest_ms, verdict):
    play = Play().requests(1, slowest_ms).steady().steady(silent_s, count=0)
    for _ in range(waiting):
        play.recorder.unanswered()
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(("robots", "verdict"), [(2, "pass"), (3, "fail")])
def test_over_one_percent_of_robots_shut_out_fails_and_fewer_warn(robots, verdict):
    play = Play(users=200).steady()
    play.recorder.state("shopper", "buy")
    play.journal.shut_out(robots)
    result = play.finish()
    [told] = result.reasons + result.judgement.warnings
    assert (result.verdict, told.startswith(f"{robots} of 200 robots were shut out")) == (verdict, True)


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
