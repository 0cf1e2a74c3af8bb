"""What a turn-based battle starts from."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from robots.files import Spec
from server_stub.atb.content import TEAM_SIZE, Content, default_content
from server_stub.rules.battle import Refused
from server_stub.rules.setup import Multiplier, read_setup, require

# Beyond anything a player can earn, and well short of where the arithmetic would suffer.
MAX_LEVEL = 1000
MAX_GROWTH_POINTS = 1e6


class Hero(Spec):
    id: str
    level: int = Field(default=1, ge=1, le=MAX_LEVEL)
    growth: dict[str, Annotated[float, Field(ge=0, le=MAX_GROWTH_POINTS)]] = Field(default_factory=dict)


HeroOrId = Annotated[Hero, BeforeValidator(lambda hero: {"id": hero} if isinstance(hero, str) else hero)]


class Side(Spec):
    human: bool = False
    heroes: Annotated[tuple[HeroOrId, ...], Field(min_length=1, max_length=TEAM_SIZE)] | None = None
    """Left out, a team is drawn from the seed."""
    multiplier: Multiplier = 1.0


class Setup(Spec):
    seed: int
    sides: tuple[Side, ...] = Field(default=(), max_length=2)
    stage: str | None = None
    choice_timeout_s: float = Field(default=15.0, gt=0)

    def side(self, number: int) -> Side:
        return self.sides[number] if number < len(self.sides) else Side()


def check_setup(data: Mapping[str, Any], content: Content | None = None) -> Setup:
    """Raises Refused("bad_setup")."""
    content = content or default_content()
    setup = read_setup(Setup, data)
    if setup.stage is not None:
        require(setup.stage, content.stages, "stage")
        if setup.side(1).human or setup.side(1).heroes:
            raise Refused("bad_setup", "on a stage, the second side is the stage's own")
    for side in setup.sides:
        heroes = side.heroes or ()
        if len({hero.id for hero in heroes}) < len(heroes):
            raise Refused("bad_setup", "a hero can be in a team only once")
        for hero in heroes:
            require(hero.id, content.heroes, "hero")
            for name in hero.growth:
                require(name, content.rules.growth_attributes, "growth attribute")
    return setup
