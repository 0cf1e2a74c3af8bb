"""A folder of runs, oldest first: how each went, and how the figures move from one to the next."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from urllib.parse import quote

from robots.files import InputError, write_atomic
from robots.files.disk import MEGABYTE
from robots.metrics import figures, push_figures
from robots.metrics.folder import HISTORY_PAGE, HISTORY_SHEET, REPORT_FILE, load_run
from robots.metrics.formats import counted_as_now
from robots.metrics.run import Run
from robots.render.chart import Line, line_chart
from robots.render.page import render_page
from robots.render.ruler import Ruler
from robots.render.sheet import csv_text
from robots.reports import tables
from robots.reports.charts import MAX_TICKS, Chart
from robots.reports.report import TEMPLATES
from robots.verdict.compare import compare, describe_differences, describe_regressions, final_memory
from robots.verdict.judge import result_of
from robots.verdict.readings import player_rate


@dataclass(frozen=True)
class Entry:
    """One run's headline figures. These are the columns of trend.csv."""

    run: str
    started_at: str
    scenario: str
    verdict: str
    users: int
    duration_s: float
    rps: float
    error_rate: float | None
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    server_mb: float | None
    remark: str
    # The highest of any push.
    gap_p99_ms: float | None
    loss: float | None
    delay_p95_ms: float | None
    player_sent_bytes_per_s: float | None
    player_received_bytes_per_s: float | None
    own_drops: int | None


def read_history(folders: Sequence[Path]) -> tuple[list[Entry], list[str]]:
    """The runs that can be read, and what is wrong with the others."""
    dated, unreadable = [], []
    for folder in folders:
        try:
            dated.append((load_run(folder).started_at, folder))
        except InputError as error:
            unreadable.append(str(error))
    # Loaded again in order, so that a year of nights is never in memory at once.
    entries = []
    last_valid: dict[str, Run] = {}
    for _, folder in sorted(dated):
        run = load_run(folder)
        entries.append(_entry(folder.name, run, last_valid.get(run.plan.scenario)))
        if entries[-1].verdict != "invalid":
            last_valid[run.plan.scenario] = run
    return entries, unreadable


def _entry(name: str, run: Run, previous: Run | None) -> Entry:
    result, pooled, memory = result_of(run), counted_as_now(run).pooled(), final_memory(run)
    remarks = result.reasons
    if previous and not remarks:
        remarks = describe_differences(previous, run) or describe_regressions(compare(previous, run))
    p50_ms, p95_ms, p99_ms = (figures.to_ms(pooled.latency.percentile(percent)) for percent in (50, 95, 99))
    gap_s, loss, delay_s = push_figures.highest(run.totals)
    traffic = run.totals.traffic
    sent, received = (player_rate(flow, "mean") for flow in (traffic.sent, traffic.received))
    return Entry(
        run=name,
        started_at=run.started_at,
        scenario=run.plan.scenario,
        verdict=result.verdict,
        users=run.players if run.plan.arrivals else run.plan.users,
        duration_s=round(run.duration_s, 1),
        rps=round(run.per_second(pooled.count), 2),
        error_rate=pooled.failures / pooled.count if pooled.count else None,
        p50_ms=p50_ms,
        p95_ms=p95_ms,
        p99_ms=p99_ms,
        server_mb=round(memory[1] / MEGABYTE, 1) if memory else None,
        remark=remarks[0] if remarks else "",
        gap_p99_ms=figures.to_ms(gap_s),
        loss=loss,
        delay_p95_ms=figures.to_ms(delay_s),
        player_sent_bytes_per_s=sent and round(sent, 1),
        player_received_bytes_per_s=received and round(received, 1),
        own_drops=traffic.own_drops if run.has_traffic else None,
    )


def _when(entry: Entry) -> str:
    return entry.started_at[:16].replace("T", " ")


