"""The one way to load a user's file and to report a mistake in it.

Names load on first use, so that reporting a problem does not import pydantic, YAML or the workbook reader.
"""

from typing import TYPE_CHECKING

from robots.files.disk import read_bytes, write_atomic
from robots.files.document import Document
from robots.files.durations import parse_duration, parse_span
from robots.files.problems import InputError, Location, Problem, Problems, quote, suggest
from robots.system.exports import lazy_exports

if TYPE_CHECKING:
    from robots.files.specs import Duration, Span, Spec, validate
    from robots.files.tables import TableRow, read_table
    from robots.files.yaml_loader import load_yaml, parse_yaml

__all__ = [
    "Document",
    "Duration",
    "InputError",
    "Location",
    "Problem",
    "Problems",
    "Span",
    "Spec",
    "TableRow",
    "load_yaml",
    "parse_duration",
    "parse_span",
    "parse_yaml",
    "quote",
    "read_bytes",
    "read_table",
    "suggest",
    "validate",
    "write_atomic",
]

__getattr__ = lazy_exports(__name__, __all__, "yaml_loader", "specs", "tables")
