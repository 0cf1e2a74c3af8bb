"""Loading a folder of rule content, with every name and formula checked against its file and line."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from graphlib import CycleError
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from robots.ai import Tree, load_trees
from robots.files import Document, InputError, Problems, load_yaml, quote, validate
from server_stub.rules.attributes import BUILT_IN_ATTRIBUTES, AttributeSpec, AttributeTable
from server_stub.rules.buff_types import BUFF_TYPES
from server_stub.rules.buffs import BuffSpec, TagSpec
from server_stub.rules.effects import EFFECTS, Effect
from server_stub.rules.names import Scope, build_variant, checking, current_scope
from server_stub.rules.selectors import TARGET_LEAVES, Selector
from server_stub.rules.skills import MAX_SUB_SKILL_DEPTH, SkillSpec
from server_stub.rules.unit import ALL_PARTS, UnitSpec
from server_stub.rules.world import EVENTS

AnyBuff = Annotated[
    BuffSpec, PlainValidator(lambda data: build_variant(data, "type", current_scope().buff_types))
]


@dataclass(frozen=True)
class Vocabulary:
    """What one engine understands. Content that asks for more is refused at load."""

    effects: Mapping[str, type[Effect]] = field(default_factory=lambda: EFFECTS)
    buffs: Mapping[str, type[BuffSpec]] = field(default_factory=lambda: BUFF_TYPES)
    attributes: Mapping[str, AttributeSpec] = field(default_factory=lambda: BUILT_IN_ATTRIBUTES)
    selector: type[Selector] = Selector
    skill: type[SkillSpec] = SkillSpec
    unit: type[UnitSpec] = UnitSpec
    events: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Rules:
    attributes: AttributeTable
    tags: Mapping[str, TagSpec]
    buffs: Mapping[str, BuffSpec]
    skills: Mapping[str, SkillSpec]
    units: Mapping[str, UnitSpec]
    trees: Mapping[str, Tree]
    scope: Scope
    # Of every YAML file in the folder.
    digest: str

    @property
    def growth_attributes(self) -> list[str]:
        return [name for name, spec in self.attributes.specs.items() if spec.kind == "growth"]

    def checking(self) -> AbstractContextManager[None]:
        """Inside this, an engine's own files can use the field types that name content."""
        return checking(self.scope)


def read_entries(path: Path, *, optional: bool = False) -> Document:
    """A file that maps ids to entries."""
    if optional and not path.exists():
        return Document(path, {})
    document = load_yaml(path)
    if document.data is None:
        return replace(document, data={})
    if not isinstance(document.data, dict):
        raise InputError.at(document.locate(), "this file should be a mapping of ids to entries.")
    for key in document.data:
        if not isinstance(key, str):
            raise InputError.at(document.locate(key), f"the id {quote(key)} should be a name.")
    return document


def build_entries(
    kind: Any, document: Document, problems: Problems, *, named: bool = False
) -> dict[str, Any]:
    """Each entry as a `kind`. A `named` entry is given its key as its `id`."""
    if named:
        data = {
            key: {**entry, "id": key} if isinstance(entry, dict) else entry
            for key, entry in document.data.items()
        }
        document = replace(document, data=data)
    return {key: validate(kind, document, problems, key) for key in document.data}


def tree_names(path: Path) -> list[str]:
    trees = read_entries(path, optional=True).get("trees")
    return list(trees) if isinstance(trees, dict) else []


