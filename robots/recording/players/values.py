"""How a robot gets each value of a body. A template is a body with these in place of its values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from robots.recording.players.bodies import Path
from robots.recording.players.sessions import Origin


@dataclass(frozen=True)
class Fixed:
    value: Any


@dataclass(frozen=True)
class BuiltIn:
    """A `$value` that every robot has, such as `run.time_ms` or `account.name`."""

    name: str


@dataclass(frozen=True)
class Carried:
    """A value from an earlier reply, push or draw."""

    origin: Origin
    path: Path


@dataclass(frozen=True)
class InText:
    """A value inside text, as a token is in "Bearer …"."""

    before: str
    value: Carried | BuiltIn
    after: str


@dataclass
class Pick:
    """An item of a list that the server gave."""

    source: Carried
    # By a field of the item: the value that it must have, or a list of those that it may have.
    where: dict[Path, Any] = field(default_factory=dict)
    # Each item can be chosen once, until the list comes anew.
    once: bool = False


@dataclass
class Choice:
    """One of the recorded values. A more common one is listed more often."""

    values: list[Any]


@dataclass
class Between:
    low: float
    high: float


class NewId:
    pass


Draw = Pick | Choice | Between | NewId


def carried_in(template: Any) -> Iterator[Carried]:
    if isinstance(template, Carried):
        yield template
    elif isinstance(template, InText):
        yield from carried_in(template.value)
    elif isinstance(template, dict):
        yield from carried_in([*template, *template.values()])
    elif isinstance(template, list):
        for item in template:
            yield from carried_in(item)
