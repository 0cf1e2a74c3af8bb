"""CSV files as numbered rows of text."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from robots.files.disk import MEGABYTE
from robots.files.problems import InputError, Location

# About 300,000 path rows.
MAX_TABLE_BYTES = 32 * MEGABYTE

# A line or row number, and the cells on it.
GridRow = tuple[int, list[str]]

T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """An InputError comes after the items before it, whose own mistakes it must not hide."""
    rest = iter(items)
    while True:
        batch: list[T] = []
        try:
            batch.extend(islice(rest, size))
        except InputError:
            if batch:
                yield batch
            raise
        if not batch:
            return
        yield batch


def csv_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[GridRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, list(map(str.strip, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        message = f"this is not valid CSV ({error}). Look for a quote that is not closed or not doubled."
        raise InputError.at(Location(path, line), message) from None
