"""Sheets as blocks of numbered rows of text, so that the work for each cell is done in C."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from robots.files.disk import MEGABYTE
from robots.files.problems import InputError, Location

# About 300,000 path rows.
MAX_TABLE_BYTES = 32 * MEGABYTE
# Few enough to stay in the processor's cache.
BLOCK_ROWS = 512

_LINE_END = re.compile(r"\r\n?|\n")

# A line or row number, and the cells on it.
GridRow = tuple[int, list[str]]
T = TypeVar("T")


class Columns(NamedTuple):
    """Some rows of the same width, by column."""

    lines: Sequence[int]
    cells: Sequence[Sequence[str]]


class Rows(NamedTuple):
    lines: Sequence[int]
    cells: Sequence[list[str]]
    is_trimmed: bool = True

    @classmethod
    def of(cls, rows: Sequence[GridRow]) -> "Rows":
        return cls([line for line, _ in rows], [cells for _, cells in rows])

    def each(self) -> Iterator[GridRow]:
        cells = self.cells if self.is_trimmed else [list(map(str.strip, row)) for row in self.cells]
        return zip(self.lines, cells, strict=True)

    def by_column(self) -> Columns | None:
        """None if their widths differ."""
        try:
            columns = list(zip(*self.cells, strict=True))
        except ValueError:
            return None
        return Columns(self.lines, columns if self.is_trimmed else [list(map(str.strip, c)) for c in columns])


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    """An error comes after the items before it, whose own mistakes it must not hide."""
    rest = iter(items)
    while True:
        batch: list[T] = []
        try:
            batch.extend(islice(rest, BLOCK_ROWS))
        except (InputError, csv.Error):
            if batch:
                yield batch
            raise
        if not batch:
            return
        yield batch


def csv_blocks(lines: Iterable[str], separator: str, path: Path) -> Iterator[Rows]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for rows in batches(reader):
            starts: Sequence[int] = range(line, line + len(rows) + 1)
            if reader.line_num != starts[-2]:
                heights = (1 + len(_LINE_END.findall(",".join(cells))) for cells in rows)
                starts = list(accumulate(heights, initial=line))
            yield Rows(starts[:-1], rows, is_trimmed=False)
            line = starts[-1]
    except csv.Error as error:
        message = f"this is not valid CSV ({error}). Look for a quote that is not closed or not doubled."
        raise InputError.at(Location(path, line), message) from None
