"""A failure of a real run: in its reports, printed offline, and played again."""

import html
import re
import shlex
import shutil

import pytest

from tests.runs.faulty import serving
from tests.runs.helpers import write_scenario
from tests.support import sparring

LOGIN = {"account": "$robot.index", "device": "$random.uuid", "word": "$vars.word", "zone": "$vars.zone"}
ROWS = [
    {"id": "login", "op": "call", "param": ["login", LOGIN]},
    {"id": "look", "op": "call", "param": ["look", {"at": "$random.int(1..1000)"}], "next": "buy"},
    {"id": "buy", "op": "call", "param": ["buy", {"item": "$random.int(1..1000)", "round": "$robot.round"}]},
    {"id": "chat", "op": "call", "param": ["chat", {"line": "$random.uuid"}]},
]
STATES = {"shop": {"path": "look"}, "chat": {"path": "chat"}}
VARS = {"word": "", "zone": "east"}


@pytest.fixture
def server():
    with serving() as server:
        yield server


def refuse_late_and_dear_items(account, request):
    is_refused = request["op"] == "buy" and request["round"] >= 40 and request["item"] > 700
    return {"err": f"<b>no\x1b[2J stock of {request['item'] * 100_003}</b>"} if is_refused else {}


def last_command(output):
    return shlex.split(output.splitlines()[-1].rpartition("sparring ")[2])


def up_to_refusal(requests):
    return requests[: next(at for at, each in enumerate(requests, 1) if refuse_late_and_dear_items(0, each))]


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_robot_with_sessions_and_reconnects_makes_the_same_choices_again(server, tmp_path, processes):
    def cut_twice(account, request):
        is_cut = request["op"] == "look" and [each["op"] for each in server.heard[account]].count("look") in (
            2,
            9,
        )
        return None if is_cut else refuse_late_and_dear_items(account, request)

    robot = {"states": STATES, "rounds": 70, "interval": "2ms..8ms", "session": "100ms..150ms"}
    target = {"url": "tcp://127.0.0.1:1", "reconnect": {"backoff": "1ms..2ms"}}
    write_scenario(
        tmp_path / "my game", server, rows=ROWS, robot=robot, target=target, vars=VARS, secrets=["word"]
    )
    server.decide = cut_twice
    flags = ["-u", 4, "-r", 100, "--seed", 5, "--host", server.url, "--processes", processes]
    flags += ["--set", "word=Leaked'0", "--set", "zone=west"]
    done = sparring("run", "my game/trial.yaml", *flags, "--out", "it's out", cwd=tmp_path)
    done.out, in_run = tmp_path / "it's out", server.take()
    refusals = done.summary["errors"][0]["details"][0]
    example = refusals["examples"][0]
    sent = up_to_refusal(in_run[int(example["robot"])])
    assert (refusals["number"], example["round"]) == (1, sent[-1]["round"] + 1)
    assert 0 < example["at_s"] < done.summary["duration_s"] + 1
    assert len({each["robot"] for each in refusals["examples"]}) == 3
    assert [file.name for file in done.out.iterdir() if b"Leaked" in file.read_bytes()] == []
    page = (done.out / "report.html").read_text()
    command = re.search(r"Its history: (.*)", done.stdout)[1]
    assert command in html.unescape(page)
    assert "<b>no" not in page and f"round {example['round']}: state shop" in page

    # Offline: no scenario, and nothing reaches the server.
    (tmp_path / "my game").rename(tmp_path / "away")
    offline = sparring(*shlex.split(command)[1:], cwd=tmp_path)
    (tmp_path / "away").rename(tmp_path / "my game")
    assert (offline.code, server.take()) == (0, {})
    assert "\x1b" not in offline.output + done.output
    names = re.findall(r"^ +[\d.]+ +sent (\w+)", offline.stdout, re.M)
    assert len(names) > 40 and names == [each["op"] for each in sent[-len(names) :]]
    assert f'sent buy {{"item":{sent[-1]["item"]},' in offline.stdout
    assert re.search(r"^ +2  8 x disconnect look", offline.stdout, re.M)
    assert "in place of *** in --set word" in offline.stdout

    # This time the server cuts nobody off, and sessions would end in other rounds.
    server.decide = refuse_late_and_dear_items
    again = [word.replace("***", "Leaked'0") for word in last_command(offline.stdout)]
    again[again.index("SCENARIO")] = "my game/trial.yaml"
    replayed = sparring(*again, "--set", "robots.player.session=1h..2h", cwd=tmp_path)
    assert f"Error 1 came again, in round {example['round']} as in the run." in replayed.stdout, (
        replayed.output
    )
    assert replayed.code == 1 and "Leaked" not in replayed.output
    ((index, resent),) = server.take().items()
    # The two paths that were cut short now go on to their `buy`.
    looks = [at for at, each in enumerate(resent) if each["op"] == "look"]
    del resent[looks[8] + 1], resent[looks[1] + 1]
    assert [each["op"] for each in sent].count("login") >= 4
    assert (str(index), resent) == (example["robot"], sent)

    if processes == 1:
        server.decide = lambda account, request: {}
        with (tmp_path / "my game" / "rows.yaml").open("a") as rows:
            rows.write("# Edited.\n")
        fixed = sparring("trace", "--from", "it's out", "--host", server.url, "--set", "word=x", cwd=tmp_path)
        assert "Changed since the run: rows.yaml." in fixed.stdout
        assert (fixed.code, fixed.stdout.splitlines()[-1]) == (0, "Error 1 did not come again.")
        assert server.take()[index][0]["zone"] == "west"
        short = sparring(*again, "--rounds", 1, cwd=tmp_path)
        assert short.stdout.endswith("So this does not show whether it would come again.\n")


