"""`$a.b` and `${a.b}` in a table's values. They look things up or draw them; nothing is evaluated."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from random import Random
from time import perf_counter
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from robots.behaviour.draws import parse_draw
from robots.behaviour.errors import MissingValue
from robots.client.errors import ScriptError
from robots.files.problems import suggest
from robots.system import secrets
from robots.wire.message import NO_BODY, LazyBody, plain
from robots.wire.serializers import as_json_text

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

Getter = Callable[["Robot"], Any]
Reference = tuple[str, ...]

RESERVED_ROOTS = ("robot", "account", "env", "vars", "party", "run", "random")
ROBOT_FIELDS = ("index", "type", "state", "previous_state", "round", "counter", "time_ms")
RUN_FIELDS = ("seed", "name", "time", "time_ms", "stamp")

_DRAW = r"random\.\w+\([^()]*\)"
_NAME = rf"{_DRAW}|[^\W\d][\w-]*(?:\.[\w-]+)*"
_WHOLE = re.compile(rf"\$({_NAME})")
_INSIDE = re.compile(rf"\$\$|\$\{{\s*({_NAME})\s*\}}|\$\{{")
_BARE_INSIDE = re.compile(rf"\${_DRAW}|\$[^\W\d]\w*(?:\.\w+)+")
# Cut short at a comma by YAML, or with brackets inside brackets.
_BROKEN_DRAW = re.compile(r"\$random\.\w+\s*\((?![^()]*\)).*|\$random\.\w+\s+\(.*")
_HALF_EMOJI = re.compile(r"[\ud800-\udfff]")
_ABSENT: Any = object()
_A_STAMP = 1_800_000_000_000_000


def references(value: Any) -> list[Reference]:
    """Every `$a.b` in a value, at any depth. Raises ValueError for one that can never work."""
    if value is None or isinstance(value, (int, float)):
        return []
    if isinstance(value, str):
        if "$" not in value:
            return []
        # Reading `$env` also makes its value a secret, so that is never skipped.
        return list(_in_text(value) if "env." in value else _in_known_text(value))
    if isinstance(value, (dict, Mapping)):
        return [found for pair in value.items() for part in pair for found in references(part)]
    if isinstance(value, list):
        return [found for item in value for found in references(item)]
    return []


def _in_text(value: str) -> list[Reference]:
    whole = _WHOLE.fullmatch(value)
    if whole:
        found = [_reference(whole[1])]
    elif _BROKEN_DRAW.fullmatch(value):
        raise ValueError(
            f'"{value}" is not understood. Write $random.int(1..100) or $random.choice(a|b), '
            "with one pair of brackets and no comma."
        )
    else:
        found = [piece for piece in _pieces(value) if isinstance(piece, tuple)]
    draws = [parse_draw(each[1]) for each in found if each[0] == "random"]
    return found + [inner for draw in draws for inner in references(draw.arguments)]


_in_known_text = lru_cache(maxsize=1024)(_in_text)


def doubts(value: Any) -> list[str]:
    if isinstance(value, (int, float)) or (isinstance(value, str) and "$" not in value):
        return []
    if isinstance(value, str) and not _WHOLE.fullmatch(value):
        return [
            f'"{found[0]}" is sent as it stands. Inside text, write ${{{found[0][1:]}}}.'
            for found in _BARE_INSIDE.finditer(value.replace("$$", ""))
        ]
    if isinstance(value, Mapping):
        glued = [key for key, item in value.items() if item is None and re.search("[:：]", str(key))]
        found = [
            f'"{key}" is read as one key with no value. Write a plain colon and a space.' for key in glued
        ]
        return found + doubts(list(value.values()))
    return [doubt for item in value for doubt in doubts(item)] if isinstance(value, list) else []


def without_references(value: Any) -> Any:
    """The value as far as it is known at load: `$$` becomes `$`, and each `$value` becomes None."""
    if isinstance(value, str):
        return None if references(value) else value.replace("$$", "$")
    if isinstance(value, Mapping):
        known = ((without_references(key), item) for key, item in value.items())
        return {key: without_references(item) for key, item in known if key is not None}
    if isinstance(value, list):
        return [without_references(item) for item in value]
    return value


def body_at_load(body: Any) -> Any:
    """A message's body for the protocol to check. A stamp is given, so that too narrow a field is found."""
    return NO_BODY if body is None else without_references(_with_stamps(body))


