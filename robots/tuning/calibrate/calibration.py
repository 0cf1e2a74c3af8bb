"""A tune from start to end: a pilot, close games, one fit, and a check on fresh battles."""

import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from robots.files import InputError, Location
from robots.tuning.calibrate.games import NamedGame, Play
from robots.tuning.calibrate.journal import TABLE_FILES, BattleLog, default_folder
from robots.tuning.calibrate.obstacles import CLEAR_Z, check_effect, check_played, effect_z, is_hopeless
from robots.tuning.calibrate.outputs import write_outputs
from robots.tuning.calibrate.referee import Referee, open_referee
from robots.tuning.calibrate.rounds import Dealer, Known, Pairing, check_round, close_round, pilot_round
from robots.tuning.calibrate.tabulating import Draft, conclude, confirm, draft
from robots.tuning.calibrate.tuned import Diagnosis, Tuned
from robots.tuning.calibrate.wins import Wins
from robots.tuning.plan import MIN_BATTLES, Plan

DEFAULT_TIMEOUT_S = 30.0
# A smaller pilot could miss a real effect, so it is not allowed to end the tune.
DECISIVE_PILOT = 300

Progress = Callable[[str, int], object]
Folder = str | PathLike[str]


def tune(
    game: str | Play | Sequence[str] = "lane",
    plan: Plan = Plan(),  # noqa: B008 (frozen)
    *,
    out: Folder | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    force_resume: bool = False,
    progress: Progress = lambda stage, done: None,
) -> Tuned:
    """Find each level's value. With `out`, use that folder's battles and write the table and report there.

    `game` is a name as on the command line, a command as a list of words, or a function. Names and
    commands run in `workers` processes; a function runs in this one unless there is an `executor`.
    `progress` hears the stage and the number of battles done. Raises InputError or GameFailure.
    """
    game = NamedGame(game) if isinstance(game, str) else game
    if isinstance(game, NamedGame):
        game.check_signature(with_context=bool(plan.contexts))
    journal = BattleLog(None if out is None else Path(out))
    journal.adopt(_about(game), plan, plays=True, force=force_resume)
    if journal.everything and plan.battles - len(journal.played) < MIN_BATTLES:
        _refuse_unplayed(journal)
    with open_referee(game, executor, workers, timeout_s) as referee:
        if not force_resume:
            journal.confirm(referee.results)
        levels = _Search(journal, referee, progress).run()
    return _finish(journal, levels, ended=True)


def refit(folder: Folder, *, out: Folder | None = None, **changes: Any) -> Tuned:
    """A new table from a finished or stopped tune, with `changes` to its plan. No battle is played."""
    journal = BattleLog.of_tune(Path(folder))
    about, plan = journal.settings.about, journal.settings.plan.changed(**changes)
    journal.adopt(about, plan, plays=False)
    if len(journal.played) < MIN_BATTLES:
        message = (
            f"has {len(journal.played)} battles that suit these settings, and a fit needs {MIN_BATTLES}."
        )
        raise InputError.at(Location(Path(folder)), message)
    _refuse_unplayed(journal)
    if out is not None:
        journal = journal.copy_to(Path(out))
        journal.adopt(about, plan, plays=False)
    return _finish(journal, _draft(journal), ended=journal.settings.ended)


def folder_for(game: str | Sequence[str], plan: Plan) -> Path:
    """Where the command line keeps this tune when it is given no folder."""
    return default_folder(_about(NamedGame(game) if isinstance(game, str) else game), plan)


def _about(game: Play | Sequence[str]) -> dict[str, Any]:
    if isinstance(game, NamedGame):
        return {"game": game.name, "content_hash": game.content_hash(), "source_hash": game.source_hash()}
    return {
        "game": getattr(game, "__qualname__", type(game).__name__) if callable(game) else shlex.join(game)
    }


def _refuse_unplayed(journal: BattleLog) -> None:
    if unplayed := check_played(journal.played, journal.settings.plan):
        raise InputError.at(Location(journal.folder or ""), unplayed.message)


