"""Terminal output in which no text is taken for markup or for an escape sequence."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from robots.render.text import printable

# A log file has no width, and rich's default of 80 would fold the tables in it.
LOG_WIDTH = 160


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not made.is_terminal:
        made.width = LOG_WIDTH
    return made


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> Table:
    """A table whose first `text_columns` are text and whose others are figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        if index < text_columns:
            made.add_column(Text(printable(header)), overflow="fold")
        else:
            made.add_column(Text(printable(header)), justify="right", no_wrap=True)
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made
