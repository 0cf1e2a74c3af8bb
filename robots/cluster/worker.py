"""A Locust worker's side of a run: it plays whatever scenario its master sends."""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import gevent
from locust.env import Environment

from robots.cluster import messages
from robots.cluster.bundle import Bundle, unpack
from robots.files import InputError
from robots.generator.process import Troop
from robots.locust_adapter.user import field_troop
from robots.scenario import Scenario


class Worker:
    def __init__(self, environment: Environment) -> None:
        assert environment.runner is not None
        self._environment = environment
        self._link = messages.Link(environment.runner, self._receive)
        self._folder = TemporaryDirectory(prefix="sparring-worker-")
        self._loaded: tuple[Bundle, Scenario] | None = None
        self._troop: Troop | None = None
        self._is_hurried = False
        # Locust stops a worker unasked when it is interrupted or its master has gone.
        environment.events.test_stopping.add_listener(self._finish_unasked)  # type: ignore[no-untyped-call]
        environment.runner.send_message(messages.GREETING, version("sparring"))

    def _receive(self, _master: str, letter: messages.Letter) -> None:
        if isinstance(letter, messages.Begin):
            self._begin(letter)
        if isinstance(letter, messages.Hurry):
            self._is_hurried = True
        if self._troop is None:
            return
        match letter:
            case messages.DeskNote(notice):
                self._troop.hear(notice)
            case messages.SpawnRate(robots_per_s):
                self._troop.set_spawn_rate(robots_per_s)
            case messages.Collect(run_s):
                self._troop.set_clock(run_s)
                self._post(messages.Reported(self._troop.report()))
            case messages.Storm(number, share):
                self._troop.storm(number, share)
            case messages.Finish(run_s):
                self._troop.set_clock(run_s)
                gevent.spawn(self._finish)  # It waits, and heartbeats must still be read.

    def _begin(self, letter: messages.Begin) -> None:
        try:
            if self._loaded is None or self._loaded[0] != letter.bundle:
                self._loaded = letter.bundle, unpack(letter.bundle, Path(self._folder.name))
        except (InputError, OSError) as error:
            self._post(messages.Ready(problem=str(error)))
            return
        self._is_hurried = False
        self._troop = Troop(
            self._environment,
            self._loaded[1].playbook,
            letter.orders,
            tell_desk=lambda request: self._post(messages.DeskNote(request)),
            tell_idle=lambda finished: self._post(messages.Idle(finished)),
        )
        field_troop(self._troop)
        self._post(messages.Ready())

    def _finish_unasked(self, **_: object) -> None:
        self._is_hurried = True
        self._finish()

    def _finish(self) -> None:
        troop, self._troop = self._troop, None
        if troop is not None:
            field_troop(None)
            self._post(messages.Reported(troop.finish(lambda: self._is_hurried), is_last=True))
            self._link.flush()

    def _post(self, letter: messages.Letter) -> None:
        self._link.post(messages.MASTER, letter)
