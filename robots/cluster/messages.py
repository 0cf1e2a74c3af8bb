"""What master and workers say to each other, and the ordered channel that carries it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import gevent
import msgspec
from gevent.event import Event

from robots.cluster.bundle import Bundle
from robots.generator.arrivals import Share
from robots.generator.reporting import ProcessReport, ProcessSettings
from robots.locust_adapter.runner import Runner
from robots.metrics.timings import Timings

# Locust's names for our messages. The version is plain text, so that any two versions can exchange it.
VERSION = "sparring.version"
_MESSAGES = "sparring.messages"

# A worker sends only to its master, and need not name it.
MASTER = ""


class _Message(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Begin(_Message, frozen=True):
    bundle: Bundle
    settings: ProcessSettings
    # The master's machine, and the offset of its shared clock, which is right for all processes there.
    host: str
    clock_offset_s: float
    key_salt: bytes


class AskTime(_Message, frozen=True):
    asked_at: float


class TellTime(_Message, frozen=True):
    asked_at: float
    time_s: float


class SpawnRate(_Message, frozen=True):
    robots_per_s: float


class Collect(_Message, frozen=True):
    run_s: float


class TakeArrivals(_Message, frozen=True):
    run_s: float
    share: Share


class StartStorm(_Message, frozen=True):
    number: int
    share: float


class Finish(_Message, frozen=True):
    run_s: float


class Hurry(_Message, frozen=True):
    """Wait for requests in flight no longer than the grace."""


class Coordination(_Message, frozen=True):
    """A robot's request to the coordinator, or the coordinator's notice to a robot."""

    content: Any


class Ready(_Message, frozen=True):
    problem: str | None = None


class Idle(_Message, frozen=True):
    """How many of a worker's robots have finished, or None while any still plays."""

    finished: int | None


class Reported(_Message, frozen=True):
    report: ProcessReport
    timings: Timings | None
    is_last: bool = False


ClusterMessage = (
    Begin | AskTime | TellTime | SpawnRate | Collect | StartStorm | Finish | Hurry | Coordination | Ready
    | Idle | Reported | TakeArrivals
)  # fmt: skip


class MessageChannel:
    """Sends messages in order, as one message per turn of the loop.

    ZeroMQ drops messages once a thousand are queued, which a login rush would reach at one a robot.
    """

    def __init__(self, runner: Runner, receive: Callable[[str, ClusterMessage], None]) -> None:
        self._runner = runner
        self._receive = receive
        self._decoder = msgspec.msgpack.Decoder(list[ClusterMessage])
        self._queued: defaultdict[str, list[ClusterMessage]] = defaultdict(list)
        self._has_queued = Event()
        runner.on_message(_MESSAGES, self._on_message)
        gevent.spawn(self._send_forever)

    def send(self, recipient: str, message: ClusterMessage) -> None:
        """Never waits, so it is safe anywhere."""
        self._queued[recipient].append(message)
        self._has_queued.set()

    def flush(self) -> None:
        while self._queued:
            recipient, messages = self._queued.popitem()
            self._runner.send(_MESSAGES, msgspec.msgpack.encode(messages), recipient)

    def _send_forever(self) -> None:
        while True:
            self._has_queued.wait()
            self._has_queued.clear()
            self.flush()

    def _on_message(self, sender: str, data: bytes) -> None:
        for message in self._decoder.decode(data):
            self._receive(sender, message)
