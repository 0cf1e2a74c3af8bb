"""Field types for content that names other content.

Each is checked while its file loads, so a misspelt name is reported on its own line.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from robots.files import Spec, quote, suggest

# Far above any game's numbers, and low enough that sums and products of them stay finite.
MAX_NUMBER = 1e12


@dataclass(frozen=True)
class Scope:
    """What the content being loaded may refer to."""

    names: Mapping[str, Collection[str]]
    effects: Mapping[str, type[Spec]]
    buff_types: Mapping[str, type[Spec]]
    selector: type[Spec]


_scope: ContextVar[Scope] = ContextVar("content_scope")


@contextmanager
def checking(scope: Scope) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


def current_scope() -> Scope:
    return _scope.get()


def require_known(kind: str, name: str) -> str:
    names = current_scope().names[kind]
    if name not in names:
        raise ValueError(f"there is no {kind} {quote(name)}.{suggest(name, names)}")
    return name


def build_variant(data: object, key: str, variants: Mapping[str, type[Spec]]) -> Spec:
    """Validate a mapping as the one of `variants` that its `key` names."""
    if not isinstance(data, dict) or not isinstance(data.get(key), str):
        raise ValueError(f'expected a mapping with "{key}", one of: {", ".join(variants)}')
    name = data[key]
    if name not in variants:
        hint = suggest(name, variants) or f" It has: {', '.join(variants)}."
        raise ValueError(f'this engine has no "{key}: {name}".{hint}')
    return build_as(variants[name], data)


def build_as(kind: type[Spec], data: object) -> Spec:
    """Validate as a type that is known only now, whose keys the file's loader therefore cannot suggest."""
    keys = [key for key in kind.model_fields if key != "id"]
    for key in data if isinstance(data, dict) else ():
        if key not in kind.model_fields:
            error = ValueError(f"unknown key.{suggest(key, keys) or ' The keys are: ' + ', '.join(keys)}")
            raise ValidationError.from_exception_data(
                kind.__name__,
                [{"type": "value_error", "loc": (str(key),), "input": key, "ctx": {"error": error}}],
            )
    return kind.model_validate(data)


def known(kind: str) -> AfterValidator:
    return AfterValidator(lambda name: require_known(kind, name))


def _from_percent(value: Any) -> Any:
    if not (isinstance(value, str) and value.endswith("%")):
        return value
    try:
        return float(value[:-1]) / 100
    except ValueError:
        raise ValueError(f'"{value}" is not a percentage such as 120%') from None


def _bounded(value: float) -> float:
    if math.isnan(value) or abs(value) > MAX_NUMBER:
        raise ValueError(f"expected a number between -{MAX_NUMBER:g} and {MAX_NUMBER:g}")
    return value


AttributeId = Annotated[str, known("attribute")]
BuffId = Annotated[str, known("buff")]
EventId = Annotated[str, known("event")]
PartId = Annotated[str, known("part")]
SkillId = Annotated[str, known("skill")]
TagId = Annotated[str, known("tag")]
TreeId = Annotated[str, known("tree")]
UnitId = Annotated[str, known("unit")]

Ratio = Annotated[float, BeforeValidator(_from_percent), AfterValidator(_bounded)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_from_percent)]
# In the engine's own unit: the holder's turns, or seconds.
Time = Annotated[float, Field(gt=0), AfterValidator(_bounded)]
