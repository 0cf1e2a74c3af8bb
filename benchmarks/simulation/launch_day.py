"""Arrivals, warm-ups and early ends."""

from benchmarks.simulation.families import (
    CALL,
    FAIL,
    INVALID,
    PASS,
    family,
    ignore,
    only,
    refuse,
    soak,
    tolerate,
)
from benchmarks.simulation.server import MB


def arrive(case, room=None, rate=None):
    """Each player makes a login and four calls, and nothing else. Returns how many play at once."""
    rate, latency_s = rate or case.random.randint(10, 30), case.random.uniform(0.03, 0.1)
    case.duration_s, case.robot = case.random.randint(15, 25), {"rounds": 4, "interval": 0}
    case.server.latency = lambda: latency_s * case.random.uniform(0.7, 1.3)
    only(case, CALL)
    usual = rate * 5 * latency_s
    arrivals = {"rate": rate} | ({"max_users": max(round(room * usual), 1)} if room else {})
    case.load = {"arrivals": arrivals, "duration": case.duration_s}
    return usual


def slow_down(case, times, from_s, to_s=1e9):
    server, usual = case.server, case.server.latency
    server.latency = lambda: usual() * (times if from_s <= server.time_s < to_s else 1)


def warm_up(case):
    case.load["warmup"] = warmup_s = case.random.choice((6, 7.5, 10))
    return warmup_s


@family(PASS)
def arrivals_at_a_server_that_slows_tenfold(case):
    arrive(case, rate=50)
    slow_down(case, 10, case.duration_s / 2)


@family(PASS)
def arrivals_in_stages_with_a_pause(case):
    arrive(case)
    stages = [{"rate": 20, "ramp": 4, "hold": 2}, {"rate": 0, "hold": 8}, {"rate": 50, "hold": 2}]
    case.load = {"arrivals": {"stages": stages}}


@family(PASS)
def arrivals_that_stay_for_a_session(case):
    arrive(case)
    case.robot = {"session": "2s..4s", "interval": "0.3s"}
    case.load["arrivals"]["max_users"] = 6 * case.load["arrivals"]["rate"]


@family(FAIL, told="because the server slowed")
def arrivals_crowded_out_by_a_slowing_server(case):
    arrive(case, room=2.5)
    slow_down(case, case.random.uniform(5, 15), case.random.uniform(3, case.duration_s - 4))


@family(INVALID, told="Raise load.arrivals.max_users")
def arrivals_with_too_little_room(case):
    arrive(case, room=case.random.uniform(0.2, 0.7))


@family(INVALID, told="Raise load.arrivals.max_users")
def sessions_with_too_little_room_at_a_slowing_server(case):
    arrive(case)
    case.robot = {"session": "6s"}
    case.load["arrivals"]["max_users"] = 3 * case.load["arrivals"]["rate"]
    slow_down(case, 4, 2)


@family(INVALID, told="never leave")
def arrivals_that_never_leave(case):
    arrive(case, room=3)
    case.robot = {"interval": "0.2s"}
    slow_down(case, 10, 4)


@family(INVALID, told="load generator")
def arrivals_held_up_by_the_generator(case):
    arrive(case, room=3)
    only(case, CALL, ("compute", {"seconds": case.random.uniform(1.6, 2.5), "round": 3}))


@family(FAIL, told="blocked")
def arrivals_whose_logins_hang(case):
    arrive(case, room=3)
    ignore(case, lambda client, message: message["op"] == "login" and case.server.time_s > 5)


@family(FAIL, told="Memory")
def a_leak_under_arrivals(case):
    arrive(case)
    soak(case, rss_bytes=lambda share: (100 + 80 * share) * MB)
    case.load = {"arrivals": {"rate": 3}, "duration": case.duration_s}
    case.robot["interval"] = "0.1s..1.5s"


@family(PASS)
def a_cold_start_within_the_warm_up(case):
    tolerate(case, all="max < 1s")
    server, cold_s = case.server, warm_up(case) - 1
    match case.random.choice(("slow", "refusing", "frozen")):
        case "slow":
            server.latency = lambda: 1.5 if server.time_s < cold_s - 1 else 0.01
        case "refusing":
            refuse(case, lambda client, message: message["op"] == "look" and server.time_s < cold_s)
        case "frozen":
            server.at(cold_s - 3.5, server.freeze, 3.5)


@family(FAIL, told="p95")
def a_server_that_stays_slow_after_the_warm_up(case):
    tolerate(case, all="p95 < 500ms")
    warm_up(case)
    case.server.latency = lambda: 0.7


