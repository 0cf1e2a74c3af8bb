"""CSV files as numbered rows of text."""

import csv
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from robots.files.disk import MEGABYTE, read_bytes, reading
from robots.files.problems import InputError, Location
from robots.files.text import Encoding, decode_lines

# About half a million accounts.
MAX_TABLE_BYTES = 32 * MEGABYTE

# A line or row number, and the cells on it.
GridRow = tuple[int, list[str]]


def csv_lines(path: Path, encoding: Encoding, stream: bool) -> Iterator[str]:
    if not stream:
        yield from decode_lines([read_bytes(path, MAX_TABLE_BYTES)], path, encoding)
        return
    with reading(path), path.open("rb") as file:
        yield from decode_lines(iter(partial(file.read, MEGABYTE), b""), path, encoding)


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
