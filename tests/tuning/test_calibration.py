import json
import math
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from robots.files import InputError
from robots.ladder import Ladder
from robots.tuning import GameFailure, Plan, tune
from tests.tuning.games import Game, kinds, play, rms, watched

SMALL = Plan(battles=400)


HARDER_GAMES = [Game("steep"), Game("far off"), Game("s-shaped"), Game("bent", fan=1.25)]


@pytest.mark.parametrize(
    "game",
    [Game("straight", draws=0.1), *(pytest.param(game, marks=pytest.mark.slow) for game in HARDER_GAMES)],
    ids=repr,
)
def test_ten_thousand_battles_place_the_levels_within_a_tenth_of_a_logit(game):
    tuned = tune(game)
    assert kinds(tuned) == []
    assert rms(game.errors(tuned)) < 0.10
    for check in tuned.checks:
        truth = game.logit(check.value, check.player)
        assert math.log(check.predicted / (1 - check.predicted)) == pytest.approx(truth, abs=0.25)


@pytest.mark.long
def test_intervals_hold_the_truth_95_times_in_100_and_sound_games_raise_no_alarm():
    game, held = Game("bent"), []
    for seed in range(40):
        tuned = tune(game, Plan(battles=3000, seed=seed))
        assert tuned.passed
        for row in tuned.levels:
            wanted = tuned.plan.target_logit - (row.level - 10.5) * 0.25
            held.append(game.logit(row.high, "middle") <= wanted <= game.logit(row.low, "middle"))
    assert 0.89 < sum(held) / len(held) < 0.995


def test_any_level_count_target_and_player_count():
    tuned = tune(play, Plan(players=("middle",), levels=7, target=0.5, spacing=0.4))
    assert len(tuned.levels) == 7
    assert rms(play.errors(tuned)) < 0.12
    assert tuned.settles_at == {"middle": 4}


def test_the_battles_are_as_many_as_asked_each_with_its_own_seed_and_inside_the_range():
    battles = []
    tune(watched(play, battles), Plan(battles=1003, range=(0.45, 1.7777777)))
    assert len({seed for _, _, seed in battles}) == len(battles) == 1003
    assert all(0.45 <= multiplier <= 1.7777777 and 0 <= seed < 2**31 for multiplier, _, seed in battles)


@pytest.mark.parametrize(
    "game, limits, kind",
    [
        (Game("flat"), None, "no_effect"),
        (Game("straight", draws=1), None, "no_effect"),
        (lambda *_: "win", None, "no_effect"),
        (Game("backwards"), None, "backwards"),
        (Game("levels off"), None, "cannot_span"),
        (Game("straight"), (0.8, 1.2), "cannot_span"),
    ],
)
def test_a_useless_knob_is_named_and_gives_no_table(tmp_path, game, limits, kind):
    tuned = tune(game, Plan(range=limits), out=tmp_path)
    assert (kinds(tuned), tuned.passed) == ([kind], False)
    assert {path.name for path in tmp_path.iterdir()} == {"battles.jsonl", "report.html"}


@pytest.mark.parametrize(("curve", "side", "place"), [("peaks", "End", 1.8), ("dips", "Start", 0.8)])
def test_a_knob_that_works_both_ways_is_named_with_the_side_to_keep(curve, side, place):
    [finding] = tune(Game(curve), Plan(range=(0.2, 8))).findings
    assert (finding.kind, f"{side} --range there" in finding.message) == ("turns", True)
    assert float(re.search(r"near (\d+(\.\d+)?)", finding.message)[1]) == pytest.approx(place, rel=0.3)


def test_the_pilot_spares_the_other_battles_of_a_hopeless_range():
    assert tune(play, Plan(range=(0.9, 1.1))).battles == 2000


