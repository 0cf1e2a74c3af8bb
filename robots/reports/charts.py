"""The charts of a run over time."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markupsafe import Markup

from robots.files.disk import MEGABYTE
from robots.metrics import figures, push_figures, timeline
from robots.metrics.arrivals import ArrivalPlan
from robots.metrics.run import Result, Run
from robots.render.chart import Line, line_chart
from robots.render.ruler import Mark, Ruler

MAX_TICKS = 8
# Each chart takes time to draw and a screenful to show.
MAX_GAUGE_CHARTS = 12
MAX_PUSHES_CHARTED = 6
_TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_DAY_S = 86_400
RED, GREY = 4, 7  # The colours of what went wrong, and of what was planned.

# A title and its drawing.
Chart = tuple[str, Markup]


def _ticks(end_s: float) -> list[float]:
    days = _DAY_S * (1 + int(end_s / _DAY_S / MAX_TICKS))
    step = next((step for step in _TICK_STEPS_S if end_s / step <= MAX_TICKS), days)
    return list(range(0, int(end_s) + 1, step))


def instant(at_s: float) -> str:
    """With its seconds, which tell neighbouring windows apart."""
    minutes, seconds = divmod(round(at_s), 60)
    return figures.clock(at_s) if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m{seconds:02}s"


def time_ruler(run: Run, marks: Sequence[Mark]) -> Ruler:
    windows = run.timeline.windows
    end_s = windows[-1].end_s if windows else 1.0
    return Ruler(
        "time",
        (0, end_s),
        ticks={at_s: figures.clock(at_s) for at_s in _ticks(end_s)},
        stops={w.middle_s: f"{instant(w.start_s)} to {instant(w.end_s)}" for w in windows},
        marks=marks,
    )


def draw(ruler: Ruler, wanted: Sequence[tuple[str, Sequence[Line]]]) -> list[Chart]:
    """Draw those that have data, all on the same time axis."""
    return [
        (title, line_chart(lines, ruler=ruler))
        for title, lines in wanted
        if any(y is not None for line in lines for _, y in line.points)
    ]


def _level(run: Run, name: str, label: str, scale: float = 1, dashed: bool = False) -> Line:
    means = [(at_s, value * scale) for at_s, value in run.timeline.means(name) if math.isfinite(value)]
    return Line(label, means, dashed=dashed)


def _due_by(plan: ArrivalPlan, at_s: float) -> float:
    """Not in whole players, which would make a low rate look uneven."""
    starts_s = accumulate((span.length_s for span in plan.spans), initial=0.0)
    return sum(
        span.due_by(min(at_s - start_s, span.length_s))
        for span, start_s in zip(plan.spans, starts_s, strict=False)
        if at_s > start_s
    )


def arrival_charts(run: Run, ruler: Ruler) -> list[Chart]:
    if (plan := run.plan.arrivals) is None:
        return []
    windows = run.timeline.windows
    planned = [
        (w.middle_s, (_due_by(plan, w.end_s) - _due_by(plan, w.start_s)) / w.length_s) for w in windows
    ]
    rates = [
        Line("started", [(w.middle_s, w.arrivals / w.length_s) for w in windows]),
        Line("dropped", [(w.middle_s, w.dropped_arrivals / w.length_s) for w in windows], colour=RED),
        Line("planned", planned, dashed=True, colour=GREY),
    ]
    return draw(ruler, [("Arrivals per second", rates)])


def load_charts(run: Run, ruler: Ruler) -> list[Chart]:
    windows = run.timeline.windows
    latencies = [
        Line(f"p{percent}", [(w.middle_s, figures.to_ms(w.latency.percentile(percent))) for w in windows])
        for percent in (50, 95, 99)
    ]
    players = [_level(run, timeline.ONLINE, "online"), _level(run, timeline.PLAYERS, "started", dashed=True)]
    failures = [(w.middle_s, w.failures / w.length_s) for w in windows]
    availability = [
        (w.middle_s, 100 * max(1 - w.blocked_s / w.played_s, 0) if w.played_s else None) for w in windows
    ]
    return draw(
        ruler,
        [
            ("Latency of all requests, ms", latencies),
            ("Failures per second", [Line("", failures, colour=RED)]),
            ("Players", players),
            ("Availability, %", [Line("", availability)]),
            ("Requests per second", [Line("", [(w.middle_s, w.requests / w.length_s) for w in windows])]),
            *(_traffic(run) if run.has_traffic else ()),
        ],
    )


def _traffic(run: Run) -> Iterator[tuple[str, list[Line]]]:
    windows = run.timeline.traffic_windows
    sizes = {"received": [w.received_bytes for w in windows], "sent": [w.sent_bytes for w in windows]}
    for whose, spans_s in (
        ("all players", [w.length_s for w in windows]),
        ("a player", [w.played_s for w in windows]),
    ):
        lines = [
            Line(
                direction,
                [
                    (w.middle_s, size / 1024 / s if s else None)
                    for w, size, s in zip(windows, each, spans_s, strict=True)
                ],
            )
            for direction, each in sizes.items()
        ]
        yield f"Traffic of {whose}, KB/s", lines


def push_charts(run: Run, ruler: Ruler) -> list[Chart]:
    windows, wanted = run.timeline.windows, []
    for name, plan in list(run.measured_pushes.items())[:MAX_PUSHES_CHARTED]:
        gaps = _push_times(run, name, "gap")
        if plan.every_s and any(y is not None for _, y in gaps[0].points):
            ends = [(at_s, plan.every_s * 1000) for at_s in (0, windows[-1].end_s)]
            gaps.append(Line("declared rhythm", ends, dashed=True, colour=GREY, is_guide=True))
        counts = [(w.middle_s, *push_figures.lost_of(w, name)) for w in windows]
        loss = [
            (at_s, 100 * max(lost, 0) / expected if expected > 0 else None) for at_s, lost, expected in counts
        ]
        wanted += [
            (f"Gaps of {name}, ms", gaps),
            (f"Loss of {name}, %", [Line("", loss)]),
            (f"Delay of {name}, ms", _push_times(run, name, "delay")),
        ]
    return draw(ruler, wanted)


def _push_times(run: Run, name: str, series: str) -> list[Line]:
    windows, longest = run.timeline.windows, push_figures.level(f"{series}.max", name)
    points = {
        f"p{percent}": push_figures.percentiles(windows, name, series, percent)
        for percent in push_figures.PERCENTILES
    }
    points["max"] = [(w.middle_s, w.levels[longest].high if longest in w.levels else None) for w in windows]
    return [
        Line(label, [(at_s, figures.to_ms(seconds)) for at_s, seconds in each])
        for label, each in points.items()
    ]


def _with_fit(result: Result, name: str, scale: float = 1) -> list[Line]:
    """A server's level, and over it the growth that a soak found there."""
    lines = [_level(result.run, name, "", scale)]
    for finding in result.judgement.findings:
        if finding.evidence.get("level") == name:
            fit = finding.evidence
            middle_s, middle = (fit["from_s"] + fit["to_s"]) / 2, (fit["first"] + fit["last"]) / 2
            ends = [
                (s, (middle + fit["slope"] * (s - middle_s) / 3600) * scale)
                for s in (fit["from_s"], fit["to_s"])
            ]
            lines.append(Line("growth found", ends, dashed=True, colour=RED, is_guide=True))
    return lines


