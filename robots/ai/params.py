"""`$params.NAME` in a file: a value that is left open until an owner starts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from robots.files import Location, suggest

_ROOT = "params."
_NAME = r"[^\W\d][\w-]*(?:\.[\w-]+)*"
_DOLLAR = re.compile(rf"\$\$|\$\{{\s*({_NAME})\s*\}}|\$({_NAME})")


@dataclass(frozen=True, eq=False)
class OpenValue:
    """One setting or argument that holds `$params`, with all that is needed to check it later."""

    written: Any
    annotation: Any
    # What a message calls it, such as "weight".
    key: str
    location: Location
    # The `params` of its own file, by name. None is no default.
    defaults: Mapping[str, Any]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.removeprefix(_ROOT) for name in references(self.written)))


def open_values(value: Any) -> list[OpenValue]:
    """Those among a node's or a rule's settings. A node's weights are a tuple."""
    return [part for part in (value if type(value) is tuple else (value,)) if isinstance(part, OpenValue)]


def spell(number: float | OpenValue, unit: str = "") -> str:
    return str(number.written) if isinstance(number, OpenValue) else f"{number:g}{unit}"


def references(written: Any) -> Iterator[str]:
    """Each `$a.b`, at any depth, without its dollar."""
    if isinstance(written, str):
        yield from filter(None, map(_dotted, _DOLLAR.finditer(written)))
    elif isinstance(written, dict | list):
        for part in written.values() if isinstance(written, dict) else written:
            yield from references(part)


def uses_params(written: Any) -> bool:
    return any(reference.startswith(_ROOT) for reference in references(written))


def why_unknown(reference: str, declared: Mapping[str, Any]) -> str | None:
    name = reference.removeprefix(_ROOT)
    if name == reference:
        hint = suggest(f"${_ROOT}{name.rpartition('.')[2]}", [f"${_ROOT}{known}" for known in declared])
        return f"${reference} is not a parameter. Write $params.NAME, or $$ for a dollar.{hint}"
    return None if name in declared else f"${reference} is not in `params`.{suggest(name, declared)}"


def substitute(written: Any, values: Mapping[str, Any]) -> Any:
    """A whole value keeps its type. Inside text, it is spelt out."""
    if isinstance(written, dict):
        return {key: substitute(part, values) for key, part in written.items()}
    if isinstance(written, list):
        return [substitute(part, values) for part in written]
    if not isinstance(written, str):
        return written

    def value_of(found: re.Match[str]) -> Any:
        return values[_dotted(found).removeprefix(_ROOT)] if _dotted(found) else "$"

    whole = _DOLLAR.fullmatch(written)
    return value_of(whole) if whole else _DOLLAR.sub(lambda found: str(value_of(found)), written)


def annotate(title: str, values: Mapping[str, Any]) -> str:
    """`$params.aim` becomes `$params.aim (0.8)`, for traces."""

    def with_value(found: re.Match[str]) -> str:
        name = _dotted(found).removeprefix(_ROOT)
        return f"{found[0]} ({values[name]})" if name in values else found[0]

    return _DOLLAR.sub(with_value, title)


def _dotted(found: re.Match[str]) -> str:
    return found[1] or found[2] or ""
