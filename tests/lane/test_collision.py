from collections import Counter
from dataclasses import dataclass
from math import hypot, inf
from random import Random

import pytest

from server_stub.lane.collision import OFF_GRID, Grid
from server_stub.lane.terrain import Terrain


@dataclass(eq=False)
class Ball:
    mass: float = 1.0
    radius: float = 0.4
    x: float = 0.0
    y: float = 0.0
    cell: int = OFF_GRID
    displaced_in: int = 0


@pytest.fixture
def grid():
    return Grid(Terrain(12, 12, [(8, 8)]))


def ball(grid, x, y, **traits):
    body = Ball(**traits)
    grid.put(body, x, y)
    return body


def gap(first, second):
    return hypot(first.x - second.x, first.y - second.y)


def test_a_push_passes_down_a_row_across_cells(grid):
    mover, second, third = (ball(grid, x, 5) for x in (2.0, 2.8, 3.6))
    assert grid.move(mover, 2.3, 5) == [second, third]
    assert [mover.x, second.x, third.x] == pytest.approx([2.3, 3.1, 3.9])


@pytest.mark.parametrize(("mass", "blocker_mass"), [(1, 5), (1, inf), (inf, inf)])
def test_the_mover_gives_way_to_what_it_cannot_push(grid, mass, blocker_mass):
    mover, blocker = ball(grid, 2, 5, mass=mass), ball(grid, 2.8, 5, mass=blocker_mass)
    grid.move(mover, 2.3, 5)
    assert (mover.x, blocker.x) == pytest.approx((2.0, 2.8))


def test_an_exact_overlap_is_pulled_apart(grid):
    first, second = ball(grid, 0, 5), ball(grid, 0, 5)
    grid.move(first, 0, 5)
    assert gap(first, second) == pytest.approx(0.8)


def test_a_body_walking_straight_at_a_tower_gets_round_it(grid):
    mover, _ = ball(grid, 5, 2), ball(grid, 5, 4, mass=inf)
    for _ in range(20):
        grid.move(mover, mover.x, mover.y + 0.3)
    assert mover.y > 5


def test_a_body_slides_along_a_wall(grid):
    mover = ball(grid, 8.2, 7.9)
    grid.move(mover, 8.4, 8.1)
    assert (mover.x, mover.y) == (8.4, 7.9)


def test_in_a_crush_nobody_is_pushed_twice_a_pass_or_off_the_ground(grid):
    random = Random(1)
    crowd = [ball(grid, random.uniform(9, 11.9), random.uniform(7, 10)) for _ in range(40)]
    longest = 0
    for mover in crowd * 5:
        pushed = grid.move(mover, mover.x + random.uniform(-0.4, 0.4), mover.y + 0.3) or []
        assert set(Counter([mover, *pushed]).values()) == {1}
        assert all(grid.terrain.is_free(body.x, body.y) for body in crowd)
        longest = max(longest, len(pushed))
    assert longest > 10


@pytest.mark.parametrize("start_x", [4.7, 4.9, 5.0, 5.1, 5.3, 5.5])
def test_a_body_walking_aslant_is_not_trapped_behind_a_tower(grid, start_x):
    mover, _ = ball(grid, start_x, 2.5), ball(grid, 5, 4, mass=inf)
    for _ in range(25):
        grid.move(mover, mover.x - 0.14, mover.y + 0.3)
    assert mover.y > 5
