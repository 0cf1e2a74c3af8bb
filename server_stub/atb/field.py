"""Who stands in a turn-based battle, the gauge they run round, and what each may do on its turn."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import AfterValidator, Field

from server_stub.atb.phases import ACTIVE_PHASES
from server_stub.rules.attributes import Attributes
from server_stub.rules.cast import Cast
from server_stub.rules.names import MAX_NUMBER, SkillId, known
from server_stub.rules.skills import SkillSpec, cooldown_left
from server_stub.rules.unit import Unit, UnitSpec
from server_stub.rules.world import World

GAUGE_LENGTH = 1000.0
# A unit that stood still would never reach the turn on which its slowing ends.
MIN_SPEED = 1.0


class AtbSkill(SkillSpec):
    cost: float = Field(default=0.0, ge=0, le=MAX_NUMBER)
    """Energy."""
    aimed: bool = False
    """The player names one of the legal targets."""
    moves: bool = False
    """The caster runs to its target, which it cannot do while fixed."""
    timeline: Annotated[str, known("timeline")] | None = None


def _active_phase(name: str) -> str:
    if name not in ACTIVE_PHASES:
        raise ValueError(f"passive trees run at {', '.join(ACTIVE_PHASES)}")
    return name


class AtbUnitSpec(UnitSpec):
    skills: tuple[SkillId, ...] = ()
    """The first is the main attack."""
    tactic: Annotated[str, known("tactic")] | None = None
    passives: dict[Annotated[str, AfterValidator(_active_phase)], Annotated[str, known("passive")]] = Field(
        default_factory=dict
    )


class Runner(Unit):
    __slots__ = ("counts", "distance", "lot")
    spec: AtbUnitSpec

    def __init__(self, uid: int, spec: UnitSpec, side: int, attributes: Attributes, lot: float) -> None:
        super().__init__(uid, spec, side, attributes)
        self.distance = 0.0
        self.counts = 0
        # Breaks ties on the gauge, which the order of entry would give to the first side every time.
        self.lot = lot

    @property
    def speed(self) -> float:
        return max(MIN_SPEED, self.stats["speed"])

    def view(self) -> dict[str, Any]:
        return super().view() | {"kind": self.spec.kind, "gauge": round(self.distance)}


class Option(NamedTuple):
    """A skill that a unit can use now: whom a player may aim it at, and whom it takes otherwise."""

    skill: AtbSkill
    legal: Sequence[Unit]
    targets: Sequence[Unit]


class Battlefield(World[Runner]):
    # A unit's clock is its own turns, each counted once before it acts and once after. One turn of content's
    # time is thus a whole lap, whether a buff came during the holder's turn or during another's.
    STEPS_PER_TIME: ClassVar[int] = 2

    actor: Runner | None = None
    round = 0
    # The phases for which any unit that has entered has a passive tree.
    passive_phases: frozenset[str] = frozenset()

    def now(self, unit: Runner) -> int:
        return unit.counts

    def make_unit(self, uid: int, spec: UnitSpec, side: int, attributes: Attributes) -> Runner:
        assert isinstance(spec, AtbUnitSpec)
        self.passive_phases = self.passive_phases.union(spec.passives)
        return Runner(uid, spec, side, attributes, self.random.random())

    def died(self, unit: Runner) -> None:
        unit.distance = 0.0

    def run_gauge(self) -> Runner:
        """The unit with the least time left acts and starts a new lap. The others run for that time."""
        living = self.living
        speeds = [unit.speed for unit in living]
        time, _, place = min(
            [((GAUGE_LENGTH - unit.distance) / speeds[at], unit.lot, at) for at, unit in enumerate(living)]
        )
        for unit, speed in zip(living, speeds, strict=True):
            unit.distance = min(GAUGE_LENGTH, unit.distance + speed * time)
        actor = living[place]
        actor.distance = 0.0
        return actor

    def standing_sides(self) -> set[int]:
        """Summons and subdued enemies do not keep a side in the battle."""
        return {unit.home_side for unit in self.living if unit.owner is None}

    def can_act(self, unit: Unit) -> bool:
        return unit.hp > 0 and not (unit.stats["stunned"] or unit.stats["gone"])

    def option(self, unit: Unit, skill_id: str) -> Option | None:
        """None unless the unit has the skill, may use it now, and has someone to use it on."""
        spec, skill, stats = unit.spec, self.rules.skills[skill_id], unit.stats
        assert isinstance(spec, AtbUnitSpec) and isinstance(skill, AtbSkill)
        if (
            skill_id not in spec.skills
            or stats["energy"] < skill.cost
            or stats["disarmed" if skill_id == spec.skills[0] else "silenced"]
            or (skill.moves and stats["fixed"])
            or (skill.cooldown and cooldown_left(self, unit, skill_id))
        ):
            return None
        if skill.target is None:
            return Option(skill, (), (unit,))
        aim = skill.target.aim(Cast(self, unit, ()))
        return Option(skill, aim.legal if skill.aimed else (), aim.picked) if aim.picked else None

    def options(self, unit: Runner) -> list[Option]:
        return [option for skill_id in unit.spec.skills if (option := self.option(unit, skill_id))]
