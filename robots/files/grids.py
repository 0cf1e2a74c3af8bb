"""CSV files as numbered rows of text."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import chardet

from robots.files.disk import MEGABYTE, read_bytes
from robots.files.problems import InputError, Location

# About half a million accounts.
MAX_TABLE_BYTES = 32 * MEGABYTE
# What Excel writes on Western and on Chinese Windows, besides Unicode.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252")

# A line or row number, and the cells on it.
GridRow = tuple[int, list[str]]


def read_text(path: Path) -> str:
    data = read_bytes(path, MAX_TABLE_BYTES)
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=MAX_TABLE_BYTES)["encoding"]
    if encoding is None:
        raise InputError.at(Location(path), 'this is not text. Save it as "CSV UTF-8" or as .xlsx.')
    return data.decode(encoding)


def csv_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[GridRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        message = f"this is not valid CSV ({error}). Look for a quote that is not closed or not doubled."
        raise InputError.at(Location(path, line), message) from None
