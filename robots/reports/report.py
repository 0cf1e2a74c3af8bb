"""`report.html`: a run's result for people, in one file that needs no network and runs no script."""

from pathlib import Path

from robots.metrics import figures, push_figures
from robots.metrics.outline import END
from robots.metrics.run import Result, Run
from robots.render.page import render_page
from robots.reports import charts, failures, tables
from robots.reports.coverage import never_reached, outline_graph, state_mix

TEMPLATES = Path(__file__).parent / "templates"
MAX_ERRORS_SHOWN = 50
# Beyond this a drawing is unreadable and slow to lay out; the list of rows never reached remains.
MAX_ROWS_DRAWN = 1000
MAX_MISSES_LISTED = 200


def _tiles(run: Run) -> list[tuple[str, str]]:
    pooled = run.totals.pooled()
    return [
        (f"{run.plan.users:,}", "players"),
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
    return render_page(
        TEMPLATES / "report.html",
        result=result,
        run=run,
        folder=folder,
        failures=failures,
        tables=tables,
        figures=figures,
        tiles=_tiles(run),
        load_charts=charts.load_charts(run),
        push_charts=charts.push_charts(run),
        server_charts=charts.server_charts(result),
        generator_charts=charts.generator_charts(run),
        errors=totals.commonest_errors()[:MAX_ERRORS_SHOWN],
        mixes={robot.name: state_mix(robot, totals) for robot in outline.robots},
        graph=outline_graph(outline, totals, robot_types=False).svg() if drawn else None,
        missed_rows=len(missed_rows),
        missed_branches=len(missed_branches),
        misses=tables.Table("Never reached", ("where", "what"), misses[:MAX_MISSES_LISTED], text_columns=2),
    )
