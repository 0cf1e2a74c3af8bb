import json

import pytest

from robots.files import InputError
from robots.tuning.audit.matchlog import LogOptions, read_log

HEADER = "player,level,result,time\n"


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, results=None, **options):
        path = tmp_path / "log.csv"
        path.write_text(text, encoding="utf-8")
        log = read_log(path, LogOptions(columns or {}, results or {}, **options))
        games = zip(log.players, log.levels, log.wins, strict=True)
        return " ".join(f"{log.names[player]}{level}{'LW'[int(won)]}" for player, level, won in games)

    return read


@pytest.mark.parametrize(
    "earlier, later",
    [
        ("2025-03-09 23:00:00", "2025-03-10T01:00:00Z"),
        ("2025-03-10T09:00:00+08:00", "2025-03-10 02:00:00 UTC"),
        ("999999999", "1000000000.5"),
        ("20250125130500", "20250201090000"),
        ("3/9/2025 11:00 AM", "3/9/2025 1:00 PM"),
        ("28.02.2025 10:00", "01.03.2025 10:00"),
        ("12/31/24", "1/2/25"),
        ("2025/3/9 8:00", "2025/3/10 7:00"),
        ("2025年3月9日 8:00", "2025年3月10日 7:00"),
        ('"Mar 9, 2025 @ 23:00:00.120"', '"Mar 10, 2025 @ 01:00:00.000"'),
        ("2025-03-10 09:00:00 +0800 CST", "2025-03-10 02:00:00.5 +0000 UTC"),
        (
            "Mon Mar 10 2025 09:00:00 GMT+0800 (China Standard Time)",
            "Mon Mar 10 2025 02:00:00 GMT+0000 (UTC)",
        ),
        ("28-FEB-25 11.00.00.000000 PM", "01-MAR-25 01.00.00.000000 AM"),
        ("25年1月31日", "25年2月1日"),
        ("25/1/31", "25/2/1"),
        ("9 Mar 2025", '"April 1, 2025"'),
    ],
)
def test_times_as_tools_write_them_put_games_in_order(read, earlier, later):
    assert read(f"{HEADER}a,2,loss,{later}\na,1,win,{earlier}\n") == "a1W a2L"


@pytest.mark.parametrize(
    "text",
    [
        "Ladder export\n\nUser ID;Bot Level;Outcome;Timestamp\nb;3;Victory;1\n;;;\na;Lv.4;DEFEAT;2\n",
        "玩家,难度,结果,时间\nb,3,胜,1\na,4级,负,2\n",
        "uid,difficulty,won\nb,3.0,TRUE\na,4.00E+00,FALSE\n",
        HEADER + "b,3,1,1\na,4,0,2\na,4,draw,3\na,,win,4\na,4,NULL,5\nTotal,,,\n",
        HEADER + "------,-----,------,----\nb,3,W,1\na,4,L,2\n",
        "##var," + HEADER + "##type,string,int,string,int\n,b,3,W,1\n##,b,9,W,2\n,a,4,L,2\n",
        HEADER + "string,int,string,long\n玩家名称,机器人等级,对局结果,结束时刻\nb,3,W,1\na,4,L,2\n",
        "match_id," + HEADER + "m1,b,3,W,1\nm2,a,4,L,2\nm1,b,3,W,1\n",
    ],
)
def test_exports_of_real_tools(read, text):
    assert read(text) == "a4L b3W"


@pytest.mark.parametrize("blank", ["", "NULL", "null", "\\N", "N/A", "None", "NA", "NaN", "-"])
def test_a_blank_id_is_no_player_and_no_match(read, blank):
    rows = f"{blank},a,1,win,1\n{blank},a,2,win,2\nm3,{blank},3,win,3\n"
    assert read(f"match,{HEADER}{rows}") == "a1W a2W"


