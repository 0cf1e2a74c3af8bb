"""Measures one gate in one process. A request only appends to a list and bumps numbers."""

from collections.abc import Callable
from typing import Any

from robots.metrics.counts import add_counts, slot
from robots.metrics.gates import ALL, WHOLE_PARTY, ByPlayer, Faults, GateFigures, coarse, step_of
from robots.metrics.histogram import Histogram
from robots.metrics.pauses import BEAT_S
from robots.metrics.players import PlayerMeter
from robots.metrics.slice import MAX_NAME_CHARS, MAX_TEXT_CHARS, clip
from robots.system.secrets import redact

# A field of GateFigures that counts players, and the name in it if it goes by name.
_Figure = tuple[str, str | None]


class GateMeter:
    def __init__(
        self, address: str, weight: float, players: PlayerMeter, shown: Callable[[str], str]
    ) -> None:
        """`shown` masks a name."""
        self.figures = GateFigures(clip(address, MAX_NAME_CHARS), weight)
        self._players = players
        self._shown = shown
        # Robots keep these lists, so `take` empties them in place.
        self._samples: dict[str, list[float]] = {}
        # As measured, the times that are not among those: of failures, and with a pause in them.
        self.other_times: list[float] = []
        # The latter by name, as the least that they can have been.
        self.unpaused: dict[str, list[float]] = {}
        self._playing = 0
        self._counted_to = 0.0

    def key(self, name: str) -> str:
        """What a name is counted under. There is a bound on how many differ."""
        if name not in self._samples:
            name = slot(self._samples, self._shown(name))
            self._samples.setdefault(name, [])
        return name

    def samples(self, key: str) -> list[float]:
        return self._samples[key]

    def count(self, now: float, playing: int = 0) -> None:
        """Add the time played so far, and then change who is playing."""
        if self._playing:
            self.figures.played_ns += self._playing * round(self._players.span_s(self._counted_to, now) * 1e9)
        self._counted_to = max(self._counted_to, now)
        self._playing += playing

    def count_player(self, figure: _Figure, step: int, parts: int) -> None:
        field, key = figure
        counts: Any = getattr(self.figures, field)
        if key is not None:
            counts = counts.get(key) or counts.setdefault(key, ByPlayer())
        counts.add(step, parts)

    def take(self, now: float) -> GateFigures:
        self.count(now)
        taken, self.figures = self.figures, GateFigures(self.figures.address, self.figures.weight)
        taken.latency = Histogram.of(self.other_times)
        for key, samples in self._samples.items():
            if samples or key in self.unpaused:
                taken.latency.merge(times := Histogram.of(samples))
                times.merge(Histogram.of(self.unpaused.pop(key, ())))
                taken.times[key] = coarse(times)
                add_counts(taken.successes, {key: times.count})
                samples.clear()
        self.other_times.clear()
        return taken


class _OwnTimes:
    __slots__ = ("count", "samples", "total_s")

    def __init__(self, samples: list[float]) -> None:
        self.samples = samples
        self.count = 0
        self.total_s = 0.0


class GatePlayer:
    """One robot's side of its gate's meter."""

    __slots__ = ("_blocked_ns", "_drops", "_failures", "_meter", "_part", "_slowest_s", "_times", "_told")

    def __init__(self, meter: GateMeter, party_size: int = 1) -> None:
        self._part = WHOLE_PARTY // party_size
        meter.figures.robots += 1
        meter.figures.party_parts += self._part
        self._meter = meter
        self._times: dict[str, _OwnTimes] = {}
        self._slowest_s = 0.0
        self._failures: dict[str, int] = {}
        self._blocked_ns = self._drops = 0
        # Its own figures, as the gate last counted them.
        self._told: dict[_Figure, int] = {}

    def request(self, name: str, latency_s: float, paused_s: float) -> None:
        """One that succeeded. The generator was paused for `paused_s` of its time."""
        own = self._times.get(name)
        if own is None:
            key = self._meter.key(name)
            own = self._times.setdefault(key, _OwnTimes(self._meter.samples(key)))
        if paused_s:
            self._meter.other_times.append(latency_s)
            latency_s = max(latency_s - paused_s - BEAT_S, 0.0)
            self._meter.unpaused.setdefault(self._meter.key(name), []).append(latency_s)
        else:
            own.samples.append(latency_s)
        own.count += 1
        own.total_s += latency_s
        if latency_s > self._slowest_s:
            self._slowest_s = latency_s

    def untimed(self, name: str) -> None:
        add_counts(self._meter.figures.successes, {self._meter.key(name): 1})

    def failed(self, name: str, message: str, latency_s: float | None, is_doubted: bool) -> None:
        meter, key = self._meter, self._meter.key(name)
        _count(meter.figures.failures.setdefault(key, Faults()), message, is_doubted)
        if latency_s is not None:
            meter.other_times.append(latency_s)
        if not is_doubted:
            add_counts(self._failures, {key: 1})

    def connected(self) -> None:
        self._meter.figures.connects += 1

    def unreached(self, message: str, is_doubted: bool) -> None:
        _count(self._meter.figures.unreached, message, is_doubted)

    def dropped(self, is_doubted: bool) -> None:
        _count(self._meter.figures.drops, "", is_doubted)
        self._drops += not is_doubted

    def note_block(self) -> None:
        self._meter.figures.blocks += 1

    def blocked(self, cause: str, blocked_ns: int, is_doubted: bool) -> None:
        figures, by_cause = self._meter.figures, {self._meter.key(cause): blocked_ns}
        add_counts(figures.blocked_ns, by_cause)
        if is_doubted:
            add_counts(figures.doubted_ns, by_cause)
        else:
            self._blocked_ns += blocked_ns

    def enter(self, now: float) -> None:
        self._meter.count(now, playing=1)

    def leave(self, now: float, played_s: float) -> None:
        """`played_s` is that of all its sessions, in which it is one player."""
        meter = self._meter
        meter.count(now, playing=-1)
        for figure, step in self._told.items():
            meter.count_player(figure, step, -self._part)
        self._told = {figure: step_of(value) for figure, value in self._own(played_s).items() if value > 0}
        for figure, step in self._told.items():
            meter.count_player(figure, step, self._part)

    def _own(self, played_s: float) -> dict[_Figure, float]:
        own: dict[_Figure, float] = {("player_slowest", None): self._slowest_s}
        if played_s:
            own["player_blocked", None] = self._blocked_ns / 1e9 / played_s
            own["player_drops", None] = self._drops / played_s
        successes, total_s, failures = 0, 0.0, sum(self._failures.values())
        for key, times in self._times.items():
            own["player_times", key] = times.total_s / times.count
            successes, total_s = successes + times.count, total_s + times.total_s
        own["player_times", ALL] = total_s / max(successes, 1)
        for key, count in (*self._failures.items(), (ALL, failures)):
            own["player_failures", key] = count / max(successes + failures, 1)
        return own


def _count(faults: Faults, message: str, is_doubted: bool) -> None:
    faults.count += 1
    faults.doubted += is_doubted
    if message and not faults.message:
        faults.message = clip(redact(message), MAX_TEXT_CHARS)
