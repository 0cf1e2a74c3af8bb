"""Several named knobs that move together, each from its easiest setting to its hardest."""

from collections.abc import Mapping
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from robots.files import Document, InputError, Problems, Spec, load_yaml, parse_duration, quote, validate
from robots.files.specs import Shorthand
from robots.ladder.checks import is_number
from robots.ladder.values import Setting
from robots.tuning.knobs import MAX_NUMBER, MAX_VALUES, Choices, parse_range, round_within

FORMAT = 1
MAX_KNOBS = 50
# The way from easiest to hardest is cut into this many steps, some fifty to a level.
STEPS, DIGITS = 1000, 4
# A knob that changes so seldom can be worth levels each time.
FEW_CHANGES = 12


def _number(written: object) -> object:
    """As a tree takes them: 40% is 0.4, and 900ms is 0.9."""
    if not isinstance(written, str):
        return written
    text = written.strip()
    if text[-1:].isalpha():
        return parse_duration(text)
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{quote(text)} should be a number, a percentage or a length of time") from None


_End = Annotated[StrictFloat, Field(ge=-MAX_NUMBER, le=MAX_NUMBER), BeforeValidator(_number)]


class _Move(Spec):
    easiest: _End | None = None
    hardest: _End | None = None
    integer: bool = False
    values: Annotated[
        list[StrictBool | StrictInt | StrictFloat | StrictStr], Field(min_length=1, max_length=MAX_VALUES)
    ] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        ends = [end for end in (self.easiest, self.hardest) if end is not None]
        if len(ends) != (0 if self.values else 2):
            raise ValueError("give either easiest and hardest, or values")
        if self.integer and any(end % 1 for end in ends):
            raise ValueError("an integer knob needs whole numbers at both ends")
        return self

    def at(self, share: float) -> Setting:
        if self.easiest is None or self.hardest is None:
            return self.values[min(int(share * len(self.values)), len(self.values) - 1)]
        width = self.hardest - self.easiest
        number = self.easiest + share * width
        if self.integer:
            return round(number)
        low, high = sorted((self.easiest, self.hardest))
        return min(max(round_within(number, abs(width), DIGITS), low), high) if width else number


def _spell_out(short: str | float | list[Any]) -> dict[str, Any]:
    if isinstance(short, str):
        return dict(zip(("easiest", "hardest"), parse_range(short, _number), strict=True))
    if not isinstance(short, list):
        return {"values": [short]}
    if len(short) == 2 and all(map(is_number, short)):
        raise ValueError(f"write {short[0]}..{short[1]} for a range, or {{values: {short}}} for two presets")
    return {"values": short}


def _readable(version: object) -> object:
    if isinstance(version, int) and version > FORMAT:
        raise ValueError(f"this file has format {version}. Upgrade Sparring, which reads {FORMAT}")
    return version


class _KnobsSpec(Spec):
    format: Annotated[int, BeforeValidator(_readable)] = FORMAT
    knobs: Annotated[
        dict[str, Annotated[_Move, Shorthand((str, list, int, float, bool), _spell_out)]],
        Field(min_length=1, max_length=MAX_KNOBS),
    ]


def load_knobs(path: str | PathLike[str]) -> dict[str, Any]:
    """What `Plan` takes as `knobs`. Raises InputError."""
    moves = _check(load_yaml(Path(path)))
    return {name: move.model_dump(exclude_defaults=True) for name, move in moves.items()}


def joined(knobs: Mapping[str, Any]) -> Choices:
    moves = _check(Document("--knobs", {"knobs": dict(knobs)}))
    way = ({name: move.at(step / STEPS) for name, move in moves.items()} for step in range(STEPS + 1))
    values = [settings for settings, _ in groupby(way)]
    changes = [
        [at for at in range(1, len(values)) if values[at][name] != values[at - 1][name]] for name in moves
    ]
    return Choices(values, sorted({at for places in changes if len(places) <= FEW_CHANGES for at in places}))


def _check(document: Document) -> dict[str, _Move]:
    problems = Problems()
    spec = validate(_KnobsSpec, document, problems)
    problems.raise_if_any()
    assert spec is not None
    if all(len({move.easiest, move.hardest, *move.values} - {None}) == 1 for move in spec.knobs.values()):
        raise InputError.at(
            document.locate("knobs"), "no knob moves. Give one of them two different settings."
        )
    return spec.knobs