@pytest.mark.slow
def test_a_robot_that_took_over_an_index_is_played_again(server, tmp_path, out):
    def refuse_the_newcomer(account, request):
        is_newcomer = [each["op"] for each in server.heard[account]].count("login") == 2
        return {"err": "no"} if is_newcomer and request.get("round", 0) >= 2 else {}

    stages = [{"users": users, "ramp": 0, "hold": "1.5s"} for users in (2, 1, 2)]
    scenario = write_scenario(
        tmp_path, server, rows=ROWS, robot={"states": STATES}, vars=VARS, load={"stages": stages}
    )
    server.decide = refuse_the_newcomer
    example = sparring("run", scenario, out=out).summary["errors"][0]["details"][0]["examples"][0]
    in_run = server.take()[int(example["robot"])]
    second_login = [at for at, each in enumerate(in_run) if each["op"] == "login"][1]
    server.decide = lambda account, request: {"err": "no"} if request.get("round", 0) >= 2 else {}
    replayed = sparring("trace", scenario, "--from", out)
    resent = server.take()[int(example["robot"])]
    assert example["reuse"] == 1 and "Error 1 came again" in replayed.stdout
    assert resent == in_run[second_login : second_login + len(resent)]


PARTY_ROWS = [
    ROWS[0],
    {"id": "look", "op": "barrier", "param": {"name": "all"}, "next": "buy"},
    {"id": "buy", "op": "call", "param": ["buy", {"item": "$random.int(1..1000)", "party": "$party.id"}]},
    ROWS[3],
]


def test_a_member_of_a_party_is_played_again_with_its_party(server, tmp_path, out):
    robot = {"states": STATES, "rounds": 12, "interval": 0, "party": {"size": 3}}
    scenario = write_scenario(tmp_path, server, rows=PARTY_ROWS, robot=robot, vars=VARS)
    server.decide = lambda account, request: (
        {"err": "no"} if account == 4 and request.get("item", 0) > 300 else {}
    )
    sparring("run", scenario, "-u", 6, "-r", 100, "--seed", 2, out=out)
    in_run = server.take()
    replayed = sparring("trace", scenario, "--from", out)
    again = server.take()
    assert "Its partners: robot 3, robot 5." in replayed.stdout
    assert "it played the same states and rows as in the run.\nError 1 came again" in replayed.stdout
    assert again == {index: in_run[index][: len(again[4])] for index in (3, 4, 5)}

    traced = sparring("trace", scenario, "--robot", 5, "--seed", 2)
    assert server.take() == {index: in_run[index] for index in (3, 4, 5)}
    assert "partner 4 FAILED game_error buy" in traced.stdout
    assert (traced.code, traced.stdout.count("sent login")) == (1, 1)


@pytest.mark.slow
def test_a_capacity_search_names_the_step_that_had_errors(game, tmp_path, out):
    game.most_players = 2
    scenario = write_scenario(tmp_path, game)
    done = sparring("capacity", scenario, "-u", 2, "--max-users", 3, "-t", "1s", out=out)
    offline = sparring("trace", "--from", out)
    assert last_command(offline.stdout) == ["trace", "--from", str(out / "users-3")]
    assert offline.stdout.splitlines()[-1].strip() in done.stdout
    shutil.rmtree(out / "users-2")
    game.most_players = -1
    assert "Error 1 came again" in sparring("trace", scenario, "--from", out / "users-3").stdout
