import subprocess
import sys
from collections import Counter
from itertools import pairwise
from math import dist, hypot, sin, sqrt
from random import Random
from statistics import fmean

import pytest
import shapely

from robots.ai import NavMesh, NoRoute, Route
from tests.ai.grounds import Shortest, box, rocks, tiles, tiles_as_obj
from tests.ai.manual import blocks

# A wall from the left side, with a way round at x 8 to 10.
ROOM = [box(0, 0, 10, 10)], [box(0, 4, 8, 2)]


def test_a_route_is_pulled_tight_round_a_wall():
    route = NavMesh.from_polygons(*ROOM).route((4, 1), (4, 9))
    assert route.points == ((4, 1, 0), (8, 4, 0), (8, 6, 0), (4, 9, 0))
    assert route.length == 12
    assert [route.at(far) for far in (-1, 2.5, 6, 99)] == [(4, 1, 0), (6, 2.5, 0), (8, 5, 0), (4, 9, 0)]


def test_a_route_to_where_it_starts_has_no_length():
    route = NavMesh.from_polygons(*ROOM).route((8, 4), (8, 4))
    assert (route.points, route.length, route.at(1)) == (((8, 4, 0),), 0, (8, 4, 0))


def test_a_radius_keeps_routes_from_walls_and_closes_narrow_ways():
    route = NavMesh.from_polygons(*ROOM, radius=0.5).route((4, 1), (4, 9))
    assert route.points[1:3] == ((8.5, 3.5, 0), (8.5, 6.5, 0))
    with pytest.raises(NoRoute, match="different islands"):
        NavMesh.from_polygons(*ROOM, radius=1.1).route((4, 2), (4, 8))


def test_no_route_slips_between_corners_that_touch():
    assert NavMesh.from_polygons([box(0, 0, 1, 1), box(1, 1, 1, 1)]).islands == 2


def test_a_goal_off_the_mesh_is_refused_and_a_start_beside_it_is_not():
    mesh = NavMesh.from_polygons(*ROOM, up="y")
    with pytest.raises(NoRoute, match=r"goal \(x 3, z 4.5\) is off the mesh.*\(x 3, y 0, z 4\)"):
        mesh.route((1, 1), (3, 4.5))
    assert mesh.route((3, 4.5), {"x": 3, "z": 1}).points == ((3, 0, 4), (3, 0, 1))
    with pytest.raises(NoRoute, match=r"start .* is off the mesh"):
        mesh.route((-2.1, 1), (3, 1))
    with pytest.raises(NoRoute, match="off the mesh"):
        mesh.route((1, 1), (3, 9, 0))
    with pytest.raises(ValueError, match="needs x and z, since y is up"):
        mesh.route((1, 1), {"x": 3, "y": 1})


@pytest.mark.parametrize(
    ("outlines", "holes", "radius", "said"),
    [
        ([[(0, 0), (2, 2), (2, 0), (0, 2)]], [], 0, "outline 1 crosses itself"),
        (box(0, 0, 1, 1), [], 0, "outline 1 must be a list of three or more points"),
        ([box(0, 0, 1, 1)], [box(5, 5, 1, 1)], 0, "hole 1 lies outside"),
        ([box(0, 0, float("nan"), 1)], [], 0, "must be a number"),
        ([box(0, 0, 1, 1)], [], 0.6, "no ground is left"),
        ([], [], 0, "no ground is left"),
        ([box(0, 0, 1, 1)] * 2501, [], 0, "10,000 points"),
    ],
)
def test_mistakes_in_polygons(outlines, holes, radius, said):
    with pytest.raises(ValueError, match=said):
        NavMesh.from_polygons(outlines, holes, radius=radius)


def rocky(random, _):
    outline, holes = rocks(random)
    ground = shapely.Polygon(outline).difference(shapely.union_all([shapely.Polygon(hole) for hole in holes]))
    return NavMesh.from_polygons([outline], holes), ground


def tiled(random, folder):
    free = tiles(random, 16, 12)
    (folder / "map.obj").write_text(tiles_as_obj(free))
    return NavMesh.from_obj(folder / "map.obj"), shapely.union_all(
        [shapely.box(x, y, x + 1, y + 1) for x, y in free]
    )


def patched(random, folder):
    """Each row is cut at places of its own, so that nearly every join is a T-junction."""
    free, text = tiles(random, 16, 12), ""
    for x, y in free:
        cut = round(random.uniform(0.2, 0.8), 2)
        for corners in box(x, y, cut, 1), box(x + cut, y, 1 - cut, 1)[::-1]:
            text += "".join(f"v {u:.2f} {v} 0\n" for u, v in corners) + "f -4 -3 -2 -1\n"
    (folder / "map.obj").write_text(text)
    return NavMesh.from_obj(folder / "map.obj"), shapely.union_all(
        [shapely.box(x, y, x + 1, y + 1) for x, y in free]
    )


