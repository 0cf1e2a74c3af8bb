from itertools import pairwise, product
from math import dist, inf, nan

import pytest

from server_stub.lane import default_content
from server_stub.lane.terrain import Terrain, centre

WALL = Terrain(12, 24, [(x, 11) for x in range(9)])


def test_a_clear_way_has_no_corners():
    assert WALL.route((1, 1), (8, 9)) == ()


def test_a_route_turns_only_at_the_end_of_the_wall():
    corners = WALL.route((1, 5), (1, 18))
    legs = list(pairwise([centre((1, 5)), *corners, centre((1, 18))]))
    assert all(WALL.is_clear(*leg) for leg in legs)
    assert 1 <= len(corners) <= 3
    # A string pulled tight round the wall's end; walking the grid would take 23.
    taut = dist((1.5, 5.5), (9, 11)) + 1 + dist((9, 12), (1.5, 18.5))
    assert taut < sum(dist(*leg) for leg in legs) < taut * 1.08


def test_no_route_slips_between_two_corners_that_touch():
    assert Terrain(2, 2, [(0, 1), (1, 0)]).route((0, 0), (1, 1)) == ()


def test_something_thrown_stops_at_a_wall():
    assert WALL.slide((2, 9), (2, 14)) == (2, 10.75)


@pytest.mark.parametrize("point", [(-0.1, 3), (12, 3), (3, 24), (3, 11.5), (nan, 3), (3, inf)])
def test_ground_that_is_not_free(point):
    assert not WALL.is_free(*point)


def test_the_nearest_free_ground_is_beside_the_wall():
    assert WALL.nearest_free(2.5, 11.2) == (2.5, 10.5)


@pytest.mark.parametrize("map_id", ["river", "crypt"])
def test_following_first_corners_arrives_from_every_tile(map_id):
    terrain = default_content().maps[map_id].terrain
    goal = (6, 22)
    for tile in set(product(range(12), range(24))) - terrain.blocked:
        for _ in range(6):
            if corners := terrain.route(tile, goal):
                tile = (int(corners[0][0]), int(corners[0][1]))
        assert terrain.is_clear(centre(tile), centre(goal))
