"""Real-time games: robots stream moves, and the server sends numbered snapshots on a beat."""

from collections.abc import Callable

from benchmarks.simulation.families import CALL, FAIL, INVALID, PASS, family, only
from benchmarks.simulation.server import Client
from benchmarks.simulation.stage import Case

THINK = ("think", ["1s..3s"])


def snapshots(
    case: Case,
    is_sent: Callable[[Client], object] = lambda client: True,
    more: Callable[[Client], dict] = lambda client: {},
    ticks: int = 256,
    **measure: object,
) -> float:
    """Returns the beat."""
    server, every_s = case.server, case.random.choice((0.05, 0.1))
    case.users, case.duration_s = case.random.randint(8, 16), case.random.randint(20, 30)
    only(case, THINK)
    case.robot["streams"] = [{"send": "move", "every": every_s}]
    case.top["pushes"] = {"snapshot": {"every": every_s, "sequence": "tick", **measure}}

    def tick(number: int) -> None:
        for client in filter(is_sent, server.clients[:]):
            client.send({"op": "snapshot", "tick": number % ticks, **more(client)})
        server.later(every_s, tick, number + 1)

    server.later(0, tick, 0)
    return every_s


def matches(
    case: Case,
    queue_s: Callable[[], float],
    is_sent: Callable[[Client], object] = lambda client: True,
    **measure: object,
) -> set[Client]:
    """`join` is answered after a queue. Snapshots then come until the push `over`."""
    server, fighting = case.server, set()
    snapshots(case, lambda client: client in fighting and is_sent(client), **measure)

    def begin(client: Client, message: dict) -> None:
        fighting.add(client)
        client.send(message)
        server.later(case.random.uniform(2, 5), end, client)

    def end(client: Client) -> None:
        fighting.discard(client)
        client.send({"op": "over"})

    server.handle = lambda client, message: (
        server.later(queue_s(), begin, client, message)
        if message["op"] == "join"
        else server.answer(client, message)
    )
    waits = {"waiting": True, "timeout": "1m"}
    fight = [("call", {"name": "join", **waits}), ("expect", {"name": "over", **waits})]
    case.states = {"fight": (1, fight), "town": (1, [CALL, THINK])}
    return fighting


@family(PASS)
def steady_snapshots(case):
    snapshots(case)


@family(PASS)
def snapshots_of_which_a_tenth_are_lost(case):
    snapshots(case, lambda client: case.random.random() > 0.1)


@family(PASS)
def snapshots_only_until_a_match_is_over(case):
    matches(case, lambda: case.random.uniform(0, 8), until="over")


@family(PASS)
def snapshots_only_in_a_match_that_some_never_join(case):
    matches(case, lambda: case.random.uniform(0, 1), until="over")
    case.states["town"] = (1, [CALL, THINK] * 30)


@family(PASS)
def snapshots_until_the_robot_leaves(case):
    server, watching = case.server, set()
    snapshots(case, watching.__contains__, until="leave")
    only(case, ("call", ["enter"]), THINK, ("send", ["leave"]), ("think", ["3s"]))

    def handle(client: Client, message: dict) -> None:
        if message["op"] == "enter":
            watching.add(client)
        if message["op"] == "leave":
            server.later(0.2, watching.discard, client)
        else:
            server.answer(client, message)

    server.handle = handle


@family(PASS)
def snapshots_only_during_a_state(case):
    matches(case, lambda: case.random.uniform(0, 0.5), during="fight")


def answers(case: Case, is_sent: Callable[[], object] = lambda: True) -> None:
    """A snapshot answers each move, and robots move only while their state's path runs."""
    server, every_s = case.server, snapshots(case, lambda client: False)
    latency_s = case.random.uniform(0.01, 0.3)
    case.state["streams"], case.robot["interval"] = (
        case.robot.pop("streams"),
        case.random.choice(("0s..3s", "0s..0.4s")),
    )
    case.top["thresholds"] = {"push:snapshot": ["loss < 5%", f"gap.max < {4 * every_s}s"]}

    def handle(client: Client, message: dict) -> None:
        server.answer(client, message)
        if message["op"] == "move" and is_sent():
            server.later(latency_s, client.send, {"op": "snapshot", "tick": int(server.time_s / every_s)})

    server.handle = handle


@family(PASS)
def snapshots_that_only_answer_inputs(case):
    answers(case)


@family(PASS)
def snapshots_across_a_pause_of_the_generator(case):
    snapshots(case)
    only(case, THINK, ("compute", {"seconds": case.random.uniform(1.1, 1.4), "round": 3}))
    case.duration_s = 60


@family(PASS)
def snapshots_across_sessions_and_a_storm(case):
    snapshots(case)
    case.robot |= {"session": "5s..10s", "offline": "1s..3s"}
    case.load["storms"] = [{"at": 12}]