def _with_stamps(value: Any) -> Any:
    if isinstance(value, str):
        return _A_STAMP if value == "$run.stamp" else value
    if isinstance(value, Mapping):
        return {key: _with_stamps(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_stamps(item) for item in value]
    return value


def getter(value: Any) -> Getter:
    """Fills a value in for one robot. Lists and mappings are made anew, so a robot may change its own."""
    if isinstance(value, str):
        return _text_getter(value)
    if isinstance(value, Mapping):
        if any(references(key) for key in value):
            pairs = [(getter(key), getter(item)) for key, item in value.items()]
            return lambda robot: {key(robot): item(robot) for key, item in pairs}
        return _mapping_getter(value)
    if isinstance(value, list):
        items = [getter(item) for item in value]
        return lambda robot: [item(robot) for item in items]
    return lambda robot: value


class TimedValue:
    """What a timer sends. Its draws have their own stream, or timing would shift the robot's choices."""

    def __init__(self, value: Any) -> None:
        self._read = getter(value)
        self.has_stamp = ("run", "stamp") in references(value)
        self._has_draws = any(reference[0] == "random" for reference in references(value))

    def getter_for(self, robot: Robot) -> Getter:
        read = self._read
        if not self._has_draws:
            return read
        own = Random(robot.random.getrandbits(128))

        def fill(robot: Robot) -> Any:
            usual, robot.random = robot.random, own
            try:
                return read(robot)
            finally:
                robot.random = usual

        return fill


def url_getter(url: str) -> Getter:
    """A value after `name=` in the query is escaped, so that a token with `&` or `+` arrives whole."""
    if "?" not in url:
        return getter(url)
    parts: list[str | Getter] = []
    written = ""
    for piece in _pieces(url):
        if isinstance(piece, str):
            parts.append(piece)
            written += piece
        else:
            is_parameter = "=" in written.partition("?")[2].rpartition("&")[2]
            parts.append(_escaped(_lookup(piece)) if is_parameter else _lookup(piece))
    return _joined(parts)


def dig(value: Any, keys: Iterable[str], default: Any = None) -> Any:
    """What is found may still be a LazyBody."""
    for key in keys:
        value = _child(value, key)
        if value is _ABSENT:
            return default
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json_text(value)


def _reference(dotted: str) -> Reference:
    if dotted.partition(".")[0] == "random":
        return "random", dotted.partition(".")[2]
    reference = tuple(dotted.split("."))
    root, *keys = reference
    fields = {"robot": ROBOT_FIELDS, "run": RUN_FIELDS}.get(root)
    if fields and (not keys or keys[0] not in fields):
        hint = suggest(keys[0], fields) if keys else ""
        raise ValueError(f"${dotted} does not exist; ${root} has {', '.join(fields)}.{hint}")
    if root == "env":
        if len(keys) != 1:
            raise ValueError(f"${dotted} must name one variable, as in ${{env.TOKEN}}.")
        secrets.remember(os.environ.get(keys[0], ""))
    return reference


def _pieces(text: str) -> list[str | Reference]:
    pieces: list[str | Reference] = []
    position = 0
    for found in _INSIDE.finditer(text):
        if found[0] == "${":
            raise ValueError(
                f'"{text}" has a "${{" that does not hold a name such as ${{me.token}}. '
                "Nothing is calculated there; write $$ for a dollar."
            )
        pieces += [text[position : found.start()], _reference(found[1]) if found[1] else "$"]
        position = found.end()
    return [piece for piece in (*pieces, text[position:]) if piece]


def _mapping_getter(mapping: Mapping[Any, Any]) -> Getter:
    known = without_references(mapping)
    made_anew = [
        (without_references(key), getter(item))
        for key, item in mapping.items()
        if isinstance(item, Mapping | list) or references(item)
    ]

    def fill(robot: Robot) -> Any:
        filled = known.copy()
        for key, read in made_anew:
            filled[key] = read(robot)
        return filled

    return fill


def _text_getter(text: str) -> Getter:
    found = references(text)
    if not found:
        literal = without_references(text)
        return lambda robot: literal
    if _WHOLE.fullmatch(text):
        return _lookup(found[0])
    return _joined([piece if isinstance(piece, str) else _lookup(piece) for piece in _pieces(text)])


def _escaped(read: Getter) -> Getter:
    # Half an emoji becomes U+FFFD, as in a browser.
    return lambda robot: quote(_HALF_EMOJI.sub("\ufffd", as_text(read(robot))), safe="")


def _joined(parts: list[str | Getter]) -> Getter:
    return lambda robot: "".join([part if isinstance(part, str) else as_text(part(robot)) for part in parts])


_ROOTS: dict[str, Getter] = {
    "account": lambda robot: robot.account,
    "env": lambda robot: os.environ,
    "vars": lambda robot: robot.vars,
    "party": lambda robot: robot.party,
    "run": lambda robot: robot.runtime.context.run_values(),
}


def _drawn(text: str) -> Getter:
    make, arguments = parse_draw(text)
    read_arguments = getter(arguments)

    def draw(robot: Robot) -> Any:
        try:
            return make(robot.random, *read_arguments(robot))
        except ValueError as error:
            raise ScriptError(f"$random.{text}: {error}") from None

    return draw


def _lookup(reference: Reference) -> Getter:
    root, *keys = reference
    if root == "random":
        return _drawn(keys[0])
    if reference == ("run", "stamp"):
        return lambda robot: robot.runtime.context.clock.stamp(perf_counter())
    reserved = attrgetter(keys.pop(0)) if root == "robot" else _ROOTS.get(root)
    if root == "robot" and reserved and not keys:
        return reserved

    def look_up(robot: Robot) -> Any:
        if reserved:
            value = reserved(robot)
        elif root in robot.saved:
            value = robot.saved[root]
        elif root in robot.kept:
            value = robot.kept[root]
        elif root in robot.runtime.context.ports:
            value = robot.runtime.context.ports[root]
        else:
            hint = suggest(root, [*robot.saved, *robot.kept])
            raise MissingValue(f'${".".join(reference)}: nothing is saved or kept as "{root}".{hint}')
        for key in keys:
            parent, value = value, _child(value, key)
            if value is _ABSENT:
                parent = plain(parent)
                hint = suggest(key, [str(name) for name in parent]) if isinstance(parent, dict) else ""
                raise MissingValue(f'${".".join(reference)}: there is no "{key}".{hint}')
        return plain(value)

    def look_up_secret(robot: Robot) -> Any:
        secrets.learn_from(value := look_up(robot), reference[-1])
        return value

    # Those of an account, the environment and `vars` are known from the start.
    return (
        look_up_secret
        if root not in ("account", "env", "vars") and secrets.is_secret_name(reference[-1])
        else look_up
    )


def _child(parent: Any, key: str) -> Any:
    if isinstance(parent, LazyBody):
        parent = parent.narrowed(key)
    if type(parent) is dict or isinstance(parent, Mapping):
        value = parent.get(key, _ABSENT)
        if value is not _ABSENT:
            return value
        if key.isdecimal():
            return parent.get(int(key), _ABSENT)
    elif not isinstance(parent, Sequence):
        return _ABSENT
    elif key.removeprefix("-").isdecimal():
        return parent[int(key)] if -len(parent) <= int(key) < len(parent) else _ABSENT
    return len(parent) if key == "length" else _ABSENT