@pytest.mark.parametrize("make", [rocky, tiled, patched])
def test_routes_stay_on_the_ground_and_are_nearly_the_shortest(make, tmp_path):
    ratios = []
    for seed in range(4):
        random = Random(seed)
        mesh, ground = make(random, tmp_path)
        assert mesh.area == pytest.approx(ground.area)
        shortest = Shortest(ground)
        # Whole numbers lie on edges and vertices, where a funnel has no width.
        anywhere = [[random.uniform(0, ground.bounds[2]) for _ in "xy"] for _ in range(40)]
        points = [tuple(map(round, point) if n % 3 else point) for n, point in enumerate(anywhere)]
        inside = [point for point in points if ground.covers(shapely.Point(point))]
        assert [point for point in points if mesh.locate(point)] == inside
        for start, goal in pairwise(inside):
            if (best := shortest.length(start, goal)) is None:
                with pytest.raises(NoRoute):
                    mesh.route(start, goal)
            elif best:
                route = mesh.route(start, goal)
                assert (route.points[0][:2], route.points[-1][:2]) == (start, goal)
                assert shortest.holds(route)
                ratios.append(route.length / best)
    assert len(ratios) > 60
    assert 1 - 1e-9 < min(ratios) <= max(ratios) < 1.3
    assert fmean(ratios) < 1.02


def test_a_route_follows_the_ground_over_hills(tmp_path):
    random = Random(1)
    heights = [round(2 * sin(x / 3), 3) for x in range(17)]
    (tmp_path / "map.obj").write_text(tiles_as_obj(tiles(random, 16, 8), lambda x, y: heights[x]))
    mesh = NavMesh.from_obj(tmp_path / "map.obj")
    for _ in range(40):
        start = (
            mesh.random_point(random) if random.random() < 0.5 else mesh.nearest((random.randrange(16), 3))
        )
        route = mesh.route(
            start, mesh.nearest((random.randrange(16), random.choice([3, 9])), reachable_from=start)
        )
        for n in range(31):
            x, _, z = route.at(route.length * n / 30)
            left = min(int(x), 15)
            assert z == pytest.approx(
                heights[left] + (x - left) * (heights[left + 1] - heights[left]), abs=0.005
            )


def test_the_nearest_point_is_as_near_as_the_ground(tmp_path):
    random = Random(3)
    mesh, ground = rocky(random, tmp_path)
    for _ in range(100):
        point = [random.uniform(-30, 130) for _ in "xyz"]
        away = ground.distance(shapely.Point(point[:2]))
        assert dist(mesh.nearest(point), point) == pytest.approx(hypot(away, point[2]))
        assert dist(mesh.nearest(point[:2])[:2], point[:2]) == pytest.approx(away)


def test_random_points_are_reachable_seeded_and_uniform_by_area():
    mesh = NavMesh.from_polygons([box(0, 0, 30, 1), box(0, 1, 1, 10), box(50, 0, 2, 2)])
    random = Random(1)
    points = [mesh.random_point(random, (0.5, 0.5)) for _ in range(2000)]
    parts = Counter("arm" if y > 1 else x // 10 for x, y, _ in points)
    assert parts.keys() == {"arm", 0, 1, 2}
    assert all(abs(count - 500) < 4 * sqrt(500) for count in parts.values())
    assert mesh.random_point(Random(1), (0.5, 0.5)) == mesh.random_point(Random(1)) == points[0]
    assert mesh.random_point(random, (51, 1))[0] >= 50
    assert mesh.nearest((1, 1), reachable_from=(51, 1)) == (50, 1, 0)


@pytest.mark.parametrize("within", [0.5, 40])
def test_random_points_within_a_distance_fill_the_circle_evenly(within):
    mesh, random = NavMesh.from_polygons([box(0, 0, 200, 200)]), Random(2)
    points = [mesh.random_point(random, (0, 100), within=within) for _ in range(600)]
    assert all(x >= 0 and hypot(x, y - 100) <= within for x, y, _ in points)
    parts = Counter((y > 100, hypot(x, y - 100) > within / sqrt(2)) for x, y, _ in points)
    assert len(parts) == 4
    assert all(abs(count - 150) < 4 * sqrt(150) for count in parts.values())


def test_the_manual_prints_what_it_shows(capsys):
    exec(blocks("reference/walking.md", "python")[0], {})
    assert capsys.readouterr().out == blocks("reference/walking.md", "text")[0]


def test_a_route_tells_what_is_left():
    assert Route([(0, 0, 0), (1, 0, 0), (1, 0, 0), (1, 2, 0)]).beyond(0.5) == ((1, 0, 0), (1, 2, 0))


def test_the_geometry_libraries_load_only_with_a_mesh():
    code = "import sys, robots.scenario, server_stub.lane; print({'numpy', 'shapely'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
