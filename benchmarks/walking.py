"""Navigation meshes: how long routes are, what they cost, and how long 1,000 searches hold the event loop."""

import math
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from random import Random

import gevent
import numpy as np
import shapely

sys.path.insert(0, str(Path(__file__).parents[1]))

from robots.ai import NavMesh
from robots.behaviour.searches import Searches
from robots.generator.garbage import GarbageCollector
from tests.ai.grounds import Shortest, rocks, tiles, tiles_as_obj

ROBOTS = 1_000


def from_tiles(free, height=lambda x, y: 0):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "map.obj").write_text(tiles_as_obj(free, height))
        return NavMesh.from_obj(path)


def rocky(random):
    outline, holes = rocks(random, 16)
    ground = shapely.Polygon(outline).difference(shapely.union_all([shapely.Polygon(hole) for hole in holes]))
    return NavMesh.from_polygons([outline], holes), ground


def tiled(random):
    free = tiles(random, 30, 25)
    return from_tiles(free), shapely.union_all([shapely.box(x, y, x + 1, y + 1) for x, y in free])


def show_lengths(make):
    excess = []
    for seed in range(40):
        mesh, ground = make(random := Random(seed))
        shortest = Shortest(ground)
        for start, goal in pairwise(mesh.random_point(random) for _ in range(51)):
            excess.append(mesh.route(start, goal).length / shortest.length(start[:2], goal[:2]) - 1)
    figures = f"mean {np.mean(excess):.1%}, p95 {np.percentile(excess, 95):.1%}, most {max(excess):.1%}"
    print(f"{make.__name__}: {len(excess)} routes, longer than the shortest by: {figures}")


def show_cost(name, call, arguments):
    began = time.process_time()
    for each in arguments:
        call(*each)
    print(f"{name}: {(time.process_time() - began) / len(arguments) * 1000:.3f} ms")


def show_turns(mesh, pairs):
    searches, turns, lengths = Searches(), [], []
    collector, collected_at = GarbageCollector(), 0.0  # As in a run.

    def search(start, goal):
        lengths.append((yield from mesh.search(start, goal)).length)

    for pair in pairs:
        searches.add(search(*pair))
    while len(lengths) < len(pairs):
        began = time.process_time()
        gevent.sleep(1e-9)
        if began - collected_at > 0.1:
            collector.collect_young()
            collected_at = began
        turns.append((time.process_time() - began) * 1000)
    collector.close()
    p50, p99, most = np.percentile(turns, [50, 99, 100])
    print(f"{len(pairs)} searches at once: a turn takes {p50:.2f} ms, p99 {p99:.2f}, at most {most:.2f}")


def main():
    show_lengths(rocky)
    show_lengths(tiled)
    free, began = tiles(Random(1), 172, 700, 12), time.process_time()
    mesh = from_tiles(free, lambda x, y: round(2 * math.sin(x / 9) * math.cos(y / 7), 3))
    print(f"{mesh.triangles} triangles: written and loaded in {time.process_time() - began:.1f} s")
    random = Random(2)
    points = [mesh.random_point(random) for _ in range(ROBOTS + 1)]
    show_cost("locate", mesh.locate, [(point,) for point in points])
    show_cost("nearest", mesh.nearest, [((x + 1, y, z + 1),) for x, y, z in points])
    show_cost("route across the map", mesh.route, list(pairwise(points))[:200])
    show_cost(
        "route within 20", mesh.route, [(at, mesh.random_point(random, at, within=20)) for at in points]
    )
    show_turns(mesh, list(pairwise(points)))


if __name__ == "__main__":
    main()
