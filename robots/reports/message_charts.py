"""Each message and timer over time: its charts, and what can safely be said of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from robots.metrics import figures
from robots.metrics.by_name import DamagedError, Samples, Subject
from robots.metrics.run import Result, Run
from robots.metrics.slice import TIMER
from robots.metrics.timeline import MAX_CHARTED, Window
from robots.render.chart import Line
from robots.render.ruler import Ruler
from robots.reports.charts import RED, Chart, draw, instant
from robots.reports.ranking import blamed, ranked_messages, slowest_first
from robots.reports.rises import find_rise

PERCENTILES = (50, 95, 99)
# These are in view. A link opens any other.
OPEN = {"message": 3, "timer": 1}


@dataclass(frozen=True)
class Charted:
    name: str  # As the tables have it.
    anchor: str
    is_timer: bool
    is_open: bool
    charts: list[Chart]
    rise: str
    failing: str


@dataclass(frozen=True)
class MessageCharts:
    shown: list[Charted]
    note: str = ""  # Why some have no chart.


def _two_digits(seconds: float) -> float:
    """More would claim an accuracy that the buckets do not have."""
    return float(f"{seconds:.2g}")


def _lines(windows: Sequence[Window], series: Sequence[Samples], longest_s: float) -> list[Line]:
    read = [samples.percentiles(PERCENTILES) for samples in series]
    # No point should stand above the maximum in the table.
    in_ms = {s: float(f"{min(s, longest_s) * 1000:.3g}") for s in {s for each in read for s in each}}
    middles_s = [window.middle_s for window in windows]
    return [
        Line(f"p{percent}", list(zip(middles_s, (in_ms[r[at]] if r else None for r in read), strict=True)))
        for at, percent in enumerate(PERCENTILES)
    ]


def _rise(windows: Sequence[Window], series: Sequence[Samples], from_s: float) -> str:
    if (rise := find_rise(windows, series, from_s)) is None:
        return ""
    before, after = (figures.latency(_two_digits(each)) for each in (rise.before_s, rise.after_s))
    return f"p95 rose from about {before} to {after} between {instant(rise.from_s)} and {instant(rise.to_s)}."


def _failing(windows: Sequence[Window], series: Sequence[Samples]) -> str:
    failed = [window for window, samples in zip(windows, series, strict=True) if samples.failures]
    if not failed:
        return ""
    count = figures.counted(sum(samples.failures for samples in series), "failure")
    return f"{count} between {instant(failed[0].start_s)} and {instant(failed[-1].end_s)}."


def _charted(run: Run, subject: Subject, place: int, series: Sequence[Samples], ruler: Ruler) -> Charted:
    (kind, name), windows = subject, run.timeline.windows
    is_timer = kind == "timer"
    times = run.totals.timers[name] if is_timer else run.totals.requests[name].latency
    pairs = list(zip(windows, series, strict=True))
    rates = [Line("ended" if is_timer else "all", [(w.middle_s, s.count / w.length_s) for w, s in pairs])]
    if failing := _failing(windows, series):
        rates.append(Line("failed", [(w.middle_s, s.failures / w.length_s) for w, s in pairs], colour=RED))
    wanted = [
        ("Time, ms" if is_timer else "Latency, ms", _lines(windows, series, times.max_s)),
        ("Count per second" if is_timer else "Requests per second", rates),
    ]
    # Early in a run only a timer's short times have ended, which would look like a rise.
    rise = _rise(windows, series, times.max_s if is_timer else 0.0)
    return Charted(
        TIMER * is_timer + name,
        f"{kind}-{place}",
        is_timer,
        place < OPEN[kind],
        draw(ruler, wanted),
        rise,
        failing,
    )


def message_charts(result: Result, ruler: Ruler) -> MessageCharts:
    run, first = result.run, blamed(result)
    try:
        by_name = run.timeline.by_name()
    except DamagedError as error:
        return MessageCharts(
            [], f"Messages have no charts, because that part of run.json is damaged: {error}."
        )
    if not by_name and any(window.requests for window in run.timeline.windows):
        return MessageCharts([], "The release that stored this run kept no charts of single messages.")
    timers = slowest_first({TIMER + name: times for name, times in run.totals.timers.items()}, first)
    ranked = {
        "message": ranked_messages(run.totals.requests, first),
        "timer": [name.removeprefix(TIMER) for name in timers],
    }
    shown, notes = [], []
    for kind, most in MAX_CHARTED.items():
        subjects = [(kind, name) for name in ranked[kind] if (kind, name) in by_name]
        shown += [_charted(run, each, place, by_name[each], ruler) for place, each in enumerate(subjects)]
        if (others := len(ranked[kind]) - len(subjects)) and sum(each == kind for each, _ in by_name) >= most:
            notes.append(
                f"Only the first {most} {kind}s that the run met have charts. "
                f"The tables also have the other {others:,}."
            )
    return MessageCharts(shown, " ".join(notes))
