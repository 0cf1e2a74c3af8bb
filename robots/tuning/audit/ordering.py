"""The order in which each player's games were played, from a date, a time or both."""

import shlex
from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, quote
from robots.tuning.audit.times import CLOCK, First, Times, read_time
from robots.tuning.logistic import Array

# Above any time of day, even as HHMMSSmmm, and below any epoch time since 1978.
MIN_EPOCH_TIME = 240_000_000
# Hours from 13 on are those of a 24-hour clock.
AFTERNOON_S = 13 * 3600

Indexes = NDArray[np.int64]


class Moments:
    """A game has a full time; or it has a date, a part such as `13:05` or `170`, or both."""

    def __init__(self, first: First | None, heading: str, may_be_length: bool) -> None:
        self._ask = (
            f"Add --column {shlex.quote(f'time={heading}')} to order games by such times, "
            "or --column time= to ignore them, as for a match's length."
        )
        self._may_be_length = may_be_length
        self._times, self._parts = Times(first), array("d")
        self._has_dates = self._has_am_pm = False
        # The first time of each kind. None stands for what is no time.
        self._examples: dict[str | None, tuple[str, Location]] = {}

    def __len__(self) -> int:
        return len(self._parts)

    def add(self, time: str, date: str, location: Location) -> None:
        if date and (clock := CLOCK.fullmatch(time)) and clock["zone"]:
            time = f"{date} {time}"
        kind, part, _ = read_time(time)
        is_full = kind == "date" or (kind == "number" and part >= MIN_EPOCH_TIME)
        if time and time != date:
            self._examples.setdefault("full" if is_full else kind, (time, location))
        is_part = bool(date) and not is_full
        self._times.add(date if is_part else time, location)
        self._parts.append(part if is_part else 0)
        self._has_dates |= is_part
        self._has_am_pm |= time.endswith(("m", "M"))

    def keys(self, players: Indexes) -> Sequence[Array]:
        """What to sort by, the weakest first. Raises InputError."""
        times, parts = self._times.values(), np.asarray(self._parts)
        if self._examples.keys() <= {"full"}:
            return [times]
        dates, parts = (times, parts) if self._has_dates else (parts, times)
        by_date = in_order(players, [dates])
        if "full" not in self._examples and steps(players, dates, by_date).all():
            return [dates]
        if None in self._examples:
            text, location = self._examples[None]
            message = f"{quote(text)} is not a time, such as 09:26:53. Mend it, or add --column time=."
            raise InputError.at(location, message)
        (text, location), *others = self._examples.values()
        if others and self._has_dates:
            raise InputError.at(
                location, f"{quote(text)} is another kind of time than {quote(others[0][0])}."
            )
        is_clock = "clock" in self._examples and (self._has_am_pm or parts.max() >= AFTERNOON_S)
        is_in_doubt = self._may_be_length and not (self._has_dates and is_clock)
        if is_in_doubt and not np.array_equal(by_date, in_order(players, [parts, dates])):
            raise InputError.at(location, f"{quote(text)} may not say when a game was played. {self._ask}")
        return [parts, dates]


def in_order(players: Indexes, keys: Sequence[Array]) -> Indexes:
    """The rows by player and then by `keys`. Rows that tie stay as they are, or reversed if the rest are."""
    rows = np.arange(len(players))
    directions = (np.sign(steps(players, key, np.lexsort((rows, players)))).sum() for key in keys[::-1])
    is_newest_first = next(filter(None, directions), 0) < 0
    return np.lexsort((-rows if is_newest_first else rows, *keys, players))


def steps(players: Indexes, values: Array, order: Indexes) -> Array:
    """From each of a player's games to the next."""
    return np.compress(np.diff(players[order]) == 0, np.diff(values[order]))
