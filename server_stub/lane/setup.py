"""What a battle starts from. It arrives as plain data, part of it straight from a client."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from robots.files import Spec
from robots.system.chance import stream
from server_stub.bot import default_playbook, draft_deck
from server_stub.lane.battle import LaneBattle, Seat
from server_stub.lane.content import Content, default_content
from server_stub.lane.fighter import DECK_SIZE
from server_stub.rules.battle import Refused
from server_stub.rules.setup import Multiplier, read_setup, require

LADDER_PROFILE = "middle"
DEFAULT_MAP = "meadow"


class Side(Spec):
    human: bool = False
    deck: tuple[str, ...] | None = None
    """Left out, it is drafted from the seed as the bot would."""
    profile: str = LADDER_PROFILE
    multiplier: Multiplier = 1.0


class Setup(Spec):
    seed: int
    map: str = DEFAULT_MAP
    sides: tuple[Side, ...] = Field(default=(), max_length=2)

    def side(self, number: int) -> Side:
        return self.sides[number] if number < len(self.sides) else Side()


def check_setup(data: Mapping[str, Any], content: Content | None = None) -> Setup:
    """Raises Refused("bad_setup")."""
    content = content or default_content()
    setup = read_setup(Setup, data)
    require(setup.map, content.maps, "map")
    if content.maps[setup.map].dungeon and (setup.side(1).human or setup.side(1).deck):
        raise Refused("bad_setup", "in a dungeon, the second side is the dungeon's own")
    for side in setup.sides:
        require(side.profile, default_playbook().profiles, "profile")
        if side.deck is not None and not len(side.deck) == len(set(side.deck)) == DECK_SIZE:
            raise Refused("bad_setup", f"a deck is {DECK_SIZE} different cards")
        for card in side.deck or ():
            require(card, content.cards, "card")
    return setup


def weakens_bot(profile: str, map_id: str | None) -> bool:
    """Whether the profile is worse than the ladder's in any way. Raises Refused("bad_setup")."""
    setup = check_setup({"seed": 0, "map": map_id or DEFAULT_MAP, "sides": [{}, {"profile": profile}]})
    if default_content().maps[setup.map].dungeon:
        return False
    profiles = default_playbook().profiles
    asked, usual = profiles[profile], profiles[LADDER_PROFILE]
    return asked.reaction > usual.reaction or asked.mistakes > usual.mistakes or asked.noise > usual.noise


def start_battle(data: Mapping[str, Any], content: Content | None = None) -> LaneBattle:
    """Raises Refused("bad_setup")."""
    content = content or default_content()
    setup = check_setup(data, content)
    seats = []
    for number in (0, 1):
        side = setup.side(number)
        if number == 1 and content.maps[setup.map].dungeon:
            seats.append(Seat(multiplier=side.multiplier))
        else:
            deck = side.deck or draft_deck(stream(setup.seed, "draft", number), list(content.cards))
            seats.append(Seat(deck, None if side.human else side.profile, side.multiplier))
    return LaneBattle(content, setup.map, seats, setup.seed)
