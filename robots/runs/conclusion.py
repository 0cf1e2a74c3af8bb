"""The end of a run: its verdict, and the files that tell of it."""

from msgspec.structs import replace

from robots.metrics.folder import save_run
from robots.metrics.journal import Journal, cannot_write
from robots.metrics.run import Result, Run
from robots.verdict.compare import TOLERANCE
from robots.verdict.judge import judge


def conclude(
    journal: Journal, duration_s: float, baseline: Run | None = None, tolerance: float = TOLERANCE
) -> Result:
    """Judge the run and write its reports. If they cannot be written, the result says so."""
    run, folder = journal.run, journal.folder
    run.duration_s, run.finished = duration_s, True
    journal.mask_again()
    run.judgement = judge(run, baseline, tolerance)
    if folder is None:
        return Result(run, run.judgement)
    # Imported here, so that a load worker never pays for templates and charts.
    from robots.reports.outputs import write_outputs

    try:
        save_run(folder, run)
        write_outputs(Result(run, run.judgement), folder)
    except OSError as error:
        advice = "Make room, then run `sparring report` on that folder to recover what was saved."
        journal.invalid(f"{folder}: {cannot_write(error)} {advice}")
        run.judgement = judge(replace(run, judgement=None), baseline, tolerance)
    return Result(run, run.judgement)
