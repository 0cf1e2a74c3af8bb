"""One error of a stored run: which robot to show, the command that plays it, and how that went."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from robots.files import InputError, Location
from robots.metrics import figures
from robots.metrics.counts import OTHER
from robots.metrics.robot_history import RobotHistory
from robots.metrics.run import Run
from robots.metrics.slice import MAX_TEXT_CHARS, ErrorGroup, Example, clip
from robots.reports import failures
from robots.system.secrets import MASK, redact

if TYPE_CHECKING:
    from robots.runs.trace_output import Failure, Step

_ROW_OF_PLACE = re.compile(r"\(row (.*)\)$")


@dataclass(frozen=True)
class StoredError:
    folder: Path
    run: Run
    number: int
    group: ErrorGroup
    # None for an error that is no one robot's.
    example: Example | None

    @classmethod
    def of(cls, folder: Path, run: Run, number: int, robot: int | None) -> StoredError:
        groups = run.totals.commonest_errors()
        if number > len(groups):
            raise InputError.at(Location("--error"), f"the run has {figures.counted(len(groups), 'error')}.")
        examples = groups[number - 1].examples
        chosen = [each for each in examples if robot is None or each.robot == str(robot)]
        if robot is not None and not chosen:
            known = ", ".join(dict.fromkeys(each.robot for each in examples)) or "none"
            raise InputError.at(Location("--robot"), f"the robots that error {number} kept are: {known}.")
        return cls(folder, run, number, groups[number - 1], chosen[0] if chosen else None)

    @property
    def history(self) -> RobotHistory | None:
        return self.run.histories.get(self.example.history) if self.example else None

    def command(self, scenario: str, host: str | None, settings: Sequence[str]) -> str:
        assert self.example is not None
        if not scenario.startswith("starter") and not os.path.exists(scenario):  # noqa: PTH110 (It never raises.)
            scenario = "SCENARIO"
        robot = None if self.example is self.group.examples[0] else self.example.robot
        return failures.replay_command(self.folder, self.number, robot, scenario, host, settings)

    def offline(self) -> Iterator[str]:
        yield failures.title(self.number, self.group)
        if self.example is None:
            yield "No robot's example of it was kept."
        else:
            yield from failures.offline_lines(self.run, self.number, self.group, self.example)
        yield from failures.other_errors(self.run, self.number)
        if self.example is not None:
            yield ""
            yield from self._how_to_replay()

    def outcome(self, steps: Sequence[Step], met: Iterable[Failure]) -> Iterator[str]:
        """Whether the replay went the same way, and whether the error came again."""
        assert self.example is not None
        yield from self._compare(steps)
        when = failures.when(self.example)
        rounds = [failure.round for failure in met if self._is_same(failure)]
        played = steps[-1].round if steps else 0
        if not rounds and played < (self.example.round or 0):
            yield (
                f"The replay ended in round {played}, and error {self.number} came {when}. "
                "So this does not show whether it would come again."
            )
        elif not rounds:
            if self.history and (exact_from := self.history.logins_from):
                yield (
                    f"Its sessions before round {exact_from} may have differed, and so may all that it "
                    "counted or kept in them."
                )
            yield f"Error {self.number} did not come again."
        elif self.example.round in rounds:
            yield f"Error {self.number} came again, {when} as in the run."
        else:
            in_run = f" In the run it came {when}." if when else ""
            yield f"Error {self.number} came again, in round {rounds[-1]}.{in_run}"

    def _how_to_replay(self) -> Iterator[str]:
        stored = self.run.plan.invocation
        if stored is None:
            yield "The run did not keep its command. To play this robot again, give its scenario and flags:"
            yield f"  {self.command('SCENARIO', None, ())}"
            return
        masked = ["--host"] if MASK in (stored.host or "") else []
        masked += [f"--set {each.partition('=')[0]}" for each in stored.settings if MASK in each]
        if masked:
            yield f"Secrets are masked. Put the real value in place of {MASK} in {', '.join(masked)}."
        command = self.command(stored.scenario, stored.host, stored.settings)
        if " SCENARIO " in command:
            yield f"The run's scenario is not at {stored.scenario}. Put its path in place of SCENARIO."
        yield "To play this robot again, with the scenario's plug-ins and against its server:"
        yield f"  {command}"

    def _compare(self, steps: Sequence[Step]) -> Iterator[str]:
        assert self.example is not None
        events = list(self.history.events(self.example.round or 0)) if self.history else []
        # The history may begin in the middle of a round.
        first = next((at for at, event in enumerate(events) if event.label.kind == "state"), len(events))
        then = [(each.round, each.label.kind, each.label.name) for each in events[first:] if each.label.name]
        if not then:
            return
        now = [step for step in steps if step.round >= then[0][0]]
        for at, (number, kind, name) in enumerate(then):
            if at >= len(now):
                yield f"In round {number} the run played {kind} {name}, and the replay did not."
                return
            if now[at] != (number, kind, name):
                instead = f"{now[at].kind} {now[at].name}"
                yield f"In round {number} the run played {kind} {name}, and the replay {instead}."
                return
        yield f"From round {then[0][0]} on, it played the same states and rows as in the run."

    def _is_same(self, failure: Failure) -> bool:
        """As the run groups errors, but the scenario may have moved and secrets may be shown."""
        assert self.example is not None
        if failure.kind != self.group.kind or _row_of(failure.where) != _row_of(self.example.row):
            return False
        text = clip(redact(failure.message), MAX_TEXT_CHARS)
        then, now = (ErrorGroup(failure.kind, "", each).key() for each in (self.example.message, text))
        return (self.group.name == OTHER or _matches(self.group.name, failure.name)) and _matches(then, now)


def _row_of(place: str) -> str:
    found = _ROW_OF_PLACE.search(place)
    return found[1] if found else ""


def _matches(masked: str, text: str) -> bool:
    first, *others = masked.split(MASK)
    if not others or not text.startswith(first):
        return text == masked
    at = len(first)
    for piece in others[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text[at:].endswith(others[-1])
