import math
import re

import pytest

from robots.files import InputError
from robots.ladder import Ladder
from robots.tuning import Plan, load_knobs, tune
from tests.tuning.games import STAIRCASE, Rules, kinds, rms, watched


def spread(errors):
    """Without the error of level 1, which every difficulty shares."""
    return rms([error - sum(errors) / len(errors) for error in errors])


def test_an_undeclared_staircase_is_found_with_the_flags_that_declare_it():
    tuned = tune(STAIRCASE, Plan(range=(1, 11)))
    assert (kinds(tuned), tuned.passed, tuned.distinct_levels) == (["cliff"], False, 9)
    assert "--range 1..11 --integer" in tuned.findings[0].message


@pytest.mark.parametrize("plan", [Plan(range=(0, 100)), Plan(range=(0, 100), integer=True)])
def test_wider_steps_are_found_with_one_value_from_each(plan):
    (finding,) = tune(Rules(lambda value: 0.75 * (value // 10 - 5)), plan).findings
    values = re.search(r"seem to be ([\d.,]+)\.", finding.message)[1].split(",")
    steps = [float(value) // 10 for value in values]
    assert set(range(2, 9)) <= set(steps)
    assert len(set(steps)) == len(steps)


def test_steps_that_a_named_knob_hides_are_found():
    game = Rules(lambda bot: -4 * math.log(math.ceil(bot["wait"] / 0.2) * 0.2) - 3)
    tuned = tune(game, Plan(knobs={"wait": "1s..210ms"}))
    assert kinds(tuned) == ["cliff"]
    assert "list its real values in the file" in tuned.findings[0].message


@pytest.mark.parametrize(
    "difficulty", [lambda value: min(3, 0.5 * (value - 6)), lambda value: 3 * math.tanh((value - 50) / 5)]
)
def test_a_knob_that_levels_off_is_no_cliff(difficulty):
    assert tune(Rules(difficulty), Plan(range=(0, 100))).passed


def test_a_preset_that_nobody_beats_is_named():
    tuned = tune(Rules({"a": -1, "b": 1, "god": 50}.get), Plan(values=("a", "b", "god"), battles=3000))
    assert any('hardly ever win at "god"' in finding.message for finding in tuned.findings)


def test_a_declared_staircase_has_a_level_for_each_value(tmp_path):
    battles = []
    tuned = tune(watched(STAIRCASE, battles), Plan(range=(1, 11), integer=True), out=tmp_path)
    assert {(type(value), value) for value, _, _ in battles} == {(int, value) for value in range(1, 12)}
    assert (kinds(tuned), tuned.distinct_levels) == ([], 11)
    assert spread(STAIRCASE.errors(tuned)) < 0.12
    ladder = Ladder.from_file(tmp_path / "levels.json")
    assert (ladder, ladder.values) == (tuned.ladder(), tuple(range(1, 12)))


@pytest.mark.parametrize(
    "difficulty, ends, integer",
    [
        (lambda value: 0.7 * value, (-5, 5), False),
        (lambda value: 3 - 8 * value, (1, 0), False),
        (lambda value: -1.7 * math.log(value) - 4, (1, 0.01), False),
        (lambda value: 0.9 * math.log((value + 1) / 30), (0, 2000), True),
        (lambda value: -0.04 * value - 4, (0, -200), True),
    ],
)
def test_zero_negative_and_falling_ranges(difficulty, ends, integer):
    game, battles = Rules(difficulty), []
    tuned = tune(watched(game, battles), Plan(range=ends, integer=integer))
    assert tuned.passed
    assert len(tuned.levels) >= 19
    assert all(
        min(ends) <= value <= max(ends) and isinstance(value, int) == integer for value, _, _ in battles
    )
    assert spread(game.errors(tuned)) < 0.12
    assert abs(difficulty(tuned.levels[0].value) + difficulty(tuned.levels[-1].value)) < 0.6


def test_presets_are_put_in_their_measured_order_and_twins_are_named():
    game = Rules({"a": -1.5, "b": -0.5, "twin": -0.5, "hard": 1.5, "less": 0.6}.get)
    tuned = tune(game, Plan(values=("a", "b", "twin", "hard", "less")))
    assert [row.value for row in tuned.levels][3:] == ["less", "hard"]
    assert (kinds(tuned), tuned.passed, tuned.distinct_levels) == (["value_order", "few_levels"], True, 4)
    assert '"less" is easier than "hard"' in tuned.findings[0].message
    assert spread(game.errors(tuned)) < 0.12


def test_presets_with_no_trend_still_have_an_effect():
    tuned = tune(Rules({"a": 1.2, "b": -1.2, "c": 1.3}.get), Plan(values=("a", "b", "c"), battles=2000))
    assert tuned.levels[0].value == "b"


def test_the_ladder_slides_into_the_range_and_names_whom_it_cannot_serve():
    game = Rules(lambda value: 7.8 * value - 0.4)
    tuned = tune(game, Plan(range=(0, 1)))
    assert (kinds(tuned), tuned.passed, len(tuned.levels)) == (["unserved"], True, 20)
    rate = re.search(r': "weak" wins only (\d+)% at level 1\. ', tuned.findings[0].message)[1]
    assert int(rate) == pytest.approx(48, abs=5)
    assert (tuned.levels[0].value, tuned.levels[-1].difficulty) == (0, 4.75)
    assert spread(game.errors(tuned)) < 0.12
    ladder = tuned.ladder()
    assert ladder.level(ladder.new_player()) in (2, 3)


def test_a_ladder_that_serves_nobody_is_unfit():
    tuned = tune(Rules({1: -3.2, 2: -2.2}.get), Plan(values=(1, 2), battles=2000))
    assert ("serves_nobody" in kinds(tuned), tuned.passed) == (True, False)


def test_contexts_get_their_offsets_and_are_checked():
    game = Rules(lambda value: 0.8 * (value - 3), {"first": 0.9, "second": 0.1})
    tuned = tune(game, Plan(range=(0, 7), integer=True, contexts=("first", "second")))
    assert tuned.ladder().contexts == pytest.approx({"first": 0.4, "second": -0.4}, abs=0.08)
    assert {check.context for check in tuned.checks} == {"first", "second"}
    for context, rates in tuned.levels[4].win_rates_in.items():
        truth = game.logit(4, "middle", context)
        assert math.log(rates["middle"] / (1 - rates["middle"])) == pytest.approx(truth, abs=0.2)


def knobs(tmp_path, text):
    (tmp_path / "knobs.yaml").write_text(text)
    return load_knobs(tmp_path / "knobs.yaml")


def test_named_knobs_move_together(tmp_path):
    text = (
        "knobs:\n  wait: 900..100\n  depth: {easiest: 1, hardest: 3, integer: true}\n  book: [false, true]\n"
    )
    game = Rules(lambda bot: (500 - bot["wait"]) / 160 + 0.5 * (bot["depth"] - 2) + 0.2 * bot["book"])

    def greedy(bot, player, seed):
        result = game(bot, player, seed)
        bot.clear()
        return result

    tuned = tune(greedy, Plan(knobs=knobs(tmp_path, text)), out=tmp_path / "out")
    assert tuned.passed
    assert spread(game.errors(tuned)) < 0.12
    for bot in Ladder.from_file(tmp_path / "out" / "levels.json").values:
        share = (900 - bot["wait"]) / 800
        assert (type(bot["depth"]), bot["book"]) == (int, share >= 0.5)
        assert abs(bot["depth"] - 1 - 2 * share) <= 0.5
    assert (tmp_path / "out" / "levels.csv").read_text().startswith("level,wait,depth,book,")


def test_units_and_fixed_knobs(tmp_path):
    text = "knobs:\n  wait: 900ms..0.4\n  slips: {easiest: 40%, hardest: 2%}\n  speed: 3\n"
    knob = Plan(knobs=knobs(tmp_path, text)).knob
    assert [knob.value(position) for position in knob.limits] == [
        {"wait": 0.9, "slips": 0.4, "speed": 3},
        {"wait": 0.4, "slips": 0.02, "speed": 3},
    ]


@pytest.mark.parametrize(
    "text, message",
    [
        ("wait: 1..2", 'unknown key "wait"'),
        ("knobs:\n  a: 1..2\n  wait: 1-2", r":3: .*like 0\.5\.\.2"),
        ("knobs:\n  wait: [900, 100]", r"write 900\.\.100 for a range"),
        ("knobs:\n  wait: {easiest: 1}", "easiest and hardest, or values"),
        ("knobs:\n  wait: {easyest: 1, hardest: 2}", 'Did you mean "easiest"'),
        ("knobs:\n  wait: {easiest: 1, hardest: 2.5, integer: true}", "whole numbers"),
        ("knobs:\n  wait: {easiest: 1, hardest: .inf}", "finite"),
        ("knobs:\n  wait: 3..3", "no knob moves"),
        ("format: 2\nknobs:\n  wait: 1..2", "Upgrade Sparring"),
    ],
)
def test_a_bad_knob_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        knobs(tmp_path, text)
