import json
from dataclasses import replace

import pytest

from robots.files import InputError
from robots.tuning.audit.auditing import audit
from robots.tuning.audit.matchlog import LogOptions, read_log
from robots.tuning.audit.scores import Scoring
from tests.tuning.logs import as_log, simulate

USUAL = "player_score;bot_score"


@pytest.fixture
def write(tmp_path):
    def write(headings, *scores):
        path = tmp_path / "log.csv"
        rows = "".join(f"a;1;{at};{each}\n" for at, each in enumerate(scores))
        path.write_text(f"player;level;time;{headings}\n{rows}", encoding="utf-8")
        return path

    return write


def letters(path, **options):
    return "".join("LW"[int(won)] for won in read_log(path, LogOptions(**options)).wins)


@pytest.mark.parametrize(
    "higher, lower",
    [
        ("10", "9"),
        ("0", "-1"),
        ("\u22122", "-10"),
        ("+2.5", "2.25"),
        ("2,5", "2,25"),
        ("3,5", "2.5"),
        (".5", "0.125"),
        ("1,200.5", "950"),
        ("1.200,5", "950"),
        ("1,200,000", "999,999"),
        ("1\u202f200", "950"),
        ("1'200", "950"),
        ("12.345", "9.870"),
        ("1.5E+03", "950"),
        ("100000000000000000001", "100000000000000000000"),
    ],
)
def test_scores_as_people_save_them(write, higher, lower):
    path = write(USUAL, f"{higher};{lower}", f"{lower};{higher}")
    assert (letters(path), letters(path, lower_wins=True)) == ("WL", "LW")


def test_draws_and_unfinished_games_are_counted(write):
    log = read_log(write(USUAL, "2;2.0", "3;", ";", "NULL;1", "-;-", "0;1"), LogOptions())
    assert (log.wins.tolist(), log.left_out) == ([False], {"drawn": 1, "with an empty score": 4})


def test_a_mark_that_decides_the_winner_is_asked_about(write):
    path = write(USUAL, "1,200;950")
    with pytest.raises(InputError, match=r":2: .*--decimal point.*--decimal comma"):
        letters(path)
    assert (letters(path, decimal="point"), letters(path, decimal="comma")) == ("W", "L")
    assert letters(write(USUAL, "2.5;1", "1,200;950")) == "WW"
    assert letters(write(USUAL, "2,5;1", "1,200;950")) == "WL"


@pytest.mark.parametrize(
    "headings, result",
    [
        ("AI Score;My Score", "L"),
        ("score;opponent_score", "W"),
        ("goals_cpu;goals_user", "L"),
        ("得分;对手得分", "W"),
    ],
)
def test_headings_that_say_whose_score_it_is(write, headings, result):
    assert letters(write(headings, "3;1")) == result


@pytest.mark.parametrize(
    "headings",
    [
        "score1;score2",
        "home_score;away_score",
        "score;player_score",
        f"{USUAL};my_goals;bot_goals",
        f"{USUAL};bot_score",
    ],
)
def test_sides_are_never_guessed(write, headings):
    with pytest.raises(InputError, match="the player's first, as in --scores"):
        letters(write(headings, "3;1"))


def test_a_result_column_decides_unless_scores_are_asked_for(write):
    path = write(f"result;{USUAL}", "loss;3;1", "win;2;2")
    assert letters(path) == "LW"
    assert letters(path, scores=("player_score", "bot_score")) == letters(path, columns={"result": ""}) == "W"
    assert letters(path, lower_wins=True) == "L"
    assert letters(write(f"result;{USUAL};bot_score", "win;?;#REF!;")) == "W"


def test_the_command_says_how_it_read_the_scores(sparring, write):
    path = write("home;away", "72;70", "68;70", "69;70")
    flags = "audit", path, "--scores", "Away, Home", "--lower-wins"
    found = json.loads(sparring(*flags, "--json")[1])
    assert (found["win_rate"], found["scoring"]) == (
        1 / 3,
        {"player": "Away", "bot": "Home", "lower_wins": True},
    )
    assert """The player's score is "Away" and the bot's is "Home". The lower wins.""" in sparring(*flags)[1]