def load_rules(
    folder: Path, vocabulary: Vocabulary, other_names: Mapping[str, Collection[str]] | None = None
) -> Rules:
    """Raises InputError. `other_names` are kinds of content that only the engine's own fields refer to."""
    files = {
        kind: read_entries(folder / f"{kind}s.yaml", optional=kind == "tag")
        for kind in ("attribute", "tag", "buff", "skill", "unit")
    }
    names: dict[str, Collection[str]] = {kind: document.data.keys() for kind, document in files.items()}
    names["attribute"] = [*vocabulary.attributes, *names["attribute"]]
    names["event"] = sorted(EVENTS | vocabulary.events)
    names["tree"] = tree_names(folder / "trees.yaml")
    names["part"] = _part_addresses(files["unit"])
    names.update(other_names or {})
    scope = Scope(names, vocabulary.effects, vocabulary.buffs, vocabulary.selector)
    problems = Problems()
    trees = {}
    with checking(scope):
        attributes = _attribute_table(files["attribute"], vocabulary)
        names["static attribute"] = [name for name, s in attributes.specs.items() if s.kind == "static"]
        tags = build_entries(TagSpec, files["tag"], problems)
        buffs = build_entries(AnyBuff, files["buff"], problems, named=True)
        skills = build_entries(vocabulary.skill, files["skill"], problems, named=True)
        units = build_entries(vocabulary.unit, files["unit"], problems, named=True)
        if names["tree"]:
            with problems.collecting():
                trees = load_trees(folder / "trees.yaml", TARGET_LEAVES)
    problems.raise_if_any()
    for skill_id in skills:
        if _nests_too_deeply(skills, skill_id):
            message = f"sub-skills go round in a circle, or more than {MAX_SUB_SKILL_DEPTH} deep."
            problems.add(files["skill"].locate(skill_id, "sub_skills"), message)
    for unit in units.values():
        _check_bounds(unit, attributes, files["unit"], problems)
    problems.raise_if_any()
    return Rules(attributes, tags, buffs, skills, units, trees, scope, _digest(folder))


def _attribute_table(document: Document, vocabulary: Vocabulary) -> AttributeTable:
    problems = Problems()
    declared = build_entries(AttributeSpec, document, problems)
    problems.raise_if_any()
    for name, spec in declared.items():
        built_in = vocabulary.attributes.get(name)
        if name == "hp":
            problems.add(document.locate(name), '"hp" is a unit\'s current health. Declare "max_hp".')
        elif built_in and built_in.kind == "battle" and spec.kind == "static":
            problems.add(document.locate(name), f"the rules change {quote(name)}, so it cannot be static.")
        elif name == "max_hp" and spec.least < 1:
            declared[name] = spec.model_copy(update={"least": 1.0})
    problems.raise_if_any()
    try:
        return AttributeTable({**vocabulary.attributes, **declared})
    except CycleError as error:
        circle = error.args[1]
        message = f"attributes are derived from each other: {' > '.join(circle)}."
        raise InputError.at(document.locate(circle[0]), message) from None


def _check_bounds(unit: UnitSpec, attributes: AttributeTable, document: Document, problems: Problems) -> None:
    """In a battle such a value would be clamped, and the designer's number lost without a word."""
    holders: dict[tuple[str, ...], Mapping[str, float]] = {(): unit.attributes}
    holders |= {("parts", name): part.attributes for name, part in unit.parts.items()}
    for keys, values in holders.items():
        for name, value in values.items():
            if reason := attributes.specs[name].why_impossible(value):
                problems.add(document.locate(unit.id, *keys, "attributes", name), f"{name}: {reason}.")


def _part_addresses(units: Document) -> list[str]:
    addresses = [ALL_PARTS]
    for unit_id in units.data:
        parts = units.get(unit_id, "parts")
        for name in parts if isinstance(parts, dict) else ():
            addresses += [name, units.get(unit_id, "parts", name, "kind")]
    return addresses


def _nests_too_deeply(skills: Mapping[str, SkillSpec], skill_id: str, depth: int = 0) -> bool:
    return depth > MAX_SUB_SKILL_DEPTH or any(
        _nests_too_deeply(skills, sub_skill, depth + 1) for sub_skill in skills[skill_id].sub_skills
    )


def _digest(folder: Path) -> str:
    content = hashlib.sha256()
    for path in sorted(folder.rglob("*.yaml")):
        content.update(path.read_bytes())
    return content.hexdigest()
