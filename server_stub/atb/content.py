"""The content of the turn-based game: the shared rules, and its own trees, timelines and stages."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

from pydantic import Field

from robots.ai import Leaves, Tree, load_trees
from robots.files import Location, Problems, Spec
from server_stub.atb.field import AtbSkill, AtbUnitSpec
from server_stub.atb.phases import ACTIVE_PHASES
from server_stub.atb.timelines import TimelineSpec
from server_stub.atb.trees import PASSIVE_LEAVES, TACTIC_LEAVES
from server_stub.rules.attributes import BUILT_IN_ATTRIBUTES, AttributeSpec
from server_stub.rules.battle import Body
from server_stub.rules.content import Rules, Vocabulary, build_entries, load_rules, read_entries, tree_names
from server_stub.rules.names import UnitId

CONTENT_FOLDER = Path(__file__).parents[1] / "content" / "atb"
TEAM_SIZE = 5
# The stage on which players meet each other.
ARENA = "arena"

VOCABULARY = Vocabulary(
    attributes={
        **BUILT_IN_ATTRIBUTES,
        "speed": AttributeSpec(kind="growth", default=100, visible=True),
        "energy_per_turn": AttributeSpec(),
    },
    skill=AtbSkill,
    unit=AtbUnitSpec,
    events=frozenset(phase.value for phase in ACTIVE_PHASES),
)


class Stage(Spec):
    waves: tuple[Annotated[tuple[UnitId, ...], Field(min_length=1, max_length=TEAM_SIZE)], ...] = ()
    level: int = Field(default=1, ge=1, le=1000)
    referee: UnitId | None = None
    """A unit that takes no part in the fighting, and whose passive trees are the stage's special rules."""


@dataclass(frozen=True)
class Content:
    rules: Rules
    passives: Mapping[str, Tree]
    tactics: Mapping[str, Tree]
    timelines: Mapping[str, TimelineSpec]
    arena: Stage
    stages: Mapping[str, Stage]
    heroes: tuple[str, ...]

    @cached_property
    def buff_shows(self) -> Body:
        return {buff.id: buff.show.model_dump(exclude_defaults=True) for buff in self.rules.buffs.values()}


def load_content(folder: Path) -> Content:
    """Raises InputError, with the file and line of each mistake."""
    timeline_file = read_entries(folder / "timelines.yaml", optional=True)
    stage_file = read_entries(folder / "stages.yaml", optional=True)
    names = {
        "timeline": list(timeline_file.data),
        "passive": tree_names(folder / "passives.yaml"),
        "tactic": tree_names(folder / "tactics.yaml"),
    }
    rules = load_rules(folder, VOCABULARY, names)
    problems = Problems()
    with rules.checking():
        passives = _trees(folder / "passives.yaml", PASSIVE_LEAVES, problems) if names["passive"] else {}
        tactics = _trees(folder / "tactics.yaml", TACTIC_LEAVES, problems) if names["tactic"] else {}
        timelines = build_entries(TimelineSpec, timeline_file, problems)
        stages = build_entries(Stage, stage_file, problems)
    for name, stage in stages.items():
        if stage and bool(stage.waves) == (name == ARENA):
            problems.add(stage_file.locate(name), f'every stage but "{ARENA}" has waves, and that has none.')
    heroes = tuple(unit.id for unit in rules.units.values() if unit.kind == "hero")
    if not heroes:
        problems.add(Location(folder / "units.yaml"), 'no unit has "kind: hero", so there can be no team.')
    problems.raise_if_any()
    arena = stages.pop(ARENA, Stage())
    return Content(rules, passives, tactics, timelines, arena, stages, heroes)


def _trees(path: Path, leaves: Leaves, problems: Problems) -> dict[str, Tree]:
    with problems.collecting():
        return load_trees(path, leaves)
    return {}


@cache
def default_content() -> Content:
    return load_content(CONTENT_FOLDER)