@pytest.mark.parametrize(
    "scores, flags, message",
    [
        ("2;", [], "no wins or losses. Rows left out: 1 with an empty score."),
        ("DNF;1", [], ':2: the score "DNF" is not a number'),
        ("1.23457E+15;1", [], ":2: the score is a long number"),
        ("2,5;1", ["--decimal", "point"], "not a number with a decimal point"),
        ("2;1", ["--scores", "player_score,bot_scor"], 'Did you mean "bot_score"'),
        ("2;1", ["--scores", "player_score"], "--scores: name the two"),
        ("2;1", ["--lower-wins", "--result", "2=loss"], "scores replace the result"),
    ],
)
def test_what_cannot_be_read_is_named(sparring, write, scores, flags, message):
    code, output = sparring("audit", write(USUAL, scores), *flags)
    assert code == 2 and message in output


def test_golf_read_as_if_the_higher_score_won_gets_advice():
    log = as_log(simulate([-0.25] * 19, players=150, games=10, rule="random"))
    found = audit(replace(log, scoring=Scoring("score", "bot_score", lower_wins=False)), 0.5)
    assert found.findings[0].endswith("If the lower score wins, add --lower-wins.")


def test_a_result_that_the_scores_contradict_is_asked_about(sparring, write):
    path = write(f"won;{USUAL}", *["0;3;1", "0;2;0", "1;1;3"] * 5)
    code, output = sparring("audit", path)
    assert code == 2 and "in 15 of 15 games" in output and "bot's result" in output
    for flags, rate in (("--scores player_score,bot_score", 2 / 3), ("--column result=won", 1 / 3)):
        assert flags in output
        assert json.loads(sparring("audit", path, "--json", *flags.split())[1])["win_rate"] == rate
    assert letters(path, lower_wins=True) == "LLW" * 5
    assert letters(path, results={"0": "win", "1": "loss"}) == "WWL" * 5


def test_leaders_who_resign_are_no_contradiction(write):
    assert letters(write(f"result;{USUAL}", *["loss;3;1", "win;3;1"] * 20)) == "LW" * 20


def test_a_backwards_ladder_may_be_the_bots_results():
    log = as_log(simulate([-0.25] * 19, players=150, games=10, rule="random"))
    assert "If the result is the bot's" in audit(log, 0.5).findings[0]


@pytest.mark.parametrize("headings, empty", [(USUAL, ";"), ("result", "")])
def test_unfinished_games_count_as_the_user_says(write, headings, empty):
    path = write(headings, empty, "3;1" if empty else "win")
    assert (letters(path, unfinished="loss"), letters(path, unfinished="void")) == ("LW", "W")
    assert [read_log(path, LogOptions(unfinished=how)).unfinished for how in (None, "void")] == [1, 0]


@pytest.mark.parametrize(
    "wins, unfinished, verdict, in_doubt, is_finding",
    [
        # 800 of 1,230 is 65%, and so is 930 of 1,430.
        (8, 230, "too easy", True, True),
        (8, 10, "too easy", False, False),
        (5, 430, "too hard", True, True),
        (5, 10, "too hard", False, False),
    ],
)
def test_a_verdict_that_unfinished_games_could_overturn_says_so(
    wins, unfinished, verdict, in_doubt, is_finding
):
    rows = [(f"p{at:03}", 1, "win" if game < wins else "loss") for at in range(100) for game in range(10)]
    found = audit(replace(as_log(rows), unfinished=unfinished), 0.65)
    assert (found.cohorts[0].verdict, found.cohorts[0].in_doubt) == (verdict, in_doubt)
    assert ("could overturn" in found.findings[-1]) == in_doubt
    assert ("--unfinished loss" in found.findings[0]) == is_finding
