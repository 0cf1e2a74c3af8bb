"""What the players got: how long they played, and for how much of that the server blocked them.

- A robot plays from its first try to connect until it leaves, except between two sessions.
- It is blocked while it waits for something that then never comes, and from being cut off or turned away
  until it is online again. No moment is counted twice.
- The wait to try again after a failure in the warm-up is not blocked time beyond the warm-up's end.
- The generator's pauses and the time after the run's end are neither played nor blocked.

Times are whole nanoseconds, so that the order of merging cannot change a sum.
"""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

import msgspec

from robots.metrics.counts import add_counts, add_fields
from robots.metrics.pauses import Pauses

if TYPE_CHECKING:
    from robots.metrics.gate_meter import GatePlayer

# A robot whose last requests all failed, this many or more, is getting nothing.
UNSERVED_STREAK = 5
# A robot that loses several connections together was dropped once.
_ONE_DROP_S = 0.1


def _ns(seconds: float) -> int:
    return round(seconds * 1e9)


class PlayerTime(msgspec.Struct, omit_defaults=True):
    """`doubted` figures are the parts that a pause of the generator may explain."""

    robots: int = 0
    played_ns: int = 0
    # The robots that were ever blocked, and all the time that those played.
    blocked_robots: int = 0
    affected_ns: int = 0
    blocked_ns: dict[str, int] = {}  # By the name of what failed.
    doubted_ns: dict[str, int] = {}
    # Spent waiting for requests whose outcome the run did not stay for.
    unanswered_ns: int = 0
    # By name: failures that blocked a robot, and those of them that came straight after another failure.
    blocks: dict[str, int] = {}
    repeats: dict[str, int] = {}
    turned_away: dict[str, int] = {}
    drops: int = 0
    doubted_drops: int = 0
    # Robots that left without having got back in; and by name, those that left on a streak of failures.
    shut_out: int = 0
    unserved: dict[str, int] = {}
    # By name: those that left after two failures or more, and so never got over them.
    stranded: dict[str, int] = {}
    # By name: those that the end found in a suspect wait, or in a long one for what had never come.
    overdue: dict[str, int] = {}
    never_came: dict[str, int] = {}

    @property
    def availability(self) -> float | None:
        return self.availability_with(sum(self.blocked_ns.values()))

    def availability_with(self, blocked_ns: int) -> float | None:
        return max(self.played_ns - blocked_ns, 0) / self.played_ns if self.played_ns else None

    def tables(self) -> list[dict[str, int]]:
        """Its figures that go by name."""
        return [value for value in msgspec.structs.astuple(self) if isinstance(value, dict)]

    def merge(self, other: "PlayerTime") -> None:
        add_fields(self, other)


