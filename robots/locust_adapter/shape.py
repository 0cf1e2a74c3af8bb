"""A scenario's stages as a Locust load shape."""

from collections.abc import Callable, Sequence
from typing import Protocol

from locust import LoadTestShape

# The spawn rate of a spike: everyone in one batch, with no gaps between them.
AT_ONCE_PER_S = 1e9


class StageLike(Protocol):
    @property
    def users(self) -> int: ...
    @property
    def ramp(self) -> float: ...
    @property
    def hold(self) -> float: ...


class StageShape(LoadTestShape):
    """Follows the stages by the run's own clock, and holds the last one until the run is ended."""

    def __init__(self, stages: Sequence[StageLike], elapsed_s: Callable[[], float]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._elapsed_s = elapsed_s
        self._steps: list[tuple[float, int, float]] = []
        starts_s, users, rate = 0.0, 0, AT_ONCE_PER_S
        for stage in stages:
            if stage.users != users:
                rate = abs(stage.users - users) / stage.ramp if stage.ramp else AT_ONCE_PER_S
            users = stage.users
            self._steps.append((starts_s, users, rate))
            starts_s += stage.ramp + stage.hold

    def tick(self) -> tuple[int, float]:
        elapsed_s = self._elapsed_s()
        return next((users, rate) for starts_s, users, rate in reversed(self._steps) if starts_s <= elapsed_s)
