import pytest

from server_stub.rules.battle import Refused
from server_stub.rules.buffs import add_buff
from server_stub.rules.damage import kill

ZAP = (
    "zap: {windup: 0.5, cooldown: 3, target: {range: circle, radius: 3}, effects: [{do: attack, amount: 7}]}"
)
BUFFS = """
stun: {type: ability, disable: [act], lasts: 2}
hush: {type: ability, disable: [skill], lasts: 2}
"""


@pytest.fixture
def duel(yard):
    def build(mode, deployed=False):
        units = f"mage: {{attributes: {{max_hp: 50}}, skills: {{{mode}}}}}"
        game = yard(skills=ZAP, buffs=BUFFS, units=units)
        dummy = game.put("dummy", 1, 6, 12)
        return game, game.put("mage", 0, 6, 10, deployed), dummy

    return build


def test_an_init_skill_needs_neither_deployment_nor_wind_up(duel):
    game, mage, dummy = duel("init: zap")
    game.run(0.1)
    assert dummy.hp == 93
    game.run(9)
    assert (dummy.hp, game.states(mage)) == (93, ["idle"])


def test_a_birth_skill_is_wound_up_once_after_deployment(duel):
    game, mage, dummy = duel("birth: zap")
    game.run(1.4)
    assert (mage.state, dummy.hp) == ("skill", 100)
    game.run(0.1)
    assert dummy.hp == 93
    game.run(9)
    assert dummy.hp == 93


def test_an_auto_skill_goes_off_whenever_it_is_ready_and_has_a_target(duel):
    game, _, dummy = duel("auto: [zap]", deployed=True)
    game.run(6)
    assert dummy.hp == 86
    game.world.relocate(dummy, (6, 20))
    game.run(9)
    assert len(game.events("cast", skill="zap")) == 2


def test_a_manual_skill_waits_for_its_order_and_then_its_cooldown(duel):
    game, mage, dummy = duel("manual: zap", deployed=True)
    game.run(5)
    assert dummy.hp == 100
    game.send(0, "cast", unit=mage.uid)
    game.run(3.5)
    assert (dummy.hp, game.events("recharge")[0]["ready"]) == (93, 86)
    with pytest.raises(Refused, match="no skill that it can cast now"):
        game.send(0, "cast", unit=mage.uid)
    game.run(0.1)
    game.send(0, "cast", unit=mage.uid)


@pytest.mark.parametrize("buff", ["stun", "hush"])
def test_an_interrupted_skill_is_wound_up_afresh(duel, buff):
    game, mage, dummy = duel("manual: zap", deployed=True)
    game.send(0, "cast", unit=mage.uid)
    game.run(0.4)
    add_buff(game.world, mage, buff, dummy)
    game.run(2.4)
    assert dummy.hp == 100
    game.run(0.1)
    assert dummy.hp == 93


def test_a_dead_skill_goes_off_where_the_unit_fell(duel):
    game, mage, dummy = duel("dead: zap")
    kill(game.world, mage, dummy)
    game.run(5)
    assert dummy.hp == 93


def test_clients_meet_a_unit_before_its_initial_buff(yard):
    game = yard(buffs="ward: {type: protect, amount: 5}", units="monk: {buffs: [ward]}")
    monk = game.put("monk", 0, 6, 6)
    assert [event["e"] for event in game.world.events if event["unit"] == monk.uid] == ["spawn", "buff"]


def test_a_revived_unit_gets_up_where_it_fell_and_fights_on(yard):
    game = yard(
        units="medic: {skills: {init: raise}}",
        skills="raise: {target: {side: ally, dead: true}, effects: [{do: evocate}]}",
    )
    soldier = game.put("soldier", 0, 6, 10)
    kill(game.world, soldier, soldier)
    game.run(1)
    game.put("medic", 0, 8, 10)
    game.run(2)
    assert game.states(soldier) == ["fixed", "ahead"]
    assert game.world.teams[0].count(soldier) == 1


def test_content_that_feeds_on_itself_voids_the_battle_with_its_seed(yard):
    game = yard(
        units="hydra: {skills: {init: split}}", skills="split: {effects: [{do: create, unit: hydra}]}"
    )
    game.put("hydra", 0, 6, 6)
    game.run(1)
    assert game.battle.result.void
    assert "seed 7: split > split" in game.battle.result.reason
    assert game.battle.wake_s is None