@family(FAIL, told="push:snapshot")
def snapshots_stop(case):
    from_s = case.random.uniform(5, 17)
    snapshots(case, lambda client: case.server.time_s < from_s)


@family(FAIL, told="push:snapshot")
def snapshots_stop_for_some_players(case):
    snapshots(case, lambda client: client.number % 4 or case.server.time_s < 10)


@family(FAIL, told="push:snapshot")
def snapshots_never_come_to_some_players(case):
    snapshots(case, lambda client: client.number % 4)


@family(FAIL, told="push:snapshot")
def snapshots_never_come_in_the_matches_of_some_players(case):
    matches(case, lambda: 0, lambda client: client.number % 4, until="over")


@family(FAIL, told="push:snapshot")
def snapshots_do_not_come_back_after_a_storm(case):
    snapshots(case, lambda client: client.number < case.users)
    case.load["storms"] = [{"at": 10}]


@family(FAIL, told="push:snapshot")
def snapshots_stop_in_short_states(case):
    snapshots(case, lambda client: case.server.time_s < 6, during="play")
    only(case, CALL, ("think", ["800ms"]))


@family(FAIL, told="push:snapshot")
def snapshots_stop_answering_inputs(case):
    answers(case, lambda: case.server.time_s < 10)
    only(case, CALL, ("think", [case.random.choice(("600ms", "3s"))]))
    del case.top["thresholds"]


@family(FAIL, told="push:snapshot")
def snapshots_stop_while_robots_send_no_inputs(case):
    snapshots(case, lambda client: case.server.time_s < 10)
    case.state["streams"], case.robot["interval"] = case.robot.pop("streams"), "1m"


@family(FAIL, told="the server")
def short_freeze_in_a_long_real_time_run(case):
    snapshots(case)
    case.users, case.duration_s = 3, 450
    case.server.at(case.random.uniform(5, 400), case.server.freeze, 4)


@family(FAIL, INVALID, told="snapshot")
def snapshots_never_come(case):
    snapshots(case, lambda client: False)
    only(case, CALL, THINK)


def echoes(case: Case, is_applied: Callable[[Client], object]) -> None:
    """Each snapshot carries the stamp of the player's last move that was applied."""
    server, stamps = case.server, {}
    snapshots(case, delay="stamp", more=lambda client: {"stamp": stamps.get(client, 0)})
    case.robot["streams"][0]["body"] = {"stamp": "$run.stamp"}
    case.load["spawn_rate"] = 10

    def handle(client: Client, message: dict) -> None:
        server.answer(client, message)
        if message["op"] == "move" and is_applied(client):
            stamps[client] = message["stamp"]

    server.handle = handle


@family(PASS)
def snapshots_that_show_most_inputs(case):
    echoes(case, lambda client: case.random.random() > 0.2)


@family(FAIL, told="push:snapshot")
def snapshots_go_on_but_inputs_are_ignored(case):
    echoes(case, lambda client: client.number % 2 or case.server.time_s < 10)


@family(PASS)
def one_player_finds_no_match(case):
    first = iter([600])
    matches(case, lambda: next(first, 0.01), until="over")
    del case.states["town"]


@family(FAIL, told="loss")
def snapshots_are_lost_in_the_first_pause_of_the_inputs(case):
    snapshots(case, lambda client: not 3.2 < case.server.time_s < 4.1)
    only(case, ("think", ["3s"]))
    case.state["streams"], case.load["spawn_rate"] = case.robot.pop("streams"), 1000
    case.top["thresholds"] = {"push:snapshot": ["loss < 2%"]}


@family(PASS)
def ticks_begin_again_with_each_match(case):
    every_s = snapshots(case, ticks=case.random.randint(20, 100))
    case.top["thresholds"] = {"push:snapshot": ["lost == 0", "reordered == 0", f"gap.max < {1.5 * every_s}s"]}


def battle(case: Case, **settings: object) -> None:
    """Robots open a second connection as they log in, and play on it. The server cuts one of those."""
    case.users = case.random.randint(8, 16)
    case.top["connections"] = {"battle": {"url": "tcp://127.0.0.1:2", **settings}}
    only(case, ("call", {"name": "act", "connection": "battle"}))
    case.states["enter"], case.robot["login"] = (0, [CALL, ("connect", ["battle"])]), "enter.0"
    server, fighters = case.server, []

    def handle(client: Client, message: dict) -> None:
        server.answer(client, message)
        if message["op"] == "act":
            fighters.append(client)

    server.handle = handle
    server.at(8, lambda: fighters[0].cut())


@family(PASS)
def a_lost_battle_connection_is_opened_again(case):
    battle(case)


@family(FAIL, told="1 of")
def a_lost_battle_connection_stays_lost(case):
    battle(case, reconnect=0)
