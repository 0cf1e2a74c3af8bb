"""Settles the delays that no single load process can: one robot sends, and a robot in another process reads.

Reports come in any order. Nothing is settled until every process has reported up to its time.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter, itemgetter

from robots.behaviour.definitions import KeyRule, PushMeasure
from robots.client.errors import ScriptError
from robots.cluster.sent_keys import SentKeys, Untimed
from robots.files import quote
from robots.metrics.feel import DELAY, PUSH
from robots.metrics.recorder import Recorder
from robots.metrics.timings import KeySend, KeySight, PushTimings, Timings

# A server may round a stamp to whole milliseconds.
_ROUNDING_S = 0.001
# With more of its stamps unusable, the rest cannot be trusted either.
MAX_UNUSABLE_SHARE = 0.01
# How long the pauses of processes are remembered.
_PAUSES_KEPT_S = 120.0
_KEYS_AT_A_TIME = 500


class _PauseLog:
    """Of one process."""

    def __init__(self) -> None:
        self.ends: list[float] = []
        # For each, when it began and the sum of all before it.
        self._earlier: list[tuple[float, float]] = []
        self._total_s = 0.0

    def add(self, pauses: list[tuple[float, float]], now: float) -> None:
        old = bisect_left(self.ends, now - _PAUSES_KEPT_S)
        del self.ends[:old], self._earlier[:old]
        for began_at, ended_at in pauses:
            self.ends.append(ended_at)
            self._earlier.append((began_at, self._total_s))
            self._total_s += ended_at - began_at

    def paused_s(self, sent_at: float, held_s: float, read_at: float) -> float:
        """The generator's part in a delay: the sender's pause, and then those of this process."""
        left_at = min(sent_at + held_s, read_at)
        if not self.ends or self.ends[-1] <= left_at:
            return left_at - sent_at
        return left_at - sent_at + self._total_at(read_at) - self._total_at(left_at)

    def _total_at(self, at: float) -> float:
        if (index := bisect_left(self.ends, at)) == len(self.ends):
            return self._total_s
        began_at, before_s = self._earlier[index]
        return before_s + max(at - began_at, 0.0)


@dataclass
class _Push:
    name: str
    rule: KeyRule | str
    keys: SentKeys | None
    # Not settled yet. Each sight comes with its time and its reader's pauses.
    sends: list[KeySend] = field(default_factory=list)
    sights: list[tuple[float, KeySight, _PauseLog]] = field(default_factory=list)
    # For the whole run.
    timed: int = 0
    unusable: int = 0
    untimed: set[Untimed] = field(default_factory=set)
    mistake: str = ""
    lack: str = ""
    has_fields: bool = False
    has_sends: bool = False


class DelayJoin:
    def __init__(
        self,
        measures: Mapping[str, PushMeasure],
        recorder: Recorder,
        let_others_run: Callable[[], object] = lambda: None,
    ) -> None:
        """What it settles goes to `recorder`. Where robots share its process, it must `let_others_run`."""
        self.recorder = recorder
        self._let_others_run = let_others_run
        self._pushes = {
            name: _Push(name, rule, SentKeys(rule.within_s) if isinstance(rule, KeyRule) else None)
            for name, measure in measures.items()
            if (rule := measure.delay)
        }
        # By process.
        self._until: dict[str, float] = {}
        self._clock_errors_s: dict[str, float] = {}
        self._pauses: defaultdict[str, _PauseLog] = defaultdict(_PauseLog)
        self._unsettled: list[tuple[str, Timings]] = []
        self._held_s: dict[int, float] = {}
        self._held_reports: deque[tuple[float, list[int]]] = deque()

    def add(self, process: str, timings: Timings | None) -> None:
        if timings is None:
            return
        self._until[process] = timings.until
        self._clock_errors_s[process] = max(self._clock_errors_s.get(process, 0.0), timings.clock_error_s)
        self._pauses[process].add(timings.pauses, timings.until)
        self._unsettled.append((process, timings))
        self._note_held(timings)
        for name, told in timings.pushes.items():
            push = self._pushes[name]
            push.timed += told.timed
            push.unusable += told.unusable
            push.mistake, push.lack = push.mistake or told.mistake, push.lack or told.lack
            push.has_fields |= told.has_fields
            push.has_sends |= bool(told.sends)

    def settle(self, playing: Collection[str]) -> None:
        """`playing` names the processes that will report again."""
        # The two worst clocks may be wrong in opposite directions.
        error_s = sum(sorted(self._clock_errors_s.values())[-2:])
        until = min((self._until.get(process, -inf) for process in playing), default=inf)
        reports, self._unsettled = self._unsettled, []
        for process, timings in reports:
            for name, told in timings.pushes.items():
                push, pauses = self._pushes[name], self._pauses[process]
                push.sends += told.sends
                push.sights += [(sight.at, sight, pauses) for sight in told.sights]
                told.sends, told.sights = [], []
                if timings.until <= until:
                    self._settle_stamps(push, told, pauses, error_s)
            if timings.until > until:
                self._unsettled.append((process, timings))
        for push in self._pushes.values():
            if push.keys is not None:
                self._settle_keys(push, push.keys, until - error_s, error_s)
            if push.timed:
                self.recorder.feel(push.name).counts.clock_error_s = error_s

    def finish(self) -> None:
        """Settle the rest, and say why if a delay could not be measured."""
        self.settle(())
        for push in self._pushes.values():
            if mistake := _find_mistake(push):
                self.recorder.invalid(mistake)
            if (reason := mistake or _why_untimed(push)) and not push.unusable:
                self.recorder.failure(ScriptError.kind, PUSH + push.name, reason, request=False)

    def _note_held(self, timings: Timings) -> None:
        self._held_s |= timings.held_s
        self._held_reports.append((timings.until, list(timings.held_s)))
        while self._held_reports[0][0] < timings.until - _PAUSES_KEPT_S:
            for stamp in self._held_reports.popleft()[1]:
                self._held_s.pop(stamp, None)

    def _settle_stamps(self, push: _Push, told: PushTimings, pauses: _PauseLog, error_s: float) -> None:
        held, last_pause_end = self._held_s, pauses.ends[-1] * 1e6 if pauses.ends else 0
        for count, (stamp, delay_s) in enumerate(
            [each for each in told.doubted if each[0] < last_pause_end or each[0] in held], 1
        ):
            if paused_s := pauses.paused_s(stamp / 1e6, held.get(stamp, 0.0), stamp / 1e6 + delay_s):
                self.recorder.paused(DELAY + push.name, delay_s, paused_s)
            if not count % _KEYS_AT_A_TIME:
                self._let_others_run()
        samples = self.recorder.feel(push.name)
        for early_s in told.early_s:
            if early_s <= error_s + _ROUNDING_S:
                samples.delays.append(0.0)
                push.timed += 1
                continue
            samples.counts.untimed += 1
            if not push.unusable:
                push.mistake = _cannot_measure(push) + (
                    "it came before the time in its stamp. "
                    "If the server makes the stamps, its clock is ahead of the master's."
                )
                self.recorder.failure(ScriptError.kind, PUSH + push.name, push.mistake, request=False)
            push.unusable += 1

    def _settle_keys(self, push: _Push, keys: SentKeys, until: float, error_s: float) -> None:
        samples, sends, sights = self.recorder.feel(push.name), push.sends, push.sights
        sends.sort(key=attrgetter("at"))
        sights.sort(key=itemgetter(0))
        added, due = 0, bisect_right(sights, until, key=itemgetter(0))

        def add_sends(up_to: float) -> None:
            nonlocal added
            while added < len(sends) and sends[added].at <= up_to + error_s:
                keys.add(sends[added])
                added += 1
                if not added % _KEYS_AT_A_TIME:
                    self._let_others_run()

        for count, (at, sight, pauses) in enumerate(sights[:due], 1):
            add_sends(at)
            send = keys.find(sight, error_s)
            if isinstance(send, Untimed):
                push.untimed.add(send)
                samples.counts.untimed += send is not Untimed.OLD
            else:
                push.timed += 1
                samples.delays.append(delay_s := max(at - send.at, 0.0))
                if (paused_s := pauses.paused_s(send.at, send.held_s, at)) > 0:
                    self.recorder.paused(DELAY + push.name, delay_s, paused_s)
            if not count % _KEYS_AT_A_TIME:
                self._let_others_run()
        add_sends(until)
        del sends[:added], sights[:due]


def _cannot_measure(push: _Push) -> str:
    return f"The delay of {quote(push.name)} cannot be measured: "


def _find_mistake(push: _Push) -> str:
    if push.mistake and (not push.timed or push.unusable > MAX_UNUSABLE_SHARE * (push.timed + push.unusable)):
        return push.mistake
    if push.timed:
        return ""
    if push.lack and not push.has_fields:
        return f"{_cannot_measure(push)}it never had the field {push.lack}"
    if isinstance(push.rule, KeyRule) and push.has_sends and push.untimed == {Untimed.NEVER_SENT}:
        return (
            f"{_cannot_measure(push)}no key in it was ever sent in {quote(push.rule.source)}. "
            "Choose fields that the server passes on unchanged."
        )
    return ""


def _why_untimed(push: _Push) -> str:
    """For what may be the server's doing."""
    if push.timed or not push.has_fields:
        return ""
    if isinstance(push.rule, str):
        return (
            f"{_cannot_measure(push)}{quote(push.rule)} never held a new stamp, but only 0 or old ones. "
            "Does a message send `$run.stamp`?"
        )
    if not push.has_sends:
        return f"{_cannot_measure(push)}no robot sent {quote(push.rule.source)}."
    if Untimed.AMBIGUOUS in push.untimed:
        return (
            f"{_cannot_measure(push)}each key was sent again within {push.rule.within_s:g} s. "
            "Add a field that tells the messages apart."
        )
    return f"{_cannot_measure(push)}it never held a key that was sent while its reader was connected."
