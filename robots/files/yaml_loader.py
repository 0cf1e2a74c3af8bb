"""The one YAML loader: keeps lines, reads YAML 1.2 scalars, refuses duplicate keys, and has limits.

Values are built straight from the parser's events, so a limit stops the work as soon as it is passed.
Only dicts, lists, text, numbers, booleans and None come out.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

import yaml
from yaml.reader import ReaderError

from robots.files.commas import Extent, list_mistakes, mapping_mistakes
from robots.files.disk import MEGABYTE, read_bytes
from robots.files.document import Document, Place
from robots.files.problems import InputError, Location, Problems, quote
from robots.files.text import Encoding, decode_lines

# About 150,000 path rows.
MAX_YAML_BYTES = 16 * MEGABYTE
# Everything that walks the data recurses once or more for each level.
MAX_DEPTH = 64
# Aliases of aliases multiply: ten lines can stand for a billion values.
MAX_ALIASED_VALUES = 200_000
# A long text behind an alias costs whoever writes it out as much as many short values.
CHARS_PER_VALUE = 100

_PARSER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_ENDS = frozenset({yaml.SequenceEndEvent, yaml.MappingEndEvent})
_COLLECTIONS = frozenset({list, dict})
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels."
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
# `no`, `on`, `12:30` and `2024-01-01` stay text, unlike in YAML 1.1.
_SCALARS: dict[str, Callable[[str], Any]] = {
    r"~|null|Null|NULL|": lambda _: None,
    r"true|True|TRUE": lambda _: True,
    r"false|False|FALSE": lambda _: False,
    r"[-+]?[0-9]+": int,
    r"0o[0-7]+|0x[0-9a-fA-F]+": lambda text: int(text, 0),
    r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?": float,
    r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)": lambda text: float(text.replace(".", "")),
}
_SCALAR = re.compile("|".join(f"({pattern})" for pattern in _SCALARS))
_CONVERTERS = tuple(_SCALARS.values())
# What a line that does not parse most often holds, and the cure.
_HINTS = {
    r"^```": "Remove the ``` lines that came with the copied text.",
    r"^ *\t": "Indent with spaces, not tabs.",
    r"[\[{][^\"']*\$\{": 'Inside [...] or {...}, put text with ${...} in quotes: "bot-${robot.index}".',
    r"(^|[\s{\[,])\*": 'Put a name that starts with * in quotes: "*".',
    "[\xa0\u3000]": "Replace the no-break or full-width space with a plain one.",
    r"[：，“”‘’]": "YAML needs plain colons, commas and quotes, not full-width or curly ones.",
}
# To YAML these spaces are letters, so `a:` and the value after one are a single text.
_FALSE_SPACE = re.compile("^[\xa0\u3000]|:[\xa0\u3000]|[\xa0\u3000]$")
# The hints look at no more of a line than this, which keeps their patterns quick.
_MAX_HINTED_CHARS = 500


def load_yaml(path: Path, problems: Problems | None = None) -> Document:
    """Read a file. Raises InputError; given `problems`, duplicate keys go there and reading goes on."""
    source = "".join(decode_lines([read_bytes(path, MAX_YAML_BYTES)], path, Encoding(setting=None)))
    found = problems or Problems()
    value, place = _parse(source, lambda line: Location(path, line), found)
    if problems is None:
        found.raise_if_any()
    return Document(path, value, place)


def parse_yaml(text: str, location: Location) -> Any:
    """The value of a piece of YAML that stands at `location`, such as a cell. Raises InputError."""
    return parse_document(text, location).data


def parse_document(text: str, location: Location) -> Document:
    problems = Problems()
    value, place = _parse(text, lambda _: location, problems)
    problems.raise_if_any()
    return Document(location.file, value, place, origins=(((), location),))


_Node = tuple[Any, Place]


def _parse(source: str, locate: Callable[[int], Location], problems: Problems) -> _Node:
    # The parser skips a byte order mark without counting it, and its positions are used on the text.
    source = source.lstrip("\ufeff")
    data = source.encode(errors="surrogatepass")
    try:
        return _Builder(source, _PARSER(data).get_event, locate, problems).document()
    except ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        message = f"this line has a character that YAML does not allow ({error.reason}). Remove it."
    except yaml.MarkedYAMLError as error:
        line, message = _explain(error, source)
    raise InputError.at(locate(line), message)


def _explain(error: yaml.MarkedYAMLError, source: str) -> tuple[int, str]:
    lines = source.splitlines() or [""]
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    numbers = [min(mark.line + 1, len(lines)) for mark in marks] or [1]
    message = f"this is not valid YAML: {error.problem}"
    if numbers[-1] != numbers[0]:
        message += f" ({error.context} that starts on line {numbers[-1]})"
    # A line that lacks its colon is found out only on the next.
    suspects = [line[:_MAX_HINTED_CHARS] for line in reversed(lines[max(numbers[0] - 2, 0) : numbers[0]])]
    hints = (f" {hint}" for line in suspects for pattern, hint in _HINTS.items() if re.search(pattern, line))
    return numbers[0], f"{message}.{next(hints, '')}"


class _Builder:
    """A large table has a million values, so the usual kind, a scalar with no tag or anchor, costs least."""

    def __init__(
        self, text: str, next_event: Callable[[], Any], locate: Callable[[int], Location], problems: Problems
    ) -> None:
        self._text = text
        self._next_event = next_event
        self._locate = locate
        self._problems = problems
        self._anchors: dict[str, _Node] = {}
        # By the id of an anchored list or mapping: itself, its size and its height.
        self._measures: dict[int, tuple[Any, int, int]] = {}
        self._aliased_values = 0
        # The scalars of one line share it.
        self._place = Place(1)

    def document(self) -> _Node:
        root: _Node = None, self._place
        while (kind := type(event := self._next_event())) is not yaml.StreamEndEvent:
            if kind is yaml.DocumentStartEvent:
                node = self._node(self._next_event(), depth=0)
                if root[0] is None:
                    root = node
                elif node[0] is not None:
                    self._refuse(event, "a second document starts here. A file holds only one.")
        return root

    def _refuse(self, event: Any, message: str) -> NoReturn:
        raise InputError.at(self._locate(event.start_mark.line + 1), message)

    def _node(self, event: Any, depth: int) -> _Node:
        if (kind := type(event)) is yaml.AliasEvent:
            return self._alias(event, depth)
        if depth > MAX_DEPTH:
            self._refuse(event, _TOO_DEEP)
        if event.tag is not None and event.tag not in _TEXT_TAGS:
            # Neither this nor an unknown alias is quoted, since it may be a password.
            self._refuse(event, "a tag is not supported. Put text that starts with ! in quotes.")
        if kind is yaml.ScalarEvent:
            node = self._scalar(event)
        elif kind is yaml.SequenceStartEvent:
            node = self._sequence(event, depth)
        else:
            node = self._mapping(event, depth)
        if event.anchor is not None:
            self._anchors[event.anchor] = node
            self._measures[id(node[0])] = node[0], *self._measure(node[0])
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            self._refuse(
                event, "this *alias has no finished &anchor above it. If it is text, put it in quotes."
            )
        size, height = self._measure(node[0])
        if depth + height > MAX_DEPTH:
            self._refuse(event, _TOO_DEEP)
        self._aliased_values += size
        if self._aliased_values > MAX_ALIASED_VALUES:
            self._refuse(event, f"aliases expand to more than the limit of {MAX_ALIASED_VALUES:,} values.")
        return node

    def _measure(self, value: Any) -> tuple[int, int]:
        """Its size and its height, with every alias written out."""
        if not isinstance(value, list | dict):
            return 1 + (len(value) // CHARS_PER_VALUE if isinstance(value, str) else 0), 0
        if known := self._measures.get(id(value)):
            return known[1:]
        parts = list(map(self._measure, value if isinstance(value, list) else [*value, *value.values()]))
        return 1 + sum(size for size, _ in parts), max((height + 1 for _, height in parts), default=0)

    def _scalar(self, event: Any) -> _Node:
        if (line := event.start_mark.line + 1) != self._place.line:
            self._place = Place(line)
        try:
            value, spelling = (event.value, None) if event.style else _plain(event.value, bool(event.tag))
        except ValueError as error:
            self._refuse(event, str(error))
        return value, Place(line, spelling=spelling) if spelling else self._place

    def _parts(self, start: Any, depth: int) -> tuple[list[_Node], list[Any]]:
        """The parts of a list or a mapping and, inside brackets, the event that starts each."""
        parts, events, next_event, is_flow = [], [], self._next_event, start.flow_style
        while (kind := type(event := next_event())) not in _ENDS:
            if is_flow:
                events.append(event)
            if kind is yaml.ScalarEvent and event.tag is event.anchor is None and depth < MAX_DEPTH:
                parts.append(self._scalar(event))
            else:
                parts.append(self._node(event, depth + 1))
        return parts, events

    def _sequence(self, start: Any, depth: int) -> _Node:
        parts, events = self._parts(start, depth)
        if (
            len(events) > 1
            and self._text.find(",0", events[0].start_mark.index, events[-1].end_mark.index) > 0
        ):
            for line, message in list_mistakes(self._text, _extents(events)):
                self._problems.add(self._locate(line), message)
        values, places = zip(*parts, strict=True) if parts else ((), ())
        return list(values), Place(start.start_mark.line + 1, dict(enumerate(places)))

    def _mapping(self, start: Any, depth: int) -> _Node:
        parts, events = self._parts(start, depth)
        mapping: dict[Any, Any] = {}
        places: dict[Any, Place] = {}
        own_lines: dict[Any, int] = {}
        entries = list(zip(parts[::2], parts[1::2], strict=True))
        if events and None in [value for value, _ in parts[1::2]]:
            entries = self._without_pieces(entries, _extents(events))
        for (key, key_place), (value, place) in entries:
            line = key_place.line
            if type(key) in _COLLECTIONS:
                self._problems.add(self._locate(line), "a key must be a name or a number.")
            elif key == "<<":
                self._merge(mapping, places, (value, place), line)
            elif key in own_lines:
                message = f"duplicate key {quote(key)}; the first is on line {own_lines[key]}."
                self._problems.add(self._locate(line), message)
            else:
                own_lines[key] = line
                mapping[key] = value
                places[key] = place if place.line == line else Place(line, place.parts, place.spelling)
        return mapping, Place(start.start_mark.line + 1, places)

    def _without_pieces(
        self, entries: list[tuple[_Node, _Node]], extents: list[Extent]
    ) -> list[tuple[_Node, _Node]]:
        """The pieces of a split value are left out, or each would be reported again as an unknown key."""
        pieces: set[int] = set()
        for at_fault, line, message in mapping_mistakes(self._text, extents[::2], extents[1::2]):
            self._problems.add(self._locate(line), message)
            pieces.update(at_fault)
        return [entry for at, entry in enumerate(entries) if at not in pieces]

    def _merge(self, mapping: dict[Any, Any], places: dict[Any, Place], item: _Node, line: int) -> None:
        is_many = isinstance(item[0], list)
        for merged, place in zip(item[0], item[1].parts.values(), strict=True) if is_many else [item]:
            if not isinstance(merged, dict):
                self._problems.add(self._locate(line), "<< merges mappings, and this is not one.")
                continue
            for key, value in merged.items():
                mapping.setdefault(key, value)
                places.setdefault(key, place.parts[key])


@lru_cache(maxsize=1024)
def _plain(text: str, is_tagged: bool) -> tuple[Any, str | None]:
    """A scalar without quotes, and its spelling if that is an unusual one for a number. Raises ValueError."""
    if not text.isascii() and _FALSE_SPACE.search(text):
        raise ValueError("replace the no-break or full-width space with a plain one, or add quotes.")
    match = None if is_tagged else _SCALAR.fullmatch(text)
    if match is None or match.lastindex is None:
        return text, None
    try:
        value = _CONVERTERS[match.lastindex - 1](text)
        return value, text if type(value) in (int, float) and str(value) != text else None
    except ValueError:
        raise ValueError(f"the number {quote(text)} has too many digits.") from None


def _extents(events: Sequence[Any]) -> list[Extent]:
    return [
        Extent(
            event.start_mark.index,
            event.end_mark.index,
            event.start_mark.line + 1,
            is_plain=type(event) is yaml.ScalarEvent and not event.style and event.value != "",
        )
        for event in events
    ]
