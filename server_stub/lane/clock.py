"""The battle's timetable, in ticks."""

from typing import Final

TICKS_PER_SECOND: Final = 10
# Events travel in batches, which halves the messages and costs a client at most one tick.
PUSH_TICKS: Final = 2
# A marching unit takes one step in this many ticks; clients draw the way between from its velocity.
STRIDE_TICKS: Final = 3
# Looking for a target is the dearest part of a think, and a unit walks under a tile between two looks.
SEARCH_TICKS: Final = 6
# Towers are idle for most of a battle, and see further than they shoot.
IDLE_SEARCH_TICKS: Final = 10
DEPLOY_TICKS: Final = 10

REGULAR_TICKS: Final = 120 * TICKS_PER_SECOND
LIMIT_TICKS: Final = 180 * TICKS_PER_SECOND

# A client that draws a projectile a little ahead of the server may report it this early.
EARLY_HIT_TICKS: Final = 1
# A client that says nothing, or has gone, delays its own hits by no more than this.
LATE_HIT_TICKS: Final = 5


def ticks(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)
