"""Games that a log holds twice, as overlapping exports do. Copies read as streaks, and inflate steps."""

import sys
from typing import Literal

from robots.files import InputError, TableRow

Repeats = Literal["drop", "keep"]


class Games:
    def __init__(self, repeats: Repeats | None) -> None:
        self._repeats = repeats
        # By hash, to save memory. Two games share one in 1 of 300,000 full-sized logs.
        self._seen: dict[int, str] = {}

    def is_dropped(self, row: TableRow, player: str, match: str | None, when: str, ending: str) -> bool:
        """`match` is None in a log without ids. `ending` is the level and the result. Raises InputError."""
        if self._repeats and not when and match is None:
            raise InputError.at(row.locate(), "with no times or match ids, --repeats has no effect.")
        if self._repeats == "keep" or not (match or when):
            return False
        key = hash((player, match) if match else (player, when, ending))
        earlier = self._seen.get(key)
        if earlier is None:
            self._seen[key] = sys.intern(ending)  # Millions of rows share a few of these.
        elif self._repeats is None and not (match and earlier == ending):
            what = "match id, but another level or result" if match else "time, level and result"
            message = (
                f"an earlier row has the same player and the same {what}. Add --repeats drop to count only "
                "the first of such rows, or --repeats keep if they are different games."
            )
            raise InputError.at(row.locate(), message)
        return earlier is not None