def test_a_blank_that_may_be_a_players_name_is_reported_by_name(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(HEADER + "".join(f"{name},1,win,1\n" for name in ("a", "", "NULL", "Nan", "Nan")))
    assert read_log(path, LogOptions()).left_out == {
        "with no player, level or result": 2,
        'with "Nan" taken as no player': 2,
    }


def test_names_keep_their_own_games(read):
    assert read(HEADER + "b,1,win,1\nc,2,win,2\na,3,win,3\n") == "a3W b1W c2W"


def test_date_and_time_in_two_columns(read):
    text = "player,level,result,date,time\na,2,loss,2025-03-10,01:00\na,1,win,2025-03-09,23:00\n"
    assert read(text) == "a1W a2L"


def dated(*moments):
    """Games at levels 1, 2, 3 and so on, in rows that are out of order."""
    rows = [f"a,{level},win,{moment}\n" for level, moment in enumerate(moments, start=1)]
    return "player,level,result,date,time\n" + "".join(rows[1::-1] + rows[2:])


@pytest.mark.parametrize(
    "moments",
    [
        ("2025-03-09,9 AM", "2025-03-09,1 PM", "2025-03-10,8 AM"),
        ("2025-03-09 00:00:00,01:20", "2025-03-09 00:00:00,23:00", "2025-03-10 00:00:00,00:15"),
        ("0,01:20", "0,23:00", "1,00:15"),
        ("2025-03-10,01:00+08:00", "2025-03-09,23:00Z", "2025-03-10,00:15Z"),
        ("2025-03-09,NULL", "2025-03-09,23:00", "2025-03-10,00:15"),
        # The time is the match's length.
        ("2025-03-09 00:00:00,170", "2025-03-09 01:00:00,95", "2025-03-10 00:15:00,60"),
        ("2025-03-09 00:00:00,3:40", "2025-03-09 01:00:00,2:32", "2025-03-10 00:15:00,31:04"),
        ("2025-03-09 00:00:00,3m40s", "2025-03-09 01:00:00,2m32s", "2025-03-10 00:15:00,PT1M"),
        ("1741478400,170", "1741482000,95", "1741565700,60"),
        # The time needs no date.
        ("Sun,2025-03-09 01:00", "Sun,2025-03-09 02:00", "Mon,2025-03-10 00:15"),
        ("周日,1741478400", "周日,1741482000", "周一,1741565700"),
    ],
)
def test_a_date_and_a_time_of_any_kind(read, moments):
    assert read(dated(*moments)) == "a1W a2W a3W"


@pytest.mark.parametrize(
    "moments",
    [
        ("2025-03-09,95", "2025-03-09,170", "2025-03-10,60"),
        ("2025-03-09,2:32", "2025-03-09,3:40", "2025-03-10,1:05"),
        ("20250309,012020", "20250309,230000", "20250310,001500"),
        ("2025-03-09,98", "2025-03-09,99", "2025-03-10,100"),
    ],
)
def test_a_time_that_may_be_a_length_is_asked_about(read, moments):
    text = dated(*moments)
    with pytest.raises(InputError, match=r"log\.csv:2: .*--column time=time.*--column time= .*length"):
        read(text)
    assert read(text, {"time": "time"}) == "a1W a2W a3W"
    assert read(text, {"time": ""}) == read(text, {"time": "date"}) == "a2W a1W a3W"


@pytest.mark.parametrize("times", [("95", "170", "200"), ("1:00", "13:00", "23:00")])
def test_a_time_with_no_date_is_asked_about_if_it_would_change_the_order(read, times):
    rows = [f"a,{level},win,{time}\n" for level, time in enumerate(times, 1)]
    assert read(HEADER + "".join(rows)) == "a1W a2W a3W"
    text = HEADER + rows[1] + rows[0] + rows[2]
    with pytest.raises(InputError, match="--column time=time"):
        read(text)
    assert read(text, {"time": ""}) == "a2W a1W a3W"
    assert read(text.replace("time", "played_at")) == "a1W a2W a3W"


@pytest.mark.parametrize("other", ["2025-03-09 23:00", "23:00"])
def test_a_date_does_not_hide_a_bad_time(read, other):
    with pytest.raises(InputError, match=':3: "soon" is not a time'):
        read(dated("2025-03-09,soon", f"2025-03-09,{other}"))


def test_a_matchs_start_wins_over_a_time_that_may_be_its_length(read):
    text = "player,level,result,time,started_at\na,2,loss,95,2025-03-10\na,1,win,180,2025-03-09\n"
    assert read(text) == "a1W a2L"
    assert read(text, {"time": "time"}) == "a2L a1W"


@pytest.mark.parametrize(
    "times, doubt",
    [
        (("2025-03-09", "2025-03-09"), "100% of games share a time with the one before"),
        (("2025-03-09", "2025-03-10"), None),
    ],
)
def test_times_that_leave_the_order_open_are_doubted(tmp_path, times, doubt):
    path = tmp_path / "log.csv"
    path.write_text(HEADER + "".join(f"a,{level},win,{time}\n" for level, time in enumerate(times)))
    found = "".join(map(str, read_log(path, LogOptions()).warnings))
    assert doubt in found if doubt else not found


def test_a_newest_first_export_reverses_games_of_one_day_too(read):
    assert read(HEADER + "a,3,win,2025-03-11\na,2,win,2025-03-10\na,1,win,2025-03-10\n") == "a1W a2W a3W"


def test_a_named_heading_wins_over_a_usual_one(read):
    assert read("player,level,tier,result\na,57,3,win\n", {"level": "tier"}) == "a3W"


def test_a_games_own_result_codes(read):
    text = HEADER + "a,1,1,1\na,2,0,2\na,3,-1,3\na,4,Quit,4\n"
    assert read(text, results={"0": "draw", "quit": "loss"}) == "a1W a3L a4L"


@pytest.mark.parametrize(
    ("given", "doubted", "games"), [({"2": "loss"}, "0", "a2W a3L"), ({"2": "win"}, "1", "a1L a3W")]
)
def test_a_number_that_may_be_the_draw_is_asked_about(read, given, doubted, games):
    text = HEADER + "a,1,0,1\na,2,1,2\na,3,2,3\n"
    with pytest.raises(InputError, match=f"--result {doubted}=draw"):
        read(text, results=given)
    assert read(text, results=given | {doubted: "draw"}) == games


def test_rows_that_may_be_copies_are_asked_about(read):
    rows = [f"{name},{at % 3},{at % 2},2025-03-09 10:{at:02}:07\n" for name in "ab" for at in range(30)]
    text = HEADER + "".join(rows[:40] + rows[39:])
    with pytest.raises(InputError, match=r"log\.csv:42: .*--repeats drop.*--repeats keep"):
        read(text)
    assert read(text, repeats="drop") == read(HEADER + "".join(rows))
    assert len(read(text, repeats="keep").split()) == 61


def test_a_match_that_comes_again_with_another_result_is_asked_about(read):
    text = "match," + HEADER + "".join(f"{at},a,1,win,{at}\n" for at in range(200)) + "7,a,2,loss,200\n"
    with pytest.raises(InputError, match=r"log\.csv:202: .*--repeats drop"):
        read(text)
    assert read(text, repeats="drop").split() == ["a1W"] * 200
    assert read(text, repeats="keep").split() == ["a1W"] * 200 + ["a2L"]


def test_like_games_are_kept_with_ids_of_their_own_or_with_no_times(read):
    assert read("match," + HEADER + "1,a,1,win,1\n2,a,1,win,1\n") == "a1W a1W"
    text = "player,level,result\na,1,win\na,1,win\n"
    assert read(text) == "a1W a1W"
    with pytest.raises(InputError, match="--repeats has no effect"):
        read(text, repeats="drop")


NAMED = "player,difficulty,result\np,medium,win\np,Easy,win\np,hard,loss\nq,easy,loss\n"


def test_named_levels_need_their_order(read):
    with pytest.raises(InputError, match=r"^\S+log\.csv:2: [^\n]*--level-order medium,Easy,hard[^\n]*$"):
        read(NAMED)
    assert read(NAMED, level_order=["easy", "medium", "hard"]) == "p2W p1W p3L q1L"
    with pytest.raises(
        InputError, match=r':4: the level "hard" is not in --level-order. Did you mean "hrad"'
    ):
        read(NAMED, level_order=["easy", "medium", "hrad"])
    with pytest.raises(InputError, match="each level once"):
        read(NAMED, level_order=["easy", "medium", "hard", "Easy"])


def test_the_command_takes_what_its_messages_ask_for(sparring, tmp_path):
    rows = "玩家,难度,结果,时间\n甲,困难,负,25/02/01\n甲,简单,胜,25/01/31\n甲,简单,胜,25/01/31\n"
    (tmp_path / "log.csv").write_bytes(rows.encode("gbk"))
    flags = []
    for flag in ("--encoding gbk", "--level-order", "--repeats drop", "--year-first"):
        code, output = sparring("audit", "log.csv", *flags)
        assert code == 2 and flag in output
        flags += flag.split() + ["简单，困难"] * (flag == "--level-order")
    found = json.loads(sparring("audit", "log.csv", "--json", *flags)[1])
    assert (found["level_names"], found["left_out"]) == (["简单", "困难"], {"repeated": 1})
    assert [(row["level"], row["win_rate"]) for row in found["levels"]] == [(1, 1), (2, 0)]
    assert [row["name"] for row in found["levels"]] == ["简单", "困难"]


def test_one_wrong_spelling_is_one_mistake(read):
    with pytest.raises(InputError) as caught:
        read(HEADER + "a,1,2,1\n" * 500)
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize(
    "earlier, later, first",
    [
        ("25/01/31 10:00", "25/02/01 09:00", "year"),
        ("24-12-31", "25-01-01", "year"),
        ("31/01/25", "01/02/25", "day"),
        ("31.12.24", "01.01.25", "day"),
    ],
)
def test_a_short_year_that_could_be_at_either_end_is_asked_about(read, earlier, later, first):
    text = f"{HEADER}a,2,loss,{later}\na,1,win,{earlier}\n"
    with pytest.raises(InputError, match=r"log\.csv:\d: .*Add --day-first or --year-first"):
        read(text)
    assert read(text, first=first) == "a1W a2L"


def test_ambiguous_dates_need_an_option(read):
    text = HEADER + "a,1,win,01/02/2025\na,2,win,02/01/2025\n"
    with pytest.raises(InputError, match=r"log\.csv:2: .*--day-first"):
        read(text)
    assert (read(text, first="day"), read(text, first="month")) == ("a2W a1W", "a1W a2W")


@pytest.mark.parametrize(
    "text, message",
    [
        (HEADER + "a,1,wn,1\n", ':2: "wn" is not a result'),
        (HEADER + "a,1.5,win,1\n", ':2: the level "1.5"'),
        (HEADER + "a,1,win,soon\n", ':2: "soon" is not a time'),
        (HEADER + "a,1,win,\n", ':2: "" is not a time'),
        (HEADER + "a,1,win,1\na,1,win,2025-03-10\n", ":3: .* earlier times are numbers"),
        (HEADER + "a,1,win,13/01/2025\na,1,win,01/13/2025\n", ":3: .*read day first"),
        (HEADER + "a,1,0,1\na,1,-1,2\n", ":3: results of both 0 and -1"),
        (HEADER + "7.65612E+16,1,win,1\n", ":2: the player is a long number that a spreadsheet has rounded"),
        ("match," + HEADER + "1.23457E+15,a,1,win,1\n", ":2: the match is a long number"),
        ("match," + HEADER + "7,a,1,win,1\n7,a,2,loss,2\n", ":3: .*another level or result"),
        (HEADER + "a,1,win,25012025130500\na,1,win,1022025090000\n", ":2: .*seems to be a date"),
        (HEADER + "a,1,win,01252025\n", ":2: .*seems to be a date"),
        (HEADER + "a,1,win,1.74148E+12\n", ":2: the time is a long number"),
        (HEADER + "#N/A,1,win,1\n", ":2: the player holds a spreadsheet's error"),
        (HEADER + "a,1,win,Dec 31 10:00\n", ':2: "Dec 31 10:00" is not a time'),
        (HEADER + 'a,"1,000",win,1\n', ':2: the level "1,000"'),
        (HEADER + "a,1,draw,1\n", "no wins or losses"),
        ("player,tier,result\na,1,win\n", "--column"),
        (HEADER + "".join(f"a,{level},win,1\n" for level in range(300)), "300 different levels"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
