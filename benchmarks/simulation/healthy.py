"""Servers that must not fail, under scenarios that make that hard to see."""

from benchmarks.simulation.families import (
    CALL,
    INVALID,
    LISTEN,
    PASS,
    SEND,
    family,
    ignore,
    only,
    push_after,
    refuse,
    soak,
    some_time,
    tolerate,
)
from benchmarks.simulation.server import MB


def lose_one_request(case):
    at_s, lost = some_time(case), []
    ignore(case, lambda client, message: case.server.time_s > at_s and not lost and not lost.append(message))


def drop_one_player(case):
    case.server.at(some_time(case), lambda: case.random.choice(case.server.clients).cut())


@family(PASS)
def few_robots(case):
    case.users = case.random.randint(1, 3)


@family(PASS)
def slow_replies(case):
    case.users, usual_s = case.random.choice((1, 2, 3, 5, 20, 40)), case.random.uniform(1.5, 3.5)
    spread = case.random.choice((0, 0.3))
    case.server.latency = lambda: usual_s * case.random.uniform(1 - spread, 1 + spread)


@family(PASS)
def a_long_tail_of_slow_replies(case):
    case.users = case.random.choice((1, 2, 3, 5, 20))
    case.server.latency = lambda: min(0.3 * case.random.lognormvariate(0, 1.2), 4.5)


@family(PASS)
def one_slow_message(case):
    server, name = case.server, case.random.choice(("login", "report"))
    case.users = case.random.choice((1, 2, 3, 20))
    case.states["report"] = (0.2, [("call", ["report"])])
    server.handle = lambda client, message: server.later(
        3 * (message["op"] == name), server.answer, client, message
    )


@family(PASS)
def one_slow_reply(case):
    server, at_s, slow = case.server, some_time(case), []
    case.users = case.random.randint(1, 4)
    server.latency = lambda: 4 if server.time_s > at_s and not slow and not slow.append(1) else 0.01


@family(PASS)
def replies_come_when_a_turn_ends(case):
    case.server.latency = lambda: 3 - case.server.time_s % 3


@family(PASS)
def human_pace(case):
    case.users, case.duration_s = case.random.randint(1, 30), case.random.randint(60, 300)
    case.robot["interval"] = "5s..30s"
    case.states["chat"] = (0.5, [SEND])
    case.target["heartbeat"] = {"send": "ping", "every": "10s"}