@pytest.mark.parametrize("curve, place", [("cliff", 1.1), ("wall", 1.1), ("stairs", math.exp(0.25))])
def test_a_cliff_is_found_where_it_is(curve, place):
    tuned = tune(Game(curve))
    assert (kinds(tuned), tuned.passed) == (["cliff"], False)
    named = map(float, re.findall(r"\d\.\d+", tuned.findings[0].message))
    assert any(each == pytest.approx(place, rel=0.015) for each in named)


def test_a_quick_tune_says_that_it_can_miss_a_cliff():
    tuned = tune(play, Plan(battles=2000))
    assert "few_battles" in kinds(tuned)
    assert tuned.passed


def test_the_check_refutes_a_table_when_the_game_changes_under_it():
    battles = []
    tuned = tune(
        watched(lambda m, *rest: play(m * (1.4 if len(battles) > 2700 else 1), *rest), battles),
        Plan(battles=3000),
    )
    assert "check_failed" in kinds(tuned)
    assert not tuned.passed


@pytest.mark.slow
def test_players_out_of_order_or_out_of_step_are_warned_of():
    tuned = tune(Game("straight", fan=2), Plan(players=("strong", "middle", "weak")))
    assert {"player_order", "uneven_players", "unserved"} == set(kinds(tuned))
    assert tuned.passed


@pytest.mark.slow
def test_any_executor_gives_the_same_table():
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, get_context("spawn")) as processes:
        tables = [tune(play, SMALL, executor=executor).levels for executor in (None, threads, processes)]
    assert tables[0] == tables[1] == tables[2] != tune(play, Plan(battles=400, seed=1)).levels


def test_a_tune_resumes_where_it_stopped_even_after_a_torn_write(tmp_path):
    battles, fails_at = [], [150]

    def fragile(*battle):
        if len(battles) in fails_at:
            raise OSError("lost the test rig")
        return play(*battle)

    game = watched(fragile, battles)
    with pytest.raises(GameFailure, match="lost the test rig") as caught:
        tune(game, SMALL, out=tmp_path)
    assert f"seed {battles[-1][2]} " in str(caught.value)
    with (tmp_path / "battles.jsonl").open("a") as journal:
        journal.write('[1.0, "we')
    tuned = tune(game, SMALL, out=tmp_path)
    assert len(battles) == 400 + 1 + 40  # The one that failed, and those played again.
    assert tuned.levels == tune(play, SMALL).levels
    assert Ladder.from_file(tmp_path / "levels.json") == tuned.ladder()


def test_a_game_that_changed_out_of_sight_is_not_resumed(tmp_path):
    strength = [1.0]

    def game(multiplier, player, seed):
        return play(multiplier * strength[0], player, seed)

    first = tune(game, SMALL, out=tmp_path)
    strength[0] = 1.2
    with pytest.raises(InputError, match=r"holds a win for .* now a loss.*--force-resume"):
        tune(game, SMALL, out=tmp_path)
    assert tune(game, SMALL, out=tmp_path, force_resume=True).levels == first.levels


def test_another_tune_or_run_in_the_folder_is_left_alone(tmp_path):
    tune(play, SMALL, out=tmp_path)
    table = (tmp_path / "levels.json").read_bytes()
    with pytest.raises(InputError, match="another tune, with seed 0"):
        tune(play, Plan(battles=400, seed=1), out=tmp_path)
    (tmp_path / "battles.jsonl").write_text(json.dumps({"format": 3}) + "\n")
    with pytest.raises(InputError, match="Upgrade"):
        tune(play, SMALL, out=tmp_path)
    (tmp_path / "battles.jsonl").unlink()
    with pytest.raises(InputError, match=r"already holds levels\.json"):
        tune(play, SMALL, out=tmp_path)
    assert (tmp_path / "levels.json").read_bytes() == table


def test_a_players_name_stays_text_in_the_report(tmp_path):
    name = "<script>alert(1)</script>"
    tune(lambda m, _, seed: play(m, "middle", seed), Plan(players=(name,), battles=400), out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
