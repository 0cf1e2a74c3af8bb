"""All that is known about a run: the content of `run.json`, from which every report is made.

This is a stored format. A field may be added with a default; any other change needs a new FORMAT.
"""

from typing import Any, Literal

import msgspec

from robots.metrics.arrivals import Crowding
from robots.metrics.health import GeneratorHealth
from robots.metrics.incidents import ServerHistory
from robots.metrics.plan import PushPlan, RunPlan
from robots.metrics.robot_history import RobotHistory
from robots.metrics.slice import Slice
from robots.metrics.timeline import PLAYERS, Timeline

FORMAT = 2

Verdict = Literal["pass", "fail", "invalid"]
# An `unclear` figure moved by more than the tolerance, on too few samples to tell that from noise.
Status = Literal["same", "unclear", "worse", "better"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "invalid": 3}


class Recovery(msgspec.Struct, frozen=True):
    """How a reconnect storm went. `recovered_s` is None if some players never came back."""

    at_s: float
    dropped: int
    recovered_s: float | None
    limit_s: float | None = None
    paused_s: float = 0.0  # The generator's part in that time.


class Abort(msgspec.Struct, frozen=True):
    """Why `abort_after` ended the run."""

    at_s: float
    missed_since_s: float
    threshold: str


class Stuck(msgspec.Struct, frozen=True):
    robot: int
    type: str
    state: str
    row: str
    for_s: float
    # If it does get answers: the longest that its path has taken to end before.
    usual_s: float | None = None


class Sessions(msgspec.Struct, frozen=True):
    before: float
    after: float


class ThresholdResult(msgspec.Struct, frozen=True):
    target: str
    text: str
    # It is `unclear` if the limit lies within what the generator cannot tell.
    status: Literal["pass", "fail", "no_samples", "unclear"]
    value: float | None
    shown: str

    @property
    def label(self) -> str:
        everything = "all players" if self.is_availability else "all requests"
        return f"{everything if self.target == '*' else self.target}: {self.text}"

    @property
    def is_availability(self) -> bool:
        return self.text.lower().startswith("availability")


class Finding(msgspec.Struct, frozen=True):
    kind: str
    message: str
    evidence: dict[str, Any] = {}
    detail: str = ""


class CheckResult(msgspec.Struct, frozen=True):
    status: Literal["ok", "found", "unclear", "skipped"]
    note: str


class Change(msgspec.Struct, frozen=True):
    """One figure in two runs."""

    subject: str
    metric: str
    before: str
    after: str
    ratio: float | None
    status: Status


class Comparison(msgspec.Struct, frozen=True):
    baseline: str
    changes: list[Change]
    warnings: list[str]
    doubts: list[str]  # Why the two runs cannot be compared.
    left_out: list[str] = []  # What could not be compared, though the rest was.

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.status == "worse"]

    @property
    def verdict(self) -> Verdict:
        return "invalid" if self.doubts else "fail" if self.regressions else "pass"


class Judgement(msgspec.Struct, frozen=True):
    verdict: Verdict
    reasons: list[str]
    thresholds: list[ThresholdResult] = []
    findings: list[Finding] = []
    checks: dict[str, CheckResult] = {}
    warnings: list[str] = []
    generator_limited: bool = False
    comparison: Comparison | None = None


class Run(msgspec.Struct, kw_only=True):
    format: int = FORMAT  # That of the release that measured it, which says what its figures mean.
    plan: RunPlan
    started_at: str
    duration_s: float = 0.0
    finished: bool = False
    interrupted_by: str = ""
    totals: Slice = msgspec.field(default_factory=Slice)
    after_warmup: Slice | None = None  # None without a warm-up, or if the run ended in it.
    crowding: Crowding = msgspec.field(default_factory=Crowding)
    aborted: Abort | None = None
    histories: dict[str, RobotHistory] = {}  # Of the examples of errors.
    timeline: Timeline = msgspec.field(default_factory=Timeline)
    generators: dict[str, GeneratorHealth] = {}
    server: ServerHistory = msgspec.field(default_factory=ServerHistory)
    stuck: list[Stuck] | None = None  # None if nobody looked.
    stuck_count: int = 0
    started: int | None = None  # How many robots, if the run ended before all had.
    most_at_once: int = 0  # Known only at the end.
    sessions: Sessions | None = None
    recoveries: list[Recovery] = []
    invalid: list[str] = []
    warnings: list[str] = []
    extras: dict[str, Any] = {}  # More keys for summary.json.
    judgement: Judgement | None = None

    @property
    def complete(self) -> bool:
        return self.finished and not self.interrupted_by

    @property
    def players(self) -> int:
        """The most that played at once."""
        if self.plan.arrivals:
            return self.most_at_once or round(self.timeline.peak(PLAYERS) or 0)
        return self.plan.users if self.started is None else self.started

    @property
    def reached(self) -> bool:
        return self.server.was_reached or self.totals.made_contact()

    @property
    def awake_s(self) -> float:
        """Its length without the generator's pauses."""
        paused_s = max((health.paused_s for health in self.generators.values()), default=0.0)
        return max(self.duration_s - paused_s, self.duration_s / 100)

    @property
    def measured_pushes(self) -> dict[str, PushPlan]:
        """In order of their names, with those that never came."""
        shown = {
            name: PushPlan(None, bool(feel.numbered), bool(feel.delay.count or feel.untimed))
            for name, feel in self.totals.feel.items()
        }
        return dict(sorted((shown | self.plan.pushes).items()))

    @property
    def has_traffic(self) -> bool:
        """Earlier releases counted no bytes."""
        return bool(self.totals.traffic.sent.total or self.totals.traffic.received.total)

    def judged(self) -> "Run":
        """With the totals and the length that thresholds go by, which leave the warm-up out."""
        if not self.plan.warmup_s:
            return self
        length_s = max(self.duration_s - self.plan.warmup_s, 0.0)
        return msgspec.structs.replace(self, totals=self.after_warmup or Slice(), duration_s=length_s)

    def per_second(self, count: float) -> float:
        return count / self.duration_s if self.duration_s else 0.0


class Result(msgspec.Struct, frozen=True):
    """A run with its verdict."""

    run: Run
    judgement: Judgement

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def reasons(self) -> list[str]:
        return self.judgement.reasons