def _draft(journal: BattleLog) -> Draft | Diagnosis:
    return draft(journal.played[: journal.settings.schedule.check_start], journal.settings.plan)


def _finish(journal: BattleLog, levels: Draft | Diagnosis, ended: bool) -> Tuned:
    settings, played = journal.settings, journal.played
    tuned = Tuned(
        game=settings.about["game"],
        content_hash=settings.about.get("content_hash"),
        plan=settings.plan,
        battles=len(played),
        draws=sum(result == "draw" for _, result in played),
        folder=journal.folder,
        findings=(levels,) if isinstance(levels, Diagnosis) else (),
    )
    if isinstance(levels, Draft):
        confirmed = confirm(levels, played, settings.schedule.check_start, settings.plan)
        tuned, levels = conclude(tuned, confirmed), confirmed.levels
    if journal.folder is None:
        return tuned
    if not tuned.levels and not journal.has_grown and (journal.folder / TABLE_FILES[0]).exists():
        # Settings that were only tried must not cost the table that is there.
        return replace(tuned, folder=None)
    shown = (levels.tally, levels.fit) if isinstance(levels, Draft) else (Wins.of(played, tuned.plan), None)
    write_outputs(journal.folder, tuned, *shown)
    journal.save(ended)
    return tuned


class _Search:
    """Plays what the journal lacks. Whatever battles it holds stand for the first ones of the schedule."""

    def __init__(self, journal: BattleLog, referee: Referee, progress: Progress) -> None:
        self._journal, self._referee, self._progress = journal, referee, progress
        self._plan, self._schedule = journal.settings.plan, journal.settings.schedule
        self._dealer = Dealer(self._plan, (battle.seed for battle, _ in journal.everything))

    def run(self) -> Draft | Diagnosis:
        plan, schedule, played = self._plan, self._schedule, self._journal.played
        if played:
            self._progress("resuming", len(played))
        for numbers in filter(self._is_open, schedule.pilot):
            known = Known.from_battles(played[: numbers.start], plan)
            if effect_z(known.tally) < -CLEAR_Z:
                return _draft(self._journal)
            self._play("pilot", numbers, pilot_round(plan, numbers, known))
        pilot: Known | None = None
        for numbers in filter(self._is_open, schedule.close):
            known = Known.from_battles(played[: numbers.start], plan)
            gives_up = len(played) == schedule.close[0].start and _is_lost_cause(known, plan, len(played))
            if gives_up and isinstance(obstacle := _draft(self._journal), Diagnosis):
                return obstacle
            if known.curve is None:
                self._play("pilot", numbers, pilot_round(plan, numbers, known))
                continue
            pilot = pilot or Known.from_battles(played[: schedule.close[0].start], plan)
            self._play("close games", numbers, close_round(plan, numbers, known, pilot.curve or known.curve))
        levels, numbers = _draft(self._journal), range(schedule.check_start, plan.battles)
        if isinstance(levels, Draft) and self._is_open(numbers):
            self._play("check", numbers, check_round(plan, len(numbers), levels.fit.best, levels.positions))
        return levels

    def _is_open(self, numbers: range) -> bool:
        return len(self._journal.played) < min(numbers.stop, self._plan.battles)

    def _play(self, stage: str, numbers: range, pairings: list[Pairing]) -> None:
        played = self._journal.played
        missing = pairings[len(played) - numbers.start : self._plan.battles - numbers.start]
        for battle, result in self._referee.results([self._dealer.battle(*pairing) for pairing in missing]):
            self._journal.add(battle, result)
            self._progress(stage, len(played))


def _is_lost_cause(pilot: Known, plan: Plan, battles: int) -> bool:
    """Whether the pilot is sure enough of an obstacle to spare the other battles."""
    games = pilot.tally.games.sum()
    if pilot.curve is None:
        return battles >= DECISIVE_PILOT
    # A few presets may lie close together, and still be all that is wanted.
    if games < DECISIVE_PILOT or plan.uses_every_value:
        return effect_z(pilot.tally) < -CLEAR_Z
    return bool(check_effect(pilot.tally, plan, pilot.tried)) or is_hopeless(pilot.curve, plan, games)
