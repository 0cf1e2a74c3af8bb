"""Casting a skill. Active, passive and triggered skills all go through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from robots.files import Spec
from server_stub.rules.cast import Cast
from server_stub.rules.effects import AnyEffect, run_effects
from server_stub.rules.names import MAX_NUMBER, SkillId, Time
from server_stub.rules.selectors import AnySelector
from server_stub.rules.unit import Unit

if TYPE_CHECKING:
    from server_stub.rules.world import World

# These bound the work of a single cast.
MAX_REPEATS = 50
MAX_SUB_SKILLS = 4
MAX_SUB_SKILL_DEPTH = 4


class HitSpec(Spec):
    """One hit of a skill. Its own `target` is selected afresh each time it strikes."""

    effects: tuple[AnyEffect, ...] = Field(min_length=1)
    target: AnySelector | None = None
    times: int = Field(default=1, ge=1, le=MAX_REPEATS)


class Counted(Spec):
    every: int = Field(ge=2)
    skill: SkillId


class Cue(Spec):
    """Something the client plays, this long after the cast."""

    at_s: float = Field(ge=0, le=MAX_NUMBER)
    play: str


class SkillShow(Spec):
    duration_s: float = Field(default=0.0, ge=0, le=MAX_NUMBER)
    cues: tuple[Cue, ...] = ()


class SkillSpec(Spec):
    id: str
    name: str = ""
    # Left out, the skill is cast on the caster.
    target: AnySelector | None = None
    before: tuple[AnyEffect, ...] = ()
    effects: tuple[AnyEffect, ...] = ()
    hits: tuple[HitSpec, ...] = ()
    after: tuple[AnyEffect, ...] = ()
    cooldown: Time | None = None
    sub_skills: tuple[SkillId, ...] = Field(default=(), max_length=MAX_SUB_SKILLS)
    counted: Counted | None = None
    show: SkillShow = SkillShow()

    def default_targets(self, cast: Cast) -> Sequence[Unit]:
        return self.target.select(cast) if self.target else (cast.caster,)


def cooldown_left(world: "World[Any]", unit: Unit, skill_id: str) -> int:
    """In steps of the engine's clock. A skill is usable at 0."""
    return max(0, unit.ready_at.get(skill_id, 0) - world.now(unit))


def begin_cast(
    world: "World[Any]",
    caster: Unit,
    skill_id: str,
    targets: Sequence[Unit] | None = None,
    point: tuple[float, float] | None = None,
) -> Cast:
    """Commit to a skill. Whether the caster may use it now is for the engine to have checked."""
    cast = Cast(world, caster, targets or (), point)
    if targets is None:
        cast.targets = world.rules.skills[skill_id].default_targets(cast)
    _commit(cast, skill_id)
    return cast


def _commit(cast: Cast, skill_id: str) -> None:
    world, caster = cast.world, cast.caster
    skill = world.rules.skills[skill_id]
    if skill.cooldown:
        caster.ready_at[skill_id] = world.after(caster, skill.cooldown)
    if skill.counted:
        uses = caster.uses[skill_id] = caster.uses.get(skill_id, 0) + 1
        if uses % skill.counted.every == 0:
            skill = world.rules.skills[skill.counted.skill]
            if skill.target:
                cast.targets = skill.target.select(cast)
    cast.skill = skill
    _announce(cast, skill)


def _announce(cast: Cast, skill: SkillSpec) -> None:
    targets = [target.uid for target in cast.targets]
    cast.world.events.append({"e": "cast", "unit": cast.caster.uid, "skill": skill.id, "targets": targets})


def resolve_cast(cast: Cast) -> None:
    """Carry out a cast that has begun. Reactions to it wait for `world.settle()`."""
    assert cast.skill is not None
    _carry_out(cast, cast.skill)
    if cast.caster.listeners and not cast.triggered:
        cast.world.publish("cast", cast.caster, cast.targets[0] if cast.targets else None)


def _carry_out(cast: Cast, skill: SkillSpec) -> None:
    if skill.before:
        run_effects(cast, skill.before, cast.targets)
    run_effects(cast, skill.effects, cast.targets)
    for hit in skill.hits:
        for _ in range(hit.times):
            run_effects(cast, hit.effects, hit.target.select(cast) if hit.target else cast.targets)
    if skill.after:
        run_effects(cast, skill.after, cast.targets)
    for skill_id in skill.sub_skills:
        sub_skill = cast.world.rules.skills[skill_id]
        sub_cast = replace(cast, skill=sub_skill, targets=sub_skill.default_targets(cast))
        _announce(sub_cast, sub_skill)
        _carry_out(sub_cast, sub_skill)


def cast_skill(
    world: "World[Any]",
    caster: Unit,
    skill_id: str,
    targets: Sequence[Unit] | None = None,
    point: tuple[float, float] | None = None,
) -> Cast:
    cast = begin_cast(world, caster, skill_id, targets, point)
    resolve_cast(cast)
    return cast


def set_off(cast: Cast, skill_id: str) -> bool:
    """Cast a passive or triggered skill, if it is off cooldown and has a target."""
    if cooldown_left(cast.world, cast.caster, skill_id):
        return False
    cast.targets = cast.targets or cast.world.rules.skills[skill_id].default_targets(cast)
    if cast.targets:
        _commit(cast, skill_id)
        resolve_cast(cast)
    return bool(cast.targets)
