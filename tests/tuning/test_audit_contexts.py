import json
from random import Random

import numpy as np
import pytest

from robots.tuning.audit.auditing import audit
from robots.tuning.audit.difficulty import Estimates
from robots.tuning.audit.gaps import ContextAudit, Gap, audit_contexts, gap_findings
from robots.tuning.audit.groups import group_contexts
from robots.tuning.audit.handicaps import handicaps
from robots.tuning.audit.matchlog import LogOptions, read_log
from tests.tuning.context_logs import (
    DECKS,
    SEATS,
    STEP,
    Column,
    as_context_log,
    many_decks,
    simulate_contexts,
)
from tests.tuning.logs import simulate_private_decks, write_log


def holds(row, truth):
    """Within three standard errors, which is about one and a half times the interval."""
    return abs(row.offset - truth) < 1.53 * (row.high - row.offset)


def one_level(hands, games=6):
    """Each player goes round a hand of contexts, which are all alike."""
    dice = Random(0)
    return [
        (f"p{player:04}", 1, dice.choice(["win", "win", "loss"]), hand[game % len(hand)])
        for player, hand in enumerate(hands)
        for game in range(games)
    ]


def test_seats_that_the_ladder_evens_out_are_still_found():
    rows = simulate_contexts([Column(SEATS)], ladder="told", players=200, games=40)
    found = audit(as_context_log(rows, "seat"), 0.65)
    first, second = found.contexts[0].rows
    assert first.win_rate == pytest.approx(second.win_rate, abs=0.03)
    assert holds(first, SEATS["first"]) and holds(second, SEATS["second"])
    assert found.mean_step == pytest.approx(STEP, abs=3 * found.mean_step_error)
    assert found.findings[-1].startswith('The column "seat" matters: "first" is')


def test_a_deck_is_not_strong_because_strong_players_favour_it():
    rows = simulate_contexts([Column({"rush": 0, "control": 0}, "favourite")], players=200, games=20)
    (deck,) = audit(as_context_log(rows, "deck"), 0.65).contexts
    rates = {row.name: row.win_rate for row in deck.rows}
    assert rates["rush"] > rates["control"] + 0.08
    assert all(holds(row, 0) for row in deck.rows) and deck.gap.verdict != "matters"


@pytest.mark.slow
def test_favoured_decks_and_seats_are_each_measured_and_leave_the_steps_true():
    columns = [Column(DECKS, "favourite", personal=0.3), Column(SEATS, "loser")]
    found = audit(as_context_log(simulate_contexts(columns, ladder="told"), "deck", "seat"), 0.65)
    for context, truth in zip(found.contexts, (0.78, 0.734), strict=True):
        assert context.gap.logits == pytest.approx(truth, abs=0.2)
    assert found.mean_step == pytest.approx(STEP, abs=0.05)


@pytest.mark.long
def test_private_decks_that_the_ladder_learns_leave_the_steps_true(monkeypatch):
    # Rows for the commonest decks would only make the fit slower.
    monkeypatch.setattr("robots.tuning.audit.groups.MAX_NAMED", 0)
    found = audit(as_context_log(simulate_private_decks(players=500, games=100, spread=0.8), "deck"), 0.65)
    assert found.mean_step_error < 0.02
    assert found.mean_step == pytest.approx(STEP, abs=3 * found.mean_step_error)


@pytest.mark.parametrize("default, shown", [("None", '"None"'), ("", "(empty)")])
def test_a_gap_with_the_default_deck_is_found(sparring, tmp_path, default, shown):
    rows = simulate_contexts([Column({default: 1, "Fire": -1})], players=60, games=8)
    output = sparring("audit", write_log(tmp_path / "log.csv", rows, "deck"))[1]
    assert f'The column "deck" matters: {shown} is' in output


def test_the_finding_gives_the_chances_at_one_level():
    # Odds of 3 to 1 and of 1 to 3 are 2.197 logits apart.
    seat = ContextAudit("seat", 2, 0, [], Gap("first", "second", 2.197, 2.0, 2.4, "matters"), None)
    (finding,) = gap_findings([seat], 0.5)
    assert finding.endswith('a player who wins 75% with "first" wins 25% with "second".')


def test_the_command_prints_contexts_as_text_and_is_strict_about_a_gap(sparring, tmp_path):
    rows = simulate_contexts([Column({"[b]\u202e1": 1, "2": -1})], players=60, games=8)
    code, output = sparring("audit", write_log(tmp_path / "log.csv", rows, "Seat"), "--strict")
    assert code == 1 and "\u202e" not in output
    assert r'The column "Seat" matters: "[b]\u202e1" is' in output


@pytest.mark.slow
def test_a_ladder_that_knows_every_rare_deck_is_named_as_a_cause_of_flat_steps():
    rows = simulate_contexts([Column(many_decks(5000, 0.6))], ladder="told", players=150, games=40)
    assert 'each rare "deck" would look the same' in audit(as_context_log(rows, "deck"), 0.65).findings[0]


def test_what_the_ladder_knows_of_each_hero_shows_in_its_levels():
    heroes = many_decks(40, 0.4)
    rows = simulate_contexts([Column(heroes)], ladder="told", players=100, games=40)
    log = as_context_log(rows, "hero")
    misses = handicaps(log, log.contexts[0]) - [heroes[row[3]] / STEP for row in rows]
    assert misses.std() < 0.3 * np.std(list(heroes.values())) / STEP


