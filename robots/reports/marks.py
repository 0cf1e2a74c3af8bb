"""What happened when in a run, for marking on its charts."""

from collections.abc import Iterator
from itertools import groupby

from robots.metrics import figures
from robots.metrics.run import Result, Run
from robots.render.ruler import Mark, Style

ABORT = Style("ended early", "line", "red", 0)
OUTAGE = Style("outage", "band", "red", 1)
STALL = Style("stall", "band", "red", 2)
STORM = Style("storm", "band", "purple", 3)
GROWTH = Style("growth", "strip", "red", 4)
DROPS = Style("dropped arrivals", "strip", "amber", 5)
WARMUP = Style("warm-up", "band", "grey", 6)
SILENCE = Style("no replies", "band", "amber", 7)
STAGE = Style("stage", "line", "grey", 8)


def _planned(run: Run) -> Iterator[Mark]:
    plan = run.plan
    if plan.warmup_s:
        yield Mark(WARMUP, 0, plan.warmup_s, f"Warm-up of {figures.clock(plan.warmup_s)}, not judged")
    for number, stage in enumerate(plan.stages, 1):
        if stage.at_s < run.duration_s:
            ramp = f", reached in {figures.clock(stage.ramp_s)}" * bool(stage.ramp_s)
            end_s = stage.at_s + stage.ramp_s + stage.hold_s
            yield Mark(STAGE, stage.at_s, end_s, f"Stage {number}: {stage.goal}{ramp}", f"stage {number}")


def _storms(run: Run) -> Iterator[Mark]:
    for storm in run.recoveries:
        dropped = f"Storm: {figures.counted(storm.dropped, 'player')} dropped"
        if storm.recovered_s is None:
            yield Mark(STORM, storm.at_s, run.duration_s, f"{dropped}, and not all came back")
        else:
            back = f"all back in {figures.latency(storm.recovered_s)}"
            yield Mark(STORM, storm.at_s, storm.at_s + storm.recovered_s, f"{dropped}, {back}")


def _incidents(result: Result) -> Iterator[Mark]:
    """A silence is called a stall only if the verdict does: slow replies leave silences too."""
    run = result.run
    stalls_s = {
        stall["at_s"]
        for finding in result.judgement.findings
        if finding.kind == "stall"
        for stall in finding.evidence.get("longest", ())
    }
    for incident in run.server.incidents if run.reached else ():
        start_s, end_s = max(incident.at_s, 0), run.duration_s if incident.end_s is None else incident.end_s
        length = "to the end" if incident.end_s is None else f"for {figures.clock(incident.length_s)}"
        if incident.state == "refusing":
            yield Mark(OUTAGE, start_s, end_s, f"The server {incident.how}, {length}")
        elif incident.state != "silent":
            yield Mark(OUTAGE, start_s, end_s, f"The server {incident.how}")
        elif incident.at_s in stalls_s:
            yield Mark(STALL, start_s, end_s, f"Stall: the server answered nobody {length}")
        else:
            yield Mark(SILENCE, start_s, end_s, f"No replies came {length}")


def _growth(result: Result) -> Iterator[Mark]:
    for finding in result.judgement.findings:
        if {"series", "from_s", "to_s"} <= (evidence := finding.evidence).keys():
            name = finding.kind.replace("_", " ")
            text = f"{name.capitalize()}: {evidence['series']}"
            yield Mark(GROWTH, evidence["from_s"], evidence["to_s"], text, name)


def _drops(run: Run) -> Iterator[Mark]:
    for has_drops, group in groupby(run.timeline.windows, key=lambda window: window.dropped_arrivals > 0):
        if has_drops:
            windows = list(group)
            dropped = figures.counted(sum(window.dropped_arrivals for window in windows), "arrival")
            start_s, end_s = windows[0].start_s, windows[-1].end_s
            yield Mark(
                DROPS, start_s, end_s, f"{dropped} dropped in {figures.clock(end_s - start_s)}", "drops"
            )


def marks_of(result: Result) -> list[Mark]:
    """In order of time."""
    run = result.run
    marks = [*_planned(run), *_storms(run), *_incidents(result), *_growth(result), *_drops(run)]
    if abort := run.aborted:
        text = f"Ended early: {abort.threshold} was missed since {figures.clock(abort.missed_since_s)}"
        marks.append(Mark(ABORT, abort.at_s, abort.at_s, text))
    return sorted(marks, key=lambda mark: mark.start)
