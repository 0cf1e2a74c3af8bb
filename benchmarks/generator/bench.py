"""Starts the echo server and the contenders, and meters them from outside.

Requests are counted by the server and CPU time by the system, so no tool is judged by its own report.
Where cores can be chosen, the server has the first and all contenders share the last.
"""

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from generator.echo_server import Tally, serve
from robots.system.children import Child

HERE = Path(__file__).parent
MB = 1024 * 1024
# Every contender stops by itself after this long, should the benchmark die.
LONGEST_RUN = "10m"
_READY_WITHIN_S = 180


@dataclass
class Contender:
    title: str
    port: int
    users: int
    child: Child
    out: Path

    def cpu_s(self) -> float:
        times = psutil.Process(self.child.pid).cpu_times()
        return times.user + times.system

    def rss(self) -> int:
        return psutil.Process(self.child.pid).memory_info().rss


class Bench:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._pipe, theirs = multiprocessing.Pipe()
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True)
        server.start()
        stack.callback(server.kill)
        _pin(server.pid, 0)

    def sparring(
        self, scheme: str, users: int, *flags: str, delay_s: float = 0, run_time: str = LONGEST_RUN
    ) -> Contender:
        port = self._open(scheme, delay_s)
        scenario = HERE / ("websocket.yaml" if scheme == "ws" else "scenario.yaml")
        command = [
            sys.executable,
            "-m",
            "robots",
            "run",
            str(scenario),
            "--out",
            str(self._folder / str(port)),
        ]
        return self._start("Sparring", port, users, [*command, *_load(scheme, port, users, run_time), *flags])

    def locust(self, scheme: str, users: int) -> Contender:
        port = self._open(scheme)
        command = [sys.executable, "-m", "locust", "-f", str(HERE / "plain_locust.py"), "--headless"]
        flags = ["--only-summary", *_load(scheme, port, users, LONGEST_RUN)]
        return self._start("Locust by hand", port, users, [*command, *flags])

    def k6(self, users: int, vus: int, pause_ms: int = 0) -> Contender | None:
        if not (k6 := shutil.which("k6")):
            print("k6 is not on PATH, so it is left out.")
            return None
        port = self._open("ws")
        settings = {
            "URL": f"ws://127.0.0.1:{port}",
            "VUS": vus,
            "SOCKETS": users // vus,
            "PAUSE_MS": pause_ms,
        }
        flags = [f"--env={name}={value}" for name, value in settings.items()]
        command = [k6, "run", "--no-usage-report", "--quiet", "--address=", *flags, str(HERE / "k6.js")]
        return self._start(f"k6, {vus} VUs", port, users, command)

    def tally(self, contender: Contender) -> Tally:
        return self._ask("tally", contender.port)

    def await_users(self, contenders: Sequence[Contender]) -> None:
        deadline = time.monotonic() + _READY_WITHIN_S
        for contender in contenders:
            while self.tally(contender).clients < contender.users:
                if contender.child.exit_code() is not None or time.monotonic() > deadline:
                    log = contender.out.with_suffix(".log").read_text(errors="replace")
                    raise SystemExit(f"{contender.title} did not connect its users:\n{log[-2000:]}")
                time.sleep(0.5)

    def requests_per_cpu_s(self, contenders: Sequence[Contender], seconds: float) -> list[float]:
        before = [(self.tally(each).messages, each.cpu_s()) for each in contenders]
        time.sleep(seconds)
        return [
            (self.tally(each).messages - messages) / (each.cpu_s() - cpu_s)
            for each, (messages, cpu_s) in zip(contenders, before, strict=True)
        ]

    def _open(self, scheme: str, delay_s: float = 0) -> int:
        return self._ask("open", scheme == "ws", delay_s)

    def _ask(self, *question: Any) -> Any:
        self._pipe.send(question)
        return self._pipe.recv()

    def _start(self, title: str, port: int, users: int, command: list[str]) -> Contender:
        out = self._folder / str(port)
        log = self._stack.enter_context(out.with_suffix(".log").open("wb"))
        child = Child(command, cwd=self._folder, stdout=log, stderr=subprocess.STDOUT)
        self._stack.callback(child.stop, 1)
        _pin(child.pid, -1)
        return Contender(title, port, users, child, out)


@contextmanager
def open_bench() -> Iterator[Bench]:
    with ExitStack() as stack:
        yield Bench(stack)


def paced(interval: str) -> list[str]:
    """Flags for robots that make one call, then pause."""
    settings = [f"interval={interval}", "states.shop.path=20", "states.bag.path=20"]
    return [f"--set=robots.player.{setting}" for setting in settings]


def _load(scheme: str, port: int, users: int, run_time: str) -> list[str]:
    return ["--host", f"{scheme}://127.0.0.1:{port}", "-u", str(users), "-r", "1000", "-t", run_time]


def _pin(pid: int | None, core: int) -> None:
    process = psutil.Process(pid)
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity([psutil.Process().cpu_affinity()[core]])
