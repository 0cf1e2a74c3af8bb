"""The leaves of passive trees, which cast at once, and of tactics, which choose a unit's action."""

from dataclasses import dataclass, replace

from robots.ai import Leaves
from server_stub.atb.field import Battlefield, Option
from server_stub.rules.names import SkillId
from server_stub.rules.selectors import TARGET_LEAVES, Aim
from server_stub.rules.skills import set_off


@dataclass(slots=True, kw_only=True)
class Turn(Aim):
    field: Battlefield
    choice: Option | None = None


_CONDITIONS = Leaves(TARGET_LEAVES)


@_CONDITIONS.condition
def my_turn(turn: Turn) -> bool:
    """This round is the unit's own."""
    return turn.field.actor is turn.cast.caster


@_CONDITIONS.condition
def from_round(turn: Turn, number: int) -> bool:
    """The wave has reached this round."""
    return turn.field.round >= number


PASSIVE_LEAVES = Leaves(_CONDITIONS)
TACTIC_LEAVES = Leaves(_CONDITIONS)


@PASSIVE_LEAVES.action
def cast(turn: Turn, skill: SkillId) -> bool:
    """Cast a skill at the selected units, or at its own pick. Fails on cooldown or with no target."""
    return set_off(replace(turn.cast, targets=turn.picked), skill)


@TACTIC_LEAVES.action
def use(turn: Turn, skill: SkillId) -> bool:
    """Choose a skill, aimed at the selected unit if that is legal. Fails if it cannot be used now."""
    option = turn.field.option(turn.cast.caster, skill)
    if option is None:
        return False
    aimed_at = [unit for unit in turn.picked if unit in option.legal][:1]
    turn.choice = option._replace(targets=aimed_at) if aimed_at else option
    return True
