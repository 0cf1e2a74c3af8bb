import json
from random import Random

import pytest

from tests.tuning.logs import simulate, write_log

PRESETS = """player,difficulty,result
p1,easy,win
p1,medium,win
p1,hard,loss
p2,easy,loss
p2,easy,win
p2,medium,loss
"""


@pytest.fixture
def run(sparring, tmp_path):
    def run(text, *flags):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return sparring("audit", "log.csv", "--column", "time=", *flags)

    return run


def at(*levels):
    return "player;level;result\n" + "".join(f"a;{level};win\n" for level in levels)


def games(output):
    return [(row["level"], row["name"], row["games"]) for row in json.loads(output)["levels"]]


@pytest.mark.parametrize("flag", ["--level-order", "--levels"])
def test_presets_are_audited_in_the_stated_order(run, flag):
    code, output = run(PRESETS, flag, "easy,medium,hard", "--json")
    assert code == 0
    assert games(output) == [(1, "easy", 3), (2, "medium", 2), (3, "hard", 1)]
    assert [row["win_rate"] for row in json.loads(output)["levels"]] == [2 / 3, 1 / 2, 0]


@pytest.mark.parametrize(
    "levels, order, counts",
    [
        (("VERY  easy", " very\u00a0Easy ", "Ｈａｒｄ"), "Very easy , hard", [2, 1]),
        (("0,5", "0.50", "-1", "\u22121.0", "0", "8"), "-1,0,.5,8", [2, 1, 2, 1]),
        (("1", "Lv3", "3.0", "2"), "3..1", [2, 1, 1]),
        (("1.10", "1.1", "1.10"), "1.1,1.10", [1, 2]),
        (("None", "some", "none"), "none,some", [2, 1]),
    ],
)
def test_a_level_is_found_however_it_is_spelt(run, levels, order, counts):
    assert [count for *_, count in games(run(at(*levels), "--level-order", order, "--json")[1])] == counts


@pytest.mark.parametrize(
    "levels, listed",
    [(("b", "A", "a"), "b,A"), (("2", "0,5", "-1", "2.0"), "-1,0.5,2"), (("boss", "2", "1"), "1,2,boss")],
)
def test_an_order_is_never_guessed(run, levels, listed):
    code, output = run(at(*levels))
    assert code == 2 and f"Add --level-order {listed}, " in output


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--levels", "easy,medium"], ':4: the level "hard" is not in --level-order'),
        (["--levels", "easy,,hard"], "--levels: name each level once"),
        (["--levels", "0"], "--levels: give the top level"),
        (["--levels", "a,b", "--level-order", "a,b"], "just once"),
        (["--level-order", "1..999999999"], "at most 200"),
    ],
)
def test_a_wrong_order_is_named(run, flags, message):
    code, output = run(PRESETS, *flags)
    assert code == 2 and message in output


def test_a_level_with_no_games_keeps_its_place(run):
    flags = "--levels", "easy,fair,medium,hard,brutal"
    assert games(run(PRESETS, *flags, "--json")[1]) == [(1, "easy", 3), (3, "medium", 2), (4, "hard", 1)]
    assert 'No wins or losses at "fair", "brutal".' in run(PRESETS, *flags)[1]


def test_findings_and_pinned_players_have_the_names_as_text(sparring, tmp_path):
    top = "[b]\u202ehard"
    dice, chances = Random(0), {"easy": 0.3, top: 0.8}
    levels = [(f"p{at // 6}", dice.choice(["easy", top])) for at in range(300)]
    rows = [(name, level, "win" if dice.random() < chances[level] else "loss") for name, level in levels]
    rows += [("ace", top, "win")] * 15
    output = sparring("audit", write_log(tmp_path / "log.csv", rows), "--levels", f"easy,{top}")[1]
    assert r'Level "[b]\u202ehard" is easier than level "easy"' in output
    assert r"ace: won 100% of 15 recent games at level [b]\u202ehard" in output
    assert "\u202e" not in output


def test_far_apart_numbers_are_one_step_each(sparring, tmp_path):
    games = simulate([0.1] * 19, players=150, games=10, rule="random")
    rows = [(name, (2, 40, 1000)[(level - 1) // 7], result) for name, level, result in games]
    path = write_log(tmp_path / "log.csv", rows)
    bare, listed = (
        json.loads(sparring("audit", path, "--json", *flags)[1])
        for flags in ([], ["--level-order", "2,40,1000"])
    )
    assert bare["mean_step"] == pytest.approx(listed["mean_step"])
    assert "--level-order 2,40,1000" in " ".join(sparring("audit", path)[1].split())


def test_a_level_can_be_left_out(sparring, tmp_path):
    rows = [("a", "Tutorial", "win"), ("a", "Lv0", "win"), ("a", "easy", "loss")]
    command = "audit", write_log(tmp_path / "log.csv", rows), "--level-order", "easy,hard"
    assert "--skip-level Tutorial" in sparring(*command)[1]
    found = json.loads(sparring(*command, "--skip-level", "tutorial,0", "--json")[1])
    assert (found["games"], found["left_out"]) == (1, {"at a skipped level": 2})
