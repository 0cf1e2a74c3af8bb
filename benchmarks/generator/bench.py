"""Starts the contenders, each with a server of its own, and meters them from outside. Linux only.

Messages are counted by the server and CPU time by the system, so no tool is judged by its own report.
The servers share the first core and the contenders the last, each in its own session.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import trustme

from robots.system.children import Child
from robots.system.limits import raise_descriptor_limit

HERE = Path(__file__).absolute().parent
MB = 1024 * 1024
SERVER_CORE, CONTENDER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
SPAWN_RATE = 1000
PUSH_HZ = 20
# Every contender stops by itself after this long, should the benchmark die.
LONGEST_RUN = "10m"
_READY_WITHIN_S = 60


@dataclass(frozen=True)
class Wire:
    """How the server speaks."""

    scheme: str = "tcp"
    header_bytes: int = 4
    push: bytes = b""
    delay_s: float = 0
    # For datagrams: whether a snapshot answers each input, and the share of those that are dropped.
    answers_inputs: bool = False
    loss: float = 0

    @property
    def has_datagrams(self) -> bool:
        return self.scheme in ("udp", "kcp")


TCP, WS = Wire("tcp"), Wire("ws")


class Tally(NamedTuple):
    clients: int
    accepted: int
    received: int
    pushed: int


class Spell(NamedTuple):
    """What one contender did in some time."""

    messages: float
    cpu_s: float
    server_cpu_s: float
    wall_s: float

    @property
    def per_cpu_s(self) -> float:
        return self.messages / self.cpu_s

    @property
    def per_s(self) -> float:
        return self.messages / self.wall_s

    def since(self, earlier: "Spell") -> "Spell":
        return Spell(*(now - then for now, then in zip(self, earlier, strict=True)))


class Server:
    """A running server.c or datagram_server.c."""

    def __init__(self, stack: ExitStack, wire: Wire) -> None:
        self.wire = wire
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = (
            [_program("datagram_server"), *self._datagram_options()]
            if wire.has_datagrams
            else [_program("server", "-lssl", "-lcrypto"), *self._options()]
        )
        with _on_core(SERVER_CORE):
            child = Child(command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.callback(child.stop, 1)
        self.pid, self._asks, self._answers = child.pid, child.popen.stdin, child.popen.stdout
        self.port = int(self._answers.readline())
        self.url = f"{wire.scheme}://127.0.0.1:{self.port}"

    def tally(self) -> Tally:
        os.write(self._asks.fileno(), b"?")
        return Tally(*map(int, self._answers.readline().split()))

    def held_s(self) -> list[float]:
        """How long each delayed reply was really held."""
        self.tally()  # This makes it flush the file.
        return [int(ns) / 1e9 for ns in (self.folder / "held").read_text().split()]

    def unread_pushes(self) -> float:
        """Those still in the sockets, whose buffers would hide that a contender has fallen behind."""
        if not self.wire.push:
            return 0
        address, unread = f"0100007F:{self.port:04X}", 0
        for line in Path("/proc/net/tcp").read_text().splitlines():
            if address in line:
                _, local, _, _, queues, _ = line.split(maxsplit=5)
                to_send, to_read = queues.split(":")
                unread += int(to_send if local == address else to_read, 16)
        return unread / len(self.wire.push)

    def _datagram_options(self) -> list[str]:
        wire = self.wire
        options = ["-l", str(wire.loss), "-d", str(round(wire.delay_s * 1e6))]
        return options + ["-a"] * wire.answers_inputs + ["-k"] * (wire.scheme == "kcp")

    def _options(self) -> list[str]:
        wire = self.wire
        options = ["-w"] if wire.scheme == "ws" else ["-h", str(wire.header_bytes)]
        if wire.scheme == "tls":
            authority = trustme.CA()
            authority.cert_pem.write_to_path(self.folder / "ca.pem")
            certificate = authority.issue_cert("127.0.0.1")
            certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
            options += ["-t", "server.pem"]
        if wire.push:
            (self.folder / "push").write_bytes(wire.push)
            options += ["-p", "push", "-r", str(PUSH_HZ)]
        if wire.delay_s:
            options += ["-d", str(round(wire.delay_s * 1e6)), "-o", "held"]
        return options


@dataclass
class Contender:
    title: str
    users: int
    server: Server
    child: Child

    def rss(self) -> int:
        return psutil.Process(self.child.pid).memory_info().rss

    def so_far(self) -> Spell:
        """Its messages are the pushes that it has read, if there are any, or else those that it sent."""
        unread = self.server.unread_pushes()
        tally = self.server.tally()
        if self.child.exit_code() is not None or tally.accepted != tally.clients:
            raise self.failure("lost connections or ended")
        messages = tally.pushed - unread if self.server.wire.push else tally.received
        return Spell(messages, _cpu_s(self.child.pid), _cpu_s(self.server.pid), time.monotonic())

    def await_messages(self, count: int) -> None:
        """Wait until the server has accepted that many clients, and has had that many messages."""
        deadline = time.monotonic() + _READY_WITHIN_S
        while min((tally := self.server.tally()).accepted, tally.received) < count:
            if self.child.exit_code() is not None or time.monotonic() > deadline:
                raise self.failure("did not connect its users, so it is broken or starved")
            time.sleep(0.02)

    def summary(self) -> dict[str, Any]:
        """Sparring's own report, once it has ended."""
        path = self.server.folder / "out" / "summary.json"
        if not path.exists():
            raise self.failure("wrote no summary")
        return json.loads(path.read_text(encoding="utf-8"))

    def failure(self, what: str) -> SystemExit:
        log = (self.server.folder / "log").read_text(errors="replace")
        return SystemExit(f"{self.title} {what}:\n{log[-2000:]}")


