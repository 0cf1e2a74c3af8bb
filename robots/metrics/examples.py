"""Which failures of one process become examples, and which of those keep their robot's history."""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from typing import Any

from msgspec.structs import replace

from robots.metrics.robot_history import HistoryQuota, RobotHistory
from robots.metrics.slice import MAX_EXAMPLES, MAX_TEXT_CHARS, Example, clip

MAX_RECENT_LINES = 20


class ExampleLog:
    def __init__(self) -> None:
        # By error key, for the whole run: the robots that gave its examples.
        self._robots: dict[str, list[int | None]] = {}
        self._quota = HistoryQuota()
        self._made = 0
        # Histories that have yet to be put into words: those of first robots, and the others.
        self._unwritten: tuple[deque[tuple[str, Callable[[], RobotHistory]]], ...] = deque(), deque()

    @property
    def keys(self) -> Collection[str]:
        return self._robots

    def note_key(self, key: str) -> None:
        if key not in self._robots:
            self._robots[key] = []

    def wants(self, key: str, robot: int | None) -> bool:
        robots = self._robots.get(key, ())
        return len(robots) < MAX_EXAMPLES and (robot is None or robot not in robots)

    def make(self, key: str, robot: int | None, message: str, details: Mapping[str, Any]) -> Example:
        """`details` are an Example's fields, but `history` is a function that writes it."""
        is_first = not self._robots[key]
        self._robots[key].append(robot)
        self._made += 1
        fields: dict[str, Any] = {
            name: "" if details.get(name) is None else clip(details[name], MAX_TEXT_CHARS)
            for name in ("robot", "type", "state", "row")
        }
        fields |= {name: details[name] for name in ("at_s", "round", "moment", "reuse") if name in details}
        if "history" in details and self._quota.take(is_first):
            # No other process has a robot with this index and reuse.
            fields["history"] = f"{robot}.{details.get('reuse', 0)}.{self._made}"
            self._unwritten[not is_first].append((fields["history"], details["history"]))
        recent = list(details.get("recent", ()))[-MAX_RECENT_LINES:]
        return Example(message, recent=tuple(clip(line, MAX_TEXT_CHARS) for line in recent), **fields)

    def take_histories(self, most: float) -> dict[str, RobotHistory]:
        """Each takes a millisecond or two, so a storm of errors is written a few at a time."""
        written: dict[str, RobotHistory] = {}
        for waiting in self._unwritten:
            while waiting and len(written) < most:
                name, write = waiting.popleft()
                written[name] = write()
        return written


def on_run_clock(example: Example, run_began_at: float) -> Example:
    at_s = example.at_s
    return example if at_s is None else replace(example, at_s=round(max(at_s - run_began_at, 0.0), 3))
