import pytest

from server_stub.lane import default_content
from server_stub.lane.battle import LaneBattle, Seat
from server_stub.rules.battle import Refused, Result
from server_stub.rules.damage import Hit, deal, kill
from tests.lane.harness import Yard


class Crypt(Yard):
    """The shipped dungeon, with a player who does nothing."""

    def __init__(self):
        content = default_content()
        self.battle = LaneBattle(content, "crypt", [Seat(list(content.cards)[:8]), Seat()], seed=1)
        self.world = self.battle.world
        self.keep, self.lich, self.warden, _ = self.world.living
        self.pushes = []
        self.run(3)

    def wound(self, unit, to_share):
        while unit.hp > to_share * unit.stats["max_hp"]:
            deal(self.world, Hit(self.keep, unit, 20))
        self.run(0.3)

    def casts(self, skill):
        return len(self.events("cast", skill=skill))


def test_the_boss_sends_ghouls_until_it_is_woken():
    game = Crypt()
    game.run(14)
    assert game.casts("call_ghouls") == 2
    game.wound(game.lich, 0.75)
    assert game.events("say") == []
    game.wound(game.lich, 0.69)
    assert (len(game.events("say")), game.lich.stacks("bone_armour")) == (1, 1)
    game.run(30)
    assert game.casts("call_ghouls") == 2


def test_each_phase_brings_the_boss_another_skill():
    game = Crypt()
    for x in (5, 7):
        giant = game.put("giant", 0, x, 21.5)
        giant.attributes.modify("disarmed", "test", 1)
    game.run(3)
    assert (game.casts("grave_wind"), game.casts("nova")) == (0, 0)
    game.wound(game.lich, 0.69)
    game.run(3)
    assert (game.casts("grave_wind"), game.casts("nova")) == (1, 0)
    game.wound(game.lich, 0.29)
    assert game.lich.stacks("frenzy") == 1
    game.run(5)
    assert game.casts("nova") == 1


def test_a_summoned_ghoul_avenges_its_fellow():
    game = Crypt()
    first, second = (unit for unit in game.world.living if unit.spec.id == "ghoul")
    kill(game.world, first, game.keep)
    game.run(0.2)
    assert second.stacks("frenzy") == 1


def test_a_warden_guards_its_post_and_runs_back_to_it_when_hurt():
    game = Crypt()
    assert game.warden.state == "idle"
    game.world.relocate(game.warden, (1, 19))
    game.wound(game.warden, 0.39)
    assert game.warden.state == "run"
    game.run(4)
    assert game.warden.distance_to((3.5, 15.5)) <= 0.5


def test_a_monster_s_shot_needs_no_report(yard):
    game = yard("dungeon")
    _, dummy = game.put("archer", 1, 6, 14), game.put("dummy", 0, 6, 10)
    game.run(1.4)
    assert dummy.hp == 90
    with pytest.raises(Refused, match="no player"):
        game.send(1, "hit", shot=1, target=dummy.uid)


def test_the_dungeon_wins_if_it_lasts_out(yard):
    game = yard("dungeon")
    game.run(999)
    assert (game.battle.result, game.world.tick) == (Result(1, "time"), 1800)