@pytest.mark.parametrize(
    "rows, note",
    [
        (one_level(["a", "b"] * 5), "cannot be told from skill"),
        (one_level([["a", "a", ""], ["b", "b", ""]] * 5), "If an empty cell means the default"),
        (one_level(["a"] * 5), "only one value"),
        (one_level([[""]] * 5), "it is empty"),
        (
            [(name, "ab".index(deck) + 1, won, deck) for name, _, won, deck in one_level(["ab"] * 5)],
            "with the level",
        ),
    ],
)
def test_a_column_that_cannot_be_measured_says_why(rows, note):
    (deck,) = audit(as_context_log(rows, "deck"), 0.65).contexts
    assert note in deck.note and deck.gap is None
    assert {row.offset for row in deck.rows} == {None}
    assert sum(row.games for row in deck.rows) == len(rows)


def test_a_deck_whose_players_use_no_other_has_no_offset():
    (deck,) = audit(as_context_log(one_level(["ab"] * 60 + ["c"] * 90), "deck"), 0.65).contexts
    notes = {row.name: row.note for row in deck.rows}
    assert notes == {"a": None, "b": None, "c": "cannot be told from skill"}


def test_a_hero_that_comes_with_the_deck_is_not_fitted_twice():
    rows = [(*row[:3], "elf" if row[3] == "a" else "orc", row[3]) for row in one_level(["abc"] * 5)]
    hero, deck = group_contexts(as_context_log(rows, "hero", "deck"))
    assert 'with "deck"' in hero.obstacle and deck.obstacle is None


def test_thousands_of_decks_take_few_rows():
    hands = [["common", f"{player}a", "usual", f"{player}b"] for player in range(1000)]
    (deck,) = audit(as_context_log(one_level(hands, games=4), "deck"), 0.65).contexts
    assert {(row.name, row.games) for row in deck.rows} == {("common", 1000), ("usual", 1000), (None, 2000)}
    assert (deck.distinct, deck.pooled) == (2002, 2000)


@pytest.mark.parametrize(
    "count, gap, error, verdict",
    [
        (2, 0.3, 0.1, "matters"),
        (20, 0.3, 0.1, "unclear"),
        (20, 0.5, 0.1, "matters"),
        (2, 0.15, 0.01, "small"),
    ],
)
def test_a_gap_must_be_large_and_clear_among_all_pairs(count, gap, error, verdict):
    log = as_context_log(one_level([[f"deck {at}" for at in range(count)]], count), "deck")
    fit = Estimates(gap * np.eye(count)[0], np.eye(count) * error**2 / 2)
    assert audit_contexts(log, group_contexts(log), [fit])[0].gap.verdict == verdict


@pytest.fixture
def read(tmp_path):
    def read(headings, *cells, **options):
        """The rows have the newest first."""
        rows = "".join(f"a,1,win,{9 - at},{each}\n" for at, each in enumerate(cells))
        (tmp_path / "log.csv").write_text(
            f"player,level,result,played_at,{headings}\n{rows}", encoding="utf-8"
        )
        log = read_log(tmp_path / "log.csv", LogOptions(**options))
        columns = {each.heading: [each.names[code] for code in each.codes] for each in log.contexts}
        return columns, "".join(map(str, log.warnings))

    return read


def test_contexts_stay_with_their_games_however_they_are_spelt(read):
    columns, _ = read("Deck ID,note,seat", "Big Rush,x,1.0", " big  RUSH,y,2", "NULL,z,1")
    assert columns == {"Deck ID": ["", "Big Rush", "Big Rush"], "seat": ["1", "2", "1"]}


def test_a_name_is_read_in_place_of_its_id(read):
    assert read("deck_id,Deck Name,map_id", "4,wall,7")[0] == {"Deck Name": ["wall"], "map_id": ["7"]}


def test_named_columns_replace_the_usual_ones(read):
    assert read("deck,loadout", "a,b", contexts=["Loadout"])[0] == {"Loadout": ["b"]}
    assert read("deck,map", "a,3", columns={"level": "map"})[0] == {"deck": ["a"]}


@pytest.mark.parametrize(
    "headings, cells, read_as, warning",
    [
        ("deck,deck", "a,b", {}, "neither is read"),
        ("deck", "#REF!", {"deck": [""]}, "count as empty"),
        ("deck", "7.65612E+16", {"deck": [""]}, "rounded"),
        (
            "deck,hero,map,seat,side",
            "a",
            {"deck": ["a"], "hero": [""], "map": [""], "seat": [""]},
            'not "side"',
        ),
    ],
)
def test_odd_content_in_a_recognised_column_is_only_a_warning(read, headings, cells, read_as, warning):
    columns, warnings = read(headings, cells)
    assert columns == read_as and warning in warnings


@pytest.mark.parametrize(
    "flags, columns",
    [
        ([], ["deck"]),
        (["--context="], []),
        (["--context", "kit,deck"], ["kit", "deck"]),
        (["--column", "context=kit"], ["kit"]),
    ],
)
def test_the_command_chooses_columns(sparring, tmp_path, flags, columns):
    log = write_log(
        tmp_path / "log.csv", [("a", 1, "win", "x", "y"), ("a", 1, "loss", "z", "y")], "deck", "kit"
    )
    found = json.loads(sparring("audit", log, "--json", *flags)[1], parse_constant=pytest.fail)
    assert [each["column"] for each in found["contexts"]] == columns
