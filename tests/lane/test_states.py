import pytest

from server_stub.lane.states import STATES
from server_stub.lane.thinking import ACTIONS
from server_stub.rules.buffs import add_buff

CONTROL = """
stun: {type: ability, disable: [act], lasts: 2}
root: {type: fixed, lasts: 2}
disarm: {type: ability, disable: [attack], lasts: 2}
cloak: {type: stealth, lasts: 2}
charm: {type: subdue, lasts: 2}
haste: {type: property, lasts: 10, modify: [{attribute: speed, percent: 100%}]}
flicker: {type: property, every: 0.1, modify: [{attribute: attack, flat: 1}]}
"""


def test_every_state_has_an_action():
    assert sorted(ACTIONS) == sorted(STATES)


def test_a_soldier_deploys_marches_pursues_fights_and_marches_on(yard):
    game = yard()
    soldier, dummy = game.put("soldier", 0, 6, 4, deployed=False), game.put("dummy", 1, 6, 13)
    game.run(0.9)
    assert (soldier.state, soldier.y) == ("fixed", 4)
    game.run(21)
    assert game.states(soldier)[:4] == ["ahead", "pursue", "attack", "ahead"]
    assert (dummy.state, dummy.alive) == ("dead", False)


@pytest.mark.parametrize(
    ("buff", "tiles"), [(None, 6), ("haste", 12), ("flicker", 6), ("stun", 4), ("root", 4)]
)
def test_six_seconds_of_marching(yard, buff, tiles):
    game = yard(buffs=CONTROL)
    soldier = game.put("soldier", 0, 6, 3)
    if buff:
        add_buff(game.world, soldier, buff, soldier)
    game.run(6)
    assert soldier.y == pytest.approx(3 + tiles, abs=0.3)


@pytest.mark.parametrize(("buff", "blows"), [(None, 5), ("root", 5), ("stun", 3), ("disarm", 3)])
def test_five_seconds_of_fighting(yard, buff, blows):
    game = yard(buffs=CONTROL)
    soldier, dummy = game.put("soldier", 0, 6, 10), game.put("dummy", 1, 6, 10.8)
    if buff:
        add_buff(game.world, soldier, buff, soldier)
    game.run(5)
    assert dummy.hp == 100 - 10 * blows


def test_a_unit_with_nothing_to_do_is_idle_until_an_enemy_shows_itself(yard):
    game = yard(buffs=CONTROL)
    archer, dummy = game.put("archer", 0, 6, 10), game.put("dummy", 1, 6, 13)
    add_buff(game.world, dummy, "cloak", dummy)
    game.run(1.9)
    assert archer.state == "idle"
    game.run(1.2)
    assert (archer.state, archer.target) == ("attack", dummy)


def test_a_unit_walks_round_a_wall(yard):
    game = yard("walled")
    soldier = game.put("soldier", 0, 1, 9)
    game.run(25)
    assert game.states(soldier)[0] == "walk"
    assert (soldier.state, soldier.target) == ("attack", game.keeps[1])
    assert max(event["x"] for event in game.events("move", unit=soldier.uid)) >= 9


def test_a_siege_unit_passes_troops_by(yard):
    game = yard(units="ram: {siege: true, attributes: {speed: 1, attack: 9}, skills: {main: strike}}")
    ram, dummy = game.put("ram", 0, 6, 12), game.put("dummy", 1, 7, 13)
    game.run(12)
    assert (ram.target, dummy.hp) == (game.keeps[1], 100)


def test_a_subdued_unit_turns_on_its_friends_for_a_while(yard):
    game = yard(buffs=CONTROL)
    soldier, friend = game.put("soldier", 1, 6, 12), game.put("dummy", 1, 6, 12.8)
    add_buff(game.world, soldier, "charm", game.keeps[0])
    game.run(5)
    assert (friend.hp, soldier.side, soldier.state) == (80, 1, "ahead")


def test_a_taunt_draws_a_unit_from_a_nearer_enemy(yard):
    game = yard(
        units="bully: {attributes: {max_hp: 100}, skills: {init: jeer}}",
        skills="jeer: {target: {range: circle, radius: 5}, effects: [{do: taunt, lasts: 9}]}",
    )
    soldier, _ = game.put("soldier", 0, 6, 10), game.put("dummy", 1, 6, 10.8)
    game.run(1)
    bully = game.put("bully", 1, 9, 10)
    game.run(6)
    assert (soldier.target, soldier.state) == (bully, "attack")
