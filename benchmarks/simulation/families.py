"""Families of servers and scenarios, each with the verdict that it deserves. A seed picks one of a family.

Each starts from a healthy game: 8 to 40 robots, 20 to 60 s, a few calls between pauses, and quick replies.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.simulation.server import Client, Server
from benchmarks.simulation.stage import Case

CALL, SEND = ("call", ["look"]), ("send", ["move"])
LISTEN = ("expect", {"name": "tick", "since": "login"})
PASS, FAIL, INVALID = "pass", "fail", "invalid"


@dataclass(frozen=True)
class Family:
    change: Callable[[Case], object]
    verdicts: tuple[str, ...]
    # Text that the reasons must hold, so that a run does not fail for the wrong reason.
    told: str = ""

    @property
    def is_broken(self) -> bool:
        return PASS not in self.verdicts

    def case(self, rng: random.Random) -> Case:
        server, median_s = Server(rng), 10 ** rng.uniform(-3, -1.3)
        server.latency = lambda: median_s * rng.lognormvariate(0, 0.4)
        pause_s = rng.uniform(0.3, 1)
        case = Case(
            server,
            users=rng.randint(8, 40),
            duration_s=rng.randint(20, 60),
            states={"play": (1, [CALL] * rng.randint(1, 3))},
            robot={"interval": f"{pause_s / 2:.3f}s..{pause_s:.3f}s"},
        )
        self.change(case)
        return case


FAMILIES: dict[str, Family] = {}


def family(*verdicts: str, told: str = "") -> Callable[[Callable[[Case], object]], Callable[[Case], object]]:
    def add(change: Callable[[Case], object]) -> Callable[[Case], object]:
        FAMILIES[change.__name__] = Family(change, verdicts, told)
        return change

    return add


def some_time(case: Case, margin_s: float = 0.2) -> float:
    """Any moment once the robots are in, and as often as not one of the last seconds."""
    last_s = case.duration_s - margin_s
    return case.random.choice((case.random.uniform(5, last_s), case.random.uniform(last_s - 2, last_s)))


def ignore(case: Case, is_ignored: Callable[[Client, dict], object]) -> None:
    server = case.server
    server.handle = lambda client, message: is_ignored(client, message) or server.answer(client, message)


def refuse(case: Case, is_refused: Callable[[Client, dict], object], code: object = "no") -> None:
    server = case.server
    server.handle = lambda client, message: server.answer(
        client, message, err=code if is_refused(client, message) else None
    )


def push_after(case: Case, name: str, delay_s: Callable[[Client], float | None]) -> None:
    """The message `name` is followed by the push `done`, unless its delay is None."""
    server = case.server

    def handle(client: Client, message: dict) -> None:
        server.answer(client, message)
        if message["op"] == name and (after_s := delay_s(client)) is not None:
            server.later(after_s, client.send, {"op": "done"})

    server.handle = handle


def only(case: Case, *path: tuple[str, object]) -> None:
    case.states = {"play": (1, list(path))}


def soak(case: Case, **usage: Callable[[float], object]) -> None:
    """Each keyword gives a field of the server's samples from the share of the run that has passed."""
    case.kind, case.duration_s, case.users = (
        "soak",
        case.random.choice((40, 60, 120)),
        case.random.randint(8, 20),
    )
    server, usual = case.server, case.server.usage
    server.usage = lambda: (
        usual() | {name: curve(server.time_s / case.duration_s) for name, curve in usage.items()}
    )


def tolerate(case: Case, **thresholds: str) -> None:
    case.top["thresholds"] = {"*" if name == "all" else name: [text] for name, text in thresholds.items()}
