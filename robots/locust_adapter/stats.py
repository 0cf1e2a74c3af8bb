"""Locust's own tables: filled in batches."""

import time
from collections.abc import Callable

from locust.env import Environment
from locust.stats import RequestStats

from robots.locust_adapter import internals
from robots.metrics.slice import Slice, Tally
from robots.render.text import printable

REQUEST_TYPE = "robot"
# One-way messages have rows of their own, and stay out of the total.
SEND_TYPE = "send"


class RequestFailed(Exception):
    """What a listener to Locust's request event gets as `exception`."""


def request_listener(environment: Environment) -> Callable[[str, float, str | None], None] | None:
    """A recorder's listener that fires the request event, or None if only Locust itself listens."""
    # Locust's own listener fills its tables, which `add_slice` does at a fraction of the cost.
    if (fire_others := internals.others_request_event(environment)) is None:
        return None

    def fire(name: str, latency_s: float, error: str | None) -> None:
        fire_others(
            request_type=REQUEST_TYPE,
            name=name,
            response_time=latency_s * 1000,
            response_length=0,
            response=None,
            context={},
            exception=None if error is None else RequestFailed(error),
            start_time=time.time() - latency_s,
            url=None,
        )

    return fire


def add_slice(
    stats: RequestStats, measured: Slice, now: float, pause: Callable[[], None] = lambda: None
) -> None:
    """Count a slice's requests and failures as if each had been logged at the wall-clock time `now`."""
    for name, tally in measured.requests.items():
        internals.add_tally(stats, [stats.get(printable(name), REQUEST_TYPE), stats.total], tally, now)
        pause()
    for name, count in measured.sends.items():
        internals.add_tally(stats, [stats.get(printable(name), SEND_TYPE)], Tally(count), now)
    for group in measured.errors.values():
        if group.request:
            row = REQUEST_TYPE, printable(group.name), printable(f"{group.kind}: {group.message}")
            internals.add_errors(stats, group.key(), row, group.count, now)
    internals.trim(stats, now)


def others_failed(stats: RequestStats) -> int:
    """Failed requests of the locustfile's other users."""
    return sum(entry.num_failures for entry in stats.entries.values() if entry.method != REQUEST_TYPE)
