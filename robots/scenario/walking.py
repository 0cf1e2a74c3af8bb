"""Loads the ground that robots walk on, and checks each walk against it."""

from __future__ import annotations

from dataclasses import replace
from math import inf
from random import Random
from typing import TYPE_CHECKING, Any

from robots import ai
from robots.behaviour.definitions import Facts, Playbook
from robots.behaviour.walking import POSITION, POSITION_FIELDS, RANDOM, Walk, Walking
from robots.files import Location, suggest
from robots.scenario.filling import StandIn
from robots.scenario.links import Links
from robots.scenario.source import Source
from robots.scenario.walking_spec import WalkingSpec

if TYPE_CHECKING:
    from robots.ai import NavMesh

_UNKNOWN: Any = object()


def build_walking(spec: WalkingSpec | None, links: Links) -> Walking | None:
    source = links.source
    if spec is None:
        has_walks = any(row.facts.walks for row in links.tables.rows.values())
        return Walking() if has_walks or not source.is_sound("walking") else None
    mesh = None
    with source.problems.collecting():
        mesh = _mesh(spec, source)
    walking = Walking(mesh, mesh.up if mesh else spec.up, spec.speed, None, spec.decimals)
    if spec.start is None or (mesh is None and (spec.mesh or spec.outlines)):
        return walking
    try:
        if spec.start == RANDOM:
            if mesh is None:
                raise ValueError('"random" needs "mesh" or "outlines".')
            return replace(walking, start="random")
        if mesh:
            mesh.start_at(spec.start)
        return replace(walking, start=walking.first_point(spec.start))
    except ValueError as error:
        source.error(("walking", "start"), str(error))
    return walking


def _mesh(spec: WalkingSpec, source: Source) -> NavMesh | None:
    given = spec.model_dump(include={"up", "step", "snap"}, exclude_none=True)
    try:
        if spec.outlines:
            return ai.NavMesh.from_polygons(spec.outlines, spec.holes, radius=spec.radius, **given)
        if not spec.mesh:
            return None
        mesh = ai.NavMesh.from_obj(
            source.need_file(spec.mesh, "mesh", "walking", "mesh"), scale=spec.scale, **given
        )
    except ValueError as error:
        source.error(("walking", "outlines" if spec.outlines else "scale"), str(error))
        return None
    if spec.step is None and mesh.lowest_ledge < inf:
        message = (
            f"parts of the mesh meet at a ledge of {mesh.lowest_ledge:.3g}, which robots do not climb. "
            'Set "step" to the highest that they should, in the units of the mesh.'
        )
        source.warn(("walking", "mesh"), message)
    return mesh


def check_walking(playbook: Playbook, links: Links) -> None:
    source, walking = links.source, playbook.walking
    rows = [(links.tables.written[id].locate("param"), row) for id, row in playbook.rows.items()]
    uses = [*((location, row.facts) for location, row in rows), *links.uses]
    has_python = bool(playbook.plugin_files)
    is_certain = links.is_all_read and not source.problems.errors and not has_python
    if is_certain and not any(facts.walks for _, facts in uses):
        for location, row in rows:
            if row.op in ("await_arrival", "stop_walking"):
                source.problems.add(location, f'row "{row.id}": {row.op} has no effect, since no row walks.')
        if walking and not any(read[0] == POSITION for _, facts in uses for read in facts.reads):
            source.error(("walking",), "`walking` has no effect: no row walks.")
    if walking is None or not _is_whole(walking, source):
        return
    is_placed = (
        has_python
        or any(POSITION in facts.writes for _, facts in uses)
        or any(POSITION in (rule.keep, rule.merge) for rule in playbook.push_rules.values())
    )
    for location, facts in uses:
        _check_position(facts, walking, location, source)
    for location, row in rows:
        for walk in row.facts.walks:
            try:
                _check_walk(walk, walking, StandIn(playbook.vars), keeps_start=not is_placed)
                if walking.start is None and not is_placed and is_certain:
                    raise ValueError(
                        'robots have no position. Set `walking.start`, or keep a point as "position".'
                    )
            except ValueError as error:
                source.problems.add(location, f'row "{row.id}": op "walk": {error}')


def _is_whole(walking: Walking, source: Source) -> bool:
    """After a mistake in the section, walks would only seem to be wrong."""
    written = source.document.get("walking")
    if not source.is_sound("walking") or not isinstance(written, dict):
        return written is None
    has_ground = walking.mesh or not (written.get("mesh") or written.get("outlines"))
    return bool(has_ground and (walking.start or written.get("start") is None))


def _check_position(facts: Facts, walking: Walking, location: Location, source: Source) -> None:
    if POSITION in facts.saves:
        source.problems.add(
            location, 'a saved "position" would hide where the robot is. Use keep to move it.'
        )
    for field in (read[1] for read in facts.reads if read[0] == POSITION and len(read) > 1):
        if field not in POSITION_FIELDS:
            message = (
                f"$position.{field} does not exist; a robot that walks has {', '.join(POSITION_FIELDS)}."
            )
            source.problems.add(location, message + suggest(field, POSITION_FIELDS))
        elif field == "heading" and not walking.up:
            source.problems.add(location, "$position.heading needs `walking.up`, which is y or z.")


def _check_walk(written: Walk, walking: Walking, stand_in: StandIn, keeps_start: bool) -> None:
    """As far as it is known at load. Raises ValueError."""
    known = stand_in.known
    to = known(written.to, _UNKNOWN)
    walk = Walk(to, known(written.speed, 1), known(written.within, 1), known(written.nearest, False))
    walk.checked_speed(walking)
    if to is _UNKNOWN:
        return
    walk.check_goal(walking)
    if (mesh := walking.mesh) and not walk.is_random:
        # Every random start is on the largest island, so any of them will do.
        start = mesh.random_point(Random(0)) if walking.start == RANDOM else walking.start
        if known(written.nearest, True):
            mesh.nearest(to)
        else:
            mesh.check(to, start if keeps_start else None)
