"""Points as users write them, and the axis that is up."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

from robots.files.problems import quote

Up = Literal["y", "z"]
Point = tuple[float, float, float]
# None for an axis that was left out.
PartialPoint = tuple[float | None, float | None, float | None]

AXES = "xyz"
# Far beyond any map, and small enough that areas keep their precision.
MAX_COORDINATE = 1e9


class NoRoute(ValueError):
    """A point is off the mesh, or cannot be reached."""


def read_point(value: Any, up: Up | None) -> PartialPoint:
    """From three numbers, the two along the ground, or a mapping by axis. Raises ValueError."""
    parts: list[Any] = []
    if isinstance(value, Mapping):
        parts = [value.get(axis, value.get(axis.upper())) for axis in AXES]
    elif isinstance(value, Sequence) and not isinstance(value, str | bytes) and len(value) in (2, 3):
        parts = list(value)
        if len(parts) == 2:
            parts.insert(AXES.index(up or "z"), None)
    if all(part is None for part in parts):
        raise ValueError(f"{quote(value)} is not a point. Write [x, y, z], or a mapping with x, y and z.")
    for part in parts:
        is_number = isinstance(part, Real) and not isinstance(part, bool)
        if part is not None and not (is_number and abs(part) <= MAX_COORDINATE):
            raise ValueError(f"a coordinate must be a number within ±{MAX_COORDINATE:,.0f}, not {part!r}.")
    x, y, z = (None if part is None else float(part) for part in parts)
    return x, y, z


def describe(point: Sequence[float | None]) -> str:
    named = (
        f"{axis} {round(part, 3) + 0.0:.10g}"
        for axis, part in zip(AXES, point, strict=True)
        if part is not None
    )
    return f"({', '.join(named)})"


def height_last(point: Point, up: Up) -> Point:
    """A mesh works with the height as the third number. This also changes such a point back."""
    return (point[0], point[2], point[1]) if up == "y" else point
