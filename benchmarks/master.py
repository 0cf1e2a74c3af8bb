"""Whether one master keeps up with 100 workers of 10,000 robots each.

    python -m benchmarks.master [--workers 100] [--robots 10000] [--messages 30] [--churn]

The master is a real `sparring run --master`. The workers are Locust's, with its sockets and encryption, and
all in this process. Their robots are stand-ins that ask the coordinator for an account. Their reports
come from a real recorder that is fed one request per robot each 5 s, with a wide spread of latencies.
"""

from robots.locust_adapter.runner import Runner  # isort: skip (Locust patches the process first.)

import argparse
import json
import logging
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from itertools import count, pairwise
from pathlib import Path

import gevent
import psutil
from locust.event import Events
from locust.runners import WorkerRunner
from msgspec.structs import replace

from robots.cluster import messages
from robots.generator.reporting import ProcessReport
from robots.locust_adapter.rpc import EnvironmentWithToken
from robots.locust_adapter.user import RobotUser
from robots.metrics.health import HealthSample
from robots.metrics.recorder import Recorder
from robots.metrics.signs import RESOLUTION_S, Sign, SignKind
from robots.metrics.slice import Slice
from robots.scenario import load_scenario
from robots.system.cluster_token import TOKEN_VARIABLE, new_token
from robots.system.ports import LOOPBACK, free_ports

GOAL_CORES = 0.5
RAMP_S, SETTLE_S, HOLD_S = 100, 5, 30
PAUSE_S = 5
# With --churn: a player's stay, so that this share of all leave and are replaced each second.
STAY_S = 300
# Robots come and go this often, each time in one message to the master.
BATCHES_PER_S = 20
PUSHES, TIMERS = 5, 5


def write_scenario(folder: Path, names: list[str], accounts: int) -> Path:
    rows = [{"id": name, "op": "call", "param": [name]} for name in names]
    scenario = {
        "name": "million",
        "target": {"url": f"ws://{LOOPBACK}:{free_ports(1)[0]}", "protocol": {"fields": {"name": "op"}}},
        "accounts": "accounts.csv",
        "tables": ["rows.yaml"],
        "robots": {"player": {"states": {name: {"path": name} for name in names}}},
        "thresholds": {"each": ["p99 < 2s"]},
    }
    with (folder / "accounts.csv").open("w") as file:
        file.write("name,password\n")
        file.writelines(f"player-{number},{random.getrandbits(64):x}\n" for number in range(accounts))
    (folder / "rows.yaml").write_text(json.dumps(rows))
    (folder / "scenario.yaml").write_text(json.dumps(scenario))
    load_scenario(folder / "scenario.yaml")  # The master's own complaint would not be seen.
    return folder / "scenario.yaml"


