"""The lobby's content file, checked at load."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from robots.files import Problems, Spec, load_yaml, suggest, validate

CONTENT_FILE = Path(__file__).parents[1] / "content" / "lobby" / "lobby.yaml"

Items = dict[str, PositiveInt]
Bonus = dict[str, float]


class Item(Spec):
    sells_for: NonNegativeInt = 0
    favour: NonNegativeInt = 0
    opens_to: Items = Field(default_factory=dict)


class Upgrade(Spec):
    """Anything with levels. It never rises above the building or science that it is `capped_by`."""

    max_level: PositiveInt
    cost: Items
    capped_by: str | None = None
    bonus: Bonus = Field(default_factory=dict)

    def cost_of(self, level: int) -> dict[str, int]:
        return {item: count * level for item, count in self.cost.items()}


class Building(Upgrade):
    yields_per_minute: Items = Field(default_factory=dict)


class Heroes(Spec):
    starting: PositiveInt
    recruit_cost: Items
    level: Upgrade


class Favour(Spec):
    points: list[PositiveInt]
    bonus: Bonus


class LobbyContent(Spec):
    format: Literal[1]
    items: dict[str, Item]
    starting_bag: Items
    heroes: Heroes
    favour: Favour
    keepsakes: dict[str, Upgrade]
    buildings: dict[str, Building]
    sciences: dict[str, Upgrade]
    victory_reward: Items


def load_lobby(growth_attributes: Collection[str], path: Path = CONTENT_FILE) -> LobbyContent:
    document = load_yaml(path)
    problems = Problems()
    content = validate(LobbyContent, document, problems)
    problems.raise_if_any()
    assert content is not None
    known = {
        "item": content.items.keys(),
        "growth attribute": growth_attributes,
        "building or science": content.buildings.keys() | content.sciences.keys(),
    }
    for kind, name, keys in _references(content):
        if name not in known[kind]:
            problems.add(document.locate(*keys), f'there is no {kind} "{name}".{suggest(name, known[kind])}')
    problems.raise_if_any()
    return content


def _references(content: LobbyContent) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    def each(kind: str, names: Mapping[str, object], *keys: str) -> list[tuple[str, str, tuple[str, ...]]]:
        return [(kind, name, (*keys, name)) for name in names]

    yield from each("item", content.starting_bag, "starting_bag")
    yield from each("item", content.victory_reward, "victory_reward")
    yield from each("item", content.heroes.recruit_cost, "heroes", "recruit_cost")
    yield from each("growth attribute", content.favour.bonus, "favour", "bonus")
    for name, item in content.items.items():
        yield from each("item", item.opens_to, "items", name, "opens_to")
    for name, building in content.buildings.items():
        yield from each("item", building.yields_per_minute, "buildings", name, "yields_per_minute")
    sections: dict[str, Mapping[str, Upgrade]] = {
        "heroes": {"level": content.heroes.level},
        "keepsakes": content.keepsakes,
        "buildings": content.buildings,
        "sciences": content.sciences,
    }
    for section, upgrades in sections.items():
        for name, upgrade in upgrades.items():
            yield from each("item", upgrade.cost, section, name, "cost")
            yield from each("growth attribute", upgrade.bonus, section, name, "bonus")
            if upgrade.capped_by:
                yield "building or science", upgrade.capped_by, (section, name, "capped_by")
