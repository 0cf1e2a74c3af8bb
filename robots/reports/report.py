"""`report.html`: a run's result for people, in one file that needs no network and reads without scripts."""

from dataclasses import replace
from pathlib import Path

from robots.metrics import figures, push_figures
from robots.metrics.outline import END
from robots.metrics.run import Result, Run
from robots.render.page import render_page
from robots.reports import charts, failures, gates, tables
from robots.reports.coverage import never_reached, outline_graph, state_mix
from robots.reports.marks import marks_of
from robots.reports.message_charts import message_charts
from robots.reports.ranking import ranked_reasons
from robots.verdict.arrivals import dropped_arrivals

TEMPLATES = Path(__file__).parent / "templates"
MAX_ERRORS_SHOWN = 50
# Beyond this a drawing is unreadable and slow to lay out; the list of rows never reached remains.
MAX_ROWS_DRAWN = 1000
MAX_MISSES_LISTED = 200
_DROP_CAUSES = {
    "server": "The server slowed, so players stayed longer",
    "limit": "The scenario had no room for more players",
    "generator": "The load generator was late",
    "warmup": "In the warm-up, which is not judged",
}


def _player_tiles(run: Run) -> list[tuple[str, str]]:
    if run.plan.arrivals is None:
        return [(f"{run.players:,}", "players")]
    counts = run.totals.arrivals
    return [
        (f"{counts.started:,}", "arrivals started"),
        (f"{counts.dropped:,}", "arrivals dropped"),
        (f"{run.players:,}", f"peak players, of {run.plan.arrivals.room:,} allowed"),
    ]


def _drops(run: Run) -> tables.Table:
    counts = dropped_arrivals(run).counts
    rows = [(_DROP_CAUSES.get(cause, cause), f"{count:,}") for cause, count in counts.items() if count]
    return tables.Table("Dropped arrivals", ("why arrivals were dropped", "count"), rows)


def _tiles(run: Run) -> list[tuple[str, str]]:
    pooled = run.totals.pooled()
    return [
        *_player_tiles(run),
        (figures.percent_short_of_all(run.totals.players.availability), "availability"),
        (f"{pooled.count:,}", "requests"),
        (figures.number(run.per_second(pooled.count)), "per second"),
        (figures.percent(pooled.failures / pooled.count) if pooled.count else figures.NOTHING, "failed"),
        *((figures.latency(pooled.latency.percentile(percent)), f"p{percent}") for percent in (50, 95, 99)),
        *((shown, figure) for figure, shown in push_figures.worst(run.totals).items()),
    ]


def report_html(result: Result, folder: Path) -> str:
    run = result.run
    outline, totals = run.plan.outline, run.totals
    missed_rows, missed_branches = never_reached(outline, totals)
    misses = [(row.where, f"row {row.id} never ran") for row in missed_rows]
    misses += [
        (row.where, f"row {row.id} never {'ended its path' if target == END else f'went to {target}'}")
        for row, target in missed_branches
    ]
    drawn = (outline.robots or outline.rows) and len(outline.rows) <= MAX_ROWS_DRAWN
    marks = marks_of(result)
    ruler = charts.time_ruler(run, marks)
    by_message = message_charts(result, ruler)
    growth_charts, server_charts = charts.server_charts(result, ruler)
    links = {each.name: f"#{each.anchor}" for each in by_message.shown}
    links |= {each.label: links[each.target] for each in result.judgement.thresholds if each.target in links}
    thresholds = tables.thresholds(result)
    events = [(figures.clock(mark.start), mark.text) for mark in marks]
    return render_page(
        TEMPLATES / "report.html",
        result=result,
        run=run,
        folder=folder,
        failures=failures,
        tables=tables,
        figures=figures,
        tiles=_tiles(run),
        reasons=ranked_reasons(result),
        ruler=ruler,
        links=links,
        events=tables.Table(
            "Marks on the charts", ("from", "what"), events, text_columns=2, figure_columns=(0,)
        ),
        missed=replace(thresholds, title="Missed", rows=[row for row in thresholds.rows if row[0] != "held"]),
        held=replace(
            thresholds,
            title="Thresholds that held",
            rows=[row for row in thresholds.rows if row[0] == "held"],
        ),
        by_message=by_message,
        drops=_drops(run),
        gates=gates.table(run),
        arrival_charts=charts.arrival_charts(run, ruler),
        load_charts=charts.load_charts(run, ruler),
        push_charts=charts.push_charts(run, ruler),
        growth_charts=growth_charts,
        server_charts=server_charts,
        generator_charts=charts.generator_charts(run, ruler),
        errors=totals.commonest_errors()[:MAX_ERRORS_SHOWN],
        mixes={robot.name: state_mix(robot, totals) for robot in outline.robots},
        graph=outline_graph(outline, totals, robot_types=False).svg() if drawn else None,
        missed_rows=len(missed_rows),
        missed_branches=len(missed_branches),
        misses=tables.Table("Never reached", ("where", "what"), misses[:MAX_MISSES_LISTED], text_columns=2),
    )
