"""Servers that must not pass."""

from benchmarks.simulation.families import (
    CALL,
    FAIL,
    INVALID,
    LISTEN,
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


@family(FAIL, told="players were blocked")
def dead_shard(case):
    shards = case.random.randint(2, 4)
    ignore(case, lambda client, message: message["op"] != "login" and client.number % shards == 0)


@family(FAIL, told="players were blocked")
def dead_shard_beside_a_tolerance_for_refusals(case):
    dead_shard(case)
    case.users = max(case.users, 20)
    tolerate(case, all="error_rate < 20%")


@family(FAIL, told="blocked")
def dead_shard_whose_pushes_never_come(case):
    only(case, CALL, ("expect", {"name": "done", "timeout": case.random.choice(("5s", "1m"))}))
    case.duration_s = 30
    push_after(case, "look", lambda client: 0.01 if client.number % 4 else None)
    case.top["thresholds"] = {"*": ["availability >= 99%"]}
    case.load["grace"] = "1m"


@family(FAIL, INVALID)
def dead_shard_behind_a_very_long_timeout(case):
    dead_shard(case)
    case.target["timeout"] = "1h"


@family(FAIL, told="look")
def a_few_players_are_refused_everything(case):
    case.users = 40
    only(case, *[CALL] * 8)
    refuse(case, lambda client, message: message["op"] == "look" and client.number == 7)


@family(FAIL, told="buy failed")
def rare_message_refused(case):
    case.users, share = 40, case.random.choice((0.5, 1))
    case.states = {"play": (40, [CALL] * 4), "buy": (1, [("call", ["buy"])])}
    refuse(case, lambda client, message: message["op"] == "buy" and case.random.random() < share)


@family(FAIL, told="shut out")
def some_accounts_cannot_log_in(case):
    case.users, seats = 30, case.random.randint(15, 28)
    refuse(case, lambda client, message: message["op"] == "login" and client.number >= seats)


@family(FAIL, told="shut out")
def login_queue_that_moves_only_when_others_leave(case):
    server, seats = case.server, case.users * 3 // 4
    case.target["timeout"] = "10m"

    def handle(client, message):
        if message["op"] == "login" and client.is_open and server.clients.index(client) >= seats:
            server.later(0.1, handle, client, message)
        else:
            server.answer(client, message)

    server.handle = handle


@family(FAIL, told="blocked")
def storm_never_ends(case):
    case.load["storms"] = [{"at": case.random.uniform(6, case.duration_s - 2)}]
    ignore(case, lambda client, message: client.number >= case.users + 2)


@family(FAIL, told="answered nobody")
def freeze(case):
    case.server.at(some_time(case, 1), case.server.freeze, case.random.uniform(3, 4.5))


@family(FAIL, told="answered nobody")
def freeze_under_few_robots(case):
    freeze(case)
    case.users, case.robot["interval"] = case.random.randint(2, 4), "200ms"


@family(FAIL, told="answered nobody")
def freeze_in_a_long_run(case):
    case.users, case.duration_s = 8, 600
    case.server.at(some_time(case, 1), case.server.freeze, case.random.uniform(3, 8))


@family(FAIL, told="answered nobody")
def freeze_under_listeners(case):
    only(case, LISTEN)
    case.robot["interval"], case.users = 0, 8
    case.server.tick_every(0.2)
    case.server.at(some_time(case, 1.5), case.server.freeze, case.random.uniform(3, 4.5))


@family(FAIL, told="answered nobody")
def logic_dead_behind_pings_and_ticks(case):
    server, from_s = case.server, some_time(case, 1)
    case.target["heartbeat"] = {"send": "ping", "every": "1s"}
    server.tick_every(0.25)
    ignore(case, lambda client, message: message["op"] != "ping" and server.time_s > from_s)


@family(FAIL, told="the server")
def crash_and_instant_restart(case):
    case.server.at(some_time(case), case.server.cut_all)


@family(FAIL, told="the server")
def outage(case):
    case.server.at(some_time(case), case.server.go_down, case.random.choice((1, 3, 8, 1000)))
    tolerate(case, all=case.random.choice(("p99 < 10s", "error_rate <= 100%")))


@family(FAIL, told="refused every player")
def everyone_gets_401(case):
    from_s = case.random.uniform(5, case.duration_s - 8)
    case.robot["session"] = "2s..3s"
    refuse(case, lambda client, message: message["op"] == "login" and case.server.time_s > from_s, 401)


@family(FAIL, told="keep being dropped")
def kicked_again_and_again(case):
    server = case.server
    server.on_connect = lambda client: server.later(case.random.uniform(8, 60), client.cut)
    case.users, case.duration_s = max(case.users, 15), 60


@family(FAIL, told="attack")
def refusals_among_many_sends(case):
    case.states = {"move": (30, [SEND]), "hit": (1, [("call", ["attack"])])}
    case.robot["interval"] = "200ms"
    refuse(case, lambda client, message: message["op"] == "attack" and case.server.seen["attack"] % 2)


@family(FAIL, told="error_rate")
def measured_pushes_refused(case):
    server = case.server
    only(case, SEND, ("expect", {"name": "moved", "measure": "move.rtt"}))

    def handle(client, message):
        if message["op"] == "move":
            client.send({"op": "moved", "err": "no" if server.seen["move"] % 55 == 0 else None})
        server.answer(client, message)

    server.handle = handle


@family(FAIL, INVALID)
def frozen_under_sends(case):
    only(case, SEND)
    case.robot["interval"] = "200ms"
    if case.random.random() < 0.5:
        case.server.tick_every(0.25)
    case.server.at(case.random.uniform(9, case.duration_s - 3), case.server.freeze, 1000)


@family(FAIL)
def frozen_under_sends_with_a_heartbeat(case):
    only(case, SEND)
    case.target["heartbeat"] = {"send": "ping", "every": "10s", "reply": "ping"}
    case.server.at(some_time(case), case.server.freeze, 1000)


@family(FAIL, told="heartbeat")
def pongs_never_come(case):
    case.target["heartbeat"] = {"send": "ping", "every": case.random.choice(("1s", "10s")), "reply": "pong"}
    ignore(case, lambda client, message: message["op"] == "ping")


@family(FAIL, told="blocked")
def matchmaker_dies(case):
    only(case, CALL, ("expect", {"name": "done", "waiting": True, "timeout": "8s"}))
    push_after(case, "look", lambda client: 0.5 if case.server.time_s < case.duration_s / 2 else None)


@family(FAIL, told="Stuck robots")
def matches_never_end(case):
    soak(case)
    only(case, ("fight", []))
    server, from_s = case.server, case.duration_s * case.random.uniform(0.2, 0.5)
    server.handle = lambda client, message: server.answer(client, message, over=server.time_s < from_s)


@family(FAIL, told="Stuck robots")
def match_tickets_are_lost(case):
    soak(case)
    only(case, CALL, ("expect", {"name": "done", "waiting": True, "timeout": "10m"}))
    push_after(case, "look", lambda client: None if case.random.random() < 0.05 else 0.5)


@family(FAIL, told="Memory leak")
def memory_leaks(case):
    start, size_mb = case.random.choice((0, 0.5, 0.75)), case.random.uniform(30, 200)
    soak(case, rss_bytes=lambda x: (100 + size_mb * max(x - start, 0) / (1 - start)) * MB)


@family(FAIL, told="Descriptor leak")
def descriptors_leak(case):
    full_at = case.random.choice((0.15, 0.5, 2))
    soak(
        case,
        descriptors=lambda x: 60 + 964 * min(x / full_at, 1),
        descriptor_use=lambda x: min(x / full_at, 1),
    )


@family(FAIL, told="Growing gauge")
def keys_leak(case):
    case.target["metrics"] = {"url": "http://127.0.0.1:1/", "gauges": ["keys"]}
    soak(case, gauges=lambda x: {"keys": 20 + 100 * x + case.random.randint(0, 5)})


@family(FAIL, told="Sessions left behind")
def sessions_leak(case):
    case.target["metrics"] = {"url": "http://127.0.0.1:1/", "sessions": "sessions"}
    soak(case, gauges=lambda x: {"sessions": case.server.seen["login"] // 2})


@family(FAIL, told="Latency drift")
def latency_rises(case):
    soak(case)
    server, usual, at = case.server, case.server.latency, case.random.uniform(0.4, 0.75)
    rise = case.random.choice((lambda x: 0.3 * x, lambda x: 0.3 * (x > at)))
    server.latency = lambda: usual() + rise(server.time_s / case.duration_s)


@family(FAIL, told="timer:craft")
def timer_drifts(case):
    soak(case)
    only(case, ("timer_start", ["craft"]), CALL, ("expect", ["done"]), ("timer_stop", ["craft"]))
    push_after(case, "look", lambda client: case.server.time_s / case.duration_s)


@family(FAIL, told="p50")
def slow_beside_a_pause_of_ours(case):
    only(case, CALL, ("compute", [0.9, 5]))
    case.server.latency = lambda: 0.3
    tolerate(case, all="p50 < 100ms")


@family(FAIL, told="answered nobody")
def frozen_from_the_start(case):
    case.users, case.target["timeout"] = max(case.users, 15), "30s"
    case.load["spawn_rate"] = case.random.choice((10, 100))
    case.server.freeze(case.random.uniform(3, 12))


@family(FAIL, told="answered nobody")
def long_freeze_under_one_robot(case):
    case.users, case.target["timeout"], case.duration_s = 1, "30s", 60
    case.server.at(some_time(case, 1.5), case.server.freeze, case.random.uniform(8, 20))


@family(FAIL, told="cut every player")
def crash_in_the_first_seconds(case):
    case.server.at(case.random.uniform(0.7, 3), case.server.cut_all)


@family(FAIL, INVALID)
def waits_outlast_the_run(case):
    wait, from_s = {"timeout": "10m", "waiting": case.random.random() < 0.7}, 0
    if wait["waiting"]:
        from_s = case.random.uniform(5, 10)
    only(case, CALL, ("expect", {"name": "done", **wait}))
    push_after(case, "look", lambda client: 0.5 if case.server.time_s < from_s else None)


@family(FAIL, told="the server")
def crash_at_logout(case):
    server, fatal = case.server, case.random.choice(("save", "logout"))
    case.states["bye"] = (0, [("call", ["save"]), ("call", ["logout"])])
    case.robot["logout"] = "bye.0"
    server.handle = lambda client, message: (
        server.go_down(1000) if message["op"] == fatal else server.answer(client, message)
    )


@family(FAIL, told="Latency drift")
def some_players_become_slow(case):
    soak(case)
    server, case.users, case.robot["interval"] = case.server, 20, "200ms"

    def handle(client, message):
        is_slow = client.number % 10 == 0 and server.time_s > case.duration_s / 2
        server.later(case.random.uniform(0.2, 1) if is_slow else 0.002, client.send, message)

    server.handle = handle
