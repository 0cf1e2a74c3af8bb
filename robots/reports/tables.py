"""The headline and tables of a result, as text. The terminal, Markdown and HTML reports all show these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from robots.metrics import figures, push_figures
from robots.metrics.feel import PUSH, Feel
from robots.metrics.histogram import Histogram
from robots.metrics.run import Comparison, Result, Run
from robots.metrics.slice import TIMER, Tally
from robots.reports.ranking import blamed, ranked_messages, ranked_thresholds, slowest_first
from robots.verdict.compare import ALL_REQUESTS, EACH_PLAYER, THE_SERVER, describe_gaps
from robots.verdict.readings import player_rate

_TIME_HEADERS = ("p50 ms", "p95 ms", "p99 ms", "max ms")
_MAIN_PUSH_FIGURES = ("gap.p99", "loss", "delay.p95")
_THRESHOLD_WORDS = {"pass": "held", "fail": "missed", "no_samples": "no samples", "unclear": "unclear"}
# The verdict that each word in a status column leans to, which gives it its colour.
TONES = {
    **dict.fromkeys(("pass", "held", "ok", "better"), "pass"),
    **dict.fromkeys(("fail", "missed", "found", "worse", "sick", "overloaded", "starved"), "fail"),
    **dict.fromkeys(("invalid", "no samples", "skipped", "unclear"), "invalid"),
}


@dataclass(frozen=True)
class Table:
    title: str
    headers: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    text_columns: int = 1  # The columns after these hold figures.
    status_column: int | None = None
    total: tuple[str, ...] | None = None  # A last row that stays when the others are sorted or cut.
    note: str = ""
    figure_columns: tuple[int, ...] = ()  # Text columns that sort by the figure in them.

    def cut(self, most: int | None) -> tuple[list[tuple[str, ...]], int]:
        """The first rows with the total, and how many were left out."""
        rows = list(self.rows[:most])
        return rows + ([self.total] if self.total else []), len(self.rows) - len(rows)


def headline(result: Result) -> str:
    """What follows the verdict on its line."""
    return f"{result.run.plan.scenario}: {outcome(result)}"


def outcome(result: Result) -> str:
    run, judgement = result.run, result.judgement
    pooled = run.totals.pooled()
    who = figures.counted(run.players, "player")
    if run.plan.arrivals:
        counts = run.totals.arrivals
        dropped = f" and {counts.dropped:,} dropped" * bool(counts.dropped)
        who = f"{figures.counted(counts.started, 'arrival')}{dropped}, up to {who} at once,"
    line = (
        f"{who} for {figures.clock(run.duration_s)}, "
        f"{figures.counted(pooled.count, 'request')}, {pooled.failures:,} failed"
    )
    if run.totals.sends:
        line += f", {figures.counted(sum(run.totals.sends.values()), 'send')}"
    if run.totals.pushes and (run.totals.feel or not any(map(run.totals.is_request, run.totals.requests))):
        line += f", {sum(run.totals.pushes.values()):,} pushes"
    if run.totals.players.blocked_robots and (availability := run.totals.players.availability) is not None:
        line += f", availability {figures.percent_short_of_all(availability)}"
    if run.plan.warmup_s:
        line += f"; the first {figures.clock(run.plan.warmup_s)} not judged"
    if run.aborted:
        line += "; ended early"
    if not run.complete:
        line += "; incomplete"
    if found := dict.fromkeys(finding.kind for finding in judgement.findings):
        line += f"; found {', '.join(found)}"
    for status in ("unclear", "skipped"):
        if names := [name for name, check in judgement.checks.items() if check.status == status]:
            line += f"; {status} {', '.join(names)}"
    if judgement.comparison:
        line += describe_gaps(judgement.comparison)
    return line


def _times(times: Histogram) -> tuple[str, ...]:
    return tuple(figures.bare_ms(times.percentile(percent)) for percent in (50, 95, 99, 100))


def _whole_run(run: Run) -> str:
    if not run.plan.warmup_s:
        return ""
    return f"For the whole run. Thresholds leave out the first {figures.clock(run.plan.warmup_s)}."


def messages(result: Result) -> Table:
    return replace(_messages(result.run, blamed(result)), note=_whole_run(result.run))


def judged_messages(result: Result) -> Table:
    """What thresholds went by, in a run with a warm-up."""
    return replace(_messages(result.run.judged(), blamed(result)), title="Messages after the warm-up")


def _messages(run: Run, first: set[str]) -> Table:
    requests = run.totals.requests
    tallies: list[tuple[str, Tally]] = [(name, requests[name]) for name in ranked_messages(requests, first)]
    if len(tallies) > 1:
        tallies.append((ALL_REQUESTS, run.totals.pooled()))
    any_allowed = any(tally.allowed for _, tally in tallies)
    headers = ("message", "count", "failed", *("allowed",) * any_allowed, "per s", *_TIME_HEADERS)
    rows = [
        (
            name,
            f"{tally.count:,}",
            f"{tally.failures:,}",
            *(f"{sum(tally.allowed.values()):,}",) * any_allowed,
            f"{run.per_second(tally.count):,.1f}",
            *_times(tally.latency),
        )
        for name, tally in tallies
    ]
    total = rows.pop() if len(rows) > 1 else None
    return Table("Messages", headers, rows, total=total)


def timings(result: Result) -> Table:
    """Everything timed that is not a request."""
    totals = result.run.totals
    timers = {TIMER + name: times for name, times in totals.timers.items()}
    timed = [(name, timers[name].count, timers[name]) for name in slowest_first(timers, blamed(result))]
    timed += [("connect", totals.connects.count, totals.connects)] if totals.connects.count else []
    timed += [
        (f"heartbeat:{name}", each.count, each.latency) for name, each in sorted(totals.heartbeats.items())
    ]
    timed += [(f"waiting:{name}", times.count, times) for name, times in sorted(totals.waits.items())]
    rows = [(name, f"{count:,}", *_times(times)) for name, count, times in timed]
    return Table("Other timings", ("timing", "count", *_TIME_HEADERS), rows, note=_whole_run(result.run))


def tallies(run: Run) -> Table:
    totals = run.totals
    rows = [(f"counter:{name}", figures.number(amount)) for name, amount in sorted(totals.counters.items())]
    rows += [
        (f"rate:{name}", f"{figures.percent(rate.hits / rate.count)} of {rate.count:,}")
        for name, rate in sorted(totals.rates.items())
    ]
    return Table("Counters and rates", ("name", "value"), rows)


def pushes(run: Run) -> Table:
    counts = sorted(run.totals.pushes.items())
    counts += [(f"unused: {label}", count) for label, count in sorted(run.totals.unknown.items())]
    rows = [(name, f"{n:,}", f"{run.per_second(n):,.1f}") for name, n in counts]
    return Table("Pushes", ("push", "count", "per s"), rows)


def push_times(run: Run) -> Table:
    rows = []
    for name, plan in run.measured_pushes.items():
        feel = run.totals.feel.get(name, Feel())
        if plan.every_s or feel.gap.count:
            rhythm = f"every {figures.latency(plan.every_s)}" if plan.every_s else ""
            rows.append((name, "gap", rhythm, f"{feel.gap.count:,}", *_times(feel.gap)))
        if plan.has_delay:
            notes = [f"± {figures.latency(feel.clock_error_s)} between clocks"] * bool(feel.clock_error_s)
            notes += [f"{feel.untimed:,} not timed"] * bool(feel.untimed)
            rows.append((name, "delay", ", ".join(notes), f"{feel.delay.count:,}", *_times(feel.delay)))
    return Table("Gaps and delay", ("push", "time", "", "count", *_TIME_HEADERS), rows, text_columns=3)


def push_losses(run: Run) -> Table:
    rows = []
    for name, plan in run.measured_pushes.items():
        feel = run.totals.feel.get(name, Feel())
        counts = (max(feel.lost, 0), feel.reordered, feel.duplicated)
        shown = (f"{count:,}" if feel.numbered else figures.NOTHING for count in counts)
        if plan.has_sequence:
            count = run.totals.pushes.get(name, 0)
            rows.append((name, f"{count:,}", figures.percent(push_figures.loss(feel)), *shown))
    return Table("Loss", ("push", "count", "loss", "lost", "reordered", "duplicated"), rows)


def traffic(run: Run) -> Table:
    counted = run.totals.traffic
    rows = [
        (
            direction,
            figures.size(flow.total),
            figures.byte_rate(run.per_second(flow.total)),
            *(figures.byte_rate(player_rate(flow, statistic)) for statistic in ("mean", "p95", "max")),
        )
        for direction, flow in (("sent", counted.sent), ("received", counted.received))
        if run.has_traffic
    ]
    return Table("Traffic", ("bytes", "in all", "all players", "a player: mean", "p95", "max"), rows)


def traffic_by_message(run: Run) -> Table:
    counted, played_s, rows = run.totals.traffic, run.totals.players.played_ns / 1e9, []
    for direction, flow in (("sent", counted.sent), ("received", counted.received)):
        sizes = sorted(flow.by_name.items(), key=lambda item: (-item[1], item[0]))
        if sizes and (rest := flow.total - sum(flow.by_name.values())) > 0:
            sizes.append(("(in no message)", rest))
        rows += [
            (
                name,
                direction,
                figures.size(size),
                figures.percent(size / max(flow.total, size, 1)),
                figures.byte_rate(size / played_s if played_s else None),
            )
            for name, size in sizes
        ]
    return Table(
        "Traffic by message", ("message", "direction", "bytes", "share", "a player"), rows, text_columns=2
    )


def sends(run: Run) -> Table:
    rows = [(name, f"{n:,}", f"{run.per_second(n):,.1f}") for name, n in sorted(run.totals.sends.items())]
    return Table("One-way sends", ("send", "count", "per s"), rows)


def errors(run: Run) -> Table:
    rows = [
        (str(number), group.kind, group.name, group.where, group.message, f"{group.count:,}")
        for number, group in enumerate(run.totals.commonest_errors(), 1)
    ]
    return Table("Errors", ("#", "error", "name", "where", "text", "count"), rows, text_columns=5)


def thresholds(result: Result) -> Table:
    rows = [(_THRESHOLD_WORDS[each.status], each.label, each.shown) for each in ranked_thresholds(result)]
    measured = "measured after the warm-up" if result.run.plan.warmup_s else "measured"
    return Table("Thresholds", ("result", "threshold", measured), rows, text_columns=2, status_column=0)


def checks(result: Result) -> Table:
    rows = [(c.status, name, c.note) for name, c in result.judgement.checks.items()]
    return Table("Checks", ("result", "check", "evidence"), rows, text_columns=3, status_column=0)


def storms(run: Run) -> Table:
    rows = [
        (
            f"at {figures.clock(storm.at_s)}",
            f"{storm.dropped:,}",
            figures.NEVER if storm.recovered_s is None else figures.latency(storm.recovered_s),
        )
        for storm in run.recoveries
    ]
    return Table(
        "Reconnect storms", ("reconnect storm", "players dropped", "full recovery"), rows, figure_columns=(0,)
    )


def generators(run: Run) -> Table:
    rows = [
        (
            "ok" if not health.overloaded else "starved" if health.starved else "overloaded",
            name,
            f"{health.cpu_share:.0%}",
            figures.latency(health.lag_max_s),
            figures.clock(health.overloaded_s),
            figures.megabytes(health.rss_peak_bytes),
        )
        for name, health in sorted(run.generators.items())
    ]
    headers = ("health", "process", "mean CPU", "longest pause", "time overloaded", "peak memory")
    return Table("Load generator", headers, rows, text_columns=2, status_column=0)


def changes(comparison: Comparison | None) -> Table:
    """The figures that changed, after those for the run as a whole."""
    rows = [
        (c.status, c.subject, c.metric, c.before, c.after, "" if c.ratio is None else f"{c.ratio - 1:+z.0%}")
        for c in (comparison.changes if comparison else ())
        if c.status in ("worse", "better")
        or c.subject in (ALL_REQUESTS, EACH_PLAYER, THE_SERVER)
        or (c.subject.startswith(PUSH) and c.metric in _MAIN_PUSH_FIGURES)
    ]
    rows.sort(key=lambda row: row[0] == "better" and row[1] not in (ALL_REQUESTS, EACH_PLAYER, THE_SERVER))
    headers = ("result", "subject", "figure", "baseline", "now", "change")
    return Table("Against the baseline", headers, rows, text_columns=3, status_column=0)
