"""Every battle's result on disk as it comes, so that an interrupted tune can go on.

Rounds are planned from the seed and from earlier results alone. To resume is therefore to start again,
taking each result from here where there is one.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, write_atomic
from robots.files.disk import writing
from robots.tuning.calibrate.games import RESULTS
from robots.tuning.plan import Battle

FORMAT = 1
JOURNAL_FILE = "battles.jsonl"
# Written last, so that it marks a tune that has ended.
REPORT_FILE = "report.html"
# A change worth one level turns about one close game in sixteen, which this many show nine times in ten.
REPLAYED = 40


def default_folder(settings: dict[str, Any]) -> Path:
    """The same command finds its unfinished tune again, and leaves finished ones alone."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    folders = (Path("runs", f"tune-{digest}" + f"-{number}" * (number > 1)) for number in count(1))
    return next(folder for folder in folders if not (folder / REPORT_FILE).exists())


class BattleLog:
    """A line of settings, then a line for each battle. With no folder it keeps nothing."""

    def __init__(self, folder: Path | None, settings: dict[str, Any], force_resume: bool = False) -> None:
        self.results: dict[Battle, str] = {}
        self._path = None if folder is None else folder / JOURNAL_FILE
        if self._path is not None:
            with writing(self._path.parent):
                self._open(self._path, json.loads(json.dumps({"format": FORMAT, **settings})), force_resume)

    def _open(self, path: Path, settings: dict[str, Any], force_resume: bool) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            for name in ("levels.json", "levels.csv", REPORT_FILE, "run.json"):
                if (path.parent / name).exists():
                    raise InputError.at(Location(path.parent), f"already holds {name}. Choose another --out.")
        # What follows the last newline was cut off by a crash.
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        if lines:
            earlier = _decode(path, 1, lines[0])
            if not isinstance(earlier, dict) or earlier.get("format") != FORMAT:
                message = f"is not a journal of format {FORMAT}. Upgrade Sparring, or choose another --out."
                raise InputError.at(Location(path), message)
            if len(lines) > 1:
                _refuse_other_tune(path.parent, earlier, settings, force_resume)
        for number, line in enumerate(lines[1:], start=2):
            match _decode(path, number, line):
                case [float(multiplier), str(player), int(seed), result] if result in RESULTS:
                    self.results[Battle(multiplier, player, seed)] = result
                case _:
                    raise InputError.at(Location(path, number), "this is no battle. Delete the line.")
        write_atomic(path, b"\n".join([json.dumps(settings).encode(), *lines[1:], b""]))

    def confirm(self, play: Callable[[Sequence[Battle]], Iterable[tuple[Battle, str]]]) -> None:
        """Play the latest battles again: no hash sees a change in a program or in what a game imports."""
        for battle, result in play(list(self.results)[-REPLAYED:]):
            if self._path is not None and result != self.results[battle]:
                message = (
                    f"holds a {self.results[battle]} for {battle}, which is now a {result}. If the game has "
                    "changed, choose another --out. If the seed does not decide it, add --force-resume."
                )
                raise InputError.at(Location(self._path.parent), message)

    def add(self, battle: Battle, result: str) -> None:
        self.results[battle] = result
        if self._path is not None:
            with writing(self._path), self._path.open("ab") as file:
                file.write(json.dumps([*battle, result]).encode() + b"\n")


def _decode(path: Path, number: int, line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise InputError.at(Location(path, number), "this line is damaged.") from None


def _refuse_other_tune(folder: Path, earlier: dict[str, Any], now: dict[str, Any], force: bool) -> None:
    changed = [key for key in now if earlier.get(key) != now[key]]
    if settings := [key for key in changed if not key.endswith("_hash")]:
        differences = ", ".join(f"{key} {json.dumps(earlier.get(key))}" for key in settings)
        raise InputError.at(
            Location(folder), f"holds another tune, with {differences}. Choose another --out."
        )
    if changed and not force:
        message = (
            "holds battles of the game as it was before it changed. Choose another --out or, "
            "if the change leaves their results true, add --force-resume."
        )
        raise InputError.at(Location(folder), message)
