"""Stages, spawn rates, storms and the capacity search, as the server sees them."""

import resource

import pytest

from robots.files import InputError
from robots.runs.schedule import make_schedule
from robots.runs.search import Search
from robots.scenario import load_scenario
from tests.runs.helpers import finish, write_scenario
from tests.support import SPARRING, sparring, wait_until

STAGES = [{"users": 4, "ramp": "2s"}, {"users": 30, "hold": "2s"}, {"users": 2, "hold": "1h"}]


@pytest.mark.slow
def test_stages_ramp_spike_and_fall(tmp_path, game, out, start):
    run = start(*SPARRING, "run", write_scenario(tmp_path, game, load={"stages": STAGES}), "--out", out)
    wait_until(lambda: len(game.online) == 30)
    wait_until(lambda: len(game.online) == 2)
    run.terminate()
    done = finish(run, out)
    times = [at for at, _ in game.logins]
    assert len(times) == done.summary["users"] == 30
    # Two a second, one by one; then the other 26 together.
    assert times[3] - times[0] > 1.2
    assert times[29] - times[4] < times[3] - times[0]
    assert done.summary["errors"] == []


@pytest.mark.slow
def test_stages_with_no_robots_are_played_out_and_accounts_come_back(tmp_path, game, out):
    stages = [{"users": users, "hold": "2s"} for users in (3, 0, 3, 0, 0)]
    done = sparring("run", write_scenario(tmp_path, game, load={"stages": stages}), out=out)
    assert done.code == 0, done.output
    assert done.summary["duration_s"] >= 10
    assert sorted(account for _, account in game.logins) == sorted(2 * ["bot-0", "bot-1", "bot-2"])


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_storm_reports_the_time_until_the_last_robot_is_back(tmp_path, game, out, processes):
    game.delays_s = {"login": 0.3}
    storms = [{"at": "1.2s", "share": "50%", "recover_within": "0.2s"}]
    scenario = write_scenario(tmp_path, game, load={"storms": storms})
    done = sparring("run", scenario, "-u", 8, "-r", 1000, "-t", "2.5s", "--processes", processes, out=out)
    (storm,) = done.summary["storms"]
    assert storm["dropped"] == 4
    assert storm["recovered_s"] >= 0.3
    assert game.counts["login"] == 12
    assert done.summary["errors"] == []
    assert done.code == 1
    assert "recovery" in done.summary["reasons"][0]


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_capacity_finds_the_most_players_that_the_server_takes(tmp_path, game, out, processes):
    game.most_players = 3
    # No step could meet this floor, and it must not count against the server.
    scenario = write_scenario(tmp_path, game, thresholds={"*": ["rps > 100000"]})
    done = sparring("capacity", scenario, "-u", 2, "-t", "0.7s", "--processes", processes, out=out)
    assert done.code == 0, done.output
    assert done.stdout.startswith("PASS  Capacity: 3 players. The server was the limit, at 4.")
    steps = [(step["users"], step["verdict"]) for step in done.summary["capacity"]["steps"]]
    assert steps == [(2, "pass"), (4, "fail"), (3, "pass")]
    assert done.summary["users"] == done.summary["capacity"]["players"] == 3
    assert (out / "users-4" / "report.html").exists()


@pytest.mark.slow
def test_capacity_says_when_the_generator_gave_out_first(tmp_path, game, out):
    def room_for_32_robots():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    scenario = write_scenario(tmp_path, game)
    done = sparring("capacity", scenario, "-u", 32, "-t", "0.5s", out=out, preexec_fn=room_for_32_robots)
    assert done.code == 3
    assert "at least 32 players. The generator was the limit" in done.stdout
    assert (done.summary["verdict"], done.summary["capacity"]["limit"]) == ("invalid", "generator")


@pytest.mark.slow
def test_an_interrupted_search_keeps_what_it_has_proved(tmp_path, game, out, start):
    search = start(*SPARRING, "capacity", write_scenario(tmp_path, game), "-u", 2, "-t", "2s", "--out", out)
    wait_until((out / "users-2" / "summary.json").exists)
    search.terminate()
    done = finish(search, out)
    assert (done.code, done.summary["complete"]) == (3, False)
    assert (done.summary["capacity"]["players"], done.summary["capacity"]["limit"]) == (2, "unknown")


