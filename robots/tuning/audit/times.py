"""The times of a match log, as tools export them. Only their order matters."""

import math
import re
import warnings
from array import array
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from dateutil import parser

from robots.files import InputError, Location, quote
from robots.tuning.logistic import Array

CLOCK = re.compile(r"\d{1,2}:\d\d[\d:.,]*(?: ?[ap]m)?(?P<zone> ?(?:z|utc|[+-][\d:]+))?", re.IGNORECASE)
_OPEN_DATE = re.compile(
    r"(?<![\d/.:-])(?<!\d\. )(\d{1,2})([/-]|\. ?)(\d{1,2})\2(\d{4}|\d{1,2})(?:\.(?= |$))?(?![\d/.:])"
)
# Where that pattern has the year, the month and the day, by which comes first.
_GROUPS = {"day": (4, 3, 1), "month": (4, 1, 3), "year": (1, 3, 4)}
_ORDERS = tuple(_GROUPS)
# Such as 25012025130500. A spreadsheet drops the leading zero.
_YEAR_IN_THE_MIDDLE = re.compile(r"[0-3]?\d[0-3]\d20\d\d(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?")
_SHORT_CHINESE_YEAR = re.compile(r"(?<!\d)\d\d年")
_CHINESE_DATE = str.maketrans({"年": "-", "月": "-", "日": " "})
_RESPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r" @ ", " "),  # Kibana
        (r"(?:GMT)?([+-]\d{4}) (?:[A-Z]{3,5}|[+-]\d+|\(.*\))$", r"\1"),  # Go and JavaScript
        (r"^(\d\d-[A-Za-z]{3}-\d+ \d\d)\.(\d\d)\.(\d\d)", r"\1:\2:\3"),  # Oracle
    )
]
# Fills in what a time leaves out, so that the result does not depend on today. A leap year.
_DEFAULT = datetime(2000, 1, 1)
# No real time is longer, and the parser is slow on long text.
MAX_TIME_CHARS = 80
DAY_S = 86_400
# Above any time of day, even as HHMMSSmmm, and below any epoch time since 1978.
MIN_COMPLETE_NUMBER = 240_000_000
# A reading that makes the log this much longer than another does is the wrong one.
MAX_EXTRA_SPAN_S = 5 * 365 * DAY_S


class Times:
    """Reads each time with the day, the month and the year first, until the log itself rules some out."""

    def __init__(self, day_first: bool | None) -> None:
        orders = _ORDERS if day_first is None else ("day" if day_first else "month",)
        self._readings = {order: array("d") for order in orders}
        self.kind: str | None = None
        self._doubt: tuple[str, Location] | None = None
        # The first time, for as long as every one is a run of digits that does not sort as a number.
        self._unsortable: tuple[str, Location] | None = None

    def add(self, text: str, location: Location) -> None:
        kind, seconds = _read(text, tuple(self._readings))
        if not seconds:
            fits_another = _read(text, _ORDERS)[1]
            only = f", read {' or '.join(self._readings)} first," if fits_another else ""
            raise not_a_time(text, location, only)
        if self.kind is None or self._unsortable:
            fits = _YEAR_IN_THE_MIDDLE.fullmatch(text)
            self._unsortable = (self._unsortable or (text, location)) if fits else None
        self.kind = self.kind or kind
        if kind != self.kind:
            raise InputError.at(location, f"{quote(text)} is a {kind}, but earlier times are {self.kind}s.")
        if self._doubt is None and len(set(seconds.values())) > 1:
            self._doubt = text, location
        if len(seconds) < len(self._readings):
            self._readings = {order: self._readings[order] for order in seconds}
        for order, value in seconds.items():
            self._readings[order].append(value)

    def values(self) -> Array:
        """Seconds, or the log's own numbers."""
        if self._unsortable:
            text, location = self._unsortable
            message = f"{quote(text)} seems to be a date. Write it with separators, or with the year first."
            raise InputError.at(location, message)
        readings = self._likely()
        first, *others = (np.unique(values, return_inverse=True)[1] for values in readings.values())
        if self._doubt and not all(np.array_equal(first, other) for other in others):
            text, location = self._doubt
            flags = " or ".join(f"--{order}-first" for order in readings if order != "year")
            cure = f"Add {flags}" + ", or write years with four digits" * ("year" in readings)
            message = f"{quote(text)} could have the {' or the '.join(readings)} first. {cure}."
            raise InputError.at(location, message)
        return next(iter(readings.values()))

    def _likely(self) -> dict[str, Array]:
        """Days that are taken for years spread a log over decades."""
        readings = {order: np.asarray(values) for order, values in self._readings.items()}
        if self._doubt is None:
            return dict([readings.popitem()])
        shortest = min(map(np.ptp, readings.values()))
        return {
            order: each for order, each in readings.items() if np.ptp(each) <= shortest + MAX_EXTRA_SPAN_S
        }


def not_a_time(text: str, location: Location, how: str = "") -> InputError:
    return InputError.at(location, f"{quote(text)}{how} is not a time, such as 2025-03-14 09:26:53.")


def partial_time(text: str) -> tuple[str, float]:
    """A `clock` and its seconds, or a small `number`. Other times are `complete` or `unknown`, with 0."""
    kind, values = _read(f"{_DEFAULT.date()} {text}" if CLOCK.fullmatch(text) else text, _ORDERS)
    if not values:
        return "unknown", 0
    value = max(values.values())
    if kind == "number":
        return ("number", value) if value < MIN_COMPLETE_NUMBER else ("complete", 0)
    value -= _DEFAULT.replace(tzinfo=UTC).timestamp()
    return ("clock", value) if abs(value) < DAY_S else ("complete", 0)


def _read(text: str, orders: tuple[str, ...]) -> tuple[str, dict[str, float]]:
    """The kind of a time, and its value in each order of a date's parts that makes sense of it."""
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))):
            return "number", dict.fromkeys(orders, number)
    parts = _OPEN_DATE.search(text)
    if parts is None:
        seconds = _seconds(_SHORT_CHINESE_YEAR.sub(r"20\g<0>", text).translate(_CHINESE_DATE))
        return "date", {} if seconds is None else dict.fromkeys(orders, seconds)
    found = {}
    for order in orders:
        year, month, day = parts.group(*_GROUPS[order])
        if len(year) == 1 or len(day) > 2 or int(month) > 12:
            continue
        iso = f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}"
        if (seconds := _seconds(text.replace(parts[0], iso, 1))) is not None:
            found[order] = seconds
    return "date", found


# A time beside a date is read twice, and dates repeat.
@lru_cache(maxsize=1024)
def _seconds(text: str) -> float | None:
    if len(text) > MAX_TIME_CHARS:
        return None
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            for pattern, plain in _RESPELLINGS:
                text = pattern.sub(plain, text)
            # An unknown zone such as "PST" shifts every time alike, which leaves their order.
            with warnings.catch_warnings(action="ignore", category=parser.UnknownTimezoneWarning):
                moment = parser.parse(text, default=_DEFAULT)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return None
