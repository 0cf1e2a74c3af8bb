"""Mistakes in a user's files: where each stands, and how to report them all at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from robots.system.secrets import shorten

# A value quoted in a message is there to be recognised, not read in full.
MAX_QUOTED_CHARS = 60
# Each suggestion compares with every choice, so a huge table of mistakes would take quadratic time.
MAX_CHOICES_COMPARED = 2_000
# Past this many the cause is one systematic mistake, and the list stops helping.
MAX_PROBLEMS = 200


@dataclass(frozen=True, slots=True)
class Location:
    """A file, with a line or, in a workbook, a cell such as `Shop!C4`."""

    file: str | Path
    line: int | None = None
    cell: str | None = None

    def __str__(self) -> str:
        place = self.cell or self.line
        return f"{self.file}:{place}" if place else str(self.file)


@dataclass(frozen=True, slots=True)
class Problem:
    location: Location
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.location}: {'warning: ' if self.is_warning else ''}{self.message}"


class InputError(Exception):
    """Bad input. The command line prints each problem and exits with 2."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    @classmethod
    def at(cls, location: Location, message: str) -> "InputError":
        return cls([Problem(location, message)])

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class TooManyProblems(InputError):
    """Ends the search for mistakes early."""


class Problems:
    """Collects mistakes, so that one attempt shows them all."""

    def __init__(self) -> None:
        # Dicts as ordered sets: one mistake reached by two routes is reported once.
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[Problem, None] = {}

    @property
    def errors(self) -> tuple[Problem, ...]:
        return _in_reading_order(self._errors)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return _in_reading_order(self._warnings)

    def add(self, location: Location, message: str) -> None:
        if len(self._errors) >= MAX_PROBLEMS:
            last = Problem(Location(location.file), f"stopped looking after {MAX_PROBLEMS} mistakes.")
            raise TooManyProblems([*self.errors, last])
        self._errors[Problem(location, message)] = None

    def warn(self, location: Location, message: str) -> None:
        self._warnings[Problem(location, message, is_warning=True)] = None

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Take over the problems of an `InputError` raised in the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.take(error)

    def take(self, error: InputError) -> None:
        if isinstance(error, TooManyProblems):
            raise error
        for problem in error.problems:
            (self.warn if problem.is_warning else self.add)(problem.location, problem.message)

    def raise_if_any(self) -> None:
        """Raise the errors. Warnings alone do not raise."""
        if self._errors:
            raise InputError(self.errors)


class Repeated:
    """Bounds a warning that every row of a large table may earn."""

    def __init__(self, problems: Problems, file: Path, what: str) -> None:
        """`what` follows "1,000 more" in the warning that stands for the rest."""
        self._problems = problems
        self._file = file
        self._what = what
        self._count = 0

    def has_room(self) -> bool:
        """Counts one more, and says whether to tell of it."""
        self._count += 1
        return self._count <= MAX_PROBLEMS

    def finish(self) -> None:
        if self._count > MAX_PROBLEMS:
            self._problems.warn(Location(self._file), f"{self._count - MAX_PROBLEMS:,} more {self._what}.")


def _in_reading_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    by_file: dict[str, list[Problem]] = {}
    for problem in problems:
        by_file.setdefault(str(problem.location.file), []).append(problem)
    return tuple(
        problem for group in by_file.values() for problem in sorted(group, key=lambda p: p.location.line or 0)
    )


def closest(word: object, choices: Iterable[object], likeness: float = 0.6) -> str | None:
    """The choice that `word` is most likely a slip for, if any."""
    wanted, texts = str(word).casefold(), list(map(str, choices))
    folded = list(map(str.casefold, texts))
    if wanted in folded:
        return texts[folded.index(wanted)]
    spellings = dict(zip(folded[:MAX_CHOICES_COMPARED], texts, strict=False))
    matches = difflib.get_close_matches(wanted, spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def suggest(word: object, choices: Iterable[object]) -> str:
    """` Did you mean "x"?`, to end a message with, or nothing."""
    match = closest(word, choices)
    return "" if match is None else f' Did you mean "{match}"?'


def quote(value: object) -> str:
    """A user's value in quotes, cut short if it is long."""
    text = str(value)
    return f'"{shorten(text, MAX_QUOTED_CHARS)}…"' if len(text) > MAX_QUOTED_CHARS else f'"{text}"'