def server_charts(result: Result, ruler: Ruler) -> tuple[list[Chart], list[Chart]]:
    """Those in which a soak found growth, and the others."""
    run = result.run
    grown = {finding.evidence.get("level") for finding in result.judgement.findings}
    gauges = sorted(run.timeline.names(timeline.GAUGE), key=lambda name: timeline.GAUGE + name not in grown)
    wanted = [
        ("Memory, MB", _with_fit(result, timeline.SERVER_RSS, 1 / MEGABYTE)),
        ("JVM memory after collections, MB", _with_fit(result, timeline.SERVER_LIVE, 1 / MEGABYTE)),
        ("CPU, % of a core", [_level(run, timeline.SERVER_CPU, "", 100)]),
        ("Descriptors", _with_fit(result, timeline.SERVER_DESCRIPTORS)),
        ("Threads", [_level(run, timeline.SERVER_THREADS, "")]),
        *((name, _with_fit(result, timeline.GAUGE + name)) for name in gauges[:MAX_GAUGE_CHARTS]),
    ]
    found = [(f"Server: {title}", lines) for title, lines in wanted if len(lines) > 1]
    return draw(ruler, found), draw(ruler, [(title, lines) for title, lines in wanted if len(lines) == 1])


def generator_charts(run: Run, ruler: Ruler) -> list[Chart]:
    drops = [
        (w.middle_s, w.own_drops / w.length_s) for w in run.timeline.windows if run.totals.traffic.own_drops
    ]

    def worst(name: str, scale: float) -> list[Line]:
        return [Line("highest", [(at_s, level.high * scale) for at_s, level in run.timeline.levels(name)])]

    return draw(
        ruler,
        [
            ("CPU, % of a core", worst(timeline.GENERATOR_CPU, 100)),
            ("Loop lag, ms", worst(timeline.GENERATOR_LAG, 1000)),
            ("Memory, MB", [_level(run, timeline.GENERATOR_RSS, "all processes", 1 / MEGABYTE)]),
            ("Datagrams that its own socket buffers dropped, per second", [Line("", drops)]),
        ],
    )