@family(FAIL, told="blocked")
def players_who_are_stranded_in_the_warm_up(case):
    warm_up(case)
    ignore(case, lambda client, message: message["op"] != "login" and client.number % 4 == 0)


@family(FAIL, told="the server")
def a_crash_in_the_warm_up(case):
    case.server.at(warm_up(case) - 3, case.server.go_down, 2)


@family(FAIL, told="ended early")
def a_lasting_failure_ends_a_long_run(case):
    case.duration_s = 3600
    case.load |= {"abort_after": case.random.choice((3, 10)), "storms": [{"at": 900, "recover_within": 5}]}
    case.top["thresholds"] = {"look": ["count >= 100000"]}
    refuse(case, lambda client, message: message["op"] == "look" and case.server.time_s > 8)


@family(PASS)
def a_bad_start_that_the_whole_run_makes_up_for(case):
    """Its p95 is missed for the first 20 s or so, and its count until near the end."""
    case.duration_s, case.users, case.robot = 60, 10, {"interval": "0.3s"}
    case.load["abort_after"] = case.random.choice((4, 8))
    case.top["thresholds"] = {"*": ["p95 < 100ms"], "look": ["count >= 1000"]}
    case.server.latency = lambda: 0.15 if case.server.time_s < 2 else 0.005
    only(case, CALL)


@family(PASS)
def a_soak_whose_arrivals_are_still_filling_the_server(case):
    arrive(case)
    clients = case.server.clients
    soak(case, descriptors=lambda _: 60 + len(clients), rss_bytes=lambda _: (100 + len(clients) / 4) * MB)
    case.load = {"arrivals": {"rate": case.random.uniform(0.3, 1)}, "duration": case.duration_s}
    case.robot = {"session": "30s..10m", "interval": "2s"}


@family(INVALID, told="Raise load.arrivals.max_users")
def too_little_room_at_a_server_that_always_had_a_slow_tail(case):
    arrive(case)
    share, slow_s, rate = case.random.uniform(0.05, 0.3), case.random.uniform(0.6, 1.9), 20
    case.server.latency = lambda: slow_s if case.random.random() < share else 0.004
    stages = [{"rate": case.random.choice((2, rate)), "hold": 5}, {"rate": rate, "hold": 12}]
    case.load = {"arrivals": {"stages": stages, "max_users": max(round(rate * 5 * share * slow_s / 2), 2)}}


@family(FAIL, told="look then took")
def a_slowing_after_a_cold_start_with_a_few_who_never_leave(case):
    arrive(case, room=4)
    case.load |= {"warmup": 7, "duration": 20}
    slow_down(case, 15, 0, 3)
    slow_down(case, 10, 12)
    visitor = {"login": "login", "states": {"play": {"path": "play.0"}}, "interval": 0}
    case.top["robots"] = {"bot": visitor | {"rounds": 4, "weight": 100}, "fan": visitor | {"interval": "1s"}}


@family(FAIL, told="ended early")
def dropped_arrivals_end_a_long_run(case):
    arrive(case, room=2.5)
    case.load |= {"duration": 3600, "abort_after": 4}
    slow_down(case, 10, 6)


@family(PASS)
def logins_that_are_refused_only_in_the_warm_up(case):
    if case.random.random() < 0.5:
        arrive(case)
    case.load["abort_after"], cold_s = 2, warm_up(case) - 1
    refuse(case, lambda client, message: message["op"] == "login" and case.server.time_s < cold_s)


@family(FAIL, told="blocked")
def players_who_never_get_in_after_the_warm_up_either(case):
    case.duration_s = warm_up(case) + case.random.choice((2, 20))
    case.target["reconnect"] = case.random.choice((0, 2, True))
    server = case.server
    refuse(case, lambda client, message: message["op"] == "login" and len(server.clients) > case.users / 2)


@family(PASS)
def slow_logins_in_a_short_run_of_arrivals(case):
    arrive(case)
    server, login_s = case.server, case.random.uniform(2.6, 4)
    case.load["duration"] = round(login_s * case.random.uniform(1.3, 1.9), 1)
    server.handle = lambda client, message: server.later(
        login_s * (message["op"] == "login"), server.answer, client, message
    )


@family(PASS)
def arrivals_that_give_up_in_the_warm_up(case):
    arrive(case)
    case.robot, case.target["reconnect"], cold_s = {"session": "5m"}, 0, warm_up(case) - 2
    refuse(case, lambda client, message: message["op"] == "login" and case.server.time_s < cold_s)
