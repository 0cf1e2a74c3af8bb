"""Path tables in YAML, CSV and workbooks, read into rows that still know their cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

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


@dataclass(frozen=True)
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
    where = replace(row.locate("id"), file=row.table)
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
        place = document.place.parts[index]
        row = _checked(Document(path, data, place), name, partial(document.locate, index), source)
        is_sound = False
        with source.problems.collecting():
            refuse_lua_table(row.spec.param, row.locate("param"))
            refuse_leading_zeros(document, index, "param")
            is_sound = row.is_sound
        yield replace(row, is_sound=is_sound)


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
        is_parsed = False
        with source.problems.collecting():
            _refuse_changed_cells(row)
            cells["param"] = parse_param(cells.get("param", ""), row.locate("param"))
            is_parsed = True
        origins = tuple(((column,), row.locate(column)) for column in cells)
        document = Document(path, cells, origins=(((), row.locate()), *origins))
        written = _checked(document, name, row.locate, source)
        yield replace(written, is_sound=written.is_sound and is_parsed)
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


def _checked(document: Document, table: str, locate: Callable[[str], Location], source: Source) -> WrittenRow:
    if spec := validate(RowSpec, document, source.problems, subject="this row"):
        return WrittenRow(spec, table, locate)
    salvaged = Source(document, source.folder, source.problems).salvage(RowSpec)
    return WrittenRow(salvaged, table, locate, is_sound=False)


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
