from itertools import accumulate
from random import Random
from statistics import fmean

import pytest

from robots.ladder import Ladder, Player
from tests.ladder.careers import after, chances, error

PLATEAU = (0, 0, 0, 0, 0, 1)
TABLES = {
    "presets": (0, 1.2, 2.4),
    "integers": tuple(0.6 * index for index in range(11)),
    "tiny then large": (0, *accumulate([0.05] * 10 + [0.6] * 9)),
    "plateau": PLATEAU,
}


def ladder_of(difficulties, **settings):
    return Ladder(len(difficulties), difficulties=difficulties, **settings)


@pytest.mark.parametrize("rule", ["adaptive", "fixed"])
@pytest.mark.parametrize("decimals", [3, 4])
def test_even_steps_written_out_change_nothing(rule, decimals):
    written = ladder_of(tuple(round(index / 7, decimals) for index in range(20)), spacing=1 / 7, rule=rule)
    results = Random(1).choices(["win", "loss"], k=100)
    assert after(written, results) == after(Ladder(spacing=1 / 7, rule=rule), results)


def test_the_real_steps_count_and_spacing_does_not():
    results = ["win", "loss", "loss", "win"]
    expected = after(Ladder(3, spacing=1.2), results).position
    assert after(ladder_of((0, 1.2, 2.4), spacing=0.25), results).position == pytest.approx(expected)


def test_a_newcomer_starts_at_the_middle_difficulty():
    ladder = ladder_of((0, 0.1, 0.2, 0.3, 0.4, 2, 4))
    assert ladder.level(ladder.new_player()) == 6


def test_a_step_is_the_same_logits_on_either_side_of_a_level():
    variance = 0.2009 / (1 + 0.2275 * 0.2009)
    player = ladder_of((0, 0.2, 1.2)).record(Player(1.9, variance=0.2), "win")
    # Of the win's logits, 0.02 reach level 2. The gap after it is 1 logit wide.
    assert player.position == pytest.approx(2 + variance * 0.35 - 0.02)


def test_the_fixed_rule_is_quicker_among_close_levels_and_no_slower_elsewhere():
    # The mean step is 0.6, so the first gap goes three times as fast, and takes 0.1 / 3 of the win's move.
    player = ladder_of((0, 0.2, 1.2), rule="fixed").record(Player(1.9, variance=1), "win")
    assert player.position == pytest.approx(2 + 0.75 * 0.35 - 0.1 / 3)


@pytest.mark.parametrize("rule", ["adaptive", "fixed"])
def test_a_settled_player_crosses_a_plateau_at_the_top_speed(rule):
    ladder = ladder_of(PLATEAU, rule=rule)
    assert ladder.record(Player(1, variance=0.06), "win").position == pytest.approx(1 + 1.99 * 0.35 / 0.65)
    assert ladder.record(Player(5, variance=0.06), "loss").position == pytest.approx(5 - 1.99)


@pytest.mark.parametrize("difficulties", [*TABLES.values(), (0, 0), (0, 0.01), (0, 2, 2), (0,) * 19 + (2.5,)])
@pytest.mark.parametrize("rule", ["adaptive", "fixed"])
@pytest.mark.parametrize("context", [None, "rush"])
def test_both_ends_are_reached_and_nothing_is_saved_up_there(difficulties, context, rule):
    ladder = ladder_of(difficulties, rule=rule)
    top, bottom = (after(ladder, [result] * 100, context=context) for result in ("win", "loss"))
    assert (ladder.level(top, context), ladder.level(bottom, context)) == (ladder.levels, 1)
    assert ladder.level(after(ladder, ["loss"] * 6, top, context), context) < ladder.levels
    assert ladder.level(after(ladder, ["win"] * 8, bottom, context), context) > 1


def settled(ladder, difficulties, players):
    dice, found = Random(1), []
    for index in range(players):
        skill = (index + 0.5) / players * difficulties[-1]
        found += chances(ladder, [(None, skill)] * 200, dice, difficulties)[30:]
    return found


@pytest.mark.parametrize("name", TABLES)
def test_players_win_at_the_target_on_uneven_tables(name):
    assert fmean(settled(ladder_of(TABLES[name]), TABLES[name], 40)) == pytest.approx(0.65, abs=0.015)


def test_knowing_the_difficulties_lowers_the_error():
    table = TABLES["tiny then large"]
    assert error(settled(ladder_of(table), table, 60)) < 0.93 * error(settled(Ladder(), table, 60))
