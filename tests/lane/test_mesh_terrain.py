import math
import shutil
from itertools import product

import pytest

from server_stub.lane import start_battle
from server_stub.lane.content import CONTENT_FOLDER, load_content
from server_stub.lane.mesh_terrain import MeshTerrain
from server_stub.lane.terrain import centre
from server_stub.rules.record import digest


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    folder = shutil.copytree(CONTENT_FOLDER, tmp_path_factory.mktemp("mesh") / "lane")
    maps = folder / "maps.yaml"
    maps.write_text(maps.read_text().replace("  obstacles:", "  navigation: mesh\n  obstacles:"))
    return load_content(folder)


def test_a_route_turns_at_the_corners_of_the_wall():
    wall = MeshTerrain(12, 24, [(x, 11) for x in range(9)])
    assert wall.route((1, 5), (1, 18)) == ((9.3, 10.7), (9.3, 12.3))
    assert wall.route((1, 1), (8, 9)) == wall.route((1, 1), (3, 11)) == wall.route((1, 1), (40, 1)) == ()


@pytest.mark.parametrize("map_id", ["river", "crypt"])
def test_small_steps_towards_first_corners_arrive_from_every_tile(content, map_id):
    terrain, goal = content.maps[map_id].terrain, (6, 22)
    for tile in set(product(range(12), range(24))) - terrain.blocked:
        x, y = centre(tile)
        for _ in range(200):
            if (int(x), int(y)) == goal:
                break
            to = (*terrain.route((int(x), int(y)), goal), centre(goal))[0]
            share = 0.2 / math.dist((x, y), to)
            x, y = x + (to[0] - x) * share, y + (to[1] - y) * share
            assert terrain.is_free(x, y)
        assert (int(x), int(y)) == goal


def test_a_battle_on_the_mesh_is_repeatable_and_not_the_one_on_the_grid(content):
    setup = {"seed": 1, "map": "river"}
    battles = [start_battle(setup, each) for each in (content, content, None)]
    first, again, grid = (digest(battle.advance(math.inf)) for battle in battles)
    assert first == again != grid
    assert not battles[0].result.void
