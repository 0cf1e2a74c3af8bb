"""What all the robots of one process share during a run."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from random import Random
from typing import Any

from robots.behaviour.definitions import Playbook
from robots.behaviour.machine import RobotMachine
from robots.metrics.counts import MAX_NAMES
from robots.metrics.recorder import Recorder
from robots.render.text import printable

# Thousands of robots may say something each second; `sparring trace` shows every line.
MAX_SAID_LINES = 200

_log = logging.getLogger("sparring.robot")


@dataclass(slots=True)
class PathTimes:
    ended: int = 0
    longest_s: float = 0.0


class RunContext:
    def __init__(
        self, playbook: Playbook, recorder: Recorder, seed: int, url: str | None, ports: Mapping[str, int]
    ) -> None:
        self.playbook = playbook
        self.recorder = recorder
        self.seed = seed
        # In place of the main connection's own.
        self.url = url
        # Those of a launched server, by name: `$port`, `$http_port`.
        self.ports = ports
        self.machines = {name: RobotMachine(kind) for name, kind in playbook.types.items()}
        self.open_ended = playbook.open_ended
        facts = [row.facts for row in playbook.rows.values()]
        self.awaited = {name for fact in facts for name in fact.awaited}
        self.lasting = {name for fact in facts for name in fact.lasting}
        # Other pushes need not be decoded.
        self.wanted = None if self.open_ended else self.awaited | _names_read(playbook)
        self.online = 0
        # The indexes of robots that the run cut off, until they are back.
        self.recovering: set[int] = set()
        # Retries draw from here, so that a fault does not shift a robot's own seeded choices.
        self.jitter = Random(seed)
        # The run is ending, so robots start nothing new; then no log-out either; then it waits no longer.
        self.ending = False
        self.ended_at = inf
        self.is_past_grace = False
        self.is_out_of_time = False
        # What has been usual: the longest that each push, a login and each state's path took.
        self.longest_waits_s: dict[str, float] = {}
        self.longest_login_s = 0.0
        self.path_times: dict[tuple[str, str, object], PathTimes] = {}
        # The generator is about to pause; and how long it has held robots back for such pauses.
        self.holding = False
        self.last_pause_s = 0.0
        self.held_s = 0.0
        self._said = 0

    def note_wait(self, name: str, waited_s: float) -> None:
        longest = self.longest_waits_s
        if waited_s > longest.get(name, -inf) and (name in longest or len(longest) < MAX_NAMES):
            longest[name] = waited_s

    def beat_clock(self, now: float) -> float:
        """The time by which `cadence` goes. It stands still while the generator does."""
        return now - self.held_s - self.recorder.pauses.long_total_s(now)

    def say(self, index: int, text: str) -> None:
        self._said += 1
        if self._said <= MAX_SAID_LINES:
            _log.info("robot %d says: %s", index, printable(text))
        if self._said == MAX_SAID_LINES:
            _log.info("That makes %d lines from robots; the rest are left out.", MAX_SAID_LINES)

    def run_values(self) -> dict[str, Any]:
        now = time.time()
        return {"seed": self.seed, "name": self.playbook.name, "time": int(now), "time_ms": int(now * 1000)}


def _names_read(playbook: Playbook) -> set[str]:
    names = {*playbook.push_rules, *playbook.push_handlers}
    for row in playbook.rows.values():
        for connection, name, _ in row.facts.messages:
            names.add(playbook.endpoints[connection].protocol.reply_name(name))
    return names
