"""With `rpc`, every use of Locust's private or undocumented parts: what to check against a new Locust.

Importing Locust patches the process for gevent, so this must be imported before anything imports `ssl`.
"""

import logging
import time
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import gevent

# Locust forces its deprecation warnings on as it loads, and nobody who runs Sparring can act on them.
with warnings.catch_warnings(record=True) as _raised:
    import locust.html
    import locust.runners
    from locust.env import Environment
    from locust.stats import RequestStats, StatsEntry, StatsError

from robots.metrics.slice import Tally
from robots.system.secrets import redact

for _warning in _raised:
    if not issubclass(_warning.category, DeprecationWarning):
        warnings.showwarning(_warning.message, _warning.category, _warning.filename, _warning.lineno)

# Locust times its heartbeats and orders its spawn messages by the wall clock, whose steps stop workers.
_WALL_AHEAD_S = time.time() - time.monotonic()
vars(locust.runners)["time"] = SimpleNamespace(time=lambda: time.monotonic() + _WALL_AHEAD_S)
# In seconds. A worker that a plug-in holds needs the time to stop it and say so, before it counts as lost.
locust.runners.HEARTBEAT_LIVENESS = max(locust.runners.HEARTBEAT_LIVENESS, 7)


class _ClosingTimeout(gevent.Timeout):
    """A master cancels its timeouts and never closes them. libuv then writes to freed memory."""

    def cancel(self) -> None:
        self.close()


vars(locust.runners)["gevent"] = SimpleNamespace(**vars(gevent) | {"Timeout": _ClosingTimeout})

_render_report = locust.html.render_template_from


def _render_masked_report(file: str, *, template_args: dict[str, Any], **others: Any) -> Any:
    """Locust's own HTML report shows the host, which may hold a password or a ticket."""
    masked = template_args | {"host": redact(template_args["host"])}
    return _render_report(file, template_args=masked, **others)  # type: ignore[no-untyped-call]


vars(locust.html)["render_template_from"] = _render_masked_report

# Locust's "current" rates look back 12 s.
PER_SECOND_KEPT_S = 60
# More points than the web UI's charts can draw.
MAX_HISTORY_POINTS = 1000
# More rows than anyone reads in the table of failures.
MAX_ERROR_TEXTS = 500
_OTHER = "(other)"


class RunnerInternals:
    def __init__(self, environment: Any) -> None:
        self.environment = environment
        self._runner = environment.runner

    def start_shape(self) -> None:
        self._runner.start_shape()

    def has_quit(self) -> bool:
        return not self._runner.greenlet

    def exception_count(self) -> int:
        return len(self._runner.exceptions)

    def port(self) -> int:
        return int(self._runner.server.port)

    def workers(self) -> dict[str, bool]:
        """A master's workers that still answer, each with whether it is free to start a test."""
        nodes = [node for node in self._runner.clients.all if node.state != locust.runners.STATE_MISSING]
        return {node.id: node.state == locust.runners.STATE_INIT for node in nodes}

    def worker_name(self, worker: str) -> str:
        """Locust's id is the host's name and a random suffix."""
        return f"worker {self._runner.get_worker_index(worker)} on {worker.rpartition('_')[0]}"

    def on_spawn_rate(self, listener: Callable[[float], None]) -> None:
        """Whether a flag, a shape or the web UI sets the rate, it goes through the dispatcher."""

        class Dispatcher(self.environment.dispatcher_class):  # type: ignore[misc, name-defined]
            def new_dispatch(self, target_user_count: int, spawn_rate: float, user_classes: Any) -> None:
                super().new_dispatch(target_user_count, spawn_rate, user_classes)
                listener(spawn_rate)

        self.environment.dispatcher_class = Dispatcher


def own_web_fields(environment: Any) -> set[str]:
    """The locustfile's own options that the web UI's form shows."""
    return set(environment.web_ui.template_args["extra_options"])


def is_not_cpu_warning(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith("CPU usage above")


def is_not_spawn_rate_warning(record: logging.LogRecord) -> bool:
    """A spike asks for all users at once, and so do arrivals for their idle ones."""
    return not str(record.msg).startswith("Your selected spawn rate is very high")


def others_request_event(environment: Environment) -> Callable[..., None] | None:
    """Fires the request event for every listener but Locust's own. None if there is no other."""
    event = type(environment.events.request)()
    handlers = environment.events.request._handlers
    event._handlers = [each for each in handlers if getattr(each, "__module__", None) != "locust.runners"]
    return event.fire if event._handlers else None


def add_tally(stats: RequestStats, entries: list[StatsEntry], tally: Tally, now: float) -> None:
    latency = tally.latency
    # Locust declares whole milliseconds and works with fractions; its own buckets show 0.4 ms as 0.
    batch: Any = StatsEntry(stats, "", "")
    batch.last_request_timestamp = now
    batch.num_requests = batch.num_reqs_per_sec[int(now)] = tally.count
    batch.num_failures = batch.num_fail_per_sec[int(now)] = tally.failures
    batch.num_none_requests = tally.count - latency.count
    if latency.count:
        batch.total_response_time = latency.total_s * 1000
        batch.min_response_time, batch.max_response_time = _shown_ms(latency.min_s), _shown_ms(latency.max_s)
        for seconds, count in latency.values():
            batch.response_times[_shown_ms(seconds)] += count
    for entry in entries:
        entry.extend(batch)


def add_errors(stats: RequestStats, key: str, row: tuple[str, str, str], count: int, now: float) -> None:
    """`row` is the request's type, its name and the error's text."""
    error = stats.errors.setdefault(key, StatsError(*row, 0, now, now))
    error.occurrences += count
    error.last_seen = now


def trim(stats: RequestStats, now: float) -> None:
    """Bound the stores that Locust never empties. Totals stay exact."""
    for entry in (stats.total, *stats.entries.values()):
        for per_second in (entry.num_reqs_per_sec, entry.num_fail_per_sec):
            for second in [second for second in per_second if second < now - PER_SECOND_KEPT_S]:
                del per_second[second]
    if len(stats.history) > MAX_HISTORY_POINTS:
        del stats.history[1::2]
    for key in [key for key in stats.errors if key != _OTHER][MAX_ERROR_TEXTS:]:
        add_errors(stats, _OTHER, ("", _OTHER, _OTHER), stats.errors.pop(key).occurrences, now)


def _shown_ms(seconds: float) -> float:
    """Three digits: the web UI prints every digit that it is given."""
    return float(f"{seconds * 1000:.3g}")
