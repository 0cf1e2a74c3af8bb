"""A turn-based battle as the service sees it: its waves, its waits and its players' commands.

A command is checked against what was offered in `atb.before`, and nothing is touched until it has passed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

from server_stub.atb.content import TEAM_SIZE, Content, default_content
from server_stub.atb.field import GAUGE_LENGTH, Battlefield, Option, Runner
from server_stub.atb.phases import Phase
from server_stub.atb.setup import Hero, Setup, check_setup
from server_stub.atb.wave import Wave
from server_stub.rules.battle import Body, Push, Refused, Result
from server_stub.rules.chain import Runaway

T = TypeVar("T")


@dataclass(frozen=True)
class Survivor:
    """What a hero takes into the next wave. Buffs, cooldowns and summons stay behind."""

    hero: Hero
    hp: float | None = None
    energy: float | None = None


class AtbBattle:
    def __init__(self, setup: Setup, content: Content) -> None:
        self.result: Result | None = None
        self.wake_s: float | None = 0.0
        self._setup = setup
        self._content = content
        self._random = Random(setup.seed)
        self._stage = content.stages[setup.stage] if setup.stage else content.arena
        self._humans = [side for side in (0, 1) if setup.side(side).human]
        self._on_auto: set[int] = set()
        self._watching: set[int] = set()
        self._choice: Body | None = None
        self._pushes: list[Push] = []
        self._wave_number = 0
        self._wave: Wave | None = None
        self._heroes: dict[Runner, Hero] = {}

    @property
    def wave(self) -> Wave:
        assert self._wave is not None, "advance() starts the battle"
        return self._wave

    def advance(self, now_s: float) -> list[Push]:
        while self.wake_s is not None and self.wake_s <= now_s:
            self._go_on(self._stop_waiting, self.wake_s)
        return self._take_pushes()

    def command(self, side: int, name: str, body: Mapping[str, Any], now_s: float) -> list[Push]:
        if self.result:
            raise Refused("battle_over")
        if name == "atb.act":
            option = self._check_action(side, body)
            self._go_on(lambda: self.wave.choose(option, "player"), now_s)
        elif name == "atb.auto":
            self._set_auto(side, _field(body, "on", bool), now_s)
        elif name == "atb.skip":
            self._check_round(body)
            if side not in self._watching:
                raise Refused("stale_round", "no timeline is playing for you")
            self._watching.remove(side)
            if not self._watching:
                self._go_on(self._stop_waiting, now_s)
        else:
            raise Refused("unknown_command")
        return self._take_pushes()

    def forfeit(self, side: int, reason: str) -> list[Push]:
        if not self.result:
            self._finish(Result(1 - side, reason))
        return []

    def snapshot(self, side: int) -> Body:
        wave = self._wave
        if wave is None:
            return {"wave": 0, "round": 0, "units": [], "choice": None, "timeline": None}
        return {
            **self._describe_wave(wave.units_at_cast if wave.timeline else wave.unit_views()),
            "round": wave.round,
            "choice": self._choice,
            "timeline": wave.timeline,
        }

    def dispose(self) -> None:
        self._drop_wave()

    def _drop_wave(self) -> None:
        if self._wave:
            self._wave.field.dispose()
            self._wave = None

    def _check_round(self, body: Mapping[str, Any]) -> None:
        number = _field(body, "round", int)
        if self._wave is None or number != self._wave.round:
            raise Refused("stale_round")

    def _check_action(self, side: int, body: Mapping[str, Any]) -> Option:
        uid, skill_id = _field(body, "unit", int), _field(body, "skill", str)
        target = None if body.get("target") is None else _field(body, "target", int)
        self._check_round(body)
        wave = self.wave
        unit = wave.field.units.get(uid)
        if unit is None or unit.side != side or unit is wave.referee:
            raise Refused("not_your_unit")
        if unit is not wave.actor or not wave.options:
            raise Refused("not_your_turn")
        if skill_id not in unit.spec.skills:
            raise Refused("unknown_skill")
        option = next((option for option in wave.options if option.skill.id == skill_id), None)
        if option is None:
            raise Refused("skill_not_ready")
        if target is None:
            return option
        aimed_at = [legal for legal in option.legal if legal.uid == target]
        if not aimed_at:
            raise Refused("bad_target")
        return option._replace(targets=aimed_at)

    def _set_auto(self, side: int, is_on: bool, now_s: float) -> None:
        if not is_on:
            self._on_auto.discard(side)
            return
        self._on_auto.add(side)
        if self._choice and self._choice["side"] == side:
            self._go_on(lambda: self.wave.choose(None, "tree"), now_s)

    def _is_played(self, side: int) -> bool:
        return side in self._humans and side not in self._on_auto

    def _stop_waiting(self) -> None:
        if self._wave is None:
            self._begin_wave([Survivor(hero) for hero in self._team(0)])
        elif self._wave.options:
            self._wave.choose(None, "timeout")
        else:
            self._wave.timeline = None

    def _go_on(self, resume: Callable[[], None], now_s: float) -> None:
        """Run from one wait to the next, or to the end."""
        self._choice = None
        self._watching = set()
        try:
            resume()
            self.wave.run()
            while self.wave.phase == Phase.BATTLE_END and not self.result:
                self._end_wave()
        except Runaway as runaway:
            self._finish(Result(None, str(runaway), void=True))
        if not self.result:
            self._wait(now_s)

    def _wait(self, now_s: float) -> None:
        wave = self.wave
        if wave.timeline:
            self._watching = set(self._humans)
            self.wake_s = now_s + wave.timeline["duration_s"]
            return
        # Clients are still showing the rounds before this one, and that time is not held against them.
        timeout_s = self._setup.choice_timeout_s + wave.unshown_s
        wave.unshown_s = 0.0
        self.wake_s = now_s + timeout_s
        self._choice = self._pushes[-1].body["choice"] = {
            "side": wave.actor.side,
            "unit": wave.actor.uid,
            "timeout_s": round(timeout_s, 3),
            "options": [
                {"skill": option.skill.id, "targets": [unit.uid for unit in option.legal]}
                for option in wave.options
            ],
        }

    def _team(self, side: int) -> list[Hero]:
        if side == 1 and self._stage.waves:
            return [
                Hero(id=unit, level=self._stage.level) for unit in self._stage.waves[self._wave_number - 1]
            ]
        if heroes := self._setup.side(side).heroes:
            return list(heroes)
        pool = self._content.heroes
        return [Hero(id=hero) for hero in self._random.sample(pool, min(TEAM_SIZE, len(pool)))]

    def _begin_wave(self, survivors: list[Survivor]) -> None:
        """Each wave is a battle of its own, which knows nothing of the one before."""
        earlier_rounds = self._wave.round if self._wave else 0
        self._drop_wave()
        field = Battlefield(self._content.rules, self._setup.seed)
        field.random.seed(self._random.getrandbits(64))
        self._wave_number += 1
        self._wave = wave = Wave(self._content, field, self._is_played, self._pushes, earlier_rounds)
        self._heroes = {self._enter(survivor, 0): survivor.hero for survivor in survivors}
        for hero in self._team(1):
            self._enter(Survivor(hero), 1)
        if self._stage.referee:
            wave.appoint_referee(self._stage.referee)
        # The units' views already show what happened as they entered.
        field.take_events()
        opening = self._describe_wave(wave.unit_views())
        wave.battle_begin()
        self._pushes.append(Push("atb.wave", {**opening, "events": field.take_events()}))

    def _enter(self, survivor: Survivor, side: int) -> Runner:
        hero = survivor.hero
        unit = self.wave.field.spawn(
            hero.id, side, hero.level, hero.growth, self._setup.side(side).multiplier
        )
        if survivor.hp is not None and survivor.energy is not None:
            unit.hp = min(unit.hp, survivor.hp)
            unit.attributes.set("energy", survivor.energy)
        return unit

    def _end_wave(self) -> None:
        standing = self.wave.field.standing_sides()
        if standing == {0} and self._wave_number < len(self._stage.waves):
            self._begin_wave(
                [
                    Survivor(hero, unit.hp, unit.attributes.base("energy"))
                    for unit, hero in self._heroes.items()
                    if unit.alive and unit.home_side == 0
                ]
            )
            self.wave.run()
        elif len(standing) == 1:
            self._finish(Result(standing.pop(), "defeat"))
        else:
            self._finish(Result(None, "round_limit" if standing else "defeat"))

    def _describe_wave(self, units: list[Body]) -> Body:
        """It carries how each buff looks, so that a replay needs no content."""
        return {
            "wave": self._wave_number,
            "waves": max(1, len(self._stage.waves)),
            "gauge_length": GAUGE_LENGTH,
            "units": units,
            "buff_shows": self._content.buff_shows,
        }

    def _finish(self, result: Result) -> None:
        self.result, self.wake_s, self._choice = result, None, None

    def _take_pushes(self) -> list[Push]:
        pushes = self._pushes.copy()
        self._pushes.clear()
        return pushes


def _field(body: Mapping[str, Any], key: str, kind: type[T]) -> T:
    value = body.get(key)
    if type(value) is not kind:
        raise Refused("bad_request", f'"{key}" should be of type {kind.__name__}')
    return value


def start_battle(setup: Mapping[str, Any], content: Content | None = None) -> AtbBattle:
    """Raises Refused("bad_setup"). The first call of `advance` begins the battle."""
    content = content or default_content()
    return AtbBattle(check_setup(setup, content), content)
