"""The keys under `walking`. Their docstrings become the JSON Schema's descriptions."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from robots.files import Spec

Distance = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Ring = tuple[tuple[float, ...], ...]

_NEEDS = {
    "scale": ("mesh",),
    "step": ("mesh",),
    "holes": ("outlines",),
    "radius": ("outlines",),
    "snap": ("mesh", "outlines"),
}


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class WalkingSpec(Spec):
    mesh: Annotated[str, Field(min_length=1)] | None = None
    """An OBJ file with the navigation mesh."""
    outlines: tuple[Ring, ...] = ()
    """In place of a file, flat ground: polygons, each a list of points."""
    holes: tuple[Ring, ...] = ()
    """Polygons that are cut out of the outlines."""
    radius: Distance = 0.0
    """How far robots stay from the edges of outlines and holes."""
    up: Annotated[Literal["y", "z"] | None, BeforeValidator(_lower)] = None
    """The axis that points up. By default the one that the file's faces show, and z for outlines."""
    scale: float | tuple[float, float, float] = 1.0
    """Multiplies the file's coordinates: one factor, or one for each axis."""
    step: Distance | None = None
    """The greatest difference in height at which two edges of the mesh are joined. By default 0.5."""
    snap: Distance | None = None
    """How far a point may be above or below the ground, and a robot beside it. By default 2."""
    start: Any = None
    """Where each robot is at first: a point, or `random`."""
    speed: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Units a second, for each walk that gives none."""
    decimals: Annotated[int, Field(ge=0, le=15)] | None = None
    """Rounds the numbers of `$position`. With 0 they are whole numbers."""

    @model_validator(mode="after")
    def _has_one_ground(self) -> Self:
        if self.mesh and self.outlines:
            raise ValueError('give either "mesh" or "outlines"')
        for key, grounds in _NEEDS.items():
            if key in self.model_fields_set and not any(getattr(self, ground) for ground in grounds):
                raise ValueError(f'"{key}" goes with ' + " or ".join(f'"{ground}"' for ground in grounds))
        return self
