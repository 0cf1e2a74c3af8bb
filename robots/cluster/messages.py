"""What master and workers say to each other, and the ordered channel that carries it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import gevent
import msgspec
from gevent.event import Event
from locust.rpc import Message
from locust.runners import Runner

from robots.cluster.bundle import Bundle
from robots.generator.process import Orders, Report

# Locust's names for our messages. A greeting is plain text, so that any two versions can exchange it.
GREETING = "sparring.greeting"
_LETTERS = "sparring.letters"

# Workers have one correspondent and need not name it.
MASTER = ""


class _Letter(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Begin(_Letter, frozen=True):
    bundle: Bundle
    orders: Orders


class SpawnRate(_Letter, frozen=True):
    robots_per_s: float


class Collect(_Letter, frozen=True):
    run_s: float


class Storm(_Letter, frozen=True):
    number: int
    share: float


class Finish(_Letter, frozen=True):
    run_s: float


class Hurry(_Letter, frozen=True):
    """Wait for requests in flight no longer than the grace."""


class DeskNote(_Letter, frozen=True):
    """A robot's request to the desk, or the desk's notice to a robot."""

    content: Any


class Ready(_Letter, frozen=True):
    problem: str | None = None


class Idle(_Letter, frozen=True):
    """How many of a worker's robots have finished, or None while any still plays."""

    finished: int | None


class Reported(_Letter, frozen=True):
    report: Report
    is_last: bool = False


Letter = Begin | SpawnRate | Collect | Storm | Finish | Hurry | DeskNote | Ready | Idle | Reported


class Link:
    """Sends letters in order, as one message per turn of the loop.

    ZeroMQ drops messages once a thousand are queued, which a login rush would reach at one a robot.
    """

    def __init__(self, runner: Runner, receive: Callable[[str, Letter], None]) -> None:
        self._runner = runner
        self._receive = receive
        self._decoder = msgspec.msgpack.Decoder(list[Letter])
        self._outbox: defaultdict[str, list[Letter]] = defaultdict(list)
        self._has_mail = Event()
        runner.register_message(_LETTERS, self._on_message)
        gevent.spawn(self._send_forever)

    def post(self, recipient: str, letter: Letter) -> None:
        """Never waits, so it is safe anywhere."""
        self._outbox[recipient].append(letter)
        self._has_mail.set()

    def flush(self) -> None:
        while self._outbox:
            recipient, letters = self._outbox.popitem()
            self._runner.send_message(_LETTERS, msgspec.msgpack.encode(letters), client_id=recipient)

    def _send_forever(self) -> None:
        while True:
            self._has_mail.wait()
            self._has_mail.clear()
            self.flush()

    def _on_message(self, msg: Message, **_: object) -> None:
        for letter in self._decoder.decode(msg.data):
            self._receive(msg.node_id, letter)
