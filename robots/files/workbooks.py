"""Workbooks as numbered rows of text."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from robots.files.disk import MEGABYTE, read_bytes
from robots.files.grids import MAX_TABLE_BYTES, GridRow
from robots.files.number_formats import formats_by_style, number_text
from robots.files.problems import InputError, Location
from robots.files.unclear import Doubt, unclear

# A workbook is a zip file, and a small one can unpack to gigabytes.
MAX_UNPACKED_BYTES = 256 * MEGABYTE
# The reader holds the whole rectangle from A1, so one stray far cell can cost gigabytes.
MAX_SHEET_CELLS = 10_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")
_CELL = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c(?P<attributes>(?:\s[^<>/]*+)?)>\s*+"
    rb"(?P<f><(?P=prefix)f\b[^<>]*+>(?:(?P<formula>[^<>]*+)</(?P=prefix)f>)?)?\s*+"
    rb"(?:<(?P=prefix)v\b[^<>]*+>(?:(?P<value>[^<>]*+)</(?P=prefix)v>)?)?\s*+</(?P=prefix)c>"
)
_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_STYLE = re.compile(rb"""\ss=["'](\d{1,9})["']""")
# Starts a text that `_as_text` made. Unicode keeps this code point for a program's own use.
_MARK = "\ufdd0"


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    rows: Iterator[GridRow]


def workbook_sheets(path: Path) -> Iterator[Sheet]:
    # Here, since every load process would otherwise pay a megabyte for it.
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = read_bytes(path, MAX_TABLE_BYTES)
    try:
        prepared, formats = _prepared(data, path)
        workbook = CalamineWorkbook.from_filelike(prepared)
        for about in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(about.name)
            rows = sheet.to_python(skip_empty_area=False)
            # A cell that is merged down a column is shown on each of its rows, and stored on the first.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            texts = ([_cell_text(value, formats) for value in row] for row in rows)
            yield Sheet(about.name, about.visible != SheetVisibleEnum.Visible, enumerate(texts, 1))
    except (
        CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, ValueError,
    ) as error:  # fmt: skip
        message = f"this is not a readable workbook ({error}). Save it as .xlsx, without a password."
        raise InputError.at(Location(path), message) from None


def _prepared(data: bytes, path: Path) -> tuple[io.BytesIO, dict[int, str]]:
    """A copy within the limits, in which nothing is lost on the reader; and its number formats."""
    prepared = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(prepared, "w") as copy:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            message = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB."
            raise InputError.at(Location(path), message)
        names = dict.fromkeys(archive.namelist())
        styles = next((name for name in names if name.lower().endswith("styles.xml")), None)
        formats = formats_by_style(archive.read(styles)) if styles else {}
        for name in names:
            part = archive.read(name)
            _check_extent(part, path)
            if formats or re.search(rb"""[<:]f\b|t=["']e["']""", part):
                part = _CELL.sub(partial(_as_text, formats), part)
            copy.writestr(name, part)
    prepared.seek(0)
    return prepared, formats


def _as_text(formats: Mapping[int, str], cell: re.Match[bytes]) -> bytes:
    """The reader gives errors and formulas never calculated as empty cells, and numbers without formats."""
    prefix, attributes, value = cell["prefix"], cell["attributes"], cell["value"]
    kind = found[1] if (found := _TYPE.search(attributes)) else b"n"
    if kind == b"e":
        text = _MARK.encode() + b"#" + (value or b"")
    # A formula's saved result may be empty text.
    elif cell["f"] and not value and (kind != b"str" or not re.search(rb"[<:]v\b", cell[0])):
        text = _MARK.encode() + b"=" + (cell["formula"] or b"")
    elif value and kind == b"n" and (style := _STYLE.search(attributes)) and int(style[1]) in formats:
        text = b"%b%b %r" % (_MARK.encode(), style[1], float(value))
    else:
        return cell[0]
    return b'<%bc%b t="str"><%bv>%b</%bv></%bc>' % (
        prefix, _TYPE.sub(b"", attributes), prefix, text, prefix, prefix,
    )  # fmt: skip


def _check_extent(sheet: bytes, path: Path) -> None:
    last_column, last_row = b"A", 1
    for cell in _FILLED_CELL.finditer(sheet):
        if (len(cell[1]), cell[1]) > (len(last_column), last_column):
            last_column = cell[1]
        last_row = max(last_row, int(cell[2]))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last_column[::-1]))
    if width * last_row > MAX_SHEET_CELLS:
        raise InputError.at(
            Location(path),
            f"a sheet reaches to {last_column.decode()}{last_row}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete the stray cells.",
        )


def _cell_text(value: Any, formats: Mapping[int, str]) -> str:
    if isinstance(value, bool):
        return unclear(str(value).lower(), Doubt.BOOLEAN)
    if isinstance(value, int | float):
        return number_text(float(value))
    if isinstance(value, datetime.date | datetime.time):
        return unclear(value.isoformat(), Doubt.DATE)
    if not isinstance(value, str):
        return unclear(str(value), Doubt.DATE)
    if not value.startswith(_MARK):
        return value.strip()
    if value[1:2] == "=":
        return unclear(value[1:], Doubt.FORMULA)
    if number := re.fullmatch(r"(\d{1,9}) (-?\d+(?:\.\d+)?(?:e[-+]\d+)?)", value[1:]):
        return number_text(float(number[2]), formats.get(int(number[1]), ""))
    return unclear(value[2:] or "#N/A", Doubt.ERROR)


def column_letters(index: int) -> str:
    """`A` for 0, `AA` for 26."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
