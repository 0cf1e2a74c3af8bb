"""`abort_after`: whether a threshold has been missed for so long that the rest of the run is of no use.

It must be missed by the whole run so far at every second of that time. It must also be missed by the second
half of that time alone: one hiccup spoils a young run's figures for long, and the full run might still pass.
"""

from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from robots.metrics.plan import Threshold
from robots.metrics.run import Abort, Run, ThresholdResult
from robots.metrics.slice import Slice
from robots.verdict.arrivals import FINDING
from robots.verdict.evaluation import evaluate
from robots.verdict.judge import judge
from robots.verdict.thresholds import grows_with_time, never_recovers

# The recent measurements are kept in this many parts.
_PARTS = 5
_NO_ROOM = ThresholdResult("arrivals", "dropped == 0", "fail", None, "")


class AbortWatch:
    def __init__(self, after_s: float) -> None:
        self._after_s = after_s
        self._missed_since_s: dict[str, float] = {}
        # Each with its start.
        self._recent: deque[tuple[float, Slice]] = deque()
        self._seen_s = 0.0
        self._next_look_s = 0.0

    def check(self, run: Run, latest: Slice) -> Abort | None:
        """Call it at each tick after the warm-up, with what that tick measured."""
        judged, now_s = run.judged(), run.duration_s
        thresholds = [each for each in run.plan.thresholds if not grows_with_time(each)]
        missed = list(_missed(run, thresholds, judged.totals, judged.duration_s))
        self._missed_since_s = {each.label: self._missed_since_s.get(each.label, now_s) for each in missed}
        self._seen_s = max(self._seen_s, run.plan.warmup_s)
        self._keep(latest if missed else None, now_s)
        # Ticks come a few milliseconds either side of the second.
        lasting = [each for each in missed if now_s - self._missed_since_s[each.label] > self._after_s - 0.5]
        if not lasting or now_s < self._next_look_s:
            return None
        self._next_look_s = now_s + self._after_s / 2 / _PARTS
        recent = Slice()
        for _, part in self._recent:
            recent.merge(part)
        still = {each.label for each in _missed(run, thresholds, recent, now_s - self._recent[0][0])}
        final = {each.text for each in thresholds if never_recovers(each)}
        if not (lasting := [each for each in lasting if each.label in still or each.text in final]):
            return None
        # The generator's own faults may explain a miss, and a low limit the dropped arrivals.
        judgement = judge(replace(run, finished=True, aborted=Abort(now_s, now_s, "")))
        if not any(finding.kind == FINDING for finding in judgement.findings):
            lasting = [each for each in lasting if each is not _NO_ROOM]
        if lasting and judgement.verdict == "fail":
            return Abort(now_s, *min((self._missed_since_s[each.label], each.label) for each in lasting))
        self._next_look_s = now_s + self._after_s
        return None

    def _keep(self, latest: Slice | None, now_s: float) -> None:
        began_s, self._seen_s, recent = self._seen_s, now_s, self._recent
        if latest is None:
            recent.clear()
            return
        if not recent or began_s - recent[-1][0] >= self._after_s / 2 / _PARTS:
            recent.append((began_s, Slice()))
        recent[-1][1].merge(latest)
        while len(recent) > 1 and now_s - recent[1][0] >= self._after_s / 2 - 0.5:
            recent.popleft()


def _missed(run: Run, thresholds: list[Threshold], totals: Slice, for_s: float) -> Iterator[ThresholdResult]:
    results = evaluate(thresholds, totals, for_s, run.plan.restarts)
    yield from (each for each in results if each.status == "fail")
    if totals.arrivals.no_room:
        yield _NO_ROOM
