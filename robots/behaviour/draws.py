"""The `$random` values. Each is drawn from the robot's seeded stream every time that it is read."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple
from uuid import UUID

from robots.files.problems import suggest

_USAGES = {
    "int": "$random.int(1..100)",
    "float": "$random.float(0.5..2)",
    "choice": "$random.choice(red|green) or $random.choice($shop.items)",
    "uuid": "$random.uuid",
}
_CALL = re.compile(r"(\w+)(?:\((.*)\))?")
# As JSON writes them, so that `007` stays text.
_WHOLE_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,39})")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]{0,39})\.[0-9]+")


class Draw(NamedTuple):
    # Given the stream and the filled arguments. Raises ValueError for ones that it cannot use.
    make: Callable[..., Any]
    # Numbers, true or false, or text, which may be a `$value`.
    arguments: list[Any]


def parse_draw(text: str) -> Draw:
    """`text` is what follows `$random.`. Raises ValueError."""
    call = _CALL.fullmatch(text)
    if not call or call[1] not in _USAGES:
        hint = suggest(call[1], _USAGES) if call else ""
        raise ValueError(f'$random has int(1..100), float(0.5..2), choice(a|b) and uuid, not "{text}".{hint}')
    kind, inside = call.groups()
    parts = (
        [] if inside is None else [part.strip() for part in inside.split("|" if kind == "choice" else "..")]
    )
    if kind == "choice":
        fits = len(parts) > 1 or (len(parts) == 1 and parts[0].startswith("$"))
    else:
        fits = not inside if kind == "uuid" else len(parts) == 2
    if not fits or (kind != "uuid" and "" in parts):
        raise ValueError(f"$random.{text} is not understood. Write it like {_USAGES[kind]}.")
    draw = Draw(_MAKERS[kind], [_typed(part) for part in parts if part])
    if "$" not in text:
        try:
            draw.make(Random(0), *draw.arguments)
        except ValueError as error:
            raise ValueError(f"$random.{text}: {error}") from None
    return draw


def _typed(word: str) -> Any:
    if _WHOLE_NUMBER.fullmatch(word):
        return int(word)
    return float(word) if _FRACTION.fullmatch(word) else {"true": True, "false": False}.get(word, word)


def _range(low: Any, high: Any, kinds: tuple[type, ...], wanted: str) -> tuple[Any, Any]:
    """An end may be text, as a sheet's cell or a protobuf int64 is."""
    ends = [_typed(end) if isinstance(end, str) else end for end in (low, high)]
    for end in ends:
        if type(end) not in kinds or not -math.inf < end < math.inf:
            raise ValueError(f"{end!r} is not {wanted}.")
    if ends[0] > ends[1]:
        raise ValueError(f"the lower end comes first, but {low} is above {high}.")
    return ends[0], ends[1]


def _int(stream: Random, low: Any, high: Any) -> int:
    return stream.randint(*_range(low, high, (int,), "a whole number"))


def _float(stream: Random, low: Any, high: Any) -> float:
    return stream.uniform(*_range(low, high, (int, float), "a number"))


def _choice(stream: Random, first: Any, *others: Any) -> Any:
    choices: Sequence[Any] = (first, *others) if others else first
    if isinstance(choices, Mapping):
        choices = list(choices.values())
    if not isinstance(choices, list | tuple):
        raise ValueError(f"it needs a list to choose from, not {type(choices).__name__}.")
    if not choices:
        raise ValueError("the list is empty. The op `pick` has `if_empty` for that.")
    return stream.choice(choices)


def _uuid(stream: Random) -> str:
    return str(UUID(int=stream.getrandbits(128), version=4))


_MAKERS: dict[str, Callable[..., Any]] = {"int": _int, "float": _float, "choice": _choice, "uuid": _uuid}
