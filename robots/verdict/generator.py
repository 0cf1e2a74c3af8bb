"""What the load generator's own health means for a run, in words."""

from collections.abc import Iterator

from robots.metrics import figures
from robots.metrics.health import STARVED_SHARE
from robots.metrics.run import Run, ThresholdResult
from robots.verdict.allowance import Allowance

# A pause this long shows in the slowest latencies, so a reader should know whose it was.
NOTABLE_LAG_S = 0.25
# A reply is read late about as often as a beat is. This many times as often leaves a margin.
_UNSEEN_RATIO = 2


def allowance(run: Run) -> Allowance:
    """For its pauses."""
    if not run.duration_s:
        return Allowance()
    late_s = max((health.late_s for health in run.generators.values()), default=0.0)
    return Allowance(1 - run.awake_s / run.duration_s, min(_UNSEEN_RATIO * late_s / run.duration_s, 0.9))


def paused_miss(run: Run, sentence: str) -> str:
    worst = max(run.generators.values(), key=lambda health: health.paused_s, default=None)
    how = ""
    if worst and not worst.paused_s:
        how = " It had no long pause, but its timers were often a little late."
    elif worst:
        how = f" It paused for {figures.latency(worst.paused_s)} in all"
        how += f", mostly in the plug-in {worst.holder}." if worst.holder else "."
        if not worst.holder and worst.cpu_share < STARVED_SHARE:
            how += " It was stopped, or starved of CPU by other programs."
    return f"{sentence} That may be only because the load generator paused, so it proves nothing.{how}"


def overloads(run: Run) -> Iterator[str]:
    overloaded = [health for health in run.generators.values() if health.overloaded]
    if not overloaded:
        return
    worst = max(overloaded, key=lambda health: health.overloaded_s)
    which = f" in {len(overloaded)} of {len(run.generators)} processes" if len(run.generators) > 1 else ""
    what, advice = "overloaded", "Use fewer players, longer pauses or more --processes."
    if worst.starved:
        what, advice = (
            "starved of CPU",
            "Other programs, or a CPU limit, kept it from running. Give it a core of its own.",
        )
    elif worst.holder:
        advice = (
            f"Most of that time went on the plug-in {worst.holder}. Make it cheaper, or use more --processes."
        )
    elif worst.searching_s > worst.overloaded_s / 2:
        advice = "Robots stood waiting for their routes. Give `walk` a `within`, or use more --processes."
    yield (
        f"The load generator was {what}{which} for {worst.describe_overload()}, so the latencies are not "
        f"the server's. {advice}"
    )


def warnings(run: Run, thresholds: list[ThresholdResult]) -> Iterator[str]:
    """Trouble too brief to void the run, which a reader of its latencies should still know of."""
    healths = run.generators.values()
    if not healths or any(health.overloaded for health in healths):
        return
    worst = max(healths, key=lambda health: health.overloaded_s)
    lag_s = max(health.lag_max_s for health in healths)
    if worst.overloaded_s >= NOTABLE_LAG_S and any(result.status == "fail" for result in thresholds):
        yield f"The load generator fell behind for {worst.describe_overload()}, which latencies include."
    elif lag_s >= NOTABLE_LAG_S:
        holder = next((f" in the plug-in {health.holder}" for health in healths if health.holder), "")
        pause = f"up to {figures.latency(lag_s)}{holder}"
        yield f"The load generator paused for {pause}, which latencies may include."
