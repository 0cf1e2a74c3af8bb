"""Locust's own tables: filled in batches, and kept from growing."""

import time
from collections.abc import Callable

from locust.env import Environment
from locust.event import EventHook
from locust.stats import RequestStats, StatsEntry, StatsError

from robots.metrics.slice import Slice, Tally
from robots.render.text import printable

REQUEST_TYPE = "robot"
# One-way messages have rows of their own, and stay out of the total.
SEND_TYPE = "send"

# Locust's "current" rates look back 12 s.
PER_SECOND_KEPT_S = 60
# More points than the web UI's charts can draw.
MAX_HISTORY_POINTS = 1000
# More rows than anyone reads in the table of failures.
MAX_ERROR_TEXTS = 500
_OTHER = "(other)"


class RequestFailed(Exception):
    """What a listener to Locust's request event gets as `exception`."""


def request_listener(environment: Environment) -> Callable[[str, float, str | None], None] | None:
    """A recorder's listener that fires the request event, or None if only Locust itself listens."""
    others = EventHook()  # type: ignore[no-untyped-call]
    # Locust's own listener fills its tables, which `add_slice` does at a fraction of the cost.
    others._handlers = [
        handler
        for handler in environment.events.request._handlers
        if getattr(handler, "__module__", None) != "locust.runners"
    ]

    def fire(name: str, latency_s: float, error: str | None) -> None:
        others.fire(  # type: ignore[no-untyped-call]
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

    return fire if others._handlers else None


def add_slice(stats: RequestStats, measured: Slice, now: float) -> None:
    """Count a slice's requests and failures as if each had been logged at the wall-clock time `now`."""
    for name, tally in measured.requests.items():
        batch = _entry(stats, tally, now)
        stats.get(printable(name), REQUEST_TYPE).extend(batch)
        stats.total.extend(batch)
    for name, count in measured.sends.items():
        stats.get(printable(name), SEND_TYPE).extend(_entry(stats, Tally(count), now))
    for group in measured.errors.values():
        if group.request:
            text = printable(f"{group.kind}: {group.message}")
            error = StatsError(REQUEST_TYPE, printable(group.name), text, group.count, now, now)
            _add_error(stats, group.key(), error)


def trim(stats: RequestStats, now: float) -> None:
    """Bound the stores that Locust never empties. Totals stay exact."""
    for entry in (stats.total, *stats.entries.values()):
        for per_second in (entry.num_reqs_per_sec, entry.num_fail_per_sec):
            for second in [second for second in per_second if second < now - PER_SECOND_KEPT_S]:
                del per_second[second]
    if len(stats.history) > MAX_HISTORY_POINTS:
        del stats.history[1::2]
    for key in [key for key in stats.errors if key != _OTHER][MAX_ERROR_TEXTS:]:
        excess = stats.errors.pop(key)
        rest = StatsError("", _OTHER, _OTHER, excess.occurrences, excess.first_seen, excess.last_seen)
        _add_error(stats, _OTHER, rest)


def others_failed(stats: RequestStats) -> int:
    """Failed requests of the locustfile's other users."""
    return sum(entry.num_failures for entry in stats.entries.values() if entry.method != REQUEST_TYPE)


def _add_error(stats: RequestStats, key: str, error: StatsError) -> None:
    known = stats.errors.setdefault(key, error)
    if known is not error:
        known.occurrences += error.occurrences
        known.last_seen = error.last_seen


def _shown_ms(seconds: float) -> float:
    """Three digits: the web UI prints every digit that it is given."""
    return float(f"{seconds * 1000:.3g}")


def _entry(stats: RequestStats, tally: Tally, now: float) -> StatsEntry:
    latency = tally.latency
    entry = StatsEntry(stats, "", REQUEST_TYPE)
    entry.last_request_timestamp = now
    entry.num_requests = entry.num_reqs_per_sec[int(now)] = tally.count
    entry.num_failures = entry.num_fail_per_sec[int(now)] = tally.failures
    entry.num_none_requests = tally.count - latency.count
    if latency.count:
        # Locust declares whole milliseconds and works with fractions; its own buckets show 0.4 ms as 0.
        entry.total_response_time = latency.total_s * 1000  # type: ignore[assignment]
        entry.min_response_time = _shown_ms(latency.min_s)  # type: ignore[assignment]
        entry.max_response_time = _shown_ms(latency.max_s)  # type: ignore[assignment]
        for seconds, count in latency.values():
            entry.response_times[_shown_ms(seconds)] += count  # type: ignore[index]
    return entry
