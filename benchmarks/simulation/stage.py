"""Plays a case from its scenario file to its verdict. Connecting, sampling and collecting are stand-ins."""

from robots.runs.command import RunSequence  # isort: skip (Locust patches the process first.)

import io
import json
import random
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from benchmarks.simulation.server import Server
from robots.cluster.start import Placement
from robots.metrics.run import Result
from robots.runs.config import RunConfig
from robots.runs.schedule import make_schedule
from robots.scenario import load_scenario
from robots.target.processes import Reading

_PROTOCOL = {
    "header": [{"field": "length", "type": "u32be"}],
    "fields": {"name": "op", "seq": "seq", "error": "err"},
}
_OPS = """
from benchmarks.simulation.clock import clock
from robots import op

@op
def fight(robot):
    while not robot.call("act").get("over", True):
        robot.think(0.5)

@op
def compute(robot, seconds: float, round: int):
    if (robot.index, robot.round) == (0, round):
        clock.hold(seconds)
"""


@dataclass
class Case:
    """A scenario in short, and its server."""

    server: Server
    users: int
    duration_s: float
    # By state: its weight, and its path as (op, param) pairs.
    states: dict[str, tuple[float, list[tuple[str, object]]]]
    # More keys for every state, for the robot type, and so on.
    state: dict = field(default_factory=dict)
    robot: dict = field(default_factory=dict)
    target: dict = field(default_factory=dict)
    load: dict = field(default_factory=dict)
    top: dict = field(default_factory=dict)
    kind: str = "run"

    @property
    def random(self) -> random.Random:
        return self.server.random

    def write(self, folder: Path) -> Path:
        rows = [{"id": "login", "op": "call", "param": ["login"]}]
        for name, (_, path) in self.states.items():
            ids = [f"{name}.{step}" for step in range(len(path))] + [0]
            rows += [
                {"id": ids[at], "op": op, "param": param, "next": ids[at + 1]}
                for at, (op, param) in enumerate(path)
            ]
        states = {
            name: {"weight": weight, "path": f"{name}.0", **self.state}
            for name, (weight, _) in self.states.items()
        }
        has_ops = any(row["op"] in ("fight", "compute") for row in rows)
        scenario = {
            "name": "simulated",
            "target": {"url": "tcp://127.0.0.1:1", "protocol": _PROTOCOL, **self.target},
            "tables": ["rows.yaml"],
            "plugins": ["ops.py"] * has_ops,
            "robots": {"bot": {"login": "login", "states": states, **self.robot}},
            "load": self.load
            if "stages" in self.load or "arrivals" in self.load
            else {"users": self.users, "duration": self.duration_s, **self.load},
            **self.top,
        }
        for name, text in {
            "rows.yaml": json.dumps(rows),
            "scenario.yaml": json.dumps(scenario),
            "ops.py": _OPS,
        }.items():
            (folder / name).write_text(text)
        return folder / "scenario.yaml"


class _NoCollector:
    """When a collection is due depends on all that this process did before, and not on the seed."""

    def __getattr__(self, _name: str) -> Callable[..., None]:
        return lambda *_: None


def _at_once(work: Callable[[], object]) -> Future:
    done: Future = Future()
    done.set_result(work())
    return done


@contextmanager
def stage() -> Iterator[Callable[[Case], Result]]:
    def play(case: Case) -> Result:
        server = case.server
        stand_ins = {
            "robots.client.connect._resolve": lambda address: [],
            "robots.client.connect._connect": lambda *_: server.accept(),
            "robots.generator.process.GarbageCollector": _NoCollector,
            "robots.generator.watchdog.dead_mans_switch": lambda message: nullcontext(lambda: None),
            "robots.runs.sampling.in_background": _at_once,
            "robots.target.server.Server.refuses_connections": lambda self: not server.is_listening,
            "robots.target.server.Server.read": lambda self, gauges: (Reading(**server.usage()), None),
        }
        with ExitStack() as stack:
            stack.callback(server.close)
            stack.enter_context(redirect_stderr(io.StringIO()))
            for name, stand_in in stand_ins.items():
                stack.enter_context(patch(name, stand_in))
            scenario = load_scenario(case.write(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            seed = case.random.randrange(2**31)
            return runs.run(RunConfig(scenario, make_schedule(scenario), seed, None, case.kind))

    runs = RunSequence(outputs=())
    with runs.cluster(Placement()):
        yield play