@pytest.mark.slow
def test_at_a_fixed_cadence_a_two_second_freeze_shows_in_p95(tmp_path, game, out, start):
    scenario = write_scenario(tmp_path, game, robot={"cadence": "100ms"})
    run = start(*SPARRING, "run", scenario, "-u", 10, "-r", 100, "-t", "10s", "--out", out)
    wait_until(lambda: game.counts["look"] > 100)
    game.freeze(2)
    # A fifth of the requests were due in the freeze, and the worst quarter of those waited over 1.5 s.
    assert finish(run, out).summary["requests"]["look"]["p95_ms"] > 1200


@pytest.mark.slow
def test_a_run_that_ends_during_its_ramp_says_so(tmp_path, game, out):
    done = sparring("run", write_scenario(tmp_path, game), "-u", 500, "-r", 1, "-t", "2.5s", out=out)
    assert "The run ended when only 3 of 500 robots had started." in done.summary["warnings"]
    assert game.counts["login"] == 3
    assert "3 players for" in done.stdout.splitlines()[0]


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_robots_left_in_a_login_queue_fail_the_run(tmp_path, game, out, processes):
    game.seats = 1
    scenario = write_scenario(tmp_path, game, target={"timeout": "3s"})
    done = sparring("run", scenario, "-u", 2, "-r", 2, "-t", "3s", "--processes", processes, out=out)
    assert (done.code, done.summary["players"]["blocked"]) == (1, 1), done.output
    blocked, shut_out, *_ = done.summary["reasons"]
    assert blocked.startswith("1 of 2 players was blocked for")
    assert shut_out == "1 of 2 robots were shut out: they could not connect and log in."


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "code"), [({}, 0), ({"recover_within": "1s"}, 3)])
def test_a_storm_that_never_came_proves_no_recovery(tmp_path, game, out, limit, code):
    scenario = write_scenario(tmp_path, game, load={"storms": [{"at": "1m", **limit}]})
    done = sparring("run", scenario, "-u", 2, "-t", "1s", out=out)
    assert (done.code, "ended before the reconnect storm" in done.stdout) == (code, True)


@pytest.mark.parametrize("truth", [0, 1, 7, 49, 50, 51, 777, 4999, 5000, 9000])
def test_the_search_comes_within_its_precision_in_few_steps(truth):
    search, tried = Search(first=50, ceiling=5000, precision=0.1), []
    while users := search.next_users():
        tried.append(users)
        search.note(users, passed=users <= truth)
    reachable = min(truth, 5000)
    assert 0.9 * reachable <= search.most_passed <= reachable
    assert len(set(tried)) == len(tried) <= 11


def test_flags_override_the_scenarios_load(tmp_path):
    staged = load_scenario(write_scenario(tmp_path, load={"stages": STAGES}))
    model = make_schedule(staged).model
    assert (model.most_users(1), make_schedule(staged).duration_s) == (30, 3604)
    assert make_schedule(staged, duration_s=3).model == model
    assert make_schedule(staged, users=7).model.locust_users(99, [0])[0] == 7
    assert [model.cut_short(seconds) for seconds in (0, 1, 2, 2.1, 99)] == [0, 2, 4, None, None]
    with pytest.raises(InputError, match="Add -u"):
        make_schedule(staged, spawn_rate=5)


def test_a_run_has_a_time_limit_unless_every_robot_has_rounds(tmp_path):
    assert make_schedule(load_scenario(write_scenario(tmp_path))).duration_s == 60
    assert make_schedule(load_scenario(write_scenario(tmp_path, robot={"rounds": 2}))).duration_s is None


@pytest.mark.parametrize(
    ("load", "complaint"),
    [
        ({"users": 5, "stages": STAGES}, "remove users"),
        ({"stages": [{"users": 5}]}, "needs a ramp, a hold or both"),
        ({"stages": [{"users": 0, "hold": 5}]}, "no stage has any users"),
        ({"storms": [{"at": "5s", "share": "150%"}]}, "share"),
        ({"storms": [{"at": "5s", "share": "half%"}]}, "like 50%"),
        ({"duration": 0}, "longer than 0s"),
    ],
)
def test_a_mistake_in_the_load_is_located(tmp_path, load, complaint):
    with pytest.raises(InputError, match=rf"trial.yaml:\d+: .*{complaint}"):
        load_scenario(write_scenario(tmp_path, load=load))
