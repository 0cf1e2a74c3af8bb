"""Tells times and counters from other numbers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from robots.recording.players.bodies import is_number
from robots.recording.players.carrying import Use
from robots.recording.players.sessions import Session

_CLOCKS = {"run.time": 1, "run.time_ms": 1000, "run.stamp": 1_000_000}
# A client's clock may be in another time zone than the recorder's, but it runs at the same speed.
_MOST_OFFSET_S, _MOST_DRIFT_S = 15 * 3600, 3.0
_FEWEST_RISES, _SHORTEST_COUNT_S = 5, 0.5


def find_clock(uses: Sequence[Use]) -> str | None:
    """The `$value` that gives this number, if it is a Unix time, the client's own time, or a counter."""
    if not all(is_number(value) and abs(value) < 1e20 for _, value in uses):
        return None
    sessions: dict[Session, list[Use]] = defaultdict(list)
    for use in uses:
        sessions[use.step.session].append(use)

    def keeps_time(each_s: int, drift_s: float) -> bool:
        offsets = ([value / each_s - step.time for step, value in each] for each in sessions.values())
        return all(max(each) - min(each) <= drift_s for each in offsets)

    for name, each_s in _CLOCKS.items():
        is_now = all(abs(value / each_s - step.time) <= _MOST_OFFSET_S for step, value in uses)
        if is_now and keeps_time(each_s, _MOST_DRIFT_S):
            return name
    rises = [later.value - earlier.value for each in sessions.values() for earlier, later in pairwise(each)]
    if len(rises) < _FEWEST_RISES or min(rises) <= 0:
        return None
    if sum(rises) > 1000 and keeps_time(1000, 0.25):
        return "robot.time_ms"
    starts_low = all(type(each[0].value) is int and 0 <= each[0].value <= 2 for each in sessions.values())
    # The pages of one download also count up, but begin again with the next.
    lasts = any(each[-1].step.time - each[0].step.time > _SHORTEST_COUNT_S for each in sessions.values())
    return "robot.counter" if starts_low and lasts and min(rises) == 1 else None
