"""One use of a skill, or of a buff's effect: who does it, and to whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from server_stub.rules.unit import Unit

if TYPE_CHECKING:
    from server_stub.rules.skills import SkillSpec
    from server_stub.rules.world import World


@dataclass(slots=True)
class Cast:
    world: "World[Any]"
    caster: Unit
    targets: Sequence[Unit]
    # Where it is aimed, in an engine that has positions.
    point: tuple[float, float] | None = None
    # The other party and the figure of the event that set it off.
    other: Unit | None = None
    skill: "SkillSpec | None" = None
    amount: float = 0.0
    # It answers a hit, so its own damage can be neither linked nor answered.
    echo: bool = False
    # A buff set it off. It raises no `cast` event, or a buff that answers casts would answer itself.
    triggered: bool = False