class PlayerMeter:
    """The players of one process."""

    def __init__(self, pauses: Pauses) -> None:
        self.pauses = pauses
        self.time = PlayerTime()
        self.ended_at = math.inf
        self.warm_at = -math.inf  # The end of the warm-up.
        # Their blocked time must be counted before it ends, and not when they are back.
        self.out_in_warmup: set[PlayerRecord] = set()
        self._playing = 0
        self._affected = 0
        self._counted_to = 0.0
        self._spans: list[tuple[float, float]] = []
        # Robots that ran out of reconnects, each with whether it would have left after some rounds.
        self._lost: dict[PlayerRecord, bool] = {}
        self._longest_stay_s = 0.0

    def take(self, now: float) -> PlayerTime:
        """The time since the last call."""
        while self.out_in_warmup and now >= self.warm_at:
            self.out_in_warmup.pop().catch_up(now)
        self._follow_lost(now)
        self.count(now)
        taken, self.time = self.time, PlayerTime()
        return taken

    def take_blocked_by_second(self, run_began_at: float) -> dict[int, float]:
        """When in the run the blocked time since the last call was. A timeout reaches back to its request."""
        by_second: defaultdict[int, float] = defaultdict(float)
        for began_at, ended_at in self._spans:
            from_s, to_s = max(began_at - run_began_at, 0.0), ended_at - run_began_at
            for second in range(int(from_s), math.ceil(to_s)):
                by_second[second] += min(to_s, second + 1) - max(from_s, second)
        self._spans.clear()
        return dict(by_second)

    def end(self, now: float) -> None:
        self.ended_at = now
        self._follow_lost(now)
        for player in self._lost:
            player.leave(now)
        self._lost.clear()

    def finished(self, player: "PlayerRecord", now: float) -> None:
        """It has played all its rounds."""
        self._longest_stay_s = max(self._longest_stay_s, now - player.entered_at)

    def lose(self, player: "PlayerRecord", has_rounds: bool) -> None:
        """It has no reconnect left, so it stays blocked for as long as it would have played."""
        self._lost[player] = has_rounds
        if not has_rounds:
            player.stays_out()

    def has_lost(self, player: "PlayerRecord") -> bool:
        return player in self._lost

    def span_s(self, began_at: float, now: float) -> float:
        now = min(now, self.ended_at)
        return max(self.pauses.awake_s(began_at, now), 0.0) if began_at < now else 0.0

    def count(self, now: float, playing: int = 0, affected: int = 0) -> None:
        """Add the time played so far, and then change who is playing."""
        passed_ns = _ns(self.span_s(self._counted_to, now)) if self._playing else 0
        self.time.played_ns += self._playing * passed_ns
        self.time.affected_ns += self._affected * passed_ns
        self._counted_to = max(self._counted_to, now)
        self._playing += playing
        self._affected += affected

    def block(self, began_at: float, now: float, cause: str, is_doubted: bool) -> int:
        """How many nanoseconds of that time counted."""
        if not (blocked_ns := _ns(self.span_s(began_at, now))):
            return 0
        add_counts(self.time.blocked_ns, {cause: blocked_ns})
        if is_doubted:
            add_counts(self.time.doubted_ns, {cause: blocked_ns})
        self._spans.append((began_at, min(now, self.ended_at)))
        return blocked_ns

    def _follow_lost(self, now: float) -> None:
        for player, has_rounds in self._lost.items():
            leaves_at = player.entered_at + self._longest_stay_s
            if has_rounds and self._longest_stay_s and leaves_at < now:
                player.leave(max(leaves_at, self._counted_to))
            else:
                player.catch_up(now)
        self._lost = {player: has_rounds for player, has_rounds in self._lost.items() if player.is_playing}


