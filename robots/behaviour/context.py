"""What all the robots of one process share during a run."""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from random import Random
from typing import Any

from robots.ai import Route
from robots.behaviour.definitions import MAIN, Endpoint, Playbook, Stream
from robots.behaviour.delays import Delays
from robots.behaviour.event_types import EventTypes
from robots.behaviour.gates import Gates
from robots.behaviour.history import History
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.machine import RobotMachine
from robots.behaviour.searches import Searches
from robots.behaviour.values import as_text, getter
from robots.client.clock import SharedClock
from robots.client.sources import Sources
from robots.files import InputError
from robots.metrics.recorder import Recorder
from robots.render.text import printable
from robots.system.secrets import learn_from
from robots.wire import Channel
from robots.wire.framing import Tap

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
        target = playbook.endpoints[MAIN]
        # In place of the main connection's own.
        self._url = url or target.url
        self.gates = Gates(playbook, ports, recorder) if target.gates else None
        # Those of a launched server, by name: `$port`, `$http_port`.
        self.ports = ports
        self.machines = {name: RobotMachine(kind, playbook.rows) for name, kind in playbook.types.items()}
        self.open_ended = playbook.open_ended
        facts = [row.facts for row in playbook.rows.values()]
        self.awaited = {name for fact in facts for name in fact.awaited}
        self.lasting = {name for fact in facts for name in fact.lasting}
        self.clock = SharedClock()
        measures = playbook.push_measures
        self.delays = Delays(measures, self.clock, recorder)
        self.is_real_time = bool(measures) or any(kind.all_streams for kind in playbook.types.values())
        # The messages that end a rhythm.
        self.rhythm_ends = frozenset(name for measure in measures.values() for name in measure.until)
        # The streams that some robot has sent; and by robot type and push, the longest wait for a first one.
        self.started_streams: set[Stream] = set()
        self.longest_first_push_s: dict[tuple[str, str], float] = {}
        # By robot type, push and state: whether any robot that has had the push also had it in that state.
        self.has_push_in_state: dict[tuple[str, str, str | None], bool] = {}
        # The connection on which each measured push comes.
        self.push_sources: dict[str, str] = {}
        # Those that have been seen to keep coming while a robot sent no inputs.
        self.unprompted_pushes: set[str] = set()
        # Those that have been seen to carry a robot's own stamp back.
        self.echoed_pushes: set[str] = set()
        # Other pushes need not be decoded.
        self.wanted = None if self.open_ended else frozenset(self.awaited | _names_read(playbook))
        self._headers = {
            name: getter(dict(end.protocol.websocket.headers)) for name, end in playbook.endpoints.items()
        }
        # Retries draw from here, so that a fault does not shift a robot's own seeded choices.
        self.jitter = Random(seed)
        self.event_types = EventTypes()
        self.searches = Searches()
        # Arrivals leave for good when their session ends.
        self.is_single_session = False
        self.online = 0
        # Robots that the run cut off, until they are back.
        self.recovering = 0
        # The run is ending, so robots start nothing new; then no log-out either; then it waits no longer.
        self.ending = False
        self.ended_at = inf
        self.is_past_grace = False
        self.is_out_of_time = False
        # What has been usual: how long logins took, and the longest that each state's path did.
        self.longest_login_s = self.quickest_login_s = 0.0
        self.path_times: defaultdict[tuple[str, str, str | None], PathTimes] = defaultdict(PathTimes)
        # The generator is about to pause; and how long it has held robots back for such pauses.
        self.holding = False
        self.last_pause_s = 0.0
        self._held_s = 0.0
        self._said = 0
        self.sources: Sources | None = None
        try:
            self.sources = playbook.own_sources()
        except InputError as error:
            recorder.invalid(f"A load process started no robots: {error}")
            self.end(time.perf_counter())

    def target_of(self, index: int) -> str:
        """The URL of this robot's main connection, which may hold `$values`."""
        return self.gates.of(index).url if self.gates else self._url

    def end(self, now: float) -> None:
        if not self.ending:
            self.ending, self.ended_at = True, now
            self.recorder.players.end(now)

    def end_grace(self, is_out_of_time: bool) -> None:
        self.is_past_grace = True
        self.is_out_of_time |= is_out_of_time

    def hold_requests(self) -> None:
        self.holding = True

    def release_requests(self, held_s: float) -> None:
        """They leave spread over as long again."""
        self.holding, self.last_pause_s = False, held_s
        self._held_s += 2 * held_s

    def count_robots(self, online: int, recovering: int) -> None:
        self.online += online
        self.recovering += recovering

    def note_login(self, took_s: float) -> None:
        self.quickest_login_s = min(self.quickest_login_s, took_s) if self.longest_login_s else took_s
        self.longest_login_s = max(self.longest_login_s, took_s)

    def note_first_push(self, robot_type: str, name: str, source: str, waited_s: float) -> None:
        self.push_sources[name] = source
        longest = self.longest_first_push_s
        longest[robot_type, name] = max(longest.get((robot_type, name), 0.0), waited_s)

    def cadence_clock(self, now: float) -> float:
        """It stands still while the generator does."""
        return now - self._held_s - self.recorder.pauses.long_total_s(now)

    def new_history(self, lifecycle: Lifecycle) -> History:
        return History(self.event_types, lifecycle)

    def open_channel(self, endpoint: Endpoint, url: str, robot: Any, tap: Tap | None = None) -> Channel:
        headers = {name: as_text(value) for name, value in self._headers[endpoint.name](robot).items()}
        headers = robot.runtime.connections.with_cookies(endpoint.protocol.upgrade_url(url), headers)
        if headers or "?" in url or "@" in url:
            learn_from([url, headers])
        # The user's Python is given plain values, wherever it looks.
        return endpoint.protocol.open(url, robot, self.wanted, headers, not self.playbook.plugin_files, tap)

    def say(self, index: int, text: str) -> None:
        self._said += 1
        if self._said <= MAX_SAID_LINES:
            _log.info("robot %d says: %s", index, printable(text))
        if self._said == MAX_SAID_LINES:
            _log.info("That makes %d lines from robots; the rest are left out.", MAX_SAID_LINES)

    def note_walk(self, route: Route, speed: float) -> None:
        """For a trace to show."""

    def run_values(self) -> dict[str, Any]:
        now = time.time()
        return {"seed": self.seed, "name": self.playbook.name, "time": int(now), "time_ms": int(now * 1000)}


def _names_read(playbook: Playbook) -> set[str]:
    names = {*playbook.push_rules, *playbook.push_measures, *playbook.push_handlers}
    for row in playbook.rows.values():
        for connection, name, _ in row.facts.messages:
            names.add(playbook.endpoints[connection].protocol.reply_name(name))
    return names
