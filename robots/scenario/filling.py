"""`$vars` and `$env` in a scenario's own settings, which are known before any robot exists."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from robots.behaviour import references
from robots.behaviour.errors import MissingValue
from robots.behaviour.values import Reference, dig, getter
from robots.files import InputError, Location, quote, suggest
from robots.scenario.source import Source

KNOWN_AT_LOAD = ("vars", "env")
# Filled later, for each launch, connection or robot. "*" stands for any name.
_OF_A_CONNECTION = (
    ("url",),
    ("heartbeat", "body"),
    ("heartbeat", "answer", "*", "body"),
    ("kcp", "conv"),
    ("enet", "connect_data"),
    ("socketio", "auth"),
    ("socketio", "acks"),
    ("websocket", "headers"),
)
_FILLED_LATER = (
    *(
        (*connection, *keys)
        for connection in (("target",), ("connections", "*"))
        for keys in _OF_A_CONNECTION
    ),
    ("target", "gates", "*", "url"),
    ("target", "source_addresses"),
    ("target", "launch"),
    ("target", "metrics", "url"),
    ("accounts", "pattern"),
    ("pushes", "*", "delay", "key", "*"),
    ("robots", "*", "states", "*", "when"),
    *(
        (*owner, "streams", "*", key)
        for owner in (("robots", "*"), ("robots", "*", "states", "*"))
        for key in ("body", "when")
    ),
)
_ABSENT = object()


@dataclass(frozen=True)
class StandIn:
    """As much of a robot as `$vars` and `$robot.index` need."""

    vars: Mapping[str, Any]
    index: int = 0
    type = state = previous_state = round = None

    def fill(self, value: Any) -> Any:
        return getter(value)(cast(Any, self))

    def known(self, value: Any, otherwise: Any) -> Any:
        """The value if it needs nothing but `$vars`."""
        try:
            return self.fill(value) if all(read[0] == "vars" for read in references(value)) else otherwise
        except MissingValue:
            return otherwise


def why_unknown(reference: Reference, variables: Mapping[str, Any]) -> str | None:
    """What is wrong with a `$vars` or `$env` value, if anything."""
    root, *keys = reference
    if root == "env" and keys[0] not in os.environ:
        return f"the environment variable {keys[0]} is not set."
    if root == "vars" and dig(variables, keys, _ABSENT) is _ABSENT:
        advice = "" if keys[0] in variables else suggest(keys[0], variables)
        return f"${'.'.join(reference)} is not in `vars`.{advice}"
    return None


def references_at(location: Location, value: Any) -> list[Reference]:
    try:
        return references(value)
    except ValueError as error:
        raise InputError.at(location, str(error)) from None


def fill_settings(source: Source) -> list[str]:
    """Put the values in. Returns the texts that had to be left as they are, each reported already."""
    unfilled: list[str] = []

    def fill(value: Any, keys: tuple[Any, ...], variables: Mapping[str, Any] | None) -> Any:
        is_gate_url = isinstance(value, str) and _matches(keys, ("target", "gates", "*"))
        if is_gate_url or any(_matches(keys, pattern) for pattern in _FILLED_LATER):
            return value
        if isinstance(value, dict):
            return {key: fill(part, (*keys, key), variables) for key, part in value.items()}
        if isinstance(value, list):
            return [fill(part, (*keys, index), variables) for index, part in enumerate(value)]
        if not isinstance(value, str) or "$" not in value:
            return value
        with source.problems.collecting():
            return fill_text(value, source.locate(*keys), variables)
        unfilled.append(value)
        return value

    variables = fill(source.document.get("vars"), ("vars",), None)
    known = variables if isinstance(variables, dict) else {}
    data = source.document.data
    filled = {key: variables if key == "vars" else fill(data[key], (key,), known) for key in data}
    source.document = source.document.with_value((), filled)
    return unfilled


def _matches(keys: tuple[Any, ...], pattern: tuple[str, ...]) -> bool:
    return len(keys) == len(pattern) and all(
        step in (key, "*") for key, step in zip(keys, pattern, strict=True)
    )


def fill_text(text: str, location: Location, variables: Mapping[str, Any] | None = None) -> Any:
    """With no `variables`, only `$env` may be used. Raises InputError."""
    allowed = ("env",) if variables is None else KNOWN_AT_LOAD
    stand_in = StandIn(variables or {})
    for reference in references_at(location, text):
        if reference[0] not in allowed:
            roots = " and ".join(f"${root}" for root in allowed)
            raise InputError.at(location, f"{quote(text)}: only {roots} can be used here. $$ is a dollar.")
        if reason := why_unknown(reference, stand_in.vars):
            raise InputError.at(location, reason)
    return stand_in.fill(text)
