"""Workbooks as numbered rows of text."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from robots.files.disk import MEGABYTE, read_bytes
from robots.files.grids import MAX_TABLE_BYTES, GridRow
from robots.files.problems import InputError, Location

# A workbook is a zip file, and a small one can unpack to gigabytes.
MAX_UNPACKED_BYTES = 256 * MEGABYTE
# The reader holds the whole rectangle from A1, so one stray far cell can cost gigabytes.
MAX_SHEET_CELLS = 10_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")
_ERROR_CELL = re.compile(rb'(<c [^<>]*?)\bt="e"')
_UNCALCULATED_CELL = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<>]*)</f>(?:<v ?/>|<v></v>)?</c>')


def workbook_sheets(path: Path) -> Iterator[tuple[str, Iterator[GridRow]]]:
    """Each sheet's name and rows."""
    # Here, since every load process would otherwise pay a megabyte for it.
    from python_calamine import CalamineError, CalamineWorkbook

    data = read_bytes(path, MAX_TABLE_BYTES)
    try:
        workbook = CalamineWorkbook.from_filelike(_prepared(data, path))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield name, ((number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        message = f"this is not a readable workbook ({error}). Save it as .xlsx, without a password."
        raise InputError.at(Location(path), message) from None


def _prepared(data: bytes, path: Path) -> io.BytesIO:
    """A copy within the limits, in which `#REF!` and formulas never calculated are text.

    The reader would give both as empty cells, and an empty cell often means something.
    """
    prepared = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(prepared, "w") as copy:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            message = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB."
            raise InputError.at(Location(path), message)
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            _check_extent(part, path)
            part = _ERROR_CELL.sub(rb'\1t="str"', part)
            copy.writestr(name, _UNCALCULATED_CELL.sub(rb'\1 t="str"><v>=\2</v></c>', part))
    prepared.seek(0)
    return prepared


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


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value).strip()


def column_letters(index: int) -> str:
    """`A` for 0, `AA` for 26."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
