"""Points and the shapes that skills cover. Distances are in tiles."""

from math import cos, hypot, radians

Point = tuple[float, float]


def direction(start: Point, end: Point, fallback: Point) -> Point:
    """The unit vector from `start` to `end`, or `fallback` where they coincide."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    length = hypot(dx, dy)
    return (dx / length, dy / length) if length else fallback


def offset(start: Point, heading: Point, distance: float) -> Point:
    return start[0] + heading[0] * distance, start[1] + heading[1] * distance


def in_rect(point: Point, origin: Point, heading: Point, length: float, width: float) -> bool:
    """Whether `point` is in the strip that starts at `origin` and runs along `heading`."""
    dx, dy = point[0] - origin[0], point[1] - origin[1]
    along = dx * heading[0] + dy * heading[1]
    across = dx * heading[1] - dy * heading[0]
    return 0 <= along <= length and abs(across) <= width / 2


def in_sector(point: Point, origin: Point, heading: Point, radius: float, angle_degrees: float) -> bool:
    """Whether `point` is in the fan at `origin` that opens evenly about `heading`."""
    dx, dy = point[0] - origin[0], point[1] - origin[1]
    distance = hypot(dx, dy)
    along = dx * heading[0] + dy * heading[1]
    return distance <= radius and along >= distance * cos(radians(angle_degrees / 2))
