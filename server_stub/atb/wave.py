"""One battle between two line-ups: what happens in each of the twelve phases.

Invariants:
- Every round pushes `atb.before` and then `atb.after`, whatever happens in it.
- The machine stops only to wait for a choice, for a timeline to play, or at the end.
- The field has settled at the end of every phase.
"""

from collections.abc import Callable
from typing import Literal

from robots.ai import Mind, Tree
from server_stub.atb.content import Content
from server_stub.atb.field import AtbSkill, Battlefield, Option, Runner
from server_stub.atb.phases import Phase, step
from server_stub.atb.timelines import Binding, build_timeline
from server_stub.atb.trees import Turn
from server_stub.rules.battle import Body, Push
from server_stub.rules.buffs import run_timers
from server_stub.rules.cast import Cast
from server_stub.rules.skills import begin_cast, resolve_cast

# Two teams of healers could go on for ever. A five-a-side battle takes about sixty rounds.
MAX_ROUNDS = 400

Chooser = Literal["player", "tree", "timeout", "none"]


class Wave:
    def __init__(
        self,
        content: Content,
        field: Battlefield,
        is_played: Callable[[int], bool],
        pushes: list[Push],
        earlier_rounds: int,
    ) -> None:
        self.content = content
        self.field = field
        self.phase: str = Phase.BATTLE_BEGIN.value
        self.referee: Runner | None = None
        # While a player is choosing: what from.
        self.options: list[Option] = []
        # While an ultimate plays: its timeline, and the units as they stood before its damage.
        self.timeline: Body | None = None
        self.units_at_cast: list[Body] = []
        # How long clients take to show the rounds since the battle last waited.
        self.unshown_s = 0.0
        self._is_played = is_played
        self._pushes = pushes
        self._earlier_rounds = earlier_rounds
        self._choice: Option | None = None
        self._chooser: Chooser = "none"
        self._minds: dict[tuple[int, str], Mind] = {}
        self._cast: Cast | None = None
        self._built_timeline: Body | None = None

    @property
    def actor(self) -> Runner:
        assert self.field.actor is not None
        return self.field.actor

    @property
    def round(self) -> int:
        """Numbers go on from wave to wave, so that a late command can never fit a later round."""
        return self._earlier_rounds + self.field.round

    def appoint_referee(self, unit_id: str) -> None:
        self.referee = self.field.spawn(unit_id, side=0)
        self.field.living.remove(self.referee)
        # Or damage that answers its skills could kill it.
        self.referee.attributes.set("gone", 1)

    def unit_views(self) -> list[Body]:
        return [unit.view() for unit in self.field.units.values() if unit is not self.referee]

    def run(self) -> None:
        while not (self.options or self.timeline or self.phase == Phase.BATTLE_END):
            step(self)

    def choose(self, option: Option | None, chooser: Chooser) -> None:
        """End the wait for a player. With no option, the unit's tactic chooses."""
        self.options = []
        self._choice, self._chooser = option or self._follow_tactic(), chooser

    def is_over(self) -> bool:
        return self._is_decided() or self.field.round >= MAX_ROUNDS

    def battle_begin(self) -> None:
        for unit in self.field.living:
            self.field.publish(self.phase, unit)
        self._run_passives()

    def next_actor(self) -> None:
        self.field.actor = self.field.run_gauge()

    def round_begin(self) -> None:
        self.field.round += 1
        self._choice, self._chooser, self._cast = None, "none", None
        self.field.give_energy(self.actor, self.actor.stats["energy_per_turn"])

    def before_first_count(self) -> None:
        self._enliven()

    def after_first_count(self) -> None:
        self._count()
        self._enliven()

    def select_skill(self) -> None:
        actor, field = self.actor, self.field
        if field.can_act(actor) and not self._is_decided():
            if actor.owner is None and actor.side == actor.home_side and self._is_played(actor.side):
                self.options = field.options(actor)
            else:
                self.choose(None, "tree")
        gauges = [[unit.uid, round(unit.distance)] for unit in field.living]
        self._push("atb.before", side=actor.side, gauges=gauges, choice=None)

    def before_skill(self) -> None:
        if self._choice:
            self._enliven()

    def after_skill(self) -> None:
        if self._choice and self.field.can_act(self.actor):
            self._release(self._choice)
            self._enliven()

    def before_second_count(self) -> None:
        self._enliven()

    def after_second_count(self) -> None:
        self._count()
        self._enliven()

    def round_end(self) -> None:
        skill = self._cast.skill if self._cast else None
        show_s = skill.show.duration_s if skill and not self._built_timeline else 0.0
        self.unshown_s += show_s
        self.timeline, self._built_timeline = self._built_timeline, None
        self._push(
            "atb.after",
            skill=skill.id if skill else None,
            by=self._chooser if skill else "none",
            show_s=show_s,
            cues=[[cue.at_s, cue.play] for cue in skill.show.cues] if skill else [],
            timeline=self.timeline,
        )

    def battle_end(self) -> None:
        self.field.actor = None

    def _is_decided(self) -> bool:
        return len(self.field.standing_sides()) < 2

    def _push(self, name: str, **body: object) -> None:
        events = self.field.take_events()
        self._pushes.append(
            Push(name, {"round": self.round, "unit": self.actor.uid, "events": events, **body})
        )

    def _count(self) -> None:
        actor = self.actor
        actor.counts += 1
        if actor.counts >= actor.next_due:
            run_timers(self.field, actor)

    def _enliven(self) -> None:
        """The actor's buffs hear of this phase, and then every passive tree for it runs."""
        if self.actor.listeners:
            self.field.publish(self.phase, self.actor)
        self._run_passives()

    def _run_passives(self) -> None:
        field, phase = self.field, self.phase
        field.settle()
        if phase not in field.passive_phases:
            return
        units = [unit for unit in field.living if phase in unit.spec.passives]
        if self.referee and phase in self.referee.spec.passives:
            units.append(self.referee)
        for unit in units:
            if (unit is self.referee or field.can_act(unit)) and not self._is_decided():
                self._think(self.content.passives[unit.spec.passives[phase]], unit)
                field.settle()

    def _follow_tactic(self) -> Option | None:
        """What the actor's tactic chooses, or else the last of its skills that it can use."""
        actor = self.actor
        if actor.spec.tactic and (
            choice := self._think(self.content.tactics[actor.spec.tactic], actor).choice
        ):
            return choice
        usable = (self.field.option(actor, skill_id) for skill_id in reversed(actor.spec.skills))
        return next(filter(None, usable), None)

    def _think(self, tree: Tree, unit: Runner) -> Turn:
        """A unit keeps its mind for the whole wave, so that `once` and `cooldown` nodes remember."""
        turn = Turn(Cast(self.field, unit, ()), field=self.field)
        key = (unit.uid, self.phase)
        if key not in self._minds:
            self._minds[key] = tree.start(turn, self.field.random)
        mind = self._minds[key]
        mind.owner = turn
        mind.tick(self.field.round)
        return turn

    def _release(self, choice: Option) -> None:
        field, actor = self.field, self.actor
        if choice.skill.cost:
            field.give_energy(actor, -choice.skill.cost)
        self._cast = cast = begin_cast(field, actor, choice.skill.id, choice.targets)
        skill = cast.skill
        assert isinstance(skill, AtbSkill)
        if skill.timeline is None:
            resolve_cast(cast)
            return
        # The outcome is worked out now, since the clips need its figures. It stays behind the `timeline`
        # event, and out of snapshots, until the timeline has played.
        self.units_at_cast = self.unit_views()
        field.events.append({"e": "timeline", "unit": actor.uid})
        first = len(field.events)
        resolve_cast(cast)
        field.settle()
        figures = [
            {"unit": event["unit"], "amount": event["amount"], "crit": event["crit"]}
            for event in field.events[first:]
            if event["e"] == "damage" and event["source"] == actor.uid
        ]
        targets = [target.uid for target in cast.targets]
        timeline = self.content.timelines[skill.timeline]
        self._built_timeline = build_timeline(
            Binding(timeline, skill.name or skill.id, actor.uid, targets, figures)
        )
