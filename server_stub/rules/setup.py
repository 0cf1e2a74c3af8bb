"""Checking what a battle starts from. It arrives as plain data, part of it straight from a client."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from robots.files import Spec, quote, suggest
from server_stub.rules.battle import Refused

# Far past the point where every battle is won or lost.
MAX_MULTIPLIER = 1000

Multiplier = Annotated[float, Field(gt=0, le=MAX_MULTIPLIER)]
S = TypeVar("S", bound=Spec)


def read_setup(kind: type[S], data: Mapping[str, Any]) -> S:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused("bad_setup", f"{quote('.'.join(map(str, first['loc'])))}: {first['msg']}") from None


def require(name: str, names: Collection[str], kind: str) -> None:
    if name not in names:
        raise Refused("bad_setup", f"there is no {kind} {quote(name)}.{suggest(name, names)}")
