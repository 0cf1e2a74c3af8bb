"""Real-time games: robots stream moves, and the server sends numbered snapshots on a beat."""

from collections.abc import Callable

from benchmarks.simulation.families import CALL, FAIL, INVALID, PASS, family, only
from benchmarks.simulation.server import Client
from benchmarks.simulation.stage import Case

THINK = ("think", ["1s..3s"])


def snapshots(
    case: Case, is_sent: Callable[[Client], object] = lambda client: True, **measure: object
) -> float:
    """Returns the beat."""
    server, every_s = case.server, case.random.choice((0.05, 0.1))
    case.users, case.duration_s = case.random.randint(8, 16), case.random.randint(20, 30)
    only(case, THINK)
    case.robot["streams"] = [{"send": "move", "every": every_s}]
    case.top["pushes"] = {"snapshot": {"every": every_s, "sequence": "tick", **measure}}

    def tick(number: int) -> None:
        for client in filter(is_sent, server.clients[:]):
            client.send({"op": "snapshot", "tick": number % 256})
        server.later(every_s, tick, number + 1)

    server.later(0, tick, 0)
    return every_s


def matches(case: Case, queue_s: Callable[[], float], **measure: object) -> set[Client]:
    """`join` is answered after a queue. Snapshots then come until the push `over`."""
    server, fighting = case.server, set()
    snapshots(case, fighting.__contains__, **measure)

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
    case.state["streams"], case.robot["interval"] = case.robot.pop("streams"), "0s..3s"
    case.top["thresholds"] = {"push:snapshot": ["loss < 5%", f"gap.max < {4 * every_s}s"]}

    def handle(client: Client, message: dict) -> None:
        server.answer(client, message)
        if message["op"] == "move" and is_sent():
            server.later(0.03, client.send, {"op": "snapshot", "tick": int(server.time_s / every_s)})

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