class PlayerRecord:
    """One robot's side of the meter."""

    __slots__ = (
        "_counted_to", "_dropped_at", "_last_failed", "_meter", "_out", "_out_at", "_played_s",
        "_was_blocked", "_was_turned_away", "entered_at", "gate", "is_playing", "streak",
    )  # fmt: skip

    def __init__(self, meter: PlayerMeter, gate: "GatePlayer | None" = None) -> None:
        meter.time.robots += 1
        self.gate = gate
        self._meter = meter
        self.is_playing = False
        self.entered_at = 0.0
        # Failures since its last success in play.
        self.streak = 0
        self._last_failed = ""
        self._played_s = 0.0
        self._was_blocked = False
        self._was_turned_away = False
        self._counted_to = -math.inf
        self._dropped_at = -math.inf
        # Why it is offline against its will, and whether a pause may explain that.
        self._out: tuple[str, bool] | None = None
        self._out_at = math.inf

    def enter(self, now: float) -> None:
        self.is_playing, self.entered_at = True, now
        self._meter.count(now, playing=1, affected=self._was_blocked)
        if self.gate:
            self.gate.enter(now)

    def leave(self, now: float) -> None:
        """For good, or until its next session."""
        if not self.is_playing:
            return
        if now >= self._meter.ended_at:
            self.stays_out()
        self.catch_up(now)
        meter = self._meter
        meter.out_in_warmup.discard(self)
        meter.time.shut_out += self._was_turned_away
        if self.streak > 1 or self._was_turned_away:
            add_counts(
                meter.time.stranded,
                {self._out[0] if self._was_turned_away and self._out else self._last_failed: 1},
            )
        if self.streak >= UNSERVED_STREAK and not self._was_turned_away:
            add_counts(meter.time.unserved, {self._last_failed: 1})
            self.streak = 0
        self.is_playing, self._out, self._was_turned_away = False, None, False
        self._played_s += meter.span_s(self.entered_at, now)
        meter.count(now, playing=-1, affected=-self._was_blocked)
        if self.gate:
            self.gate.leave(now, self._played_s)

    def succeeded(self) -> None:
        self.streak = 0

    def failed(self, name: str) -> None:
        """The server refused a request, which costs no time."""
        self.streak, self._last_failed = self.streak + 1, name

    def waited_in_vain(self, began_at: float, now: float, name: str) -> None:
        self._note_block(name, is_repeat=self.streak > 0)
        self.failed(name)
        self.catch_up(began_at)
        self._block(began_at, now, name, self._meter.pauses.may_explain(began_at, now))

    def starved(self, due_at: float, now: float, name: str) -> None:
        """A push with a rhythm has not come since it was due."""
        self.catch_up(due_at)
        self._block(due_at, now, name, self._meter.pauses.may_explain(due_at, now))

    def left_waiting(self, began_at: float, now: float) -> None:
        """The run did not stay for the outcome."""
        self._meter.time.unanswered_ns += _ns(self._meter.span_s(max(began_at, self._counted_to), now))
        self._counted_to = now

    def dropped(self, now: float) -> bool:
        """The server cut one of its connections. Returns whether that is news, and surely its own doing."""
        if now - self._dropped_at < _ONE_DROP_S:
            return False
        self._dropped_at, is_doubted = now, self._meter.pauses.may_explain(now, now)
        self._meter.time.drops += 1
        self._meter.time.doubted_drops += is_doubted
        if self.gate:
            self.gate.dropped(is_doubted)
        return not is_doubted

    def cut_off(self, now: float, cause: str) -> None:
        self.catch_up(now)
        self._out = cause, self._meter.pauses.may_explain(now, now)
        self._out_at, self._counted_to = now, max(self._counted_to, now)
        if now < self._meter.warm_at:
            self._meter.out_in_warmup.add(self)

    def stays_out(self) -> None:
        """For the rest of the run, which no warm-up excuses."""
        self._out_at = math.inf

    def turned_away(self, now: float, cause: str) -> None:
        self.cut_off(now, cause)
        self._note_block(cause, is_repeat=self._was_turned_away)
        add_counts(self._meter.time.turned_away, {cause: 1})
        self._was_turned_away = True

    def admitted(self, now: float) -> None:
        self.catch_up(now)
        if self._was_turned_away:
            self.streak = 0
        if now < self._meter.ended_at:
            self._out, self._was_turned_away = None, False

    def idled(self, began_at: float, now: float) -> None:
        """It thought, or waited for other players, which is neutral even in a login."""
        if self._out is not None:
            self.catch_up(began_at)
            self._counted_to = max(self._counted_to, now)

    def catch_up(self, now: float) -> None:
        """Count the time that it has been offline against its will."""
        if self._out is not None:
            # After a failure in the warm-up, only its own backoff keeps it out until the next failure.
            warm_at = self._meter.warm_at
            self._block(self._counted_to, min(now, warm_at) if self._out_at < warm_at else now, *self._out)

    def _note_block(self, name: str, is_repeat: bool) -> None:
        add_counts(self._meter.time.blocks, {name: 1})
        add_counts(self._meter.time.repeats, {name: int(is_repeat)})
        if self.gate:
            self.gate.note_block()

    def _block(self, began_at: float, now: float, cause: str, is_doubted: bool) -> None:
        meter, began_at = self._meter, max(began_at, self._counted_to)
        self._counted_to = max(self._counted_to, now)
        if not (self.is_playing and (blocked_ns := meter.block(began_at, now, cause, is_doubted))):
            return
        if self.gate:
            self.gate.blocked(cause, blocked_ns, is_doubted)
        if not self._was_blocked:
            self._was_blocked = True
            meter.count(now, affected=1)
            meter.time.blocked_robots += 1
            meter.time.affected_ns += _ns(self._played_s + meter.span_s(self.entered_at, now))