def history_table(entries: Sequence[Entry]) -> tables.Table:
    """Of one scenario's runs."""
    headers = ("verdict", "run", "started (UTC)", "players", "per s", "failed", "p50 ms", "p95 ms", "p99 ms")
    more: dict[str, list[str]] = {
        "gap p99 ms": [figures.number(entry.gap_p99_ms) for entry in entries],
        "loss": [figures.percent(entry.loss) for entry in entries],
        "delay p95 ms": [figures.number(entry.delay_p95_ms) for entry in entries],
        "a player gets": [figures.byte_rate(entry.player_received_bytes_per_s) for entry in entries],
        "own drops": [figures.number(entry.own_drops or None) for entry in entries],
    }
    more = {header: cells for header, cells in more.items() if set(cells) != {figures.NOTHING}}
    rows = [
        (
            entry.verdict,
            entry.run,
            _when(entry),
            f"{entry.users:,}",
            figures.number(entry.rps),
            figures.percent(entry.error_rate),
            *map(figures.number, (entry.p50_ms, entry.p95_ms, entry.p99_ms, entry.server_mb)),
            *(cells[index] for cells in more.values()),
        )
        for index, entry in enumerate(entries)
    ]
    return tables.Table(
        entries[0].scenario, (*headers, "server MB", *more), rows, text_columns=3, status_column=0
    )


def by_scenario(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Only runs of one scenario can be read against each other."""
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.scenario, []).append(entry)
    return grouped


def _ruler(entries: Sequence[Entry], number: int) -> Ruler:
    one_day = entries[0].started_at[:10] == entries[-1].started_at[:10]
    labels = [_when(entry)[11:] if one_day else _when(entry)[5:10] for entry in entries]
    return Ruler(
        f"runs-{number}",
        (-0.5, len(entries) - 0.5),
        ticks={x: labels[x] for x in range(0, len(entries), 1 + len(entries) // MAX_TICKS)},
        stops={x: entry.run for x, entry in enumerate(entries)},
    )


def _charts(entries: Sequence[Entry], ruler: Ruler) -> list[Chart]:
    """An invalid run proves nothing, so it leaves a gap."""

    def line(label: str, column: str, scale: float = 1) -> Line:
        values = (None if entry.verdict == "invalid" else getattr(entry, column) for entry in entries)
        return Line(label, [(x, None if y is None else y * scale) for x, y in enumerate(values)], dots=True)

    wanted = {
        "Latency, ms": [line(name, f"{name}_ms") for name in ("p50", "p95", "p99")],
        "Requests per second": [line("", "rps")],
        "Failed requests, %": [line("", "error_rate", 100)],
        "Server memory late in the run, MB": [line("", "server_mb")],
    }
    where_measured = {
        "Pushes, ms": [line("gap p99", "gap_p99_ms"), line("delay p95", "delay_p95_ms")],
        "Lost pushes, %": [line("", "loss", 100)],
        "Traffic of a player, KB/s": [
            line(way, f"player_{way}_bytes_per_s", 1 / 1024) for way in ("received", "sent")
        ],
    }
    for title, lines in where_measured.items():
        if drawn := [each for each in lines if any(y is not None for _, y in each.points)]:
            wanted[title] = drawn
    return [(title, line_chart(lines, ruler=ruler)) for title, lines in wanted.items()]


def write_history(entries: Sequence[Entry], unreadable: Sequence[str], parent: Path) -> None:
    """Raises OSError."""
    sheet = csv_text([field.name for field in fields(Entry)], map(astuple, entries))
    rulers = [(runs, _ruler(runs, number)) for number, runs in enumerate(by_scenario(entries).values())]
    page = render_page(
        TEMPLATES / "history.html",
        latest=entries[-1],
        count=len(entries),
        unreadable=unreadable,
        scenarios=[(runs, ruler, _charts(runs, ruler), history_table(runs)) for runs, ruler in rulers],
        tables=tables,
        figures=figures,
        links={
            entry.run: f"./{quote(entry.run, errors='surrogateescape')}/{REPORT_FILE}"
            for entry in entries
            if (parent / entry.run / REPORT_FILE).is_file()
        },
    )
    write_atomic(parent / HISTORY_SHEET, sheet)
    write_atomic(parent / HISTORY_PAGE, page)
