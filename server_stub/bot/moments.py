"""The leaves of the trees that say when a hero's skill is worth casting."""

from typing import NamedTuple

from robots.ai import Leaves
from server_stub.bot.board import Sighting
from server_stub.bot.thought import Thought

MOMENTS = Leaves()


class Moment(NamedTuple):
    thought: Thought
    hero: Sighting


@MOMENTS.condition
def enemies_near(moment: Moment, within: float, at_least: int = 1, with_hp: float = 0.0) -> bool:
    """This many enemy units, each with that much health, are near the hero. Towers do not count."""
    near = (unit for unit in moment.thought.enemies if moment.hero.distance_to(unit) <= within)
    return sum(unit.hp >= with_hp for unit in near) >= at_least


@MOMENTS.condition
def hurt(moment: Moment, below: float) -> bool:
    """The hero's health is under this share of its maximum."""
    return moment.hero.hp < below * moment.hero.max_hp
