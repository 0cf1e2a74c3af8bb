"""A tune from start to end: a pilot, close games, one fit, and a check on fresh battles."""

import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import numpy as np

from robots.tuning.calibrate import diagnosis
from robots.tuning.calibrate.curve import Fit, Wins, fit
from robots.tuning.calibrate.games import NamedGame, Play
from robots.tuning.calibrate.journal import BattleLog, default_folder
from robots.tuning.calibrate.outputs import write_outputs
from robots.tuning.calibrate.referee import Referee, open_referee
from robots.tuning.calibrate.rounds import (
    CLOSE_ROUNDS,
    PILOT_MARGIN,
    PILOT_ROUNDS,
    Rounds,
    multiplier_at,
    span,
)
from robots.tuning.calibrate.tuned import Check, Diagnosis, Tuned, TunedLevel
from robots.tuning.plan import Battle, Plan

DEFAULT_TIMEOUT_S = 30.0
# A smaller pilot could miss a real effect, so it is not allowed to end the tune.
DECISIVE_PILOT = 300

Progress = Callable[[str, int], object]


def tune(
    game: str | Play | Sequence[str] = "lane",
    plan: Plan = Plan(),  # noqa: B008 (frozen)
    *,
    out: str | PathLike[str] | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    force_resume: bool = False,
    progress: Progress = lambda stage, done: None,
) -> Tuned:
    """Find each level's multiplier. With `out`, resume from that folder and write the table and report there.

    `game` is a name as on the command line, a command as a list of words, or a function. Names and
    commands run in `workers` processes; a function runs in this one unless there is an `executor`.
    `progress` hears the stage and the number of battles done. Raises InputError or GameFailure.
    """
    game = NamedGame(game) if isinstance(game, str) else game
    settings = _settings(game, plan)
    folder = None if out is None else Path(out)
    journal = BattleLog(folder, settings, force_resume)
    with open_referee(game, executor, workers, timeout_s) as referee:
        if not force_resume:
            journal.confirm(referee.results)
        search = _Search(plan, referee, journal, progress)
        findings = search.run()
    final = search.fit if search.levels else None
    tuned = Tuned(
        game=str(settings["game"]),
        content_hash=game.content_hash() if isinstance(game, NamedGame) else None,
        plan=plan,
        battles=len(search.results),
        draws=sum(result == "draw" for result in search.results.values()),
        findings=tuple(findings),
        levels=search.levels,
        settles_at=_settling_levels(final, plan) if final else {},
        checks=search.checks,
        folder=folder,
    )
    if folder is not None:
        write_outputs(folder, tuned, search.tally, final)
    return tuned


def folder_for(game: str | Sequence[str], plan: Plan) -> Path:
    """Where the command line keeps this tune when it is given no folder."""
    return default_folder(_settings(NamedGame(game) if isinstance(game, str) else game, plan))


def _settings(game: Play | Sequence[str], plan: Plan) -> dict[str, object]:
    if isinstance(game, NamedGame):
        about = {"game": game.name, "content_hash": game.content_hash(), "source_hash": game.source_hash()}
        return about | asdict(plan)
    name = getattr(game, "__qualname__", type(game).__name__) if callable(game) else shlex.join(game)
    return {"game": name, **asdict(plan)}


