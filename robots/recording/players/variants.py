"""Splits a message that players use for several things, so that each use gets a row of its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import count
from typing import Any

from robots.recording.players.bodies import at, leaves, shape
from robots.recording.players.sessions import Form, Kind, Session, Step

# Keys that are ids would give a variant to every message.
_MOST_VARIANTS = 12
_FEWEST_IN_A_PLACE = 4

Labels = list[Hashable]


def split_variants(sessions: list[Session]) -> None:
    numbers = count(1)
    ways: tuple[Callable[[list[Step]], Labels], ...] = (_by_keys, _by_type, _by_place)
    for label in ways:
        alike: dict[Kind, list[Step]] = defaultdict(list)
        for step in (step for session in sessions for step in session.steps):
            if step.kind.form in (Form.MESSAGE, Form.HTTP):
                alike[step.kind].append(step)
        for kind, steps in alike.items():
            labels = label(steps)
            if 1 < len(different := dict.fromkeys(labels)) <= _MOST_VARIANTS:
                kinds = {each: kind._replace(variant=next(numbers)) for each in different}
                for step, each in zip(steps, labels, strict=True):
                    step.kind = kinds[each]


def _by_keys(steps: list[Step]) -> Labels:
    return [shape(step.body, in_lists=False) for step in steps]


def _by_type(steps: list[Step]) -> Labels:
    """Lists may just be longer or shorter. They tell uses apart if a field such as `type` does too."""
    shapes = [shape(step.body, in_lists=True) for step in steps]
    for types in _texts(steps) if 1 < len(set(shapes)) <= _MOST_VARIANTS else ():
        if len(set(zip(types, shapes, strict=True))) == len(set(types)) <= len(steps) // 3:
            return shapes
    return []


def _texts(steps: list[Step]) -> Iterator[list[Any]]:
    for path in [path for path, value in leaves(steps[0].body) if isinstance(value, str)][:20]:
        if all(isinstance(at(step.body, path), str) for step in steps):
            yield [at(step.body, path) for step in steps]


def _by_place(steps: list[Step]) -> Labels:
    """A body that always comes after a certain step, and nowhere else."""
    uses = [(step.before and step.before.kind, repr(step.body)) for step in steps]
    places, bodies, both = (
        Counter(place for place, _ in uses),
        Counter(body for _, body in uses),
        Counter(uses),
    )
    return [
        use if places[use[0]] == bodies[use[1]] == both[use] >= _FEWEST_IN_A_PLACE else None for use in uses
    ]