def one_second(robots: int, names: list[str], failing: str, rng: random.Random) -> Slice:
    recorder = Recorder()
    for _ in range(robots // PAUSE_S):
        name = rng.choice(names)
        recorder.state("player", name)
        recorder.request(name, 0.02 * rng.lognormvariate(0, 0.8))
        recorder.edges[name, "0"] += 1
        recorder.path_ended(None)
        recorder.push(f"push-{rng.randrange(PUSHES)}")
        recorder.heartbeat("ping", 0.01 * rng.lognormvariate(0, 0.8))
        if rng.random() < 0.1:
            recorder.timer(f"timer-{rng.randrange(TIMERS)}", rng.lognormvariate(0, 0.8))
        for counter in (recorder.sent_bytes, recorder.received_bytes):
            counter.add_frame(name, size := rng.randrange(50, 2000))
            counter.add_total(size)
            counter.add_rate(size)
    recorder.failure("game_error", failing, "sold out", latency_s=0.02)
    measured = recorder.drain()
    measured.players.played_ns = robots * 10**9
    return measured


class UserlessRunner(WorkerRunner):
    """It only counts the users that it is told to start."""

    user_count = 0

    @property
    def user_classes_count(self) -> dict[str, int]:
        return {RobotUser.__name__: self.user_count}

    def start_worker(self, user_classes_count: dict[str, int], **_: object) -> None:
        self.user_count = sum(user_classes_count.values())
        self.spawning_complete(self.user_count)


class SimulatedWorker:
    def __init__(self, port: int, token: str, seconds: list[Slice], churn_per_s: float) -> None:
        environment = EnvironmentWithToken(user_classes=[RobotUser], events=Events())
        environment.token = token
        self.locust = environment.runner = UserlessRunner(environment, LOOPBACK, port)
        runner = Runner(environment)
        self._channel = messages.MessageChannel(runner, self._receive)
        self._seconds, self._churn_per_s = seconds, churn_per_s
        self._joined = self._left = self.answered = self.requests = 0
        self._reported_s = 0.0
        self.ticks_s: list[float] = []
        runner.send(messages.VERSION, version("sparring"))
        gevent.spawn(self._come_and_go)

    def _come_and_go(self) -> None:
        leaving = 0.0
        gevent.sleep(random.random() / BATCHES_PER_S)
        for batch in count():
            gevent.sleep(1 / BATCHES_PER_S)
            leaving += self._churn_per_s / BATCHES_PER_S * (self._reported_s > RAMP_S)
            while self._left < int(leaving):
                self._send(messages.Coordination([self._left, 0, "leave", False]))
                self._left += 1
            wanted = self.locust.user_count - (self._joined - self._left)
            for _ in range(-(-wanted // (BATCHES_PER_S - batch % BATCHES_PER_S))):
                self._send(messages.Coordination([self._joined, 0, "join"]))
                self._joined += 1

    def _receive(self, _master: str, message: messages.ClusterMessage) -> None:
        match message:
            case messages.Begin():
                self._send(messages.Ready())
            case messages.Coordination():
                self.answered += 1
            case messages.Collect(run_s):
                self.ticks_s.append(run_s)
                self._report(run_s, is_last=False)
            case messages.Finish(run_s):
                self._report(run_s, is_last=True)

    def _report(self, run_s: float, is_last: bool) -> None:
        measured, period_s = random.choice(self._seconds), run_s - self._reported_s
        self.requests += sum(tally.count for tally in measured.requests.values())
        signs = [
            Sign(self._reported_s + step * RESOLUTION_S, kind, 100, 1)
            for step in range(int(period_s / RESOLUTION_S))
            for kind in (SignKind.ANSWERED, SignKind.HEARD, SignKind.ADMITTED)
        ]
        self._reported_s, playing = run_s, self._joined - self._left
        report = replace(
            QUIET, until_s=run_s, measured=measured, signs=signs, alive=playing, online=playing
        )  # fmt: skip
        self._send(messages.Reported(report, None, is_last))

    def _send(self, message: messages.ClusterMessage) -> None:
        self._channel.send(messages.MASTER, message)


HEALTHY = HealthSample(period_s=1, lag_mean_s=0.0002, lag_max_s=0.002, cpu_share=0.3, rss_bytes=300 * 2**20)
QUIET = ProcessReport(0, Slice(), {}, [], {}, 0, 0, 0, HEALTHY, [], None, None, None, [])


def cores_used(master: psutil.Process, worker: SimulatedWorker, until_s: float) -> float:
    began, cpu_s = time.monotonic(), sum(master.cpu_times()[:2])
    while (worker.ticks_s or [0])[-1] < until_s and master.status() != psutil.STATUS_ZOMBIE:
        gevent.sleep(0.1)
    return (sum(master.cpu_times()[:2]) - cpu_s) / (time.monotonic() - began)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=100)
    parser.add_argument("--robots", type=int, default=10_000, help="for each worker")
    parser.add_argument("--messages", type=int, default=30, help="kinds of request")
    parser.add_argument("--churn", action="store_true", help=f"players are replaced after {STAY_S} s")
    parser.add_argument("flags", nargs="*", help="more for the master, after --")
    options = parser.parse_args()
    logging.getLogger("locust").setLevel(logging.ERROR)
    names, rng = [f"message-{number}" for number in range(options.messages)], random.Random(1)
    seconds = [one_second(options.robots, names, names[each % len(names)], rng) for each in range(20)]
    users, port, token = options.workers * options.robots, free_ports(1)[0], new_token()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run"
        scenario = write_scenario(Path(folder), names, accounts=users * (1 + options.churn))
        command = [sys.executable, "-m", "robots", "run", scenario, "--out", out]
        command += ["--master", "--master-bind-port", port, "--expect-workers", options.workers]
        command += ["-u", users, "-r", users / RAMP_S, "-t", RAMP_S + SETTLE_S + HOLD_S + 2, *options.flags]
        environment = os.environ | {TOKEN_VARIABLE: token}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(list(map(str, command)), env=environment, **quiet) as child:
            try:
                churn_per_s, master = options.churn * options.robots / STAY_S, psutil.Process(child.pid)
                workers = [SimulatedWorker(port, token, seconds, churn_per_s) for _ in range(options.workers)]
                _, ramp, _, hold = (
                    cores_used(master, workers[0], until_s)
                    for until_s in (1, RAMP_S, RAMP_S + SETTLE_S, RAMP_S + SETTLE_S + HOLD_S)
                )
                child.wait()
            finally:
                child.kill()
        summary = json.loads((out / "summary.json").read_text())
    ticks_s, sent = workers[0].ticks_s, sum(worker.requests for worker in workers)
    longest_s = max(later - earlier for earlier, later in pairwise(ticks_s))
    print(f"{users:,} robots, {sum(worker.answered for worker in workers):,} indexes given out")
    print(f"{summary['total']['count']:,} of {sent:,} requests counted")
    print(summary["verdict"], *summary["reasons"])
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"Master: {hold:.0%} of a core at full load, {ramp:.0%} in the ramp, at most {peak_mb:,.0f} MB")
    print(f"The longest time between two of its ticks: {longest_s:.2f} s")
    return int(hold >= GOAL_CORES or summary["verdict"] != "pass" or summary["total"]["count"] != sent)


if __name__ == "__main__":
    sys.exit(main())
