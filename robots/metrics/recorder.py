"""Where the robots of one process report what happens to them.

The frequent calls only append to a list or bump a number; `drain` does the rest in bulk.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

from robots.metrics.byte_counter import ByteCounter
from robots.metrics.counts import add_counts, slot
from robots.metrics.examples import ExampleLog, on_run_clock
from robots.metrics.feel import Feel, FeelSamples
from robots.metrics.gate_meter import GateMeter
from robots.metrics.histogram import Histogram
from robots.metrics.pauses import BEAT_S, Pauses
from robots.metrics.players import PlayerMeter
from robots.metrics.signs import Sign, SignLog
from robots.metrics.slice import (
    MAX_ALLOWED_CODES,
    MAX_ERROR_TEXTS,
    MAX_NAME_CHARS,
    MAX_TEXT_CHARS,
    PATH_FINISHED,
    ErrorGroup,
    Rate,
    Slice,
    Tally,
    clip,
)
from robots.system.secrets import redact, redact_name

Listener = Callable[[str, float, str | None], None]
# Kind, name, message, place, and whether it was a request.
_Failed = tuple[str, str, str, str, bool]


def _histograms(samples: dict[str, list[float]]) -> dict[str, Histogram]:
    histograms = {name: Histogram.of(durations_s) for name, durations_s in samples.items()}
    samples.clear()
    return histograms


class Recorder:
    def __init__(self, judged_names: Collection[str] = ()) -> None:
        """A name that a threshold spells out is no secret, and masking it would change the verdict."""
        self._judged_names = frozenset(judged_names)
        self.listener: Listener | None = None
        # The path loop keeps a reference to this, so `drain` empties it in place.
        self.edges: defaultdict[tuple[str, str], int] = defaultdict(int)
        self.pauses = Pauses()
        self.players = PlayerMeter(self.pauses)
        self.gates: dict[str, GateMeter] = {}
        self.signs = SignLog()
        self.examples = ExampleLog()
        self.sent_bytes = ByteCounter()
        self.received_bytes = ByteCounter()
        # For the whole run: the longest that each push, and each wait for other players, has taken.
        self.longest_waits_s: dict[str, float] = {}
        self._slice = Slice()
        # This slice's groups that have all their examples. A storm finds them here without masking again.
        self._settled: dict[_Failed, ErrorGroup] = {}
        self._latencies: dict[str, list[float]] = {}
        self._failed_latencies: dict[str, list[float]] = {}
        self._heartbeats: dict[str, list[float]] = {}
        self._timers: dict[str, list[float]] = {}
        self._waits: dict[str, list[float]] = {}
        self._slow: dict[str, list[float]] = {}
        self._paused: dict[str, list[float]] = {}
        self._unpaused: dict[str, list[float]] = {}
        self._feel: dict[str, FeelSamples] = {}
        self._connects: list[float] = []
        self._states: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._path_ends: defaultdict[str | None, int] = defaultdict(int)

    def gate(self, name: str, address: str, weight: float) -> GateMeter:
        """For its robots to report to, besides all that they report here."""
        if name not in self.gates:
            self.gates[name] = GateMeter(redact(address), weight, self.players, self._shown)
        return self.gates[name]

    def request(self, name: str, latency_s: float) -> None:
        """A request that succeeded."""
        try:
            self._latencies[name].append(latency_s)
        except KeyError:
            self._append(self._latencies, name, latency_s)
        if self.listener is not None:
            self.listener(name, latency_s, None)

    def untimed(self, name: str) -> None:
        """A request that succeeded, and whose reply waited for other players."""
        self._tally(name).count += 1

    def allowed(self, name: str, code: object) -> None:
        """The code of a refusal that the row expects. The request itself is a success."""
        add_counts(self._tally(name).allowed, {clip(redact(str(code)), MAX_NAME_CHARS): 1}, MAX_ALLOWED_CODES)

    def sent(self, name: str) -> None:
        """A one-way message, which is no evidence of success and so no request."""
        try:
            self._slice.sends[name] += 1
        except KeyError:
            add_counts(self._slice.sends, {self._shown(name): 1})

    def slow(self, name: str, waited_s: float) -> None:
        self._append(self._slow, name, waited_s)

    def paused(self, name: str, measured_s: float, paused_s: float) -> None:
        """A time that was recorded under this name holds a pause, which may have begun a beat earlier."""
        self._append(self._paused, name, measured_s)
        self._append(self._unpaused, name, max(measured_s - paused_s - BEAT_S, 0.0))

    def passed(self, name: str) -> None:
        """A step that is no request went well. Had it failed, it would have been counted under this name."""
        try:
            self._slice.passed[name] += 1
        except KeyError:
            add_counts(self._slice.passed, {self._shown(name): 1})

    def push(self, name: str) -> None:
        try:
            self._slice.pushes[name] += 1
        except KeyError:
            add_counts(self._slice.pushes, {self._shown(name): 1})

    def feel(self, name: str) -> FeelSamples:
        """For a push that the scenario measures."""
        return self._feel.setdefault(self._shown(name), FeelSamples())

    def heartbeat(self, name: str, latency_s: float | None) -> None:
        """A heartbeat, with its round trip if it was answered. These stay out of the totals."""
        if latency_s is None:
            tally = self._tally(name, self._slice.heartbeats)
            tally.count += 1
            tally.sent += 1
        else:
            self._append(self._heartbeats, name, latency_s)

    def connected(self, latency_s: float) -> None:
        self._connects.append(latency_s)

    def first_heard(self) -> None:
        """A connection without a handshake has had its first datagram."""
        self._slice.untimed_connects += 1

    def datagrams(self, read: int, own_drops: int) -> None:
        self._slice.traffic.datagrams += read
        self._slice.traffic.own_drops += own_drops

    def unanswered(self) -> None:
        """A request that the run would wait for no longer. It is neither a success nor a failure."""
        self._slice.unanswered += 1

    def unknown(self, label: str) -> None:
        """A message that the protocol has no name or reader for."""
        add_counts(self._slice.unknown, {self._shown(label): 1})

    def failure(
        self,
        kind: str,
        name: str,
        message: str,
        *,
        latency_s: float | None = None,
        request: bool = True,
        doubted: bool = False,
        where: str = "",
        robot: int | None = None,
        example: Callable[[], Mapping[str, Any]] | None = None,
    ) -> None:
        """Count one failure. With `request` false it is a row's own fault, outside the error rate."""
        group = self._settled.get(failed := (kind, name, message, where, request))
        if group is None:
            group = self._find_group(failed, robot, example)
        name = self._shown(name)
        group.count += 1
        group.doubted += doubted
        if not request:
            return
        tally = self._tally(name)
        tally.failures += 1
        if latency_s is None:
            tally.count += 1
        else:
            self._append(self._failed_latencies, name, latency_s)
        if self.listener is not None:
            self.listener(group.name, latency_s or 0.0, f"{kind}: {group.message}")

    def timer(self, name: str, duration_s: float) -> None:
        self._append(self._timers, name, duration_s)

    def waited(self, name: str, duration_s: float) -> None:
        """Time spent waiting for a partner or an opponent, which is not the server's latency."""
        self._append(self._waits, name, duration_s)

    def note_wait(self, name: str, waited_s: float) -> None:
        longest = self.longest_waits_s
        if waited_s > longest.get(name, -math.inf) and slot(longest, name) == name:
            longest[name] = waited_s

    def counter(self, name: str, amount: float = 1) -> None:
        if not math.isfinite(amount):
            raise ValueError(f'counter "{name}" cannot add {amount}')
        counters = self._slice.counters
        add_counts(counters, {self._key(counters, name): float(amount)})

    def rate(self, name: str, hit: bool) -> None:
        rates = self._slice.rates
        rates.setdefault(self._key(rates, name), Rate()).merge(Rate(int(bool(hit)), 1))

    def state(self, robot_type: str, state: str) -> None:
        self._states[robot_type, state] += 1

    def path_ended(self, kind: str | None) -> None:
        """A path ended: by an error of this kind, or normally."""
        self._path_ends[kind] += 1

    def invalid(self, reason: str) -> None:
        """The generator is at fault, so the run will prove nothing."""
        self._slice.add_invalid(clip(redact(reason), MAX_TEXT_CHARS))

    def take_signs(self, run_began_at: float) -> list[Sign]:
        return self.signs.take(run_began_at, self._shown)

    def drain(self, now: float = -math.inf, run_began_at: float = 0.0) -> Slice:
        """Hand over everything recorded since the last drain, with the players' time up to `now`."""
        drained, self._slice = self._slice, Slice()
        self._settled.clear()
        for group in drained.errors.values():
            group.examples = [on_run_clock(each, run_began_at) for each in group.examples]
        players = drained.players = self.players.take(now)
        for by_name in players.tables():
            for name in list(by_name):
                add_counts(by_name, {self._shown(name): by_name.pop(name)})
        drained.gates = {name: gate.take(now) for name, gate in self.gates.items()}
        drained.slow = _histograms(self._slow)
        drained.paused, drained.unpaused = _histograms(self._paused), _histograms(self._unpaused)
        for tallies, samples in (
            (drained.requests, self._latencies),
            (drained.requests, self._failed_latencies),
            (drained.heartbeats, self._heartbeats),
        ):
            for name, latency in _histograms(samples).items():
                self._tally(name, tallies).merge(Tally(count=latency.count, latency=latency))
        drained.feel = {name: feel for name, each in self._feel.items() if (feel := each.take()) != Feel()}
        self.sent_bytes.take(drained.traffic.sent, self._shown)
        self.received_bytes.take(drained.traffic.received, self._shown)
        drained.timers = _histograms(self._timers)
        drained.waits = _histograms(self._waits)
        drained.connects = Histogram.of(self._connects)
        drained.paths = {kind or PATH_FINISHED: count for kind, count in self._path_ends.items()}
        for nested, pairs in ((drained.states, self._states), (drained.edges, self.edges)):
            for (outer, inner), count in pairs.items():
                nested.setdefault(outer, {})[inner] = count
            pairs.clear()
        self._connects.clear()
        self._path_ends.clear()
        return drained

    def _find_group(
        self, failed: _Failed, robot: int | None, example: Callable[[], Mapping[str, Any]] | None
    ) -> ErrorGroup:
        """It is given an example, if it needs one from this robot."""
        examples, details = self.examples, None
        key, first = self._group(*failed).placed(examples.keys)
        if example is not None and examples.wants(key, robot):
            # Making an example may show that the message holds a secret.
            details = example()
            key, first = self._group(*failed).placed(examples.keys)
        group = self._slice.errors.setdefault(key, first)
        examples.note_key(key)
        if details is not None and examples.wants(key, robot):
            group.examples.append(examples.make(key, robot, clip(redact(failed[2]), MAX_TEXT_CHARS), details))
        if not examples.wants(key, None) and len(self._settled) < MAX_ERROR_TEXTS:
            self._settled[failed] = group
        return group

    def _group(self, kind: str, name: str, message: str, where: str, request: bool) -> ErrorGroup:
        shown = clip(redact(message), MAX_TEXT_CHARS)
        return ErrorGroup(kind, self._shown(name), shown, clip(where, MAX_TEXT_CHARS), request)

    def _tally(self, name: str, tallies: dict[str, Tally] | None = None) -> Tally:
        if tallies is None:
            tallies = self._slice.requests
        key = self._key(tallies, name)
        if key not in tallies:
            tallies[key] = Tally()
        return tallies[key]

    def _append(self, samples: dict[str, list[float]], name: str, duration_s: float) -> None:
        samples.setdefault(self._key(samples, name), []).append(duration_s)

    def _key(self, table: Mapping[str, object], name: str) -> str:
        return name if name in table else slot(table, self._shown(name))

    def _shown(self, name: str) -> str:
        """Every name passes through here, since servers and scripts may put anything in one."""
        return clip(name if name in self._judged_names else redact_name(str(name)), MAX_NAME_CHARS)
