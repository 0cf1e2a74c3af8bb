"""Faces and polygons, cut into triangles. Each result has the shape (triangle, corner, axis), height last."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from robots.ai.navigation.obj import Obj
from robots.ai.navigation.points import AXES, Up, read_point
from robots.files import InputError, Location

Floats = NDArray[np.float64]

# Cutting a polygon with many holes takes quadratic time.
MAX_POLYGON_POINTS = 10_000
# Ground covers at least this many times as much seen from above as seen from the side.
_CLEARLY_FLAT = 2.0


def tolerance_of(points: Floats) -> float:
    """Points this close are the same. Exporters round to three decimals, or to six digits."""
    extent = float(np.ptp(points.reshape(-1, 3), axis=0).max())
    return max(min(0.002, extent / 1000), extent * 1e-5, 1e-9)


def cross(first: Floats, second: Floats) -> Floats:
    """Seen from above: positive where `second` points to the left of `first`."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def cut_faces(obj: Obj, path: Path, up: Up | None, scale: Sequence[float]) -> tuple[Floats, Up]:
    """Raises InputError."""
    vertices = np.array(obj.vertices) * scale
    by_size: dict[int, list[int]] = {}
    for number, face in enumerate(obj.faces):
        by_size.setdefault(len(face), []).append(number)
    groups = [vertices[np.array([obj.faces[number] for number in numbers])] for numbers in by_size.values()]
    up = _up_axis(groups, up, path)
    tolerance = tolerance_of(np.concatenate([faces.reshape(-1, 3) for faces in groups]))
    triangles = []
    for (size, numbers), faces in zip(by_size.items(), groups, strict=True):
        faces = faces[..., [0, 2, 1]] if up == "y" else faces
        is_convex = _are_convex(faces) | (size == 3)
        triangles += [faces[is_convex][:, [0, corner, corner + 1]] for corner in range(1, size - 1)]
        if is_convex.all():
            continue
        drawn = np.asarray(shapely.polygons(faces[~is_convex]))
        mended = shapely.make_valid(drawn, method="structure", keep_collapsed=False)
        is_crossed = abs(shapely.area(mended) - shapely.area(drawn)) > tolerance * shapely.length(drawn)
        if is_crossed.any():
            line = obj.lines[np.array(numbers)[~is_convex][is_crossed][0]]
            raise InputError.at(
                Location(path, line), "the edges of this face cross. List its corners in order."
            )
        triangles.append(_cut(mended))
    return np.concatenate(triangles), up


def cut_polygons(outlines: Sequence[Any], holes: Sequence[Any], radius: float) -> Floats:
    """Raises ValueError."""
    if not 0 <= radius < np.inf:
        raise ValueError(f"a radius is a number from 0 up, not {radius!r}.")
    rings = [*outlines, *holes]
    if not all(isinstance(ring, Sequence) for ring in rings):
        raise ValueError("a polygon is a list of points.")
    if sum(map(len, rings)) > MAX_POLYGON_POINTS:
        raise ValueError(f"polygons may have {MAX_POLYGON_POINTS:,} points in all.")
    ground = shapely.union_all([_polygon(ring, f"outline {n}") for n, ring in enumerate(outlines, 1)])
    blocked = [_polygon(ring, f"hole {n}") for n, ring in enumerate(holes, 1)]
    for number, hole in enumerate(blocked, 1):
        if not ground.intersects(hole):
            raise ValueError(f"hole {number} lies outside every outline.")
    ground = ground.difference(shapely.union_all(blocked)) if blocked else ground
    if radius:
        # A round corner would take many triangles, and a mitred one is never nearer to the wall.
        ground = ground.buffer(-radius, join_style="mitre", mitre_limit=2.0)
    return _cut(shapely.force_3d(ground))


def _polygon(ring: Sequence[Any], name: str) -> shapely.Polygon:
    if len(ring) < 3 or not all(isinstance(point, Sequence) and len(point) == 2 for point in ring):
        raise ValueError(f"{name} must be a list of three or more points, each of two numbers.")
    polygon = shapely.Polygon(np.array([read_point(point, "z")[:2] for point in ring], dtype=float))
    if not polygon.is_valid:
        raise ValueError(f"{name} crosses itself or has no area: {shapely.is_valid_reason(polygon)}.")
    return polygon


def _cut(polygons: Any) -> Floats:
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons))
    return shapely.get_coordinates(pieces, include_z=True).reshape(-1, 4, 3)[:, :3]


def _are_convex(faces: Floats) -> NDArray[np.bool_]:
    edges = np.roll(faces, -1, axis=1) - faces
    fan = faces[:, 1:] - faces[:, :1]
    turns = np.hstack([cross(edges, np.roll(edges, -1, axis=1)), cross(fan[:, :-1], fan[:, 1:])])
    return np.asarray((turns > 0).all(axis=1) | (turns < 0).all(axis=1))


def _up_axis(groups: list[Floats], given: Up | None, path: Path) -> Up:
    seen = np.zeros(3)
    for faces in groups:
        fan = faces[:, 1:] - faces[:, :1]
        seen += abs(np.cross(fan[:, :-1], fan[:, 1:])).sum(axis=(0, 1))
    along = dict(zip(AXES, seen, strict=True))
    clear: Up | None = "y" if along["y"] > along["z"] else "z"
    if not seen.any():
        raise InputError.at(Location(path), "none of its faces has an area.")
    if along["x"] > _CLEARLY_FLAT * max(along["y"], along["z"]):
        raise InputError.at(Location(path), "its ground faces along x. Export it with y or z up.")
    if max(along["y"], along["z"]) < _CLEARLY_FLAT * min(along["y"], along["z"]):
        clear = None
    if given and clear and given != clear:
        message = f'with {given} up, its faces are walls. Did you mean "up: {clear}"?'
        raise InputError.at(Location(path), message)
    if not (up := given or clear):
        message = (
            'its faces are about as steep with y up as with z up. Say which it is, with "up: y" or "up: z". '
            "If it has walls, export the navigation mesh in place of the level."
        )
        raise InputError.at(Location(path), message)
    return up
