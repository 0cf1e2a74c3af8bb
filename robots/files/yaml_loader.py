"""The one YAML loader: keeps lines, reads YAML 1.2 scalars, refuses duplicate keys, and has limits.

Values are built straight from the parser's events, so a limit stops the work as soon as it is passed.
Only dicts, lists, text, numbers, booleans and None come out.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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
    node = _parse(source, lambda line: Location(path, line), found)
    if problems is None:
        found.raise_if_any()
    return Document(path, node.value, node.place)


def parse_yaml(text: str, location: Location) -> Any:
    """The value of a piece of YAML that stands at `location`, such as a cell. Raises InputError."""
    return parse_document(text, location).data


def parse_document(text: str, location: Location) -> Document:
    problems = Problems()
    node = _parse(text, lambda _: location, problems)
    problems.raise_if_any()
    return Document(location.file, node.value, node.place, origins=(((), location),))


@dataclass(slots=True)
class _Node:
    value: Any
    place: Place
    # Both as they are with every alias written out.
    size: int = 1
    height: int = 0


def _parse(source: str, locate: Callable[[int], Location], problems: Problems) -> _Node:
    # The parser skips a byte order mark without counting it, and its positions are used on the text.
    source = source.lstrip("\ufeff")
    data = source.encode(errors="surrogatepass")
    try:
        return _Builder(source, yaml.parse(data, _PARSER), locate, problems).document()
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
    def __init__(
        self, text: str, events: Iterator[Any], locate: Callable[[int], Location], problems: Problems
    ) -> None:
        self._text = text
        self._events = events
        self._locate = locate
        self._problems = problems
        self._anchors: dict[str, _Node] = {}
        self._aliased_values = 0

    def document(self) -> _Node:
        root = _Node(None, Place(1))
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), depth=0)
                if root.value is None:
                    root = node
                elif node.value is not None:
                    self._refuse(event, "a second document starts here. A file holds only one.")
        return root

    def _refuse(self, event: Any, message: str) -> NoReturn:
        raise InputError.at(self._locate(event.start_mark.line + 1), message)

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._check_depth(event, depth)
        if event.tag is not None and event.tag not in _TEXT_TAGS:
            # Neither this nor an unknown alias is quoted, since it may be a password.
            self._refuse(event, "a tag is not supported. Put text that starts with ! in quotes.")
        place = Place(event.start_mark.line + 1)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
            if type(value) in (int, float) and str(value) != event.value:
                place = Place(place.line, spelling=event.value)
            node = _Node(value, place, 1 + len(event.value) // CHARS_PER_VALUE)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._sequence(place, depth, bool(event.flow_style))
        else:
            node = self._mapping(place, depth, event.flow_style)
        if event.anchor is not None:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            self._refuse(event, f"values are nested deeper than the limit of {MAX_DEPTH} levels.")

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            self._refuse(
                event, "this *alias has no finished &anchor above it. If it is text, put it in quotes."
            )
        self._check_depth(event, depth + node.height)
        self._aliased_values += node.size
        if self._aliased_values > MAX_ALIASED_VALUES:
            self._refuse(event, f"aliases expand to more than the limit of {MAX_ALIASED_VALUES:,} values.")
        return node

    def _scalar(self, event: Any) -> Any:
        if not event.style and not event.value.isascii() and _FALSE_SPACE.search(event.value):
            self._refuse(event, "replace the no-break or full-width space with a plain one, or add quotes.")
        match = None if event.style or event.tag else _SCALAR.fullmatch(event.value)
        if match is None or match.lastindex is None:
            return event.value
        try:
            return _CONVERTERS[match.lastindex - 1](event.value)
        except ValueError:
            self._refuse(event, f"the number {quote(event.value)} has too many digits.")

    def _parts(self, parent: _Node, depth: int, extents: list[Extent] | None) -> Iterator[_Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if extents is not None:
                is_plain = isinstance(event, yaml.ScalarEvent) and not event.style and event.value != ""
                start = event.start_mark
                extents.append(Extent(start.index, event.end_mark.index, start.line + 1, is_plain))
            part = self._node(event, depth + 1)
            parent.size += part.size
            parent.height = max(parent.height, part.height + 1)
            yield part

    def _sequence(self, place: Place, depth: int, is_flow: bool) -> _Node:
        node = _Node([], place)
        extents: list[Extent] = []
        for index, item in enumerate(self._parts(node, depth, extents if is_flow else None)):
            node.value.append(item.value)
            place.parts[index] = item.place
        for line, message in list_mistakes(self._text, extents):
            self._problems.add(self._locate(line), message)
        return node

    def _mapping(self, place: Place, depth: int, is_flow: bool) -> _Node:
        node = _Node({}, place)
        own_lines: dict[Any, int] = {}
        extents: list[Extent] = []
        parts = list(self._parts(node, depth, extents if is_flow else None))
        # The pieces of a split value are left out, or each would be reported again as an unknown key.
        pieces: set[int] = set()
        for entries, line, message in mapping_mistakes(self._text, extents[::2], extents[1::2]):
            self._problems.add(self._locate(line), message)
            pieces.update(entries)
        for at, (key, item) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            line = key.place.line
            if at in pieces:
                continue
            if isinstance(key.value, list | dict):
                self._problems.add(self._locate(line), "a key must be a name or a number.")
            elif key.value == "<<":
                self._merge(node, item, line)
            elif key.value in own_lines:
                message = f"duplicate key {quote(key.value)}; the first is on line {own_lines[key.value]}."
                self._problems.add(self._locate(line), message)
            else:
                own_lines[key.value] = line
                node.value[key.value] = item.value
                place.parts[key.value] = Place(line, item.place.parts, item.place.spelling)
        return node

    def _merge(self, node: _Node, item: _Node, line: int) -> None:
        sources = [(item.value, item.place)]
        if isinstance(item.value, list):
            sources = list(zip(item.value, item.place.parts.values(), strict=True))
        for mapping, place in sources:
            if not isinstance(mapping, dict):
                self._problems.add(self._locate(line), "<< merges mappings, and this is not one.")
                continue
            for key, value in mapping.items():
                node.value.setdefault(key, value)
                node.place.parts.setdefault(key, place.parts[key])
