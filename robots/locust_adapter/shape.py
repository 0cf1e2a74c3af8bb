"""A run's load model as a Locust load shape."""

from collections.abc import Callable

from locust import LoadTestShape

# The number of users and the spawn rate, as of now.
WantedUsers = Callable[[], tuple[int, float]]


class ModelShape(LoadTestShape):
    """It never ends the test: the run does."""

    def __init__(self, wanted: WantedUsers) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._wanted = wanted

    def tick(self) -> tuple[int, float]:
        return self._wanted()
