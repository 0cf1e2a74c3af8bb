"""The unit state machine, as a table. A think first follows the table, then runs the state's action."""

from typing import Final

FIXED: Final = "fixed"  # Deploying, stunned, vanished or held.
IDLE: Final = "idle"  # Nothing to fight and nowhere to go.
AHEAD: Final = "ahead"  # Marching straight at the nearest enemy tower.
WALK: Final = "walk"  # Following a route around obstacles.
RUN: Final = "run"  # Hurrying after a leader or to an ordered place, ignoring enemies.
ATTACK: Final = "attack"
PURSUE: Final = "pursue"
SKILL: Final = "skill"  # Winding up a skill.
DEAD: Final = "dead"

STATES: Final = (FIXED, IDLE, AHEAD, WALK, RUN, ATTACK, PURSUE, SKILL, DEAD)
MOVING: Final = (AHEAD, WALK, RUN, PURSUE)

# What a unit senses, one bit a fact.
FALLEN: Final = 1
HELD: Final = 2
CASTING: Final = 4
MOBILE: Final = 8
CALLED_AWAY: Final = 16
HAS_TARGET: Final = 32
IN_REACH: Final = 64
HAS_GOAL: Final = 128
DETOUR: Final = 256
_FACT_SETS: Final = DETOUR * 2

_LIVING: Final = tuple(state for state in STATES if state != DEAD)

# (from these states, when all these facts hold, go here). The first row that fits wins.
TRANSITIONS: Final = (
    (STATES, FALLEN, DEAD),
    ((DEAD,), 0, FIXED),  # A revived unit gets up before it does anything.
    (_LIVING, HELD, FIXED),
    (_LIVING, CASTING, SKILL),
    (_LIVING, MOBILE | CALLED_AWAY | DETOUR, WALK),
    (_LIVING, MOBILE | CALLED_AWAY, RUN),
    (_LIVING, IN_REACH, ATTACK),
    (_LIVING, MOBILE | DETOUR, WALK),
    (_LIVING, MOBILE | HAS_TARGET, PURSUE),
    (_LIVING, MOBILE | HAS_GOAL, AHEAD),
    (_LIVING, 0, IDLE),
)


def _follow_table(state: str, facts: int) -> str:
    return next(to for sources, needed, to in TRANSITIONS if state in sources and facts & needed == needed)


# Worked out once, so that a transition is two look-ups: NEXT_STATE[state][facts].
NEXT_STATE: Final = {state: [_follow_table(state, facts) for facts in range(_FACT_SETS)] for state in STATES}