class Bench:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def sparring(
        self,
        scenario: str,
        wire: Wire,
        users: int,
        *flags: str,
        run_time: str = LONGEST_RUN,
        title: str = "Sparring",
        python: str = sys.executable,
        env: Mapping[str, str] | None = None,
    ) -> Contender:
        """It runs in a temporary folder, so `-m robots` is the one that `python` has installed."""
        server = Server(self._stack, wire)
        command = [python, "-m", "robots", "run", str(HERE / "scenarios" / f"{scenario}.yaml")]
        command += ["--out", str(server.folder / "out"), *_load(server, users, run_time), *flags]
        if wire.scheme == "tls":
            command.append(f"--set=target.tls={{ca: {json.dumps(str(server.folder / 'ca.pem'))}}}")
        return self._start(title, users, server, command, env)

    def locust(self, wire: Wire, users: int) -> Contender:
        server = Server(self._stack, wire)
        command = [sys.executable, "-m", "locust", "-f", str(HERE / "plain_locust.py"), "--headless"]
        command += ["--only-summary", *_load(server, users, LONGEST_RUN)]
        return self._start("Locust by hand", users, server, command)

    def c_client(self, wire: Wire, users: int) -> Contender:
        server = Server(self._stack, wire)
        return self._start(
            "A C client", users, server, [_program("stream_client"), str(server.port), str(users)]
        )

    def k6(self, users: int, vus: int, play: str = "echo", pause_ms: int = 0) -> Contender:
        server = Server(self._stack, WS)
        settings = {"URL": server.url, "PLAY": play, "PAUSE_MS": pause_ms}
        settings |= {"ROBOTS": users, "VUS": min(vus, users), "SPAWN_RATE": SPAWN_RATE}
        flags = [f"--env={name}={value}" for name, value in settings.items()]
        command = ["k6", "run", "--no-usage-report", "--quiet", "--address=", *flags, str(HERE / "k6.js")]
        title = f"k6, {settings['VUS']} VU{'s' * (vus > 1)}{', bursts' * (play == 'bursts')}"
        return self._start(title, users, server, command)

    def _start(
        self, title: str, users: int, server: Server, command: list[str], env: Mapping[str, str] | None = None
    ) -> Contender:
        with (server.folder / "log").open("wb") as log, _on_core(CONTENDER_CORE):
            child = Child(command, cwd=server.folder, env=env, stdout=log, stderr=subprocess.STDOUT)
        self._stack.callback(child.stop, 0.2)
        return Contender(title, users, server, child)


@contextmanager
def open_bench() -> Iterator[Bench]:
    raise_descriptor_limit()
    with ExitStack() as stack:
        yield Bench(stack)


def await_users(contenders: Sequence[Contender]) -> None:
    for contender in contenders:
        contender.await_messages(contender.users)


def meter(contenders: Sequence[Contender], seconds: float) -> list[Spell]:
    before = [each.so_far() for each in contenders]
    time.sleep(seconds)
    return [each.so_far().since(then) for each, then in zip(contenders, before, strict=True)]


def paced(interval: str) -> list[str]:
    """Flags for robots that make one call, then pause."""
    settings = [f"interval={interval}", "states.shop.path=20", "states.bag.path=20"]
    return [f"--set=robots.player.{setting}" for setting in settings]


def _load(server: Server, users: int, run_time: str) -> list[str]:
    return ["--host", server.url, "-u", str(users), "-r", str(SPAWN_RATE), "-t", run_time]


@cache
def _build_folder() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as this process."""
    return tempfile.TemporaryDirectory()


@cache
def _program(name: str, *libraries: str) -> str:
    program = str(Path(_build_folder().name) / name)
    try:
        subprocess.run(["cc", "-O2", str(HERE / f"{name}.c"), "-o", program, *libraries], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"The benchmark needs cc and OpenSSL's headers (libssl-dev): {error}") from None
    return program


@contextmanager
def _on_core(core: int) -> Iterator[None]:
    """Children inherit the core. Pinning them later would miss the threads that they had started."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _cpu_s(pid: int) -> float:
    """From the clock that clock_getcpuclockid(3) names, since /proc counts only hundredths of a second."""
    return time.clock_gettime(~pid << 3 | 2)