class _Search:
    def __init__(self, plan: Plan, referee: Referee, journal: BattleLog, progress: Progress) -> None:
        self._plan, self._referee, self._journal, self._progress = plan, referee, journal, progress
        self._rounds = Rounds(plan)
        self.results: dict[Battle, str] = {}
        # The battles that the fit has seen, which those of the check never join.
        self.tally = Wins.of({}, plan)
        self.fit: Fit | None = None
        self.levels: tuple[TunedLevel, ...] = ()
        self.checks: tuple[Check, ...] = ()

    def run(self) -> list[Diagnosis]:
        plan, rounds = self._plan, self._rounds
        for _ in range(PILOT_ROUNDS):
            self._learn("pilot", rounds.pilot(self.fit.best if self.fit else None))
            if diagnosis.effect_z(self.tally) < -diagnosis.CLEAR_Z:
                break
        if (obstacle := self._obstacle()) and (self.fit is None or self._is_final(obstacle, self.fit)):
            return [diagnosis.check_turn(self.tally) or obstacle]
        for _ in range(CLOSE_ROUNDS):
            assert self.fit is not None
            self._learn("close games", rounds.close(self.fit.best))
        assert self.fit is not None
        # Far from the levels, games level off, and that must not bend the curve.
        near = self.tally.between(*span(self.fit.best, plan, PILOT_MARGIN))
        near = near if 2 * near.games.sum() > self.tally.games.sum() else self.tally
        self.fit = final = fit(near, plan)
        if obstacle := self._obstacle():
            return [diagnosis.check_turn(self.tally) or obstacle]
        self.levels = _levels(final, plan)
        self.checks = self._check(final)
        if cliff := diagnosis.check_cliff(near, final.best, plan):
            return [cliff]
        findings = [
            *(diagnosis.check_fresh(check, self.levels[check.level - 1]) for check in self.checks),
            *diagnosis.check_players(final, plan),
            diagnosis.check_precision(self.levels, plan),
            diagnosis.check_size(plan),
        ]
        return [finding for finding in findings if finding]

    def _obstacle(self) -> Diagnosis | None:
        """What stands in the way of any table."""
        tried = self._rounds.tried
        return diagnosis.check_effect(self.tally, tried) or (
            diagnosis.check_span(self.fit.best, self._plan, tried) if self.fit else None
        )

    def _is_final(self, obstacle: Diagnosis, pilot: Fit) -> bool:
        """Whether the pilot is sure enough of an obstacle to spare the other battles."""
        if obstacle.kind == "backwards":
            return True
        games = self.tally.games.sum()
        if games < DECISIVE_PILOT:
            return False
        return obstacle.kind == "no_effect" or diagnosis.is_hopeless(pilot.best, self._plan, games)

    def _learn(self, stage: str, battles: list[Battle]) -> None:
        self._play(stage, battles)
        self.tally = Wins.of(self.results, self._plan)
        if len(self.tally.games):
            self.fit = fit(self.tally, self._plan)

    def _play(self, stage: str, battles: list[Battle]) -> None:
        known = self._journal.results
        self.results.update({battle: known[battle] for battle in battles if battle in known})
        unplayed = [battle for battle in battles if battle not in known]
        if len(unplayed) < len(battles):
            self._progress("resuming", len(self.results))
        for battle, result in self._referee.results(unplayed):
            self._journal.add(battle, result)
            self.results[battle] = result
            self._progress(stage, len(self.results))

    def _check(self, final: Fit) -> tuple[Check, ...]:
        by_level = self._rounds.check(final.best, [level.multiplier for level in self.levels])
        self._play("check", [battle for battles in by_level.values() for battle in battles])
        checks = []
        for level, battles in by_level.items():
            results, player = [self.results[battle] for battle in battles], battles[0].player
            wins, predicted = results.count("win"), self.levels[level - 1].win_rates[player]
            checks.append(Check(level, player, wins, wins + results.count("loss"), predicted))
        return tuple(checks)


def _settling_levels(final: Fit, plan: Plan) -> dict[str, float]:
    difficulties = ((final.best.skills - plan.target_logit) / final.best.responses).tolist()
    return {name: round(plan.level_at(at), 2) for name, at in zip(plan.players, difficulties, strict=True)}


def _levels(final: Fit, plan: Plan) -> tuple[TunedLevel, ...]:
    difficulties = [plan.difficulty(level) for level in range(1, plan.levels + 1)]
    knobs = final.best.knob(difficulties)
    lows, highs = np.quantile([curve.knob(difficulties) for curve in final.plausible], [0.025, 0.975], axis=0)
    errors = np.std([curve.difficulty(knobs) for curve in final.plausible], axis=0)
    chances = final.best.chances(knobs).round(4).tolist()
    return tuple(
        TunedLevel(
            level=index + 1,
            multiplier=multiplier_at(knob),
            low=multiplier_at(min(lows[index], knob)),
            high=multiplier_at(max(highs[index], knob)),
            error=round(float(errors[index]), 3),
            win_rates=dict(zip(plan.players, chances[index], strict=True)),
        )
        for index, knob in enumerate(knobs)
    )