@family(PASS)
def stages(case):
    peak = case.users
    case.load["stages"] = [
        {"users": peak // 4, "ramp": 5, "hold": 5},
        {"users": peak, "hold": 5},
        {"users": case.random.choice((0, 1)), "ramp": case.random.choice((0, 4)), "hold": 8},
        {"users": peak, "ramp": 6},
    ]
    case.server.latency = lambda: case.random.uniform(0, 0.6)


@family(PASS)
def a_ramp_that_never_ends(case):
    case.load["spawn_rate"] = case.users / case.duration_s / case.random.uniform(1, 2)


@family(PASS)
def churn(case):
    case.users = case.random.choice((1, 3, 30))
    case.robot |= {"session": "1s..8s", "offline": "0s..6s"}


@family(PASS)
def long_queues(case):
    wait = {"waiting": True, "timeout": "2m"}
    server, delay = case.server, lambda _: case.random.uniform(5, 40)
    if case.random.random() < 0.5:
        only(case, CALL, ("expect", {"name": "done", **wait}))
        push_after(case, "look", delay)
    else:
        only(case, ("call", {"name": "queue", **wait}))
        server.handle = lambda client, message: server.later(
            delay(client) * (message["op"] == "queue"), client.send, message
        )


@family(PASS)
def one_hiccup(case):
    case.users = max(case.users, 800 // case.duration_s + 5)
    lose_one_request(case)
    drop_one_player(case)


@family(PASS)
def one_hiccup_at_human_pace(case):
    case.users, case.duration_s, case.robot["interval"] = case.random.randint(3, 6), 400, "3s..15s"
    only(case, CALL, CALL)
    lose_one_request(case)


@family(PASS)
def two_lost_requests_among_robots_that_finish(case):
    case.users, case.robot["rounds"], case.load["spawn_rate"] = 150, 20, 15
    case.robot["interval"], case.duration_s = "500ms", 100
    only(case, CALL)
    ignore(case, lambda client, message: client.number in (140, 141) and message["seq"] == 15)


@family(PASS)
def a_rare_message_fails_once(case):
    case.users = 30
    case.states["buy"] = (0.005, [("call", ["buy"])])
    refuse(case, lambda client, message: message["op"] == "buy" and case.server.seen["buy"] == 1)


@family(PASS)
def storm_recovers(case):
    server, login_s = case.server, case.random.choice((0.1, 3))
    case.load["storms"] = [{"at": some_time(case), "share": case.random.choice((0.5, 1))}]
    server.handle = lambda client, message: server.later(
        login_s * (message["op"] == "login" and client.number >= case.users), server.answer, client, message
    )


@family(PASS)
def listeners(case):
    only(case, case.random.choice((LISTEN, ("think", ["2s"]))))
    case.robot |= {"login": None, "interval": 0}
    case.server.tick_every(case.random.choice((0.25, 1, 3)))
    drop_one_player(case)


@family(PASS)
def senders_that_hear_something(case):
    only(case, SEND)
    if case.random.random() < 0.5:
        case.server.tick_every(0.5)
    else:
        case.target["heartbeat"] = {
            "send": "ping",
            "every": case.random.choice(("2s", "90s")),
            "reply": "ping",
        }
    drop_one_player(case)


@family(PASS)
def robots_wait_for_each_others_chat(case):
    server = case.server
    only(case, ("think", ["0s..2s"]), SEND, ("expect", {"name": "said", "since": "call", "timeout": "20s"}))

    def handle(client, message):
        server.answer(client, message)
        for other in server.clients[:] if message["op"] == "move" else ():
            other.send({"op": "said"} if other is not client else {"op": "echo"})

    server.handle = handle


@family(PASS)
def refusals_that_the_scenario_allows(case):
    tolerate(case, **{case.random.choice(("all", "each", "look")): "error_rate < 20%"})
    refuse(case, lambda client, message: message["op"] == "look" and case.random.random() < 0.1)


@family(PASS)
def timeouts_that_the_scenario_allows(case):
    tolerate(case, **{case.random.choice(("all", "look")): "error_rate < 20%"})
    case.target["timeout"] = "500ms"
    ignore(case, lambda client, message: message["op"] == "look" and case.random.random() < 0.08)


@family(PASS)
def a_dead_shard_that_the_scenario_allows(case):
    tolerate(case, all="availability >= 60%")
    ignore(case, lambda client, message: message["op"] != "login" and client.number % 4 == 3)


@family(PASS)
def a_restart_that_the_scenario_allows(case):
    case.load["restarts"] = 1
    tolerate(case, all="availability >= 60%")
    case.server.at(case.random.uniform(6, 10), case.server.go_down, case.random.choice((0.1, 3)))


@family(PASS)
def one_party_member_fails_once(case):
    server = case.server
    case.users, case.robot["party"] = 24, {"size": 4}
    only(case, ("call", ["join"]), ("expect", {"name": "done", "timeout": "4s"}))
    waiting = {}

    def handle(client, message):
        is_refused = message["op"] == "join" and server.seen["join"] == 100
        server.answer(client, message, err="full" if is_refused else None)
        if message["op"] == "join" and not is_refused:
            room = waiting.setdefault((client.number // 4, message["seq"]), [])
            room.append(client)
            for member in room if len(room) == 4 else ():
                server.later(0.3, member.send, {"op": "done"})

    server.handle = handle


@family(PASS, INVALID)
def our_own_pause(case):
    only(case, CALL, ("compute", [case.random.choice((0.9, 3, 7)), 5]))
    case.server.latency = lambda: 0.3
    if case.random.random() < 0.5:
        tolerate(case, all="max < 700ms")


@family(PASS)
def a_cache_fills(case):
    full_at = case.random.uniform(0.2, 0.7)
    soak(case, rss_bytes=lambda x: (100 + 60 * min(x / full_at, 1)) * MB)


@family(PASS)
def a_soak_of_long_matches(case):
    soak(case)
    server, ends_s = case.server, {}
    only(case, ("timer_start", ["match"]), ("fight", []), ("timer_stop", ["match"]))

    def handle(client, message):
        is_over = server.time_s > ends_s.setdefault(client, server.time_s + case.random.uniform(8, 30))
        if is_over:
            del ends_s[client]
        server.answer(client, message, over=is_over)

    server.handle = handle


@family(PASS)
def the_server_closes_in_answer_to_a_logout(case):
    server = case.server
    case.states["bye"] = (0, [("call", ["save"]), ("call", ["logout"]), ("count", ["left"])])
    case.robot |= {"logout": "bye.0", "session": "3s..20s"}
    server.handle = lambda client, message: (
        client.cut() if message["op"] == "logout" else server.answer(client, message)
    )


@family(PASS)
def a_blackout_that_the_scenario_allows(case):
    tolerate(case, look="error_rate < 30%")
    case.target["timeout"], case.top["soak"] = "1s", {"ignore": ["stall"]}
    ignore(case, lambda client, message: 6 < case.server.time_s < 10)


@family(PASS)
def an_odd_robot_finds_no_opponent(case):
    case.users |= 1
    only(case, CALL, ("expect", {"name": "done", "waiting": True, "timeout": "10m"}), ("think", ["10m"]))
    push_after(case, "look", lambda client: 0.2 if client.number < case.users - 1 else None)


@family(PASS)
def logins_are_slow(case):
    server, low_s, spread_s = case.server, case.random.uniform(0.5, 3), case.random.choice((0, 0.1, 1.5))
    case.load["spawn_rate"] = case.random.choice((10, 100))
    server.handle = lambda client, message: server.later(
        case.random.uniform(low_s, low_s + spread_s) * (message["op"] == "login"),
        server.answer,
        client,
        message,
    )
