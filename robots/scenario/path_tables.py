"""Path tables in YAML, CSV and workbooks, read into rows that still know their cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from robots.behaviour import END_ID, bind_row
from robots.behaviour.definitions import Row
from robots.files import (
    Document,
    InputError,
    Location,
    Problems,
    TableRow,
    load_yaml,
    quote,
    read_table,
    validate,
)
from robots.files.problems import closest
from robots.files.unclear import Doubt, doubt_about
from robots.scenario.cells import parse_param, refuse_leading_zeros, refuse_lua_table
from robots.scenario.importing import Imported
from robots.scenario.source import Source
from robots.scenario.spec import RowSpec

YAML_SUFFIXES = (".yaml", ".yml", ".json")
REQUIRED_COLUMNS = ("id", "op", "next")
OPTIONAL_COLUMNS = ("param", "on_error")
HEADINGS = {
    "id": ("编号",),
    "op": ("operation", "操作"),
    "param": ("params", "parameter", "parameters", "参数"),
    "next": ("next_id", "下一步"),
}
_ALIASES = {heading: column for column, headings in HEADINGS.items() for heading in headings}
_NUMBER = re.compile(r"\d+(\.0*)?")
# `#REF!` and `#N/A` are a sheet's errors, not comments.
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)|//|--")


@dataclass(frozen=True, slots=True)
class WrittenRow:
    spec: RowSpec
    # The table as the scenario lists it, which is the same on every machine.
    table: str
    locate: Callable[[str], Location]
    is_sound: bool = True


@dataclass
class Tables:
    written: dict[str, WrittenRow] = field(default_factory=dict)
    # The written rows that have no mistake of their own.
    rows: dict[str, Row] = field(default_factory=dict)
    # False when a table or a row could not be read, so that any id may exist.
    has_every_id: bool = True


def read_path_tables(names: tuple[str, ...], imported: Imported, source: Source) -> Tables:
    tables = Tables(has_every_id=source.is_sound("tables"))
    for index, name in enumerate(names):
        if name in names[:index]:
            source.error(("tables", index), f"{quote(name)} is listed twice.")
            continue
        is_read = False
        with source.problems.collecting():
            path = source.need_file(name, "table", "tables", index)
            read = _yaml_rows if path.suffix.lower() in YAML_SUFFIXES else _sheet_rows
            count = 0
            for row in read(path, name, source):
                _add(row, tables, imported, source)
                count += 1
            if not count:
                source.problems.warn(Location(path), "this table has no rows.")
            is_read = True
        tables.has_every_id &= is_read
    return tables


def _add(row: WrittenRow, tables: Tables, imported: Imported, source: Source) -> None:
    spec = row.spec
    if spec.id == END_ID:
        source.problems.add(row.locate("id"), "0 ends a path, so it cannot be a row's id.")
    elif spec.id in tables.written:
        first = tables.written[spec.id].locate("id")
        source.problems.add(row.locate("id"), f"duplicate id {quote(spec.id)}; the first is at {first}.")
    elif spec.id is None:
        tables.has_every_id = False
    else:
        tables.written[spec.id] = row
    if row.is_sound and (bound := _bind(row, imported, source)) and tables.written.get(spec.id) is row:
        tables.rows[spec.id] = bound


def _bind(row: WrittenRow, imported: Imported, source: Source) -> Row | None:
    spec, plugins = row.spec, imported.plugins
    found = row.locate("id")
    where = Location(row.table, found.line, found.cell)
    try:
        return bind_row(spec.id, spec.op, spec.param, spec.next, spec.on_error, where, plugins, source.folder)
    except ValueError as error:
        if imported.is_complete or "there is no " not in str(error):
            column = "op" if str(error).startswith("there is no op") else "param"
            source.problems.add(row.locate(column), f"row {quote(spec.id)}: {error}")
    return None


def _yaml_rows(path: Path, name: str, source: Source) -> Iterator[WrittenRow]:
    document = load_yaml(path, source.problems)
    if not isinstance(document.data, list | None):
        message = "a path table is a list of rows, each like `- {id: 1, op: say, param: [hello], next: 0}`."
        raise InputError.at(document.locate(), message)
    for index, data in enumerate(document.data or ()):
        own = Document(path, data, document.place.parts[index])
        spec = _sound(data)
        is_sound, spec = spec is not None, spec or _salvaged(own, source)
        try:
            refuse_lua_table(spec.param, own.locate("param"))
            refuse_leading_zeros(own, "param")
        except InputError as error:
            source.problems.take(error)
            is_sound = False
        yield WrittenRow(spec, name, own.locate, is_sound)


def _sheet_rows(path: Path, name: str, source: Source) -> Iterator[WrittenRow]:
    header, misshapen, encoding = None, _Misshapen(source.problems), source.encodings.of(name)
    for row in read_table(
        path, REQUIRED_COLUMNS, OPTIONAL_COLUMNS, _ALIASES, encoding=encoding, problems=misshapen
    ):
        if row.header is not header:
            header = row.header
            _check_headings(row, source)
        if _is_for_people(row):
            continue
        cells = {column: str(text) for column, text in row.cells.items() if text}
        is_parsed = True
        try:
            _refuse_changed_cells(row)
            cells["param"] = parse_param(cells.get("param", ""), row.locate("param"))
        except InputError as error:
            source.problems.take(error)
            is_parsed = False
        spec = _sound(cells)
        is_sound = is_parsed and spec is not None
        yield WrittenRow(spec or _salvaged(_located(cells, row), source), name, row.locate, is_sound)
    misshapen.raise_if_any()


class _Misshapen(Problems):
    """Holds back the rows that could not be read, and passes warnings on."""

    def __init__(self, others: Problems) -> None:
        super().__init__()
        self._others = others

    def warn(self, location: Location, message: str) -> None:
        self._others.warn(location, message)


def _refuse_changed_cells(row: TableRow) -> None:
    for column, cell in row.cells.items():
        doubt = doubt_about(cell)
        # A row reads `true`, and a whole number in any format, as what they are. But 30% is stored as 0.3.
        if doubt and doubt is not Doubt.BOOLEAN and not (doubt is Doubt.FORMATTED and cell.isdigit()):
            raise InputError.at(row.locate(column), f"the {column} {doubt.value}")


def _sound(data: object) -> RowSpec | None:
    try:
        return RowSpec.model_validate(data)
    except ValidationError:
        return None


def _salvaged(document: Document, source: Source) -> RowSpec:
    """Reports a row's mistakes, and keeps the rest of it."""
    validate(RowSpec, document, source.problems, subject="this row")
    return Source(document, source.folder, source.problems).salvage(RowSpec)


def _located(cells: dict[str, str], row: TableRow) -> Document:
    origins = tuple(((column,), row.locate(column)) for column in cells)
    return Document(row.header.path, cells, origins=(((), row.locate()), *origins))


def _check_headings(row: TableRow, source: Source) -> None:
    """An unknown column is a note, so a slip in an optional one would drop it without a word."""
    header = row.header
    absent = [column for column in OPTIONAL_COLUMNS if column not in header.columns]
    for index, heading in enumerate(header.headings):
        if column := closest(heading, absent, likeness=0.8):
            message = f'the column {quote(heading)} is read as a note. Did you mean "{column}"?'
            source.problems.warn(header.locate(header.line, index), message)


def _is_for_people(row: TableRow) -> bool:
    """Whether this is a comment, a section's title, or captions under the header."""
    identity, op, following = (row.cells[column] for column in REQUIRED_COLUMNS)
    if _COMMENT.match(identity) or not (op or following or row.cells.get("param")):
        return True
    if not row.is_near_header or _NUMBER.fullmatch(identity) or _NUMBER.fullmatch(following):
        return False
    return identity == op == following or not op.isascii() or any(" " in cell for cell in (identity, op))
