"""The content of the lane game: the shared rules, and its own cards, maps and monsters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from robots.ai import Rulebook, build_rules
from robots.files import InputError, Problems, quote, suggest
from server_stub.lane.displacement import Absorb, Follow, Gather, Move, Push, Transfer
from server_stub.lane.fighter import DECK_SIZE
from server_stub.lane.monsters import MONSTER_EVENTS, MONSTER_LEAVES
from server_stub.lane.ranges import RangeSelector
from server_stub.lane.specs import CardSpec, LaneSkill, LaneUnitSpec, MapSpec
from server_stub.lane.zones import ArrowField, AuraField, StillField
from server_stub.rules.attributes import BUILT_IN_ATTRIBUTES, AttributeSpec
from server_stub.rules.buff_types import BUFF_TYPES
from server_stub.rules.content import Rules, Vocabulary, build_entries, load_rules, read_entries
from server_stub.rules.effects import EFFECTS

CONTENT_FOLDER = Path(__file__).parents[1] / "content" / "lane"

VOCABULARY = Vocabulary(
    effects={
        **EFFECTS,
        "move": Move,
        "gather": Gather,
        "transfer": Transfer,
        "push": Push,
        "field": StillField,
        "field_arrow": ArrowField,
        "field_aura": AuraField,
    },
    buffs={**BUFF_TYPES, "follow": Follow, "absorb": Absorb},
    attributes={
        **BUILT_IN_ATTRIBUTES,
        # Tiles a second. Any faster and one stride could clear an obstacle.
        "speed": AttributeSpec(most=2.2, visible=True),
        # Tiles from its edge to its target's.
        "reach": AttributeSpec(default=0.3),
        "sight": AttributeSpec(default=5.5),
        # Seconds between main attacks.
        "interval": AttributeSpec(default=1.2, least=0.1),
    },
    selector=RangeSelector,
    skill=LaneSkill,
    unit=LaneUnitSpec,
)


@dataclass(frozen=True)
class Content:
    rules: Rules
    cards: Mapping[str, CardSpec]
    maps: Mapping[str, MapSpec]
    rulebooks: Mapping[str, Rulebook]

    def kind_of(self, card_id: str) -> str:
        unit_id = self.cards[card_id].unit
        return self.rules.units[unit_id].kind if unit_id else "spell"


def load_content(folder: Path) -> Content:
    """Raises InputError, with the file and line of each mistake."""
    rules = load_rules(folder, VOCABULARY)
    card_file = read_entries(folder / "cards.yaml")
    if len(card_file.data) < DECK_SIZE:
        raise InputError.at(card_file.locate(), f"a deck needs {DECK_SIZE} different cards.")
    monster_file = read_entries(folder / "monsters.yaml", optional=True)
    problems = Problems()
    rulebooks = {}
    with rules.checking():
        cards = build_entries(CardSpec, card_file, problems)
        maps = build_entries(MapSpec, read_entries(folder / "maps.yaml"), problems)
        for unit_id in monster_file.data:
            if unit_id not in rules.units:
                hint = suggest(unit_id, rules.units)
                problems.add(monster_file.locate(unit_id), f"there is no unit {quote(unit_id)}.{hint}")
            elif book := build_rules(monster_file, MONSTER_LEAVES, problems, unit_id, events=MONSTER_EVENTS):
                rulebooks[unit_id] = book
    problems.raise_if_any()
    return Content(rules, cards, maps, rulebooks)


@cache
def default_content() -> Content:
    return load_content(CONTENT_FOLDER)
