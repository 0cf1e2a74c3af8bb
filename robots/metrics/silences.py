"""Silences: the times in which robots waited and nothing answered, or in which nobody could have noticed."""

from collections import deque
from math import inf
from statistics import pvariance

from robots.metrics.incidents import Incident
from robots.metrics.signs import LONG_WAIT_S, Sign

# One robot's wait may be one lost request. More than this many add nothing to the evidence.
_LEAST_WITNESSES, _MAX_WITNESSES = 2, 32
# A robot that plays alone is enough for a silence this many times as long.
_ALONE_RATIO = 3
# In a thaw, most waits end within this time.
_MOST, _TOGETHER_S = 0.8, 0.25
# Their beginnings are spread over at least this long, since our own loop reads replies in batches.
_LEAST_SPREAD_S = 0.1
# Their lengths vary this many times as much as their ends, and a thaw explains that this many times better.
_VARIANCE_RATIO, _LIKELIHOOD_RATIO = 2.5, 30
# A request that is this much older than the last answer was passed over, which is no sign of a silence.
_PASSED_OVER_S = 0.25
# A request may time out well after the silence that swallowed it.
_GAPS_KEPT = 8
# Pushes are a stream once they have come unasked for this long, with no break of LONG_WAIT_S.
_LEAST_STREAM_S = 3.0
# Sends prove nothing after this long with nothing heard, and this many times the longest such time before.
_LEAST_UNHEARD_S, _UNHEARD_RATIO = 5.0, 2


class _Gap:
    """The time between two answers, and who waited in it."""

    def __init__(self, from_s: float) -> None:
        self.from_s, self.to_s = from_s, inf
        self._incident = Incident("silent", inf, -inf)
        self._paused_s = 0.0
        self._waits = 0
        self._spans: list[tuple[float, float]] = []
        self._is_told = False

    def witness(self, wait: Sign, stall_s: float, least_waits: float, is_alone: bool) -> Incident | None:
        """The silence, at the moment when there is first enough evidence of one."""
        began_s = wait.at_s - wait.waited_s
        from_s, to_s = max(began_s, self.from_s), min(wait.at_s, self.to_s)
        if to_s - from_s - wait.paused_s < LONG_WAIT_S or began_s < self.from_s - _PASSED_OVER_S:
            return None
        incident = self._incident
        incident.at_s, incident.end_s = min(incident.at_s, from_s), max(incident.end_s or 0.0, to_s)
        self._paused_s = max(self._paused_s, wait.paused_s)
        # A robot that was failing already would have waited anyway.
        if not wait.was_failing:
            self._waits += wait.count
            if len(incident.waits) < _MAX_WITNESSES:
                self._spans.append((began_s, wait.at_s))
                incident.thawed = self._has_thawed()
                incident.waits.setdefault(wait.robot, (wait.name, wait.waited_s - wait.paused_s))
        is_enough = len(incident.waits) >= _LEAST_WITNESSES and self._waits >= least_waits
        is_enough |= (
            is_alone and bool(self._waits) and incident.length_s - self._paused_s >= _ALONE_RATIO * stall_s
        )
        if self._is_told or not is_enough or incident.length_s - self._paused_s < stall_s:
            return None
        self._is_told = True
        return incident

    def _has_thawed(self) -> bool:
        """Waits for a slow message are alike in length. Waits through a freeze are alike in when they end."""
        first_end_s = min(end_s for _, end_s in self._spans)
        spans = [span for span in self._spans if span[1] - first_end_s <= _TOGETHER_S]
        if len(spans) < _MOST * len(self._spans) or max(spans)[0] - min(spans)[0] < _LEAST_SPREAD_S:
            return False
        ends = pvariance([end_s for _, end_s in spans])
        lengths = pvariance([end_s - began_s for began_s, end_s in spans])
        return bool(lengths >= ends * max(_VARIANCE_RATIO, _LIKELIHOOD_RATIO ** (2 / (len(spans) - 1))))


class Gaps:
    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._past: deque[_Gap] = deque(maxlen=_GAPS_KEPT)
        self.current = _Gap(-inf)

    def close(self, at_s: float) -> None:
        gap = self.current
        if at_s - gap.from_s < LONG_WAIT_S:
            gap.from_s = max(gap.from_s, at_s)
            return
        gap.to_s, self.current = at_s, _Gap(at_s)
        if at_s - gap.from_s >= self._stall_s:
            self._past.append(gap)

    def witness(self, wait: Sign, run_end_s: float, players: int) -> list[Incident]:
        # Nobody asks anything new after the run's end, so a few lost requests would look like a silence.
        found = (
            gap.witness(
                wait,
                self._stall_s,
                players / 2 if gap.from_s > run_end_s - _PASSED_OVER_S else 0,
                players == 1,
            )
            for gap in (*self._past, self.current)
        )
        return [incident for incident in found if incident]


class Hearing:
    """Finds the times when nothing came and no robot waited, so that a freeze could not have shown."""

    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self.paused_until_s = -inf
        self._heard_s = 0.0
        self._stream_from_s = inf
        self._sent: tuple[float, float] | None = None  # The first and last sends since then.
        self._longest_sending_s = 0.0
        self._has_waited_in_play = False

    def waited(self, sign: Sign) -> None:
        self._stream_from_s = sign.at_s
        self._has_waited_in_play |= bool(sign.online)

    def sent(self, at_s: float) -> None:
        self._sent = self._sent[0] if self._sent else at_s, at_s

    def nobody_online(self, at_s: float) -> None:
        self._heard_s, self._stream_from_s = max(self._heard_s, at_s), inf

    def heard(self, at_s: float) -> tuple[float, float] | None:
        unheard = self._broken_stream(at_s)
        if at_s - self._heard_s >= LONG_WAIT_S or self._stream_from_s == inf:
            self._stream_from_s = at_s
        self._longest_sending_s = max(self._longest_sending_s, self._sending_s())
        self._heard_s, self._sent = max(self._heard_s, at_s), None
        return unheard

    def end(self, at_s: float) -> tuple[float, float] | None:
        if self._sending_s() >= max(_LEAST_UNHEARD_S, _UNHEARD_RATIO * self._longest_sending_s):
            return self._heard_s, at_s
        return self._broken_stream(at_s)

    def _sending_s(self) -> float:
        return self._sent[1] - self._sent[0] if self._sent else 0.0

    def _broken_stream(self, at_s: float) -> tuple[float, float] | None:
        # Robots that wait at other times may be resting between two matches now.
        if self._has_waited_in_play and self._sending_s() < self._stall_s:
            return None
        was_stream = self._heard_s - max(self._stream_from_s, self.paused_until_s) >= _LEAST_STREAM_S
        return (self._heard_s, at_s) if was_stream and at_s - self._heard_s >= self._stall_s else None
