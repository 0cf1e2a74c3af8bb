"""Every battle's result on disk as it comes, so that a tune can be resumed, refitted and topped up.

The file only grows. A line is a battle or the settings, and the last settings hold.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, write_atomic
from robots.files.disk import reading, writing
from robots.tuning.calibrate.games import RESULTS
from robots.tuning.calibrate.rounds import Schedule
from robots.tuning.calibrate.wins import Played
from robots.tuning.plan import MIN_BATTLES, Battle, Plan

FORMAT = 2
JOURNAL_FILE, REPORT_FILE = "battles.jsonl", "report.html"
TABLE_FILES = ("levels.json", "levels.csv")
# A change worth one level turns about one close game in sixteen, which this many show nine times in ten.
REPLAYED = 40
# Settings that can use less of a folder's battles than this are another tune, not a change to this one.
LEAST_SHARE_USED = 0.1


@dataclass(frozen=True)
class Settings:
    # The game's name under "game", and its hashes.
    about: dict[str, Any]
    plan: Plan
    schedule: Schedule
    ended: bool = False

    def line(self) -> dict[str, Any]:
        schedule = [self.schedule.start, self.schedule.end]
        return {
            "format": FORMAT,
            **self.about,
            **asdict(self.plan),
            "schedule": schedule,
            "ended": self.ended,
        }


def default_folder(about: dict[str, Any], plan: Plan) -> Path:
    """The same command finds its unfinished tune again, and leaves finished ones alone."""
    # What is not used is left out, so that a new option does not rename the folders of stopped tunes.
    used = {key: value for key, value in asdict(plan).items() if value or key in ("range", "seed")}
    digest = hashlib.sha256(json.dumps(about | used, sort_keys=True).encode()).hexdigest()[:8]
    folders = (Path("runs", f"tune-{digest}" + f"-{number}" * (number > 1)) for number in count(1))
    return next(folder for folder in folders if not _has_ended(folder))


def _has_ended(folder: Path) -> bool:
    try:
        return (folder / REPORT_FILE).exists() and BattleLog.of_tune(folder).settings.ended
    except InputError:
        return True


class BattleLog:
    """With no folder it keeps nothing on disk."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._settings: Settings | None = None
        self.everything: list[Played] = []
        # Those that the plan allows.
        self.played: list[Played] = []
        self.has_grown = False
        # What follows the last newline was cut off by a crash.
        self._torn_at: int | None = None
        if folder is not None and (folder / JOURNAL_FILE).exists():
            self._read(folder / JOURNAL_FILE)

    @classmethod
    def of_tune(cls, folder: Path) -> "BattleLog":
        journal = cls(folder)
        if not journal.everything:
            raise InputError.at(
                Location(folder), f"is no tune's folder: it has no battles in {JOURNAL_FILE}."
            )
        return journal

    @property
    def settings(self) -> Settings:
        assert self._settings is not None
        return self._settings

    def _read(self, path: Path) -> None:
        with reading(path):
            data = path.read_bytes()
        *lines, torn = data.split(b"\n")
        self._torn_at = len(data) - len(torn) if torn else None
        for number, line in _decoded(path, lines):
            match line:
                case dict():
                    self._settings = _read_settings(line, path, number)
                case [value, str(player), int(seed), str(result), *context] if (
                    self._settings and result in RESULTS and _is_value(value) and len(context) < 2
                ):
                    self.everything.append((Battle(value, player, seed, *context), result))
                case _:
                    raise InputError.at(Location(path, number), "this is no battle. Delete the line.")

    def adopt(self, about: dict[str, Any], plan: Plan, *, plays: bool, force: bool = False) -> None:
        """Take up the battles that suit these settings, which are stored with the first battle or `save`."""
        earlier, schedule = self._settings, Schedule(0, plan.battles)
        self.played = [each for each in self.everything if plan.allows(each[0])]
        if earlier and self.everything:
            self._refuse_other_tune(about, plan, force)
            schedule = self._reschedule(earlier, plan, plays)
        elif earlier is None:
            self._refuse_other_files()
        self._settings = Settings(about, plan, schedule, bool(earlier and earlier.ended))

    def _reschedule(self, earlier: Settings, plan: Plan, plays: bool) -> Schedule:
        """More battles are a tune of their own, whose fits see the earlier ones too."""
        goal = (plan.battles, plan.sides, plan.range, plan.values)
        was = (earlier.schedule.end, earlier.plan.sides, earlier.plan.range, earlier.plan.values)
        if plays and goal != was and plan.battles - len(self.played) >= MIN_BATTLES:
            return Schedule(len(self.played), plan.battles)
        before = [each for each in self.everything if earlier.plan.allows(each[0])]
        if self.played == before:
            return earlier.schedule
        # Other battles count now, so the old numbers mean nothing. The old check stays one.
        checked = {battle.seed for battle, _ in before[earlier.schedule.check_start :]}
        seeds = [battle.seed for battle, _ in self.played]
        fitted = next((done for done, seed in enumerate(seeds) if seed in checked), len(seeds))
        return Schedule(fitted, fitted)

    def save(self, ended: bool) -> None:
        self._settings = replace(self.settings, ended=ended)
        self._append(self.settings.line())

    def copy_to(self, folder: Path) -> "BattleLog":
        """Into a new folder, or over an earlier copy that has no battles of its own."""
        assert self.folder is not None
        there = BattleLog(folder)
        if there.everything != self.everything[: len(there.everything)]:
            raise InputError.at(Location(folder), "holds another tune. Choose another --out.")
        if not there.everything:
            there._refuse_other_files()
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            write_atomic(folder / JOURNAL_FILE, (self.folder / JOURNAL_FILE).read_bytes())
        return BattleLog(folder)

    def confirm(self, play: Callable[[Sequence[Battle]], Iterable[Played]]) -> None:
        """Play the latest battles again: no hash sees a change in a program or in what a game imports."""
        latest = self.played[-REPLAYED:]
        for (battle, now), (_, then) in zip(play([battle for battle, _ in latest]), latest, strict=True):
            if now != then:
                raise self._refusal(
                    f"holds a {then} for {battle}, which is now a {now}. If the game has changed, "
                    "choose another --out. If the seed does not decide it, add --force-resume."
                )

    def add(self, battle: Battle, result: str) -> None:
        if not self.has_grown:
            self.save(ended=False)
            self.has_grown = True
        self.everything.append((battle, result))
        self.played.append((battle, result))
        self._append([*battle[:3], result, *filter(None, [battle.context])])

    def _append(self, line: object) -> None:
        if self.folder is None:
            return
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / JOURNAL_FILE).open("ab") as file:
                if self._torn_at is not None:
                    file.truncate(self._torn_at)
                    self._torn_at = None
                file.write(json.dumps(line).encode() + b"\n")

    def _refusal(self, message: str) -> InputError:
        return InputError.at(Location(self.folder or ""), message)

    def _refuse_other_files(self) -> None:
        for name in (*TABLE_FILES, REPORT_FILE, "run.json"):
            if self.folder and (self.folder / name).exists():
                raise self._refusal(f"already holds {name}. Choose another --out.")

    def _refuse_other_tune(self, about: dict[str, Any], plan: Plan, force: bool) -> None:
        then, now = self.settings.line(), Settings(about, plan, self.settings.schedule).line()
        fixed, cause = ["game", "seed"], ""
        if len(self.played) < LEAST_SHARE_USED * len(self.everything):
            fixed += ["players", "contexts", "range", "integer", "values", "knobs"]
            cause = f" Only {len(self.played):,} of its {len(self.everything):,} battles suit these settings."
        if changed := [f"{key} {json.dumps(then[key])}" for key in fixed if then[key] != now[key]]:
            raise self._refusal(
                f"holds another tune, with {', '.join(changed)}.{cause} Tune afresh in another --out, "
                "with no --refit."
            )
        if about != self.settings.about and not force:
            raise self._refusal(
                "holds battles of the game as it was before it changed. Choose another --out or, "
                "if the change leaves their results true, add --force-resume."
            )


def _decoded(path: Path, lines: list[bytes]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError):
            raise InputError.at(Location(path, number), "this line is damaged.") from None


def _is_value(value: object) -> bool:
    settings = value.values() if isinstance(value, dict) else [value]
    return all(isinstance(setting, int | float | str) for setting in settings)


def _read_settings(line: dict[str, Any], path: Path, number: int) -> Settings:
    if line.get("format") not in range(1, FORMAT + 1):
        message = f"is not a journal of format {FORMAT}. Upgrade Sparring, or choose another --out."
        raise InputError.at(Location(path), message)
    given = {field.name: line[field.name] for field in fields(Plan) if field.name in line}
    given |= {key: tuple(value) for key, value in given.items() if isinstance(value, list)}
    try:
        plan = Plan(**given)
        about = {"game": str(line["game"])} | {key: line[key] for key in line if key.endswith("_hash")}
        # Format 1 had one schedule, and its report marked the end.
        schedule = Schedule(*map(int, line.get("schedule", (0, plan.battles))))
    except (InputError, KeyError, TypeError, ValueError):
        raise InputError.at(Location(path, number), "these settings are damaged.") from None
    return Settings(about, plan, schedule, bool(line.get("ended", path.with_name(REPORT_FILE).exists())))
