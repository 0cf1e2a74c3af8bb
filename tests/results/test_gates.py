"""The rules by which a gate is named, on a real recorder with a clock of our own."""

import math

import pytest

from robots.metrics.gate_meter import GatePlayer
from robots.metrics.gates import WHOLE_PARTY, ByPlayer, step_of
from robots.metrics.players import PlayerRecord
from robots.verdict.gates import statuses
from robots.verdict.peers import Measure, chance_of, worse_than_peers
from tests.results.runs import Play


def play(small=None, robots=(196, 4), party=1, each=100, own_drops=0, cold=False, **options):
    """Two gates. `small(index, turn)` gives a request's time there in ms, or what befalls it."""
    run = Play(**options)
    recorder, players = run.recorder, []
    for name, count in zip(("big", "small"), robots, strict=True):
        for index in range(count):
            gate = GatePlayer(recorder.gate(name, f"tcp://{name}:1", count), party)
            player = PlayerRecord(recorder.players, gate)
            players.append(player)
            player.enter(0)
            gate.connected()
            for turn in range(each):
                outcome = (small(index, turn) if small and name == "small" else None) or 5
                if outcome in ("refused", "doubted"):
                    recorder.failure("game_error", "buy", "no", doubted=outcome == "doubted")
                    gate.failed("buy", "no", None, outcome == "doubted")
                elif outcome == "starved":
                    player.starved(turn / 2, turn / 2 + 0.4, "push:snapshot")
                else:
                    ms, paused_ms = outcome if isinstance(outcome, tuple) else (outcome, 0)
                    recorder.request("buy", ms / 1000)
                    gate.request("buy", ms / 1000, paused_ms / 1000)
    for player in players:
        player.leave(60)
    recorder.datagrams(10**6 * bool(own_drops), own_drops)
    if cold:
        run.journal.add(recorder.drain())
        run.requests()
        run.journal.add(warm := recorder.drain(), warm)
    result = run.tick(length_s=60).finish()
    return result.verdict, statuses(result.run)["small"], statuses(result.run)["big"]


def every(nth, outcome, robots=math.inf):
    return lambda index, turn: outcome if turn % nth == 0 and index < robots else None


SICK, WORSE, WELL = ("fail", "sick", "same"), ("pass", "worse", "same"), ("pass", "same", "same")
UNCLEAR = ("pass", "unclear", "same")


@pytest.mark.parametrize(
    ("small", "options", "expected"),
    [
        (None, {}, WELL),
        # 0.4% of all requests, and 20% of the gate's.
        (every(5, "refused"), {}, SICK),
        (every(5, "refused"), {"thresholds": {"*": ["error_rate < 5%"]}}, SICK),
        (every(5, "refused"), {"thresholds": {"*": ["error_rate < 30%"]}}, WORSE),
        (every(5, "refused"), {"thresholds": {"buy": ["error_rate < 30%"]}}, WORSE),
        (every(5, "refused"), {"thresholds": {"buy": ["failures < 100"]}}, WORSE),
        (every(5, "refused"), {"warmup_s": 30, "cold": True}, WELL),
        (every(5, "doubted"), {}, UNCLEAR),
        # One account, one party, and too few events.
        (every(1, "refused", robots=1), {}, UNCLEAR),
        (every(5, "refused"), {"party": 4}, UNCLEAR),
        (every(100, "refused", robots=2), {}, WELL),
        (every(5, "starved"), {}, SICK),
        (every(5, "starved"), {"thresholds": {"*": ["availability > 80%"]}}, WORSE),
        (every(1, 100), {}, WORSE),
        (every(1, 12), {}, WELL),
        (every(1, 100), {"thresholds": {"*": ["p95 < 50ms"]}}, SICK),
        (every(1, 100), {"thresholds": {"each": ["p95 < 200ms"]}}, WORSE),
        (every(1, 100, robots=1), {"thresholds": {"*": ["p95 < 50ms"]}}, WELL),
        (every(1, (100, 95)), {"thresholds": {"*": ["p95 < 50ms"]}}, UNCLEAR),
        (every(5, 100), {"thresholds": {"*": ["p95 < 50ms"]}, "own_drops": 80}, WELL),
    ],
)
def test_a_gate_with_a_fiftieth_of_the_players(small, options, expected):
    assert play(small, **options) == expected


def test_four_players_beside_four_are_enough_and_three_are_not():
    assert play(every(2, "refused"), robots=(4, 4)) == SICK
    assert play(every(2, "refused"), robots=(3, 3)) == ("fail", "unclear", "same")


def test_a_gate_as_bad_as_a_named_one_is_named_too_and_both_are_held_against_the_healthy_one():
    def gate(failures, players, of):
        return Measure(
            failures, failures, 20 * of, of, ByPlayer({0: players * WHOLE_PARTY} if players else {})
        )

    named = worse_than_peers(
        {"eu": gate(90, 12, of=30), "us": gate(40, 20, of=20), "asia": gate(0, 0, of=10)}
    )
    assert {name: peers.gates for name, peers in named.items()} == {"eu": ("asia",), "us": ("asia",)}


@pytest.mark.parametrize(("mean_ms", "named"), [(5.5, []), (8, ["a"])])
def test_players_who_are_barely_slower_do_not_confirm_many_slow_requests(mean_ms, named):
    def gate(slow, ms):
        return Measure(slow, slow, 2000, 20, ByPlayer({step_of(ms): 20 * WHOLE_PARTY}))

    assert list(worse_than_peers({"a": gate(200, mean_ms), "b": gate(0, 5)})) == named


def test_the_chance_is_that_of_fishers_test():
    assert chance_of(4, 4, 0, 4) == pytest.approx(1 / 70)
    assert chance_of(3, 4, 1, 4) == pytest.approx(17 / 70)
    assert chance_of(20, 10**8, 0, 10**8) == pytest.approx(2**-20, rel=0.01)
