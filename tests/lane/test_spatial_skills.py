import pytest

from server_stub.lane.casting import release
from server_stub.rules.buffs import add_buff
from server_stub.rules.damage import kill

HURT = "effects: [{do: attack, amount: 10}]"


@pytest.fixture
def cast(yard):
    """A caster at (6, 8) uses one effect on enemies at the given places."""

    def build(effect, *places, point=None, map_id="open", target="{except_kinds: [tower]}"):
        game = yard(map_id, skills=f"trick: {{target: {target}, effects: [{{{effect}}}]}}")
        caster = game.put("dummy", 0, 6, 8)
        enemies = [game.put("dummy", 1, *place) for place in places]
        release(game.world, caster, "trick", point=point)
        return game, caster, *enemies

    return build


@pytest.mark.parametrize(("distance", "y"), [(2, 10), (9, 12.2), (-3, 5)])
def test_move_dashes_up_to_the_target_or_leaps_back(cast, distance, y):
    game, caster, _ = cast(f"do: move, distance: {distance}", (6, 13))
    assert caster.place == pytest.approx((6, y))
    assert game.events("move", unit=caster.uid)[-1]["y"] == y


def test_gather_pulls_towards_the_point(cast):
    _, _, left, right = cast("do: gather, distance: 2", (2, 15), (7, 15), point=(6, 15))
    assert (left.place, right.place) == ((4, 15), (6, 15))


def test_push_throws_away_from_the_caster(cast):
    _, _, enemy = cast("do: push, distance: 5", (6.6, 8.8))
    assert enemy.place == pytest.approx((9.6, 12.8))


def test_a_wall_stops_a_push_but_not_a_transfer(cast):
    _, _, pushed = cast("do: push, distance: 5", (6, 10), map_id="walled")
    _, _, fetched = cast("do: transfer, ahead: 1", (6, 15), map_id="walled")
    assert (pushed.place, fetched.place) == ((6, 10.75), (6, 9))


def test_nothing_moves_a_tower(cast):
    game, _ = cast("do: transfer", target="{kind: tower}")
    assert game.keeps[1].place == (6, 23)


def test_a_field_pulses_on_whoever_is_in_it(cast):
    field = f"do: field, lasts: 4, covers: {{range: circle, radius: 1}}, {HURT}"
    game, _, stays, late = cast(field, (3, 15), (9, 15), point=(3, 15))
    game.run(2)
    game.world.relocate(late, (4, 15))
    game.run(9)
    assert (stays.hp, late.hp, len(game.events("zone_end"))) == (60, 80, 1)


def test_an_arrow_field_hits_each_unit_on_its_way_once(cast):
    arrow = f"do: field_arrow, lasts: 2, speed: 3, covers: {{range: circle, radius: 1}}, {HURT}"
    game, _, near, far, beyond, aside = cast(arrow, (6, 10), (6, 14), (6, 17), (9, 11))
    game.run(1)
    assert (near.hp, far.hp) == (90, 100)
    game.run(3)
    assert [unit.hp for unit in (near, far, beyond, aside)] == [90, 90, 100, 100]


def test_an_aura_goes_with_its_caster_and_dies_with_it(cast):
    aura = f"do: field_aura, lasts: 60, covers: {{range: circle, radius: 2}}, {HURT}"
    game, caster, enemy = cast(aura, (6, 15))
    game.run(3)
    game.world.relocate(caster, (6, 14))
    game.run(2)
    kill(game.world, caster, enemy)
    game.run(5)
    assert 70 <= enemy.hp <= 80
    assert game.world.zones == []


def test_an_energy_skill_pays_its_side(cast):
    game, _ = cast("do: energy, amount: 2", target="{range: self}")
    assert [fighter.energy for fighter in game.world.fighters.values()] == [7, 5]


def test_a_follower_runs_after_its_leader_and_is_free_when_it_dies(yard):
    game = yard(buffs="heel: {type: follow, distance: 2}")
    leader, follower = game.put("dummy", 0, 2, 3), game.put("soldier", 0, 2, 10)
    add_buff(game.world, follower, "heel", leader)
    game.run(3)
    assert (follower.state, follower.y) == ("run", pytest.approx(10 - 3 * 1.5))
    game.run(20)
    assert follower.distance_to(leader.place) <= 2.3
    kill(game.world, leader, leader)
    game.run(9)
    assert follower.y > 10


def test_an_absorbed_unit_is_pulled_in_and_held(yard):
    game = yard(buffs="grip: {type: absorb, pull: 1, lasts: 3}")
    source, soldier = game.put("dummy", 1, 6, 5), game.put("soldier", 0, 6, 10)
    add_buff(game.world, soldier, "grip", source)
    game.run(0.6)
    assert soldier.y == pytest.approx(8)
    game.run(2.3)
    assert (soldier.y, soldier.state, source.hp) == (pytest.approx(5.8), "fixed", 100)
    game.run(1)
    assert source.hp == 90
