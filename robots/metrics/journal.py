"""Keep the record of a run as it goes, in bounded memory."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from robots.metrics import figures, push_figures, timeline
from robots.metrics.counts import slot
from robots.metrics.crowding import CrowdingMeter
from robots.metrics.following import Follower
from robots.metrics.health import GeneratorHealth, HealthSample
from robots.metrics.plan import Invocation, RunPlan
from robots.metrics.players import PlayerTime
from robots.metrics.robot_history import HistoryQuota, RobotHistory
from robots.metrics.run import Abort, Recovery, Run, Sessions, Stuck
from robots.metrics.server_state import ServerWatch
from robots.metrics.signs import LONG_WAIT_S
from robots.metrics.slice import MAX_NAME_CHARS, Slice, Tally, clip
from robots.metrics.timeline import Window
from robots.system.secrets import redact

MAX_NOTES = 100
MAX_NOTE_CHARS = 2000
MAX_LOG_TAIL_CHARS = 8000
MAX_STUCK_KEPT = 20


def _note(notes: list[str], text: str) -> None:
    text = clip(redact(text), MAX_NOTE_CHARS)
    if text not in notes and len(notes) < MAX_NOTES:
        notes.append(text)


def _merge(total: Slice, measured: Slice, pause: Callable[[], None]) -> None:
    """Most of the work is in the requests, so there is a pause after each name."""
    total.merge(replace(measured, requests={}))
    for name, tally in measured.requests.items():
        total.requests.setdefault(slot(total.requests, name), Tally()).merge(tally)
        pause()


def cannot_write(error: OSError) -> str:
    return f"results cannot be written here: {error.strerror or error}."


class Journal:
    """Takes a run's facts in any order; `tick` dates them. It writes nothing itself."""

    def __init__(self, folder: Path | None, plan: RunPlan) -> None:
        self.folder = folder
        self.run = Run(plan=plan, started_at=datetime.now(UTC).isoformat(timespec="milliseconds"))
        self.watch = ServerWatch(self.run.server, plan.stall_s)
        self.write_error: str | None = None
        self._recent = Slice()  # Since the last tick.
        self._window = Window()
        self._quota = HistoryQuota()
        self._follower = Follower()
        self._crowding = CrowdingMeter(plan.warmup_s)
        self._paused_s = 0.0
        self._longest_pause_s = 0.0
        self._gauges: set[str] = set()
        self._pooled = Tally()  # Pooling the totals anew would walk every bucket of every message.
        self._players = 0
        self._requests_per_s = 0.0

    def invoked(self, invocation: Invocation) -> None:
        self.run.plan = replace(self.run.plan, invocation=invocation)

    def add(
        self, measured: Slice, after_warmup: Slice | None = None, pause: Callable[[], None] = lambda: None
    ) -> None:
        """`after_warmup` is the part of `measured` that thresholds judge, in a run that has a warm-up."""
        run = self.run
        _merge(run.totals, measured, pause)
        _merge(self._recent, measured, pause)
        if after_warmup is not None and run.plan.warmup_s:
            run.after_warmup = run.after_warmup or Slice(players=PlayerTime(robots=self._players))
            _merge(run.after_warmup, after_warmup, pause)
            for group in run.after_warmup.errors.values():
                group.examples = []

    def histories(self, histories: Mapping[str, RobotHistory]) -> None:
        """After their examples. Each process sends its own first ones, and the run keeps only some."""
        for group in self.run.totals.errors.values() if histories else ():
            for place, example in enumerate(group.examples):
                if example.history in histories and self._quota.take(is_first=place == 0):
                    self.run.histories[example.history] = histories[example.history]

    def mask_again(self) -> None:
        """A value in an error's texts may have turned out to be a secret since they were kept."""
        run = self.run
        self.mask_invocation()
        run.histories = {name: history.masked_again() for name, history in run.histories.items()}
        for totals in filter(None, (run.totals, run.after_warmup)):
            totals.mask_errors(redact)

    def blocked(self, by_second: Mapping[int, float]) -> None:
        for second, blocked_s in by_second.items():
            (self.run.timeline.window_at(second + 0.5) or self._window).blocked_s += blocked_s

    def generator(self, worker: str, health: HealthSample) -> None:
        self.run.generators.setdefault(clip(worker, MAX_NAME_CHARS), GeneratorHealth()).add(health)
        self._window.read(timeline.GENERATOR_CPU, health.cpu_share)
        self._window.read(timeline.GENERATOR_LAG, health.lag_mean_s)
        self._longest_pause_s = max(self._longest_pause_s, health.lag_max_s)
        self._paused_s = max(self._paused_s, health.paused_s)
        if health.lag_max_s >= LONG_WAIT_S:
            self.watch.paused(self._window.start_s + health.period_s)

    def server(self, levels: Mapping[str, float | None], gauges: Mapping[str, float] | None = None) -> None:
        """`levels` go by their names in `timeline`."""
        for level, reading in levels.items():
            self._window.read(level, reading)
        for name, value in (gauges or {}).items():
            if len(self._gauges) < timeline.MAX_GAUGES:
                self._gauges.add(name)
            if name in self._gauges:
                self._window.read(timeline.GAUGE + name, value)

    def tick(
        self, at_s: float, *, players: int, online: int, pause: Callable[[], None] = lambda: None
    ) -> None:
        """Close the second that ends `at_s` into the run."""
        run, recent, window = self.run, self._recent, self._window
        if at_s <= window.start_s:
            return
        pooled = recent.pooled()
        self._pooled.merge(pooled)
        pause()
        window.end_s, window.ticks = at_s, 1
        window.requests, window.failures, window.latency = pooled.count, pooled.failures, pooled.latency
        window.sends, traffic = sum(recent.sends.values()), recent.traffic
        window.sent_bytes, window.received_bytes = traffic.sent.total, traffic.received.total
        window.datagrams, window.own_drops = traffic.datagrams, traffic.own_drops
        window.played_s = recent.players.played_ns / 1e9
        window.read(timeline.PLAYERS, players)
        window.read(timeline.ONLINE, online)
        window.read(timeline.GENERATOR_RSS, sum(each.rss_bytes for each in run.generators.values()) or None)
        window.read(timeline.GENERATOR_PAUSE, self._longest_pause_s if recent.feel else None)
        window.arrivals, window.dropped_arrivals = recent.arrivals.started, recent.arrivals.dropped
        self._follower.follow(window, recent)
        if run.plan.arrivals:
            self._crowding.add(run.crowding, recent, window.start_s, at_s, self._paused_s)
        self._longest_pause_s = self._paused_s = 0.0
        self._players, self._requests_per_s = players, pooled.count / window.length_s
        run.duration_s = at_s
        run.timeline.append(window)
        self._recent, self._window = Slice(), Window(start_s=at_s)

    def recovery(self, storm: Recovery) -> None:
        self.run.recoveries.append(storm)

    def stuck(self, robots: Sequence[Stuck]) -> None:
        """The robots that are stuck now. Call it with none too, or the check counts as skipped."""
        by_time = attrgetter("for_s")
        longest = {each.robot: each for each in sorted([*(self.run.stuck or ()), *robots], key=by_time)}
        self.run.stuck_count = max(self.run.stuck_count, len(longest))
        self.run.stuck = sorted(longest.values(), key=by_time, reverse=True)[:MAX_STUCK_KEPT]

    def ended_in_ramp(self, started: int) -> None:
        self.run.started = started
        self.warn(f"The run ended when only {started:,} of {self.run.plan.users:,} robots had started.")

    def most_at_once(self, robots: int) -> None:
        self.run.most_at_once = robots

    def sessions(self, *, before: float, after: float) -> None:
        if math.isfinite(before + after):
            self.run.sessions = Sessions(before, after)

    def server_exited(self, at_s: float, how: str, log_tail: str = "", *, came_back: bool = False) -> None:
        """`how` completes "The server ..."."""
        tell = self.watch.restarted if came_back else self.watch.exited
        tell(at_s, clip(how, MAX_NOTE_CHARS), clip(log_tail[-MAX_LOG_TAIL_CHARS:], MAX_LOG_TAIL_CHARS))

    def invalid(self, reason: str) -> None:
        _note(self.run.invalid, reason)

    def warn(self, warning: str) -> None:
        _note(self.run.warnings, warning)

    def aborted(self, abort: Abort) -> None:
        self.run.aborted = abort

    def interrupted(self, by: str) -> None:
        self.run.interrupted_by = by

    def saved(self, problem: str | None) -> None:
        """After a problem, the last saved copy is intact and the disk may clear, so a long run goes on."""
        self.write_error = problem
        if problem:
            self.warn(f"For a time, {problem}")

    def progress(self) -> str:
        pooled = self._pooled
        line = "  ".join(
            (
                figures.clock(round(self.run.duration_s)),
                figures.counted(self._players, "player"),
                figures.counted(pooled.count, "request"),
                f"{self._requests_per_s:,.0f}/s",
                f"p95 {figures.latency(pooled.latency.percentile(95))}",
                figures.counted(sum(group.count for group in self.run.totals.errors.values()), "error"),
            )
        )
        if (availability := self.run.totals.players.availability) is not None and availability < 1:
            line += f"  availability {figures.percent_short_of_all(availability)}"
        if dropped := self.run.totals.arrivals.dropped:
            line += f"  {figures.counted(dropped, 'dropped arrival')}"
        if self.run.duration_s <= self.run.plan.warmup_s:
            line += "  warming up"
        for figure, shown in push_figures.worst(self.run.totals).items():
            line += f"  {figure} {shown}"
        if own_drops := self.run.totals.traffic.own_drops:
            line += f"  {figures.counted(own_drops, 'own drop')}"
        return f"{line}  warning: {self.write_error}" if self.write_error else line

    def mask_invocation(self) -> None:
        """A var may have no telling name, and be known as a secret only once a robot has sent it."""
        if given := self.run.plan.invocation:
            pairs = (setting.partition("=") for setting in given.settings)
            settings = tuple(f"{key}={redact(value)}" for key, _, value in pairs)
            self.invoked(replace(given, host=given.host and redact(given.host), settings=settings))
