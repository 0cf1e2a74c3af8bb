import math
import subprocess
import sys
from functools import partial
from itertools import accumulate
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.ladder import Ladder, LadderError, Player
from tests.ladder import vectors
from tests.ladder.careers import after


def test_a_newcomer_starts_in_the_middle_or_where_told():
    ladders = [Ladder(), Ladder(levels=5), Ladder(levels=1), Ladder(start_level=3)]
    assert [ladder.level(ladder.new_player()) for ladder in ladders] == [10, 3, 1, 3]


def test_one_adaptive_step_by_hand():
    player = Ladder().record(Player(position=8, variance=0.1, trend=0.2), "win")
    trend = 0.2 + 0.07 * (0.35 - 0.2)
    widened = 0.1 + 0.0009 + trend - 0.26 * math.sqrt(0.2275)
    variance = widened / (1 + 0.2275 * widened)
    assert (player.trend, player.variance) == pytest.approx((trend, variance))
    assert player.position == pytest.approx(8 + variance / 0.25 * 0.35)


def test_under_the_fixed_rule_13_wins_cancel_7_losses():
    ladder = Ladder(rule="fixed", start_level=10)
    assert after(ladder, ["win"] * 13).position == pytest.approx(10 + 13 * 0.35 * 0.75)
    assert after(ladder, ["win"] * 13 + ["loss"] * 7).position == pytest.approx(10)


def test_a_long_stay_at_the_top_builds_up_nothing():
    ladder = Ladder(rule="fixed")
    assert ladder.level(after(ladder, ["win"] * 1000 + ["loss"] * 3)) == 19


def test_mercy_drops_a_whole_level_from_the_third_loss():
    ladder = Ladder(rule="fixed", start_level=10, mercy_after=3)
    assert after(ladder, ["loss", "loss", "draw", "loss"]).position == pytest.approx(10 - 2 * 0.4875 - 1)


@pytest.mark.parametrize("position", [19.5, 20, 20.499, 20.5, 25])
def test_mercy_drops_a_level_from_anywhere_in_the_top_one(position):
    ladder = Ladder(rule="fixed", mercy_after=1)
    assert ladder.level(ladder.record(Player(position, variance=0.1), "loss")) == 19


def test_idle_days_quicken_the_next_step_only():
    ladder, settled = Ladder(), Player(position=8, variance=0.06)
    idle = ladder.after_idle(settled, days=30)
    assert (idle.position, idle.variance) == pytest.approx((8, 0.21))
    assert ladder.after_idle(settled, days=1e6).variance == ladder.new_player().variance


any_ladder = partial(
    st.builds,
    Ladder,
    target=st.floats(0.01, 0.99),
    spacing=st.floats(0.01, 3),
    rule=st.sampled_from(["adaptive", "fixed"]),
    mercy_after=st.none() | st.integers(1, 5),
    contexts=st.fixed_dictionaries({"first": st.floats(-3, 3)}),
)
steps = st.lists(st.sampled_from([0, 0.0001, 0.05, 0.25, 1, 3]), max_size=25)
ladders = any_ladder(levels=st.integers(1, 200)) | steps.flatmap(
    lambda gaps: any_ladder(levels=st.just(len(gaps) + 1), difficulties=st.just((0, *accumulate(gaps))))
)


@settings(derandomize=True, deadline=None)
@given(ladders, st.sampled_from([[None], ["first"], [None, "first", "rush"]]), st.integers(0, 2**32))
def test_every_game_moves_each_level_the_right_way_by_at_most_two(ladder, contexts, seed):
    allowed = {"win": (0, 1, 2), "loss": (0, -1, -2), "draw": (0,), "void": (0,), "idle": (0,)}
    dice, player, played = Random(seed), ladder.new_player(), {None, "never played"}
    for event in dice.choices(list(allowed), [dice.uniform(1, 9), dice.uniform(1, 9), 1, 1, 1], k=40):
        before, context = player, dice.choice(contexts)
        player = ladder.after_idle(player, 50) if event == "idle" else ladder.record(player, event, context)
        played |= {context} if event in ("win", "loss") else set()
        for each in played:
            assert ladder.level(player, each) - ladder.level(before, each) in allowed[event]
            assert 1 <= ladder.level(player, each) <= ladder.levels
        if event == "loss" and player.losing_streak >= (ladder.mercy_after or math.inf):
            assert ladder.level(player, context) <= max(ladder.level(before, context) - 1, 1)
    assert Player.from_json(player.to_json()) == player


@pytest.mark.parametrize(
    "levels, target, spacing", [(20, 0.65, 0.25), (10, 0.5, 0.5), (200, 0.8, 0.02), (30, 0.3, 0.2)]
)
def test_players_win_at_the_target_on_any_ladder(levels, target, spacing):
    ladder, dice, chances = Ladder(levels, target, spacing), Random(1), []
    for _ in range(100):
        ideal, player = dice.uniform(0.25, 0.75) * levels, ladder.new_player()
        for game in range(300):
            odds = target / (1 - target) * math.exp(spacing * (ideal - ladder.level(player)))
            chances += [odds / (1 + odds)] * (game >= 100)
            player = ladder.record(player, "win" if dice.random() < odds / (1 + odds) else "loss")
    assert sum(chances) / len(chances) == pytest.approx(target, abs=0.015)


def test_a_player_from_a_longer_ladder_comes_down_at_once():
    ladder = Ladder(levels=10, rule="fixed")
    assert ladder.level(after(ladder, ["loss"] * 3, Player(position=19, variance=0.1))) == 9


@pytest.mark.parametrize(
    "call",
    [
        lambda: Ladder(levels=0),
        lambda: Ladder(target=65),
        lambda: Ladder(target=math.nan),
        lambda: Ladder(spacing=0),
        lambda: Ladder(rule="elo"),
        lambda: Ladder(start_level=21),
        lambda: Ladder().multiplier(1),
        lambda: Ladder(2, values=(1,)),
        lambda: Ladder(2, values="ab"),
        lambda: Ladder(2, difficulties=(0, math.nan)),
        lambda: Ladder(contexts={"": 0.1}),
        lambda: Ladder().level(Ladder().new_player(), context=["knight", "archer"]),
        lambda: Ladder().record(Ladder().new_player(), "draw", context=""),
        lambda: Ladder().record(Ladder().new_player(), "won"),
        lambda: Ladder().after_idle(Ladder().new_player(), days=math.nan),
        lambda: Player.from_json('{"format": 1, "position": NaN}'),
        lambda: Player.from_json(Player(1, 1, format=3).to_json()),
        lambda: Player.from_json(None),
        lambda: Player.from_json("[" * 100_000),
    ],
)
def test_nonsense_is_refused(call):
    with pytest.raises(LadderError):
        call()


def test_the_published_vectors_are_those_of_the_rule():
    assert vectors.PATH.read_text() == vectors.render()


def test_only_the_standard_library_is_imported():
    code = (
        "import sys; before = set(sys.modules); import robots.ladder;"
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'robots'}\n"
