import hashlib
from random import Random
from statistics import fmean

import pytest

from robots.ladder import Ladder, Player
from tests.ladder.careers import after, chances, error

SEATS = {"first": 0.5, "second": -0.5}


def positions(player):
    return {each.name: each.position for each in player.contexts}


def test_a_context_starts_at_the_tables_offset():
    ladder = Ladder(start_level=10, contexts=SEATS)
    player = ladder.new_player()
    assert [ladder.level(player, seat) for seat in ("first", "second", "other", None)] == [12, 8, 10, 10]


def test_an_offset_is_in_logits_on_an_uneven_table():
    ladder = Ladder(5, difficulties=(0, 0.25, 0.5, 2.5, 3), start_level=3, contexts=SEATS)
    assert [ladder.level(ladder.new_player(), seat) for seat in SEATS] == [3, 1]


def test_one_step_in_a_new_context_by_hand():
    player = Ladder().record(Player(position=8, variance=0.1), "win", context="rush")
    skill, offset = 0.1 + 0.0009, 0.12
    per_variance = 0.35 / (1 + 0.2275 * (skill + offset)) / 0.25
    assert player.position == pytest.approx(8 + skill * per_variance)
    assert positions(player) == pytest.approx({"rush": 8 + (skill + offset) * per_variance})


def test_under_the_fixed_rule_the_other_contexts_move_half_as_far():
    ladder = Ladder(rule="fixed", start_level=10)
    player = after(ladder, ["win"], after(ladder, ["loss"], context="wall"), "rush")
    assert player.position == pytest.approx(10 - 0.4875 / 2 + 0.2625 / 2)
    assert positions(player) == pytest.approx(
        {"wall": 10 - 0.4875 + 0.2625 / 2, "rush": 10 - 0.4875 / 2 + 0.2625}
    )


def test_a_draw_stores_no_context():
    assert after(Ladder(), ["draw", "void"], context="rush") == Ladder().new_player()


def test_idle_days_keep_every_level_and_quicken_every_context():
    ladder = Ladder()
    settled = after(ladder, ["win", "win", "loss"] * 20, after(ladder, ["loss"], context="wall"), "rush")
    idle = ladder.after_idle(settled, days=60)
    assert positions(idle) == positions(settled)
    for deck in ("rush", "wall"):
        assert (
            positions(ladder.record(idle, "win", deck))[deck]
            > positions(ladder.record(settled, "win", deck))[deck]
        )


@pytest.mark.parametrize("games", [["wall", "other"], ["rush", "+other"]], ids=["in all", "in this context"])
def test_mercy_counts_losses_in_a_row(games):
    ladder = Ladder(rule="fixed", mercy_after=2)
    player = after(ladder, ["win"], context="rush")
    for game in games:
        player = ladder.record(player, "win" if game.startswith("+") else "loss", game)
    assert positions(ladder.record(player, "loss", "rush"))["rush"] == positions(player)["rush"] - 1


@pytest.mark.parametrize("rule", ["adaptive", "fixed"])
@pytest.mark.parametrize("result, end", [("win", 20), ("loss", 1)])
def test_games_at_an_end_move_no_other_context(rule, result, end):
    ladder = Ladder(rule=rule)
    pinned = after(ladder, [result] * 60, after(ladder, ["win"], context="wall"), "rush")
    later = after(ladder, [result] * 100, pinned, "rush")
    assert ladder.level(pinned, "rush") == end
    assert (later.position, positions(later)) == (pinned.position, positions(pinned))


def test_the_context_played_longest_ago_is_forgotten():
    ladder = Ladder()
    player = ladder.new_player()
    for deck in ["main", *range(15), "main", 15, 16]:
        player = ladder.record(player, "win", str(deck))
    assert list(positions(player)) == [*map(str, range(2, 15)), "main", "15", "16"]
    assert ladder.level(player, "0") == ladder.level(player, "never played")


def test_long_names_are_kept_apart_in_bounded_state():
    ladder, names = Ladder(), [f"{'card,' * 1000}{index}" for index in range(40)]
    player = ladder.new_player()
    for index, name in enumerate(names):
        player = ladder.record(player, "win" if index % 3 else "loss", name)
    assert list(positions(player)) == [hashlib.sha256(name.encode()).hexdigest() for name in names[-16:]]
    assert len(player.to_json()) < 4096


def settled(games_of, players, named=True):
    """The chances of games 31-200. `games_of` gives each game's context and its offset."""
    dice, found = Random(1), []
    for index in range(players):
        skill = 1 + 2.75 * index / players
        games = [(name if named else None, skill + offset) for name, offset in map(games_of, range(200))]
        found += chances(Ladder(), games, dice)[30:]
    return found


@pytest.mark.parametrize("gap, bar", [(0, 0.058), (0.39, 0.066), (0.8, 0.09)])
def test_three_decks_are_each_held_near_the_target(gap, bar):
    found = settled(lambda game: (f"deck:{game // 2 % 3}", (game // 2 % 3 - 1) * gap), 40)
    # Few players, so the bar allows for sampling. benchmarks/ladder.py holds the bar itself.
    assert error(found) < bar + 0.005
    assert fmean(found) == pytest.approx(0.65, abs=0.012)


@pytest.mark.parametrize(
    "name_of",
    [lambda game: "only", lambda game: f"deck:{game // 5}", lambda game: "some" if game % 2 else None],
    ids=["one deck", "ever new decks", "named at times"],
)
def test_contexts_that_do_not_matter_cost_little(name_of):
    named, ignored = (settled(lambda game: (name_of(game), 0), 20, each) for each in (True, False))
    assert error(named) < error(ignored) + 0.008


def test_a_deck_beyond_the_top_leaves_the_other_well_served():
    dice, found = Random(1), []
    for _ in range(20):
        found += chances(Ladder(), [("wall", 2), ("rush", 7)] * 150, dice)[100::2]
    assert fmean(found) == pytest.approx(0.65, abs=0.03)
    assert error(found) < 0.07
