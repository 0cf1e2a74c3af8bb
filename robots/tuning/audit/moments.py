"""When each game was played, from a time column, a date column or both.

Beside a date, a time may be complete in itself, a time of day or the match's length. One cell cannot
show which, so the date comes first and the whole log decides whether the time orders a day's games.
"""

import math
from array import array

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, quote
from robots.tuning.audit.times import CLOCK, Times, not_a_time, partial_time
from robots.tuning.logistic import Array

HOUR_S = 3600
# Two dates are further apart than this, even when the clocks change.
MIN_DAY_S = 22 * HOUR_S

Cell = tuple[str, Location]


class Moments:
    def __init__(self, day_first: bool | None, time_is_named: bool) -> None:
        # Why the order may be wrong.
        self.doubt: str | None = None
        self._time_is_named = time_is_named
        self._times = Times(day_first)
        # For each game, the time that goes with its date, or 0.
        self._parts = array("d")
        # The first time of each kind that stood beside a date.
        self._examples: dict[str, Cell] = {}

    def add(self, time: str, date: str, at_time: Location, at_date: Location) -> None:
        clock, part = CLOCK.fullmatch(time), 0.0
        if not date:
            if clock:
                self.doubt = "the times have no date, so all games are taken as played on one day."
            self._times.add(time, at_time)
        elif not time or time == date:
            self._times.add(date, at_date)
        elif clock and clock["zone"]:
            self._times.add(f"{date} {time}", at_time)
        else:
            kind, part = partial_time(time)
            self._examples.setdefault(kind, (time, at_time))
            self._times.add(*((time, at_time) if kind == "complete" else (date, at_date)))
        self._parts.append(part)

    def ranks(self, players: NDArray[np.int64]) -> Array | None:
        """Numbers that put each player's games in order, or None unless every game has a time."""
        if len(self._parts) != len(players):
            return None
        dates, parts = self._times.values(), np.asarray(self._parts)
        if self._examples.keys() <= {"complete"}:
            return dates
        if "complete" in self._examples:
            self._refuse_mixture()
        order = np.lexsort((parts, dates, players))
        same_player = np.diff(players[order]) == 0
        gaps, steps = np.diff(dates[order])[same_player], np.diff(parts[order])[same_player]
        dates_have_clocks = self._times.kind == "date" and ((gaps > 0) & (gaps < MIN_DAY_S)).any()
        if dates_have_clocks or gaps.all():
            return dates
        self._check(parts, counts_up=gaps.any() and (steps[gaps > 0] > 0).all())
        ranks = np.empty(len(order))
        ranks[order] = np.cumsum(np.r_[True, (np.diff(dates[order]) != 0) | (np.diff(parts[order]) != 0)])
        return ranks

    def _check(self, parts: Array, counts_up: bool) -> None:
        """The times are to order the games of a day, which a match's length must not."""
        self._refuse_mixture()
        if self._time_is_named or counts_up:
            return
        if "clock" in self._examples:
            if parts.max() < 13 * HOUR_S:
                self.doubt = "no time is later than 12:59, so they may be lengths and not times of day."
        elif not _are_clock_digits(parts):
            text, location = self._examples["number"]
            message = (
                f"times such as {quote(text)} are no times of day, and may be lengths. "
                "Add --column time=date to go by the dates alone, or --column time=time to let them "
                "order each day's games, with your own headings after the = sign."
            )
            raise InputError.at(location, message)

    def _refuse_mixture(self) -> None:
        if "unknown" in self._examples:
            raise not_a_time(*self._examples["unknown"])
        if len(self._examples) > 1:
            (first, _), (text, location), *_ = self._examples.values()
            raise InputError.at(location, f"{quote(text)} is another kind of time than {quote(first)}.")


def _are_clock_digits(numbers: Array) -> bool:
    """HHMM or HHMMSS, whose leading zeros may be lost. Lengths are smaller, or have 60 to 99 in them."""
    most = math.floor(numbers.max())
    fits = (numbers >= 0) & (numbers % 100 < 60) & (numbers // 100 % 100 < 60)
    return bool(fits.all()) and (1000 <= most < 2400 or 10_000 <= most < 240_000)
