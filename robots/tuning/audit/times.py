"""The times of a match log. Only their order matters."""

import math
import re
from array import array
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

import numpy as np
from dateutil import parser

from robots.files import InputError, Location, quote
from robots.tuning.logistic import Array

First = Literal["day", "month", "year"]
Kind = Literal["number", "clock", "date"]

# No real time is longer, and the parser is slow on long text.
MAX_TIME_CHARS = 80

CLOCK = re.compile(r"\d\d?(?::\d\d[\d:.,]*|(?= ?[ap]m))(?: ?[ap]m)?(?P<zone> ?(?:z|utc|[+-][\d:]+))?", re.I)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?")
# A date that does not say which number is which, such as 01/02/2025 or 25/01/02.
_OPEN_DATE = re.compile(
    r"(?<![\d/.:-])(?<!\d\. )(\d\d?)([/-]|\. ?)(\d\d?)\2(\d{4}|\d\d?)(?:\.(?= |$))?(?![\d/.:])"
)
_FORMATS: dict[First, tuple[str, ...]] = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
# Such as 25012025130500, which does not sort as a number. A spreadsheet drops the leading zero.
_YEAR_IN_THE_MIDDLE = re.compile(r"[0-3]?\d[0-3]\d20\d\d(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?")
_NOTATIONS = [
    (re.compile(pattern), usual)
    for pattern, usual in (
        (r"^(?:20)?(\d\d)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"20\1-\2-\3 "),
        (r" @ ", " "),  # Kibana
        (r"(?:GMT)?([+-]\d{4}) (?:[A-Z]{3,5}|[+-]\d+|\(.*\))$", r"\1"),  # Go and JavaScript
        (r"^(\d\d-[A-Za-z]{3}-\d+ \d\d)\.(\d\d)\.(\d\d)", r"\1:\2:\3"),  # Oracle
    )
]
_EPOCH = "1970-01-01"
# The parser takes from this what a text leaves out, so this year in the result means that it had none.
_NO_DATE = datetime(4, 1, 1)


class Times:
    """One column. Open dates wait until the end, when the other dates may have settled their reading."""

    def __init__(self, first: First | None) -> None:
        self.kind: Kind | None = None
        self._first = first
        self._seconds = array("d")
        # Each open date's number from 1 and first cell; and each row's such number, or 0.
        self._open_dates: dict[str, tuple[int, str, Location]] = {}
        self._days = array("i")
        # The first time, for as long as every one has its year in the middle.
        self._unsortable: tuple[str, Location] | None = None

    def add(self, text: str, location: Location) -> None:
        kind, seconds, date = read_time(text)
        if kind is None:
            raise InputError.at(location, f"{quote(text)} is not a time, such as 2025-03-14 09:26:53.")
        if self.kind is None or self._unsortable:
            fits = _YEAR_IN_THE_MIDDLE.fullmatch(text)
            self._unsortable = (self._unsortable or (text, location)) if fits else None
        self.kind = self.kind or kind
        if kind != self.kind:
            raise InputError.at(location, f"{quote(text)} is a {kind}, but earlier times are {self.kind}s.")
        self._seconds.append(seconds)
        dates = self._open_dates
        self._days.append(dates.setdefault(date, (len(dates) + 1, text, location))[0] if date else 0)

    def values(self) -> Array:
        """Seconds, or the log's own numbers. Raises InputError."""
        if self._unsortable:
            text, location = self._unsortable
            message = f"{quote(text)} seems to be a date. Write it with separators, or with the year first."
            raise InputError.at(location, message)
        if not self._open_dates:
            return np.asarray(self._seconds)
        readings = {first: [0.0] for first in ([self._first] if self._first else _FORMATS)}
        for date, (_, text, location) in self._open_dates.items():
            days = {first: day for first in readings if (day := _day(date, first)) is not None}
            if not days:
                raise InputError.at(
                    location, f"{quote(text)}, read {' or '.join(readings)} first, is no date."
                )
            readings = {first: readings[first] for first in days}
            for first, day in days.items():
                readings[first].append(day)
        values = [np.asarray(self._seconds) + np.take(each, self._days) for each in readings.values()]
        one, *others = (np.unique(each, return_inverse=True)[1] for each in values)
        if not all(np.array_equal(one, other) for other in others):
            rows = zip(self._open_dates.values(), *(each[1:] for each in readings.values()), strict=True)
            _, text, location = next(cell for cell, *days in rows if len(set(days)) > 1)
            flags = " or ".join(f"--{first}-first" for first in readings)
            message = f"{quote(text)} could have the {' or the '.join(readings)} first. Add {flags}."
            raise InputError.at(location, message)
        return np.asarray(values[0])


def _day(date: str, first: First) -> float | None:
    for form in _FORMATS[first]:
        with suppress(ValueError):
            return datetime.strptime(date, form).replace(tzinfo=UTC).timestamp()
    return None


# A time beside a date is looked at twice, and dates repeat.
@lru_cache(maxsize=1024)
def read_time(text: str) -> tuple[Kind | None, float, str]:
    """The kind of a time, its value, and its open date, which the value then leaves out."""
    if len(text) > MAX_TIME_CHARS:
        return None, 0, ""
    try:
        if _ISO.fullmatch(text):
            # Far faster than the general parser, on the form that large logs have.
            return "date", _timestamp(datetime.fromisoformat(text)), ""
        if re.fullmatch(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d\d?)?", text):
            number = float(text.replace(",", "."))
            return "number" if math.isfinite(number) else None, number, ""
        is_clock, date = CLOCK.fullmatch(text), _OPEN_DATE.search(text)
        text = f"{_EPOCH} {text}" if is_clock else text.replace(date[0], _EPOCH, 1) if date else text
        for pattern, usual in _NOTATIONS:
            text = pattern.sub(usual, text)
        # An unknown zone such as "PST" shifts every time alike, which leaves their order.
        moment = parser.parse(text, default=_NO_DATE, tzinfos=lambda _, offset: offset or 0)
        kind: Kind | None = "clock" if is_clock else None if moment.year == _NO_DATE.year else "date"
        return kind, _timestamp(moment), " ".join(date.group(1, 3, 4)) if date else ""
    except (ValueError, ArithmeticError):
        return None, 0, ""


def _timestamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
