"""Spot, second by second, the times when robots waited and the server answered none of them.

Silence alone is no stall, since every robot may be thinking; a slow reply alone is none either, while
others are answered. It takes both, and a generator that was not itself frozen.
"""

import msgspec

# The longest few tell the story.
MAX_STALLS_KEPT = 10
# With very few robots, one or two lost replies would otherwise look like a dead server.
LEAST_HANG_TIMEOUTS = 3


class Stall(msgspec.Struct, frozen=True):
    at_s: float
    length_s: float


class StallWatch(msgspec.Struct):
    count: int = 0
    longest: list[Stall] = []
    answered_after_s: float = 0.0  # The start of the last tick that had a reply.
    silent: bool = False
    timeouts: Stall | None = None  # What the timeouts in this silence span.
    lag_s: float = 0.0
    # Before the first reply only logins are in flight, and those may be slow by nature.
    has_answered: bool = False

    def tick(
        self, start_s: float, end_s: float, *, answered: bool, slowest_s: float, lag_s: float, least_s: float
    ) -> None:
        """`slowest_s` is the longest wait that ended in this tick, by a reply or by a timeout."""
        self.lag_s = max(self.lag_s, lag_s)
        if not answered:
            self.silent = True
            if slowest_s:
                since_s = self.timeouts.at_s if self.timeouts else end_s - slowest_s
                since_s = max(since_s, self.answered_after_s)
                self.timeouts = Stall(since_s, end_s - since_s)
            return
        if self.silent and (self.has_answered or self.timeouts):
            waited_s = min(slowest_s, end_s - self.answered_after_s)
            stall = Stall(max(start_s - waited_s, self.answered_after_s), waited_s)
            if self.timeouts and self.timeouts.length_s > waited_s:
                stall = self.timeouts
            if self._counts(stall, least_s):
                self.count += 1
                self.longest = _longest([*self.longest, stall])
        self.answered_after_s, self.silent, self.timeouts, self.lag_s = start_s, False, None, lag_s
        self.has_answered = True

    def found(self, least_s: float) -> tuple[int, list[Stall]]:
        """How many stalls there were and the longest, with one that had not ended."""
        if self.timeouts and self._counts(self.timeouts, least_s):
            return self.count + 1, _longest([*self.longest, self.timeouts])
        return self.count, self.longest

    def _counts(self, stall: Stall, least_s: float) -> bool:
        return stall.length_s >= least_s and self.lag_s < stall.length_s / 2


class HangWatch(msgspec.Struct):
    """A server that stops answering for good. Its blocked robots fail too seldom to move the error rate."""

    heard_at_s: float | None = None
    timeouts: int = 0  # Since then.
    players: int = 0

    def tick(self, end_s: float, *, heard: bool, timeouts: int, players: int) -> None:
        self.players = players
        if heard:
            self.heard_at_s, self.timeouts = end_s, 0
        else:
            self.timeouts += timeouts

    @property
    def since_s(self) -> float | None:
        """When the server was last heard, if robots have timed out since, as often as there are robots."""
        hung = self.players and self.timeouts >= max(self.players, LEAST_HANG_TIMEOUTS)
        return self.heard_at_s if hung else None


def _longest(stalls: list[Stall]) -> list[Stall]:
    return sorted(stalls, key=lambda stall: -stall.length_s)[:MAX_STALLS_KEPT]
