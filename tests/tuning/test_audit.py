import json

import pytest

from robots.tuning.audit.auditing import audit
from tests.tuning.logs import EVEN, as_log, simulate, write_log


def career(name, level, letters):
    return [(name, level, "win" if letter == "W" else "loss") for letter in letters]


OTHER_WORLDS = [{"rule": "fixed"}, {"rule": "random"}, {"learning": 0.008}, {"drift": 0.06}, {"skip": 60}]


@pytest.mark.parametrize(
    "world", [pytest.param(world, marks=pytest.mark.slow) for world in OTHER_WORLDS], ids=str
)
def test_steps_are_measured_without_the_controllers_bias(world):
    found = audit(as_log(simulate(players=500, games=60, **world)), 0.65)
    assert found.mean_step_error < 0.035
    assert found.mean_step == pytest.approx(0.25, abs=3 * found.mean_step_error)
    assert not {"easier", "no harder"} & {row.verdict for row in found.levels}


def test_a_sound_ladder_has_no_findings_though_raw_win_rates_hide_its_steps():
    found = audit(as_log(simulate()), 0.65)
    assert found.findings == []
    assert found.mean_step == pytest.approx(0.25, abs=0.06)
    assert found.levels[5].win_rate == pytest.approx(found.levels[14].win_rate, abs=0.12)
    assert {cohort.verdict for cohort in found.cohorts} == {"near"}


@pytest.mark.slow
def test_a_level_out_of_order_is_found():
    steps = [*EVEN[:9], -0.35, 0.85, *EVEN[11:]]
    found = audit(as_log(simulate(steps, players=800)), 0.65)
    assert [row.level for row in found.levels if row.verdict == "easier"] == [11]
    assert found.levels[11].step == pytest.approx(0.85, abs=0.2)


def test_levels_that_are_all_alike_show_no_steps():
    found = audit(as_log(simulate([0] * 19, players=200, games=40)), 0.65)
    assert found.mean_step == pytest.approx(0, abs=0.06)
    assert "does not show that higher levels are harder" in found.findings[0]


@pytest.mark.slow
def test_players_who_never_change_level_tell_nothing_of_steps():
    rows = [row for at in range(60) for row in career(f"p{at:02}", 1 + at % 2, "WWL" * 10)]
    assert audit(as_log(rows), 0.65).levels[1].verdict in ("unclear", "too few games")


@pytest.mark.slow
def test_one_level_for_all_meets_the_target_overall_and_is_still_found_out():
    veterans = audit(as_log(simulate(rule="none")), 0.65).cohorts[-1]
    assert veterans.win_rate == pytest.approx(0.64, abs=0.03)
    assert veterans.verdict == "uneven"


def test_fast_learners_find_it_too_easy():
    assert audit(as_log(simulate(learning=0.012, players=100)), 0.65).cohorts[-1].verdict == "too easy"


def test_pinned_players_sit_at_an_end_and_miss_the_target():
    rows = [
        *career("ace", 20, "WWWWWWWWWL" * 3),
        *career("at home", 20, "WWL" * 10),
        *career("lost", 1, "LLW" * 10),
        *career("passing", 20, "W" * 30) + career("passing", 12, "WL" * 10),
    ]
    assert [(each.player, each.end) for each in audit(as_log(rows), 0.65).pinned] == [
        ("lost", "bottom"),
        ("ace", "top"),
    ]
    assert [each.player for each in audit(as_log(rows), 0.65, top_level=25).pinned] == ["lost"]


def test_a_stray_level_hides_nobody_who_is_pinned():
    rows = career("ace", 20, "W" * 30) + career("new", 1, "L" * 30) + [("qa", 0, "win"), ("qa", 999, "win")]
    assert [(each.player, each.level) for each in audit(as_log(rows), 0.65).pinned] == [
        ("new", 1),
        ("ace", 20),
    ]


def test_a_ladder_that_runs_backwards_is_called_so():
    rows = [
        (name, 21 - level, result) for name, level, result in simulate(players=150, games=40, rule="random")
    ]
    finding = audit(as_log(rows), 0.65).findings[0]
    assert finding.startswith("The ladder runs backwards") and "--level-order 20..1." in finding


def test_streaks_do_not_run_from_one_player_into_the_next():
    streaks = audit(as_log(career("a", 5, "WLLL") + career("b", 5, "LLLLLWLL")), 0.5).streaks
    assert (streaks.longest, streaks.longest_player) == (5, "b")
    assert streaks.at_least == {3: 2, 5: 1, 8: 0, 12: 0}
    # Only b has room for five: from the first game, or after a win in one of the first three.
    assert streaks.expected[5] == pytest.approx((1 + 3 * 0.5) / 32)


@pytest.mark.parametrize("rows", [career("a", 1, "W"), career("a", 1, "L" * 410) + career("b", 2, "W" * 5)])
def test_tiny_and_lopsided_logs_give_finite_answers(sparring, tmp_path, rows):
    code, output = sparring("audit", write_log(tmp_path / "log.csv", rows), "--json")
    assert code == 0
    assert json.loads(output, parse_constant=pytest.fail)["games"] == len(rows)


def test_the_command_prints_names_as_text_and_is_strict_on_request(sparring, tmp_path):
    log = write_log(tmp_path / "log.csv", career("\u202e[bold]x", 1, "L" * 30) + career("y", 2, "WL"))
    code, output = sparring("audit", log)
    assert code == 0
    assert "1 player is pinned at the bottom" in output
    assert "[bold]x" in output and "\u202e" not in output
    assert sparring("audit", log, "--strict")[0] == 1
